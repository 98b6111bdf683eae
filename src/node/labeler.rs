//! Feeds the engine from the inbox and publishes what it labels.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use spinlabel::engine::Engine;
use spinlabel::messages::{Encoding, Kind, Message, decode_owned};

use crate::health::SharedHealth;
use crate::inbox::{Arrival, Change, Inbox};
use crate::outputs::Outputs;

pub struct Labeler {
    engine: Engine,
    outputs: Outputs,
    health: SharedHealth,
    /// When each cloud that the engine holds was received.
    waiting_since: VecDeque<Instant>,
}

impl Labeler {
    pub fn new(engine: Engine, outputs: Outputs, health: SharedHealth) -> Self {
        Self {
            engine,
            outputs,
            health,
            waiting_since: VecDeque::new(),
        }
    }

    pub fn run(mut self, inbox: &Inbox) {
        self.announce_settings();
        while let Some(work) = inbox.take(self.patience()) {
            self.health.lock().clouds.count_dropped(work.skipped_clouds);
            self.health.lock().poses.count_dropped(work.lost_poses);
            if let Some(Change { settings, verdict }) = work.change {
                let outcome = survive(|| self.engine.reconfigure(settings));
                self.announce_settings();
                // Nobody listens once the node is ending.
                let _ = verdict.send(outcome);
            }
            for arrival in work.arrivals {
                let kind = arrival.kind;
                if let Err(error) = survive(|| self.feed(arrival)) {
                    self.health.lock().count_rejected(kind, &error);
                }
                self.forget_dropped();
            }
            self.label_what_is_ready();
        }
    }

    fn announce_settings(&mut self) {
        self.outputs
            .legend
            .show_classes(&self.engine.model().classes);
        self.health.lock().poses.is_optional = !self.engine.settings().fixed_frame.is_empty();
    }

    /// How much longer the oldest cloud may wait for its pose. The engine goes by stamps, which
    /// stand still when the inputs fall silent.
    fn patience(&self) -> Duration {
        let allowed = Duration::from_secs_f64(self.engine.settings().pose_wait);
        let oldest = self.waiting_since.front();
        oldest.map_or(Duration::MAX, |time| allowed.saturating_sub(time.elapsed()))
    }

    fn feed(&mut self, arrival: Arrival) -> Result<()> {
        let message = decode_owned(arrival.kind, Encoding::Cdr, arrival.bytes)?;
        if let Message::Cloud(_) = message {
            self.waiting_since.push_back(arrival.time);
        }
        message.feed(&mut self.engine, arrival.is_static);
        Ok(())
    }

    /// Counts the clouds that the engine has pushed out of its queue.
    fn forget_dropped(&mut self) {
        let dropped = self
            .waiting_since
            .len()
            .saturating_sub(self.engine.waiting());
        self.waiting_since.drain(..dropped);
        self.health.lock().clouds.count_dropped(dropped as u64);
    }

    fn label_what_is_ready(&mut self) {
        while let Some(&received) = self.waiting_since.front() {
            match survive(|| self.label_oldest()) {
                Ok(false) => return,
                Ok(true) => {
                    let status = self.engine.status();
                    self.health.lock().count_labeled(received.elapsed(), status);
                }
                Err(error) => self.health.lock().count_rejected(Kind::PointCloud2, &error),
            }
            self.waiting_since.pop_front();
        }
    }

    /// Returns false if the oldest cloud still waits for its pose.
    fn label_oldest(&mut self) -> Result<bool> {
        let labeled = if self.patience().is_zero() {
            self.engine.flush()
        } else {
            self.engine.next_labeled()
        };
        let Some(labeled) = labeled else {
            return Ok(false);
        };
        self.outputs.publish(labeled?)?;
        Ok(true)
    }
}

/// A bug that one message meets costs that message, not the robot's perception.
fn survive<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err(anyhow!("it met a bug in spinlabel, which stderr describes")))
}
