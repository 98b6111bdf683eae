//! Cells whose ground is too high above that of a neighbor: the upper side of each step, and all
//! of a slope that is too steep.

use super::Limits;
use super::heights::millimeters;
use fearless_simd::i16x32;
use fearless_simd::prelude::*;

/// Steps are looked for within this many meters.
const REACH: f32 = 0.31;
/// This many cells of a row are judged at once.
const WIDTH: usize = 32;

pub struct Steps {
    side: usize,
    /// The lows, amid a margin of unseen cells.
    padded: Vec<i16>,
    stride: usize,
    margin: usize,
    /// Where some neighbors of the first cell are in that, and how much lower their ground may be.
    neighbors: Vec<(usize, i16)>,
    pub is_step: Vec<bool>,
}

impl Steps {
    pub fn new(side: usize, resolution: f32, limits: &Limits) -> Self {
        let margin = ((REACH / resolution) as usize).max(1);
        let stride = side.next_multiple_of(WIDTH) + 2 * margin;
        let place = |([x, y], rise): ([isize; 2], i16)| {
            let [x, y] = [x, y].map(|offset| margin.wrapping_add_signed(offset));
            (y * stride + x, rise)
        };
        Self {
            side,
            padded: vec![i16::MAX; stride * (side + 2 * margin)],
            stride,
            margin,
            neighbors: neighbors(margin, resolution, limits).map(place).collect(),
            is_step: vec![false; side * side],
        }
    }

    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, lows: &[i16], highs: &[i16]) {
        let (side, stride, margin) = (self.side, self.stride, self.margin);
        let rows = self.padded.chunks_mut(stride).skip(margin);
        for (padded, lows) in rows.zip(lows.chunks(side)) {
            padded[margin..][..side].copy_from_slice(lows);
        }
        let mut lowest = vec![[0; WIDTH]; side.div_ceil(WIDTH)];
        let rows = self.is_step.chunks_mut(side).zip(highs.chunks(side));
        for (y, (steps, highs)) in rows.enumerate() {
            for (block, (lowest, highs)) in lowest.iter_mut().zip(highs.chunks(WIDTH)).enumerate() {
                // Unseen cells are no steps, whatever is left here.
                if highs.first_chunk() == Some(&[i16::MIN; WIDTH]) {
                    continue;
                }
                let padded = &self.padded[y * stride + block * WIDTH..];
                let mut least = i16x32::splat(simd, i16::MAX);
                for &(place, rise) in &self.neighbors {
                    let lows = i16x32::from_slice(simd, &padded[place..place + WIDTH]);
                    least = least.min(lows.saturating_add(rise));
                }
                least.store_array(lowest);
            }
            for ((is_step, high), lowest) in steps.iter_mut().zip(highs).zip(lowest.as_flattened())
            {
                *is_step = high > lowest;
            }
        }
    }
}

/// The cell itself and those in eight directions: how many cells along x and y, and the rise allowed.
fn neighbors(
    farthest: usize,
    width: f32,
    limits: &Limits,
) -> impl Iterator<Item = ([isize; 2], i16)> {
    let directions = || (-1..=1).flat_map(|x| (-1..=1).map(move |y| [x, y]));
    let reaches =
        (1..=farthest as isize).flat_map(move |reach| directions().map(move |it| (reach, it)));
    reaches.filter_map(move |(reach, direction): (isize, [isize; 2])| {
        let [x, y] = direction.map(|part| part * reach);
        let run = ((x * x + y * y) as f32).sqrt() * width;
        // Two points may be farther apart than their cells' middles.
        let rise = millimeters(limits.rise(run + 0.8 * width));
        (reach == 1 || run > 0.0 && run <= REACH).then_some(([x, y], rise))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn agrees_with_looking_at_each_neighbor_of_each_cell() {
        let rng = &mut rand_pcg::Pcg64::seed_from_u64(0);
        let limits = Limits {
            height: 2.0,
            step: 0.1,
            grade: 0.47,
        };
        for (side, width) in [(1, 0.1), (3, 0.02), (45, 0.1), (64, 0.5)] {
            let mut height = |unseen| {
                if rng.random() {
                    rng.random_range(0..180)
                } else {
                    unseen
                }
            };
            let [lows, highs] = [i16::MAX, i16::MIN]
                .map(|unseen| Vec::from_iter((0..side * side).map(|_| height(unseen))));
            let mut steps = Steps::new(side, width, &limits);
            let is_step = |cell: usize| {
                let inside =
                    |index: usize, by| index.checked_add_signed(by).filter(|&it| it < side);
                neighbors(steps.margin, width, &limits).any(|([x, y], rise)| {
                    (inside(cell % side, x).zip(inside(cell / side, y)))
                        .is_some_and(|(x, y)| highs[cell] > lows[y * side + x].saturating_add(rise))
                })
            };
            let expected = Vec::from_iter((0..side * side).map(is_step));
            for (_, level) in instruction_sets() {
                dispatch!(level, simd => steps.find(simd, &lows, &highs));
                assert_eq!(steps.is_step, expected);
            }
        }
    }
}
