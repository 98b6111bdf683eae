//! Describes a neighborhood by up-aligned spin images and the cues beside them.
//!
//! [`exact`] is the paper's descriptor, on a kd-tree. The rest is the tuned path: a [`pyramid`] of
//! voxel grids, the [`shape`] of each cell, and its [`context`] once a pass has guessed what is
//! where. [`blocks`] packs those into the named blocks that a model reads.

pub mod block;
pub mod blocks;
pub mod context;
pub mod cues;
pub mod exact;
pub mod footing;
pub mod grain;
pub mod objects;
pub mod pyramid;
pub mod shape;
pub mod sightlines;
pub mod specks;
mod spin;
#[cfg(test)]
mod tests;
