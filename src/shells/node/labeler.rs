//! Feeds the engine from the inbox and publishes what it labels.

use super::health::SharedHealth;
use super::inbox::{Arrival, Change, Inbox};
use super::outputs::Outputs;
use crate::formats::messages::{CloudInPlace, Encoding, Kind, Message, decode};
use crate::jobs::engine::reconfigure;
use crate::jobs::outputs::Labeled;
use crate::robot::engine::{Engine, Queue};
use crate::robot::sweep::{Input, Sweep};
use anyhow::{Result, anyhow, bail};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub struct Labeler {
    engine: Engine,
    outputs: Outputs,
    health: SharedHealth,
    queue: Queue<Received>,
}

struct Received {
    cloud: CloudInPlace,
    time: Instant,
}

impl Input for Received {
    fn sweep(&self) -> Sweep<'_> {
        Sweep {
            header: &self.cloud.outline.header,
            points: &self.cloud,
            place: None,
        }
    }
}

impl Labeler {
    pub fn new(engine: Engine, outputs: Outputs, health: SharedHealth) -> Self {
        Self {
            engine,
            outputs,
            health,
            queue: Queue::default(),
        }
    }

    pub fn run(mut self, inbox: &Inbox) {
        self.announce_settings();
        while let Some(work) = inbox.take(self.patience()) {
            self.health.lock().clouds.count_dropped(work.skipped_clouds);
            self.health.lock().poses.count_dropped(work.lost_poses);
            if let Some(Change {
                settings,
                reload,
                verdict,
            }) = work.change
            {
                let outcome = survive(|| Ok(reconfigure(&mut self.engine, settings, reload)?));
                self.announce_settings();
                // Nobody listens once the node is ending.
                let _ = verdict.send(outcome);
            }
            for arrival in work.arrivals {
                let kind = arrival.kind;
                if let Err(error) = survive(|| self.feed(arrival)) {
                    self.health.lock().count_rejected(kind, &error);
                }
            }
            self.label_what_is_ready();
        }
    }

    fn announce_settings(&mut self) {
        self.outputs.legend.show_classes(self.engine.classes());
        self.health.lock().poses.is_optional = !self.engine.settings().fixed_frame.is_empty();
    }

    /// How much longer the oldest cloud may wait for its pose. The engine goes by stamps, which
    /// stand still when the inputs fall silent.
    fn patience(&self) -> Duration {
        let allowed = Duration::from_secs_f64(self.engine.settings().pose_wait);
        let oldest = self.queue.waiting().front();
        oldest.map_or(Duration::MAX, |it| {
            allowed.saturating_sub(it.time.elapsed())
        })
    }

    fn feed(&mut self, arrival: Arrival) -> Result<()> {
        if arrival.kind == Kind::PointCloud2 {
            let dropped = self.queue.push(Received {
                cloud: CloudInPlace::decode(Encoding::Cdr, arrival.bytes)?,
                time: arrival.time,
            });
            (self.health.lock().clouds).count_dropped(dropped.is_some().into());
            return Ok(());
        }
        match decode(arrival.kind, Encoding::Cdr, &arrival.bytes)? {
            Message::Cloud(_) => bail!("it is a lidar's own message, which the node does not read"),
            Message::Pose(pose) => self.engine.push_pose(&pose),
            Message::Transforms(transforms) => {
                for transform in &transforms {
                    self.engine.push_transform(transform, arrival.is_static);
                }
            }
        }
        Ok(())
    }

    fn label_what_is_ready(&mut self) {
        loop {
            match survive(|| self.label_oldest()) {
                Ok(None) => return,
                Ok(Some(received)) => self
                    .health
                    .lock()
                    .count_labeled(received.elapsed(), self.engine.status()),
                Err(error) => self.health.lock().count_rejected(Kind::PointCloud2, &error),
            }
        }
    }

    /// Returns when that cloud was received, unless there is none or it still waits for its pose.
    fn label_oldest(&mut self) -> Result<Option<Instant>> {
        let may_wait = !self.patience().is_zero();
        let Some((received, outcome)) = self.queue.label_next(&mut self.engine, may_wait) else {
            return Ok(None);
        };
        outcome?;
        self.outputs
            .publish(Labeled::new(&mut self.engine, &received.cloud))?;
        Ok(Some(received.time))
    }
}

/// A bug that one message meets costs that message, not the robot's perception.
fn survive<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err(anyhow!("it met a bug in spinlabel, which stderr describes")))
}
