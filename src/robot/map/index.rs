//! The number of each cell, by its place. Cells that lie together are found in the same few cache lines.

use rustc_hash::FxHashMap;

/// A chunk has 2 to this power cells along each edge.
const BITS: i32 = 3;
const CHUNK: usize = 1 << (3 * BITS);
pub const NO_CELL: u32 = u32::MAX;

#[derive(Default)]
pub struct Index {
    /// Where each chunk begins among the entries.
    chunks: FxHashMap<[i32; 3], usize>,
    pub entries: Vec<u32>,
}

#[inline(always)]
fn split(key: [i32; 3]) -> ([i32; 3], usize) {
    let within = key
        .iter()
        .fold(0, |place, part| place << BITS | part & ((1 << BITS) - 1));
    (key.map(|part| part >> BITS), within as usize)
}

impl Index {
    /// The place of a cell's entry, which is made if need be.
    #[inline(always)]
    pub fn entry(&mut self, key: [i32; 3]) -> usize {
        let (chunk, within) = split(key);
        match self.chunks.get(&chunk) {
            Some(start) => start + within,
            None => self.add(chunk) + within,
        }
    }

    #[cold]
    fn add(&mut self, chunk: [i32; 3]) -> usize {
        let start = self.entries.len();
        self.entries.resize(start + CHUNK, NO_CELL);
        self.chunks.insert(chunk, start);
        start
    }

    pub fn get(&self, key: [i32; 3]) -> Option<usize> {
        let (chunk, within) = split(key);
        Some(self.entries[self.chunks.get(&chunk)? + within])
            .filter(|&it| it != NO_CELL)
            .map(|it| it as usize)
    }
}
