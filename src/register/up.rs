//! Finds up from a scan's own ground, and tells whether that contradicts the INS.

use super::{
    Vector,
    plane::{Plane, Point},
};
use crate::scan::Scan;
use fearless_simd::{Level, dispatch};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;
use std::cmp::Ordering;

const SAMPLE: usize = 1000;
/// The ranges that are sampled. Nearer, points are so dense that any clutter passes for a plane.
const NEAREST: f32 = 1.5;
const FARTHEST: f32 = 80.0;
const TRIALS: usize = 192;
/// Points this near a plane lie on it; those `CLEAR` of it are on one side. In meters.
const THICKNESS: f32 = 0.08;
const CLEAR: f32 = 0.25;
/// The cosine of the steepest ground that is looked for, 50° from the expected up.
const STEEPEST: f32 = 0.64;
/// The share of the sample that a ground must hold: if walls bear it out, if they do not
/// speak against it, and by itself.
const MIN_SUPPORT: f32 = 0.04;
const FAIR_SUPPORT: f32 = 0.07;
const PLAIN_SUPPORT: f32 = 0.15;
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

struct Ground {
    up: Vector,
    support: f32,
}

/// Holds a sample of one scan.
#[derive(Default)]
pub struct UpFinder {
    drawn: Vec<(u32, [f32; 3])>,
    sample: Scan,
}

impl UpFinder {
    /// Picks points by a hash of their coordinates, so that neither their order nor the misses
    /// between them change what is found.
    pub fn sample(&mut self, scan: &Scan) {
        self.drawn.clear();
        dispatch!(Level::new(), _simd => draw(scan, &mut self.drawn));
        self.drawn
            .sort_unstable_by_key(|&(hash, point)| (hash, point.map(f32::to_bits)));
        self.drawn.dedup();
        self.sample = self
            .drawn
            .iter()
            .take(2 * SAMPLE)
            .map(|&(_, point)| point)
            .collect();
    }

    /// The ground's normal, looked for around `expected` and its opposite.
    pub fn estimate(&self, expected: &Vector) -> Option<Vector> {
        let Ground { up, support } = self.ground(expected)?;
        // In a small room, a few stray points can pass for a floor.
        if support > PLAIN_SUPPORT || up.dot(expected).abs() > CAMBER.to_radians().cos() {
            return Some(up);
        }
        let walls = self.compare_walls(&up, expected);
        (walls.is_gt() || walls.is_eq() && support > FAIR_SUPPORT).then_some(up)
    }

    /// The angle in degrees between the claim and the ground, if no slope can explain it.
    pub fn contradiction(&self, claim: &Claim, expected: &Vector) -> Option<f64> {
        let degrees = |a: &Vector, b: &Vector| a.angle(b).to_degrees();
        let ground = self
            .ground(expected)
            .filter(|ground| ground.support > FAIR_SUPPORT)?;
        let angle = degrees(&ground.up, &claim.up);
        if angle < AGREEMENT {
            return None;
        }
        // A lidar on its side, or upside down in a room, takes a wall or the ceiling for ground.
        let is_borne_out = |other: Ground| {
            degrees(&other.up, &claim.up) < AGREEMENT && other.support > 0.4 * ground.support
        };
        if self.ground(&claim.up).is_some_and(is_borne_out) {
            return None;
        }
        // Walls and poles stand upright on a slope too, but parked cars do not.
        let steepest_slope = match (self.compare_walls(&ground.up, &claim.up), claim.is_unset) {
            _ if degrees(&ground.up, &claim.mirrored) < 3.0 => AGREEMENT,
            (Ordering::Greater, true) => AGREEMENT,
            (Ordering::Equal, true) => 15.0,
            (Ordering::Greater, false) => 20.0,
            (Ordering::Equal, false) => 35.0,
            (Ordering::Less, _) => 55.0,
        };
        (angle > steepest_slope).then_some(angle)
    }

    fn points(&self) -> impl Iterator<Item = Point> + Clone {
        self.sample.points().map(Point::from)
    }

