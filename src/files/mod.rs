//! Clouds and labels in files.

pub mod kitti;
mod whole;

pub use whole::write_whole;
