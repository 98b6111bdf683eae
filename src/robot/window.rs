//! The last few labeled scans, in one gravity-aligned frame.

use super::odometry::{Known, Placement, Step};
use super::sweep::MAX_MESSAGE_POINTS;
use crate::method::level::{Isometry, Vector, level};
use crate::method::passes::Labels;
use crate::method::scan::Scan;
use crate::robot::stamp::Header;
use std::collections::VecDeque;

/// The frame of a window that no INS position ties to the world.
const OWN_FRAME: &str = "spinlabel_odom";
/// Beyond this many meters from its origin, `f32` is coarser than a millimeter.
const MAX_OFFSET: f64 = 16e3;

/// The measured points of one scan.
#[derive(Clone)]
pub struct Entry {
    pose: Isometry,
    pub scan: Scan,
    pub label: Vec<u8>,
    pub confidence: Vec<f32>,
}

#[derive(Default)]
pub struct Window {
    entries: VecDeque<Entry>,
    chain: u64,
    origin: Vector,
}

impl Window {
    /// Adds the measured points of a scan, and keeps the last `length` scans.
    pub fn push(&mut self, scan: &Scan, labels: &Labels, step: &Step, length: usize) {
        if std::mem::replace(&mut self.chain, step.chain) != step.chain {
            self.entries.clear();
        }
        let measured = (0..scan.len()).filter(|&index| !scan.x[index].is_nan());
        let (label, confidence) = measured
            .clone()
            .map(|i| (labels.label[i], labels.confidence[i]))
            .unzip();
        let scan = measured.map(|index| scan.point(index)).collect();
        self.entries.push_back(Entry {
            pose: step.pose,
            scan,
            label,
            confidence,
        });
        let points =
            |entries: &VecDeque<Entry>| entries.iter().map(|entry| entry.scan.len()).sum::<usize>();
        while self.entries.len() > length || points(&self.entries) > MAX_MESSAGE_POINTS {
            self.entries.pop_front();
        }
    }

    /// What has been subtracted from the window's coordinates to keep them precise.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.into()
    }

    /// All scans, oldest first. Where the INS gives a position the newest scan, whose `placement`
    /// this is, lies just there, and corrections move the older ones.
    pub fn scans(
        &mut self,
        placement: &Placement,
    ) -> (Header, impl Iterator<Item = Entry> + use<'_>) {
        let newest = self
            .entries
            .back()
            .map_or(placement.pose, |entry| entry.pose);
        let (frame, anchor) = match &placement.known {
            Known::Pose(frame) => (frame.as_str(), placement.pose),
            _ => (OWN_FRAME, newest),
        };
        let position = anchor.translation.vector;
        if position.amax() < MAX_OFFSET {
            self.origin = Vector::zeros();
        } else if (position - self.origin).amax() >= MAX_OFFSET {
            self.origin = (position / 1e3).map(f64::round) * 1e3;
        }
        let anchor = Isometry::from(-self.origin) * anchor;

        let frame_id = if self.origin == Vector::zeros() {
            frame.into()
        } else {
            format!("{frame}_local")
        };
        let moved = move |entry: &Entry| {
            let mut entry = entry.clone();
            level(&mut entry.scan, &(anchor * newest.inv_mul(&entry.pose)));
            entry
        };
        (
            Header {
                stamp: placement.stamp,
                frame_id,
            },
            self.entries.iter().map(moved),
        )
    }
}
