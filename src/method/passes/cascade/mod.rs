//! The tuned path: passes of hashed logistic models over a pyramid of voxels.

pub mod coarse;
mod company;
pub mod fine;
pub mod objects;
pub mod pass;
pub mod specks;
mod tiles;
mod veto;

use super::belief::{Belief, Site};
use super::outputs::Outputs;
use crate::method::classes::Classes;
use crate::method::classify::GROUP;
use crate::method::describe::context::Context;
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::footing::Footing;
use crate::method::describe::objects::Candidate;
use crate::method::describe::pyramid::{Medium, Pyramid};
use crate::method::describe::specks::Speck;
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::refill;
use crate::method::stopwatch::Stopwatch;
use crate::method::workers::Workers;
use anyhow::{Result, ensure};
use coarse::CoarsePass;
use fine::FinePass;
use objects::ObjectPass;
use pass::Classifier;
use serde::{Deserialize, Serialize};
use specks::SpeckPass;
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
        workspace.is_whole =
            self.tuning.voxelize(workers, scan, &mut workspace.pyramid) <= tiles::max_voxels(scan);
        if !workspace.is_whole {
            return tiles::infer(self, workers, classes, scan, workspace, belief, stopwatch);
        }
        self.tuning.stack(workers, &mut workspace.pyramid);
        self.tuning.dry(workers, scan, &mut workspace.pyramid);
        stopwatch.lap("voxelize");
        self.classify(workers, classes, scan, workspace, belief, stopwatch);
    }

    /// The passes, over the workspace's pyramid of `scan`.
    pub fn classify(
        &self,
        workers: &Workers,
        classes: &Classes,
        scan: &Scan,
        workspace: &mut Workspace,
        belief: &mut Belief,
        stopwatch: &mut Stopwatch,
    ) {
        self.weigh_voxels(workers, classes, workspace, belief, stopwatch);
        let Workspace {
            pyramid,
            coarse,
            fine,
            specks,
            objects,
            ..
        } = workspace;
        let (shapes, context) = (&coarse.shapes, &fine.context);
        let noise = (self.specks.as_ref().zip(classes.noise()))
            .filter(|_| shapes.footing.openness > specks::MIN_OPENNESS);
        workers.join(
            || self.veto(classes, pyramid, &shapes.footing, context, belief),
            || {
                if let Some((classifier, _)) = noise {
                    specks.classify(workers, pyramid, &shapes.medium, classifier);
                }
            },
        );
        if let Some((_, label)) = noise {
            specks.rule(label, belief);
        }
        stopwatch.lap("vetoes and noise");
        if let Some(classifier) = &self.objects {
            objects.propose(workers, classes, scan, pyramid, context, belief);
            objects.classify(workers, classes, pyramid, context, classifier, belief);
        }
        objects::number_blobs(context, belief);
        stopwatch.lap("objects");
    }

    /// The coarse pass and the fine ones.
    pub fn weigh_voxels(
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
            ..
        } = workspace;
        let (tuning, ground) = (&self.tuning, self.outputs.ground(classes));
        workers.join(
            || coarse.describe(workers, pyramid),
            || self.begin(pyramid, belief),
        );
        stopwatch.lap("spin images");
        coarse.classify(workers, pyramid, &self.coarse, ground, belief);
        stopwatch.lap("classify");

        fine.open(workers, pyramid, tuning, coarse, belief);

        for Refinement { doubt, classifier } in &self.refinements {
            fine.choose(workers, pyramid, tuning, *doubt, belief);
            stopwatch.lap("context");
            fine.classify(workers, pyramid, classifier, belief);
            stopwatch.lap("classify");
        }
    }

    fn veto(
        &self,
        classes: &Classes,
        pyramid: &Pyramid,
        footing: &Footing,
        context: &Context,
        belief: &mut Belief,
    ) {
        if self.refinements.is_empty() {
            return;
        }
        let ground = self.outputs.ground(classes);
        if self.tuning.judges_by_footing {
            veto::ceilings(pyramid, footing, ground, belief);
            veto::bumps(&context.open, ground, belief);
            veto::plateaus(pyramid, context, ground, belief);
        } else {
            veto::overhangs(pyramid, ground, belief);
            veto::bumps(&context.open, ground, belief);
        }
    }

    /// Makes a site of each voxel.
    fn begin(&self, pyramid: &Pyramid, belief: &mut Belief) {
        belief.outputs.clone_from(&self.outputs);
        (belief.groups, belief.edge_steepness) =
            (self.outputs.groups(), self.tuning.edge_steepness);
        belief.sites.clone_from(&pyramid.fine.centers);
        refill(&mut belief.rulings, belief.sites.len(), Default::default());
        belief.site_of_point.clear();
        let voxels = pyramid.voxel_of_point.iter();
        (belief.site_of_point).extend(voxels.map(|&voxel| Id::<Site>::from(voxel)));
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
                && votes_as
                    .iter()
                    .all(|&lane| usize::from(lane) < Outputs::MAX)
                && self.refinements.len() < 8,
            "its settings are out of range"
        );
        let (Outputs(labels), groups) = (&self.outputs, self.outputs.groups());
        ensure!(
            (1..=Outputs::MAX).contains(&labels.len())
                && labels
                    .iter()
                    .all(|&label| usize::from(label) <= classes.count()),
            "its outputs do not fit its classes"
        );
        self.coarse.check(groups)?;
        self.specks.iter().try_for_each(|it| it.check(1))?;
        self.objects.iter().try_for_each(|it| it.check(1))?;
        (self.refinements.iter()).try_for_each(|it| it.classifier.check(groups))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cascade {
    pub tuning: Tuning,
    /// Those of the coarse and the fine passes.
    pub outputs: Outputs,
    /// Looks at medium cells, and settles plain ground.
    pub coarse: Classifier<Medium>,
    /// Each looks at the voxels still in doubt, and sees what the pass before said around them.
    pub refinements: Vec<Refinement>,
    /// Tells noise in the air from thin things.
    pub specks: Option<Classifier<Speck>>,
    /// Judges candidate objects as wholes.
    pub objects: Option<Classifier<Candidate>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tuning {
    pub voxel_width: f32,
    pub uses_intensity: bool,
    pub reads_grain: bool,
    /// Whether the passes are spared points that come twice, and reflections under the ground.
    pub drops_repeats: bool,
    pub drops_buried: bool,
    /// Which rules find ceilings and plateaus. False in models from format 1, whose labels must stay.
    pub judges_by_footing: bool,
    /// A voxel is ground for good if the coarse pass expects fewer obstacle points in it than this.
    pub plain_ground: f32,
    /// It keeps the coarse pass's verdict if that expects fewer mistakes in it than this.
    pub doubt: f32,
    /// In a crowded scan, each threshold of doubt is raised up to this many times.
    pub max_haste: f32,
    /// How many times the odds of ground halve per meter of height within a voxel.
    pub edge_steepness: f32,
    /// The lane in which each output votes. A model that was given more classes keeps the lanes
    /// that it was trained on.
    pub votes_as: [u8; Outputs::MAX],
}

/// Each output in the lane of its own number.
pub const OWN_LANES: [u8; Outputs::MAX] = {
    let (mut lanes, mut output) = ([0; Outputs::MAX], 0);
    while output < Outputs::MAX {
        lanes[output] = output as u8;
        output += 1;
    }
    lanes
};

impl Tuning {
    /// Finds each point's voxel, and returns their number.
    pub fn voxelize(&self, workers: &Workers, scan: &Scan, pyramid: &mut Pyramid) -> usize {
        pyramid.voxelize(
            workers,
            scan,
            self.voxel_width,
            self.uses_intensity,
            self.reads_grain,
        )
    }

    pub fn stack(&self, workers: &Workers, pyramid: &mut Pyramid) {
        pyramid.stack(workers, self.voxel_width, self.drops_buried);
    }

    /// Builds the pyramid of a wet road again without the mirrored points, which make the scan
    /// lines of the others look rough.
    fn dry(&self, workers: &Workers, scan: &Scan, pyramid: &mut Pyramid) {
        if self.reads_grain && self.drops_buried && pyramid.is_wet() {
            let (buried, mut dry) = (pyramid.buried_points(), scan.clone());
            buried.iter().for_each(|&point| dry.miss(point as usize));
            self.voxelize(workers, &dry, pyramid);
            pyramid.stack(workers, self.voxel_width, false);
            pyramid.bury(&buried);
        }
    }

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
    /// Whether that is of the whole scan, and not of its last tile.
    pub is_whole: bool,
    pub coarse: CoarsePass,
    pub fine: FinePass,
    pub specks: SpeckPass,
    pub objects: ObjectPass,
}

impl fmt::Display for Cascade {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.tuning.voxel_width;
        write!(f, "spin images of {width} m voxels at three scales")?;
        write!(f, "\n  coarse pass: {}", self.coarse.blocks.join(", "))?;
        let fine = self
            .refinements
            .iter()
            .map(|it| ("fine pass:  ", &it.classifier.blocks));
        let specks = self.specks.iter().map(|it| ("noise pass: ", &it.blocks));
        let objects = self.objects.iter().map(|it| ("object pass:", &it.blocks));
        (fine.chain(specks).chain(objects))
            .try_for_each(|(name, blocks)| write!(f, "\n  {name} {}", blocks.join(", ")))
    }
}
