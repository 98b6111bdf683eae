use super::{WIDTH, assert_near, column_places, for_each_scan, ring};
use crate::method::describe::pyramid::grid::RING_ENDS;
use crate::method::describe::pyramid::key::Key;
use crate::method::describe::pyramid::moments::{STEPS, lane};
use crate::method::describe::pyramid::patch::Patch;
use crate::method::describe::pyramid::{Center, Grid, Level, Pyramid};
use crate::method::level::plane::Plane;
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use nalgebra::{Isometry3, Point3, Vector3};
use rand::{RngExt, SeedableRng};
use std::collections::BTreeMap;

/// A point in whole steps from the sensor, unless it is outside the grid.
pub fn steps(point: [f32; 3]) -> Option<[i32; 3]> {
    let steps = point.map(|meters| (meters * (STEPS as f32 / WIDTH)).floor());
    let reach = [1023.0 * 32.0, 1023.0 * 32.0, 255.0 * 32.0];
    (0..3)
        .all(|axis| steps[axis].abs() < reach[axis])
        .then(|| steps.map(|it| it as i32))
}

/// The points of each cell in steps, in the order of the grid's cells.
pub fn points_by_cell<L: Level>(scan: &Scan) -> Vec<Vec<[i32; 3]>> {
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for [x, y, z] in scan.points().filter_map(steps) {
        let width = 32 << L::LEVEL;
        let place = [
            x.div_euclid(width),
            y.div_euclid(width),
            z.div_euclid(width / 2),
        ];
        cells.entry(place).or_default().push([x, y, z]);
    }
    cells.into_values().collect()
}

fn check_moments<L: Level>(scan: &Scan, grid: &Grid<L>) {
    let cells = points_by_cell::<L>(scan);
    assert_eq!(cells.len(), grid.keys.len());
    for (cell, points) in grid.keys.ids().zip(cells) {
        let sum = |term: fn([i32; 3]) -> i32| {
            let within_coarse_cell = |&[x, y, z]: &[i32; 3]| [x & 127, y & 127, z & 63];
            points.iter().map(within_coarse_cell).map(term).sum::<i32>() as f32
        };
        for (lane, expected) in [
            (lane::COUNT, sum(|_| 1)),
            (lane::X, sum(|[x, _, _]| x)),
            (lane::Y, sum(|[_, y, _]| y)),
            (lane::Z, sum(|[_, _, z]| z)),
            (lane::XX, sum(|[x, _, _]| x * x)),
            (lane::YY, sum(|[_, y, _]| y * y)),
            (lane::ZZ, sum(|[_, _, z]| z * z)),
            (lane::XY, sum(|[x, y, _]| x * y)),
            (lane::XZ, sum(|[x, _, z]| x * z)),
            (lane::YZ, sum(|[_, y, z]| y * z)),
        ] {
            assert_eq!(grid.moments[cell].0[lane], expected, "lane {lane}");
        }
        let (center, count) = (grid.centers[cell], points.len() as f32);
        for (axis, actual) in [center.x, center.y, center.z].into_iter().enumerate() {
            let mean = points.iter().map(|point| point[axis]).sum::<i32>() as f32 / count;
            assert_near("a center", actual, (mean + 0.5) * WIDTH / STEPS as f32);
        }
        assert_eq!(center.count, count);
    }
}

#[test]
fn moments_are_the_sums_over_each_cells_points() {
    for_each_scan(|_, scan, pyramid, _| {
        check_moments(scan, &pyramid.fine);
        check_moments(scan, &pyramid.medium);
        check_moments(scan, &pyramid.coarse);
    });
}

#[test]
fn each_point_and_cell_knows_the_cell_that_holds_it() {
    for_each_scan(|_, scan, pyramid, _| {
        for (point, &voxel) in scan.points().zip(&pyramid.voxel_of_point) {
            let Some([x, y, z]) = steps(point) else {
                assert_eq!(voxel.index(), pyramid.fine.keys.len());
                continue;
            };
            let place = [(x >> 5) + 1024, (y >> 5) + 1024, (z >> 4) + 512].map(|it| it as u32);
            let medium = pyramid.medium_of[voxel];
            let keys = [
                pyramid.fine.keys[voxel],
                pyramid.medium.keys[medium],
                pyramid.coarse.keys[pyramid.coarse_of[medium]],
            ];
            assert_eq!(
                keys.map(Key::split),
                [0, 1, 2].map(|level| place.map(|it| it >> level))
            );
        }
    });
}

