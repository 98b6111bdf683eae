//! What one scan has in each cell: the heights of its ground, and of its obstacles.

use super::Limits;
use super::ends::{Batch, Ends};
use super::heights::{Span, millimeters};
use super::profile::Profile;
use super::roles::Role;
use super::runs::{BATCHES, Runs};
use crate::method::simd::warm;
use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, u32x16};

/// In millimeters. Lower rays pass under a vehicle.
const UNDERBODY: i32 = 450;
/// With this on top, the ray that has met a shoe passes through its place.
const OVER_SHOE: i32 = 50;

pub struct Marks {
    /// For each cell its ground, then for each its obstacles.
    spans: Vec<Span>,
    /// The cells that have obstacles, each once or more.
    blocked: Vec<u32>,
}

impl Marks {
    pub fn new(cells: usize) -> Self {
        Self {
            spans: vec![Span::EMPTY; 2 * cells],
            blocked: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn ground(&mut self) -> &mut [Span] {
        let cells = self.spans.len() / 2;
        &mut self.spans[..cells]
    }

    /// Removes the obstacles, and returns them with their cells.
    #[inline(always)]
    pub fn take_obstacles(&mut self) -> Vec<(u32, Span)> {
        let cells = self.spans.len() / 2;
        let (spans, mut count) = (&mut self.spans[cells..], 0);
        let mut taken = vec![(0, Span::EMPTY); self.blocked.len()];
        for cell in self.blocked.drain(..) {
            let span = std::mem::replace(&mut spans[cell as usize], Span::EMPTY);
            taken[count] = (cell, span);
            count += usize::from(!span.is_empty());
        }
        taken.truncate(count);
        taken
    }

    pub fn block(&mut self, cell: usize, z: i16) {
        let entry = self.spans.len() / 2 + cell;
        self.spans[entry] = self.spans[entry].join(Span::at(z));
        self.blocked.push(cell as u32);
    }

    /// Replaces the ground, and adds to the obstacles.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, ends: &Ends, profile: &Profile, limits: &Limits) {
        warm(&self.spans[self.spans.len() / 2..]);
        // Emptied only now, it is still in the cache when the points go in.
        self.ground().fill(Span::EMPTY);
        let (cells, mut runs) = ((self.spans.len() / 2) as u32, Runs::new());
        for start in (0..ends.batches()).step_by(BATCHES) {
            for index in (start..ends.batches()).take(BATCHES) {
                let (entries, low, high) = judge(ends.batch(simd, index), profile, limits, cells);
                // With the high inverted, two spans join by taking the least of each half.
                let spans = (low & 0xffff | !high << 16).cast_unsigned();
                runs.push(
                    (entries, spans),
                    2 * cells,
                    #[inline(always)]
                    |a, b| {
                        a.bitcast::<i16x32<S>>()
                            .min(b.bitcast::<i16x32<S>>())
                            .bitcast()
                    },
                );
            }
            let (spans, mut count) = (&mut self.spans[..], self.blocked.len());
            self.blocked.resize(count + runs.len(), 0);
            let blocked = &mut self.blocked[..];
            for (entry, span) in runs.drain() {
                spans[entry] = spans[entry].join(Span {
                    low: span as i16,
                    high: !(span >> 16) as i16,
                });
                blocked[count] = (entry as u32).wrapping_sub(cells);
                count += usize::from(entry as u32 >= cells);
            }
            self.blocked.truncate(count);
        }
    }
}

/// Each point's entry among the spans, or one past them all, and the heights that it adds there.
#[inline(always)]
fn judge<S: Simd>(
    Batch {
        cell,
        role,
        place,
        z,
    }: Batch<S>,
    profile: &Profile,
    limits: &Limits,
    cells: u32,
) -> (u32x16<S>, i32x16<S>, i32x16<S>) {
    let [slack, headroom] =
        [limits.slack(), limits.height].map(|meters| i32::from(millimeters(meters)));
    let (ground, runs_on, is_known) = profile.gather(place);
    let height = z - ground;
    let is_reflection = runs_on & height.simd_lt(-2 * slack);
    let is_level = is_known & height.simd_ge(-slack) & height.simd_le(slack);
    let blocks = role.simd_gt(Role::Ground as u32) & !is_level;
    let counts =
        role.simd_gt(Role::Ignored as u32) & !is_reflection & !(blocks & height.simd_ge(headroom));
    let entry = counts.select(
        blocks.select(cell + cells, cell),
        u32x16::splat(cell.simd, u32::MAX),
    );

    let is_walker = blocks & role.simd_eq(Role::Walker as u32);
    let is_vehicle = blocks & role.simd_eq(Role::Vehicle as u32);
    let low = is_walker.select(ground, is_vehicle.select(ground + UNDERBODY, z));
    (entry, low.min(z), is_walker.select(z + OVER_SHOE, z))
}
