//! Fits a model to labeled scans.
//!
//! A [`Corpus`] draws varied scans from files and from the simulator, one at a time. Each pass of
//! the cascade samples a fixed number of rows from fresh draws, so memory does not grow with the data.

mod augment;
mod corpus;
mod descent;
mod example;

mod paper;
mod rows;
mod whitening;

pub use corpus::Corpus;

use crate::{
    model::{Method, Model},
    segment::cascade::Cascade,
};
use anyhow::{Result, bail};

use rows::Rows;

const PASSES: usize = 3;
/// Little enough that a model keeps what it knows.
const ADAPTING_EFFORT: f32 = 0.025;

/// The stage whose generators shuffle rows. Those that draw scans are numbered by pass.
const FITTING: usize = 100;

/// Told the current stage and the share of it that is done.
pub type Progress<'a> = &'a (dyn Fn(&str, f32) + Sync);

pub enum Recipe {
    /// The tuned path, from nothing. `effort` scales the number of rows, and so time and memory.
    Cascade { effort: f32 },
    /// The tuned path, by small steps from a model's weights.
    Adapt { base: Model, effort: f32 },
    /// The paper's.
    Paper,
}

/// Runs on rayon's current pool. The result does not depend on its size.
pub fn train(corpus: &Corpus, recipe: &Recipe, progress: Progress) -> Result<Model> {
    let mut provenance = corpus.to_string();
    let method = match recipe {
        Recipe::Cascade { effort } => Method::Cascade(cascade(corpus, None, *effort, progress)?),
        Recipe::Adapt { base, effort } => {
            let Method::Cascade(start) = &base.method else {
                bail!(
                    "a model of the paper's recipe cannot be adapted; start from `default` or `open`"
                );
            };
            provenance = format!("{}; then adapted to {provenance}", base.provenance);
            Method::Cascade(cascade(
                corpus,
                Some(start),
                ADAPTING_EFFORT * effort,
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

fn cascade(
    corpus: &Corpus,
    base: Option<&Cascade>,
    effort: f32,
    progress: Progress,
) -> Result<Cascade> {
    let fresh = Cascade {
        voxel_width: 0.35,
        uses_intensity: corpus.has_intensity(),
        plain_ground: 0.07,
        doubt: [0.1, 0.3],
        edge_steepness: 30.0,
        passes: Vec::new(),
    };
    let mut cascade = Cascade {
        passes: Vec::new(),
        ..*base.unwrap_or(&fresh)
    };
    let passes = base.map_or(PASSES, |base| base.passes.len());
    for pass in 0..passes {
        let report =
            |stage: &str, done| progress(&format!("pass {} of {passes}: {stage}", pass + 1), done);
        let rows = Rows::collect(corpus, &cascade, effort, &|done| report("describing", done))?;
        let (base, rng) = (
            base.map(|base| &base.passes[pass]),
            &mut corpus.rng(FITTING, pass),
        );
        let ground = corpus.classes().ground_index();
        cascade
            .passes
            .push(descent::fit(&rows, base, ground, rng, &|done| {
                report("fitting", done)
            }));
    }
    Ok(cascade)
}
