//! Levels, deskews and registers scans.

mod pose;

pub use pose::{Convention, Pose, Transform};
