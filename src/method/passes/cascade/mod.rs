//! The tuned path: passes of hashed logistic models over a pyramid of voxels.

pub mod coarse;
pub mod fine;
pub mod pass;
mod tiles;
mod veto;

use super::belief::{Belief, Site};
use crate::method::classes::Classes;
use crate::method::classify::GROUP;
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::pyramid::{Medium, Pyramid};
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::Workers;
use crate::method::stopwatch::Stopwatch;
use anyhow::{Result, ensure};
use coarse::CoarsePass;
use fine::FinePass;
use pass::Classifier;
use serde::{Deserialize, Serialize};
use std::fmt;

impl Cascade {
    /// Gives `belief` the class probabilities of every voxel.
    pub fn infer(
        &self,
        workers: &Workers,
        classes: &Classes,
        scan: &Scan,
        workspace: &mut Workspace,
        belief: &mut Belief,
        stopwatch: &mut Stopwatch,
    ) {
        let (tuning, pyramid) = (&self.tuning, &mut workspace.pyramid);
        let voxels = pyramid.voxelize(workers, scan, tuning.voxel_width, tuning.uses_intensity);
        if voxels > tiles::max_voxels(scan) {
            return tiles::infer(self, workers, classes, scan, workspace, belief, stopwatch);
        }
        pyramid.stack(workers, tuning.voxel_width);
        stopwatch.lap("voxelize");
        self.classify(workers, classes, workspace, belief, stopwatch);
    }

    /// The passes, over the workspace's pyramid.
    pub fn classify(
        &self,
        workers: &Workers,
        classes: &Classes,
        workspace: &mut Workspace,
        belief: &mut Belief,
        stopwatch: &mut Stopwatch,
    ) {
        let Workspace {
            pyramid,
            coarse,
            fine,
        } = workspace;
        let tuning = &self.tuning;

        coarse.describe(workers, pyramid);
        stopwatch.lap("spin images");
        let is_ground = coarse.classify(workers, pyramid, &self.coarse, classes, belief);
        stopwatch.lap("classify");

        fine.open(workers, pyramid, tuning, is_ground, belief);
        stopwatch.lap("spin images");
        fine.context.survey(workers, pyramid, is_ground);

        for Refinement { doubt, classifier } in &self.refinements {
            fine.choose(workers, pyramid, tuning, *doubt, belief);
            stopwatch.lap("context");
            fine.classify(workers, pyramid, classifier, belief);
            stopwatch.lap("classify");
        }

        belief.edge_steepness = tuning.edge_steepness;
        if !self.refinements.is_empty() {
            veto::overhangs(pyramid, classes.ground(), belief);
            veto::bumps(&fine.context.open, classes.ground(), belief);
        }

        belief.sites.clone_from(&pyramid.fine.centers);
        belief.site_of_point.clear();
        let voxels = pyramid.voxel_of_point.iter();
        belief
            .site_of_point
            .extend(voxels.map(|&voxel| Id::<Site>::from(voxel)));
    }

    /// Whether the parts fit together, so that labeling cannot fail.
    pub fn check(&self, classes: &Classes) -> Result<()> {
        let Tuning {
            voxel_width,
            edge_steepness,
            votes_as,
            ..
        } = self.tuning;
        ensure!(
            (0.01..10.0).contains(&voxel_width)
                && edge_steepness.is_finite()
                && votes_as.iter().all(|&lane| usize::from(lane) < MAX_OUTPUTS)
                && self.refinements.len() < 8,
            "its settings are out of range"
        );
        self.coarse.check(groups(classes))?;
        (self.refinements.iter()).try_for_each(|it| it.classifier.check(groups(classes)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cascade {
    pub tuning: Tuning,
    /// Looks at medium cells, and settles plain ground.
    pub coarse: Classifier<Medium>,
    /// Each looks at the voxels still in doubt, and sees what the pass before said around them.
    pub refinements: Vec<Refinement>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tuning {
    pub voxel_width: f32,
    pub uses_intensity: bool,
    /// A voxel is ground for good if the coarse pass expects fewer obstacle points in it than this.
    pub plain_ground: f32,
    /// It keeps the coarse pass's verdict if that expects fewer mistakes in it than this.
    pub doubt: f32,
    /// How many times the odds of ground halve per meter of height within a voxel.
    pub edge_steepness: f32,
    /// The lane in which each output votes. A model that was given more classes keeps the lanes
    /// that it was trained on.
    pub votes_as: [u8; MAX_OUTPUTS],
}

pub const MAX_OUTPUTS: usize = outputs(Classes::MAX);

/// Each output in the lane of its own number.
pub const OWN_LANES: [u8; MAX_OUTPUTS] = {
    let (mut lanes, mut output) = ([0; MAX_OUTPUTS], 0);
    while output < MAX_OUTPUTS {
        lanes[output] = output as u8;
        output += 1;
    }
    lanes
};

impl Tuning {
    /// How many blocks of votes there are for this many groups of outputs.
    pub fn tallies(&self, groups: usize) -> usize {
        let last = self.votes_as[..groups * GROUP].iter().max();
        last.map_or(1, |&lane| usize::from(lane) / GROUP + 1)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refinement {
    /// It skips a voxel with fewer expected mistakes than this.
    pub doubt: f32,
    pub classifier: Classifier<Doubtful>,
}

/// The buffers of a cascade, which one scan leaves to the next.
#[derive(Default)]
pub struct Workspace {
    pub pyramid: Pyramid,
    pub coarse: CoarsePass,
    pub fine: FinePass,
}

/// The classes, then clutter. That is never a label, but it keeps a bin from being a sure person.
pub const fn outputs(class_count: usize) -> usize {
    class_count + 1
}

/// How many groups the outputs fill.
pub fn groups(classes: &Classes) -> usize {
    outputs(classes.count()).div_ceil(GROUP)
}

impl fmt::Display for Cascade {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.tuning.voxel_width;
        write!(f, "spin images of {width} m voxels at three scales")?;
        write!(f, "\n  coarse pass: {}", self.coarse.blocks.join(", "))?;
        (self.refinements.iter())
            .try_for_each(|it| write!(f, "\n  fine pass:   {}", it.classifier.blocks.join(", ")))
    }
}
