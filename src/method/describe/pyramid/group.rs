//! Finds the distinct keys among many, in sorted order.

use crate::method::simd::{LANES, padded, refill, store_some};
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

#[derive(Default)]
pub struct Grouper {
    /// Open addressing. An entry is `key << 32 | id`, with ids from 1 in order of appearance.
    table: Vec<u64>,
    entries: Vec<u64>,
    scratch: Vec<u64>,
    rank: Vec<u32>,
    runs: Vec<u32>,
}

impl Grouper {
    /// Fills `distinct` with the sorted keys, and replaces each key by its index there.
    #[inline(always)]
    pub fn group<S: Simd>(&mut self, simd: S, keys: &mut [u32], distinct: &mut Vec<u32>) {
        // Neighboring points mostly share their key, so each run of equal ones is looked up once.
        let mut runs = std::mem::take(&mut self.runs);
        runs.resize(runs.len().max(keys.len() + 2 * LANES + 1), 0);
        let (mut count, zero) = (0, u32x16::splat(simd, 0));
        let mut before = u32x16::splat(simd, keys.first().map_or(0, |key| !key));
        for keys in keys.chunks_mut(LANES) {
            let own = u32x16::load_array(simd, padded(keys, keys[keys.len() - 1]));
            let begins = own.simd_ne(before.slide::<{ LANES - 1 }>(own));
            own.compress(begins)
                .store_slice(&mut runs[count + 1..][..LANES]);
            let mut numbers = begins.select(zero + 1, zero);
            numbers += numbers.shift_elements_right::<1>(0);
            numbers += numbers.shift_elements_right::<2>(0);
            numbers += numbers.shift_elements_right::<4>(0);
            numbers += numbers.shift_elements_right::<8>(0);
            store_some(keys, (numbers + count as u32).to_array());
            (count, before) = (count + begins.to_bitmask().count_ones() as usize, own);
        }
        self.rank(&mut runs[1..=count], distinct);
        keys.iter_mut().for_each(|run| *run = runs[*run as usize]);
        self.runs = runs;
    }

    fn rank(&mut self, keys: &mut [u32], distinct: &mut Vec<u32>) {
        // Consecutive scans are alike, so the last one's size is a good guess.
        self.number(keys, distinct.len().min(keys.len()));
        self.sort_entries();
        self.rank.resize(self.entries.len(), 0);
        distinct.clear();
        distinct.extend(self.entries[1..].iter().map(|entry| (entry >> 32) as u32));
        for (rank, &entry) in self.entries[1..].iter().enumerate() {
            self.rank[entry as u32 as usize] = rank as u32;
        }
        keys.iter_mut().for_each(|id| *id = self.rank[*id as usize]);
    }

    /// Replaces each key by a number from 1, in order of appearance, and returns the last of those.
    pub fn number(&mut self, keys: &mut [u32], expected: usize) -> usize {
        self.entries.clear();
        self.entries.push(0);
        self.table.clear();
        for batch in keys.chunks_mut(2048) {
            self.make_room(expected.max(self.entries.len()), batch.len());
            self.number_some(batch);
        }
        self.entries.len() - 1
    }

    fn make_room(&mut self, held: usize, more: usize) {
        if self.table.len() < 2 * (held + more) {
            refill(
                &mut self.table,
                (5 * (held + more) / 2).next_power_of_two(),
                0,
            );
            for &entry in &self.entries[1..] {
                let slot = slot_of(&self.table, (entry >> 32) as u32);
                self.table[slot] = entry;
            }
        }
    }

    /// Whether a key is new is unpredictable, so nothing here branches on it.
    fn number_some(&mut self, keys: &mut [u32]) {
        let mut next = self.entries.len();
        self.entries.resize(next + keys.len(), 0);
        let (table, entries) = (&mut self.table[..], &mut self.entries[..]);
        for key in keys {
            let slot = slot_of(table, *key);
            let (found, fresh) = (table[slot], u64::from(*key) << 32 | next as u64);
            let entry = std::hint::select_unpredictable(found == 0, fresh, found);
            table[slot] = entry;
            entries[next] = fresh;
            next += usize::from(found == 0);
            *key = entry as u32;
        }
        self.entries.truncate(next);
    }

    /// A stable radix sort, which leaves the zero entry first.
    fn sort_entries(&mut self) {
        const BITS: usize = 11;
        let digit = |entry: u64, pass: usize| (entry >> (32 + BITS * pass)) as usize % (1 << BITS);
        let mut starts = [[0u32; 1 << BITS]; 3];
        for &entry in &self.entries {
            (0..3).for_each(|pass| starts[pass][digit(entry, pass)] += 1);
        }
        self.scratch.resize(self.entries.len(), 0);
        for (pass, starts) in starts.iter_mut().enumerate() {
            starts
                .iter_mut()
                .fold(0, |total, start| total + std::mem::replace(start, total));
            for &entry in &self.entries {
                let start = &mut starts[digit(entry, pass)];
                self.scratch[*start as usize] = entry;
                *start += 1;
            }
            std::mem::swap(&mut self.entries, &mut self.scratch);
        }
    }
}

/// The slot that holds `key`, or the empty one where it belongs.
#[inline(always)]
fn slot_of(table: &[u64], key: u32) -> usize {
    let mask = table.len() - 1;
    let mut slot = (u64::from(key).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 36) as usize & mask;
    // One test for "taken, and by another key".
    while (table[slot] as u32).min((table[slot] >> 32) as u32 ^ key) != 0 {
        slot = (slot + 1) & mask;
    }
    slot
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn agrees_with_sorting() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let (mut grouper, mut distinct) = (Grouper::default(), Vec::new());
        for (count, largest) in [
            (0, 1),
            (5, 0),
            (40_000, u32::MAX),
            (9000, 300),
            (3, u32::MAX),
        ] {
            let mut keys: Vec<u32> = (0..count).map(|_| rng.random_range(0..=largest)).collect();
            keys.extend([0, u32::MAX].iter().take(count));
            let mut indices = keys.clone();
            fearless_simd::dispatch!(crate::method::simd::level(), simd => grouper.group(simd, &mut indices, &mut distinct));
            assert!(indices.iter().map(|&i| &distinct[i as usize]).eq(&keys));
            keys.sort_unstable();
            keys.dedup();
            assert_eq!(distinct, keys);
        }
    }
}
