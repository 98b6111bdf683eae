//! Labels every point of a lidar scan in real time on one CPU core.

pub mod bag;
pub mod classify;
pub mod cli;
pub mod cloud;
pub mod describe;
pub mod engine;
pub mod evaluate;
pub mod files;
pub mod messages;
pub mod model;
#[cfg(feature = "python")]
mod python;
pub mod register;
pub mod render;
pub mod scan;
pub mod segment;
pub mod simd;
pub mod simulate;
pub mod train;
