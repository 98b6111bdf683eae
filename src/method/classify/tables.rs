//! Several hash tables of local logistic models, in integers.
//!
//! Each block of a row has a table. The block's hash picks a local model of that block,
//! the local models add their logits, and a softmax turns the sum into probabilities.

use crate::method::describe::block::{BLOCK, Block};
use crate::method::simd::{LANES, exp2, load_padded, most, store_some};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x32, i32x8, i32x16, u8x64, u16x32};
use serde::{Deserialize, Serialize};

/// Classes, or hash bits, are computed this many at a time.
pub const GROUP: usize = 8;

/// The integer logit that doubles a class's odds.
pub const LOGIT_ONE: f32 = (1 << 20) as f32;

const MAX_TABLES: usize = 32;

/// The logit of the outputs that only pad a group.
const IMPOSSIBLE: i32 = -(1 << 28);

/// [`GROUP`] linear functions of one block, with a byte for each weight.
///
/// Two weights share a word. The odd feature's is the word itself, whose low byte is too small to
/// matter. The even feature's is that low byte shifted up. This halves what comes from memory.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Linear(pub [[i16; BLOCK / 2]; GROUP]);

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
}

/// [`GROUP`] linear functions of a block, in some form.
pub trait Weights: Sized + 'static {
    /// Puts a block into the form that `apply` takes.
    #[inline(always)]
    fn prepare<S: Simd>(_: S, _: &mut Block) {}

    /// The [`GROUP`] sums of some of them, each of its own block.
    fn apply<'a, S: Simd>(
        simd: S,
        terms: impl Iterator<Item = (&'a Self, &'a Block)> + Clone,
    ) -> i32x8<S>;
}

impl Weights for Linear {
    #[inline(always)]
    fn apply<'a, S: Simd>(
        simd: S,
        terms: impl Iterator<Item = (&'a Self, &'a Block)> + Clone,
    ) -> i32x8<S> {
        // Half of the sums at a time fit into AVX2's registers.
        let mut halves = [i32x16::splat(simd, 0); 2];
        for (half, first) in halves.iter_mut().zip([0, GROUP / 2]) {
            let mut sums = [i32x16::splat(simd, 0); GROUP / 2];
            for (linear, block) in terms.clone() {
                let pairs: u16x32<S> = u8x64::load_array_ref(simd, &block.0).bitcast();
                let (even, odd) = ((pairs & 0xff).cast_signed(), (pairs >> 8).cast_signed());
                for (sum, words) in sums.iter_mut().zip(&linear.0[first..]) {
                    let words = i16x32::load_array_ref(simd, words);
                    *sum += even.pairwise_dot_product(words << 8) + odd.pairwise_dot_product(words);
                }
            }
            *half = add_neighbors(
                add_neighbors(sums[0], sums[1]),
                add_neighbors(sums[2], sums[3]),
            );
        }
        finish_sums(halves)
    }
}

/// Each output's sum, from its four lanes in one of the halves.
#[inline(always)]
pub(super) fn finish_sums<S: Simd>([first, second]: [i32x16<S>; 2]) -> i32x8<S> {
    let (low, high) = add_neighbors(first, second).split();
    let (even, odd) = low.deinterleave(high);
    even + odd
}

