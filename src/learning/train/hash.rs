//! A table's hash while it is learned: each bit is a side of a plane.
//!
//! The planes start as spectral hashing's, across the principal axes. Descent then moves each one
//! to where the local models on its two sides are most in need of being told apart.

use super::function::Function;
use super::whitening::Whitening;
use crate::method::classify::{GROUP, Linear, Table};
use crate::method::describe::block::BLOCK;
use rand::{Rng, RngExt};

/// A row this near a plane, in standard deviations, pulls it toward the side that serves it better.
const MARGIN: f32 = 0.5;
/// Rows are pushed by up to this much across each plane, so that neighboring models agree.
const JITTER: f32 = 0.3;

/// Without planes, the table keeps the hash that it has.
#[derive(Default)]
pub struct Planes(Vec<Function>);

/// Where a row lies among the planes.
#[derive(Clone, Copy, Default)]
pub struct Sides {
    pub code: usize,
    /// The bits of the planes that it is near.
    near: usize,
}

impl From<u8> for Sides {
    fn from(code: u8) -> Self {
        Self {
            code: code.into(),
            near: 0,
        }
    }
}

impl Planes {
    pub fn spectral(bits: u8) -> Self {
        Self((0..bits.into()).map(Function::along).collect())
    }

    #[inline(always)]
    pub fn sides(&self, features: &[f32; BLOCK], rng: &mut impl Rng) -> Option<Sides> {
        let (mut sides, jitters) = (Sides::default(), rng.random::<u64>().to_le_bytes());
        for (bit, (plane, jitter)) in self.0.iter().zip(jitters).enumerate() {
            let height = plane.at(features) + f32::from(jitter as i8) * (JITTER / 128.0);
            sides.code |= usize::from(height >= 0.0) << bit;
            sides.near |= usize::from(height.abs() < MARGIN) << bit;
        }
        (!self.0.is_empty()).then_some(sides)
    }

    /// `loss` is the row's under the local model of a code, to first order.
    #[inline(always)]
    pub fn step(
        &mut self,
        features: &[f32; BLOCK],
        sides: Sides,
        loss: impl Fn(usize) -> f32,
        rate: f32,
    ) {
        let own = if sides.near == 0 {
            return;
        } else {
            loss(sides.code)
        };
        for (bit, plane) in self.0.iter_mut().enumerate() {
            if sides.near >> bit & 1 == 1 {
                let gain = own - loss(sides.code ^ 1 << bit);
                let slope = if sides.code >> bit & 1 == 1 {
                    gain
                } else {
                    -gain
                };
                plane.step(features, slope, rate, 0.0);
            }
        }
    }

    /// Undoes the whitening, and rounds to the table's integers.
    pub fn apply(&self, table: &mut Table, whitening: &Whitening) {
        if self.0.is_empty() {
            return;
        }
        let (mut weights, mut biases) = ([[0.0; BLOCK]; GROUP], [0.0; GROUP]);
        for (bit, plane) in self.0.iter().enumerate() {
            let raw: [f32; BLOCK] =
                std::array::from_fn(|i| whitening.raw_weight(&plane.weights, i));
            let scale = 32_000.0 / raw.iter().fold(1e-4, |most, weight| weight.abs().max(most));
            (weights[bit], biases[bit]) = (raw.map(|weight| weight * scale), plane.bias * scale);
        }
        table.projections = Linear::from_fn(|bit, feature| weights[bit][feature]);
        table.offsets = std::array::from_fn(|bit| {
            (biases[bit] - whitening.at_mean(|i| table.projections.weight(bit, i).into())) as i32
        });
    }
}
