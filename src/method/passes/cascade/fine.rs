//! The fine passes: the voxels in doubt, by their shape and their context.

use super::coarse::CoarsePass;
use super::company::Company;
use super::pass::{Classifier, Subjects};
use super::{OWN_LANES, Tuning};
use crate::method::classify::GROUP;
use crate::method::describe::blocks::CellShapes;
use crate::method::describe::context::Context;
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::context::polls::Tally;
use crate::method::describe::pyramid::{Fine, Pyramid};
use crate::method::ids::{Id, Per, select};
use crate::method::passes::belief::Belief;
use crate::method::workers::Workers;
use fearless_simd::dispatch;

#[derive(Default)]
pub struct FinePass {
    pub context: Context,
    company: Company,
    chosen: Vec<Id<Doubtful>>,
    verdicts: Vec<[f32; GROUP]>,
}

impl FinePass {
    /// Surveys the voxels that the coarse pass has left open.
    pub fn open(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        tuning: &Tuning,
        coarse: &CoarsePass,
        belief: &Belief,
    ) {
        let mut terrain = std::mem::take(&mut self.context.terrain);
        workers.join(
            || self.select(workers, pyramid, tuning, coarse, belief),
            || dispatch!(workers.level, _ => terrain.estimate(pyramid, &coarse.is_ground)),
        );
        self.context.terrain = terrain;
        self.context.survey(workers, pyramid);
    }

    /// Finds the voxels that are not plain ground, and those of them that are in doubt.
    fn select(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        tuning: &Tuning,
        CoarsePass {
            shapes: CellShapes {
                footing, grains, ..
            },
            is_ground,
            ..
        }: &CoarsePass,
        belief: &Belief,
    ) {
        let (open, voxels) = (&mut self.context.open, &pyramid.fine.centers);
        let [plain_ground, doubt] = [tuning.plain_ground, tuning.doubt]
            .map(|limit| limit * haste(workers, pyramid, tuning));
        select(&mut open.voxels, voxels.len(), |voxel| {
            (1.0 - is_ground[pyramid.medium_of[voxel]]) * voxels[voxel].count >= plain_ground
        });
        dispatch!(workers.level, _ => select(&mut open.doubtful, open.voxels.len(), #[inline(always)] |id| {
            expected_mistakes(pyramid, belief, open.voxels[id]) >= doubt
        }));
        if workers.hurries {
            self.company.gather(pyramid, is_ground, open);
        }
        open.doubtful_voxels.clear();
        open.doubtful_voxels
            .extend(open.doubtful.iter().map(|&id| open.voxels[id]));
        let cells = open
            .doubtful_voxels
            .iter()
            .map(|&voxel| pyramid.medium_of[voxel]);
        open.footings.clear();
        open.footings
            .extend(cells.clone().map(|cell| footing.cues[cell]));
        open.grains_around.clear();
        (open.grains_around).extend(cells.map(|cell| grains.around(pyramid, cell)));
        open.openness = footing.openness;
    }

    /// Picks the voxels with at least `doubt` expected mistakes, and polls their neighbors.
    pub fn choose(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        tuning: &Tuning,
        doubt: f32,
        belief: &Belief,
    ) {
        let Context { open, tallies, .. } = &mut self.context;
        let (takes_all, doubt) = (doubt <= 0.0, doubt * haste(workers, pyramid, tuning));
        tallies.resize_with(tuning.tallies(belief.groups), Default::default);
        workers.join(
            || dispatch!(workers.level, _ => select(&mut self.chosen, open.doubtful.len(), #[inline(always)] |id| {
                takes_all || expected_mistakes(pyramid, belief, open.doubtful_voxels[id]) >= doubt
            })),
            || cast_votes(belief, &open.voxels, tuning, tallies),
        );
        self.context.tally(workers, pyramid, &self.chosen);
    }

    pub fn subjects<'a>(&'a self, pyramid: &'a Pyramid) -> Subjects<'a, Doubtful> {
        Subjects {
            pyramid,
            facts: &self.context,
            ids: &self.chosen,
        }
    }

    /// Where each voxel is among the [`subjects`](Self::subjects), if it is.
    pub fn subject_of_voxels(&self, pyramid: &Pyramid) -> Per<Fine, Option<usize>> {
        let mut subjects: Per<_, _> = pyramid.medium_of.iter().map(|_| None).collect();
        self.chosen_voxels()
            .for_each(|(voxel, subject)| subjects[voxel] = Some(subject));
        subjects
    }

    pub fn classify(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        classifier: &Classifier<Doubtful>,
        belief: &mut Belief,
    ) {
        let mut verdicts = std::mem::take(&mut self.verdicts);
        self.subjects(pyramid)
            .classify(workers, classifier, belief.groups, &mut verdicts);
        belief.adopt(&verdicts, self.chosen_voxels());
        self.company.follow(belief);
        self.verdicts = verdicts;
    }

    fn chosen_voxels(&self) -> impl Iterator<Item = (Id<Fine>, usize)> + Clone {
        let voxels = &self.context.open.doubtful_voxels;
        self.chosen.iter().map(|&id| voxels[id]).zip(0..)
    }
}

fn cast_votes(belief: &Belief, voxels: &[Id<Fine>], tuning: &Tuning, tallies: &mut [Tally]) {
    let lanes = &tuning.votes_as[..belief.groups * GROUP];
    for (group, tally) in tallies.iter_mut().enumerate() {
        let voxels = voxels.iter();
        tally.voxels.clear();
        if lanes == &OWN_LANES[..lanes.len()] {
            (tally.voxels).extend(voxels.map(|&voxel| belief.groups_of(voxel)[group]));
        } else {
            (tally.voxels).extend(voxels.map(|&voxel| votes(belief.of(voxel), lanes, group)));
        }
    }
}

/// One group of lanes, where each output votes in the lane that `lanes` gives it.
fn votes(probabilities: &[f32], lanes: &[u8], group: usize) -> [f32; GROUP] {
    let mut votes = [0.0; GROUP];
    for (probability, lane) in probabilities
        .iter()
        .zip(lanes.iter().copied().map(usize::from))
    {
        if lane / GROUP == group {
            votes[lane % GROUP] += probability;
        }
    }
    votes
}

/// Raises the thresholds in a scan with unusually many voxels, which evens out the time per scan.
fn haste(workers: &Workers, pyramid: &Pyramid, tuning: &Tuning) -> f32 {
    const USUAL_VOXELS: f32 = 18_000.0;
    /// A larger cloud may take its time. It is likely a map, whose thinned voxels would all be
    /// left to the coarse pass. Training and format 1 make no such exception.
    const MAX_POINTS: f32 = 200_000.0;
    if workers.hurries && pyramid.points_inside > MAX_POINTS {
        return 1.0;
    }
    let crowding = pyramid.fine.centers.len() as f32 / USUAL_VOXELS;
    (crowding * crowding * crowding)
        .min(tuning.max_haste)
        .max(1.0)
}

/// How many of a voxel's points its likeliest class would get wrong. Work goes where this is large.
#[inline(always)]
fn expected_mistakes(pyramid: &Pyramid, belief: &Belief, voxel: Id<Fine>) -> f32 {
    let most = |group: &[f32; GROUP]| group.iter().map(|it| it.to_bits()).fold(0, u32::max);
    let best = match belief.groups {
        1 => most(&belief.probabilities[voxel.index()]),
        _ => belief.groups_of(voxel).iter().map(most).fold(0, u32::max),
    };
    (1.0 - f32::from_bits(best)) * pyramid.fine.centers[voxel].count
}