/// The sum of each pair of neighboring lanes, of `a` and then of `b`.
#[inline(always)]
fn add_neighbors<S: Simd>(a: i32x16<S>, b: i32x16<S>) -> i32x16<S> {
    let (even, odd) = a.deinterleave(b);
    even + odd
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table<W = Linear> {
    pub bits: u8,
    /// Which bit of each projection is its hash bit: the sign, or a lower one for a wave of planes.
    pub digit: u8,
    pub projections: W,
    pub offsets: [i32; GROUP],
    /// The local models, by code and then by group of outputs.
    pub weights: Vec<W>,
    pub biases: Vec<[i32; GROUP]>,
}

impl Table {
    /// A table whose local models favor no output, for a hash of at most [`GROUP`] bits.
    pub fn blank(bits: u8, outputs: usize) -> Self {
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
            .repeat(1 << bits);
        Self {
            bits,
            digit: 31,
            projections: Linear::from_fn(|_, _| 0.0),
            offsets: [0; GROUP],
            weights: vec![Linear::from_fn(|_, _| 0.0); biases.len()],
            biases,
        }
    }

    /// The same hash, with each output a copy of the one that `sources` names, or blank.
    pub fn with_outputs(&self, sources: &[Option<usize>]) -> Self {
        let groups = self.weights.len() / self.codes();
        let mut table = Self {
            weights: Vec::new(),
            biases: Vec::new(),
            ..*self
        };
        for (weights, biases) in self.weights.chunks(groups).zip(self.biases.chunks(groups)) {
            for sources in sources.chunks(GROUP) {
                let (mut linear, mut bias) = (Linear([[0; BLOCK / 2]; GROUP]), [IMPOSSIBLE; GROUP]);
                for (lane, source) in sources.iter().enumerate() {
                    bias[lane] = source.map_or(0, |output| biases.as_flattened()[output]);
                    if let Some(output) = source {
                        linear.0[lane] = weights[output / GROUP].0[output % GROUP];
                    }
                }
                table.weights.push(linear);
                table.biases.push(bias);
            }
        }
        table
    }
}

impl<W: Weights> Table<W> {
    pub fn codes(&self) -> usize {
        1 << self.bits
    }

    #[inline(always)]
    fn code<S: Simd>(&self, simd: S, block: &Block) -> u8 {
        let projections = W::apply(simd, [(&self.projections, block)].into_iter())
            + i32x8::load_array_ref(simd, &self.offsets);
        ((projections & (1 << self.digit)).simd_eq(0).to_bitmask() as usize & (self.codes() - 1))
            as u8
    }
}

/// Up to [`Batch::ROWS`] rows, which go through each step together so that their latencies overlap.
pub struct Batch {
    pub rows: usize,
    /// For each table, every row's block, and then its hash code.
    pub blocks: Vec<[Block; Self::ROWS]>,
    pub codes: Vec<[u8; Self::ROWS]>,
}

impl Batch {
    pub const ROWS: usize = 64;

    pub fn new(tables: usize) -> Self {
        Self {
            rows: 0,
            blocks: vec![[Block::ZERO; Self::ROWS]; tables],
            codes: vec![[0; Self::ROWS]; tables],
        }
    }
}

/// One table for each of a row's blocks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables<W = Linear>(pub Vec<Table<W>>);

impl<W: Weights> Tables<W> {
    /// Fills in each row's probabilities, padded with zeros to whole groups.
    #[inline(always)]
    pub fn predict<S: Simd>(&self, simd: S, batch: &mut Batch, probabilities: &mut [[f32; GROUP]]) {
        self.logits(simd, batch, probabilities);
        let width = probabilities.len() / batch.rows;
        softmax(simd, probabilities, width);
    }

    /// Fills in each row's codes and base-2 logits.
    #[inline(always)]
    pub fn logits<S: Simd>(&self, simd: S, batch: &mut Batch, logits: &mut [[f32; GROUP]]) {
        let (rows, groups) = (batch.rows, logits.len() / batch.rows);
        for ((table, blocks), codes) in self.0.iter().zip(&mut batch.blocks).zip(&mut batch.codes) {
            for block in &mut blocks[..rows] {
                W::prepare(simd, block);
            }
            for (code, block) in codes.iter_mut().zip(&blocks[..rows]) {
                *code = table.code(simd, block);
            }
        }
        let mut models = vec![[&self.0[0].projections; Batch::ROWS]; self.0.len()];
        for group in 0..groups {
            let mut biases = [[0; GROUP]; Batch::ROWS];
            for ((table, codes), models) in self.0.iter().zip(&batch.codes).zip(&mut models) {
                for ((&code, model), biases) in codes[..rows].iter().zip(models).zip(&mut biases) {
                    let index = usize::from(code) * groups + group;
                    *model = &table.weights[index];
                    (i32x8::load_array_ref(simd, biases)
                        + i32x8::load_array_ref(simd, &table.biases[index]))
                    .store_array(biases);
                }
            }
            for (row, logits) in (0..Batch::ROWS).zip(logits.chunks_exact_mut(groups)) {
                let terms = models
                    .iter()
                    .zip(&batch.blocks)
                    .map(|(models, blocks)| (models[row], &blocks[row]));
                let sums = W::apply(simd, terms) + i32x8::load_array_ref(simd, &biases[row]);
                (sums.to_float::<f32x8<S>>() * (1.0 / LOGIT_ONE)).store_array(&mut logits[group]);
            }
        }
    }

    /// Whether they take rows of this many blocks and give this many groups of outputs.
    pub fn fit(&self, blocks: usize, groups: usize) -> bool {
        let fits = |table: &Table<W>| {
            usize::from(table.bits) <= GROUP
                && table.digit < 32
                && [table.weights.len(), table.biases.len()] == [groups * table.codes(); 2]
        };
        self.0.len() == blocks && (1..=MAX_TABLES).contains(&blocks) && self.0.iter().all(fits)
    }
}

/// Turns the base-2 logits of at most [`Batch::ROWS`] rows, each of `groups` groups, into probabilities.
///
/// A row's steps wait for each other, so each step is taken for all rows before the next.
#[inline(always)]
fn softmax<S: Simd>(simd: S, values: &mut [[f32; GROUP]], groups: usize) {
    let (mut largest, mut totals) = ([f32::MIN; Batch::ROWS], [0; Batch::ROWS]);
    for group in 0..groups {
        for (row, largest) in values[group..].chunks(groups).zip(&mut largest) {
            *largest = most(*largest, f32x8::load_array_ref(simd, &row[0]).reduce_max());
        }
    }
    for group in 0..groups {
        for (row, &largest) in values[group..].chunks_mut(groups).zip(&largest) {
            ((f32x8::load_array_ref(simd, &row[0]) - largest).max(-30.0) + 24.0)
                .store_array(&mut row[0]);
        }
    }
    // Rounded to integers, whose sum does not depend on the order of the lanes.
    for exponents in values.as_flattened_mut().chunks_mut(LANES) {
        store_some(
            exponents,
            exp2(load_padded(simd, exponents, 0.0)).trunc().to_array(),
        );
    }
    for group in 0..groups {
        for (row, total) in values[group..].chunks(groups).zip(&mut totals) {
            *total += f32x8::load_array_ref(simd, &row[0])
                .to_int::<i32x8<S>>()
                .reduce_sum();
        }
    }
    let shares = totals.map(|total| 1.0 / total as f32);
    for group in 0..groups {
        for (row, &share) in values[group..].chunks_mut(groups).zip(&shares) {
            (f32x8::load_array_ref(simd, &row[0]) * share).store_array(&mut row[0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn integer_kernels_agree_with_plain_floating_point() {
        const OUTPUTS: usize = 11;
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let blocks: Vec<Block> = (0..Batch::ROWS).map(|_| Block(rng.random())).collect();
        let features: Vec<[f32; BLOCK]> =
            blocks.iter().map(|block| block.0.map(f32::from)).collect();
        let mut table = Table::blank(4, OUTPUTS);
        let planes: [[f32; BLOCK]; GROUP] = rng.random();
        let planes = Linear::from_fn(|bit, feature| 60_000.0 * (planes[bit][feature] - 0.5));
        table.projections = planes;
        let slow_code = |block: &Block| {
            let term = |bit, i: usize| i64::from(planes.weight(bit, i)) * i64::from(block.0[i]);
            let is_set = |&bit: &usize| (0..BLOCK).map(|i| term(bit, i)).sum::<i64>() >= 0;
            (0..4).filter(is_set).map(|bit| 1 << bit).sum::<u8>()
        };
        for linear in &mut table.weights {
            let weights: [[f32; BLOCK]; GROUP] = rng.random();
            *linear = Linear::from_fn(|output, feature| 4000.0 * (weights[output][feature] - 0.5));
            assert!((0..BLOCK).all(|i| {
                (f32::from(linear.weight(1, i)) - 4000.0 * (weights[1][i] - 0.5)).abs() <= 128.0
            }));
        }
        let (tables, mut batch) = (Tables(vec![table]), Batch::new(1));
        batch.rows = blocks.len();
        batch.blocks[0].copy_from_slice(&blocks);
        for (_, level) in instruction_sets() {
            let mut groups = vec![[0.0; GROUP]; 2 * batch.rows];
            dispatch!(level, simd => tables.logits(simd, &mut batch, &mut groups));
            let codes = batch.codes[0];
            assert!(blocks.iter().map(slow_code).eq(codes));

            dispatch!(level, simd => tables.predict(simd, &mut batch, &mut groups));
            for ((row, code), actual) in features.iter().zip(codes).zip(groups.chunks(2)) {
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
