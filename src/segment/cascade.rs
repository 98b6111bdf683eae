//! The tuned path: passes of hashed logistic models over a pyramid of voxels.
//!
//! The first pass looks at medium cells and settles plain ground. Each later pass looks at the
//! voxels that are still in doubt, and also sees what the pass before said about their surroundings.

use super::{Labels, Stopwatch};
use crate::{
    classify::{GROUP, Tables},
    describe::{Block, Context, Pyramid, Scale, Votes},
    model::Classes,
    scan::Scan,
    simd::Workers,
};
use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cascade {
    pub voxel_width: f32,
    pub uses_intensity: bool,
    /// A cell at least this likely to be ground after the first pass is ground.
    pub plain_ground: f32,
    /// A voxel at least this sure of its class after a later pass is not looked at again.
    pub settled: f32,
    /// How many times the odds of ground halve per meter of height within a voxel.
    pub edge_steepness: f32,
    pub passes: Vec<Tables>,
}

impl Cascade {
    pub(crate) fn fits(&self, class_count: usize) -> bool {
        let fits = |(pass, tables): (usize, &Tables)| {
            tables.fit(row_blocks(pass), class_count.div_ceil(GROUP))
        };
        (0.01..10.0).contains(&self.voxel_width)
            && self.edge_steepness.is_finite()
            && (1..=8).contains(&self.passes.len())
            && self.passes.iter().enumerate().all(fits)
    }
}

impl std::fmt::Display for Cascade {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tables: usize = self.passes.iter().map(|tables| tables.0.len()).sum();
        let (width, passes) = (self.voxel_width, self.passes.len());
        write!(
            f,
            "spin images of {width} m voxels at three scales; {passes} passes with {tables} hash tables in all"
        )
    }
}

/// The number of blocks in a row: the coarse and medium cell's, then the voxel's and its context.
pub fn row_blocks(pass: usize) -> usize {
    if pass == 0 { 2 } else { 5 }
}

#[derive(Default)]
pub struct Workspace {
    pyramid: Pyramid,
    context: Context,
    /// Of every coarse and medium cell, and of the open voxels.
    blocks: [Vec<Block>; 3],
    /// The voxels that are not plain ground, and their latest probabilities.
    open: Vec<u32>,
    votes: Vec<Votes>,
    /// What the coming pass looks at: medium cells, or indices into `open`.
    subjects: Vec<u32>,
    verdicts: Vec<[f32; GROUP]>,
}

impl Workspace {
    pub fn infer(
        &mut self,
        workers: &Workers,
        cascade: &Cascade,
        classes: &Classes,
        scan: &Scan,
        labels: &mut Labels,
        stopwatch: &mut Stopwatch,
    ) {
        self.pyramid
            .build(workers, scan, cascade.voxel_width, cascade.uses_intensity);
        stopwatch.lap("voxelize");
        let belief = &mut labels.belief;
        belief.groups = classes.count().div_ceil(GROUP);
        for (pass, tables) in cascade.passes.iter().enumerate() {
            self.prepare(pass, workers, cascade, classes, labels, stopwatch);
            self.classify(pass, workers, tables, labels);
            stopwatch.lap("classify");
        }
        let belief = &mut labels.belief;
        self.pyramid
            .centers(Scale::Fine)
            .clone_into(&mut belief.sites);
        self.pyramid
            .voxel_of_point()
            .clone_into(&mut belief.site_of_point);
    }

    /// Picks the subjects of a pass and computes their features, given the passes before it.
    pub fn prepare(
        &mut self,
        pass: usize,
        workers: &Workers,
        cascade: &Cascade,
        classes: &Classes,
        labels: &Labels,
        stopwatch: &mut Stopwatch,
    ) {
        let Self {
            pyramid,
            context,
            blocks,
            open,
            votes,
            subjects,
            verdicts,
        } = self;
        let belief = &labels.belief;
        if pass == 0 {
            for scale in [Scale::Coarse, Scale::Medium] {
                subjects.clear();
                subjects.extend(0..pyramid.centers(scale).len() as u32);
                pyramid.describe(workers, scale, subjects, &mut blocks[scale as usize]);
            }
            return stopwatch.lap("spin images");
        }
        if pass == 1 {
            let ground = classes.ground().map(|label| usize::from(label) - 1);
            let is_ground = |row: &[f32]| ground.map_or(0.0, |ground| row[ground]);
            select(open, belief.probabilities.len() / belief.groups, |voxel| {
                is_ground(belief.of(voxel)) < cascade.plain_ground
            });
            pyramid.describe(
                workers,
                Scale::Fine,
                open,
                &mut blocks[Scale::Fine as usize],
            );
            stopwatch.lap("spin images");
            let cells = verdicts
                .chunks(belief.groups)
                .map(|row| is_ground(row.as_flattened()));
            context.survey(workers, pyramid, cells, open);
        }
        votes.clear();
        votes.extend(open.iter().map(|&voxel| {
            let groups = belief
                .of(voxel as usize)
                .as_chunks::<GROUP>()
                .0
                .iter()
                .copied();
            groups
                .reduce(|a, b| std::array::from_fn(|lane| a[lane] + b[lane]))
                .unwrap_or_default()
        }));
        select(subjects, open.len(), |index| {
            pass == 1
                || belief
                    .of(open[index] as usize)
                    .iter()
                    .fold(true, |all, &p| all & (p < cascade.settled))
        });
        context.tally(workers, pyramid, votes);
        stopwatch.lap("context");
    }

