//! Finds up from a scan's own ground, and tells whether that contradicts the INS.

use super::Vector;
use super::furniture::hangs_overhead;
use super::ground::{FAIR_SUPPORT, Ground, MIN_SUPPORT, PLAIN_SUPPORT};
use super::sample::sample;
use crate::method::scan::Scan;
use crate::method::simd;
use crate::method::workers::Workers;
use fearless_simd::dispatch;
use std::cmp::Ordering;

/// Ground that leans less, in degrees, is the road's camber and no tilt of the lidar.
pub const CAMBER: f64 = 3.0;
/// Ground this near the INS's horizon raises no question, in degrees.
const AGREEMENT: f64 = 7.0;

/// What a pose says about up, in the cloud's frame.
pub struct Claim {
    pub up: Vector,
    /// What it would say with NED and ENU swapped.
    pub mirrored: Vector,
    /// The orientation has only ever been the identity.
    pub is_unset: bool,
}

/// Holds a sample of one scan.
#[derive(Default)]
pub struct UpFinder {
    sample: Scan,
}

impl UpFinder {
    pub fn sample(&mut self, workers: &Workers, scan: &Scan) {
        self.sample = sample(workers, scan);
    }

    /// The ground's normal, looked for around `expected` first and then in any direction. The ground
    /// is the plane with the most points on it and the fewest behind it.
    pub fn estimate(&self, expected: &Vector) -> Option<Vector> {
        let (sample, near) = (&self.sample, Ground::find(&self.sample, expected));
        let is_tilted =
            |ground: &Ground| ground.up.dot(expected).abs() < AGREEMENT.to_radians().cos();
        // The larger plane may be a bank.
        let level = near
            .as_ref()
            .filter(|&it| is_tilted(it))
            .and_then(|_| Ground::level_with(sample, expected));
        let near = level.or(near);
        let is_sure = |ground: &Ground| {
            ground.support > 2.0 * PLAIN_SUPPORT && ground.plane.offset.abs() < 2.5
        };
        if !near.as_ref().is_some_and(is_sure) {
            let is_better = |aside: &Ground| {
                near.as_ref()
                    .is_none_or(|near| aside.support > near.support || !near.surrounds(sample))
            };
            let is_other = |aside: &Ground| {
                near.as_ref()
                    .is_none_or(|near| near.up.dot(&aside.up).abs() < 0.9)
            };
            if let Some(aside) =
                Ground::aside(sample, expected).filter(|it| is_other(it) && is_better(it))
            {
                return Some(self.upright(aside.up));
            }
        }
        self.weigh(near?, expected).map(|up| self.upright(up))
    }

    fn upright(&self, up: Vector) -> Vector {
        if hangs_overhead(&self.sample, &up) {
            -up
        } else {
            up
        }
    }

    /// The plane's normal, if the rest of the scan bears it out.
    fn weigh(&self, ground: Ground, expected: &Vector) -> Option<Vector> {
        let Ground {
            up,
            support,
            is_wide,
            ..
        } = ground;
        let is_expected = up.dot(expected).abs() > CAMBER.to_radians().cos();
        if support > PLAIN_SUPPORT || is_expected {
            return (support >= MIN_SUPPORT).then_some(up);
        }
        // In a small room, a few stray points can pass for a floor.
        let needed = if is_wide { MIN_SUPPORT } else { FAIR_SUPPORT };
        let walls = self.compare_walls(&up, expected);
        (walls.is_gt() || walls.is_eq() && support >= needed).then_some(up)
    }

    /// Whether walls speak for `up` against what was `expected`, or no slope is that steep.
    pub fn is_borne_out(&self, up: &Vector, expected: &Vector) -> bool {
        up.angle(expected).to_degrees() > 60.0 || self.compare_walls(up, expected).is_gt()
    }

    /// The angle in degrees between the claim and the ground, if no slope can explain it.
    pub fn contradiction(&self, claim: &Claim, expected: &Vector) -> Option<f64> {
        let degrees = |a: &Vector, b: &Vector| a.angle(b).to_degrees();
        let ground =
            Ground::find(&self.sample, expected).filter(|ground| ground.support > FAIR_SUPPORT)?;
        let angle = degrees(&ground.up, &claim.up);
        if angle < AGREEMENT {
            return None;
        }
        // A lidar on its side, or upside down in a room, takes a wall or the ceiling for ground.
        let is_borne_out = |other: Ground| {
            degrees(&other.up, &claim.up) < AGREEMENT && other.support > 0.4 * ground.support
        };
        if Ground::level_with(&self.sample, &claim.up).is_some()
            || Ground::find(&self.sample, &claim.up).is_some_and(is_borne_out)
        {
            return None;
        }
        // Walls and poles stand upright on a slope too, but parked cars do not. `Greater` is for walls
        // that are square to the ground, `Less` for those that stand as the pose says.
        let steepest_slope = match (self.compare_walls(&ground.up, &claim.up), claim.is_unset) {
            // Swapping NED and ENU would fit.
            _ if degrees(&ground.up, &claim.mirrored) < 3.0 => AGREEMENT,
            (Ordering::Greater, true) => AGREEMENT,
            (Ordering::Equal, true) => 15.0,
            (Ordering::Greater, false) => 20.0,
            (Ordering::Equal, false) => 35.0,
            (Ordering::Less, _) => 55.0,
        };
        (angle > steepest_slope).then_some(angle)
    }

    /// Along which of two directions clearly more points stand one above another.
    fn compare_walls(&self, first: &Vector, second: &Vector) -> Ordering {
        let stacked = |up: &Vector| {
            let mut level = self.sample.clone();
            super::level(&mut level, &super::rotation(super::leveling(up)));
            dispatch!(simd::level(), _simd => stacked_pairs(&level)) as f32
        };
        let (first, second) = (stacked(first), stacked(second));
        let is_clear = (first - second).abs() > 3.0 * (first + second).sqrt();
        if is_clear {
            first.total_cmp(&second)
        } else {
            Ordering::Equal
        }
    }
}

/// How many pairs of points lie within 4° of a line along z.
#[inline(always)]
fn stacked_pairs(points: &Scan) -> u32 {
    let mut pairs = 0_u32;
    for [x, y, z] in points.points() {
        for [u, v, w] in points.points() {
            let (aside, rise) = ((u - x) * (u - x) + (v - y) * (v - y), w - z);
            pairs = pairs.wrapping_add(((rise > 0.4) & (aside < 0.005 * rise * rise)).into());
        }
    }
    pairs
}
