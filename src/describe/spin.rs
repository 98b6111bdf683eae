//! Spin images of occupied cells, shared along each column.
//!
//! Every spin axis is vertical, so all cells of a column have the same rings of columns around
//! them. Those rings are summed once, and each cell's image is a window slid along the sums.

use super::grid::{Grid, Key, NEAR, RING_ENDS, RINGS, WINDOW};
use fearless_simd::{prelude::*, u8x32};

/// An image reaches this many layers below its cell, and has this many in all.
const BELOW: i32 = 3;
const LAYERS: usize = 8;

/// Occupied cells, counted ring after ring.
pub type SpinImage = [u8; RINGS * LAYERS];

/// The ring sums of the column that was asked about last.
#[derive(Default)]
pub struct RingSums {
    column: usize,
    first_layer: i32,
    sums: [[u8; WINDOW]; RINGS],
    /// The lowest cell within each ring's outer edge. The highest likewise, except that from the
    /// third ring on the two inner ones are left out, to show what stands above its surroundings.
    pub low: [f32; RINGS],
    pub high: [f32; RINGS],
}

impl RingSums {
    /// Cells should come in ascending order, or nothing is shared.
    #[inline(always)]
    pub fn spin_image<S: Simd>(&mut self, simd: S, grid: &Grid, cell: usize) -> SpinImage {
        let column = grid.column_of[cell] as usize;
        let first_layer = (grid.keys[cell] % Key::LAYERS) as i32 - BELOW;
        if column != self.column || (first_layer - self.first_layer) as usize > WINDOW - LAYERS {
            (self.column, self.first_layer) = (column, first_layer);
            self.sum(simd, grid);
        }
        let start = (first_layer - self.first_layer) as usize;
        let mut image = SpinImage::default();
        for (ring, sums) in image.as_chunks_mut::<LAYERS>().0.iter_mut().zip(&self.sums) {
            ring.copy_from_slice(&sums[start..start + LAYERS]);
        }
        image
    }

    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, grid: &Grid) {
        let (columns, occupancy, first_layer) =
            (&grid.columns[..], &grid.occupancy[..], self.first_layer);
        let (mut low, mut high, mut start) = (f32::INFINITY, f32::NEG_INFINITY, 0);
        for (ring, &end) in RING_ENDS.iter().enumerate() {
            let mut sum = u8x32::splat(simd, 0);
            high = if start == NEAR {
                f32::NEG_INFINITY
            } else {
                high
            };
            for column in grid.around(self.column, start..end) {
                let column = &columns[column];
                sum += u8x32::from_slice(simd, column.window(occupancy, first_layer));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        describe::{Pyramid, exact::*},
        scan::Scan,
        simd::{Workers, instruction_sets},
    };
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn shared_images_equal_the_kd_trees_over_the_same_cells() {
        let shape = SpinShape {
            rings: Bins {
                start: -0.5,
                width: 1.0,
                count: RINGS as u8,
            },
            layers: Bins {
                start: -0.5 - BELOW as f32,
                width: 1.0,
                count: LAYERS as u8,
            },
        };
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        let mut pyramid = Pyramid::default();
        // Volumes, a tower, a sheet, a line, one spot, and points spread to the grid's edges.
        let extents = [
            [3.0; 3],
            [9.0, 9.0, 2.0],
            [1.0, 1.0, 60.0],
            [8.0, 8.0, 0.0],
            [0.0, 50.0, 0.0],
            [0.0; 3],
            [500.0, 500.0, 120.0],
        ];
        for extent in extents {
            let scan: Scan = (0..1500)
                .map(|_| extent.map(|e| rng.random_range(-e..=e)))
                .collect();
            pyramid.build(&Workers::default(), &scan, 0.4, false);
            for grid in &pyramid.grids {
                let cells = grid
                    .keys
                    .iter()
                    .map(|&key| Key::split(key).map(|i| i as f32));
                let tree = Neighborhoods::new(cells.collect()).unwrap();
                for (_, level) in instruction_sets() {
                    let (mut sums, mut expected) = (RingSums::default(), vec![0.0; shape.bins()]);
                    for (cell, &center) in tree.points().iter().enumerate() {
                        tree.spin_image(&shape, center, &mut expected);
                        let image = dispatch!(level, simd => sums.spin_image(simd, grid, cell));
                        assert_eq!(image.map(f32::from), expected[..], "{extent:?}");
                    }
                }
            }
        }
    }
}
