//! The voxels that the coarse pass has not settled.

use crate::method::describe::grain::Grain;
use crate::method::describe::pyramid::Fine;
use crate::method::describe::shape::Shape;
use crate::method::ids::{Id, Per};
use crate::method::simd::LANES;

/// A voxel that is not plainly ground. It is part of its neighbors' context.
pub struct Open;

/// An open voxel whose class is in doubt. It gets a shape, and a fine pass may look at it.
#[derive(Clone, Debug)]
pub struct Doubtful;

/// Each list ascends.
#[derive(Default)]
pub struct OpenVoxels {
    pub voxels: Per<Open, Id<Fine>>,
    pub doubtful: Per<Doubtful, Id<Open>>,
    pub doubtful_voxels: Per<Doubtful, Id<Fine>>,
    pub shapes: Per<Doubtful, Shape>,
    pub footings: Per<Doubtful, [u8; LANES]>,
    pub grains: Per<Doubtful, Grain>,
    pub grains_around: Per<Doubtful, [Grain; 3]>,
    /// How far the sensor sees on average.
    pub openness: f32,
}
