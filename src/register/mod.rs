//! Levels, deskews and registers scans.
//!
//! [`Locator`] keeps what the INS and tf said, and gives a scan's [`Motion`]. [`UpFinder`] checks
//! that against the scan's ground, or stands in for it. [`level`] and [`deskew`] then move the
//! points. Only where something uses it, [`Odometry`] ties scans together for the [`Window`].

mod frames;
mod ground;
mod ins;
mod level;
mod locate;
mod matching;
mod odometry;
mod plane;
mod pose;
mod sample;
mod track;
mod up;
mod window;

pub use level::{deskew, level, leveling};
pub use locate::{Locator, Motion, Unlocated};
pub use odometry::{Known, Odometry, Placement, Step};
pub use pose::{Convention, Pose, Transform};
pub use up::{CAMBER, Claim, UpFinder};
pub use window::Window;

use crate::cloud::Stamp;

type Vector = nalgebra::Vector3<f64>;
type Rotation = nalgebra::UnitQuaternion<f64>;
type Isometry = nalgebra::Isometry3<f64>;

/// Seconds from `earlier` to `later`.
pub fn seconds(earlier: Stamp, later: Stamp) -> f64 {
    later.saturating_sub(earlier) as f64 * 1e-9
}

/// The stamp that is `seconds` later.
pub fn after(stamp: Stamp, seconds: f64) -> Stamp {
    stamp.saturating_add((seconds * 1e9) as Stamp)
}

fn rotation(rotation: Rotation) -> Isometry {
    Isometry::from_parts(Vector::zeros().into(), rotation)
}
