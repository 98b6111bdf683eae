//! What the engine has to tell its user.

use crate::robot::pose::Convention;
use std::fmt;

/// Where a scan's up-vector came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpSource {
    Ins,
    Tf,
    /// Estimated from the scan's ground.
    Scan,
    /// The scan showed no ground, so the lidar is taken to be mounted as tf or `lidar_up` says.
    #[default]
    Assumed,
}

impl fmt::Display for UpSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Ins => "ins",
            Self::Tf => "tf",
            Self::Scan => "scan",
            Self::Assumed => "assumed",
        })
    }
}

/// Something is wrong with the input, and the engine works around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub problem: String,
    pub advice: &'static str,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}. {}", self.problem, self.advice)
    }
}

/// The engine's state after the latest scan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Status {
    /// The unit vector, in the cloud's frame, that was taken for up.
    pub up: [f64; 3],
    pub up_source: UpSource,
    /// How the poses were read. `Auto` is ENU, until a turn shows whether that is right.
    pub pose_convention: Option<Convention>,
    /// Seconds by which the newest pose was older than the scan; 0 if it was as new.
    pub pose_age: Option<f64>,
    pub deskewed: bool,
    /// Clouds pushed out of a full queue.
    pub dropped: u64,
    /// What was subtracted from the INS's coordinates to keep the registered scans precise.
    pub registered_origin: [f64; 3],
    pub notices: Vec<Notice>,
}
