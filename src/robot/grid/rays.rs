//! One scan's rays: where each ends in the map, and the shortest in each direction.

use super::Role;
use super::cells::Cells;
use super::drift::Seat;
use super::heights::meters;
use super::profile::RING_WIDTH;
use crate::method::describe::pyramid::turn;
use crate::method::scan::Scan;
use crate::method::simd::{LANES, load_padded, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};
use nalgebra::Vector3;
use std::ops::{Range, RangeInclusive};

/// A sector is 0.45° to 0.9° wide, and a row 0.4° high at the horizon.
pub const SECTORS: usize = 512;
const ROWS: usize = 256;
/// A ray is packed as its range, its rise within its row, and whether it ends on ground. So the
/// shortest is the least.
const RISE_STEPS: usize = 256;
const RANGE_STEPS_PER_METER: f32 = 1024.0;
const MAX_RANGE: f32 = 4000.0;
const NO_RAY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Ray {
    /// Horizontal, from the eye.
    pub range: f32,
    pub slope: f32,
    pub is_ground: bool,
}

/// Where a ray ends.
pub struct End {
    /// Past the last cell if it is outside the map.
    pub cell: usize,
    pub sector: usize,
    pub ring: usize,
    pub z: i16,
}

/// The ends of [`LANES`] rays.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    cells: [u32; LANES],
    pixels: [u32; LANES],
    packed: [u32; LANES],
    z: [i32; LANES],
}

#[derive(Default)]
pub struct Rays {
    pub eye: Vector3<f32>,
    /// By sector, then by row from below. Misses go into one more sector.
    shortest: Vec<[u32; ROWS]>,
    /// Those that hold any.
    rows: Range<usize>,
    ends: Vec<Ends>,
}

#[inline(always)]
pub fn sector(x: f32, y: f32) -> usize {
    (turn(x, y) * (SECTORS / 4) as f32) as usize % SECTORS
}

/// The unit vector along a sector's middle.
pub fn bearing(sector: usize) -> [f32; 2] {
    let turn = (sector as f32 + 0.5) / (SECTORS / 4) as f32 - 2.0;
    let x = 1.0 - turn.abs();
    let y = (1.0 - x.abs()).copysign(turn);
    [x, y].map(|part| part / (x * x + y * y).sqrt())
}

/// The least ray of this range.
const fn packed(range: f32) -> u32 {
    (range * RANGE_STEPS_PER_METER) as u32 * 2 * RISE_STEPS as u32
}

#[inline(always)]
fn row(slope: f32) -> usize {
    (((slope / (1.0 + slope.abs()) + 1.0) * (ROWS / 2) as f32) as usize).min(ROWS - 1)
}

impl Rays {
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        simd: S,
        scan: &Scan,
        labels: &[u8],
        roles: &[Role; 256],
        seat: &Seat,
        cells: &Cells,
    ) {
        self.eye = seat.eye();
        self.shortest.resize(SECTORS + 1, [NO_RAY; ROWS]);
        (self.shortest.iter_mut()).for_each(|rays| rays[self.rows.clone()].fill(NO_RAY));
        self.ends
            .resize(scan.len().div_ceil(LANES), Ends::default());
        let (mut lowest, mut highest) = (u32x16::splat(simd, ROWS as u32), u32x16::splat(simd, 0));
        for (batch, ends) in self.ends.iter_mut().enumerate() {
            let (row, is_ray) = ends.locate(simd, scan, batch * LANES, seat, cells);
            (lowest, highest) = (
                is_ray.select(lowest.min(row), lowest),
                is_ray.select(highest.max(row + 1), highest),
            );
        }
        self.rows =
            lowest.reduce_min().min(highest.reduce_max()) as usize..highest.reduce_max() as usize;

        let flags = roles.map(|role| match role {
            Role::Ignored => NO_RAY,
            role => u32::from(role == Role::Ground),
        });
        let shortest = self.shortest.as_flattened_mut();
        for (ends, labels) in self.ends.iter().zip(labels.chunks(LANES)) {
            for ((&pixel, packed), &label) in ends.pixels.iter().zip(ends.packed).zip(labels) {
                let ray = &mut shortest[pixel as usize];
                *ray = (packed | flags[usize::from(label)]).min(*ray);
            }
        }
    }

    /// In the order of the scan's points.
    pub fn ends(&self) -> &[Ends] {
        &self.ends
    }

    /// Those of a sector, from the lowest up.
    #[inline(always)]
    pub fn fan(&self, sector: usize) -> impl Iterator<Item = Ray> {
        self.in_rows(sector, self.rows.clone(), 0.0)
    }

    /// Whether a ray goes through a place, between these heights, and on.
    #[inline(always)]
    pub fn pass(&self, [x, y]: [f32; 2], heights: RangeInclusive<i16>) -> bool {
        /// In meters. A ray that ends sooner may have met the same thing.
        const BEYOND: f32 = 0.25;
        let (x, y) = (x - self.eye.x, y - self.eye.y);
        let range = (x * x + y * y).sqrt() + 1e-3;
        let slope = |z: &i16| (meters(*z) - self.eye.z) / range;
        let (low, high) = (slope(heights.start()), slope(heights.end()));
        (self.in_rows(
            sector(x, y),
            row(low)..row(high.max(low)) + 1,
            range + BEYOND,
        ))
        .any(|ray| (low..=high).contains(&ray.slope))
    }

    #[inline(always)]
    fn in_rows(
        &self,
        sector: usize,
        rows: Range<usize>,
        min_range: f32,
    ) -> impl Iterator<Item = Ray> {
        let wanted = packed(min_range)..NO_RAY;
        let rays = self.shortest[sector][rows.clone()].iter().zip(rows);
        rays.filter(move |(packed, _)| wanted.contains(packed))
            .map(|(&packed, row)| {
                let steps = row * RISE_STEPS + packed as usize / 2 % RISE_STEPS;
                let rise = (steps as f32 + 0.5) * (2.0 / (ROWS * RISE_STEPS) as f32) - 1.0;
                Ray {
                    range: (packed / (2 * RISE_STEPS as u32)) as f32
                        * RANGE_STEPS_PER_METER.recip(),
                    slope: rise / (1.0 - rise.abs()),
                    is_ground: packed % 2 == 1,
                }
            })
    }
}

