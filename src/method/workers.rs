//! How the passes run: on which instruction set, on how many threads, and whether in a hurry.

use super::simd::level;
use anyhow::{Result, ensure};
use fearless_simd::Level;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

pub const MAX_THREADS: usize = 256;

/// A copy shares the threads.
#[derive(Clone)]
pub struct Workers {
    pub level: Level,
    /// Whether the passes take three shortcuts: rounded weights, cells that grow with range, and one
    /// verdict for a cell's sparse voxels.
    pub hurries: bool,
    pool: Option<Arc<ThreadPool>>,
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
            pool: pool.transpose()?.map(Arc::new),
            ..Self::default()
        })
    }

    /// Runs `work` on one of the threads, while the others stay awake for the jobs that it hands out.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let is_outside = |pool: &&Arc<ThreadPool>| pool.current_thread_index().is_none();
        let Some(pool) = self.pool.as_ref().filter(is_outside) else {
            return work();
        };
        pool.install(|| {
            let (running, leader) = (Arc::new(()), pool.current_thread_index());
            let watched = Arc::downgrade(&running);
            pool.spawn_broadcast(move |thread| {
                if Some(thread.index()) != leader {
                    help_while(&watched)
                }
            });
            work()
        })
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

/// Waking a thread takes as long as a small stage, so this one does not sleep between stages.
fn help_while(running: &Weak<()>) {
    /// It may have been called from within a job that the leader waits for, so it must give up.
    const PATIENCE: Duration = Duration::from_micros(500);
    let mut last_job = Instant::now();
    while running.strong_count() > 0 && last_job.elapsed() < PATIENCE {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_job = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::atomic::{AtomicUsize, Ordering};

    #[test]
    fn nested_jobs_all_run_on_any_number_of_threads_and_after_a_panic() {
        for threads in [1, 2, 3, 16] {
            let (workers, done) = (Workers::new(threads).unwrap(), AtomicUsize::new(0));
            let fail = || workers.run(|| std::panic::resume_unwind(Box::new(())));
            assert!(catch_unwind::<_, ()>(AssertUnwindSafe(fail)).is_err());
            let jobs = || workers.each(0..10, |_| _ = done.fetch_add(1, Ordering::Relaxed));
            for _ in 0..100 {
                workers.run(|| workers.join(jobs, || workers.run(|| workers.join(jobs, jobs))));
            }
            assert_eq!(done.into_inner(), 3000);
        }
    }
}
