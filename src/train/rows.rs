//! Samples rows of features, with their true classes, for the next pass of a cascade.

use super::{
    Corpus,
    example::{CLUTTER, Example, OBSTACLE},
};
use crate::{
    describe::Block,
    model::UNLABELED,
    segment::{
        Labels, Stopwatch,
        cascade::{Cascade, Workspace, outputs, row_blocks},
    },
    simd::Workers,
};
use anyhow::{Result, ensure};
use fearless_simd::dispatch;
use rand::{Rng, RngExt};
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
    pub fn collect(
        corpus: &Corpus,
        cascade: &Cascade,
        effort: f32,
        progress: &dyn Fn(f32),
    ) -> Result<Self> {
        const BATCH: usize = 32;
        let pass = cascade.passes.len();
        let (usual_draws, rows) = (DRAWS * effort, ROWS * effort);
        let draws = (usual_draws.ceil() as usize).max(corpus.files().count());
        let quota = (rows as usize).div_ceil(draws);
        let mut all = Self::empty(pass, corpus);
        for first in (0..draws).step_by(BATCH) {
            progress(first as f32 / draws as f32);
            let draw = |scratch: &mut (Workspace, Labels), index| {
                let mut rng = corpus.rng(pass, index);
                let example = corpus.draw(&mut rng)?;
                Ok(Self::sample(
                    corpus, cascade, &example, quota, scratch, &mut rng,
                ))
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
        ensure!(
            pass > 0 || !all.blocks.is_empty(),
            "no point has the id of a class"
        );
        Ok(all)
    }

    fn empty(pass: usize, corpus: &Corpus) -> Self {
        Self {
            width: row_blocks(pass),
            blocks: Vec::new(),
            targets: Vec::new(),
            outputs: outputs(corpus.classes().count()),
        }
    }

    fn sample(
        corpus: &Corpus,
        cascade: &Cascade,
        example: &Example,
        quota: usize,
        (workspace, labels): &mut (Workspace, Labels),
        rng: &mut impl Rng,
    ) -> Self {
        let (classes, pass) = (corpus.classes(), cascade.passes.len());
        let (workers, stopwatch) = (&Workers::default(), &mut Stopwatch::default());
        workspace.infer(
            workers,
            cascade,
            classes,
            &example.scan(),
            labels,
            stopwatch,
        );
        workspace.prepare(pass, workers, cascade, classes, labels, stopwatch);

        let outcomes = outputs(classes.count()) + 1;
        let mut counts = Vec::new();
        for (subject, point) in workspace.subject_of_points(pass).zip(&example.0) {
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
        let weights = weights(&counts, outcomes, pass);
        let step = weights.iter().sum::<f32>() / quota as f32;
        let mut position = rng.random::<f32>() * step;
        let mut rows = Self::empty(pass, corpus);
        for (subject, (weight, counts)) in weights.iter().zip(counts.chunks(outcomes)).enumerate() {
            position -= weight;
            // A few repeats at most, or a nearly empty scan would fill its quota with copies.
            for _ in 0..4 {
                if position >= 0.0 {
                    break;
                }
                position += step;
                let context = &mut [Block::ZERO; 2];
                let row = dispatch!(workers.level, simd => workspace.row(simd, pass, subject, context).map(|block| *block));
                rows.blocks.extend(&row[..rows.width]);
                let points: f32 = counts.iter().sum();
                rows.targets
                    .extend(counts.iter().map(|count| count / points));
            }
            position = position.max(0.0);
        }
        rows
    }

    pub fn len(&self) -> usize {
        self.blocks.len() / self.width
    }

    pub fn row(&self, index: usize) -> &[Block] {
        &self.blocks[index * self.width..][..self.width]
    }

    pub fn target(&self, index: usize) -> &[f32] {
        &self.targets[index * (self.outputs + 1)..][..self.outputs + 1]
    }
}

/// How likely each subject is to be sampled: more with more points, and with rarer classes.
fn weights(counts: &[f32], outcomes: usize, pass: usize) -> Vec<f32> {
    // The first pass must be right about sparse cells too, since no other may look at them.
    let crowd_power = if pass == 0 { 0.3 } else { 0.6 };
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
        crate::classify::dot(counts, &rarity) * points.max(1.0).powf(crowd_power - 1.0)
    };
    counts.chunks(outcomes).map(weight).collect()
}
