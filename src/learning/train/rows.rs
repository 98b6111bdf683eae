//! Samples rows of features, with their true classes, for the next pass of a cascade.

use super::Corpus;
use super::example::{CLUTTER, Example, OBSTACLE};
use crate::method::classes::UNLABELED;
use crate::method::classify::{Batch, dot};
use crate::method::describe::block::Block;
use crate::method::describe::blocks::{Kind, Subject};
use crate::method::describe::pyramid::Fine;
use crate::method::ids::Per;
use crate::method::passes::belief::Belief;
use crate::method::passes::cascade::pass::Subjects;
use crate::method::passes::cascade::{Workspace, outputs};
use crate::method::scan::Scan;
use crate::method::simd::Workers;
use anyhow::Result;
use rand::RngExt;
use rand_pcg::Pcg64;
use rayon::prelude::*;

/// For each pass at an effort of 1. A corpus with more scans gets more draws, of fewer rows each.
const DRAWS: f32 = 4000.0;
const ROWS: f32 = 6e6;

/// Clutter is mostly small and low, and missing it is what a robot can least afford.
const CLUTTER_WEIGHT: f32 = 30.0;

pub struct Rows {
    /// Blocks per row.
    pub width: usize,
    pub blocks: Vec<Block>,
    /// For each row, the share of its points for each output, then the share that is just not ground.
    pub targets: Vec<f32>,
    pub outputs: usize,
}

impl Rows {
    /// Draws scans for pass number `stage`. `sample` takes each as far as that pass's subjects.
    pub fn collect<S: Subject>(
        corpus: &Corpus,
        stage: usize,
        effort: f32,
        kinds: &[&Kind<S>],
        crowd_power: f32,
        progress: &dyn Fn(f32),
        sample: impl Fn(&Scan, &mut Workspace, &mut Belief, Sampler<S>) -> Self + Sync,
    ) -> Result<Self> {
        const BATCH: usize = 32;
        let (usual_draws, rows) = (DRAWS * effort, ROWS * effort);
        let draws = (usual_draws.ceil() as usize).max(corpus.files().count());
        let (quota, outputs) = (
            (rows as usize).div_ceil(draws),
            outputs(corpus.classes().count()),
        );
        let mut all = Self::empty(kinds.len(), outputs);
        for first in (0..draws).step_by(BATCH) {
            progress(first as f32 / draws as f32);
            let draw = |(workspace, belief): &mut (Workspace, Belief), index| {
                let mut rng = corpus.rng(stage, index);
                let example = &corpus.draw(&mut rng)?;
                let sampler = Sampler {
                    example,
                    kinds,
                    outputs,
                    quota,
                    crowd_power,
                    rng,
                };
                Ok(sample(&example.scan(), workspace, belief, sampler))
            };
            let indices = (first..draws.min(first + BATCH))
                .into_par_iter()
                .with_min_len(BATCH / 8);
            for some in indices
                .map_init(Default::default, draw)
                .collect::<Result<Vec<Self>>>()?
            {
                all.blocks.extend(some.blocks);
                all.targets.extend(some.targets);
            }
        }
        Ok(all)
    }

    fn empty(width: usize, outputs: usize) -> Self {
        Self {
            width,
            blocks: Vec::new(),
            targets: Vec::new(),
            outputs,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.blocks.len() / self.width
    }

    pub fn row(&self, index: usize) -> &[Block] {
        &self.blocks[index * self.width..][..self.width]
    }

    pub fn target(&self, index: usize) -> &[f32] {
        &self.targets[index * (self.outputs + 1)..][..self.outputs + 1]
    }
}

/// Picks about `quota` rows from one scan.
pub struct Sampler<'a, S: Subject> {
    example: &'a Example,
    kinds: &'a [&'a Kind<S>],
    outputs: usize,
    quota: usize,
    crowd_power: f32,
    rng: Pcg64,
}

impl<S: Subject> Sampler<'_, S> {
    pub fn sample(
        mut self,
        subjects: &Subjects<S>,
        subject_of_voxel: &Per<Fine, Option<usize>>,
    ) -> Rows {
        let outcomes = self.outputs + 1;
        let mut counts = Vec::new();
        for (voxel, point) in subjects.pyramid.voxel_of_point.iter().zip(&self.example.0) {
            let subject = subject_of_voxel.get(voxel.index()).copied().flatten();
            let Some(subject) = subject.filter(|_| point.label != UNLABELED) else {
                continue;
            };
            let outcome = match point.label {
                OBSTACLE => outcomes - 1,
                CLUTTER => outcomes - 2,
                label => usize::from(label) - 1,
            };
            counts.resize(counts.len().max((subject + 1) * outcomes), 0.0);
            counts[subject * outcomes + outcome] += 1.0;
        }

        // Systematic sampling: one row at every whole step along the summed weights.
        let weights = weights(&counts, outcomes, self.crowd_power);
        let step = weights.iter().sum::<f32>() / self.quota as f32;
        let mut position = self.rng.random::<f32>() * step;
        let (mut rows, mut chosen) = (Rows::empty(self.kinds.len(), self.outputs), Vec::new());
        for ((&id, weight), counts) in subjects
            .ids
            .iter()
            .zip(weights)
            .zip(counts.chunks(outcomes))
        {
            position -= weight;
            // A few repeats at most, or a nearly empty scan would fill its quota with copies.
            for _ in 0..4 {
                if position >= 0.0 {
                    break;
                }
                position += step;
                chosen.push(id);
                let points: f32 = counts.iter().sum();
                rows.targets
                    .extend(counts.iter().map(|count| count / points));
            }
            position = position.max(0.0);
        }

        let mut batch = Batch::new(self.kinds.len());
        for some in chosen.chunks(Batch::ROWS) {
            subjects.describe(&Workers::default(), self.kinds, some, &mut batch);
            for row in 0..some.len() {
                rows.blocks
                    .extend(batch.blocks.iter().map(|blocks| blocks[row]));
            }
        }
        rows
    }
}

/// How likely each subject is to be sampled: more with more points, and with rarer classes.
fn weights(counts: &[f32], outcomes: usize, crowd_power: f32) -> Vec<f32> {
    let totals: Vec<f32> = (0..outcomes)
        .map(|outcome| counts.iter().skip(outcome).step_by(outcomes).sum())
        .collect();
    let all: f32 = totals.iter().sum();
    let mut rarity: Vec<f32> = totals
        .iter()
        .map(|total| (total / all + 0.002).powf(-0.1))
        .collect();
    rarity[outcomes - 2] *= CLUTTER_WEIGHT;
    let weight = |counts: &[f32]| {
        let points: f32 = counts.iter().sum();
        dot(counts, &rarity) * points.max(1.0).powf(crowd_power - 1.0)
    };
    counts.chunks(outcomes).map(weight).collect()
}
