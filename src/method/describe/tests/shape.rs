use super::pyramid::points_by_cell;
use super::{column_places, for_each_scan, ring};
use crate::method::describe::block::{fraction, spread_over_ramps};
use crate::method::describe::exact::{Bins, Neighborhoods, SpinShape};
use crate::method::describe::pyramid::grid::RINGS;
use crate::method::describe::pyramid::key::Key;
use crate::method::describe::pyramid::{Center, Grid, Level, Pyramid};
use crate::method::describe::shape::{CUES, Shape, ShapeCues, describe};
use crate::method::describe::spin::{BELOW, LAYERS};
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::level;
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16};
use nalgebra::{Matrix3, Vector3};

fn shapes<L: Level>(workers: &Workers, pyramid: &Pyramid, grid: &Grid<L>) -> Vec<Shape> {
    let mut shapes = Vec::new();
    describe(
        workers,
        pyramid,
        grid,
        &Vec::from_iter(grid.keys.ids()),
        &mut shapes,
    );
    shapes
}

fn check_images<L: Level>(workers: &Workers, pyramid: &Pyramid, grid: &Grid<L>) {
    let bins = |start, count| Bins {
        start,
        width: 1.0,
        count: count as u8,
    };
    let bins = SpinShape {
        rings: bins(-0.5, RINGS),
        layers: bins(-0.5 - BELOW as f32, LAYERS),
    };
    let cells = grid
        .keys
        .iter()
        .map(|&key| Key::split(key).map(|it| it as f32));
    let (tree, mut counts) = (Neighborhoods::new(cells.collect()).unwrap(), [0.0; 32]);
    for (shape, &cell) in shapes(workers, pyramid, grid).iter().zip(tree.points()) {
        tree.spin_image(&bins, cell, &mut counts);
        let root = |count: f32| (255.0 * (count.min(15.0) / 15.0).sqrt()).round() as u8;
        assert_eq!(shape.image, counts.map(root));
    }
}

#[test]
fn shared_images_equal_the_kd_trees_over_the_same_cells() {
    for_each_scan(|workers, _, pyramid, _| {
        check_images(workers, pyramid, &pyramid.fine);
        check_images(workers, pyramid, &pyramid.medium);
        check_images(workers, pyramid, &pyramid.coarse);
    });
}

fn half(value: f64, half: f64) -> f64 {
    1.0 - half / (value.max(0.0) + half)
}

fn signed(value: f64, notable: f64) -> f64 {
    0.5 + 0.5 * half(value.abs(), notable) * value.signum()
}

