//! Stage times, for `bench`. No result depends on them.

use std::time::{Duration, Instant};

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
        self.resume();
    }

    /// Charges the time since the last lap to no stage.
    pub fn resume(&mut self) {
        self.since = Instant::now();
    }

    pub fn laps(&self) -> &[(&'static str, Duration)] {
        &self.laps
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
