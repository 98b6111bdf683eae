//! Tables with their weights rounded to whole bytes and their features to seven bits, as a
//! processor's byte dot products take them. They label about as the exact ones do, in half the time.

use super::tables::{GROUP, Linear, Table, Tables, Weights, finish_sums};
use crate::method::describe::block::{BLOCK, Block};
use crate::method::simd::add_byte_products;
use fearless_simd::prelude::*;
use fearless_simd::{i8x64, i32x8, i32x16, u8x16, u8x64, u16x32};

/// Each vector has this many features' weights, for half of the outputs.
const RUN: usize = 16;

/// By run of features, then by half of the outputs.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Rounded([[[i8; BLOCK]; 2]; BLOCK / RUN]);

impl Rounded {
    fn of(linear: &Linear) -> Self {
        Self(std::array::from_fn(|run| {
            std::array::from_fn(|half| {
                std::array::from_fn(|lane| {
                    let weight =
                        linear.weight(half * GROUP / 2 + lane / RUN, run * RUN + lane % RUN);
                    ((i32::from(weight) + 128) >> 8).clamp(-127, 127) as i8
                })
            })
        }))
    }
}

impl Weights for Rounded {
    /// Halves each feature, rounding up so that a full one stays full.
    #[inline(always)]
    fn prepare<S: Simd>(simd: S, block: &mut Block) {
        let features = u8x64::load_array_ref(simd, &block.0);
        let lower: u8x64<S> = ((features.bitcast::<u16x32<S>>() >> 1) & 0x7f7f).bitcast();
        (features - lower).store_array(&mut block.0);
    }

    #[inline(always)]
    fn apply<'a, S: Simd>(
        simd: S,
        terms: impl Iterator<Item = (&'a Self, &'a Block)> + Clone,
    ) -> i32x8<S> {
        let mut halves = [i32x16::splat(simd, 0); 2];
        for (Self(runs), block) in terms {
            for (weights, features) in runs.iter().zip(block.0.as_chunks().0) {
                let features = u8x64::block_splat(u8x16::load_array_ref(simd, features));
                for (sums, weights) in halves.iter_mut().zip(weights) {
                    *sums =
                        add_byte_products(*sums, features, i8x64::load_array_ref(simd, weights));
                }
            }
        }
        // The weights have lost eight bits, and the features one.
        finish_sums(halves) << 9
    }
}

impl Tables {
    pub fn rounded(&self) -> Tables<Rounded> {
        let round = |table: &Table| Table {
            bits: table.bits,
            digit: table.digit,
            projections: Rounded::of(&table.projections),
            offsets: table.offsets,
            weights: table.weights.iter().map(Rounded::of).collect(),
            biases: table.biases.clone(),
        };
        Tables(self.0.iter().map(round).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn every_instruction_set_gives_the_sums_of_the_rounded_terms() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let extremes = [i16::MIN, i16::MAX]
            .map(|word| (Linear([[word; BLOCK / 2]; GROUP]), Block([255; BLOCK])));
        let drawn = (0..50).map(|_| (Linear(rng.random()), Block(rng.random())));
        for (linear, block) in drawn.chain(extremes) {
            let term = |output: usize, feature: usize| {
                let weight = (f32::from(linear.weight(output, feature)) / 256.0 + 0.5).floor();
                weight.clamp(-127.0, 127.0) as i32
                    * 256
                    * i32::from(block.0[feature].div_ceil(2))
                    * 2
            };
            let expected: [i32; GROUP] =
                std::array::from_fn(|output| (0..BLOCK).map(|feature| term(output, feature)).sum());
            for (name, level) in instruction_sets() {
                let (rounded, mut block) = (Rounded::of(&linear), block);
                let sums = dispatch!(level, simd => {
                    Rounded::prepare(simd, &mut block);
                    Rounded::apply(simd, [(&rounded, &block)].into_iter()).to_array()
                });
                assert_eq!(sums, expected, "{name}");
            }
        }
    }
}
