//! From class probabilities at sites to a label for every point.

use super::belief::{Belief, Ruling, Site};
use super::outputs::{OutputSet, Outputs};
use crate::method::classes::{Classes, UNLABELED};
use crate::method::classify::GROUP;
use crate::method::describe::pyramid::Center;
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::{LANES, exp2, load_padded, store_some, transpose_fours};
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8, u32x16};

/// That a point under the ground is noise. A rule finds those, so no model gives one.
const BURIED_CONFIDENCE: f32 = 0.95;

/// What a site's points can be: ground, or its likeliest other class.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(super) struct Choice {
    z: f32,
    ground: f32,
    /// The other class's share of what is not ground.
    share: f32,
    /// Unlabeled if every class is ground.
    other: u32,
}

pub struct Voxel<'a> {
    pub center: &'a Center,
    pub ruling: &'a Ruling,
    /// Of its points that are not ground.
    pub label: u8,
    pub is_obstacle: bool,
}

/// One entry per point of the scan.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// A class's number, or 0 for an unlabeled point.
    pub label: Vec<u8>,
    /// The probability that the label is right; 0 for an unlabeled point.
    pub confidence: Vec<f32>,
    pub(crate) belief: Belief,
    pub(super) choices: Vec<Choice>,
}

impl Labels {
    /// Entropy of the class probabilities around the point, divided by its largest possible value.
    pub fn entropy(&self, point: usize) -> f32 {
        let site = self.belief.site_of_point.get(point);
        site.filter(|site| site.index() < self.belief.sites.len())
            .map_or(1.0, |&site| {
                let possible = self.belief.of(site).iter().filter(|&&p| p > 1e-4);
                let nats: f32 = possible.map(|p| -p * p.ln()).sum();
                (nats / (self.belief.outputs.count() as f32).ln()).clamp(0.0, 1.0)
            })
    }

    /// For each point, the number of its [thing](Ruling::thing) in this scan, or 0.
    pub(crate) fn things(&self) -> impl Iterator<Item = u32> {
        let ruling = |site: &Id<Site>| self.belief.rulings.get(site.index());
        (self.belief.site_of_point.iter()).map(move |site| ruling(site).map_or(0, |it| it.thing))
    }

    /// None for the paper's method.
    pub(crate) fn voxels(&self) -> impl Iterator<Item = Voxel<'_>> {
        let Belief { sites, rulings, .. } = &self.belief;
        (sites.iter().zip(rulings).zip(&self.choices)).map(|((center, ruling), choice)| Voxel {
            center,
            ruling,
            label: choice.other as u8,
            // Noise has a ruling, and is no thing.
            is_obstacle: (choice.ground < 0.5) & ((ruling.label == UNLABELED) | (ruling.thing > 0)),
        })
    }

    /// Labels every point from its site. Ground must outweigh all other classes together.
    pub(crate) fn decide(&mut self, workers: &Workers, classes: &Classes, scan: &Scan) {
        const POINTS: usize = 8192;
        let ground = self.belief.outputs.ground(classes);
        self.choose(workers, ground, classes.noise());

        let Self {
            label,
            confidence,
            belief,
            choices,
            ..
        } = self;
        label.resize(scan.len(), UNLABELED);
        confidence.resize(scan.len(), 0.0);
        let rule = Rule {
            choices,
            ground: ground
                .indices()
                .next()
                .map_or(UNLABELED, |output| belief.outputs.0[output]),
            steepness: belief.edge_steepness,
        };
        let inputs = belief
            .site_of_point
            .chunks(POINTS)
            .zip(scan.z.chunks(POINTS));
        let outputs = label.chunks_mut(POINTS).zip(confidence.chunks_mut(POINTS));
        workers.each(inputs.zip(outputs), |((sites, z), (label, confidence))| {
            dispatch!(workers.level, simd => rule.apply(simd, sites, z, label, confidence));
        });
        if ground.indices().count() > 1 {
            self.tell_ground_apart(classes);
        }
    }

    /// Gives each point of ground the likeliest of the ground classes.
    fn tell_ground_apart(&mut self, classes: &Classes) {
        let ground = self.belief.outputs.ground(classes);
        let points = self.label.iter_mut().zip(&mut self.confidence);
        for ((label, confidence), &site) in points.zip(&self.belief.site_of_point) {
            if classes.is_ground(*label) {
                let row = self.belief.of(site);
                let best = ground.indices().max_by(|&a, &b| row[a].total_cmp(&row[b]));
                let best = best.expect("there are ground classes");
                *label = self.belief.outputs.0[best];
                *confidence *= row[best] / ground.sum(row);
            }
        }
    }

    fn choose(&mut self, workers: &Workers, ground: OutputSet, noise: Option<u8>) {
        const SITES: usize = 2048;
        let belief = &self.belief;
        self.choices.resize(belief.sites.len(), Choice::default());
        let jobs = (0..).step_by(SITES).zip(self.choices.chunks_mut(SITES));
        workers.each(jobs, |(first, choices)| {
            dispatch!(workers.level, simd => Choice::make(simd, belief, ground, first, choices));
        });
        let buried = Choice {
            share: BURIED_CONFIDENCE,
            other: noise.unwrap_or(UNLABELED).into(),
            ..Choice::default()
        };
        self.choices.extend([Choice::default(), buried]);
    }
}

