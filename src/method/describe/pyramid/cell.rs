//! The three sizes of cell, and where a cell's points lie on average.

use super::key::Key;
use super::lens::Lens;
use super::moments::{Moments, STEPS, lane};
use crate::method::simd::{LANES, interleave_fours, padded, transpose_fours};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

/// A size of cell. Each doubles the one before.
pub trait Level: Default + Send + Sync + 'static {
    const LEVEL: u32;
    /// Its width in voxels.
    const SIZE: f32 = (1 << Self::LEVEL) as f32;
}

/// A cell of the finest grid, also called a voxel.
#[derive(Default)]
pub struct Fine;
#[derive(Clone, Debug, Default)]
pub struct Medium;
#[derive(Default)]
pub struct Coarse;

impl Level for Fine {
    const LEVEL: u32 = 0;
}

impl Level for Medium {
    const LEVEL: u32 = 1;
}

impl Level for Coarse {
    const LEVEL: u32 = 2;
}

/// The mean of a cell's points in meters, and their number.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Center {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub count: f32,
}

impl Center {
    /// Of up to [`LANES`] cells.
    #[inline(always)]
    pub fn of<S: Simd, L: Level>(
        simd: S,
        keys: &[u32],
        moments: &[Moments],
        voxel_width: f32,
        lens: Lens,
    ) -> [Self; LANES] {
        let [x, y, z, count] = transpose_fours(
            simd,
            #[inline(always)]
            |cell| moments[cell.min(moments.len() - 1)].four(lane::X),
        );
        let keys = u32x16::load_array(simd, padded(keys, 0));
        let (width, step) = (STEPS as f32, voxel_width / STEPS as f32);
        let (along_x, along_y, layers) = (
            keys >> Key::X_SHIFT,
            keys >> Key::Y_SHIFT & (Key::COLUMNS - 1),
            keys & (Key::LAYERS - 1),
        );
        let x = (corner::<S, L>(along_x, Key::COLUMNS, width) + x / count) * step;
        let y = (corner::<S, L>(along_y, Key::COLUMNS, width) + y / count) * step;
        let z = (corner::<S, L>(layers, Key::LAYERS, width / 2.0) + z / count) * step;
        let factors = lens.restoring((x * x + y * y).sqrt());
        bytemuck::cast(interleave_fours([
            x * factors,
            y * factors,
            z * factors,
            count,
        ]))
    }

    #[inline(always)]
    pub fn place(&self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }

    /// The horizontal distance from the sensor.
    #[inline(always)]
    pub fn range(&self) -> f32 {
        (self.x * self.x + self.y * self.y).sqrt()
    }
}

/// Along one axis, in steps from the origin: where the sums of the cells with these indices count
/// from. There are `voxels` along it, each of `size` steps.
#[inline(always)]
fn corner<S: Simd, L: Level>(indices: u32x16<S>, voxels: u32, size: f32) -> f32x16<S> {
    let coarse = (indices >> (Coarse::LEVEL - L::LEVEL)).cast_signed();
    coarse.to_float::<f32x16<S>>() * (Coarse::SIZE * size) + (0.5 - (voxels / 2) as f32 * size)
}

/// Grows with a place's bearing, as atan2 does but from 0 to 4.
#[inline(always)]
pub fn turn(x: f32, y: f32) -> f32 {
    (1.0 - x / (x.abs() + y.abs() + 1e-6)).copysign(y) + 2.0
}
