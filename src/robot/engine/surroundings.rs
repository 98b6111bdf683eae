//! The tracked objects and the grid. Each takes a scan only when it is asked for.

use crate::method::level::Isometry;
use crate::robot::grid::HeightMap;
use crate::robot::objects::Tracker;
use crate::robot::odometry::Known;

/// A scan's pose in a frame whose z is up.
#[derive(Clone, PartialEq)]
pub(super) struct Anchor {
    pub pose: Isometry,
    /// Poses of different frames have nothing to do with each other.
    pub frame: (Known, u64),
}

/// Something that builds up in one frame.
#[derive(Default)]
pub(super) struct Kept<T> {
    pub kept: T,
    frame: Option<(Known, u64)>,
    pub has_latest: bool,
}

impl<T> Kept<T> {
    /// Returns whether what it holds is of another frame than this scan.
    pub fn begin(&mut self, anchor: &Anchor) -> bool {
        self.has_latest = true;
        self.frame.replace(anchor.frame.clone()).as_ref() != Some(&anchor.frame)
    }
}

#[derive(Default)]
pub(super) struct Surroundings {
    pub tracker: Kept<Tracker>,
    pub map: Kept<Option<HeightMap>>,
}
