//! What each kind of subject truly is, by the labels of its points, and which subjects become rows.

pub mod objects;
pub mod voxels;
