//! One scan's rays: the shortest in each direction.

use super::cells::Cells;
use super::drift::Seat;
use super::ends::{Batch, Ends};
use super::profile::{Profile, Spot};
use super::roles::{Role, Roles};
use super::runs::{BATCHES, Runs};
use crate::method::describe::pyramid::turn;
use crate::method::scan::Scan;
use crate::method::simd::{LANES, load_padded, padded, set_bits, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use nalgebra::Vector3;
use std::ops::Range;

/// A sector is 0.45° to 0.9° wide, and a row 0.4° high at the horizon.
pub const SECTORS: usize = 512;
const ROWS: usize = 256;
/// With a power of two, all sectors would compete for the same lines of the cache.
const STRIDE: usize = ROWS + LANES;
/// A ray is packed as its range, its rise within its row, and whether it ends on ground. So the
/// shortest is the least.
const RISE_STEPS: usize = 256;
const RANGE_STEPS_PER_METER: f32 = 1024.0;
const MAX_RANGE: f32 = 4000.0;
const NO_RAY: u32 = u32::MAX;
/// In meters. A ray that ends sooner after a place may have met the same thing.
const BEYOND: f32 = 0.25;
#[derive(Clone, Copy)]
pub struct Ray {
    /// Where it ends.
    pub spot: Spot,
    pub slope: f32,
    pub is_ground: bool,
}

#[derive(Default)]
pub struct Rays {
    pub eye: Vector3<f32>,
    /// By sector, then by row from below. One more sector is there to be read past the last.
    shortest: Vec<[u32; STRIDE]>,
    /// Those that hold any.
    rows: Range<usize>,
    pub ends: Ends,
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
#[inline(always)]
fn packed<S: Simd>(range: f32x16<S>) -> u32x16<S> {
    whole(range * RANGE_STEPS_PER_METER) << (2 * RISE_STEPS).ilog2()
}

/// How many steps a ray's rise is above straight down.
#[inline(always)]
fn rise_steps<S: Simd>(z: f32x16<S>, range: f32x16<S>) -> f32x16<S> {
    (z / (z.abs() + range) + 1.0) * ((ROWS * RISE_STEPS / 2) as f32 - 0.01)
}

/// Of [`LANES`] places, from the eye.
pub struct Bearings<S: Simd> {
    pub range: f32x16<S>,
    pub sector: u32x16<S>,
}

impl<S: Simd> Bearings<S> {
    #[inline(always)]
    fn of(x: f32x16<S>, y: f32x16<S>) -> Self {
        let turn = (-(x / (x.abs() + y.abs() + 1e-9)) + 1.0).copysign(y) + 2.0;
        Self {
            range: (x * x + y * y + 1e-9).sqrt(),
            sector: whole(turn * (SECTORS as f32 / 4.0 - 1e-3)) & (SECTORS as u32 - 1),
        }
    }
}

impl Rays {
    #[inline(always)]
    pub fn trace<S: Simd>(
        &mut self,
        simd: S,
        (scan, labels, roles): (&Scan, &[u8], &Roles),
        seat: &Seat,
        cells: &Cells,
        profile: &Profile,
    ) {
        self.eye = seat.eye();
        self.shortest.resize(SECTORS + 1, [NO_RAY; STRIDE]);
        (self.shortest.iter_mut()).for_each(|rays| rays[self.rows.clone()].fill(NO_RAY));
        self.ends.begin(scan.len());
        let (mut lowest, mut highest) = (u32x16::splat(simd, ROWS as u32), u32x16::splat(simd, 0));
        let shortest = self.shortest.as_flattened_mut();
        let mut runs = Runs::new();
        for start in (0..scan.len()).step_by(BATCHES * LANES) {
            for first in (start..scan.len()).step_by(LANES).take(BATCHES) {
                let roles = roles.of_labels(simd, padded(&labels[first..], 0));
                let [x, y, z] = turned(simd, scan, first, seat);
                let bearings @ Bearings { range, sector } = Bearings::of(x, y);
                let is_ray = (range + z.abs()).simd_lt(MAX_RANGE)
                    & range.simd_gt(1e-4)
                    & roles.simd_gt(Role::Ignored as u32);

                let rise = whole(rise_steps(z, range));
                let row = rise >> RISE_STEPS.ilog2();
                let pixel =
                    is_ray.select(sector * STRIDE as u32 + row, u32x16::splat(simd, u32::MAX));
                let ray = packed(range) | (rise & (RISE_STEPS as u32 - 1)) << 1;
                let ray = roles.simd_eq(Role::Ground as u32).select(ray | 1, ray);
                runs.push(
                    (pixel, ray),
                    u32::MAX,
                    #[inline(always)]
                    |a, b| a.min(b),
                );
                lowest = is_ray.select(lowest.min(row), lowest);
                highest = is_ray.select(highest.max(row + 1), highest);

                let (cell, is_inside) = cells.indices([x + self.eye.x, y + self.eye.y]);
                let z = ((z + self.eye.z) * 1e3)
                    .max_precise(-32e3)
                    .min(32e3)
                    .to_int();
                let place = profile.places(&bearings);
                self.ends.push(
                    Batch {
                        cell,
                        role: roles,
                        place,
                        z,
                    },
                    is_ray & is_inside,
                );
            }
            for (pixel, ray) in runs.drain() {
                shortest[pixel] = shortest[pixel].min(ray);
            }
        }
        self.ends.finish();
        self.rows =
            lowest.reduce_min().min(highest.reduce_max()) as usize..highest.reduce_max() as usize;
    }

    /// Those of a sector, from the lowest up.
    #[inline(always)]
    pub fn fan<S: Simd>(&self, simd: S, sector: usize, fan: &mut Vec<Ray>) {
        fan.clear();
        for first in self.rows.clone().step_by(LANES) {
            let (packed, steps) = self.load(simd, sector, first);
            let rise =
                (steps.to_float::<f32x16<S>>() + 0.5) * (2.0 / (ROWS * RISE_STEPS) as f32) - 1.0;
            let range = (packed >> (2 * RISE_STEPS).ilog2()).to_float::<f32x16<S>>()
                * RANGE_STEPS_PER_METER.recip();
            let slope = rise / (-rise.abs() + 1.0);
            let z = range * slope + self.eye.z;
            let lanes =
                (packed.simd_lt(NO_RAY) & steps.simd_lt((ROWS * RISE_STEPS) as u32)).to_bitmask();
            let (packed, range, slope, z) = (
                packed.to_array(),
                range.to_array(),
                slope.to_array(),
                z.to_array(),
            );
            for lane in set_bits(lanes).map(|lane| lane % LANES) {
                fan.push(Ray {
                    spot: Spot {
                        range: range[lane],
                        z: z[lane],
                    },
                    slope: slope[lane],
                    is_ground: packed[lane] % 2 == 1,
                });
            }
        }
    }

    /// Some places in the map, as the eye sees them.
    #[inline(always)]
    pub fn toward<S: Simd>(&self, [x, y]: [f32x16<S>; 2]) -> Bearings<S> {
        Bearings::of(x - self.eye.x, y - self.eye.y)
    }

    /// Whether a ray goes through each of some places, between these heights, and on.
    #[inline(always)]
    pub fn pass<S: Simd>(
        &self,
        places: &Bearings<S>,
        [low, high]: [i32x16<S>; 2],
    ) -> [bool; LANES] {
        let (simd, range) = (low.simd, places.range);
        let low = rise_steps(low.to_float::<f32x16<S>>() * 1e-3 - self.eye.z, range);
        let high = rise_steps(high.to_float::<f32x16<S>>() * 1e-3 - self.eye.z, range);
        // A ray counts as being in the middle of its step.
        let lows = whole(low + 0.5)
            .max((self.rows.start * RISE_STEPS) as u32)
            .to_array();
        let highs = whole(high + 0.5)
            .min((self.rows.end * RISE_STEPS) as u32)
            .to_array();
        let (beyond, sectors) = (packed(range + BEYOND).to_array(), places.sector.to_array());
        let mut passes = [false; LANES];
        for (lane, passes) in passes.iter_mut().enumerate() {
            let mut first = lows[lane] as usize / RISE_STEPS;
            loop {
                // Two batches cover most, so that the branch is predicted.
                for _ in 0..2 {
                    let (rays, steps) = self.load(simd, sectors[lane] as usize, first);
                    let goes_on = rays.simd_ge(beyond[lane]) & rays.simd_lt(NO_RAY);
                    *passes |= (goes_on & steps.simd_ge(lows[lane]) & steps.simd_lt(highs[lane]))
                        .any_true();
                    first += LANES;
                }
                if first * RISE_STEPS >= highs[lane] as usize {
                    break;
                }
            }
        }
        passes
    }

    /// A sector's packed rays from a row up, and their rises in steps. Past its last row, those are too high.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, sector: usize, first: usize) -> (u32x16<S>, u32x16<S>) {
        let packed = u32x16::from_slice(
            simd,
            &self.shortest.as_flattened()[sector * STRIDE + first..][..LANES],
        );
        let rows = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32)) + first as u32;
        (
            packed,
            rows << RISE_STEPS.ilog2() | (packed >> 1) & (RISE_STEPS as u32 - 1),
        )
    }
}

