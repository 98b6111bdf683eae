//! Seeded randomness: dice for choices, and smooth noise for surfaces.

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use rand_pcg::Pcg64Mcg;
use std::f32::consts::PI;
use std::sync::LazyLock;

pub struct Dice(Pcg64Mcg);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub fn seed(&mut self) -> u64 {
        self.0.random()
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.random::<f32>()
    }

    /// Each factor of two is equally likely, so small values are the common ones.
    pub fn scale(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    pub fn within(&mut self, limit: f32) -> f32 {
        self.between(-limit, limit)
    }

    pub fn angle(&mut self) -> f32 {
        self.within(PI)
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.0.random::<f32>() < probability
    }

    /// With the given probability a value between the bounds, or else zero.
    pub fn maybe(&mut self, probability: f32, low: f32, high: f32) -> f32 {
        f32::from(self.chance(probability)) * self.between(low, high)
    }

    /// Both bounds included.
    pub fn count(&mut self, low: u32, high: u32) -> u32 {
        self.0.random_range(low..=high)
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        use rand::seq::IndexedRandom;
        let choice = choices.choose_weighted(&mut self.0, |choice| choice.0);
        choice.expect("some weight is positive").1
    }

    pub fn normal(&mut self, deviation: f32) -> f32 {
        deviation * self.0.sample::<f32, _>(StandardNormal)
    }

    pub fn exponential(&mut self, mean: f32) -> f32 {
        mean * self.0.sample::<f32, _>(Exp1)
    }
}

const LATTICE_SIDE: usize = 64;

static LATTICE: LazyLock<[[f32; LATTICE_SIDE]; LATTICE_SIDE]> = LazyLock::new(|| {
    let mut dice = Dice::new(0);
    std::array::from_fn(|_| std::array::from_fn(|_| dice.within(1.0)))
});

/// A continuous random surface between -1 and 1, with features about one unit wide.
pub fn noise(x: f32, y: f32) -> f32 {
    let split = |value: f32| {
        // Truncation is much cheaper than `floor`, and the same for positive numbers.
        let cell = (value + 4096.0) as i32 - 4096;
        let wrap = |cell: i32| cell as usize % LATTICE_SIDE;
        (wrap(cell), wrap(cell.wrapping_add(1)), value - cell as f32)
    };
    let ((x0, x1, across), (y0, y1, along)) = (split(x), split(y));
    let lattice = &*LATTICE;
    let row = |x: usize| lattice[x][y0] + along * (lattice[x][y1] - lattice[x][y0]);
    row(x0) + across * (row(x1) - row(x0))
}
