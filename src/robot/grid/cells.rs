//! What is remembered of each cell, and whether that lets the robot through.

use super::heights::{Span, millimeters};
use super::profile::Profile;
use super::rays::Rays;
use super::roll::roll;
use super::{Grid, Limits};
use crate::method::level::Vector;
use nalgebra::Vector3;

const GROUND: usize = 0;
const OBSTACLE: usize = 1;
/// An obstacle that was seen this often takes as many scans to be cleared.
const MAX_EVIDENCE: u8 = 3;
/// Steps are looked for within this many meters.
const STEP_REACH: f32 = 0.31;
/// In meters. Heights count from a base that stays this near the lidar, so that they fit their words.
const MAX_CLIMB: f64 = 4.0;

/// What is known of a cell's ground.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Unseen,
    /// It was seen, or lies between ground that was.
    Ground,
    /// It is on the way to a pit, or behind its rim.
    Doubtful,
    Pit,
}

impl Cover {
    #[inline(always)]
    pub fn is_pitted(self) -> bool {
        self > Self::Ground
    }
}

/// Each list has an entry for each cell, row after row.
pub struct Cells {
    pub side: usize,
    pub resolution: f64,
    per_meter: f32,
    pub values: Vec<i8>,
    limits: Limits,
    /// The first cell's place among all, and the height from which the others count.
    first: [i64; 2],
    base: f64,
    /// Of the ground that was seen.
    lows: Vec<i16>,
    highs: Vec<i16>,
    covers: Vec<Cover>,
    /// Of the pitted cells.
    lowest_rays: Vec<i16>,
    obstacles: Vec<Span>,
    evidence: Vec<u8>,
    /// What the current scan has of ground and of obstacles.
    seen: [Vec<Span>; 2],
    /// Some neighbors: how many cells along x and y, and how much lower their ground may be.
    neighbors: Vec<([isize; 2], i16)>,
    is_step: Vec<bool>,
}

impl Cells {
    pub fn new(side: usize, resolution: f64, limits: Limits) -> Self {
        let (count, width) = (side * side, resolution as f32);
        let directions = (-1..=1).flat_map(|x| (-1..=1).map(move |y| [x, y]));
        let reaches = (1..=((STEP_REACH / width) as isize).max(1)).rev();
        let offsets = reaches.flat_map(|reach| {
            directions
                .clone()
                .map(move |it: [isize; 2]| (reach, it.map(|part| part * reach)))
        });
        let neighbor = |(reach, [x, y]): (isize, [isize; 2])| {
            let run = ((x * x + y * y) as f32).sqrt() * width;
            // Two points may be farther apart than their cells' middles.
            let rise = millimeters(limits.rise(run + 0.8 * width));
            (reach == 1 || run > 0.0 && run <= STEP_REACH).then_some(([x, y], rise))
        };
        Self {
            side,
            resolution,
            per_meter: width.recip(),
            limits,
            values: vec![Grid::UNKNOWN; count],
            first: [0; 2],
            base: 0.0,
            lows: vec![i16::MAX; count],
            highs: vec![i16::MIN; count],
            covers: vec![Cover::Unseen; count],
            lowest_rays: vec![i16::MAX; count],
            obstacles: vec![Span::EMPTY; count],
            evidence: vec![0; count],
            seen: [(); 2].map(|()| vec![Span::EMPTY; count + 1]),
            neighbors: offsets.filter_map(neighbor).collect(),
            is_step: vec![false; count],
        }
    }

    /// Of the first cell, in the poses' frame. Places in the map count from there.
    pub fn corner(&self) -> [f64; 2] {
        self.first.map(|cells| cells as f64 * self.resolution)
    }

    #[inline(always)]
    pub fn index(&self, x: f32, y: f32) -> Option<usize> {
        let [x, y] = [x, y].map(|meters| meters * self.per_meter);
        let inside = 0.0..self.side as f32;
        (inside.contains(&x) && inside.contains(&y))
            .then(|| y as u16 as usize * self.side + x as u16 as usize)
    }

    #[inline(always)]
    pub fn middle(&self, cell: usize) -> [f32; 2] {
        let (cell, side) = (cell as u32, self.side as u32);
        [cell % side, cell / side].map(|index| (index as f32 + 0.5) * self.resolution as f32)
    }

