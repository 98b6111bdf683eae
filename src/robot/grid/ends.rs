//! Where one scan's rays end in the map.

use crate::method::simd::LANES;
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask32x16, u32x16};

/// A cell shares a word with its role.
const CELL_BITS: u32 = 28;
/// Heights in millimeters that differ only in these bits are as good as the same.
const FINE_BITS: u32 = 4;

/// Of [`LANES`] rays.
pub struct Batch<S: Simd> {
    pub cell: u32x16<S>,
    pub role: u32x16<S>,
    /// In the profile.
    pub place: u32x16<S>,
    pub z: i32x16<S>,
}

#[derive(Default)]
pub struct Ends {
    /// Cells with their roles, places, and heights. Each has room for a batch after the last.
    lists: [Vec<u32>; 3],
    count: usize,
}

impl Ends {
    pub fn begin(&mut self, points: usize) {
        self.count = 0;
        (self.lists.iter_mut()).for_each(|list| list.resize(points + 2 * LANES, 0));
    }

    /// Adds the wanted ends, but not those that say the same as the next, as most of a dense scan's do.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, batch: Batch<S>, is_wanted: mask32x16<S>) {
        let none = u32x16::splat(batch.cell.simd, 0);
        let words = is_wanted.select(batch.cell | batch.role << CELL_BITS, none);
        let level = batch.z >> FINE_BITS;
        let is_repeated = words.simd_eq(words.shift_elements_left::<1>(0))
            & level.simd_eq(level.shift_elements_left::<1>(0));
        let is_kept = is_wanted & !is_repeated;
        for (list, values) in
            self.lists
                .iter_mut()
                .zip([words, batch.place, batch.z.cast_unsigned()])
        {
            values
                .compress(is_kept)
                .store_slice(&mut list[self.count..][..LANES]);
        }
        self.count += is_kept.to_bitmask().count_ones() as usize;
    }

    /// Fills up the last batch with ends of the first role.
    pub fn finish(&mut self) {
        (self.lists.iter_mut()).for_each(|list| list[self.count..][..LANES].fill(0));
    }

    pub fn batches(&self) -> usize {
        self.count.div_ceil(LANES)
    }

    #[inline(always)]
    pub fn batch<S: Simd>(&self, simd: S, index: usize) -> Batch<S> {
        let ([words, places, heights], lanes) = (&self.lists, index * LANES..(index + 1) * LANES);
        let words = u32x16::from_slice(simd, &words[lanes.clone()]);
        Batch {
            cell: words & ((1 << CELL_BITS) - 1),
            role: words >> CELL_BITS,
            place: u32x16::from_slice(simd, &places[lanes.clone()]),
            z: u32x16::from_slice(simd, &heights[lanes]).cast_signed(),
        }
    }
}
