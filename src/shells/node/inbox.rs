//! What waits for the labeler, and what is given up when it falls behind.

use crate::formats::messages::Kind;
use crate::robot::settings::Settings;
use anyhow::Result;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

/// DDS delivers a few clouds at once after it has sent one again. That is no overload, so this many
/// may wait, for this long.
const MAX_CLOUDS: usize = 4;
const MAX_CLOUD_WAIT: Duration = Duration::from_millis(100);

/// Ten seconds of a 1 kHz INS.
const MAX_POSES: usize = 10_000;

/// A message as DDS delivered it.
pub struct Arrival {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    pub is_static: bool,
    pub time: Instant,
}

pub struct Change {
    pub settings: Settings,
    /// Whether to read the model's file even if its name is the same.
    pub reload: bool,
    pub verdict: oneshot::Sender<Result<()>>,
}

#[derive(Default)]
pub struct Work {
    pub change: Option<Change>,
    /// Every pose and transform that has come, then at most one cloud.
    pub arrivals: Vec<Arrival>,
    pub skipped_clouds: u64,
    pub lost_poses: u64,
}

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    filled: Condvar,
}

#[derive(Default)]
struct State {
    work: Work,
    clouds: VecDeque<Arrival>,
    closed: bool,
}

impl State {
    fn is_idle(&self) -> bool {
        let no_message = self.work.arrivals.is_empty() && self.clouds.is_empty();
        no_message && self.work.change.is_none() && !self.closed
    }

    fn skip_to_newest_cloud(&mut self) {
        let older = self.clouds.len().saturating_sub(1);
        self.clouds.drain(..older);
        self.work.skipped_clouds += older as u64;
    }
}

impl Inbox {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn edit(&self, edit: impl FnOnce(&mut State)) {
        edit(&mut self.state());
        self.filled.notify_one();
    }

    pub fn push(&self, arrival: Arrival) {
        self.edit(|state| {
            if arrival.kind == Kind::PointCloud2 {
                state.clouds.push_back(arrival);
                if state.clouds.len() > MAX_CLOUDS {
                    state.skip_to_newest_cloud();
                }
            } else if state.work.arrivals.len() < MAX_POSES || arrival.is_static {
                state.work.arrivals.push(arrival);
            } else {
                state.work.lost_poses += 1;
            }
        });
    }

    /// Has the labeler apply the settings between two scans.
    pub async fn reconfigure(&self, settings: Settings, reload: bool) -> Result<()> {
        let (verdict, answer) = oneshot::channel();
        self.edit(|state| {
            state.work.change = Some(Change {
                settings,
                reload,
                verdict,
            })
        });
        answer.await?
    }

    /// Waits for work, which is empty if the patience ran out. None means that the node is ending.
    pub fn take(&self, patience: Duration) -> Option<Work> {
        let waited = self
            .filled
            .wait_timeout_while(self.state(), patience, |state| state.is_idle());
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let oldest = state.clouds.front();
        if oldest.is_some_and(|cloud| cloud.time.elapsed() > MAX_CLOUD_WAIT) {
            state.skip_to_newest_cloud();
        }
        let mut work = std::mem::take(&mut state.work);
        work.arrivals.extend(state.clouds.pop_front());
        (!state.closed).then_some(work)
    }

    pub fn close(&self) {
        self.edit(|state| state.closed = true);
    }

    pub fn is_open(&self) -> bool {
        !self.state().closed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pushes numbered messages and returns what the first `take` gives.
    fn first_work(kinds: &[Kind], time: Instant) -> (Vec<u8>, Work) {
        let inbox = Inbox::default();
        for (number, &kind) in kinds.iter().enumerate() {
            inbox.push(Arrival {
                kind,
                bytes: vec![number as u8],
                is_static: false,
                time,
            });
        }
        let work = inbox.take(Duration::ZERO).unwrap();
        (work.arrivals.iter().map(|it| it.bytes[0]).collect(), work)
    }

    /// A time that stays fresh however slowly the test runs.
    fn fresh() -> Instant {
        Instant::now() + Duration::from_secs(3600)
    }

    #[test]
    fn a_burst_is_kept_and_poses_overtake_it() {
        let kinds = [Kind::PointCloud2, Kind::PointCloud2, Kind::Imu];
        let (numbers, work) = first_work(&kinds, fresh());
        assert_eq!((numbers, work.skipped_clouds), (vec![2, 0], 0));
    }

    #[test]
    fn too_many_or_too_old_clouds_give_way_to_the_newest() {
        let (numbers, work) = first_work(&[Kind::PointCloud2; MAX_CLOUDS + 1], fresh());
        assert_eq!((numbers, work.skipped_clouds), (vec![4], 4));

        let old = Instant::now() - 2 * MAX_CLOUD_WAIT;
        let (numbers, work) = first_work(&[Kind::PointCloud2; 2], old);
        assert_eq!((numbers, work.skipped_clouds), (vec![1], 1));
    }

    #[test]
    fn poses_past_the_limit_are_counted() {
        let (numbers, work) = first_work(&[Kind::Imu; MAX_POSES + 3], fresh());
        assert_eq!((numbers.len(), work.lost_poses), (MAX_POSES, 3));
    }
}
