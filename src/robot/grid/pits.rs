//! Holes and drops, which show only as rays that pass below the ground beside them.
//!
//! From afar, a ramp down looks the same. Its cells are freed once steeper rays have felt their way down it.

use super::Limits;
use super::cells::{Cells, Cover};
use super::heights::{meters, millimeters};
use super::profile::{BEND, Spot};
use super::rays::{Rays, SECTORS, bearing, sector};
use nalgebra::Vector3;
use std::ops::Range;

/// In meters: how much of a pit is blocked behind its edge, and how far back that edge is looked for.
const RIM: f32 = 1.0;
const LOOK_BACK: f32 = 6.0;

/// One bearing through the map.
pub struct Line<'a> {
    pub limits: &'a Limits,
    eye: Vector3<f32>,
    bearing: [f32; 2],
    /// The ranges at which it crosses known pits.
    pitted: Range<f32>,
}

pub fn by_sector(pits: &[u32], cells: &Cells, rays: &Rays) -> Vec<Range<f32>> {
    let mut pitted = vec![f32::MAX..f32::MIN; SECTORS];
    for &cell in pits {
        let [x, y] = [0, 1].map(|axis| cells.middle(cell as usize)[axis] - rays.eye[axis]);
        let (range, own) = ((x * x + y * y).sqrt(), sector(x, y) + SECTORS);
        let reach = ((cells.resolution as f32 * 90.0 / range) as usize).min(SECTORS / 2);
        for sector in own - reach..=own + reach {
            let ranges = &mut pitted[sector % SECTORS];
            *ranges = ranges.start.min(range)..ranges.end.max(range);
        }
    }
    pitted
}

impl<'a> Line<'a> {
    pub fn new(rays: &Rays, sector: usize, limits: &'a Limits, pitted: Range<f32>) -> Self {
        Self {
            limits,
            eye: rays.eye,
            bearing: bearing(sector),
            pitted,
        }
    }

    #[inline(always)]
    pub fn cell(&self, cells: &Cells, range: f32) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| self.eye[axis] + range * self.bearing[axis]);
        cells.index(x, y)
    }

    /// Whether the ground falls away between two returns. The cells there learn what that shows.
    #[inline(always)]
    pub fn probe(
        &self,
        cells: &mut Cells,
        last: Spot,
        grade: f32,
        next: Spot,
        is_ground: bool,
    ) -> bool {
        let may_heal =
            is_ground && next.range > self.pitted.start - 0.2 && last.range < self.pitted.end + 0.2;
        // Before the first return, only the map knows the ground.
        (last.range == 0.0 || may_heal || self.dips(last, grade, next))
            && self.walk(cells, last, grade, next, is_ground)
    }

    #[inline(always)]
    fn dips(&self, from: Spot, grade: f32, to: Spot) -> bool {
        to.z < from.z + (grade.min(0.0) - BEND) * (to.range - from.range) - self.limits.step
    }

    /// The cells between two ranges, each with its own.
    fn cells(&self, cells: &Cells, ranges: Range<f32>) -> impl Iterator<Item = (f32, usize)> {
        let step = 0.7 * cells.resolution as f32;
        let places = (1..).map(move |count| ranges.start + count as f32 * step);
        (places.take_while(move |&range| range < ranges.end))
            .map_while(|range| Some((range, self.cell(cells, range)?)))
    }

    /// Goes over the ground that earlier scans have seen between the two.
    fn walk(&self, cells: &mut Cells, last: Spot, grade: f32, next: Spot, is_ground: bool) -> bool {
        let mut edge = (last.range > 0.0).then_some(last);
        // The last cells may hold the very wall that the ray has met.
        let end = next.range - 1.5 * cells.resolution as f32;
        // Where no pit is known, only the last ground before the return matters.
        let near = (end - 0.3).max(last.range);
        let is_seen = |(_, cell)| cells.ground(cell).is_some();
        let start = match edge {
            _ if self.pitted.is_empty() && self.cells(cells, near..end).any(is_seen) => near,
            Some(_) => last.range,
            None => (next.range - LOOK_BACK).max(0.0),
        };
        let mut gaps = Vec::new();
        let mut has_pits = false;
        for (range, cell) in self.cells(cells, start..end) {
            has_pits |= cells.cover(cell).is_pitted();
            if let Some(ground) = cells.ground(cell) {
                let seen = Spot {
                    range,
                    z: meters(ground.low),
                };
                gaps.extend(
                    edge.replace(seen)
                        .filter(|_| std::mem::take(&mut has_pits))
                        .map(|edge| (edge, seen)),
                );
            }
        }
        let Some(edge) = edge else {
            return false;
        };
        let falls_away = self.dips(edge, grade, next);
        if falls_away {
            self.dig(cells, edge, grade, next);
        } else if is_ground && next.range > self.pitted.start - 0.2 {
            gaps.push((edge, next));
        }
        gaps.into_iter()
            .for_each(|(from, to)| self.heal(cells, from, grade, to));
        falls_away
    }

    /// Blocks the cells from where the ray to `bottom` sinks below the ground of `edge`.
    fn dig(&self, cells: &mut Cells, edge: Spot, grade: f32, bottom: Spot) {
        let eye = Spot {
            range: 0.0,
            z: self.eye.z,
        };
        let mut rim_end = f32::MAX;
        for (range, cell) in self
            .cells(cells, edge.range..bottom.range)
            .collect::<Vec<_>>()
        {
            let z = eye.toward(bottom, range);
            let is_below = z < edge.z + grade.min(0.0) * (range - edge.range);
            rim_end = if is_below {
                rim_end.min(range + RIM)
            } else {
                rim_end
            };
            let cover = if is_below && range < rim_end {
                Cover::Pit
            } else {
                Cover::Doubtful
            };
            cells.dig(cell, cover, millimeters(z));
        }
    }

    /// Frees the cells between two places of ground, unless a ray has passed well below the first.
    fn heal(&self, cells: &mut Cells, from: Spot, grade: f32, to: Spot) {
        let between: Vec<_> = self.cells(cells, from.range..to.range).collect();
        let is_hollow = |&(range, cell): &(f32, usize)| {
            meters(cells.lowest_ray(cell))
                < from.z + grade.min(0.0) * (range - from.range) - self.limits.step
        };
        let is_even =
            !self.dips(from, grade, to) && to.z - from.z < self.limits.rise(to.range - from.range);
        if is_even && !between.iter().any(is_hollow) {
            between.into_iter().for_each(|(_, cell)| cells.heal(cell));
        }
    }
}
