//! Samples rows of features, with their true classes, for the next pass of a cascade.

use super::Corpus;
use super::example::Example;
use crate::method::classify::Batch;
use crate::method::describe::block::Block;
use crate::method::describe::blocks::{Kind, Subject};
use crate::method::ids::Id;
use crate::method::passes::belief::Belief;
use crate::method::passes::cascade::Workspace;
use crate::method::passes::cascade::pass::Subjects;
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use anyhow::Result;
use rand_pcg::Pcg64;
use rayon::prelude::*;

/// For each pass at an effort of 1. A corpus with more scans gets more draws, of fewer rows each.
const DRAWS: f32 = 5000.0;
const ROWS: f32 = 7e6;

/// The kinds of partial label: not ground, and no road user.
pub const PARTIAL: usize = 2;

pub struct Rows {
    /// Blocks per row.
    pub width: usize,
    pub blocks: Vec<Block>,
    /// For each row, the share of its points for each output, then for each kind of partial label.
    pub targets: Vec<f32>,
    pub outputs: usize,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub outputs: usize,
    /// The chance of snow in a simulated scan.
    pub snowy: f32,
}

impl Rows {
    /// Draws scans for pass number `stage`. `sample` takes each as far as that pass's subjects.
    pub fn collect<S: Subject>(
        corpus: &Corpus,
        stage: usize,
        effort: f32,
        kinds: &[&Kind<S>],
        Plan { outputs, snowy }: Plan,
        progress: &dyn Fn(f32),
        sample: impl Fn(&Scan, &mut Workspace, &mut Belief, Sampler<S>) -> Self + Sync,
    ) -> Result<Self> {
        const BATCH: usize = 32;
        let (usual_draws, rows) = (DRAWS * effort, ROWS * effort);
        let draws = (usual_draws.ceil() as usize).max(corpus.files().count());
        let quota = (rows as usize).div_ceil(draws);
        let mut all = Self::empty(kinds.len(), outputs);
        for first in (0..draws).step_by(BATCH) {
            progress(first as f32 / draws as f32);
            let draw = |(workspace, belief): &mut (Workspace, Belief), index| {
                let mut rng = corpus.rng(stage, index);
                let example = &corpus.draw(snowy, &mut rng)?;
                let sampler = Sampler {
                    example,
                    kinds,
                    outputs,
                    quota,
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
        &self.targets[index * (self.outputs + PARTIAL)..][..self.outputs + PARTIAL]
    }
}

/// One scan's turn to give about `quota` rows.
pub struct Sampler<'a, S: Subject> {
    pub example: &'a Example,
    kinds: &'a [&'a Kind<S>],
    pub outputs: usize,
    pub quota: usize,
    pub rng: Pcg64,
}

impl<S: Subject> Sampler<'_, S> {
    /// `targets` holds those of the `chosen`, one after another.
    pub fn rows(self, subjects: &Subjects<S>, chosen: &[Id<S>], targets: Vec<f32>) -> Rows {
        let mut rows = Rows {
            targets,
            ..Rows::empty(self.kinds.len(), self.outputs)
        };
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
