//! The paper's Algorithm 1: one logistic regression for each hash code.

use super::{SpectralHash, logistic::OneAgainstAll};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HashedLogistic {
    hash: SpectralHash,
    models: BTreeMap<u32, OneAgainstAll>,
}

impl HashedLogistic {
    /// `classes` has each row's class, counted from 0. Buckets are fitted on rayon's current pool.
    pub fn fit(
        rows: &[f32],
        width: usize,
        classes: &[u8],
        class_count: usize,
        bits: usize,
        l2: f32,
    ) -> Self {
        let hash = SpectralHash::fit(rows, width, bits);
        let mut buckets = BTreeMap::<u32, (Vec<f32>, Vec<u8>)>::new();
        for (row, &class) in rows.chunks(width).zip(classes) {
            let (rows, classes) = buckets.entry(hash.code(row)).or_default();
            rows.extend(row);
            classes.push(class);
        }
        let models = buckets
            .into_par_iter()
            .map(|(code, (rows, classes))| {
                (
                    code,
                    OneAgainstAll::fit(&rows, width, &classes, class_count, l2),
                )
            })
            .collect();
        Self { hash, models }
    }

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::argmax;

    fn predict(model: &HashedLogistic, row: &[f32]) -> [f32; 2] {
        let mut probabilities = [0.0; 2];
        model.predict(row, &mut probabilities);
        probabilities
    }

    #[test]
    fn local_models_solve_what_no_line_can() {
        let grid = (0..900).map(|i| [(i / 30) as f32 * 0.11, (i % 30) as f32 * 0.1]);
        let class = |[x, y]: [f32; 2]| u8::from((x > 1.0) != (y > 2.0));
        let (rows, classes): (Vec<_>, Vec<_>) = grid.map(|row| (row, class(row))).unzip();
        let accuracy = |bits| {
            let model = HashedLogistic::fit(rows.as_flattened(), 2, &classes, 2, bits, 0.01);
            rows.iter()
                .filter(|row| argmax(&predict(&model, *row)) == usize::from(class(**row)))
                .count()
        };
        assert!(
            accuracy(0) < 700 && accuracy(6) > 850,
            "{} and {}",
            accuracy(0),
            accuracy(6)
        );
    }

    #[test]
    fn one_class_buckets_hold_biases_and_unseen_codes_average_the_nearest() {
        // With two bits, the ends of the line have codes 11 and 10, and its middle 01 and 00.
        let mut model = HashedLogistic::fit(&[0.0, 0.1, 0.9, 1.0], 1, &[0, 0, 1, 1], 2, 2, 1.0);
        assert_eq!(model.models.keys().collect::<Vec<_>>(), [&0b10, &0b11]);
        assert!(
            model
                .models
                .values()
                .flat_map(|model| &model.0)
                .all(|binary| binary.weights.is_empty())
        );
        assert!(predict(&model, &[0.05])[0] > 0.999);
        assert!(predict(&model, &[0.4])[0] > 0.999, "01 is nearest to 11");

        let right_end = model.models.remove(&0b10).unwrap();
        model.models.insert(0b00, right_end);
        assert_eq!(
            predict(&model, &[0.4]),
            [0.5, 0.5],
            "01 is as near to 11 as to 00"
        );
    }
}
