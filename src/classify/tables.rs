//! Several hash tables of local logistic models, in integers.
//!
//! Each table hashes one block of a row. The local models that the codes pick add their logits,
//! and a softmax turns the sum into probabilities.

use super::SpectralHash;
use crate::describe::{BLOCK, Block};
use fearless_simd::{f32x8, i16x32, i32x8, i32x16, prelude::*, u8x64, u16x32};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Classes, or hash bits, are computed this many at a time.
pub const GROUP: usize = 8;

/// The integer logit that doubles a class's odds.
pub const LOGIT_ONE: f32 = (1 << 17) as f32;

/// A hash bit is this bit of its projection.
const HASH_SHIFT: u32 = 18;

/// [`GROUP`] linear functions of one block. Each has the weights of the even features, then the odd.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Linear([[[i16; BLOCK / 2]; 2]; GROUP]);

impl Linear {
    pub fn from_fn(weight: impl Fn(usize, usize) -> f32) -> Self {
        use std::array::from_fn;
        Self(from_fn(|output| {
            from_fn(|odd| from_fn(|pair| weight(output, 2 * pair + odd).round() as i16))
        }))
    }

    pub fn weight(&self, output: usize, feature: usize) -> i16 {
        self.0[output][feature % 2][feature / 2]
    }

    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, block: &Block, sums: &mut [i32x16<S>; GROUP]) {
        let pairs: u16x32<S> = u8x64::load_array_ref(simd, &block.0).bitcast();
        let (even, odd) = ((pairs & 0xff).cast_signed(), (pairs >> 8).cast_signed());
        for (sum, [even_weights, odd_weights]) in sums.iter_mut().zip(&self.0) {
            *sum += even.pairwise_dot_product(i16x32::load_array_ref(simd, even_weights))
                + odd.pairwise_dot_product(i16x32::load_array_ref(simd, odd_weights));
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
    /// The block that is hashed, and those that the local models weigh.
    pub hashed: usize,
    pub weighed: Range<usize>,
    pub bits: u32,
    projections: Linear,
    offsets: [i32; GROUP],
    /// By code, then group of classes, then block.
    pub weights: Vec<Linear>,
    /// By code, then group of classes.
    pub biases: Vec<[i32; GROUP]>,
}

impl Table {
    /// A table without local models yet. The hash has at most [`GROUP`] bits.
    pub fn new(hash: &SpectralHash, hashed: usize, weighed: Range<usize>) -> Self {
        let one = (1 << HASH_SHIFT) as f32;
        let bit = |index: usize| hash.bits.get(index);
        Self {
            hashed,
            weighed,
            bits: hash.bits.len() as u32,
            projections: Linear::from_fn(|index, feature| {
                bit(index).map_or(0.0, |bit| bit.weights[feature] * one)
            }),
            offsets: std::array::from_fn(|index| {
                bit(index).map_or(0, |bit| (bit.offset * one) as i32)
            }),
            weights: Vec::new(),
            biases: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn code<S: Simd>(&self, simd: S, block: &Block) -> usize {
        if self.bits == 0 {
            return 0;
        }
        let mut sums = [i32x16::splat(simd, 0); GROUP];
        self.projections.add_to(simd, block, &mut sums);
        let projections = totals(sums) + i32x8::load_array_ref(simd, &self.offsets);
        (projections & (1 << HASH_SHIFT)).simd_eq(0).to_bitmask() as usize & ((1 << self.bits) - 1)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables(pub Vec<Table>);

impl Tables {
    pub const MAX: usize = 16;

    /// Fills in the probabilities of the classes, padded with zeros to whole groups.
    #[inline(always)]
    pub fn predict<S: Simd>(&self, simd: S, row: &[&Block], probabilities: &mut [[f32; GROUP]]) {
        let mut codes = [0; Self::MAX];
        for (code, table) in codes.iter_mut().zip(&self.0) {
            *code = table.code(simd, row[table.hashed]);
        }
        let groups = probabilities.len();
        for (group, logits) in probabilities.iter_mut().enumerate() {
            let (mut sums, mut bias) = ([i32x16::splat(simd, 0); GROUP], i32x8::splat(simd, 0));
            for (code, table) in codes.iter().zip(&self.0) {
                let (model, blocks) = (code * groups + group, &row[table.weighed.clone()]);
                bias += i32x8::load_array_ref(simd, &table.biases[model]);
                for (linear, block) in table.weights[model * blocks.len()..].iter().zip(blocks) {
                    linear.add_to(simd, block, &mut sums);
                }
            }
            ((totals(sums) + bias).to_float::<f32x8<S>>() * (1.0 / LOGIT_ONE)).store_array(logits);
        }
        softmax(simd, probabilities);
    }

    /// Whether they can take rows of this many blocks and give this many groups of classes.
    pub fn fit(&self, blocks: usize, groups: usize) -> bool {
        let fits = |table: &Table| {
            table.hashed < blocks
                && table.weighed.start < table.weighed.end
                && table.weighed.end <= blocks
                && table.bits <= GROUP as u32
                && table.biases.len() == groups << table.bits
                && table.weights.len() == table.biases.len() * table.weighed.len()
        };
        self.0.len() <= Self::MAX && self.0.iter().all(fits)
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
        let odds = crate::simd::exp2(exponents.combine(exponents))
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