impl Choice {
    /// For the sites from `start` on.
    #[inline(always)]
    fn make<S: Simd>(
        simd: S,
        belief: &Belief,
        ground: OutputSet,
        start: usize,
        choices: &mut [Self],
    ) {
        let (outputs, sites) = (&belief.outputs, &belief.sites[start..]);
        // A factor of 0 keeps ground and clutter from winning.
        let is_eligible =
            |output: usize| outputs.0[output] != UNLABELED && !ground.contains(output);
        let (mut factors, mut labels) = (
            [[0.0; GROUP]; Outputs::MAX / GROUP],
            [UNLABELED; Outputs::MAX],
        );
        for output in (0..outputs.count()).filter(|&output| is_eligible(output)) {
            (factors.as_flattened_mut()[output], labels[output]) = (1.0, outputs.0[output]);
        }
        let first = labels
            .into_iter()
            .find(|&label| label != UNLABELED)
            .unwrap_or(UNLABELED);
        let rows = belief.probabilities[start * belief.groups..].chunks_exact(belief.groups);
        for ((choice, site), row) in choices.iter_mut().zip(sites).zip(rows) {
            let (mut other, mut best) = (first, 0.0);
            for (group, (row, factors)) in row.iter().zip(&factors).enumerate() {
                let eligible =
                    f32x8::load_array_ref(simd, row) * f32x8::load_array_ref(simd, factors);
                let most = eligible.reduce_max();
                let lane = eligible.simd_eq(most).to_bitmask().trailing_zeros() as usize % GROUP;
                if most > best {
                    (other, best) = (labels[group * GROUP + lane], most);
                }
            }
            let row = row.as_flattened();
            let ground = ground.sum(row);
            *choice = Choice {
                z: site.z,
                ground,
                share: best / (1.0 - ground).max(best).max(1e-9),
                other: other.into(),
            };
        }
        for (choice, ruling) in choices.iter_mut().zip(belief.rulings.iter().skip(start)) {
            if ruling.label != UNLABELED {
                (choice.other, choice.share) = (ruling.label.into(), ruling.confidence);
            }
        }
    }
}

struct Rule<'a> {
    choices: &'a [Choice],
    ground: u8,
    /// How many times the odds of ground halve per meter above the site's center.
    steepness: f32,
}

impl Rule<'_> {
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        sites: &[Id<Site>],
        z: &[f32],
        labels: &mut [u8],
        confidences: &mut [f32],
    ) {
        let outputs = labels.chunks_mut(LANES).zip(confidences.chunks_mut(LANES));
        for (batch, (sites, (labels, confidences))) in sites.chunks(LANES).zip(outputs).enumerate()
        {
            let sites: [_; LANES] = sites
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|lane| sites[lane % sites.len()]));
            let [center, ground, share, other] = transpose_fours(
                simd,
                #[inline(always)]
                |lane| bytemuck::cast(self.choices[sites[lane].index()]),
            );
            let below = center - load_padded(simd, &z[batch * LANES..], 0.0);
            let weight = ground * exp2((below * self.steepness).max_precise(-20.0).min(20.0));
            let ground = weight / (weight + (-ground + 1.0).max(0.0));
            let is_ground = ground.simd_gt(0.5);
            let label = is_ground.select(u32x16::splat(simd, self.ground.into()), other.bitcast());
            let confidence = is_ground.select(ground, (-ground + 1.0) * share);
            store_some(labels, label.to_array().map(|label| label as u8));
            store_some(confidences, confidence.to_array());
        }
    }
}
