//! The scans that a model learns from.

use super::example::Example;
use super::{Progress, augment};
use crate::formats::files::{self, Columns};
use crate::method::classes::Classes;
use anyhow::{Result, ensure};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;
use std::fmt;
use std::path::PathBuf;

pub struct Corpus {
    classes: Classes,
    sequences: Vec<Vec<PathBuf>>,
    bin_fields: Option<Columns>,
    /// The share of draws that are simulated.
    simulated: f64,
    has_intensity: bool,
    seed: u64,
    /// Points by label, in the files.
    census: Vec<u64>,
}

impl Corpus {
    /// Reads every scan once, so that a bad one is named before any long work.
    /// Without sequences, every scan is simulated.
    pub fn open(
        sequences: &[PathBuf],
        bin_fields: Option<Columns>,
        classes: Classes,
        simulated: f64,
        has_intensity: bool,
        seed: u64,
        progress: Progress,
    ) -> Result<Self> {
        let simulated = if sequences.is_empty() { 1.0 } else { simulated };
        ensure!(
            (0.0..=1.0).contains(&simulated),
            "the simulated share must be from 0 to 1, not {simulated}"
        );
        ensure!(
            !has_intensity || simulated == 0.0,
            "simulated scans have no intensity; train with intensity on real scans alone"
        );
        let sequences = sequences
            .iter()
            .map(|path| files::cloud_paths(path))
            .collect::<Result<_>>()?;

        let mut corpus = Self {
            classes,
            sequences,
            bin_fields,
            simulated,
            has_intensity,
            seed,
            census: vec![0; 256],
        };
        corpus.take_census(progress)?;
        Ok(corpus)
    }

    fn take_census(&mut self, progress: Progress) -> Result<()> {
        const BATCH: usize = 16;
        let paths: Vec<PathBuf> = self.files().cloned().collect();
        for (batch, some) in paths.chunks(BATCH).enumerate() {
            progress("reading", (batch * BATCH) as f32 / paths.len() as f32);
            let examples: Vec<Result<Example>> =
                some.par_iter().map(|path| self.read(path)).collect();
            for example in examples {
                example?
                    .0
                    .iter()
                    .for_each(|point| self.census[usize::from(point.label)] += 1);
            }
        }
        Ok(())
    }

    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    pub fn has_intensity(&self) -> bool {
        self.has_intensity
    }

    /// Whether any scan shows the class of this name.
    pub fn shows(&self, name: &str) -> bool {
        let label = self.classes.label_of_name(name);
        label.is_some_and(|label| self.simulated > 0.0 || self.census[usize::from(label)] > 0)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> + Clone {
        self.sequences.iter().flatten()
    }

    /// The classes that no point of the files has, each with whether the simulator makes up for it.
    pub fn absent_classes(&self) -> Vec<(&str, bool)> {
        let standard = Classes::standard();
        let absent = self
            .classes
            .iter()
            .filter(|(label, _)| self.census[usize::from(*label)] == 0);
        let is_simulated =
            |name: &str| self.simulated > 0.0 && standard.label_of_name(name).is_some();
        absent
            .map(|(_, class)| (class.name.as_str(), is_simulated(&class.name)))
            .collect()
    }

    pub(super) fn read(&self, path: &std::path::Path) -> Result<Example> {
        Example::read(
            path,
            self.bin_fields.as_ref(),
            &self.classes,
            self.has_intensity,
        )
    }

    /// A generator of its own for each piece of work, so that threads cannot change the result.
    pub(super) fn rng(&self, stage: usize, index: usize) -> Pcg64 {
        Pcg64::seed_from_u64(
            Pcg64::seed_from_u64(self.seed).next_u64() ^ (stage << 40 | index) as u64,
        )
    }

    /// A simulated scan, in snow by the chance `snowy`, or a real one augmented.
    pub(super) fn draw(&self, snowy: f32, rng: &mut impl Rng) -> Result<Example> {
        // Scans of one sequence are near copies, so a long one counts for less than its length.
        let sequence = self
            .sequences
            .choose_weighted(rng, |scans| (scans.len() as f64).sqrt());
        let path = sequence
            .ok()
            .filter(|_| !rng.random_bool(self.simulated))
            .and_then(|scans| scans.choose(rng));
        let mut example = match path {
            None => Example::simulate(rng.next_u64(), snowy, &self.classes),
            Some(path) => {
                let mut example = self.read(path)?;
                augment::change_sensor(&mut example, rng);
                example
            }
        };
        augment::add_reflections(&mut example, rng);
        augment::filter(&mut example, rng);
        augment::change_pose(&mut example, &self.classes, rng);
        Ok(example)
    }
}

impl fmt::Display for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (scans, sequences) = (self.files().count(), self.sequences.len());
        match (scans, (100.0 * self.simulated).round()) {
            (0, _) => write!(f, "simulated scans alone"),
            (_, 0.0) => write!(f, "{scans} scans of {sequences} sequences"),
            (_, percent) => write!(
                f,
                "{scans} scans of {sequences} sequences, and {percent} % simulated ones"
            ),
        }
    }
}
