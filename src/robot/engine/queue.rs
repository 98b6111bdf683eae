//! Sweeps that wait for their poses.

use super::Engine;
use crate::robot::stamp::seconds;
use crate::robot::sweep::Input;
use anyhow::Result;
use std::collections::VecDeque;

/// With half this many sweeps queued none waits for its pose; past it the oldest is dropped.
pub const MAX_QUEUE: usize = 64;

/// Each input comes back once, labeled or dropped, so no caller keeps a list of its own.
pub struct Queue<I> {
    inputs: VecDeque<I>,
    /// Whether the engine has been given the oldest to hold.
    is_oldest_held: bool,
}

impl<I> Default for Queue<I> {
    fn default() -> Self {
        Self {
            inputs: VecDeque::new(),
            is_oldest_held: false,
        }
    }
}

impl<I: Input> Queue<I> {
    /// Returns the oldest input if it had to make room.
    pub fn push(&mut self, input: I) -> Option<I> {
        self.inputs.push_back(input);
        let is_full = self.inputs.len() > MAX_QUEUE;
        self.is_oldest_held &= !is_full;
        is_full.then(|| self.inputs.pop_front()).flatten()
    }

    /// Oldest first.
    pub fn waiting(&self) -> &VecDeque<I> {
        &self.inputs
    }

    /// Has the engine label the oldest input, unless there is none or it may wait for its pose and
    /// does. It waits until one that is `pose_wait` newer is pushed. An error concerns it alone.
    pub fn label_next(&mut self, engine: &mut Engine, may_wait: bool) -> Option<(I, Result<()>)> {
        let input = self.inputs.pop_front()?;
        let is_held = std::mem::take(&mut self.is_oldest_held) && engine.is_holding;
        let (sweep, may_wait) = (
            input.sweep(),
            may_wait && self.is_patient(&input, engine.settings.pose_wait),
        );
        let outcome = engine.on_workers(|engine| {
            if !is_held && let Err(error) = engine.hold(sweep) {
                return Some(Err(error));
            }
            let waits = may_wait && engine.awaits_pose(sweep);
            (!waits).then(|| engine.run(sweep, !engine.settings.pose_topic.is_empty()))
        });
        match outcome {
            Some(outcome) => Some((input, outcome)),
            None => {
                self.inputs.push_front(input);
                self.is_oldest_held = true;
                None
            }
        }
    }

    fn is_patient(&self, oldest: &I, pose_wait: f64) -> bool {
        let stamp = |input: &I| input.sweep().header.stamp;
        let is_soon = |later: &I| (0.0..pose_wait).contains(&seconds(stamp(oldest), stamp(later)));
        self.inputs.len() < MAX_QUEUE / 2 && self.inputs.iter().chain([oldest]).all(is_soon)
    }
}
