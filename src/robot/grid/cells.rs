//! What is remembered of each cell, and whether that lets the robot through.

use super::heights::{Span, millimeters};
use super::marks::Marks;
use super::profile::Profile;
use super::rays::Rays;
use super::roll::Rolling;
use super::steps::Steps;
use super::{Grid, Limits};
use crate::method::level::Vector;
use crate::method::simd::{LANES, padded, set_bits, warm, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u8x16, u8x64, u32x16};
use nalgebra::Vector3;
use std::hint::select_unpredictable;

/// An obstacle that was seen this often takes as many scans to be cleared.
const MAX_EVIDENCE: u8 = 3;
/// Marks the evidence of the current scan's obstacles, until the others have been looked through.
const JUST_SEEN: u8 = 4;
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
    lows: Rolling<i16>,
    highs: Rolling<i16>,
    covers: Rolling<Cover>,
    /// Of the pitted cells.
    lowest_rays: Rolling<i16>,
    obstacles: Rolling<Span>,
    evidence: Rolling<u8>,
    pub marks: Marks,
    steps: Steps,
}

impl Cells {
    pub fn new(side: usize, resolution: f64, limits: Limits) -> Self {
        let (count, width) = (side * side, resolution as f32);
        Self {
            side,
            resolution,
            per_meter: width.recip(),
            limits,
            values: vec![Grid::UNKNOWN; count],
            first: [0; 2],
            base: 0.0,
            lows: Rolling::new(side, i16::MAX),
            highs: Rolling::new(side, i16::MIN),
            covers: Rolling::new(side, Cover::Unseen),
            lowest_rays: Rolling::new(side, i16::MAX),
            obstacles: Rolling::new(side, Span::EMPTY),
            evidence: Rolling::new(side, 0),
            marks: Marks::new(count),
            steps: Steps::new(side, width, &limits),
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

    /// The same for several places, and which are in the map.
    #[inline(always)]
    pub fn indices<S: Simd>(&self, [x, y]: [f32x16<S>; 2]) -> (u32x16<S>, mask32x16<S>) {
        let (x, y) = (x * self.per_meter, y * self.per_meter);
        let is_inside = x.min(y).simd_ge(0.0) & x.max(y).simd_lt(self.side as f32);
        (whole(y) * self.side as u32 + whole(x), is_inside)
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
        self.lows.roll(by);
        self.highs.roll(by);
        self.covers.roll(by);
        self.lowest_rays.roll(by);
        self.obstacles.roll(by);
        self.evidence.roll(by);
        if (lidar.z - self.base).abs() > MAX_CLIMB {
            let climb = (lidar.z - self.base).round();
            self.base += climb;
            let spans = self
                .obstacles
                .iter_mut()
                .flat_map(|span| [&mut span.low, &mut span.high]);
            let heights = spans
                .chain(&mut *self.lows)
                .chain(&mut *self.highs)
                .chain(&mut *self.lowest_rays);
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
        match self.covers[cell].is_pitted() {
            true => self.lowest_rays[cell],
            false => i16::MAX,
        }
    }

    #[inline(always)]
    pub fn pitted<S: Simd>(&self, simd: S) -> Vec<u32> {
        those(simd, &self.covers, Cover::is_pitted)
    }

    /// A ray has passed over a cell, at height `z`, on its way into a pit.
    pub fn dig(&mut self, cell: usize, cover: Cover, z: i16) {
        if self.ground(cell).is_none() {
            self.lowest_rays[cell] = self.lowest_ray(cell).min(z);
            self.covers[cell] = self.covers[cell].max(cover);
        }
    }

    pub fn heal(&mut self, cell: usize) {
        if self.covers[cell].is_pitted() {
            self.covers[cell] = Cover::Ground;
        }
    }

    /// Takes in what the current scan has seen, and judges every cell.
    #[inline(always)]
    pub fn update<S: Simd>(&mut self, simd: S, rays: &Rays, profile: &Profile) {
        self.marks.add(simd, &rays.ends, profile, &self.limits);
        self.add_obstacles();
        self.clear_obstacles(simd, rays, profile);
        self.cover_gaps(simd, rays, profile);
        self.update_ground();
        self.steps.find(simd, &self.lows, &self.highs);
        self.clear_steps(simd, rays);

        let facts = self
            .covers
            .iter()
            .zip(&*self.evidence)
            .zip(&self.steps.is_step);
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
    fn add_obstacles(&mut self) {
        let slack = millimeters(self.limits.slack());
        let (obstacles, evidence) = (&mut *self.obstacles, &mut *self.evidence);
        let (taken, lows) = (self.marks.take_obstacles(), &*self.lows);
        let grounds = self.marks.ground();
        warm(obstacles);
        warm(evidence);
        warm(lows);
        for (cell, seen) in taken.into_iter().map(|(cell, seen)| (cell as usize, seen)) {
            // Which it is cannot be predicted, so nothing here branches on it.
            let is_level = (seen.high.saturating_sub(seen.low) <= slack)
                & (seen.high.abs_diff(lowest_near(lows, self.side, cell)) <= slack.unsigned_abs());
            // What seems ground in an obstacle's cell is as likely its foot.
            let (ground, obstacle) = (&mut grounds[cell], &mut obstacles[cell]);
            *ground = select_unpredictable(is_level, ground.join(seen), Span::EMPTY);
            *obstacle = select_unpredictable(is_level, *obstacle, obstacle.join(seen));
            let more = (evidence[cell] + 1).min(MAX_EVIDENCE) | JUST_SEEN;
            evidence[cell] = select_unpredictable(is_level, evidence[cell], more);
        }
    }

    /// Those that the current scan sees through, or finds level with the ground.
    #[inline(always)]
    fn clear_obstacles<S: Simd>(&mut self, simd: S, rays: &Rays, profile: &Profile) {
        let slack = i32::from(millimeters(self.limits.slack()));
        let unseen = those(simd, &self.evidence, |evidence| {
            (1..JUST_SEEN).contains(&evidence)
        });
        for cells in unseen.chunks(LANES) {
            let batch = padded(cells, 0);
            let places = rays.toward(self.middles(simd, batch));
            let [low, high] = Span::gather(simd, &self.obstacles, batch);
            let [_, seen] = Span::gather(simd, self.marks.ground(), batch);
            let (ground, _, is_known) = profile.gather(profile.places(&places));
            let is_level = high
                .simd_le(is_known.select(seen.max(ground), seen) + slack)
                .to_bitmask();
            // A ray along its top may just graze it, unless there is no more to it than that.
            let top = (high - low).simd_lt(60).select(high + 10, high - 30);
            let passes = rays.pass(&places, [low - 15, top]);
            let (obstacles, evidence) = (&mut *self.obstacles, &mut *self.evidence);
            for (lane, (&cell, passes)) in cells.iter().zip(passes).enumerate() {
                let (evidence, obstacle) =
                    (&mut evidence[cell as usize], &mut obstacles[cell as usize]);
                *evidence = (*evidence - u8::from(passes)) * u8::from(is_level >> lane & 1 == 0);
                *obstacle = select_unpredictable(*evidence == 0, Span::EMPTY, *obstacle);
            }
        }
        (self.evidence.iter_mut()).for_each(|evidence| *evidence &= !JUST_SEEN);
    }

    /// What was taken for raised ground may have been a shoe.
    #[inline(always)]
    fn clear_steps<S: Simd>(&mut self, simd: S, rays: &Rays) {
        for cells in those(simd, &self.steps.is_step, |is_step| is_step).chunks(LANES) {
            let batch = padded(cells, 0);
            let high = i32x16::load_array(simd, batch.map(|cell| self.highs[cell as usize].into()));
            let passes = rays.pass(
                &rays.toward(self.middles(simd, batch)),
                [high - 200, high + 10],
            );
            for (cell, passes) in cells.iter().map(|&cell| cell as usize).zip(passes) {
                if passes && self.marks.ground()[cell].is_empty() {
                    (self.lows[cell], self.highs[cell]) = (i16::MAX, i16::MIN);
                    self.steps.is_step[cell] = false;
                }
            }
        }
    }

    #[inline(always)]
    fn middles<S: Simd>(&self, simd: S, cells: [u32; LANES]) -> [f32x16<S>; 2] {
        let (cells, side) = (
            u32x16::load_array(simd, cells).to_float::<f32x16<S>>(),
            self.side as f32,
        );
        let y = ((cells + 0.5) / side).floor();
        [
            (cells - y * side + 0.5) * self.resolution as f32,
            (y + 0.5) * self.resolution as f32,
        ]
    }

    /// Gives the unseen cells the ground that runs on through them.
    #[inline(always)]
    fn cover_gaps<S: Simd>(&mut self, simd: S, rays: &Rays, profile: &Profile) {
        let (side, width) = (self.side, self.resolution as f32);
        let middles = f32x16::load_array(simd, std::array::from_fn(|lane| lane as f32 + 0.5));
        for (y, row) in self.covers.chunks_mut(side).enumerate() {
            let y = f32x16::splat(simd, (y as f32 + 0.5) * width);
            for (batch, covers) in row.chunks_mut(LANES).enumerate() {
                let bytes =
                    u8x16::load_array(simd, padded(covers, Cover::Ground).map(|it| it as u8));
                let unseen = bytes.simd_eq(Cover::Unseen as u8).to_bitmask();
                let places = rays.toward([(middles + (batch * LANES) as f32) * width, y]);
                if unseen != 0 && !profile.is_beyond_reach(&places) {
                    let (_, runs_on, _) = profile.gather(profile.places(&places));
                    set_bits(unseen & runs_on.to_bitmask())
                        .for_each(|lane| covers[lane] = Cover::Ground);
                }
            }
        }
    }

    #[inline(always)]
    fn update_ground(&mut self) {
        let known = self
            .lows
            .iter_mut()
            .zip(&mut *self.highs)
            .zip(&mut *self.covers);
        for (((low, high), cover), &seen) in known.zip(&*self.marks.ground()) {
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
            *cover = if is_seen { Cover::Ground } else { *cover };
        }
    }
}

/// The lowest ground that was seen in a cell or beside it.
#[inline(always)]
fn lowest_near(lows: &[i16], side: usize, cell: usize) -> i16 {
    let rows = [cell.wrapping_sub(side), cell, cell + side].into_iter();
    let near = rows.filter_map(|middle| lows.get(middle.checked_sub(1)?..)?.first_chunk());
    near.map(|&[a, b, c]| a.min(b).min(c))
        .fold(i16::MAX, i16::min)
}

/// The indices of the few entries that are wanted.
#[inline(always)]
fn those<S: Simd, T: Copy>(simd: S, entries: &[T], is_wanted: impl Fn(T) -> bool) -> Vec<u32> {
    let mut indices = Vec::with_capacity(entries.len() / 16);
    for (block, entries) in entries.chunks(64).enumerate() {
        let mut flags = [0; 64];
        match entries.first_chunk::<64>() {
            Some(whole) => (0..64).for_each(|index| flags[index] = is_wanted(whole[index]).into()),
            None => (flags.iter_mut().zip(entries))
                .for_each(|(flag, &entry)| *flag = is_wanted(entry).into()),
        }
        let flags = u8x64::load_array(simd, flags).simd_gt(0).to_bitmask();
        set_bits(flags).for_each(|index| indices.push((block * 64 + index) as u32));
    }
    indices
}