    fn classify(&mut self, pass: usize, workers: &Workers, tables: &Tables, labels: &mut Labels) {
        const SUBJECTS: usize = 256;
        let belief = &mut labels.belief;
        let groups = belief.groups;
        let mut verdicts = std::mem::take(&mut self.verdicts);
        verdicts.resize(self.subjects.len() * groups, [0.0; GROUP]);
        workers.each(self.subjects.chunks(SUBJECTS).zip(verdicts.chunks_mut(SUBJECTS * groups)), |(subjects, verdicts)| {
            dispatch!(workers.level, simd => {
                let mut context = [Block::ZERO; 2];
                for (&subject, verdict) in subjects.iter().zip(verdicts.chunks_mut(groups)) {
                    tables.predict(simd, &self.row(simd, pass, subject as usize, &mut context), verdict);
                }
            });
        });
        if pass == 0 {
            belief.probabilities.clear();
            for &cell in self.pyramid.parents(Scale::Fine) {
                (0..groups).for_each(|group| {
                    belief
                        .probabilities
                        .push(verdicts[cell as usize * groups + group])
                });
            }
        } else {
            for (&subject, verdict) in self.subjects.iter().zip(verdicts.chunks(groups)) {
                let voxel = self.open[subject as usize] as usize;
                (0..groups).for_each(|group| {
                    belief.probabilities[voxel * groups + group] = verdict[group]
                });
            }
        }
        self.verdicts = verdicts;
    }

    /// A subject's features. Only the first [`row_blocks`] count.
    #[inline(always)]
    pub fn row<'a, S: Simd>(
        &'a self,
        simd: S,
        pass: usize,
        subject: usize,
        context: &'a mut [Block; 2],
    ) -> [&'a Block; 5] {
        let [fine, medium, coarse] = &self.blocks;
        let cell = if pass == 0 {
            subject
        } else {
            self.pyramid.parents(Scale::Fine)[self.open[subject] as usize] as usize
        };
        let (medium, coarse) = (
            &medium[cell],
            &coarse[self.pyramid.parents(Scale::Medium)[cell] as usize],
        );
        if pass == 0 {
            return [coarse, medium, medium, medium, medium];
        }
        *context = self.context.describe(simd, subject, &self.votes[subject]);
        [coarse, medium, &fine[subject], &context[0], &context[1]]
    }

    /// The subject of the prepared pass that each point belongs to, if any.
    pub fn subject_of_points(&self, pass: usize) -> impl Iterator<Item = Option<usize>> {
        let parents = self.pyramid.parents(Scale::Fine);
        let mut subject_of_voxel: Vec<_> = parents
            .iter()
            .map(|&cell| (pass == 0).then_some(cell as usize))
            .collect();
        subject_of_voxel.push(None);
        if pass > 0 {
            for &subject in &self.subjects {
                subject_of_voxel[self.open[subject as usize] as usize] = Some(subject as usize);
            }
        }
        self.pyramid
            .voxel_of_point()
            .iter()
            .map(move |&voxel| subject_of_voxel[voxel as usize])
    }
}

/// The indices below `count` that `keep` accepts, without a branch to mispredict.
#[inline(always)]
fn select(indices: &mut Vec<u32>, count: usize, keep: impl Fn(usize) -> bool) {
    indices.resize(count, 0);
    let mut kept = 0;
    for index in 0..count {
        indices[kept] = index as u32;
        kept += usize::from(keep(index));
    }
    indices.truncate(kept);
}
