//! The last pass: whole objects. It makes instances of the best candidates, and takes back the
//! votes of those that are nothing of the kind.

use super::pass::{Classifier, Subjects};
use crate::method::classes::{Classes, UNLABELED};
use crate::method::classify::GROUP;
use crate::method::describe::context::Context;
use crate::method::describe::context::stacks::Stack;
use crate::method::describe::objects::measure::Measures;
use crate::method::describe::objects::{Candidate, Candidates, Origin, Votes};
use crate::method::describe::pyramid::{Fine, Pyramid};
use crate::method::ids::{Id, Per, select};
use crate::method::passes::belief::{Belief, Ruling};
use crate::method::scan::Scan;
use crate::method::simd::refill;
use crate::method::workers::Workers;
use fearless_simd::{Simd, dispatch};

/// The first outputs: one whole thing of each of these classes.
pub const WHOLES: [&str; 3] = ["vehicle", "person", "bicycle"];
/// A part of a vehicle, or several.
pub const SOME_VEHICLE: usize = 3;
/// Likewise of people and bicycles.
pub const SOME_PERSON: usize = 4;
pub const NEITHER: usize = 5;

/// A candidate that is this likely one of the [`WHOLES`] gets its label.
const CERTAINTY: [f32; 3] = [0.3, 0.45, 0.45];
/// What is left of the odds of a vehicle, and of a person, where too little stands to be judged.
const UNJUDGED: [f32; 2] = [0.3, 0.01];
/// A cluster's votes count in full once its odds, times this, are even. Nearly all real people
/// are accepted as wholes, so the votes for people that remain are mostly wrong.
const CREDIT: [f32; 2] = [1.0, 0.02];

#[derive(Default)]
pub struct ObjectPass {
    pub candidates: Candidates,
    ids: Vec<Id<Candidate>>,
    verdicts: Vec<[f32; GROUP]>,
    is_taken: Per<Stack, bool>,
    trust: Per<Stack, [f32; 2]>,
}

impl ObjectPass {
    pub fn propose(
        &mut self,
        workers: &Workers,
        classes: &Classes,
        scan: &Scan,
        pyramid: &Pyramid,
        context: &Context,
        belief: &Belief,
    ) {
        let names = [
            "vehicle",
            "person",
            "building",
            "vegetation",
            "fence",
            "pole",
            "other",
        ];
        let outputs = names.map(|name| belief.outputs.named(classes, name));
        let ground = belief.outputs.ground(classes);
        self.candidates.find(
            workers,
            scan,
            pyramid,
            context,
            #[inline(always)]
            |voxel: Id<Fine>| {
                let row = belief.of(voxel);
                let mut votes = [0.0; 7];
                for (vote, output) in votes.iter_mut().zip(&outputs) {
                    *vote = output.map_or(0.0, |output| row[output]);
                }
                let [vehicle, person, building, vegetation, fence, pole, other] = votes;
                match belief.rulings[voxel.index()].label {
                    UNLABELED => Votes {
                        vehicle,
                        person,
                        building,
                        vegetation,
                        fence,
                        pole,
                        other,
                        all: 1.0 - ground.sum(row),
                    },
                    _ => Votes::default(),
                }
            },
        );
        self.ids.clear();
        self.ids.extend(self.candidates.all.ids());
    }

    pub fn subjects<'a>(&'a self, pyramid: &'a Pyramid) -> Subjects<'a, Candidate> {
        Subjects {
            pyramid,
            facts: &self.candidates,
            ids: &self.ids,
        }
    }

    pub fn classify(
        &mut self,
        workers: &Workers,
        classes: &Classes,
        pyramid: &Pyramid,
        context: &Context,
        classifier: &Classifier<Candidate>,
        belief: &mut Belief,
    ) {
        let mut verdicts = std::mem::take(&mut self.verdicts);
        self.subjects(pyramid)
            .classify(workers, classifier, 1, &mut verdicts);
        self.verdicts = verdicts;
        self.accept(classes, context, belief);
        dispatch!(workers.level, simd => self.take_back(simd, classes, context, belief));
    }

