//! The ground plane of a sample of a scan.

use super::Vector;
use super::plane::{Plane, Point};
use crate::method::scan::Scan;
use crate::method::simd;
use fearless_simd::dispatch;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;
use std::f32::consts::TAU;

const TRIALS: usize = 192;
/// Points this near a plane lie on it; those `CLEAR` of it are on one side. In meters.
const THICKNESS: f32 = 0.08;
const CLEAR: f32 = 0.25;
/// The cosine of the steepest ground that is looked for, 50° from the expected up.
const STEEPEST: f32 = 0.64;
/// Likewise for ground that is level with the expected up, 5°.
const LEVEL: f32 = 0.996;
/// No lidar that needs to find its own up is farther from the ground, in meters.
const HIGHEST: f32 = 3.5;
/// The share of the sample that a ground must hold: if it is wide and walls do not speak against
/// it, the same if it is small, and by itself. With less, walls must bear it out.
pub(super) const MIN_SUPPORT: f32 = 0.04;
pub(super) const FAIR_SUPPORT: f32 = 0.07;
pub(super) const PLAIN_SUPPORT: f32 = 0.15;

pub(super) struct Ground {
    pub up: Vector,
    /// Zero for a plane that is too rough or too bare to count by itself.
    pub support: f32,
    /// It reaches farther than a room's floor.
    pub is_wide: bool,
    pub plane: Plane,
}

impl Ground {
    /// Looks around `expected` and its opposite.
    pub fn find(sample: &Scan, expected: &Vector) -> Option<Self> {
        Self::within(sample, expected, STEEPEST)
    }

    /// A floor under the sensor that is level with `expected`, whatever larger plane there is.
    pub fn level_with(sample: &Scan, expected: &Vector) -> Option<Self> {
        let is_floor = |it: &Self| it.support > FAIR_SUPPORT && it.plane.offset > 0.0;
        Self::within(sample, expected, LEVEL).filter(is_floor)
    }

    /// Ground that is far from square to `expected`, as for a lidar on its side.
    pub fn aside(sample: &Scan, expected: &Vector) -> Option<Self> {
        let across = super::leveling(expected).inverse();
        let found =
            [Vector::x(), Vector::y()].map(|axis| Self::within(sample, &(across * axis), 0.5));
        let is_underfoot = |it: &Self| {
            it.support > PLAIN_SUPPORT
                && (0.15..HIGHEST).contains(&it.plane.offset.abs())
                && it.surrounds(sample)
        };
        let best = found
            .into_iter()
            .flatten()
            .filter(is_underfoot)
            .max_by(|a, b| a.support.total_cmp(&b.support))?;
        let up = best.plane.normal.cast() * f64::from(best.plane.offset.signum());
        Some(Self { up, ..best })
    }

    /// Whether it lies all around the sensor. A wall does not: it ends at the floor.
    pub fn surrounds(&self, sample: &Scan) -> bool {
        let to_plane = super::leveling(&self.plane.normal.cast()).cast::<f32>();
        let mut sectors = 0u16;
        for point in points(sample).filter(|&point| self.plane.height(point.into()).abs() < CLEAR) {
            let place = (to_plane * point).xy();
            let sector = ((place.y.atan2(place.x) / TAU + 0.5) * 16.0) as u32 % 16;
            sectors |= u16::from(place.norm() > 4.0) << sector;
        }
        (sectors | sectors.rotate_left(1) | sectors.rotate_left(2)) == u16::MAX
    }

    /// `cone` is the cosine of the largest angle between its normal and `expected`.
    fn within(sample: &Scan, expected: &Vector, cone: f32) -> Option<Self> {
        let expected: Point = expected.cast();
        let (mut score, mut plane) = best_plane(sample, &expected, cone, &expected, 0)?;
        // Where ground is rare and the lidar leans, the best plane so far picks better rays.
        for round in 1..=3 {
            if score < 2.0 * PLAIN_SUPPORT * sample.len() as f32 {
                (score, plane) = best_plane(sample, &expected, cone, &plane.normal, round)
                    .filter(|again| again.0 > score)
                    .unwrap_or((score, plane));
            }
        }
        for thickness in [2.0, 1.5, 1.0].map(|factor| factor * THICKNESS) {
            let on_plane =
                points(sample).filter(|&point| plane.height(point.into()).abs() < thickness);
            let (fitted, [_, narrow, wide]) = Plane::fit(on_plane)?;
            // A sliver of a revolution leaves the roll about it open.
            if narrow < 0.2_f32.max(0.05 * wide) {
                return None;
            }
            plane = fitted.facing(&expected);
        }
        let sides = Sides::of(&plane, sample);
        let support = sides.score() / sample.len() as f32;
        // A plane through the sensor is the edge of its view. One through base_link is plain.
        if plane.normal.dot(&expected) <= cone
            || plane.offset.abs() < 0.3 && support < PLAIN_SUPPORT
        {
            return None;
        }
        let is_wide = is_wide(sample, &plane);
        // Ground is a thin layer. The lower edge of a heap of clutter is not, nor a cambered road.
        if sides.on < sides.beside || support < MIN_SUPPORT {
            return (is_wide && plane.offset > 0.0 && support > 0.0).then(|| Self {
                up: plane.normal.cast(),
                support: 0.0,
                is_wide,
                plane,
            });
        }
        let up = if is_upside_down(sample, &plane) {
            -plane.normal
        } else {
            plane.normal
        };
        Some(Self {
            up: up.cast(),
            support,
            is_wide,
            plane,
        })
    }
}

fn points(sample: &Scan) -> impl Iterator<Item = Point> + Clone {
    sample.points().map(Point::from)
}

/// Random sample consensus, for a plane with many points on it and few behind it.
fn best_plane(
    sample: &Scan,
    expected: &Point,
    cone: f32,
    guess: &Point,
    seed: u64,
) -> Option<(f32, Plane)> {
    let fifth = Some(sample.len() / 5).filter(|&fifth| fifth >= 10)?;
    // Even where ground is rare, the rays that point down the most end on it.
    let mut rays: Vec<_> = points(sample)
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
        .filter(|plane| plane.normal.dot(expected) > cone)
        .map(|plane| (Sides::of(&plane, sample).score(), plane));
    scored.max_by(|a, b| a.0.total_cmp(&b.0))
}

fn is_wide(sample: &Scan, plane: &Plane) -> bool {
    let is_far_on_plane =
        |&point: &Point| point.norm() > 12.0 && plane.height(point.into()).abs() < CLEAR;
    points(sample).filter(is_far_on_plane).count() > sample.len() / 200
}

/// Whether a plane overhead is the ground. To take a ceiling for ground is the worse mistake,
/// so the scene must be wider or deeper than a room, and show no floor.
fn is_upside_down(sample: &Scan, plane: &Plane) -> bool {
    let sides = Sides::of(plane, sample);
    let count = sample.len();
    // The origin may be the sensor, or base_link on the ground itself.
    let allowed_behind = if plane.offset < -0.5 {
        sides.below
    } else {
        sides.below / 2
    };
    if plane.offset > -0.15 || sides.above > allowed_behind + count as u32 / 100 {
        return false;
    }
    let mut depths: Vec<f32> = sample.points().map(|point| -plane.height(point)).collect();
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
    let far = points(sample).filter(|point| point.norm() > 25.0).count();
    (far > count / 200 || depths[count / 20] > 5.0) && !has_floor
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
        dispatch!(simd::level(), _simd => Self::count(*plane, points))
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