    fn ground(&self, expected: &Vector) -> Option<Ground> {
        let expected: Point = expected.cast();
        let (mut score, mut plane) = self.best_plane(&expected, &expected, 0)?;
        // Where ground is rare and the lidar leans, the best plane so far picks better rays.
        for round in 1..=3 {
            if score < 2.0 * PLAIN_SUPPORT * self.sample.len() as f32 {
                (score, plane) = self
                    .best_plane(&expected, &plane.normal, round)
                    .filter(|again| again.0 > score)
                    .unwrap_or((score, plane));
            }
        }
        for thickness in [2.0, 1.5, 1.0].map(|factor| factor * THICKNESS) {
            let on_plane = self
                .points()
                .filter(|&point| plane.height(point.into()).abs() < thickness);
            let (fitted, [_, narrow, wide]) = Plane::fit(on_plane)?;
            // A sliver of a revolution leaves the roll about it open.
            if narrow < 0.2_f32.max(0.05 * wide) {
                return None;
            }
            plane = fitted.facing(&expected);
        }
        let sides = Sides::of(&plane, &self.sample);
        // Ground is a thin layer. The lower edge of a heap of clutter is not.
        if sides.on < sides.beside {
            return None;
        }
        let support = sides.score() / self.sample.len() as f32;
        // A plane through the sensor is the edge of its view. One through base_link is plain.
        if plane.offset.abs() < 0.3 && support < PLAIN_SUPPORT {
            return None;
        }
        let up = if self.is_upside_down(&plane) {
            -plane.normal
        } else {
            plane.normal
        };
        (support >= MIN_SUPPORT && plane.normal.dot(&expected) > STEEPEST).then(|| Ground {
            up: up.cast(),
            support,
        })
    }

