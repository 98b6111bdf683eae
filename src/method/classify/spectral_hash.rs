//! Spectral hashing (Weiss, Torralba and Fergus 2008).

use super::{Pca, dot};
use serde::{Deserialize, Serialize};

/// One eigenfunction, cos(kπ(p − low) / range) of the projection p on a principal axis.
/// It is positive where `weights · row + offset` has an even floor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bit {
    pub weights: Vec<f32>,
    pub offset: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpectralHash {
    pub bits: Vec<Bit>,
}

impl SpectralHash {
    pub const MAX_BITS: usize = 32;

    /// Rows that do not vary give no bits.
    pub fn fit(rows: &[f32], width: usize, bits: usize) -> Self {
        let mut axes = Pca::fit(rows, width).axes;
        axes.truncate(bits);
        let extremes = |axis: &Vec<f32>| {
            let projections = rows.chunks(width).map(|row| dot(axis, row));
            projections.fold((f32::MAX, f32::MIN), |(low, high), p| {
                (low.min(p), high.max(p))
            })
        };
        let (lows, ranges): (Vec<f32>, Vec<f32>) = axes
            .iter()
            .map(extremes)
            .map(|(low, high)| (low, high - low))
            .unzip();
        let bit = |(axis, k): (usize, usize)| {
            let frequency = k as f32 / ranges[axis];
            Bit {
                weights: axes[axis].iter().map(|weight| weight * frequency).collect(),
                offset: 0.5 - lows[axis] * frequency,
            }
        };
        Self {
            bits: smoothest_modes(&ranges, bits.min(Self::MAX_BITS))
                .into_iter()
                .map(bit)
                .collect(),
        }
    }

    pub fn code(&self, row: &[f32]) -> u32 {
        let is_set = |bit: &Bit| (dot(&bit.weights, row) + bit.offset).floor() as i64 % 2 == 0;
        self.bits
            .iter()
            .rev()
            .fold(0, |code, bit| code << 1 | u32::from(is_set(bit)))
    }
}

/// The pairs of an axis and a wave number k with the smallest eigenvalues, which grow with k / range.
fn smoothest_modes(ranges: &[f32], count: usize) -> Vec<(usize, usize)> {
    let varying = (0..ranges.len()).filter(|&axis| ranges[axis] > 1e-6);
    let mut modes: Vec<_> = varying
        .flat_map(|axis| (1..=count).map(move |k| (axis, k)))
        .collect();
    let frequency = |&(axis, k): &(usize, usize)| k as f32 / ranges[axis];
    modes.sort_by(|a, b| frequency(a).total_cmp(&frequency(b)));
    modes.truncate(count);
    modes
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn long_axes_get_more_bits() {
        assert_eq!(
            smoothest_modes(&[10.0, 4.0, 3.0], 4),
            [(0, 1), (0, 2), (1, 1), (0, 3)]
        );
    }

    #[test]
    fn bits_are_the_signs_of_the_eigenfunctions() {
        // The corners of a box fix its principal axes and its extremes.
        let (low, range) = ([-3.0, 5.0, 1.0], [10.0, 4.0, 3.0]);
        let corner =
            |c: usize| (0..3).map(move |axis| low[axis] + range[axis] * (c >> axis & 1) as f32);
        let hash = SpectralHash::fit(&(0..8).flat_map(corner).collect::<Vec<_>>(), 3, 4);
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        for _ in 0..500 {
            let row: [f32; 3] = std::array::from_fn(|_| rng.random_range(-20.0..20.0));
            for (bit, (axis, k)) in [(0, 1.0), (0, 2.0), (1, 1.0), (0, 3.0)]
                .into_iter()
                .enumerate()
            {
                let wave = (k * std::f32::consts::PI * (row[axis] - low[axis]) / range[axis]).cos();
                assert_eq!(hash.code(&row) >> bit & 1 == 1, wave > 0.0);
            }
        }
    }

    #[test]
    fn constant_rows_share_one_code() {
        assert!(SpectralHash::fit(&[2.0; 12], 3, 4).bits.is_empty());
    }
}
