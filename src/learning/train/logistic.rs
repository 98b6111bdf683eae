//! Fits the paper's classifier: L2-regularized logistic regression, one class against all others.

use crate::method::classify::{Binary, HashedLogistic, OneAgainstAll, SpectralHash, dot};
use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The bias β of a class that every row has; the others get −β.
const CERTAIN: f32 = 10.0;
const MAX_ITERATIONS: u64 = 100;

impl Binary {
    /// Minimizes the summed log loss plus `l2 / 2` times the squared weights.
    pub fn fit(rows: &[f32], width: usize, is_positive: &[bool], l2: f32) -> Self {
        if !is_positive.contains(&true) || !is_positive.contains(&false) {
            let bias = if is_positive.contains(&true) {
                CERTAIN
            } else {
                -CERTAIN
            };
            return Self {
                weights: Vec::new(),
                bias,
            };
        }
        let trials = RefCell::new(Trials {
            latest: Trial::default(),
            best: None,
        });
        let loss = Loss {
            rows,
            width,
            is_positive,
            l2,
            trials: &trials,
        };
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10);
        let solver = solver
            .with_tolerance_grad(1e-4 * is_positive.len() as f64)
            .expect("it is positive");
        let start = vec![0.0; width + 1];
        // A line search fails once f32 rounding hides all progress. The best trial stands either way.
        let _ = Executor::new(loss, solver)
            .configure(|state| state.param(start).max_iters(MAX_ITERATIONS))
            .run();
        let best = trials.into_inner().best.unwrap_or_default();
        let mut weights: Vec<f32> = best
            .parameters
            .iter()
            .map(|&weight| weight as f32)
            .collect();
        let bias = weights.pop().unwrap_or(0.0);
        Self { weights, bias }
    }
}

impl OneAgainstAll {
    /// `classes` has each row's class, counted from 0.
    pub fn fit(rows: &[f32], width: usize, classes: &[u8], class_count: usize, l2: f32) -> Self {
        let fit = |class: usize| {
            let is_positive: Vec<bool> = classes.iter().map(|&c| usize::from(c) == class).collect();
            Binary::fit(rows, width, &is_positive, l2)
        };
        Self((0..class_count).map(fit).collect())
    }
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
}

#[derive(Clone, Default)]
struct Trial {
    parameters: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

/// The solver asks for cost and gradient in turn, and one sweep gives both.
struct Trials {
    latest: Trial,
    best: Option<Trial>,
}

struct Loss<'a> {
    rows: &'a [f32],
    width: usize,
    is_positive: &'a [bool],
    l2: f32,
    trials: &'a RefCell<Trials>,
}

impl Loss<'_> {
    fn at(&self, parameters: &[f64]) -> Trial {
        let mut trials = self.trials.borrow_mut();
        if trials.latest.parameters != parameters {
            trials.latest = self.sweep(parameters);
            if trials
                .best
                .as_ref()
                .is_none_or(|best| trials.latest.cost < best.cost)
            {
                trials.best = Some(trials.latest.clone());
            }
        }
        trials.latest.clone()
    }

    fn sweep(&self, parameters: &[f64]) -> Trial {
        let weights: Vec<f32> = parameters[..self.width]
            .iter()
            .map(|&weight| weight as f32)
            .collect();
        let mut cost = f64::from(self.l2 / 2.0 * dot(&weights, &weights));
        let mut gradient: Vec<f32> = weights.iter().map(|weight| self.l2 * weight).collect();
        let mut bias_gradient = 0.0;
        for (row, &is_positive) in self.rows.chunks(self.width).zip(self.is_positive) {
            let sign = if is_positive { 1.0 } else { -1.0 };
            let margin = sign * (f64::from(dot(&weights, row)) + parameters[self.width]);
            cost += (-margin.abs()).exp().ln_1p() + (-margin).max(0.0);
            let slope = -sign / (1.0 + margin.exp());
            gradient
                .iter_mut()
                .zip(row)
                .for_each(|(sum, feature)| *sum += slope as f32 * feature);
            bias_gradient += slope;
        }
        let gradient = gradient
            .into_iter()
            .map(f64::from)
            .chain([bias_gradient])
            .collect();
        Trial {
            parameters: parameters.to_vec(),
            cost,
            gradient,
        }
    }
}

impl CostFunction for Loss<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, parameters: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.at(parameters).cost)
    }
}

impl Gradient for Loss<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, parameters: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.at(parameters).gradient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
                .filter(|row| predict(&model, *row)[usize::from(class(**row))] > 0.5)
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
