//! Fits all local models of one pass together, by stochastic gradient descent on the softmax loss.
//!
//! Each table learns one model that all its codes share, and for each code a correction to it,
//! which keeps rare codes sane. Both are changes to the tables' own weights: zero for a new
//! model, and the old weights when one is adapted.

use super::function::Function;
use super::hash::{Planes, Sides};
use super::rows::{PARTIAL, Rows};
use super::whitening::{UNIT, White, Whitening};
use crate::method::classify::{Batch, GROUP, LOGIT_ONE, Linear, Table, Tables, dot};
use crate::method::describe::block::BLOCK;
use crate::method::passes::outputs::{OutputSet, Outputs};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::f32::consts::LOG2_E;
use std::ops::Range;

const HASH_BITS: u8 = 6;
/// The whitening is fitted to this many rows.
const SAMPLE: usize = 60_000;
/// Few rows are gone through more often, toward this many steps for a new model.
const SWEEPS: Range<usize> = 3..8;
const STEPS: usize = 3_000_000;
/// The step size falls from this to zero.
const RATE: f32 = 0.0012;
/// Multiples of it: for a code's correction, in a new model and in one that has few scans to adapt
/// to, and for the hash.
const OWN_PACE: f32 = 3.0;
const ADAPTING_PACE: f32 = 0.6;
const PLANE_PACE: f32 = 15.0;
const WEIGHT_DECAY: f32 = 1e-3;
/// Smaller slopes are not worth an update.
const NEGLIGIBLE: f32 = 2e-3;

/// What one table learns: a function for each output.
struct Changes {
    shared: Vec<Function>,
    by_code: Vec<Vec<Function>>,
    planes: Planes,
}

pub fn fit(
    rows: &Rows,
    base: Option<&Tables>,
    excluded: [OutputSet; PARTIAL],
    rng: &mut impl Rng,
    progress: &dyn Fn(f32),
) -> Tables {
    let level = crate::method::simd::level();
    let sampled = (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE).max(1));
    let sample = |block: usize| {
        sampled
            .clone()
            .flat_map(|row| rows.row(row)[block].0.map(f32::from))
            .collect()
    };
    let samples: Vec<Vec<f32>> = (0..rows.width).map(sample).collect();
    let mut tables = base.cloned().unwrap_or(Tables(Vec::new()));
    let known = tables.0.len();
    (tables.0).resize(rows.width, Table::blank(HASH_BITS, rows.outputs));
    let whitenings: Vec<Whitening> = samples
        .iter()
        .map(|sample| Whitening::fit(sample))
        .collect();
    let whiten = |(index, block): (usize, _)| dispatch!(level, _ => whitenings[index % rows.width].apply(block));
    let whites: Vec<White> = rows.blocks.par_iter().enumerate().map(whiten).collect();

    let zeros = vec![Function::ZERO; rows.outputs];
    let no_changes = |(index, table): (usize, &Table)| Changes {
        shared: zeros.clone(),
        by_code: vec![zeros.clone(); table.codes()],
        planes: match index < known {
            true => Planes::default(),
            false => Planes::spectral(table.bits),
        },
    };
    let mut descent = Descent {
        tables: &tables,
        changes: tables.0.iter().enumerate().map(no_changes).collect(),
        excluded,
        own_pace: if base.is_some() {
            ADAPTING_PACE
        } else {
            OWN_PACE
        },
        batch: Batch::new(rows.width),
    };
    let mut order: Vec<usize> = (0..rows.len()).collect();

    let wanted = if base.is_some() {
        0
    } else {
        STEPS / rows.len().max(1)
    };
    let sweeps = wanted.clamp(SWEEPS.start, SWEEPS.end);
    for sweep in 0..sweeps {
        order.shuffle(rng);
        for (index, batch) in order.chunks(Batch::ROWS).enumerate() {
            let done =
                (sweep * rows.len() + index * Batch::ROWS) as f32 / (sweeps * rows.len()) as f32;
            progress(done);
            dispatch!(level, simd => descent.learn(simd, rows, &whites, batch, RATE * (1.0 - done), rng));
        }
    }
    let changes = descent.changes;
    for ((table, changes), whitening) in tables.0.iter_mut().zip(changes).zip(whitenings) {
        changes.apply(table, &whitening);
    }
    tables
}

struct Descent<'a> {
    tables: &'a Tables,
    changes: Vec<Changes>,
    /// For each kind of partial label, the outputs that it rules out.
    excluded: [OutputSet; PARTIAL],
    own_pace: f32,
    batch: Batch,
}

