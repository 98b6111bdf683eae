//! From a level scan to class probabilities at sites, and from those to a label for every point.

pub mod belief;
pub mod cascade;
mod labels;
mod mosaic;
pub mod outputs;
pub mod paper;

pub use labels::{Labels, Voxel};
