//! Each fast kernel against a slow, obvious one, on every instruction set and on degenerate scans.

mod context;
mod footing;
mod grain;
mod lens;
mod pyramid;
mod shape;

use super::pyramid::key::Key;
use super::pyramid::{ColumnOf, Grid, Level, Pyramid};
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::instruction_sets;
use crate::method::workers::Workers;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const WIDTH: f32 = 0.4;

/// Calls `check` with each scan and its pyramid. One pyramid serves them all, as it does in use.
fn for_each_scan(mut check: impl FnMut(&Workers, &Scan, &Pyramid, &mut Pcg64)) {
    // Volumes, a tower, a sheet, a line, one spot, and points spread past the grid's edges.
    let extents = [
        [3.0; 3],
        [9.0, 9.0, 2.0],
        [1.0, 1.0, 60.0],
        [8.0, 8.0, 0.0],
        [0.0, 50.0, 0.0],
        [0.0; 3],
        [500.0, 500.0, 120.0],
        [1.0, 0.8, 0.5],
    ];
    let (mut rng, mut pyramid) = (Pcg64::seed_from_u64(1), Pyramid::default());
    for (_, level) in instruction_sets() {
        let mut workers = Workers::default();
        workers.level = level;
        let sizes = extents.map(|extent| (extent, 900)).into_iter();
        for (extent, count) in sizes.chain([([1.0; 3], 0), ([1.0; 3], 1), ([1.0; 3], 17)]) {
            let shift: [f32; 3] = std::array::from_fn(|_| rng.random_range(-6.0..6.0));
            let mut point =
                |axis: usize| shift[axis] + rng.random_range(-extent[axis]..=extent[axis]);
            let mut scan: Scan = (0..count).map(|_| [0, 1, 2].map(&mut point)).collect();
            scan.push([f32::NAN; 3]);
            pyramid.voxelize(&workers, &scan, WIDTH, false, true);
            pyramid.stack(&workers, WIDTH, false);
            check(&workers, &scan, &pyramid, &mut rng);
        }
    }
}

/// Each column's x and y, in cells.
fn column_places<L: Level>(grid: &Grid<L>) -> impl Fn(Id<ColumnOf<L>>) -> [i32; 2] + use<L> {
    let mut places = vec![[0; 2]; grid.columns.len()];
    for (&key, column) in grid.keys.iter().zip(&*grid.column_of) {
        let [x, y, _] = Key::split(key);
        places[column.index()] = [x as i32, y as i32];
    }
    move |column| places[column.index()]
}

/// The ring that one column is in, seen from another.
fn ring([x, y]: [i32; 2], [u, v]: [i32; 2]) -> usize {
    f64::from(x - u).hypot(f64::from(y - v)).round() as usize
}

#[track_caller]
fn assert_near(what: &str, actual: f32, expected: f32) {
    let is_near = (actual - expected).abs() <= 1e-3 + 1e-4 * expected.abs();
    assert!(
        is_near || actual == expected,
        "{what} is {actual}, not {expected}"
    );
}