/// The points from `first` on, from the eye and along the map's axes.
#[inline(always)]
fn turned<S: Simd>(simd: S, scan: &Scan, first: usize, seat: &Seat) -> [f32x16<S>; 3] {
    let turn = &seat.turn;
    let x = load_padded(simd, &scan.x[first..], f32::NAN);
    let y = load_padded(simd, &scan.y[first..], f32::NAN);
    let z = load_padded(simd, &scan.z[first..], f32::NAN);
    [
        x * turn.m11 + y * turn.m12 + z * turn.m13,
        x * turn.m21 + y * turn.m22 + z * turn.m23,
        x * turn.m31 + y * turn.m32 + z * turn.m33 + (seat.lidar.z - seat.eye().z),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::classes::Classes;
    use crate::method::simd::instruction_sets;
    use crate::robot::grid::HeightMap;
    use crate::robot::settings::Settings;
    use fearless_simd::dispatch;
    use nalgebra::Matrix3;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn fans_hold_the_scans_rays_and_those_that_pass_are_found() {
        const SECTOR: usize = 300;
        let rng = &mut rand_pcg::Pcg64::seed_from_u64(0);
        let HeightMap {
            cells,
            profile,
            mut rays,
            ..
        } = HeightMap::new(&Settings::default());
        let seat = Seat {
            turn: Matrix3::identity(),
            lidar: Vector3::new(20.0, 20.0, 1.0),
            clearance: 1.0,
        };
        let [cos, sin] = bearing(SECTOR);
        // Slopes far enough apart for a row each. A longer twin hides behind each ray.
        let ends: Vec<(f32, f32)> = (-20..10)
            .map(|beam| (rng.random_range(2.0..30.0), beam as f32 * 0.04))
            .collect();
        let point = |range: f32, slope: f32| [range * cos, range * sin, range * slope];
        let scan: Scan = (ends
            .iter()
            .flat_map(|&(range, slope)| [point(2.0 * range, slope), point(range, slope)]))
        .collect();
        let (roles, mut fan) = (Roles::of(&Classes::standard()), Vec::new());
        for (_, level) in instruction_sets() {
            dispatch!(level, simd => {
                rays.trace(simd, (&scan, &vec![1; scan.len()], &roles), &seat, &cells, &profile);
                rays.fan(simd, SECTOR, &mut fan);
            });
            assert_eq!(fan.len(), ends.len());
            for (ray, (range, slope)) in fan.iter().zip(&ends) {
                assert!(
                    (ray.spot.range - range).abs() < 2e-3
                        && (ray.slope - slope).abs() < 2e-4
                        && ray.is_ground
                );
            }
            for _ in 0..50 {
                let ranges: [f32; LANES] = std::array::from_fn(|_| rng.random_range(0.5..19.0));
                let lows: [i32; LANES] = std::array::from_fn(|_| rng.random_range(-3000..2000));
                let highs = lows.map(|low| low + rng.random_range(-100..1500));
                let passes = dispatch!(level, simd => {
                    let ranges = f32x16::load_array(simd, ranges);
                    let places = rays.toward([ranges * cos + 20.0, ranges * sin + 20.0]);
                    rays.pass(&places, [lows, highs].map(|it| i32x16::load_array(simd, it)))
                });
                for lane in 0..LANES {
                    let passes_within = |margin: f32| {
                        let heights =
                            lows[lane] as f32 * 1e-3 - margin..highs[lane] as f32 * 1e-3 + margin;
                        (ends.iter()).any(|(range, slope)| {
                            *range > ranges[lane] + BEYOND - margin
                                && heights.contains(&(1.0 + slope * ranges[lane]))
                        })
                    };
                    assert!(
                        passes_within(if passes[lane] { 0.005 } else { -0.005 }) == passes[lane]
                    );
                }
            }
        }
    }
}
