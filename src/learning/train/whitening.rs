//! Decorrelates a block's features, so that gradient descent converges in two sweeps.

use crate::method::classify::{Pca, dot};
use crate::method::describe::block::{BLOCK, Block};

/// A whitened block in bytes, with [`UNIT`] to a standard deviation.
pub type White = [i8; BLOCK];
pub const UNIT: f32 = 20.0;

/// Added to every variance. Directions that barely vary are mostly noise, and stay small.
const VARIANCE_FLOOR: f32 = 600.0;

pub struct Whitening {
    mean: Vec<f32>,
    /// For each feature, what it adds to every whitened one.
    matrix: Vec<[f32; BLOCK]>,
}

impl Whitening {
    pub fn fit(sample: &[f32]) -> Self {
        let Pca {
            mean,
            variances,
            axes,
        } = Pca::fit(sample, BLOCK);

        let entry = |feature: usize, axis: usize| {
            axes[axis][feature] / (variances[axis] + VARIANCE_FLOOR).sqrt()
        };
        let matrix = (0..BLOCK).map(|feature| std::array::from_fn(|axis| entry(feature, axis)));
        Self {
            mean,
            matrix: matrix.collect(),
        }
    }

    #[inline(always)]
    pub fn apply(&self, block: &Block) -> White {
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

    /// The value, at the mean row, of the function with these raw weights.
    pub fn at_mean(&self, weight: impl Fn(usize) -> f32) -> f32 {
        let terms = self.mean.iter().enumerate();
        terms.map(|(feature, mean)| weight(feature) * mean).sum()
    }

    /// The weight of a raw, centered feature in the function that has these whitened weights.
    pub fn raw_weight(&self, weights: &[f32; BLOCK], feature: usize) -> f32 {
        dot(weights, &self.matrix[feature])
    }
}