    /// Rolls the map until the lidar is in its middle cell, and returns the lidar's place in it.
    pub fn center_on(&mut self, lidar: &Vector) -> Vector3<f32> {
        let first = [lidar.x, lidar.y]
            .map(|meters| (meters / self.resolution).floor() as i64 - self.side as i64 / 2);
        let by = [0, 1].map(|axis| {
            first[axis]
                .saturating_sub(self.first[axis])
                .clamp(-(self.side as i64), self.side as i64) as isize
        });
        self.first = first;
        roll(&mut self.lows, self.side, by, i16::MAX);
        roll(&mut self.highs, self.side, by, i16::MIN);
        roll(&mut self.covers, self.side, by, Cover::Unseen);
        roll(&mut self.lowest_rays, self.side, by, i16::MAX);
        roll(&mut self.obstacles, self.side, by, Span::EMPTY);
        roll(&mut self.evidence, self.side, by, 0);
        if (lidar.z - self.base).abs() > MAX_CLIMB {
            let climb = (lidar.z - self.base).round();
            self.base += climb;
            let spans = self
                .obstacles
                .iter_mut()
                .flat_map(|span| [&mut span.low, &mut span.high]);
            let heights = spans
                .chain(&mut self.lows)
                .chain(&mut self.highs)
                .chain(&mut self.lowest_rays);
            for z in heights.filter(|z| ![i16::MIN, i16::MAX].contains(z)) {
                *z = (f64::from(*z) - 1e3 * climb).clamp(-32e3, 32e3) as i16;
            }
        }
        let [x, y] = self.corner();
        (lidar - Vector::new(x, y, self.base)).cast()
    }

    /// The heights of the ground that earlier scans saw there.
    #[inline(always)]
    pub fn ground(&self, cell: usize) -> Option<Span> {
        Some(Span {
            low: self.lows[cell],
            high: self.highs[cell],
        })
        .filter(|span| !span.is_empty())
    }

    #[inline(always)]
    pub fn cover(&self, cell: usize) -> Cover {
        self.covers[cell]
    }

    pub fn lowest_ray(&self, cell: usize) -> i16 {
        self.lowest_rays[cell]
    }

    #[inline(always)]
    pub fn pitted(&self) -> Vec<usize> {
        those(&self.covers, |cover| cover.is_pitted())
    }

    /// A ray has passed over a cell, at height `z`, on its way into a pit.
    pub fn dig(&mut self, cell: usize, cover: Cover, z: i16) {
        if self.ground(cell).is_none() {
            self.covers[cell] = self.covers[cell].max(cover);
            self.lowest_rays[cell] = self.lowest_rays[cell].min(z);
        }
    }

    pub fn heal(&mut self, cell: usize) {
        if self.covers[cell].is_pitted() {
            (self.covers[cell], self.lowest_rays[cell]) = (Cover::Ground, i16::MAX);
        }
    }

    /// The current scan has ground or an obstacle there. A cell past the last takes what does not count.
    #[inline(always)]
    pub fn see(&mut self, cell: usize, is_obstacle: bool, span: Span) {
        let seen = &mut self.seen[usize::from(is_obstacle)][cell.min(self.values.len())];
        *seen = seen.join(span);
    }

    /// Takes in what the current scan has seen, and judges every cell.
    #[inline(always)]
    pub fn update(&mut self, rays: &Rays, profile: &Profile) {
        self.update_obstacles(rays, profile);
        self.update_ground(profile);
        self.find_steps();
        // What was taken for raised ground may have been a shoe.
        for cell in those(&self.is_step, |&is_step| is_step) {
            let high = self.highs[cell];
            if self.seen[GROUND][cell].is_empty()
                && rays.pass(
                    self.middle(cell),
                    high.saturating_sub(200)..=high.saturating_add(10),
                )
            {
                (self.lows[cell], self.highs[cell], self.is_step[cell]) =
                    (i16::MAX, i16::MIN, false);
            }
        }
        self.seen[GROUND].fill(Span::EMPTY);

        let facts = self.covers.iter().zip(&self.evidence).zip(&self.is_step);
        for (value, ((&cover, &evidence), &is_step)) in self.values.iter_mut().zip(facts) {
            let open = if cover == Cover::Ground {
                Grid::FREE
            } else {
                Grid::UNKNOWN
            };
            *value = if (evidence > 0) | is_step | (cover == Cover::Pit) {
                Grid::BLOCKED
            } else {
                open
            };
        }
    }

