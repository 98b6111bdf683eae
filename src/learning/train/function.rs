//! A linear function of a whitened block.

use crate::method::classify::dot;
use crate::method::describe::block::BLOCK;

#[derive(Clone)]
pub struct Function {
    pub weights: [f32; BLOCK],
    pub bias: f32,
}

impl Function {
    pub const ZERO: Self = Self {
        weights: [0.0; BLOCK],
        bias: 0.0,
    };

    /// The place along a principal axis.
    pub fn along(axis: usize) -> Self {
        Self {
            weights: std::array::from_fn(|i| f32::from(i == axis)),
            bias: 0.0,
        }
    }

    #[inline(always)]
    pub fn at(&self, features: &[f32; BLOCK]) -> f32 {
        dot(&self.weights, features) + self.bias
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self, factor: f32) {
        (self.weights.iter_mut().zip(&other.weights)).for_each(|(sum, term)| *sum += factor * term);
        self.bias += factor * other.bias;
    }

    #[inline(always)]
    pub fn step(&mut self, features: &[f32; BLOCK], slope: f32, rate: f32, decay: f32) {
        for (weight, feature) in self.weights.iter_mut().zip(features) {
            *weight -= rate * (slope * feature + decay * *weight);
        }
        self.bias -= 2.0 * rate * slope;
    }
}
