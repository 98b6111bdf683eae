//! Describes a neighborhood by up-aligned spin images and the cues beside them.
//!
//! [`exact`] is the paper's descriptor, on a kd-tree. The rest is the tuned path: a [`Pyramid`] of
//! voxel grids, one [`Block`] of features per cell and scale, and two more blocks of [`Context`]
//! once a first pass has guessed what is where.

mod blobs;
mod block;
mod context;
pub mod exact;
mod floor;
mod grid;
mod group;
mod moments;
mod pyramid;
mod shape;
mod sightlines;
mod spin;
mod stacks;
mod terrain;

pub use block::{BLOCK, Block};
pub use context::{Context, Votes};
pub use pyramid::{Pyramid, Scale};
pub use shape::prominence;