    #[inline(always)]
    fn update_obstacles(&mut self, rays: &Rays, profile: &Profile) {
        let slack = millimeters(self.limits.slack());
        for cell in those(&self.evidence, |&evidence| evidence > 0) {
            if !self.seen[OBSTACLE][cell].is_empty() {
                continue;
            }
            let (Span { low, high }, ground) = (self.obstacles[cell], profile.of(cell));
            let level =
                self.seen[GROUND][cell]
                    .high
                    .max(if ground.is_known { ground.z } else { i16::MIN });
            // A ray along its top may just graze it, unless there is no more to it than that.
            let top = high.saturating_add(if high.saturating_sub(low) < 60 {
                10
            } else {
                -30
            });
            if high <= level.saturating_add(slack) {
                self.evidence[cell] = 0;
            } else if rays.pass(self.middle(cell), low.saturating_sub(15)..=top) {
                self.evidence[cell] -= 1;
            }
            if self.evidence[cell] == 0 {
                self.obstacles[cell] = Span::EMPTY;
            }
        }
        for cell in those(&self.seen[OBSTACLE][..self.values.len()], |span| {
            !span.is_empty()
        }) {
            let seen = std::mem::replace(&mut self.seen[OBSTACLE][cell], Span::EMPTY);
            if seen.high.saturating_sub(seen.low) <= slack && self.is_level(cell, seen.high, slack)
            {
                self.see(cell, false, seen);
                continue;
            }
            self.obstacles[cell] = self.obstacles[cell].join(seen);
            self.evidence[cell] = (self.evidence[cell] + 1).min(MAX_EVIDENCE);
            // That is as likely its foot.
            self.seen[GROUND][cell] = Span::EMPTY;
        }
    }

    /// Whether a height is that of the lowest ground that was seen in a cell or beside it.
    fn is_level(&self, cell: usize, z: i16, slack: i16) -> bool {
        let rows = [cell.wrapping_sub(self.side), cell, cell + self.side];
        let near = rows.into_iter().filter_map(|middle| {
            self.lows
                .get(middle.checked_sub(1)?..middle.checked_add(2)?)
        });
        near.flatten()
            .min()
            .is_some_and(|low| z.abs_diff(*low) <= slack.unsigned_abs())
    }

    #[inline(always)]
    fn update_ground(&mut self, profile: &Profile) {
        for (cover, ground) in self.covers.iter_mut().zip(profile.cells()) {
            *cover = (*cover).max(if ground.runs_on {
                Cover::Ground
            } else {
                Cover::Unseen
            });
        }
        let known = self
            .lows
            .iter_mut()
            .zip(&mut self.highs)
            .zip(self.covers.iter_mut().zip(&mut self.lowest_rays));
        for (((low, high), (cover, lowest_ray)), &seen) in known.zip(&self.seen[GROUND]) {
            // A span widens at once and narrows by halves: one ring after another climbs a curb's face.
            let next = Span {
                low: seen.low.min((*low >> 1) + (seen.low >> 1)),
                high: seen.high.max((*high >> 1) + (seen.high >> 1)),
            };
            let next = if *low > *high { seen } else { next };
            let is_seen = !seen.is_empty();
            (*low, *high) = (
                if is_seen { next.low } else { *low },
                if is_seen { next.high } else { *high },
            );
            (*cover, *lowest_ray) = (
                if is_seen { Cover::Ground } else { *cover },
                if is_seen { i16::MAX } else { *lowest_ray },
            );
        }
    }

    /// The upper side of each step, and all of a slope that is too steep.
    #[inline(always)]
    fn find_steps(&mut self) {
        let side = self.side as isize;
        let mut lowest = vec![i16::MAX; self.side];
        for (y, (steps, highs)) in (0..).zip(
            self.is_step
                .chunks_mut(self.side)
                .zip(self.highs.chunks(self.side)),
        ) {
            lowest.fill(i16::MAX);
            for &([dx, dy], rise) in self
                .neighbors
                .iter()
                .filter(|([dx, dy], _)| (0..side).contains(&(y + dy)) && dx.abs() < side)
            {
                let lows = &self.lows[((y + dy) * side) as usize..][dx.max(0) as usize..self.side];
                for (lowest, low) in lowest[(-dx).max(0) as usize..].iter_mut().zip(lows) {
                    *lowest = low.saturating_add(rise).min(*lowest);
                }
            }
            for ((is_step, high), lowest) in steps.iter_mut().zip(highs).zip(&lowest) {
                *is_step = high > lowest;
            }
        }
    }
}

/// The indices of the few entries that are wanted.
#[inline(always)]
fn those<T>(entries: &[T], is_wanted: impl Fn(&T) -> bool) -> Vec<usize> {
    const BLOCK: usize = 32;
    let mut indices = Vec::new();
    for (block, entries) in entries.chunks(BLOCK).enumerate() {
        let flag = |(index, entry)| u32::from(is_wanted(entry)) << index;
        let mut flags = entries
            .iter()
            .enumerate()
            .map(flag)
            .fold(0, |all, flag| all | flag);
        while flags != 0 {
            indices.push(block * BLOCK + flags.trailing_zeros() as usize);
            flags &= flags - 1;
        }
    }
    indices
}
