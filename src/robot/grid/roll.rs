//! Shifts a square of cells.

/// Gives each cell what the one `by` from it had.
pub fn roll<T: Copy>(cells: &mut [T], side: usize, by: [isize; 2], empty: T) {
    if by == [0; 2] {
        return;
    }
    let shift = by[1] * side as isize + by[0];
    let (count, moved) = (cells.len(), shift.unsigned_abs().min(cells.len()));
    if shift > 0 {
        cells.copy_within(moved.., 0);
        cells[count - moved..].fill(empty);
    } else {
        cells.copy_within(..count - moved, moved);
        cells[..moved].fill(empty);
    }
    let columns = by[0].unsigned_abs();
    let wrapped = if by[0] > 0 {
        side - columns..side
    } else {
        0..columns
    };
    cells
        .chunks_mut(side)
        .for_each(|row| row[wrapped.clone()].fill(empty));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rolling_moves_every_cell_and_empties_the_new_ones() {
        const SIDE: isize = 5;
        for by in (-SIDE..=SIDE).flat_map(|x| (-SIDE..=SIDE).map(move |y| [x, y])) {
            let mut cells: Vec<_> = (0..SIDE * SIDE).map(Some).collect();
            roll(&mut cells, SIDE as usize, by, None);
            let expected = (0..SIDE * SIDE).map(|cell| {
                let (x, y) = (cell % SIDE + by[0], cell / SIDE + by[1]);
                [x, y]
                    .iter()
                    .all(|it| (0..SIDE).contains(it))
                    .then_some(y * SIDE + x)
            });
            assert!(expected.eq(cells), "{by:?}");
        }
    }
}
