//! One point of each cell with obstacles, and which of those a scan's rays pass through.

use crate::method::describe::pyramid::image::{self, STEPS_PER_METER, project};
use crate::method::level::{Isometry, Vector, level};
use crate::method::scan::Scan;
use crate::method::simd::{self, LANES, refill, set_bits};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use rustc_hash::FxHashMap;

/// In meters: the side of a block of probes, the range within which rays are dense enough to tell, and a near one.
const BLOCK: f64 = 16.0;
const REACH: f32 = 40.0;
const CLOSE: f32 = 15.0;
/// A ray that passes goes on for this many meters.
const BEYOND: f32 = 0.6;
/// Pixels are about 0.6° wide and 0.4° high. A margin surrounds them, and misses go into one more row.
const COLUMNS: usize = image::COLUMNS / 4;
const STRIDE: usize = COLUMNS + 2;
const ROWS: usize = image::ROWS / 2;
const NO_RAY: u16 = u16::MAX;

#[derive(Default)]
struct Block {
    /// From its corner.
    points: Scan,
    cells: Vec<u32>,
}

#[derive(Default)]
pub struct Probes {
    blocks: FxHashMap<[i32; 3], Block>,
    /// The least horizontal range in each pixel of the latest scan.
    ranges: Vec<u16>,
    seen: Scan,
}

/// The pixels of the points from `first` on, and their ranges; 0 for a miss.
#[inline(always)]
fn locate<S: Simd>(simd: S, scan: &Scan, first: usize) -> (u32x16<S>, u32x16<S>) {
    let (row, column, range) = project(simd, scan, first);
    (((row >> 1) + 1) * STRIDE as u32 + (column >> 2) + 1, range)
}

impl Probes {
    pub fn add(&mut self, place: Vector, cell: u32) {
        let corner = (place / BLOCK).map(f64::floor);
        let block = self
            .blocks
            .entry(corner.map(|it| it as i32).into())
            .or_default();
        block.points.push((place - corner * BLOCK).cast().into());
        block.cells.push(cell);
    }

    /// Takes the rays of a level scan.
    pub fn look(&mut self, scan: &Scan) {
        refill(&mut self.ranges, (ROWS + 3) * STRIDE, NO_RAY);
        let ranges = &mut self.ranges[..];
        dispatch!(simd::level(), simd => for first in (0..scan.len()).step_by(LANES) {
            let (pixels, own) = locate(simd, scan, first);
            for (pixel, range) in pixels.to_array().into_iter().zip(own.to_array()) {
                ranges[pixel as usize] = ranges[pixel as usize].min(range as u16);
            }
        });
    }

    /// Calls `visit` with the cell and the range of each probe that those rays pass through. `pose` is their scan's.
    pub fn passed(&mut self, pose: &Isometry, mut visit: impl FnMut(u32, f32)) {
        let (lidar, to_scan) = (pose.translation.vector, pose.inverse());
        let near = |axis: usize| {
            let [from, to] =
                [-REACH, REACH].map(|by| ((lidar[axis] + f64::from(by)) / BLOCK).floor() as i32);
            from..=to
        };
        for key in near(0).flat_map(|x| near(1).flat_map(move |y| near(2).map(move |z| [x, y, z])))
        {
            if let Some(block) = self.blocks.get(&key) {
                self.seen.clone_from(&block.points);
                level(
                    &mut self.seen,
                    &(to_scan * Isometry::from(Vector::from(key.map(f64::from)) * BLOCK)),
                );
                dispatch!(simd::level(), simd => self.test(simd, &block.cells, &mut visit));
            }
        }
    }

    /// A ray must go through a probe's own pixel, and none around it may end before it is well past.
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, cells: &[u32], visit: &mut impl FnMut(u32, f32)) {
        for (batch, cells) in cells.chunks(LANES).enumerate() {
            let (pixels, ranges) = locate(simd, &self.seen, batch * LANES);
            let (pixels, past) = (
                pixels.to_array(),
                ranges + (BEYOND * STEPS_PER_METER) as u32,
            );
            // Near the lidar a row is so low that a ray in the next will do, as sparse beams need.
            let is_close = ranges.simd_lt((CLOSE * STEPS_PER_METER) as u32);
            let asides =
                is_close.select(u32x16::splat(simd, STRIDE as u32), u32x16::splat(simd, 0));
            let mut own = [0; LANES];
            for ((own, pixel), aside) in own.iter_mut().zip(pixels).zip(asides.to_array()) {
                let range = |pixel: u32| u32::from(self.ranges[pixel as usize]);
                *own = range(pixel - aside)
                    .min(range(pixel))
                    .min(range(pixel + aside));
            }
            let own = u32x16::load_array(simd, own);
            let is_near = ranges.simd_gt(0) & ranges.simd_lt((REACH * STEPS_PER_METER) as u32);
            for lane in set_bits(
                (is_near & own.simd_gt(past) & own.simd_lt(u32::from(NO_RAY))).to_bitmask(),
            ) {
                let pixel = pixels[lane] as usize;
                let around = [pixel - STRIDE, pixel, pixel + STRIDE]
                    .map(|middle| &self.ranges[middle - 1..=middle + 1]);
                if around
                    .into_iter()
                    .flatten()
                    .all(|&range| u32::from(range) > past[lane])
                {
                    visit(cells[lane], ranges[lane] as f32 / STEPS_PER_METER);
                }
            }
        }
    }
}
