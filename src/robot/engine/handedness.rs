//! Tells NED from ENU where no frame's name does: read wrongly, an INS turns against the scans.

use crate::method::level::Rotation;
use crate::method::scan::Scan;
use crate::robot::odometry::Snapshot;
use crate::robot::pose::Convention;
use crate::robot::stamp::{Stamp, seconds};
use std::ops::Range;

/// Degrees from one scan to the next that scan matching measures well.
const TURNS: Range<f64> = 0.15..10.0;
/// A turn of this many degrees settles it alone.
const PLAIN_TURN: f64 = 1.0;
const VOTES_NEEDED: i32 = 2;
const MAX_GAP: f64 = 0.5;

#[derive(Default)]
pub(super) struct Handedness {
    /// The scan before: its stamp and attitude, and its points if the INS was turning.
    previous: Option<(Stamp, Rotation, Option<Snapshot>)>,
    /// For ENU, less those for NED.
    votes: i32,
    /// Matching takes time, so on open ground it is tried ever less often.
    failures: u32,
    scans_to_skip: u32,
}

impl Handedness {
    /// Takes a level scan and its attitude, read as ENU. Returns the convention once it is plain.
    pub fn observe(&mut self, stamp: Stamp, attitude: Rotation, scan: &Scan) -> Option<Convention> {
        let previous = self.previous.replace((stamp, attitude, None));
        let is_recent = |then: Stamp| (1e-9..MAX_GAP).contains(&seconds(then, stamp));
        self.scans_to_skip = self.scans_to_skip.saturating_sub(1);
        let (_, before, earlier) = previous.filter(|(then, ..)| is_recent(*then))?;
        let claimed = (attitude * before.inverse()).scaled_axis().z.to_degrees();
        if !TURNS.contains(&claimed.abs()) || self.scans_to_skip > 0 {
            return None;
        }
        let snapshot = Snapshot::of(scan);
        let seen = earlier.map(|earlier| snapshot.turn_since(&earlier).to_degrees());
        self.previous = Some((stamp, attitude, Some(snapshot)));

        let ratio = seen? / claimed;
        if (ratio.abs() - 1.0).abs() < 0.3 {
            let weight = if claimed.abs() > PLAIN_TURN {
                VOTES_NEEDED
            } else {
                1
            };
            self.votes += weight * ratio.signum() as i32;
        } else {
            self.failures += 1;
            self.scans_to_skip = (1 << self.failures.min(7)) / 4;
        }
        match self.votes {
            VOTES_NEEDED.. => Some(Convention::Enu),
            votes if votes <= -VOTES_NEEDED => Some(Convention::Ned),
            _ => None,
        }
    }
}
