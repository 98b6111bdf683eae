//! How smoothly the range runs along each scan line: leaves scatter it, and walls and paint do not.
//!
//! A voxel's thickness blurs this, as it mixes beams that are not quite in register. Neighbors on
//! a line are found in an image of the ranges, so the order of the points does not matter.

use super::moments::G;
use crate::method::scan::Scan;
use crate::method::simd::{LANES, load_padded, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u16x32, u32x16};

/// Pixels are about 0.14° wide and 0.2° high, so that few hold two returns.
pub const COLUMNS: usize = 2560;
pub const ROWS: usize = 576;
/// A point's neighbors are within this many pixels.
pub const REACH: usize = 3;
/// Each row begins and ends in empty pixels.
const MARGIN: usize = 16;
const STRIDE: usize = COLUMNS + 2 * MARGIN;
const EMPTY: u16 = u16::MAX;
pub const STEPS_PER_METER: f32 = 400.0;
/// In meters: the second differences of range under which a point counts as ever less smooth.
pub const BENDS: [f32; 4] = [0.02, 0.045, 0.1, 0.3];

#[derive(Default)]
pub struct RangeImage {
    /// The least horizontal range in each pixel, and then its grade: a flag for having both neighbors,
    /// and one for each of the bends that it is under. Misses go into one more row.
    ranges: Vec<[u16; STRIDE]>,
    pixels: Vec<[u32; LANES]>,
    own_ranges: Vec<[u16; LANES]>,
}

impl RangeImage {
    /// Adds each point's grade to its packed word.
    #[inline(always)]
    pub fn grade<S: Simd>(&mut self, simd: S, scan: &Scan, packed: &mut [u32]) {
        self.ranges.resize(ROWS + 1, [EMPTY; STRIDE]);
        let batches = scan.len().div_ceil(LANES);
        self.pixels.resize(batches, [0; LANES]);
        self.own_ranges.resize(batches, [0; LANES]);
        let (mut lowest, mut highest) = (u32x16::splat(simd, ROWS as u32), u32x16::splat(simd, 0));
        for (batch, (pixels, ranges)) in
            self.pixels.iter_mut().zip(&mut self.own_ranges).enumerate()
        {
            let (row, column, range) = project(simd, scan, batch * LANES);
            (row * STRIDE as u32 + column + MARGIN as u32).store_array(pixels);
            let (low, high) = range.split();
            low.narrow(high).store_array(ranges);
            lowest = lowest.min(row);
            highest = row.simd_lt(ROWS as u32).select(highest.max(row), highest);
        }
        let rows = lowest.reduce_min() as usize..highest.reduce_max() as usize + 1;
        // Emptied only now, they are still in the cache when the points go in.
        (rows.clone()).for_each(|row| self.ranges[row].fill(EMPTY));
        let ranges = self.ranges.as_flattened_mut();
        for (&pixel, &range) in self
            .pixels
            .as_flattened()
            .iter()
            .zip(self.own_ranges.as_flattened())
        {
            let nearest = &mut ranges[pixel as usize];
            *nearest = range.min(*nearest);
        }
        for row in rows {
            grade_row(simd, &{ self.ranges[row] }, &mut self.ranges[row]);
        }
        self.ranges[ROWS].fill(0);
        let grades = self.ranges.as_flattened();
        for (word, &pixel) in packed.iter_mut().zip(self.pixels.as_flattened()) {
            *word |= u32::from(grades[pixel as usize]) << G;
        }
    }
}

/// The row, column and range of the points from `first` on.
#[inline(always)]
pub fn project<S: Simd>(simd: S, scan: &Scan, first: usize) -> (u32x16<S>, u32x16<S>, u32x16<S>) {
    let x = load_padded(simd, &scan.x[first..], f32::NAN);
    let y = load_padded(simd, &scan.y[first..], f32::NAN);
    let z = load_padded(simd, &scan.z[first..], f32::NAN);
    let range = (x * x + y * y).sqrt();
    // Both grow with their angles, and cost no arctangent.
    let (cosine, rise) = (x / (x.abs() + y.abs()), z / (z.abs() + range));
    let cosine = cosine - cosine * (-cosine.abs() + 1.0) * (-cosine.abs() * 2.0 + 1.0) * 0.45;
    let turn = (-cosine + 1.0).copysign(y) + 2.0;
    let is_valid =
        (turn + rise).simd_lt(6.0) & range.simd_lt(f32::from(EMPTY - 1) / STEPS_PER_METER);
    let zero = f32x16::splat(simd, 0.0);
    (
        whole(is_valid.select(
            (rise + 1.0) * (ROWS as f32 / 2.0 - 0.01),
            zero + ROWS as f32,
        )),
        whole(is_valid.select(turn * (COLUMNS as f32 / 4.0 - 0.01), zero)),
        whole(is_valid.select(range * STEPS_PER_METER, zero)),
    )
}

#[inline(always)]
fn grade_row<S: Simd>(simd: S, ranges: &[u16; STRIDE], grades: &mut [u16; STRIDE]) {
    const WIDTH: usize = 32;
    let (zero, one) = (u16x32::splat(simd, 0), u16x32::splat(simd, 1));
    for start in (MARGIN..MARGIN + COLUMNS).step_by(WIDTH) {
        let window = &ranges[start - REACH..start + REACH + WIDTH];
        let own = u16x32::from_slice(simd, &window[REACH..][..WIDTH]);
        let [mut left, mut right] = [u16x32::splat(simd, EMPTY); 2];
        for step in 1..=REACH {
            let farther = u16x32::from_slice(simd, &window[REACH - step..][..WIDTH]);
            left = left.simd_eq(EMPTY).select(farther, left);
            let farther = u16x32::from_slice(simd, &window[REACH + step..][..WIDTH]);
            right = right.simd_eq(EMPTY).select(farther, right);
        }
        let bend = left + right - own - own;
        let bend = bend.min(zero - bend);
        let mut grade = one;
        for (flag, limit) in (1..).zip(BENDS) {
            grade |= bend
                .simd_lt((limit * STEPS_PER_METER) as u16)
                .select(one << flag, zero);
        }
        let grade = left.max(right).simd_eq(EMPTY).select(zero, grade);
        grade.store_slice(&mut grades[start..][..WIDTH]);
    }
}
