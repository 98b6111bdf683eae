//! Several hash tables of local logistic models, in integers.
//!
//! Each block of a row has a table. The block's spectral hash picks a local model of that block,
//! the local models add their logits, and a softmax turns the sum into probabilities.

use super::SpectralHash;
use crate::{
    describe::{BLOCK, Block},
    simd::exp2,
};
use fearless_simd::{f32x8, i16x32, i32x8, i32x16, prelude::*, u8x64, u16x32};
use serde::{Deserialize, Serialize};

/// Classes, or hash bits, are computed this many at a time.
pub const GROUP: usize = 8;

/// The integer logit that doubles a class's odds.
pub const LOGIT_ONE: f32 = (1 << 20) as f32;

/// The logit of the outputs that only pad a group.
const IMPOSSIBLE: i32 = -(1 << 28);

/// A hash bit is this bit of its projection.
const HASH_SHIFT: u32 = 23;

/// [`GROUP`] linear functions of one block, with a byte for each weight.
///
/// Two weights share a word. The odd feature's is the word itself, whose low byte is too small to
/// matter. The even feature's is that low byte shifted up. This halves what comes from memory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Linear([[i16; BLOCK / 2]; GROUP]);

impl Linear {
    /// Rounds each `weight(output, feature)` to the nearest that can be stored.
    pub fn from_fn(weight: impl Fn(usize, usize) -> f32) -> Self {
        let word = |output, pair| {
            let low = (weight(output, 2 * pair) / 256.0).round() as i8 as u8;
            let high =
                ((weight(output, 2 * pair + 1) - f32::from(low)) / 256.0).round() as i8 as u8;
            i16::from_le_bytes([low, high])
        };
        Self(std::array::from_fn(|output| {
            std::array::from_fn(|pair| word(output, pair))
        }))
    }

    pub fn weight(&self, output: usize, feature: usize) -> i16 {
        self.0[output][feature / 2] << if feature.is_multiple_of(2) { 8 } else { 0 }
    }

    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, block: &Block, sums: &mut [i32x16<S>; GROUP]) {
        let pairs: u16x32<S> = u8x64::load_array_ref(simd, &block.0).bitcast();
        let (even, odd) = ((pairs & 0xff).cast_signed(), (pairs >> 8).cast_signed());
        for (sum, words) in sums.iter_mut().zip(&self.0) {
            let words = i16x32::load_array_ref(simd, words);
            *sum += even.pairwise_dot_product(words << 8) + odd.pairwise_dot_product(words);
        }
    }
}

/// The sum of each vector's lanes.
#[inline(always)]
fn totals<S: Simd>(mut sums: [i32x16<S>; GROUP]) -> i32x8<S> {
    for pairs in [4, 2, 1] {
        for pair in 0..pairs {
            let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
            sums[pair] = even + odd;
        }
    }
    let (low, high) = sums[0].split();
    let (even, odd) = low.deinterleave(high);
    even + odd
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    bits: u8,
    projections: Linear,
    offsets: [i32; GROUP],
    /// The local models, by code and then by group of outputs.
    pub weights: Vec<Linear>,
    pub biases: Vec<[i32; GROUP]>,
}

impl Table {
    /// A table whose local models favor no output. The hash has at most [`GROUP`] bits.
    pub fn blank(hash: &SpectralHash, outputs: usize) -> Self {
        let one = (1 << HASH_SHIFT) as f32;
        let bit = |index: usize| hash.bits.get(index);
        let bias = |group| {
            std::array::from_fn(|lane| {
                if group * GROUP + lane < outputs {
                    0
                } else {
                    IMPOSSIBLE
                }
            })
        };
        let biases = (0..outputs.div_ceil(GROUP))
            .map(bias)
            .collect::<Vec<_>>()
            .repeat(1 << hash.bits.len());
        Self {
            bits: hash.bits.len() as u8,
            projections: Linear::from_fn(|index, feature| {
                bit(index).map_or(0.0, |bit| bit.weights[feature] * one)
            }),
            offsets: std::array::from_fn(|index| {
                bit(index).map_or(0, |bit| (bit.offset.rem_euclid(2.0) * one) as i32)
            }),
            weights: vec![Linear::from_fn(|_, _| 0.0); biases.len()],
            biases,
        }
    }

    pub fn codes(&self) -> usize {
        1 << self.bits
    }

    #[inline(always)]
    fn code<S: Simd>(&self, simd: S, block: &Block) -> u8 {
        let mut sums = [i32x16::splat(simd, 0); GROUP];
        self.projections.add_to(simd, block, &mut sums);
        let projections = totals(sums) + i32x8::load_array_ref(simd, &self.offsets);
        ((projections & (1 << HASH_SHIFT)).simd_eq(0).to_bitmask() as usize & (self.codes() - 1))
            as u8
    }
}

/// One table for each of a row's first blocks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables(pub Vec<Table>);

impl Tables {
    /// Rows go through each step in batches of up to this many, so that their latencies overlap.
    pub const BATCH: usize = 64;