    /// The likeliest wholes first, each unless an earlier one has much of it.
    fn accept(&mut self, classes: &Classes, context: &Context, belief: &mut Belief) {
        let labels = WHOLES.map(|name| classes.label_of_name(name));
        let judge = |(id, verdict): (Id<Candidate>, &[f32; GROUP])| {
            let best = (0..WHOLES.len()).max_by(|&a, &b| verdict[a].total_cmp(&verdict[b]))?;
            let some = if best == 0 { SOME_VEHICLE } else { SOME_PERSON };
            let measures = &self.candidates.measures[id];
            let wholeness = match best {
                0 => one_vehicle(verdict, measures),
                _ => one_person(verdict[best], measures),
            };
            // Of two that are both whole, the larger leaves less behind.
            let rank = verdict[best] * measures.points.sqrt().sqrt().sqrt();
            (wholeness > CERTAINTY[best]).then_some((
                rank,
                id,
                labels[best]?,
                wholeness,
                verdict[best] + verdict[some],
            ))
        };
        let mut wholes: Vec<_> = self
            .ids
            .iter()
            .copied()
            .zip(&self.verdicts)
            .filter_map(judge)
            .collect();
        wholes.sort_by(|a, b| b.0.total_cmp(&a.0));

        let (candidates, mut thing) = (&self.candidates, 0);
        refill(&mut self.is_taken, candidates.posts.len(), false);
        for (_, id, label, wholeness, confidence) in wholes {
            let stacks = candidates.stacks_of(&candidates.all[id]);
            let taken = stacks.iter().filter(|&&stack| self.is_taken[stack]);
            if taken
                .map(|&stack| candidates.posts[stack].votes.all)
                .sum::<f32>()
                > 0.2 * candidates.measures[id].points
            {
                continue;
            }
            thing += 1;
            for &stack in stacks
                .iter()
                .filter(|&&stack| !std::mem::replace(&mut self.is_taken[stack], true))
            {
                for voxel in candidates
                    .voxels_of(stack)
                    .map(|voxel| context.open.voxels[voxel])
                {
                    let ruling = &mut belief.rulings[voxel.index()];
                    if ruling.label == UNLABELED {
                        *ruling = Ruling {
                            label,
                            confidence: confidence.min(1.0),
                            thing,
                            wholeness,
                        };
                    }
                }
            }
        }
    }

    /// Outside the instances, votes for vehicles and people count as much as their cluster does.
    #[inline(always)]
    fn take_back<S: Simd>(
        &mut self,
        simd: S,
        classes: &Classes,
        context: &Context,
        belief: &mut Belief,
    ) {
        let candidates = &self.candidates;
        refill(&mut self.trust, candidates.posts.len(), UNJUDGED);
        for (candidate, verdict) in candidates.all.iter().zip(&self.verdicts) {
            let (kind, likely) = match candidate.origin {
                Origin::VehicleCluster => (0, verdict[0] + verdict[SOME_VEHICLE]),
                Origin::PersonCluster => (1, verdict[1] + verdict[2] + verdict[SOME_PERSON]),
                Origin::Joined | Origin::Split | Origin::Alone => continue,
            };
            let trust = (CREDIT[kind] * likely / (1.001 - likely)).powi(2).min(1.0);
            (candidates.stacks_of(candidate).iter())
                .for_each(|&stack| self.trust[stack][kind] = trust);
        }
        let ground = belief.outputs.ground(classes);
        let (stacked, voxels) = (&context.stacks.voxels, &context.open.voxels);
        let mut suspects = Vec::new();
        for (kind, name) in WHOLES[..2].iter().enumerate() {
            let Some(output) = belief.outputs.named(classes, name) else {
                continue;
            };
            let probability = belief.probability_of(output);
            select(&mut suspects, voxels.len(), move |open| {
                probability(voxels[open]) > 0.1
            });
            for &open in &suspects {
                let trust = self.trust[stacked[open].stack][kind];
                if trust < 1.0 {
                    belief.weigh(simd, voxels[open], output, trust, ground);
                }
            }
        }
    }
}

/// A verdict on fewer points than this is worth less.
const FEW_POINTS: f32 = 60.0;

/// How surely a candidate is worth reporting as one vehicle. A part that is as large as a car is
/// most of one.
fn one_vehicle(verdict: &[f32; GROUP], it: &Measures) -> f32 {
    let is_car_sized = (2.5..6.0).contains(&it.length) && it.width < 2.5;
    let whole = verdict[0] + 0.5 * f32::from(is_car_sized) * verdict[SOME_VEHICLE];
    with_odds_times(whole, (it.points / FEW_POINTS).min(2.0).sqrt())
}

/// Likewise as one person or bicycle. A handful of points on a post or a shrub look like either.
fn one_person(whole: f32, it: &Measures) -> f32 {
    with_odds_times(whole, (it.points / FEW_POINTS).min(1.0))
}

fn with_odds_times(probability: f32, factor: f32) -> f32 {
    let weighted = probability * factor;
    weighted / (weighted + 1.0 - probability)
}

/// Numbers the small blobs that are part of no object, as one of them may move.
pub fn number_blobs(context: &Context, belief: &mut Belief) {
    /// In meters.
    const MAX_LENGTH: f32 = 6.0;
    let first = 1 + belief.rulings.iter().map(|it| it.thing).max().unwrap_or(0);
    for (stacked, &voxel) in context.stacks.voxels.iter().zip(&*context.open.voxels) {
        let (ruling, blob) = (
            &mut belief.rulings[voxel.index()],
            context.objects.blob_of[stacked.stack],
        );
        let is_loose = (ruling.label == UNLABELED)
            & stacked.stands
            & (context.objects.blobs[blob].length < MAX_LENGTH);
        ruling.thing =
            std::hint::select_unpredictable(is_loose, first + blob.index() as u32, ruling.thing);
    }
}
