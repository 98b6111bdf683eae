//! The tuned path: passes of hashed logistic models over a pyramid of voxels.
//!
//! The first pass looks at medium cells and settles plain ground. Each later pass looks at the
//! voxels that are still in doubt, and also sees what the pass before said about their surroundings.

use super::{Labels, Stopwatch, belief::Belief, veto};
use crate::{
    classify::{GROUP, Tables},
    describe::{Block, Context, Pyramid, Scale, Votes},
    model::Classes,
    scan::Scan,
    simd::{Workers, select},
};
use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cascade {
    pub voxel_width: f32,
    pub uses_intensity: bool,
    /// A voxel is ground for good if the first pass expects fewer obstacle points in it than this.
    pub plain_ground: f32,
    /// The second pass, and each later one, skips a voxel with fewer expected mistakes than this.
    pub doubt: [f32; 2],
    /// How many times the odds of ground halve per meter of height within a voxel.
    pub edge_steepness: f32,
    pub passes: Vec<Tables>,
}

impl Cascade {
    pub(crate) fn fits(&self, class_count: usize) -> bool {
        let fits = |(pass, tables): (usize, &Tables)| {
            tables.fit(row_blocks(pass), outputs(class_count).div_ceil(GROUP))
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

/// The classes, then clutter. That is never a label, but it keeps a bin from being a sure person.
pub const fn outputs(class_count: usize) -> usize {
    class_count + 1
}

/// The blocks in a row: a coarse and a medium cell's at first, later a voxel's and its context.
pub fn row_blocks(pass: usize) -> usize {
    if pass == 0 { 2 } else { MAX_BLOCKS }
}

pub const MAX_BLOCKS: usize = 3;

#[derive(Default)]
pub struct Workspace {
    pyramid: Pyramid,
    context: Context,
    /// Of the described voxels, and of every medium and coarse cell.
    blocks: [Vec<Block>; 3],
    /// The voxels that are not plain ground, and their latest probabilities.
    open: Vec<u32>,
    votes: Vec<Votes>,
    /// The open voxels that the first pass left in doubt: as indices into `open`, and as voxels.
    described: Vec<u32>,
    described_voxels: Vec<u32>,
    /// What the coming pass looks at: medium cells, or indices into `described`.
    subjects: Vec<u32>,
    verdicts: Vec<[f32; GROUP]>,
    is_ground: Vec<f32>,
}

impl Workspace {
    /// Gives `labels` the class probabilities of every voxel.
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
        labels.belief.groups = outputs(classes.count()).div_ceil(GROUP);
        for (pass, tables) in cascade.passes.iter().enumerate() {
            self.prepare(pass, workers, cascade, classes, labels, stopwatch);
            self.classify(pass, workers, tables, &mut labels.belief);
            stopwatch.lap("classify");
        }
        if let Some(ground) = classes.ground_index().filter(|_| cascade.passes.len() > 1) {
            let (voxels, blocks) = (&self.described_voxels, &self.blocks[Scale::Fine as usize]);
            veto::apply(
                &self.pyramid,
                voxels,
                blocks,
                cascade.edge_steepness,
                ground,
                &mut labels.belief,
            );
        }
        self.pyramid
            .centers(Scale::Fine)
            .clone_into(&mut labels.belief.sites);
        self.pyramid
            .voxel_of_point()
            .clone_into(&mut labels.belief.site_of_point);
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
        let belief = &labels.belief;
        if pass == 0 {
            for scale in [Scale::Coarse, Scale::Medium] {
                select(
                    &mut self.subjects,
                    self.pyramid.centers(scale).len(),
                    |_| true,
                );
                self.pyramid.describe(
                    workers,
                    scale,
                    &self.subjects,
                    &mut self.blocks[scale as usize],
                );
            }
            return stopwatch.lap("spin images");
        }
        if pass == 1 {
            self.open_voxels(workers, cascade, classes, belief);
            stopwatch.lap("spin images");
            let Self {
                pyramid,
                is_ground,
                open,
                described,
                blocks: [blocks, ..],
                ..
            } = self;
            self.context
                .survey(workers, pyramid, is_ground, open, described, blocks);
        }
        let Self {
            pyramid,
            open,
            votes,
            described_voxels,
            ..
        } = self;
        let doubt = cascade.doubt[1] * haste(pyramid);
        select(&mut self.subjects, described_voxels.len(), |index| {
            pass == 1 || expected_mistakes(pyramid, belief, described_voxels[index]) >= doubt
        });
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
        self.context.tally(workers, pyramid, votes);
        stopwatch.lap("context");
    }

    /// Finds the voxels that are not plain ground, and describes those that are in doubt.
    fn open_voxels(
        &mut self,
        workers: &Workers,
        cascade: &Cascade,
        classes: &Classes,
        belief: &Belief,
    ) {
        let Self {
            pyramid,
            is_ground,
            open,
            described,
            described_voxels,
            ..
        } = self;
        let ground = classes.ground_index();
        let cells = self.verdicts.chunks(belief.groups);
        is_ground.clear();
        is_ground.extend(cells.map(|row| ground.map_or(0.0, |ground| row.as_flattened()[ground])));
        let (voxels, parents) = (pyramid.centers(Scale::Fine), pyramid.parents(Scale::Fine));
        let [plain_ground, doubt] =
            [cascade.plain_ground, cascade.doubt[0]].map(|limit| limit * haste(pyramid));
        select(open, voxels.len(), |voxel| {
            (1.0 - is_ground[parents[voxel] as usize]) * voxels[voxel][3] >= plain_ground
        });
        select(described, open.len(), |index| {
            expected_mistakes(pyramid, belief, open[index]) >= doubt
        });
        described_voxels.clear();
        described_voxels.extend(described.iter().map(|&index| open[index as usize]));
        pyramid.describe(
            workers,
            Scale::Fine,
            described_voxels,
            &mut self.blocks[Scale::Fine as usize],
        );
    }

    fn classify(&mut self, pass: usize, workers: &Workers, tables: &Tables, belief: &mut Belief) {
        const BATCH: usize = Tables::BATCH;
        let groups = belief.groups;
        let mut verdicts = std::mem::take(&mut self.verdicts);
        verdicts.resize(self.subjects.len() * groups, [0.0; GROUP]);
        let jobs = self
            .subjects
            .chunks(BATCH)
            .zip(verdicts.chunks_mut(BATCH * groups));
        workers.each(jobs, |(subjects, verdicts)| {
            dispatch!(workers.level, simd => {
                let (mut contexts, mut rows) = ([[Block::ZERO; 2]; BATCH], [[&Block::ZERO; MAX_BLOCKS]; BATCH]);
                for ((row, context), &subject) in rows.iter_mut().zip(&mut contexts).zip(subjects) {
                    *row = self.row(simd, pass, subject as usize, context);
                }
                tables.predict(simd, &rows[..subjects.len()], verdicts);
            });
        });
        let parents = self.pyramid.parents(Scale::Fine);
        belief
            .probabilities
            .resize(parents.len() * groups, [0.0; GROUP]);
        for group in 0..groups {
            let mut give = |voxel: usize, verdict: usize| {
                belief.probabilities[voxel * groups + group] = verdicts[verdict * groups + group]
            };
            if pass == 0 {
                parents
                    .iter()
                    .enumerate()
                    .for_each(|(voxel, &cell)| give(voxel, cell as usize));
            } else {
                let voxels = self
                    .subjects
                    .iter()
                    .map(|&subject| self.described_voxels[subject as usize]);
                voxels
                    .enumerate()
                    .for_each(|(verdict, voxel)| give(voxel as usize, verdict));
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
    ) -> [&'a Block; MAX_BLOCKS] {
        let [fine, medium, coarse] = &self.blocks;
        if pass == 0 {
            let parent = self.pyramid.parents(Scale::Medium)[subject] as usize;
            return [&coarse[parent], &medium[subject], &Block::ZERO];
        }
        let index = self.described[subject] as usize;
        self.context
            .describe(simd, index, &self.votes[index], context);
        [&fine[subject], &context[0], &context[1]]
    }

    /// The subject of the prepared pass that each point belongs to, if any.
    pub fn subject_of_points(&self, pass: usize) -> impl Iterator<Item = Option<usize>> {
        let parents = self.pyramid.parents(Scale::Fine).iter();
        let mut subject_of_voxel: Vec<_> = parents
            .map(|&cell| (pass == 0).then_some(cell as usize))
            .collect();
        subject_of_voxel.push(None);
        for subject in self
            .subjects
            .iter()
            .filter(|_| pass > 0)
            .map(|&subject| subject as usize)
        {
            subject_of_voxel[self.described_voxels[subject] as usize] = Some(subject);
        }
        self.pyramid
            .voxel_of_point()
            .iter()
            .map(move |&voxel| subject_of_voxel[voxel as usize])
    }
}

/// Raises the thresholds in a scan with unusually many voxels, which evens out the time per scan.
fn haste(pyramid: &Pyramid) -> f32 {
    const USUAL_VOXELS: f32 = 18_000.0;
    let crowding = pyramid.centers(Scale::Fine).len() as f32 / USUAL_VOXELS;
    (crowding * crowding * crowding).clamp(1.0, 4.0)
}

/// How many of a voxel's points its likeliest class would get wrong. Work goes where this is large.
#[inline(always)]
fn expected_mistakes(pyramid: &Pyramid, belief: &Belief, voxel: u32) -> f32 {
    let groups = belief.of(voxel as usize).as_chunks::<GROUP>().0.iter();
    let best = groups
        .map(|group| group.map(f32::to_bits).into_iter().fold(0, u32::max))
        .fold(0, u32::max);
    (1.0 - f32::from_bits(best)) * pyramid.centers(Scale::Fine)[voxel as usize][3]
}
