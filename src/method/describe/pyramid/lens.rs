//! Cells that grow with range.
//!
//! Far from a dense lidar nearly every point has a voxel to itself, which costs time and tells no
//! shape. So space is shrunk there before it is cut into voxels. Centers are in true meters again.

use crate::method::scan::Scan;
use crate::method::simd::{self, most};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use nalgebra::{Matrix3, Vector3};

/// In meters. Nothing nearer is shrunk. Longer cells would join the cars of a row.
pub const NEAR: f32 = 35.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// How many times longer far cells are along the line of sight. Their other sides tend to that.
    pub stretch: f32,
}

impl Default for Lens {
    fn default() -> Self {
        Self { stretch: 1.0 }
    }
}

impl Lens {
    /// The more far points a scan has, the stronger. A lidar with few beams gets none.
    pub fn for_scan(scan: &Scan) -> Self {
        const POINTS_PER_STEP: u32 = 2000;
        const STRETCHES: [f32; 5] = [1.0, 1.0, 1.5, 2.0, 2.5];
        /// A larger cloud is merged from many scans, and dense far out too.
        const MAX_POINTS: u32 = 600_000;
        /// In meters. Strays beyond it count as little as misses do.
        const REACH: f32 = 300.0;
        let squares = scan.x.iter().zip(&scan.y).map(|(x, y)| x * x + y * y);
        let count = |(near, all): (u32, u32), square: f32| {
            (
                near.wrapping_add((square <= NEAR * NEAR).into()),
                all.wrapping_add((square <= REACH * REACH).into()),
            )
        };
        let (near, all) = dispatch!(simd::level(), _ => squares.fold((0, 0), count));
        let far = if all <= MAX_POINTS { all - near } else { 0 };
        let stretch = STRETCHES[((far / POINTS_PER_STEP) as usize).min(STRETCHES.len() - 1)];
        Self { stretch }
    }

    /// The factors that shrink places at these ranges.
    #[inline(always)]
    pub fn shrinking<S: Simd>(self, ranges: f32x16<S>) -> f32x16<S> {
        factors(ranges, self.stretch.recip())
    }

    /// Those that restore places at these shrunk ranges.
    #[inline(always)]
    pub fn restoring<S: Simd>(self, ranges: f32x16<S>) -> f32x16<S> {
        factors(ranges, self.stretch)
    }

    pub fn shrink(self, place: Vector3<f32>) -> Vector3<f32> {
        let beyond = most(0.0, 1.0 - NEAR / place.xy().norm());
        place * (beyond * (self.stretch.recip() - 1.0) + 1.0)
    }

    /// Takes a short step in the shrunk space to the true one, at a true place. None if they are the same.
    #[inline]
    pub fn magnification(self, place: Vector3<f32>) -> Option<Matrix3<f32>> {
        let range = place.xy().norm();
        (range > NEAR && self.stretch > 1.0).then(|| {
            let across = range / self.shrink(place).xy().norm();
            let outward = Vector3::new(place.x, place.y, 0.0) / (range * range);
            Matrix3::identity() * across + place * outward.transpose() * (self.stretch - across)
        })
    }

    /// About how many times farther apart neighboring columns are at this range.
    #[inline(always)]
    pub fn spacing(self, range: f32) -> f32 {
        1.0 + 0.75 * (self.stretch - 1.0) * f32::from(range > NEAR)
    }
}

/// Those that make the part of each range that is beyond [`NEAR`] this many times as long.
#[inline(always)]
fn factors<S: Simd>(ranges: f32x16<S>, times: f32) -> f32x16<S> {
    let beyond = -(f32x16::splat(ranges.simd, NEAR) / ranges) + 1.0;
    beyond.max_precise(0.0) * (times - 1.0) + 1.0
}
