//! Puts points into voxels and sums their coordinates and products there.
//!
//! The sums are integers, so the order of the points cannot change them. Coordinates count from the
//! corner of the coarsest cell, so a coarser cell's sums are just those of its children added up.

use super::key::{Key, OUTSIDE};
use super::lens::Lens;
use crate::method::scan::Scan;
use crate::method::simd::{LANES, load_padded};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16, mask32x16, u32x16};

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
    /// From here on: the points with neighbors on their scan line, then those under each bend.
    pub const GRADES: usize = 11;
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Moments(pub [f32; LANES]);

impl Moments {
    /// The sums in four lanes, from `first` on.
    #[inline(always)]
    pub fn four(&self, first: usize) -> [f32; 4] {
        std::array::from_fn(|lane| self.0[first + lane])
    }
}

/// A point is packed into one word, of fields at these bits: x, y, z, intensity, and a flag for each grade.
const X: u32 = 0;
const Y: u32 = 7;
const Z: u32 = 14;
const I: u32 = 20;
pub const G: u32 = 27;
/// No field, but the constant one.
const ONE: u32 = 32;
const FIELD: u32 = 0x7f;
const LEFT_FACTORS: Factors = Factors::new([
    X,
    Y,
    Z,
    ONE,
    X,
    Y,
    Z,
    X,
    X,
    Y,
    I,
    G,
    G + 1,
    G + 2,
    G + 3,
    G + 4,
]);
const RIGHT_FACTORS: Factors = Factors::new([
    ONE, ONE, ONE, ONE, X, Y, Z, Y, Z, Z, ONE, ONE, ONE, ONE, ONE, ONE,
]);

/// How to unpack one field into each lane.
struct Factors {
    shifts: [u32; LANES],
    masks: [u32; LANES],
    ones: [u32; LANES],
}

impl Factors {
    const fn new(mut shifts: [u32; LANES]) -> Self {
        let (mut masks, mut ones, mut lane) = ([0; LANES], [0; LANES], 0);
        while lane < LANES {
            match shifts[lane] {
                ONE => (shifts[lane], ones[lane]) = (0, 1),
                Z => masks[lane] = FIELD / 2,
                G.. => masks[lane] = 1,
                _ => masks[lane] = FIELD,
            }
            lane += 1;
        }
        Self {
            shifts,
            masks,
            ones,
        }
    }

    #[inline(always)]
    fn of<S: Simd>(&self, word: u32x16<S>) -> i16x32<S> {
        let fields = (word >> u32x16::load_array(word.simd, self.shifts))
            & u32x16::load_array(word.simd, self.masks);
        (fields | u32x16::load_array(word.simd, self.ones)).bitcast()
    }
}

/// Gives the points from `first` on their voxel's key and their packed place within it.
#[inline(always)]
pub fn locate<S: Simd>(
    simd: S,
    scan: &Scan,
    first: usize,
    (voxel_width, lens): (f32, Lens),
    typical_intensity: Option<f32>,
    keys: &mut [[u32; LANES]],
    packed: &mut [[u32; LANES]],
) {
    let steps_per_meter = STEPS as f32 / voxel_width;
    for (batch, (keys, packed)) in keys.iter_mut().zip(packed).enumerate() {
        let start = first + batch * LANES;
        let x = load_padded(simd, &scan.x[start..], f32::NAN);
        let y = load_padded(simd, &scan.y[start..], f32::NAN);
        let z = load_padded(simd, &scan.z[start..], f32::NAN);
        let factors = lens.shrinking((x * x + y * y).sqrt());
        let (x, x_fits) = steps(x * steps_per_meter, factors, Key::COLUMNS * STEPS);
        let (y, y_fits) = steps(y * steps_per_meter, factors, Key::COLUMNS * STEPS);
        let (z, z_fits) = steps(z * steps_per_meter, factors, Key::LAYERS * STEPS / 2);
        let key = (x >> 5) << Key::X_SHIFT | (y >> 5) << Key::Y_SHIFT | z >> 4;
        (x_fits & y_fits & z_fits)
            .select(key, u32x16::splat(simd, OUTSIDE))
            .store_array(keys);
        let mut word = (x & FIELD) << X | (y & FIELD) << Y | (z & (FIELD / 2)) << Z;
        if let Some(typical) = typical_intensity {
            let intensity = load_padded(simd, &scan.intensity[start..], 0.0).max_precise(0.0);
            let brightness =
                (f32x16::splat(simd, 1.0) - (intensity / typical + 1.0).recip()) * 127.0;
            word |= (brightness.to_int::<i32x16<S>>().cast_unsigned() & FIELD) << I;
        }
        word.store_array(packed);
    }
}

/// Shrinks coordinates in steps, and counts them from the low edge of a span centered on 0. Also
/// says whether they were within that.
#[inline(always)]
fn steps<S: Simd>(steps: f32x16<S>, factors: f32x16<S>, span: u32) -> (u32x16<S>, mask32x16<S>) {
    let fits = steps.floor().abs().simd_lt((span / 2 - STEPS) as f32);
    let shrunk = (steps * factors).floor().to_int::<i32x16<S>>();
    (shrunk.cast_unsigned() + span / 2, fits)
}

/// What a packed point adds to each lane.
#[inline(always)]
fn terms<S: Simd>(simd: S, word: u32) -> i32x16<S> {
    let word = u32x16::splat(simd, word);
    LEFT_FACTORS
        .of(word)
        .pairwise_dot_product(RIGHT_FACTORS.of(word))
}

#[inline(always)]
fn add_point<S: Simd>(simd: S, moments: &mut Moments, word: u32) {
    let sums: &mut [i32; LANES] = bytemuck::cast_mut(moments);
    (i32x16::load_array_ref(simd, sums) + terms(simd, word)).store_array(sums);
}

/// Sums each point into its voxel's zeroed entry.
#[inline(always)]
pub fn accumulate<S: Simd>(simd: S, voxels: &[u32], packed: &[u32], moments: &mut [Moments]) {
    // Neighbors wait for each other's sums, so points are taken from four places in turn.
    const STRETCH: usize = 32;
    let packed = &packed[..voxels.len()];
    let ((voxels, last_voxels), (packed, last_packed)) = (
        voxels.as_chunks::<{ 4 * STRETCH }>(),
        packed.as_chunks::<{ 4 * STRETCH }>(),
    );
    for (voxels, packed) in voxels.iter().zip(packed) {
        for first in 0..STRETCH {
            for point in [0, 1, 2, 3].map(|place| first + place * STRETCH) {
                add_point(simd, &mut moments[voxels[point] as usize], packed[point]);
            }
        }
    }
    for (&voxel, &word) in last_voxels.iter().zip(last_packed) {
        add_point(simd, &mut moments[voxel as usize], word);
    }
    for Moments(sums) in moments {
        let integers: u32x16<S> = f32x16::load_array_ref(simd, sums).bitcast();
        integers.to_float::<f32x16<S>>().store_array(sums);
    }
}

/// Sums again, in wider integers, the voxels with so many points that 32 bits may have wrapped.
#[inline(always)]
pub fn resum_crowded<S: Simd>(simd: S, voxels: &[u32], packed: &[u32], moments: &mut [Moments]) {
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
            for (sum, term) in wide.iter_mut().zip(terms(simd, *word).to_array()) {
                *sum += i64::from(term);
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
