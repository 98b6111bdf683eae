//! The paper's Algorithm 1: one logistic regression for each hash code.

use super::{SpectralHash, dot};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    /// Empty where the bias alone decides.
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Binary {
    pub fn probability(&self, row: &[f32]) -> f32 {
        1.0 / (1.0 + (-dot(&self.weights, row) - self.bias).exp())
    }
}

/// One logistic regression for each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneAgainstAll(pub Vec<Binary>);

impl OneAgainstAll {
    /// Each class's probability against the rest. They need not sum to one.
    pub fn probabilities(&self, row: &[f32]) -> impl Iterator<Item = f32> {
        self.0.iter().map(move |binary| binary.probability(row))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HashedLogistic {
    pub hash: SpectralHash,
    pub models: BTreeMap<u32, OneAgainstAll>,
}

impl HashedLogistic {
    /// Fills in each class's probability. A code that training never saw gets the mean of the
    /// models nearest by Hamming distance.
    pub fn predict(&self, row: &[f32], probabilities: &mut [f32]) {
        let code = self.hash.code(row);
        probabilities.fill(0.0);
        let mut add = |model: &OneAgainstAll| {
            probabilities
                .iter_mut()
                .zip(model.probabilities(row))
                .for_each(|(sum, p)| *sum += p.max(1e-12));
        };
        if let Some(model) = self.models.get(&code) {
            add(model);
        } else {
            let distance = |other: &u32| (other ^ code).count_ones();
            let least = self.models.keys().map(distance).min();
            let nearest = self
                .models
                .iter()
                .filter(|(other, _)| Some(distance(other)) == least);
            nearest.for_each(|(_, model)| add(model));
        }
        let total: f32 = probabilities.iter().sum();
        probabilities
            .iter_mut()
            .for_each(|probability| *probability /= total);
    }

    /// Whether it can take rows of this width and give this many classes.
    pub fn fits(&self, width: usize, class_count: usize) -> bool {
        let fits = |model: &OneAgainstAll| {
            model.0.len() == class_count
                && model
                    .0
                    .iter()
                    .all(|binary| [0, width].contains(&binary.weights.len()))
        };
        self.hash.bits.len() <= SpectralHash::MAX_BITS
            && self.hash.bits.iter().all(|bit| bit.weights.len() == width)
            && !self.models.is_empty()
            && self.models.values().all(fits)
    }

    pub fn bits(&self) -> usize {
        self.hash.bits.len()
    }

    pub fn local_models(&self) -> usize {
        self.models.len()
    }
}
