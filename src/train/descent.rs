//! Fits all local models of one pass together, by stochastic gradient descent on the softmax loss.
//!
//! A table without hash bits is the global model. The others start at zero and learn corrections to
//! it, which keeps rare codes sane. Descent runs on whitened blocks, where it converges in two sweeps.

use super::{Corpus, knob, rows::Rows};
use crate::{
    classify::{GROUP, LOGIT_ONE, Linear, Pca, SpectralHash, Table, Tables},
    describe::{BLOCK, Block},
    simd::LANES,
};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::f32::consts::LOG2_E;

/// Hashes and whitening are fitted to this many rows.
const SAMPLE: usize = 60_000;
/// Whitened features are stored as bytes, with this many units to a standard deviation.
const UNIT: f32 = 20.0;
/// The logit of the classes that pad a group, which no feature can outweigh.
const IMPOSSIBLE: i32 = -(1 << 26);

type Features = [f32; BLOCK];

/// The tables of a pass, before the corrections to their weights are known.
pub struct Plan<'a> {
    tables: Vec<Table>,
    whitenings: Vec<Whitening>,
    base: Option<&'a Tables>,
    pass: usize,
}

struct Whitening {
    mean: Vec<f32>,
    /// For each feature, what it adds to every whitened one.
    matrix: Vec<Features>,
}

impl Whitening {
    fn fit(sample: &[f32]) -> Self {
        let Pca {
            mean,
            variances,
            axes,
        } = Pca::fit(sample, BLOCK);
        // Directions that barely vary are mostly noise, and are not blown up.
        let floor = knob("RIDGE", 300.0);
        let entry =
            |feature: usize, axis: usize| axes[axis][feature] / (variances[axis] + floor).sqrt();
        Self {
            mean,
            matrix: (0..BLOCK)
                .map(|feature| std::array::from_fn(|axis| entry(feature, axis)))
                .collect(),
        }
    }

    #[inline(always)]
    fn apply(&self, block: &Block) -> [i8; BLOCK] {
        let mut white = [0.0; BLOCK];
        for ((&feature, mean), column) in block.0.iter().zip(&self.mean).zip(&self.matrix) {
            let centered = (f32::from(feature) - mean) * UNIT;
            white
                .iter_mut()
                .zip(column)
                .for_each(|(sum, entry)| *sum += centered * entry);
        }
        white.map(|value| value.round_ties_even() as i8)
    }
}

/// The corrections to one table, by code, class and block.
struct Corrections {
    weights: Vec<Features>,
    biases: Vec<f32>,
}

impl<'a> Plan<'a> {
    pub fn new(rows: &Rows, pass: usize, base: Option<&'a Tables>) -> Self {
        let stride = rows.len().div_ceil(SAMPLE).max(1);
        let sample = |block: usize| -> Vec<f32> {
            (0..rows.len())
                .step_by(stride)
                .flat_map(|row| rows.row(row)[block].0.map(f32::from))
                .collect()
        };
        let samples: Vec<_> = (0..rows.width).map(sample).collect();
        let groups = rows.class_count.div_ceil(GROUP);
        let blank = |(hashed, bits, weighed): (usize, usize, std::ops::Range<usize>)| {
            let mut table = Table::new(
                &SpectralHash::fit(&samples[hashed], BLOCK, bits),
                hashed,
                weighed,
            );
            table.biases = vec![[0; GROUP]; groups << table.bits];
            table.weights =
                vec![Linear::from_fn(|_, _| 0.0); table.biases.len() * table.weighed.len()];
            table
        };
        let spec = std::env::var(format!("T{}", pass.min(1)))
            .unwrap_or(["0:6:0:2,1:6:0:2", "1:5:0:5,2:5:0:5,3:5:0:5,4:5:0:5"][pass.min(1)].into());
        let layout = spec.split(',').filter(|s| !s.is_empty()).map(|t| {
            let v: Vec<usize> = t.split(':').map(|n| n.parse().unwrap()).collect();
            (v[0], v[1], v[2]..v[3])
        });
        let tables = match base {
            Some(base) => base.0.clone(),
            None => [(0, 0, 0..rows.width)]
                .into_iter()
                .chain(layout)
                .map(blank)
                .collect(),
        };
        Self {
            tables,
            whitenings: samples
                .iter()
                .map(|sample| Whitening::fit(sample))
                .collect(),
            base,
            pass,
        }
    }

