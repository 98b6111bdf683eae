//! The method: a level scan in, a label for every point out.

mod belief;
pub mod cascade;
mod history;
pub mod paper;
mod veto;

pub use belief::Labels;
pub use history::History;

use crate::{
    model::{Method, Model},
    scan::Scan,
    simd::Workers,
};
use anyhow::{Result, ensure};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// Labels scans one after another, reusing its buffers.
pub struct Segmenter {
    model: Arc<Model>,
    workers: Workers,
    workspace: cascade::Workspace,
    stopwatch: Stopwatch,
}

impl Segmenter {
    pub fn new(model: Arc<Model>, threads: usize) -> Result<Self> {
        model.check()?;
        let (workspace, stopwatch) = Default::default();
        Ok(Self {
            model,
            workers: Workers::new(threads)?,
            workspace,
            stopwatch,
        })
    }

    /// Runs the kernels on one of [`crate::simd::instruction_sets`] instead of the best.
    pub fn use_instruction_set(&mut self, level: fearless_simd::Level) {
        self.workers.level = level;
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// Labels a scan whose z axis points up and whose origin is within a few meters of the sensor.
    pub fn label(&mut self, scan: &Scan, labels: &mut Labels) -> Result<()> {
        let Self {
            model,
            workers,
            workspace,
            stopwatch,
        } = self;
        ensure!(
            scan.y.len() == scan.len() && scan.z.len() == scan.len(),
            "x, y and z differ in length"
        );
        ensure!(
            !model.uses_intensity() || scan.intensity.len() == scan.len(),
            "the model was trained with intensity, and the cloud has none; use a model without"
        );
        workers.run(|| {
            stopwatch.restart();
            match &model.method {
                Method::Cascade(cascade) => {
                    workspace.infer(workers, cascade, &model.classes, scan, labels, stopwatch)
                }
                Method::Paper(paper) => {
                    paper.infer(workers, &model.classes, scan, labels, stopwatch)?
                }
            }
            labels.decide(workers, model, scan);
            stopwatch.lap("label points");
            Ok(())
        })
    }

    /// How long each stage of the last call took.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        &self.stopwatch.laps
    }
}

/// Adds up the time spent in each stage.
pub struct Stopwatch {
    since: Instant,
    laps: Vec<(&'static str, Duration)>,
}

impl Default for Stopwatch {
    fn default() -> Self {
        Self {
            since: Instant::now(),
            laps: Vec::new(),
        }
    }
}

impl Stopwatch {
    pub fn restart(&mut self) {
        self.laps.clear();
        self.since = Instant::now();
    }

    /// Charges the time since the last lap to `stage`.
    pub fn lap(&mut self, stage: &'static str) {
        let now = Instant::now();
        let time = now - std::mem::replace(&mut self.since, now);
        match self.laps.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += time,
            None => self.laps.push((stage, time)),
        }
    }
}
