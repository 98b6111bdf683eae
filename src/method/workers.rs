//! How the passes run: on which instruction set, on how many threads, and whether in a hurry.

use super::simd::level;
use anyhow::{Result, ensure};
use fearless_simd::Level;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub const MAX_THREADS: usize = 256;

pub struct Workers {
    pub level: Level,
    /// Whether the passes take two shortcuts: rounded weights, and one verdict for a cell's sparse voxels.
    pub hurries: bool,
    pool: Option<ThreadPool>,
}

impl Default for Workers {
    fn default() -> Self {
        Self {
            level: level(),
            hurries: false,
            pool: None,
        }
    }
}

impl Workers {
    pub fn new(threads: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_THREADS).contains(&threads),
            "threads must be 1 to {MAX_THREADS}, not {threads}"
        );
        let pool = (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build());
        Ok(Self {
            pool: pool.transpose()?,
            ..Self::default()
        })
    }

    /// Runs `work` on one of the threads, where it can hand out jobs without being put to sleep.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    pub fn join(&self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        match &self.pool {
            Some(pool) => pool.join(first, second),
            None => (first(), second()),
        };
    }

    pub fn each<J: Send>(&self, jobs: impl Iterator<Item = J>, work: impl Fn(J) + Sync + Send) {
        match &self.pool {
            Some(pool) => {
                let jobs: Vec<J> = jobs.collect();
                pool.install(|| jobs.into_par_iter().for_each(work));
            }
            None => jobs.for_each(work),
        }
    }
}