    pub fn fit(mut self, rows: &Rows, corpus: &Corpus, progress: &dyn Fn(f32)) -> Tables {
        let level = Level::new();
        let classes = rows.class_count;
        let white: Vec<[i8; BLOCK]> = (rows.blocks.par_iter().enumerate())
            .map(|(index, block)| dispatch!(level, _ => self.whitenings[index % rows.width].apply(block)))
            .collect();
        let zero = |table: &Table| Corrections {
            weights: vec![[0.0; BLOCK]; (classes << table.bits) * table.weighed.len()],
            biases: vec![0.0; classes << table.bits],
        };
        let mut descent = Descent {
            tables: &self.tables,
            corrections: self.tables.iter().map(zero).collect(),
            ground: corpus
                .classes()
                .ground()
                .map(|label| usize::from(label) - 1),
            base: self.base,
            local_rate: knob("LOCAL", 0.5),
            decay: knob("DECAY", 1e-3),
        };
        let sweeps = knob("SWEEPS", 2.0) as usize;
        let first_rate = knob("RATE", 0.002);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        for sweep in 0..sweeps {
            order.shuffle(&mut corpus.rng(100 + self.pass, sweep));
            for (batch, indices) in order.chunks(256).enumerate() {
                let done = (sweep * rows.len() + batch * 256) as f32 / (sweeps * rows.len()) as f32;
                progress(done);
                // Copied first, so that the cache misses of a batch overlap.
                let blocks: Vec<Block> = indices
                    .iter()
                    .flat_map(|&index| rows.row(index))
                    .copied()
                    .collect();
                let whites: Vec<_> = indices
                    .iter()
                    .flat_map(|&index| &white[index * rows.width..][..rows.width])
                    .copied()
                    .collect();
                let targets: Vec<f32> = indices
                    .iter()
                    .flat_map(|&index| rows.target(index))
                    .copied()
                    .collect();
                dispatch!(level, simd => for ((row, white), target) in blocks.chunks(rows.width).zip(whites.chunks(rows.width)).zip(targets.chunks(classes + 1)) {
                    descent.step(simd, row, white, target, first_rate * (1.0 - done));
                });
            }
        }
        let corrections = descent.corrections;
        for (table, corrections) in self.tables.iter_mut().zip(&corrections) {
            corrections.add_to(table, &self.whitenings, classes);
        }
        for padding in classes..classes.next_multiple_of(GROUP) {
            let groups = classes.div_ceil(GROUP);
            self.tables[0]
                .biases
                .chunks_mut(groups)
                .for_each(|biases| biases[groups - 1][padding % GROUP] = IMPOSSIBLE);
        }
        Tables(self.tables)
    }
}

impl Corrections {
    /// Undoes the whitening, and rounds to the table's integers.
    fn add_to(&self, table: &mut Table, whitenings: &[Whitening], classes: usize) {
        let (blocks, groups) = (table.weighed.len(), classes.div_ceil(GROUP));
        for model in 0..table.biases.len() {
            let class = |lane: usize| {
                Some(model % groups * GROUP + lane)
                    .filter(|&class| class < classes)
                    .map(|class| model / groups * classes + class)
            };
            let mut biases: [f32; GROUP] = std::array::from_fn(|lane| {
                class(lane).map_or(0.0, |class| self.biases[class] * LOG2_E * LOGIT_ONE)
            });
            for (block, whitening) in whitenings[table.weighed.clone()].iter().enumerate() {
                let before = table.weights[model * blocks + block];
                let after = Linear::from_fn(|lane, feature| {
                    let correction = class(lane).map_or(0.0, |class| {
                        crate::classify::dot(
                            &self.weights[class * blocks + block],
                            &whitening.matrix[feature],
                        )
                    });
                    f32::from(before.weight(lane, feature)) + correction * LOG2_E * LOGIT_ONE
                });
                for (lane, bias) in biases.iter_mut().enumerate() {
                    let change = |feature| {
                        f32::from(after.weight(lane, feature))
                            - f32::from(before.weight(lane, feature))
                    };
                    *bias -= (0..BLOCK)
                        .map(|feature| change(feature) * whitening.mean[feature])
                        .sum::<f32>();
                }
                table.weights[model * blocks + block] = after;
            }
            table.biases[model]
                .iter_mut()
                .zip(biases)
                .for_each(|(bias, change)| *bias += change as i32);
        }
    }
}