#[test]
fn the_rings_around_a_column_hold_the_columns_at_that_distance() {
    for_each_scan(|_, _, Pyramid { fine, .. }, _| {
        let (place, columns) = (column_places(fine), fine.columns.ids().skip(1));
        for column in columns.clone() {
            for (distance, end) in RING_ENDS.into_iter().enumerate() {
                let start = distance.checked_sub(1).map_or(0, |inner| RING_ENDS[inner]);
                let actual = fine.around(column, start..end).filter(|it| it.index() > 0);
                let expected = columns
                    .clone()
                    .filter(|&other| ring(place(column), place(other)) == distance);
                assert!(actual.eq(expected));
            }
        }
    });
}

#[test]
fn the_floor_is_the_plane_under_the_clutter() {
    let (mut rng, mut pyramid) = (rand_pcg::Pcg64::seed_from_u64(0), Pyramid::default());
    for _ in 0..10 {
        let [a, b, c] = [0.1, 0.1, 2.0].map(|most: f32| rng.random_range(-most..most));
        let point = |_| {
            let [x, y] = [(); 2].map(|()| rng.random_range(-20.0..20.0));
            let is_covered = x > 6.0 && y > 0.0;
            [
                x,
                y,
                a * x + b * y + c + f32::from(is_covered) * rng.random_range(1.0..3.0),
            ]
        };
        pyramid.build(
            &Workers::default(),
            &(0..20_000).map(point).collect(),
            WIDTH,
            false,
        );
        for [x, y] in [[0.0, 0.0], [15.0, 15.0], [-15.0, 5.0]] {
            assert!((pyramid.floor.height_at(x, y) - (a * x + b * y + c)).abs() < 0.03);
        }
    }
}

#[test]
fn the_nearest_voxel_is_that_of_a_search_through_all() {
    for_each_scan(|_, scan, pyramid, rng| {
        for point in scan.points().step_by(9) {
            let point = point.map(|meters| meters + rng.random_range(-0.2..0.2));
            let distance =
                |center: &Center| (Vector3::from(center.place()) - Vector3::from(point)).norm();
            let least = pyramid
                .fine
                .centers
                .iter()
                .map(distance)
                .fold(f32::MAX, f32::min);
            match pyramid.fine.nearest(point).map(distance) {
                Some(found) if least < WIDTH => assert_near("the distance", found, least),
                found => assert!(found.is_none_or(|found| found >= least)),
            }
        }
    });
}

#[test]
fn a_patch_has_the_plane_of_its_points() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    for _ in 0..50 {
        let pose = Isometry3::new(
            Vector3::from(rng.random::<[f32; 3]>()) * 40.0,
            Vector3::from(rng.random::<[f32; 3]>()) * 4.0,
        );
        let mut point =
            || pose * Point3::from([2.0, 0.8, 0.06].map(|reach| rng.random_range(-reach..reach)));
        let (scan, mut pyramid): (Scan, _) = (
            (0..500).map(|_| point().into()).collect(),
            Pyramid::default(),
        );
        pyramid.build(&Workers::default(), &scan, WIDTH, false);
        let mut patch = Patch::about(pose.translation.vector);
        (pyramid.medium.centers.ids()).for_each(|cell| patch.add(&pyramid.medium, cell));
        let (shape, (plane, [across, narrow, _])) = (
            patch.shape(),
            Plane::fit(scan.points().map(Into::into)).unwrap(),
        );
        assert!(shape.normal.dot(&plane.normal).abs() > 0.9999);
        assert!(
            (shape.thickness / across - 1.0).abs() < 0.05
                && (shape.width / narrow - 1.0).abs() < 0.12
        );
    }
}
