//! A square of cells that shifts without being copied.

use std::ops::{Deref, DerefMut};

/// Row after row, they are a window that slides along a longer buffer.
pub struct Rolling<T> {
    buffer: Vec<T>,
    start: usize,
    side: usize,
    empty: T,
}

impl<T: Copy> Rolling<T> {
    pub fn new(side: usize, empty: T) -> Self {
        let margin = side * side / 4;
        Self {
            buffer: vec![empty; side * side + 2 * margin],
            start: margin,
            side,
            empty,
        }
    }

    /// Gives each cell what the one `by` from it had.
    pub fn roll(&mut self, by: [isize; 2]) {
        let (side, count, empty) = (self.side, self.len(), self.empty);
        let shift = by[1] * side as isize + by[0];
        let moved = shift.unsigned_abs().min(count);
        let (kept, fresh, to) = match shift > 0 {
            true => (moved..count, count - moved..count, 0),
            false => (0..count - moved, 0..moved, moved),
        };
        let room = self.buffer.len() - count;
        self.start = match self.start.checked_add_signed(shift) {
            Some(start) if start <= room => start,
            _ => {
                let kept = self.start + kept.start..self.start + kept.end;
                self.buffer.copy_within(kept, room / 2 + to);
                room / 2
            }
        };
        self[fresh].fill(empty);
        let columns = by[0].unsigned_abs();
        let wrapped = match by[0] > 0 {
            true => side - columns..side,
            false => 0..columns,
        };
        (self.chunks_mut(side)).for_each(|row| row[wrapped.clone()].fill(empty));
    }
}

impl<T> Deref for Rolling<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.buffer[self.start..][..self.side * self.side]
    }
}

impl<T> DerefMut for Rolling<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[self.start..][..self.side * self.side]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rolling_moves_every_cell_and_empties_the_new_ones() {
        const SIDE: isize = 5;
        let mut cells = Rolling::new(SIDE as usize, None);
        for by in (-SIDE..=SIDE).flat_map(|x| (-SIDE..=SIDE).map(move |y| [x, y])) {
            (cells.iter_mut().zip(0..)).for_each(|(cell, number)| *cell = Some(number));
            cells.roll(by);
            let expected = (0..SIDE * SIDE).map(|cell| {
                let (x, y) = (cell % SIDE + by[0], cell / SIDE + by[1]);
                [x, y]
                    .iter()
                    .all(|it| (0..SIDE).contains(it))
                    .then_some(y * SIDE + x)
            });
            assert!(expected.eq(cells.iter().copied()), "{by:?}");
        }
    }
}