impl Ends {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> End {
        End {
            cell: self.cells[lane] as usize,
            sector: self.pixels[lane] as usize / ROWS % SECTORS,
            ring: (self.packed[lane] / packed(RING_WIDTH)) as usize,
            z: self.z[lane] as i16,
        }
    }

    /// Takes the points from `first` on. Returns their rows, and which of them are rays.
    #[inline(always)]
    fn locate<S: Simd>(
        &mut self,
        simd: S,
        scan: &Scan,
        first: usize,
        seat: &Seat,
        cells: &Cells,
    ) -> (u32x16<S>, mask32x16<S>) {
        let (turn, eye) = (&seat.turn, seat.eye());
        let x = load_padded(simd, &scan.x[first..], f32::NAN);
        let y = load_padded(simd, &scan.y[first..], f32::NAN);
        let z = load_padded(simd, &scan.z[first..], f32::NAN);
        let (x, y, z) = (
            x * turn.m11 + y * turn.m12 + z * turn.m13,
            x * turn.m21 + y * turn.m22 + z * turn.m23,
            x * turn.m31 + y * turn.m32 + z * turn.m33 + (seat.lidar.z - eye.z),
        );
        let range = (x * x + y * y).sqrt();
        let is_ray = (range + z.abs()).simd_lt(MAX_RANGE) & range.simd_gt(0.0);
        let turn = (-(x / (x.abs() + y.abs())) + 1.0).copysign(y) + 2.0;
        let sector = whole(is_ray.select(
            turn * (SECTORS as f32 / 4.0 - 1e-3),
            f32x16::splat(simd, SECTORS as f32),
        ));
        let rise = whole((z / (z.abs() + range) + 1.0) * ((ROWS * RISE_STEPS / 2) as f32 - 0.01));
        let row = (rise >> RISE_STEPS.ilog2()) & (ROWS as u32 - 1);
        (sector * ROWS as u32 + row).store_array(&mut self.pixels);
        let steps = whole(range * RANGE_STEPS_PER_METER) * RISE_STEPS as u32
            + (rise & (RISE_STEPS as u32 - 1));
        (steps << 1).store_array(&mut self.packed);
        ((z + eye.z) * 1e3)
            .max_precise(-32e3)
            .min(32e3)
            .to_int::<i32x16<S>>()
            .store_array(&mut self.z);

        let (per_meter, side) = (cells.resolution.recip() as f32, cells.side as f32);
        let (x, y) = ((x + eye.x) * per_meter, (y + eye.y) * per_meter);
        let is_inside = is_ray & x.min(y).simd_ge(0.0) & x.max(y).simd_lt(side);
        let cell = whole(y) * cells.side as u32 + whole(x);
        is_inside
            .select(cell, u32x16::splat(simd, u32::MAX))
            .store_array(&mut self.cells);
        (row, is_ray)
    }
}
