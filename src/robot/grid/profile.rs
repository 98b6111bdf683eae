//! The ground along each bearing, as one scan shows it.

use super::Limits;
use super::cells::Cells;
use super::heights::millimeters;
use super::pits::{self, Line};
use super::rays::{Bearings, Ray, Rays, SECTORS};
use crate::method::simd::{LANES, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};

/// In meters, as the next two.
const RING_WIDTH: f32 = 0.25;
/// Too much could hide in a wider gap between two returns.
const MAX_GAP: f32 = 4.0;
/// The ground's grade is measured over at least this.
const BASELINE: f32 = 0.7;
/// How much the grade may change unseen between two returns.
pub const BEND: f32 = 0.03;

/// The ground in one ring of a sector: its height in the upper half of a word, and flags.
type Ground = i32;
/// It lies between returns from ground with nothing amiss.
const RUNS_ON: i32 = 1;
/// It does, or holds such a return. If not, its height is a guess.
const IS_KNOWN: i32 = 2;

/// A place on a bearing.
#[derive(Clone, Copy)]
pub struct Spot {
    pub range: f32,
    pub z: f32,
}

impl Spot {
    /// The height at a range, on the line to another.
    pub fn toward(self, other: Self, range: f32) -> f32 {
        self.z + (range - self.range) * self.grade_to(other)
    }

    fn grade_to(self, other: Self) -> f32 {
        (other.z - self.z) / (other.range - self.range).max(1e-3)
    }
}

pub struct Profile {
    rings: usize,
    /// By sector, then by ring.
    ground: Vec<Ground>,
    /// For each sector, the range up to which any of it runs on; and a batch to spare.
    reaches: Vec<f32>,
    fan: Vec<Ray>,
}

