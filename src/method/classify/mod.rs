//! Spectrally hashed logistic regression: a hash of the features picks the local model.
//!
//! [`HashedLogistic`] is the paper's Algorithm 1. [`Tables`] is its tuned form: several learned
//! hashes, whose local models add up, in integer arithmetic. Rows of features are concatenated in one slice.

mod hashed_logistic;
mod pca;
mod rounded;
mod spectral_hash;
mod tables;

pub use hashed_logistic::{Binary, HashedLogistic, OneAgainstAll};
pub use pca::Pca;
pub use rounded::Rounded;
pub use spectral_hash::{Bit, SpectralHash};
pub use tables::{Batch, GROUP, LOGIT_ONE, Linear, Table, Tables, Weights};

/// Summed in sixteen lanes, which the compiler can vectorize, and so alike on every processor.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
