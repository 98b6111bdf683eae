//! Updates of a table, with those of neighboring points merged where they are for the same entry.

use crate::method::simd::LANES;
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

/// The updates of this many batches are held, and then applied in one loop that nothing interrupts.
pub const BATCHES: usize = 64;

pub struct Runs {
    entries: [u32; BATCHES * LANES],
    values: [u32; BATCHES * LANES],
    count: usize,
}

impl Runs {
    pub fn new() -> Self {
        Self {
            entries: [0; BATCHES * LANES],
            values: [0; BATCHES * LANES],
            count: 0,
        }
    }

    /// Adds a batch's updates for the entries below `end`. Merging a value in twice must do no harm.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        (entries, mut values): (u32x16<S>, u32x16<S>),
        end: u32,
        merge: impl Fn(u32x16<S>, u32x16<S>) -> u32x16<S>,
    ) {
        // The last of each run takes in the others.
        macro_rules! merge {
            ($($distance:literal)*) => {$(
                let is_same = entries.simd_eq(entries.rotate_elements_right::<$distance>());
                values = is_same.select(merge(values, values.rotate_elements_right::<$distance>()), values);
            )*};
        }
        merge!(1 2 4 8);
        let is_kept =
            entries.simd_lt(end) & !entries.simd_eq(entries.shift_elements_left::<1>(end));
        entries
            .compress(is_kept)
            .store_slice(&mut self.entries[self.count..][..LANES]);
        values
            .compress(is_kept)
            .store_slice(&mut self.values[self.count..][..LANES]);
        self.count += is_kept.to_bitmask().count_ones() as usize;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, u32)> {
        let entries = &self.entries[..std::mem::take(&mut self.count)];
        (entries.iter().zip(&self.values)).map(|(&entry, &value)| (entry as usize, value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_table_ends_up_as_if_each_point_had_updated_it() {
        let rng = &mut rand_pcg::Pcg64::seed_from_u64(0);
        for (_, level) in instruction_sets() {
            let (mut runs, mut entry) = (Runs::new(), 0);
            let (mut merged, mut plain) = ([u32::MAX; 200], [u32::MAX; 256]);
            for batch in 0..BATCHES {
                let entries: [u32; LANES] = std::array::from_fn(|_| {
                    entry = if rng.random_ratio(batch as u32, 64) {
                        rng.random_range(0..256)
                    } else {
                        entry
                    };
                    entry
                });
                let values: [u32; LANES] = rng.random();
                for (entry, value) in entries.into_iter().zip(values) {
                    plain[entry as usize] = plain[entry as usize].min(value);
                }
                dispatch!(level, simd => {
                    let updates = (u32x16::load_array(simd, entries), u32x16::load_array(simd, values));
                    runs.push(updates, 200, |a, b| a.min(b))
                });
            }
            runs.drain()
                .for_each(|(entry, value)| merged[entry] = merged[entry].min(value));
            assert_eq!(merged, plain[..200]);
        }
    }
}
