//! Spin images of occupied cells, shared along each column.
//!
//! Every spin axis is vertical, so all cells of a column have the same rings of columns around
//! them. Those rings are summed once, and each cell's image is a window slid along the sums.

use super::pyramid::grid::{Column, RINGS, WINDOW, ring_of};
use super::pyramid::key::Key;
use super::pyramid::{ColumnOf, Grid, Level};
use crate::method::ids::Id;
use crate::method::simd::{least, most};
use fearless_simd::prelude::*;
use fearless_simd::u8x32;
use std::hint::select_unpredictable;

/// An image reaches this many layers below its cell, and has this many in all.
pub const BELOW: i32 = 3;
pub const LAYERS: usize = 8;

/// Occupied cells, counted ring after ring.
pub type SpinImage = [u8; RINGS * LAYERS];

/// The sums over the rings around one column.
#[derive(Clone, Copy, Default)]
pub struct RingSums {
    sums: [[u8; WINDOW]; RINGS],
    /// The lowest cell within each ring's outer edge. The highest likewise, except that from the
    /// third ring on the two inner ones are left out, to show what stands above its surroundings.
    pub low: [f32; RINGS],
    pub high: [f32; RINGS],
}

/// The ring sums that some cells need.
pub struct Spinner {
    sums: [RingSums; Self::CELLS],
    /// For each cell, which sums it reads, and from which of their layers.
    windows: [(u8, u8); Self::CELLS],
}

impl Spinner {
    pub const CELLS: usize = 128;

    /// Takes at most [`CELLS`](Self::CELLS) cells. They should ascend, or nothing is shared.
    #[inline(always)]
    pub fn sum<S: Simd, L: Level>(&mut self, simd: S, grid: &Grid<L>, cells: &[Id<L>]) {
        // Where a new column begins cannot be predicted, so they are listed first, without a branch.
        let mut needed = [(Id::default(), 0); Self::CELLS + 1];
        let (mut count, mut last) = (0, needed[0]);
        for (&cell, window) in cells.iter().zip(&mut self.windows) {
            let (column, first) = (
                grid.column_of[cell],
                (grid.keys[cell] % Key::LAYERS) as i32 - BELOW,
            );
            let is_within = |window: i32| (first - window) as usize <= WINDOW - LAYERS;
            let is_new = (column != last.0) | !is_within(last.1);
            let own = select_unpredictable(is_within(grid.usual_layer), grid.usual_layer, first);
            last = (column, select_unpredictable(is_new, own, last.1));
            count += usize::from(is_new);
            needed[count] = last;
            *window = (count as u8 - 1, (first - last.1) as u8);
        }
        for (&(column, first), sums) in needed[1..=count].iter().zip(&mut self.sums) {
            match first == grid.usual_layer {
                true => sums.sum(simd, grid, column, |column| &column.usual),
                false => sums.sum(simd, grid, column, |column| {
                    column.window(&grid.occupancy, first)
                }),
            }
        }
    }

    /// Of the cell with this index among them, as the next.
    #[inline(always)]
    pub fn rings(&self, cell: usize) -> &RingSums {
        let (sums, _) = self.windows[cell % Self::CELLS];
        &self.sums[usize::from(sums) % Self::CELLS]
    }

    #[inline(always)]
    pub fn image(&self, cell: usize) -> SpinImage {
        let (_, start) = self.windows[cell % Self::CELLS];
        let (rings, start) = (self.rings(cell), usize::from(start).min(WINDOW - LAYERS));
        let mut image = SpinImage::default();
        for (ring, sums) in image
            .as_chunks_mut::<LAYERS>()
            .0
            .iter_mut()
            .zip(&rings.sums)
        {
            ring.copy_from_slice(&sums[start..start + LAYERS]);
        }
        image
    }
}

impl Default for Spinner {
    fn default() -> Self {
        Self {
            sums: [RingSums::default(); Self::CELLS],
            windows: [(0, 0); Self::CELLS],
        }
    }
}

/// The ring of each column in the square around one.
const RING_OF: [[usize; SIDE]; SIDE] = {
    let (mut rings, mut place, middle) = ([[0; SIDE]; SIDE], 0, (SIDE / 2) as isize);
    while place < SIDE * SIDE {
        let (x, y) = (place / SIDE, place % SIDE);
        rings[x][y] = ring_of(x as isize - middle, y as isize - middle);
        place += 1;
    }
    rings
};
const SIDE: usize = 2 * RINGS - 1;

impl RingSums {
    #[inline(always)]
    fn sum<'a, S: Simd, L: Level>(
        &mut self,
        simd: S,
        grid: &'a Grid<L>,
        column: Id<ColumnOf<L>>,
        window: impl Fn(&'a Column) -> &'a [u8],
    ) {
        // Never reached, this bound spares each column a branch.
        let last = grid.columns.len() - 1;
        let columns = &grid.columns.as_slice()[..=last];
        let mut sums = [u8x32::splat(simd, 0); RINGS];
        let (mut low, mut high) = ([f32::INFINITY; RINGS], [f32::NEG_INFINITY; RINGS]);
        // Unrolled, the table of rings goes into the code.
        macro_rules! rows {
            ($($row:literal)*) => {$(
                for (other, ring) in grid.row_around::<SIDE>(column, $row).iter().zip(RING_OF[$row]) {
                    if ring < RINGS {
                        let other = &columns[other.index().min(last)];
                        sums[ring] += u8x32::from_slice(simd, window(other));
                        (low[ring], high[ring]) = (least(other.low, low[ring]), most(other.high, high[ring]));
                    }
                }
            )*};
        }
        rows!(0 1 2 3 4 5 6);
        for ring in 1..RINGS {
            low[ring] = least(low[ring], low[ring - 1]);
        }
        (high[1], high[3]) = (most(high[1], high[0]), most(high[3], high[2]));
        for (sums, kept) in sums.iter().zip(&mut self.sums) {
            sums.store_array(kept);
        }
        (self.low, self.high) = (low, high);
    }
}
