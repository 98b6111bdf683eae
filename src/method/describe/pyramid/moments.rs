//! Puts points into voxels and sums their coordinates and products there.
//!
//! The sums are integers, so the order of the points cannot change them. Coordinates count from the
//! corner of the coarsest cell, so a coarser cell's sums are just those of its children added up.

use super::key::{Key, OUTSIDE};
use crate::method::scan::Scan;
use crate::method::simd::{LANES, load_padded};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16, u32x16};

/// Coordinates are rounded to this many steps per voxel width; a layer has half as many.
pub const STEPS: u32 = 32;

/// What each lane of [`Moments`] sums.
pub mod lane {
    pub const X: usize = 0;
    pub const Y: usize = 1;
    pub const Z: usize = 2;
    pub const COUNT: usize = 3;
    pub const XX: usize = 4;
    pub const YY: usize = 5;
    pub const ZZ: usize = 6;
    pub const XY: usize = 7;
    pub const XZ: usize = 8;
    pub const YZ: usize = 9;
    pub const INTENSITY: usize = 10;
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Moments(pub [f32; LANES]);

/// A point is packed into one word of x, y, z, intensity and a constant one, 7 bits each.
const FIELD: u32 = 0x7f;
const X: u32 = 0;
const Y: u32 = 7;
const Z: u32 = 14;
const I: u32 = 21;
const ONE: u32 = 28;
const LEFT_FACTORS: [u32; LANES] = [X, Y, Z, ONE, X, Y, Z, X, X, Y, I, 31, 31, 31, 31, 31];
const RIGHT_FACTORS: [u32; LANES] = [ONE, ONE, ONE, ONE, X, Y, Z, Y, Z, Z, ONE, 0, 0, 0, 0, 0];

/// Gives the points from `first` on their voxel's key and their packed place within it.
#[inline(always)]
pub fn locate<S: Simd>(
    simd: S,
    scan: &Scan,
    first: usize,
    voxel_width: f32,
    typical_intensity: Option<f32>,
    keys: &mut [[u32; LANES]],
    packed: &mut [[u32; LANES]],
) {
    let steps_per_meter = STEPS as f32 / voxel_width;
    for (batch, (keys, packed)) in keys.iter_mut().zip(packed).enumerate() {
        let start = first + batch * LANES;
        let (x, x_fits) = steps(
            simd,
            &scan.x[start..],
            steps_per_meter,
            Key::COLUMNS * STEPS,
        );
        let (y, y_fits) = steps(
            simd,
            &scan.y[start..],
            steps_per_meter,
            Key::COLUMNS * STEPS,
        );
        let (z, z_fits) = steps(
            simd,
            &scan.z[start..],
            steps_per_meter,
            Key::LAYERS * STEPS / 2,
        );
        let key = (x >> 5) << Key::X_SHIFT | (y >> 5) << Key::Y_SHIFT | z >> 4;
        (x_fits & y_fits & z_fits)
            .select(key, u32x16::splat(simd, OUTSIDE))
            .store_array(keys);
        let mut word = (x & FIELD) << X | (y & FIELD) << Y | (z & (FIELD / 2)) << Z | 1 << ONE;
        if let Some(typical) = typical_intensity {
            let intensity = load_padded(simd, &scan.intensity[start..], 0.0).max_precise(0.0);
            let brightness =
                (f32x16::splat(simd, 1.0) - (intensity / typical + 1.0).recip()) * 127.0;
            word |= (brightness.to_int::<i32x16<S>>().cast_unsigned() & FIELD) << I;
        }
        word.store_array(packed);
    }
}

/// Coordinates in steps from the low edge of a span centered on 0, and whether they are within it.
#[inline(always)]
fn steps<S: Simd>(
    simd: S,
    meters: &[f32],
    steps_per_meter: f32,
    span: u32,
) -> (u32x16<S>, fearless_simd::mask32x16<S>) {
    let steps = (load_padded(simd, meters, f32::NAN) * steps_per_meter).floor();
    let fits = steps.abs().simd_lt((span / 2 - STEPS) as f32);
    (steps.to_int::<i32x16<S>>().cast_unsigned() + span / 2, fits)
}

/// Sums each point into its voxel's zeroed entry.
#[inline(always)]
pub fn accumulate<S: Simd>(simd: S, voxels: &[u32], packed: &[u32], moments: &mut [Moments]) {
    let [left, right] =
        [LEFT_FACTORS, RIGHT_FACTORS].map(|shifts| u32x16::load_array(simd, shifts));
    for (&voxel, &word) in voxels.iter().zip(packed) {
        let word = u32x16::splat(simd, word);
        let left: i16x32<S> = ((word >> left) & FIELD).bitcast();
        let right: i16x32<S> = ((word >> right) & FIELD).bitcast();
        let sums: &mut [i32; LANES] = bytemuck::cast_mut(&mut moments[voxel as usize]);
        (i32x16::load_array_ref(simd, sums) + left.pairwise_dot_product(right)).store_array(sums);
    }
    for Moments(sums) in moments {
        let integers: u32x16<S> = f32x16::load_array_ref(simd, sums).bitcast();
        integers.to_float::<f32x16<S>>().store_array(sums);
    }
}

/// Sums again, in wider integers, the voxels with so many points that 32 bits may have wrapped.
pub fn resum_crowded(voxels: &[u32], packed: &[u32], moments: &mut [Moments]) {
    const CROWD: usize = (u32::MAX / (FIELD * FIELD)) as usize;
    if voxels.len() <= CROWD {
        return;
    }
    let is_crowded = |(_, Moments(sums)): &(u32, &mut Moments)| sums[lane::COUNT] > CROWD as f32;
    for (crowded, Moments(sums)) in (0..).zip(moments).filter(is_crowded) {
        let mut wide = [0; LANES];
        for (_, word) in voxels
            .iter()
            .zip(packed)
            .filter(|(voxel, _)| **voxel == crowded)
        {
            for (sum, (left, right)) in wide.iter_mut().zip(LEFT_FACTORS.iter().zip(RIGHT_FACTORS))
            {
                *sum += u64::from((word >> left & FIELD) * (word >> right & FIELD));
            }
        }
        *sums = wide.map(|sum| sum as f32);
    }
}

/// Sums each cell into its parent's zeroed entry.
#[inline(always)]
pub fn merge<S: Simd>(simd: S, parents: &[u32], children: &[Moments], moments: &mut [Moments]) {
    for (&parent, Moments(child)) in parents.iter().zip(children) {
        let Moments(sums) = &mut moments[parent as usize];
        (f32x16::load_array_ref(simd, sums) + f32x16::load_array_ref(simd, child))
            .store_array(sums);
    }
}