    /// Fills in each row's probabilities, padded with zeros to whole groups.
    #[inline(always)]
    pub fn predict<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: &[[&Block; N]],
        probabilities: &mut [[f32; GROUP]],
    ) {
        self.logits(simd, rows, probabilities);
        for logits in probabilities.chunks_exact_mut(probabilities.len() / rows.len()) {
            softmax(simd, logits);
        }
    }

    /// Fills in each row's base-2 logits, and returns its codes.
    #[inline(always)]
    pub fn logits<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: &[[&Block; N]],
        logits: &mut [[f32; GROUP]],
    ) -> [[u8; N]; Self::BATCH] {
        let groups = logits.len() / rows.len();
        let mut codes = [[0; N]; Self::BATCH];
        for (block, table) in self.0.iter().enumerate() {
            for (codes, row) in codes.iter_mut().zip(rows) {
                codes[block] = table.code(simd, row[block]);
            }
        }
        for ((row, codes), logits) in rows.iter().zip(&codes).zip(logits.chunks_exact_mut(groups)) {
            for (group, logits) in logits.iter_mut().enumerate() {
                let (mut sums, mut bias) = ([i32x16::splat(simd, 0); GROUP], i32x8::splat(simd, 0));
                for ((table, block), &code) in self.0.iter().zip(row).zip(codes) {
                    let model = usize::from(code) * groups + group;
                    bias += i32x8::load_array_ref(simd, &table.biases[model]);
                    table.weights[model].add_to(simd, block, &mut sums);
                }
                ((totals(sums) + bias).to_float::<f32x8<S>>() * (1.0 / LOGIT_ONE))
                    .store_array(logits);
            }
        }
        codes
    }

    /// Whether they take rows of this many blocks and give this many groups of outputs.
    pub fn fit(&self, blocks: usize, groups: usize) -> bool {
        let fits = |table: &Table| {
            usize::from(table.bits) <= GROUP
                && [table.weights.len(), table.biases.len()] == [groups * table.codes(); 2]
        };
        self.0.len() == blocks && self.0.iter().all(fits)
    }
}

/// Turns base-2 logits into probabilities.
#[inline(always)]
fn softmax<S: Simd>(simd: S, values: &mut [[f32; GROUP]]) {
    let mut largest = f32x8::splat(simd, f32::MIN);
    for group in &*values {
        largest = largest.max(f32x8::load_array_ref(simd, group));
    }
    let (largest, mut total) = (largest.reduce_max(), 0);
    for group in &mut *values {
        // Rounded to integers, whose sum does not depend on the order of the lanes.
        let exponents = (f32x8::load_array_ref(simd, group) - largest).max(-30.0) + 24.0;
        let odds = exp2(exponents.combine(exponents))
            .split()
            .0
            .to_int::<i32x8<S>>();
        total += odds.reduce_sum();
        odds.to_float::<f32x8<S>>().store_array(group);
    }
    for group in values {
        (f32x8::load_array_ref(simd, group) * (1.0 / total as f32)).store_array(group);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn integer_kernels_agree_with_plain_floating_point() {
        const OUTPUTS: usize = 11;
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let blocks: Vec<Block> = (0..Tables::BATCH).map(|_| Block(rng.random())).collect();
        let features: Vec<[f32; BLOCK]> =
            blocks.iter().map(|block| block.0.map(f32::from)).collect();
        let hash = SpectralHash::fit(features.as_flattened(), BLOCK, 4);
        let mut table = Table::blank(&hash, OUTPUTS);
        for linear in &mut table.weights {
            let weights: [[f32; BLOCK]; GROUP] = rng.random();
            *linear = Linear::from_fn(|output, feature| 4000.0 * (weights[output][feature] - 0.5));
            assert!((0..BLOCK).all(|i| {
                (f32::from(linear.weight(1, i)) - 4000.0 * (weights[1][i] - 0.5)).abs() <= 128.0
            }));
        }
        let (tables, rows) = (
            Tables(vec![table]),
            blocks.iter().map(|block| [block]).collect::<Vec<_>>(),
        );
        for (_, level) in instruction_sets() {
            let mut groups = vec![[0.0; GROUP]; 2 * rows.len()];
            let codes = dispatch!(level, simd => tables.logits(simd, &rows, &mut groups));
            // Rounded projections may put a row near a boundary on its other side.
            let same = codes
                .iter()
                .zip(&features)
                .filter(|([code], row)| u32::from(*code) == hash.code(&row[..]));
            assert!(same.count() >= 58);

            dispatch!(level, simd => tables.predict(simd, &rows, &mut groups));
            for ((row, [code]), actual) in features.iter().zip(codes).zip(groups.chunks(2)) {
                let odds = |output: usize| {
                    let linear = &tables.0[0].weights[2 * usize::from(code) + output / GROUP];
                    let logit: f32 = (0..BLOCK)
                        .map(|i| f32::from(linear.weight(output % GROUP, i)) * row[i])
                        .sum();
                    if output < OUTPUTS {
                        (logit / LOGIT_ONE).exp2()
                    } else {
                        0.0
                    }
                };
                let total: f32 = (0..OUTPUTS).map(odds).sum();
                assert!(
                    actual
                        .as_flattened()
                        .iter()
                        .enumerate()
                        .all(|(output, p)| (p - odds(output) / total).abs() < 1e-4)
                );
            }
        }
    }
}