/// One cell's cues from 0 to 1, by eigenvectors and by looking at every other cell.
fn slow_cues<L: Level>(
    pyramid: &Pyramid,
    grid: &Grid<L>,
    cell: Id<L>,
    points: &[[i32; 3]],
) -> ShapeCues<f64> {
    let (size, count) = (f64::from(L::SIZE), points.len() as f64);
    let points = points
        .iter()
        .map(|&point| Vector3::from(point).cast::<f64>());
    let mean = points.clone().sum::<Vector3<f64>>() / count;
    let scatter: Matrix3<f64> = points.map(|it| (it - mean) * (it - mean).transpose()).sum();
    let covariance = scatter / count + Matrix3::identity() * 0.1;
    let eigen = covariance.symmetric_eigen();
    let [a, b, c] = eigen.eigenvalues.into();
    let area = a * b + b * c + a * c;
    // How much of the normal lies along a direction, with each axis weighted by its thinness.
    let along = |direction: Vector3<f64>| {
        let parts = eigen
            .eigenvectors
            .tr_mul(&direction)
            .map(|part| part * part);
        parts.dot(&Vector3::new(b * c, a * c, a * b)) / area
    };
    let level = along(Vector3::z()) / (1.0 - along(Vector3::z()));
    let footprint = covariance
        .fixed_view::<2, 2>(0, 0)
        .symmetric_eigenvalues()
        .min();

    let center = grid.centers[cell];
    let [x, y, z] = [center.x, center.y, center.z].map(f64::from);
    let range = (x * x + y * y + 0.01).sqrt();
    let place = column_places(grid);
    let distance = |other| ring(place(grid.column_of[cell]), place(grid.column_of[other]));
    let heights = |rings: std::ops::RangeInclusive<usize>| {
        let within = grid
            .centers
            .entries()
            .filter(move |(other, _)| rings.contains(&distance(*other)));
        within.map(|(_, center)| f64::from(center.z))
    };
    let low = |rings| heights(rings).fold(f64::INFINITY, f64::min);
    let high = |rings| heights(rings).fold(f64::NEG_INFINITY, f64::max);
    let meter = |center: &Center| center.range().floor().min(127.0);
    let nearer = pyramid
        .medium
        .centers
        .iter()
        .filter(|other| meter(other) <= meter(&center));
    let sky = nearer.fold(f64::MIN, |sky, other| sky.max(other.z.into()));
    let all: f32 = grid.centers.iter().map(|center| center.count).sum();
    let notable_rise = match L::LEVEL {
        2 => 0.02 * range + 0.6,
        _ => 0.004 * range + 0.03 + 3.0 * f64::from(pyramid.floor.roughness),
    };
    ShapeCues {
        thickness: half((a * b * c / area).sqrt() - 0.15, 0.8 * size.sqrt()),
        width: half((area / (a + b + c)).sqrt(), 2.5 * size),
        levelness: (half(level, 0.1) + half(level, 30.0)) / 2.0,
        height_spread: half(covariance.m33.sqrt() - 0.3, 1.5 * size),
        depth: half(footprint.sqrt() - 0.3, 2.0 * size),
        facing: along(Vector3::new(x, y, 0.0) / range),
        density: half(count / f64::from(all) * (range / size).powi(2), 0.008),
        rise: signed(
            z - f64::from(pyramid.floor.height_at(center.x, center.y)),
            notable_rise,
        ),
        amount: half(count - 1.0, 4.0 * size),
        place: match L::LEVEL {
            0 => (mean.z / 16.0).rem_euclid(1.0),
            1 => half(range, 15.0),
            _ => half(sky - high(0..=0), 0.8),
        },
        above_column: half(z - low(0..=0), 0.3 * size),
        above_near: half(z - low(0..=1), 0.15 * size),
        above_wide: half(z - low(0..=3), 0.3 * size),
        below_column: half(high(0..=0) - z, 0.4 * size),
        below_near: half(high(0..=1) - z, 0.4 * size),
        prominence: signed(z - high(2..=3), 0.08 * size * size),
    }
}

fn check_cues<L: Level>(workers: &Workers, scan: &Scan, pyramid: &Pyramid, grid: &Grid<L>) {
    let cells = grid.keys.ids().zip(points_by_cell::<L>(scan));
    for ((cell, points), shape) in cells.zip(shapes(workers, pyramid, grid)).step_by(3) {
        let expected = slow_cues(pyramid, grid, cell, &points).into_array();
        for ((actual, expected), cue) in shape.cues.into_array().into_iter().zip(expected).zip(CUES)
        {
            let (error, name) = ((f64::from(actual) + 0.5 - 255.0 * expected).abs(), cue.name);
            // Three points lie in a plane, and then the determinant is mostly `f32`'s rounding.
            let is_noise = name == "thickness" && points.len() <= 3;
            assert!(
                error < 2.0 || is_noise,
                "{name} is {actual}, not {}: {points:?}",
                255.0 * expected
            );
        }
    }
}

#[test]
fn cues_equal_those_from_each_cells_points() {
    for_each_scan(|workers, scan, pyramid, _| {
        check_cues(workers, scan, pyramid, &pyramid.fine);
        check_cues(workers, scan, pyramid, &pyramid.medium);
        check_cues(workers, scan, pyramid, &pyramid.coarse);
    });
}

#[test]
fn two_ramps_cover_the_halves_of_a_cues_range() {
    for cue in 0..=255u8 {
        let mut ramps = [0; 32];
        dispatch!(level(), simd => spread_over_ramps(u8x16::splat(simd, cue), &mut ramps));
        let expected = [0, 128].map(|start| (2 * (i32::from(cue) - start)).clamp(0, 255));
        assert_eq!([ramps[0], ramps[16]].map(i32::from), expected);
        assert!((fraction(cue) - (expected[0] + expected[1]) as f32 / 510.0).abs() < 1e-6);
    }
}
