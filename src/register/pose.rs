//! Poses and transforms as their messages carry them.

use crate::cloud::Header;
use serde::{Deserialize, Serialize};

/// What any of the pose messages says, unchecked.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    /// With a position, `frame_id` is the fixed frame; without one it is the sensor's own.
    pub header: Header,
    pub child_frame: Option<String>,
    pub position: Option<[f64; 3]>,
    /// x, y, z, w.
    pub orientation: [f64; 4],
    /// False where the message says that it has no orientation, by a covariance of -1.
    pub orientation_valid: bool,
    pub acceleration: Option<[f64; 3]>,
}

/// The pose of `child_frame` in the header's frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    pub header: Header,
    pub child_frame: String,
    pub translation: [f64; 3],
    /// x, y, z, w.
    pub rotation: [f64; 4],
}

/// The axes that an INS reports in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    /// `Ned` where a frame's name ends in `_ned`, and `Enu` otherwise.
    Auto,
    /// East, north, up; the body is forward, left, up.
    Enu,
    /// North, east, down; the body is forward, right, down.
    Ned,
}