impl Profile {
    pub fn new(cells: &Cells) -> Self {
        // Enough to reach the corners.
        let rings = (0.75 * cells.side as f32 * cells.resolution as f32 / RING_WIDTH) as usize + 2;
        Self {
            rings,
            ground: vec![0; SECTORS * rings + LANES],
            reaches: vec![0.0; SECTORS + LANES],
            fan: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn places<S: Simd>(&self, bearings: &Bearings<S>) -> u32x16<S> {
        let rings = self.rings as u32;
        bearings.sector * rings + whole(bearings.range * RING_WIDTH.recip()).min(rings - 1)
    }

    /// The fields of the ground at some [`places`](Self::places).
    #[inline(always)]
    pub fn gather<S: Simd>(&self, places: u32x16<S>) -> (i32x16<S>, mask32x16<S>, mask32x16<S>) {
        let mut words = [0; LANES];
        for (word, place) in words.iter_mut().zip(places.to_array()) {
            *word = self.ground[place as usize];
        }
        let words = i32x16::load_array(places.simd, words);
        (
            words >> 16,
            (words & RUNS_ON).simd_gt(0),
            (words & IS_KNOWN).simd_gt(0),
        )
    }

    /// Whether the ground cannot run on through any of some places, which lie along a line.
    #[inline(always)]
    pub fn is_beyond_reach<S: Simd>(&self, places: &Bearings<S>) -> bool {
        let [a, .., b] = places.sector.to_array();
        let reaches = f32x16::from_slice(
            places.range.simd,
            &self.reaches[a.min(b) as usize..][..LANES],
        );
        (a.abs_diff(b) < LANES as u32) & reaches.simd_lt(places.range.reduce_min()).all_true()
    }

    /// Also tells the cells of banks and pits. `floor` is the ground's height under the lidar.
    #[inline(always)]
    pub fn survey<S: Simd>(
        &mut self,
        simd: S,
        rays: &Rays,
        cells: &mut Cells,
        limits: &Limits,
        floor: f32,
    ) {
        let pitted = pits::by_sector(&cells.pitted(simd), cells, rays);
        for (sector, pitted) in pitted.into_iter().enumerate() {
            let ground = &mut self.ground[sector * self.rings..][..self.rings + LANES];
            rays.fan(simd, sector, &mut self.fan);
            let line = Line::new(rays, sector, limits, pitted);
            self.reaches[sector] = follow(simd, &self.fan, &line, cells, floor, ground);
        }
    }
}

/// Follows the ground outward, from one return to the next. `ground` has a batch to spare.
/// Returns where it last runs on.
#[inline(always)]
fn follow<S: Simd>(
    simd: S,
    fan: &[Ray],
    line: &Line,
    cells: &mut Cells,
    floor: f32,
    ground: &mut [Ground],
) -> f32 {
    let (limits, start) = (
        line.limits,
        Spot {
            range: 0.0,
            z: floor,
        },
    );
    let (mut last, mut labeled, mut anchor, mut grade) = (start, start, start, 0.0f32);
    let (mut is_broken, mut filled, rings) = (false, 0, ground.len() - LANES);
    let mut reach = 0.0;
    let lanes = f32x16::load_array(simd, std::array::from_fn(|lane| lane as f32));
    for (
        index,
        &Ray {
            spot,
            slope,
            is_ground,
        },
    ) in fan.iter().enumerate()
    {
        let (run, rise) = (spot.range - last.range, spot.z - last.z);
        let is_first = last.range == 0.0;
        if run < 0.0 {
            is_broken |= !is_ground && rise > limits.slack() && rise < limits.height;
            continue;
        }
        // What lies in the ground's own plane is ground, whatever its label: a dock's rim looks like a deck.
        // A slope may level out anywhere before it.
        let climb = grade * (spot.range - labeled.range);
        let plane = labeled.z + (spot.z - labeled.z).max(climb.min(0.0)).min(climb.max(0.0));
        let is_level = (spot.z - plane).abs() < 0.7 * limits.slack();
        labeled = if is_ground { spot } else { labeled };
        let is_ground = is_ground || is_level && !is_broken;
        let falls_away =
            !is_broken && slope < 0.0 && line.probe(cells, last, grade, spot, is_ground);
        if !is_ground {
            is_broken = true;
            continue;
        }
        let is_steep = !is_first && rise > limits.rise(run + 0.05);
        if let Some(cell) = line.cell(cells, spot.range).filter(|_| is_steep) {
            cells.marks.block(cell, millimeters(spot.z));
        }
        let runs_on = !(is_first || is_broken || is_steep || falls_away)
            && run < MAX_GAP
            && (run < 0.3 || !lacks_beam(fan, index));
        // Up to the ring that it is in, which the next return decides.
        let end = ((spot.range / RING_WIDTH) as usize).min(rings);
        let step = last.grade_to(spot).clamp(-limits.grade, limits.grade) * RING_WIDTH;
        let from = last.z + step * (filled as f32 + 0.5 - last.range / RING_WIDTH);
        // Over a drop, what is in the way stands on the upper level.
        let (from, step) = if falls_away {
            (last.z, 0.0)
        } else {
            (from, step)
        };
        // What a batch writes too far is written again later.
        let mut first = filled;
        loop {
            let z = (lanes + (first - filled) as f32) * step + from;
            let z: i32x16<S> = (z * 1e3).max_precise(-32e3).min(32e3).to_int();
            (z << 16 | (i32::from(runs_on) * (RUNS_ON | IS_KNOWN)))
                .store_slice(&mut ground[first..][..LANES]);
            first += LANES;
            if first >= end {
                break;
            }
        }
        if !runs_on && !is_first && filled < end {
            end_run(&mut ground[..rings], last);
        }
        reach = if runs_on { spot.range } else { reach };
        (last, is_broken, filled) = (spot, false, end);
        if falls_away {
            anchor = spot;
        } else if spot.range > anchor.range + BASELINE {
            (grade, anchor) = (
                anchor.grade_to(spot).clamp(-limits.grade, limits.grade),
                spot,
            );
        }
    }
    ground[filled..rings].fill(i32::from(millimeters(last.z)) << 16);
    if last.range > 0.0 {
        end_run(&mut ground[..rings], last);
    }
    reach
}

/// The ring of a run's last return reaches past it.
#[inline(always)]
fn end_run(ground: &mut [Ground], last: Spot) {
    if let Some(ground) = ground.get_mut((last.range / RING_WIDTH) as usize) {
        *ground = i32::from(millimeters(last.z)) << 16 | IS_KNOWN;
    }
}

/// Whether a return is so far above the one before that a beam between them has found nothing.
fn lacks_beam(fan: &[Ray], index: usize) -> bool {
    let gap = |upper: usize| Some(fan.get(upper)?.slope - fan.get(upper.checked_sub(1)?)?.slope);
    let usual = [index - 1, index + 1]
        .into_iter()
        .filter_map(gap)
        .fold(0.0, f32::max);
    // Dense lidars lose single returns all the time.
    gap(index).is_some_and(|gap| gap > (1.7 * usual).max(0.025))
}
