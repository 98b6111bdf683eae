//! From class probabilities at sites to a label for every point.

use crate::{
    classify::GROUP,
    model::{Method, Model, UNLABELED},
    scan::Scan,
    simd::{LANES, Workers, exp2, load_padded},
};
use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

/// Class probabilities at the places that were classified: voxels, or the paper's sampled points.
#[derive(Clone, Debug, Default)]
pub(super) struct Belief {
    /// Where each site is; the fourth number is unused here.
    pub sites: Vec<[f32; 4]>,
    /// For each site, `groups` groups of classes.
    pub probabilities: Vec<[f32; GROUP]>,
    pub groups: usize,
    /// One past the last site for a point that has none.
    pub site_of_point: Vec<u32>,
}

impl Belief {
    pub fn of(&self, site: usize) -> &[f32] {
        self.probabilities[site * self.groups..][..self.groups].as_flattened()
    }

    /// Lowers a class's probability to at most `limit`. The others share what it loses.
    pub fn limit(&mut self, site: usize, class: usize, limit: f32) {
        let row = self.probabilities[site * self.groups..][..self.groups].as_flattened_mut();
        if row[class] > limit {
            row[class] = 0.0;
            let scale = (1.0 - limit) / row.iter().sum::<f32>().max(1e-9);
            row.iter_mut().for_each(|probability| *probability *= scale);
            row[class] = limit;
        }
    }
}

/// What a site's points can be: ground, or its likeliest other class.
#[derive(Clone, Copy, Debug, Default)]
struct Choice {
    z: f32,
    ground: f32,
    /// The other class's share of what is not ground.
    share: f32,
    other: u32,
}

/// One entry per point of the scan.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub label: Vec<u8>,
    /// The probability that the label is right; 0 for an unlabeled point.
    pub confidence: Vec<f32>,
    pub(super) belief: Belief,
    choices: Vec<Choice>,
    class_count: usize,
}

impl Labels {
    /// Entropy of the class probabilities around the point, divided by its largest possible value.
    pub fn entropy(&self, point: usize) -> f32 {
        let site = self
            .belief
            .site_of_point
            .get(point)
            .map(|&site| site as usize);
        site.filter(|&site| site < self.belief.sites.len())
            .map_or(1.0, |site| {
                let possible = self.belief.of(site).iter().filter(|&&p| p > 1e-4);
                let nats: f32 = possible.map(|p| -p * p.ln()).sum();
                (nats / (self.class_count as f32).ln()).clamp(0.0, 1.0)
            })
    }

    /// Labels every point from its site. Ground must outweigh all other classes together.
    pub(super) fn decide(&mut self, workers: &Workers, model: &Model, scan: &Scan) {
        const POINTS: usize = 8192;
        self.class_count = model.classes.count();
        let ground = model.classes.ground();
        dispatch!(workers.level, _ => self.choose(model.classes.ground_index()));

        let Self {
            label,
            confidence,
            belief,
            choices,
            ..
        } = self;
        label.resize(scan.len(), UNLABELED);
        confidence.resize(scan.len(), 0.0);
        let steepness = match &model.method {
            Method::Cascade(cascade) => cascade.edge_steepness,
            Method::Paper(_) => 0.0,
        };
        let rule = Rule {
            choices,
            ground: ground.unwrap_or(UNLABELED),
            steepness,
        };
        let inputs = belief
            .site_of_point
            .chunks(POINTS)
            .zip(scan.z.chunks(POINTS));
        let outputs = label.chunks_mut(POINTS).zip(confidence.chunks_mut(POINTS));
        workers.each(inputs.zip(outputs), |((sites, z), (label, confidence))| {
            dispatch!(workers.level, simd => rule.apply(simd, sites, z, label, confidence));
        });
    }

    #[inline(always)]
    fn choose(&mut self, ground: Option<usize>) {
        self.choices
            .resize(self.belief.sites.len() + 1, Choice::default());
        let rows = self.belief.probabilities.chunks_exact(self.belief.groups);
        for ((choice, site), row) in self.choices.iter_mut().zip(&self.belief.sites).zip(rows) {
            let row = row.as_flattened();
            let (mut other, mut best) = (0, -1.0);
            for (class, &probability) in row[..self.class_count].iter().enumerate() {
                let probability = if Some(class) == ground {
                    -1.0
                } else {
                    probability
                };
                other = std::hint::select_unpredictable(probability > best, class, other);
                best = if probability > best {
                    probability
                } else {
                    best
                };
            }
            let ground = ground.map_or(0.0, |ground| row[ground]);
            let share = best / (1.0 - ground).max(best).max(1e-9);
            *choice = Choice {
                z: site[2],
                ground,
                share,
                other: other as u32 + 1,
            };
        }
        self.choices[self.belief.sites.len()] = Choice::default();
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
        sites: &[u32],
        z: &[f32],
        labels: &mut [u8],
        confidences: &mut [f32],
    ) {
        let outputs = labels.chunks_mut(LANES).zip(confidences.chunks_mut(LANES));
        for (batch, (sites, (labels, confidences))) in sites.chunks(LANES).zip(outputs).enumerate()
        {
            let (mut center, mut ground, mut share, mut other) =
                ([0.0; LANES], [0.0; LANES], [0.0; LANES], [0; LANES]);
            for (lane, &site) in sites.iter().enumerate() {
                let choice = &self.choices[site as usize];
                (center[lane], ground[lane], share[lane], other[lane]) =
                    (choice.z, choice.ground, choice.share, choice.other);
            }
            let below =
                f32x16::load_array(simd, center) - load_padded(simd, &z[batch * LANES..], 0.0);
            let ground = f32x16::load_array(simd, ground);
            let weight = ground * exp2((below * self.steepness).max_precise(-20.0).min(20.0));
            let ground = weight / (weight + (-ground + 1.0).max(0.0));
            let is_ground = ground.simd_gt(0.5);
            let label = is_ground.select(
                u32x16::splat(simd, self.ground.into()),
                u32x16::load_array(simd, other),
            );
            let confidence =
                is_ground.select(ground, (-ground + 1.0) * f32x16::load_array(simd, share));
            store(labels, label.to_array().map(|label| label as u8));
            store(confidences, confidence.to_array());
        }
    }
}

#[inline(always)]
fn store<T: Copy>(destination: &mut [T], values: [T; LANES]) {
    match destination.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => destination.copy_from_slice(&values[..destination.len()]),
    }
}
