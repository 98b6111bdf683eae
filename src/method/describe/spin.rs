//! Spin images of occupied cells, shared along each column.
//!
//! Every spin axis is vertical, so all cells of a column have the same rings of columns around
//! them. Those rings are summed once, and each cell's image is a window slid along the sums.

use super::pyramid::grid::{Column, NEAR, RING_ENDS, RINGS, WINDOW};
use super::pyramid::key::Key;
use super::pyramid::{ColumnOf, Grid, Level};
use crate::method::ids::Id;
use fearless_simd::prelude::*;
use fearless_simd::u8x32;

/// An image reaches this many layers below its cell, and has this many in all.
pub const BELOW: i32 = 3;
pub const LAYERS: usize = 8;

/// Occupied cells, counted ring after ring.
pub type SpinImage = [u8; RINGS * LAYERS];

/// The ring sums of the column that was asked about last.
#[derive(Default)]
pub struct RingSums<L> {
    column: Id<ColumnOf<L>>,
    first_layer: i32,
    sums: [[u8; WINDOW]; RINGS],
    /// The lowest cell within each ring's outer edge. The highest likewise, except that from the
    /// third ring on the two inner ones are left out, to show what stands above its surroundings.
    pub low: [f32; RINGS],
    pub high: [f32; RINGS],
}

impl<L: Level> RingSums<L> {
    /// Cells should come in ascending order, or nothing is shared.
    #[inline(always)]
    pub fn spin_image<S: Simd>(&mut self, simd: S, grid: &Grid<L>, cell: Id<L>) -> SpinImage {
        let column = grid.column_of[cell];
        let first_layer = (grid.keys[cell] % Key::LAYERS) as i32 - BELOW;
        let is_within = |window: i32| (first_layer - window) as usize <= WINDOW - LAYERS;
        if column != self.column || !is_within(self.first_layer) {
            self.column = column;
            if is_within(grid.usual_layer) {
                self.first_layer = grid.usual_layer;
                self.sum(simd, grid, |column| &column.usual);
            } else {
                self.first_layer = first_layer;
                self.sum(simd, grid, |column| {
                    column.window(&grid.occupancy, first_layer)
                });
            }
        }
        let start = (first_layer - self.first_layer) as usize;
        let mut image = SpinImage::default();
        for (ring, sums) in image.as_chunks_mut::<LAYERS>().0.iter_mut().zip(&self.sums) {
            ring.copy_from_slice(&sums[start..start + LAYERS]);
        }
        image
    }

    #[inline(always)]
    fn sum<'a, S: Simd>(
        &mut self,
        simd: S,
        grid: &'a Grid<L>,
        window: impl Fn(&'a Column) -> &'a [u8],
    ) {
        let columns = grid.columns.as_slice();
        let (mut low, mut high, mut start) = (f32::INFINITY, f32::NEG_INFINITY, 0);
        for (ring, &end) in RING_ENDS.iter().enumerate() {
            let mut sum = u8x32::splat(simd, 0);
            high = if start == NEAR {
                f32::NEG_INFINITY
            } else {
                high
            };
            for column in grid.around(self.column, start..end) {
                let column = &columns[column.index()];
                sum += u8x32::from_slice(simd, window(column));
                low = if low < column.low { low } else { column.low };
                high = if high > column.high {
                    high
                } else {
                    column.high
                };
            }
            sum.store_array(&mut self.sums[ring]);
            (self.low[ring], self.high[ring], start) = (low, high, end);
        }
    }
}