    /// Random sample consensus, for a plane with many points on it and few behind it.
    fn best_plane(&self, expected: &Point, guess: &Point, seed: u64) -> Option<(f32, Plane)> {
        let fifth = Some(self.sample.len() / 5).filter(|&fifth| fifth >= 10)?;
        // Even where ground is rare, the rays that point down the most end on it.
        let mut rays: Vec<_> = self
            .points()
            .map(|p| (p.dot(guess) / p.norm(), p))
            .collect();
        let by_elevation = |a: &(f32, Point), b: &(f32, Point)| a.0.total_cmp(&b.0);
        rays.select_nth_unstable_by(fifth, by_elevation);
        rays[fifth..].select_nth_unstable_by(3 * fifth, by_elevation);
        let pools = [&rays[..fifth], &rays[..], &rays[4 * fifth..]];
        let mut random = Pcg32::seed_from_u64(seed);
        let planes = pools.iter().cycle().take(TRIALS).filter_map(|pool| {
            let mut pick = || Some(pool.choose(&mut random)?.1);
            Some(Plane::through([pick()?, pick()?, pick()?])?.facing(expected))
        });
        let scored = planes
            .filter(|plane| plane.normal.dot(expected) > STEEPEST)
            .map(|plane| (Sides::of(&plane, &self.sample).score(), plane));
        scored.max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Whether a plane overhead is the ground. To take a ceiling for ground is the worse mistake,
    /// so the scene must be wider or deeper than a room, and show no floor.
    fn is_upside_down(&self, plane: &Plane) -> bool {
        let sides = Sides::of(plane, &self.sample);
        let count = self.sample.len();
        // The origin may be the sensor, or base_link on the ground itself.
        let allowed_behind = if plane.offset < -0.5 {
            sides.below
        } else {
            sides.below / 2
        };
        if plane.offset > -0.15 || sides.above > allowed_behind + count as u32 / 100 {
            return false;
        }
        let is_far_on_plane =
            |&point: &Point| point.norm() > 12.0 && plane.height(point.into()).abs() < CLEAR;
        let is_wide = self.points().filter(is_far_on_plane).count() > count / 200;
        let mut depths: Vec<f32> = self
            .sample
            .points()
            .map(|point| -plane.height(point))
            .collect();
        depths.sort_unstable_by(|a, b| b.total_cmp(a));
        // A floor shows as a thin layer of the deepest points, a room's height down.
        let is_layer = |percent: usize, thickness: f32, under_origin: f32| {
            let (bottom, top) = (depths[count / 100], depths[count * percent / 100]);
            bottom - top < thickness && top > 2.0_f32.max(under_origin - plane.offset)
        };
        let has_floor = is_layer(5, 0.04, -CLEAR)
            || is_layer(15, 0.12, -CLEAR)
            || is_layer(3, 0.15, 1.2)
            || is_layer(2, 0.03, 1.2);
        (is_wide || depths[count / 20] > 5.0) && !has_floor
    }

    /// Along which of two directions clearly more points stand one above another.
    fn compare_walls(&self, first: &Vector, second: &Vector) -> Ordering {
        let stacked = |up: &Vector| {
            let mut level = self.sample.clone();
            super::level(&mut level, &super::rotation(super::leveling(up)));
            dispatch!(Level::new(), _simd => stacked_pairs(&level)) as f32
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

struct Sides {
    on: u32,
    /// Off the plane, but not clear of it.
    beside: u32,
    above: u32,
    below: u32,
}

impl Sides {
    fn of(plane: &Plane, points: &Scan) -> Self {
        dispatch!(Level::new(), _simd => Self::count(*plane, points))
    }

    #[inline(always)]
    fn count(plane: Plane, points: &Scan) -> Self {
        let mut sides = Self {
            on: 0,
            beside: 0,
            above: 0,
            below: 0,
        };
        for point in points.points() {
            let height = plane.height(point);
            sides.on = sides.on.wrapping_add((height.abs() < THICKNESS).into());
            sides.above = sides.above.wrapping_add((height > CLEAR).into());
            sides.below = sides.below.wrapping_add((height < -CLEAR).into());
        }
        sides.beside = points.len() as u32 - sides.on - sides.above - sides.below;
        sides
    }

    fn score(&self) -> f32 {
        self.on as f32 - self.above.min(self.below) as f32 - self.beside as f32 / 4.0
    }
}

#[inline(always)]
fn draw(scan: &Scan, drawn: &mut Vec<(u32, [f32; 3])>) {
    const BLOCK: usize = 64;
    let hash = |x: f32, y: f32, z: f32| {
        let bits = x.to_bits() ^ y.to_bits().rotate_left(11) ^ z.to_bits().rotate_left(22);
        let mixed = bits.wrapping_mul(0x9e37_79b1);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)
    };
    let is_in_range = |x: f32, y: f32, z: f32| {
        let squared = x * x + y * y + z * z;
        (squared > NEAREST * NEAREST) & (squared < FARTHEST * FARTHEST)
    };
    let mut in_range = 0_u32;
    for [x, y, z] in scan.points() {
        in_range = in_range.wrapping_add(is_in_range(x, y, z).into());
    }
    let limit = (u32::MAX / in_range.max(1)).saturating_mul(SAMPLE as u32);
    for ((x, y), z) in scan
        .x
        .chunks(BLOCK)
        .zip(scan.y.chunks(BLOCK))
        .zip(scan.z.chunks(BLOCK))
    {
        let mut is_drawn = [0_u8; BLOCK];
        for (((is_drawn, &x), &y), &z) in is_drawn.iter_mut().zip(x).zip(y).zip(z) {
            *is_drawn = u8::from((hash(x, y, z) <= limit) & is_in_range(x, y, z));
        }
        // Few are drawn, so look at eight flags at a time.
        for (eighth, flags) in is_drawn.as_chunks().0.iter().enumerate() {
            let mut flags = u64::from_le_bytes(*flags);
            while flags != 0 {
                let at = 8 * eighth + flags.trailing_zeros() as usize / 8;
                drawn.push((hash(x[at], y[at], z[at]), [x[at], y[at], z[at]]));
                flags &= flags - 1;
            }
        }
    }
}