impl Descent<'_> {
    #[inline(always)]
    fn learn<S: Simd>(
        &mut self,
        simd: S,
        rows: &Rows,
        whites: &[White],
        batch: &[usize],
        rate: f32,
        rng: &mut impl Rng,
    ) {
        self.batch.rows = batch.len();
        for (at, &index) in batch.iter().enumerate() {
            for (blocks, block) in self.batch.blocks.iter_mut().zip(rows.row(index)) {
                blocks[at] = *block;
            }
        }
        // Copied first, so that the cache misses of a batch overlap.
        let whites: Vec<White> = batch
            .iter()
            .flat_map(|index| &whites[index * rows.width..][..rows.width])
            .copied()
            .collect();
        let groups = rows.outputs.div_ceil(GROUP);
        let mut before = vec![[0.0; GROUP]; batch.len() * groups];
        self.tables.logits(simd, &mut self.batch, &mut before);
        let mut features = vec![[0.0; BLOCK]; rows.width];
        let (mut sides, mut slopes) = (Vec::new(), Vec::new());

        for (at, &index) in batch.iter().enumerate() {
            let white = whites[at * rows.width..][..rows.width].as_flattened();
            features
                .as_flattened_mut()
                .iter_mut()
                .zip(white)
                .for_each(|(feature, &white)| *feature = f32::from(white) * (1.0 / UNIT));

            let tables = self.changes.iter().zip(&features).zip(&self.batch.codes);
            sides.clear();
            for ((changes, features), codes) in tables {
                sides.push((changes.planes.sides(features, rng)).unwrap_or(codes[at].into()));
            }

            let mut values = [0.0; Outputs::MAX];
            let values = &mut values[..rows.outputs];
            for (output, value) in values.iter_mut().enumerate() {
                *value = before[at * groups..].as_flattened()[output] / LOG2_E;
                for ((changes, features), sides) in self.changes.iter().zip(&features).zip(&sides) {
                    let (shared, own) = (
                        &changes.shared[output],
                        &changes.by_code[sides.code][output],
                    );
                    let weights: [f32; BLOCK] =
                        std::array::from_fn(|i| shared.weights[i] + own.weights[i]);
                    *value += dot(&weights, features) + shared.bias + own.bias;
                }
            }
            to_slopes(values, rows.target(index), self.excluded);
            slopes.clear();
            slopes.extend(
                (0..)
                    .zip(values.iter().copied())
                    .filter(|(_, slope)| slope.abs() > NEGLIGIBLE),
            );
            if !slopes.is_empty() {
                for ((changes, features), &sides) in
                    self.changes.iter_mut().zip(&features).zip(&sides)
                {
                    changes.step(features, sides, &slopes, rate, self.own_pace);
                }
            }
        }
    }
}

/// Replaces logits by the loss's derivatives. A point that is only known not to be some things
/// counts for whichever other outputs the model already favors.
#[inline(always)]
fn to_slopes(logits: &mut [f32], target: &[f32], excluded: [OutputSet; PARTIAL]) {
    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    logits
        .iter_mut()
        .for_each(|logit| *logit = (*logit - largest).max(-30.0).exp());
    let (shares, partial) = target.split_at(logits.len());
    let pulls: [f32; PARTIAL] = std::array::from_fn(|kind| {
        let allowed = logits
            .iter()
            .enumerate()
            .filter(|(output, _)| !excluded[kind].contains(*output));
        partial[kind]
            / allowed
                .map(|(_, odds)| odds)
                .sum::<f32>()
                .max(f32::MIN_POSITIVE)
    });
    let total = logits.iter().sum::<f32>();
    for (output, (odds, share)) in logits.iter_mut().zip(shares).enumerate() {
        let allowing = (0..PARTIAL).filter(|&kind| !excluded[kind].contains(output));
        *odds = *odds / total - share - *odds * allowing.map(|kind| pulls[kind]).sum::<f32>();
    }
}

impl Changes {
    /// `slopes` are the loss's, for the outputs that are worth an update.
    #[inline(always)]
    fn step(
        &mut self,
        features: &[f32; BLOCK],
        sides: Sides,
        slopes: &[(usize, f32)],
        rate: f32,
        own_pace: f32,
    ) {
        let by_code = &self.by_code;
        self.planes.step(
            features,
            sides,
            #[inline(always)]
            |code| {
                let mut sum = Function::ZERO;
                for &(output, slope) in slopes {
                    sum.add(&by_code[code][output], slope);
                }
                sum.at(features)
            },
            PLANE_PACE * rate,
        );
        for &(output, slope) in slopes {
            self.shared[output].step(features, slope, rate, WEIGHT_DECAY);
            self.by_code[sides.code][output].step(features, slope, own_pace * rate, WEIGHT_DECAY);
        }
    }

    /// Undoes the whitening, and rounds to the table's integers.
    fn apply(&self, table: &mut Table, whitening: &Whitening) {
        const SCALE: f32 = LOG2_E * LOGIT_ONE;
        self.planes.apply(table, whitening);
        let groups = self
            .by_code
            .iter()
            .flat_map(|own| self.shared.chunks(GROUP).zip(own.chunks(GROUP)));
        for ((shared, own), (linear, biases)) in
            groups.zip(table.weights.iter_mut().zip(&mut table.biases))
        {
            let before = *linear;
            *linear = Linear::from_fn(|lane, feature| {
                let functions = shared.get(lane).into_iter().chain(own.get(lane));
                let change: f32 = functions
                    .map(|function| whitening.raw_weight(&function.weights, feature))
                    .sum();
                f32::from(before.weight(lane, feature)) + SCALE * change
            });
            for (lane, (shared, own)) in shared.iter().zip(own).enumerate() {
                // From the rounded weights, so that rounding shifts no logit on average.
                let change = |feature| {
                    f32::from(linear.weight(lane, feature))
                        - f32::from(before.weight(lane, feature))
                };
                let at_mean = whitening.at_mean(change);
                biases[lane] = biases[lane]
                    .saturating_add((SCALE * (shared.bias + own.bias) - at_mean) as i32);
            }
        }
    }
}
