//! Scans in time and space: poses, tf, deskewing, and the state machine that ties them to the
//! method. It knows no files and no ROS, and of time only the stamps that it is given.
//!
//! [`locate`] keeps what the INS and tf said. The [`engine`] checks that against each scan's ground,
//! levels or [`deskew`]s the [`sweep`], and labels it. Only where something uses it, [`odometry`]
//! ties scans together for the history, the [`window`], the tracked [`objects`] and the [`grid`].
//! A [`map`] gathers a whole drive.

pub mod deskew;
pub mod engine;
pub mod grid;
pub mod locate;
#[cfg(feature = "cli")]
pub mod map;
pub mod objects;
pub mod odometry;
pub mod pose;
pub mod settings;
pub mod stamp;
pub mod sweep;
pub mod window;