struct Descent<'a> {
    tables: &'a [Table],
    corrections: Vec<Corrections>,
    ground: Option<usize>,
    /// The model that is being adapted.
    base: Option<&'a Tables>,
    local_rate: f32,
    decay: f32,
}

impl Descent<'_> {
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        row: &[Block],
        white: &[[i8; BLOCK]],
        target: &[f32],
        rate: f32,
    ) {
        let classes = target.len() - 1;
        let mut features = [[0.0; BLOCK]; 5];
        for (feature, &white) in features
            .as_flattened_mut()
            .iter_mut()
            .zip(white.as_flattened())
        {
            *feature = f32::from(white) * (1.0 / UNIT);
        }
        let mut codes = [0; Tables::MAX];
        let mut logits = [0.0; crate::model::Classes::MAX];
        let logits = &mut logits[..classes];
        if let Some(base) = self.base {
            let mut probabilities = [[0.0; GROUP]; crate::model::Classes::MAX / GROUP];
            let row: [&Block; 5] = std::array::from_fn(|block| &row[block.min(row.len() - 1)]);
            base.predict(simd, &row, &mut probabilities[..classes.div_ceil(GROUP)]);
            logits
                .iter_mut()
                .zip(probabilities.as_flattened())
                .for_each(|(logit, p)| *logit = (p + 1e-7).ln());
        }
        for (code, table) in codes.iter_mut().zip(self.tables) {
            *code = table.code(simd, &row[table.hashed]);
        }
        for (class, logit) in logits.iter_mut().enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); BLOCK / LANES];
            for ((code, table), corrections) in codes.iter().zip(self.tables).zip(&self.corrections)
            {
                let (model, features) = (code * classes + class, &features[table.weighed.clone()]);
                *logit += corrections.biases[model];
                for (weights, features) in corrections.weights[model * features.len()..]
                    .iter()
                    .zip(features)
                {
                    for (part, sum) in sums.iter_mut().enumerate() {
                        *sum += f32x16::from_slice(simd, &weights[part * LANES..][..LANES])
                            * f32x16::from_slice(simd, &features[part * LANES..][..LANES]);
                    }
                }
            }
            *logit += crate::simd::sum_of_eights((sums[0] + sums[1]) + (sums[2] + sums[3]))
                .as_slice()
                .iter()
                .step_by(8)
                .sum::<f32>();
        }
        to_slopes(logits, target, self.ground);
        for (class, &slope) in logits
            .iter()
            .enumerate()
            .filter(|(_, slope)| slope.abs() > 2e-3)
        {
            for ((code, table), corrections) in
                codes.iter().zip(self.tables).zip(&mut self.corrections)
            {
                let (model, features) = (code * classes + class, &features[table.weighed.clone()]);
                let rate = if table.bits == 0 {
                    rate
                } else {
                    rate * self.local_rate
                };
                let (keep, step) = (1.0 - rate * self.decay, rate * slope);
                corrections.biases[model] -= 4.0 * step;
                for (weights, features) in corrections.weights[model * features.len()..]
                    .iter_mut()
                    .zip(features)
                {
                    weights
                        .iter_mut()
                        .zip(features)
                        .for_each(|(weight, feature)| *weight = *weight * keep - step * feature);
                }
            }
        }
    }
}

/// Replaces logits by the loss's derivatives. A classless obstacle counts for whichever classes
/// other than ground the model already favors.
#[inline(always)]
fn to_slopes(logits: &mut [f32], target: &[f32], ground: Option<usize>) {
    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    logits
        .iter_mut()
        .for_each(|logit| *logit = (*logit - largest).max(-30.0).exp());
    let others: f32 = logits
        .iter()
        .enumerate()
        .filter(|(class, _)| Some(*class) != ground)
        .map(|(_, odds)| odds)
        .sum();
    let total = others + ground.map_or(0.0, |ground| logits[ground]);
    let classless = target[logits.len()];
    for (class, (odds, share)) in logits.iter_mut().zip(target).enumerate() {
        let favored = if Some(class) == ground {
            0.0
        } else {
            classless * *odds / others
        };
        *odds = *odds / total - share - favored;
    }
}
