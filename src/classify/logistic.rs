//! L2-regularized logistic regression, one class against all others.

use super::dot;
use argmin::{
    core::{CostFunction, Error, Executor, Gradient},
    solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS},
};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// The bias β of a class that every row has; the others get −β.
const CERTAIN: f32 = 10.0;
const MAX_ITERATIONS: u64 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    /// Empty where the bias alone decides.
    pub weights: Vec<f32>,
    pub bias: f32,
}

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

    pub fn probability(&self, row: &[f32]) -> f32 {
        1.0 / (1.0 + (-dot(&self.weights, row) - self.bias).exp())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneAgainstAll(pub Vec<Binary>);

impl OneAgainstAll {
    /// `classes` has each row's class, counted from 0.
    pub fn fit(rows: &[f32], width: usize, classes: &[u8], class_count: usize, l2: f32) -> Self {
        let fit = |class: usize| {
            let is_positive: Vec<bool> = classes.iter().map(|&c| usize::from(c) == class).collect();
            Binary::fit(rows, width, &is_positive, l2)
        };
        Self((0..class_count).map(fit).collect())
    }

    /// Each class's probability against the rest. They need not sum to one.
    pub fn probabilities(&self, row: &[f32]) -> impl Iterator<Item = f32> {
        self.0.iter().map(move |binary| binary.probability(row))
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
