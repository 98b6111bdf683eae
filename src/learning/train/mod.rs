//! Fits a model to labeled scans.
//!
//! A [`Corpus`] draws varied scans from files and from the simulator, one at a time. Each pass of
//! the cascade samples a fixed number of rows from fresh draws, so memory does not grow with the data.

mod augment;
mod cascade;
mod corpus;
mod descent;
mod example;
mod function;
mod hash;
mod logistic;
mod paper;
mod rows;
mod targets;
mod whitening;
mod widen;

use crate::method::model::{Method, Model};
use anyhow::{Result, bail};
pub use corpus::Corpus;
pub use widen::widen;

/// Little enough that a model keeps what it knows.
const ADAPTING_EFFORT: f32 = 0.025;
/// A new class is learned from nothing.
const WIDENING_EFFORT: f32 = 0.1;

/// Told the current stage and the share of it that is done.
pub type Progress<'a> = &'a (dyn Fn(&str, f32) + Sync);

pub enum Recipe {
    /// The tuned path, from nothing. `effort` scales the number of rows, and so time and memory.
    Cascade { effort: f32 },
    /// The tuned path, by small steps from a model's weights.
    Adapt { base: Box<Model>, effort: f32 },
    /// The paper's.
    Paper,
}

/// Runs on rayon's current pool. The result does not depend on its size.
pub fn train(corpus: &Corpus, recipe: &Recipe, progress: Progress) -> Result<Model> {
    let mut provenance = corpus.to_string();
    let method = match recipe {
        Recipe::Cascade { effort } => {
            Method::Cascade(cascade::fit(corpus, None, *effort, progress)?)
        }
        Recipe::Adapt { base, effort } => {
            let Method::Cascade(start) = &base.method else {
                bail!(
                    "a model of the paper's recipe cannot be adapted; start from `default` or `open`"
                );
            };
            provenance = format!("{}; then adapted to {provenance}", base.provenance);
            let start = widen(start, &base.classes, corpus.classes())?;
            let is_wider = corpus.classes().count() > base.classes.count();
            let share = if is_wider {
                WIDENING_EFFORT
            } else {
                ADAPTING_EFFORT
            };
            Method::Cascade(cascade::fit(
                corpus,
                Some(&start),
                share * effort,
                progress,
            )?)
        }
        Recipe::Paper => Method::Paper(paper::fit(corpus, progress)?),
    };
    Ok(Model {
        classes: corpus.classes().clone(),
        method,
        provenance,
    })
}
