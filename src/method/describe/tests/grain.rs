use super::{WIDTH, for_each_scan};
use crate::method::describe::pyramid::Pyramid;
use crate::method::describe::pyramid::image::{
    BENDS, COLUMNS, REACH, ROWS, STEPS_PER_METER, project,
};
use crate::method::describe::pyramid::moments::lane;
use crate::method::scan::Scan;
use crate::method::simd::LANES;
use crate::method::workers::Workers;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rand::RngExt;
use std::collections::BTreeMap;

/// Each point's row, column and range.
fn pixels(workers: &Workers, scan: &Scan) -> Vec<[i32; 3]> {
    let pixel = |point: usize| {
        dispatch!(workers.level, simd => {
            let (row, column, range) = project(simd, scan, point - point % LANES);
            [row, column, range].map(|it| it.to_array()[point % LANES] as i32)
        })
    };
    (0..scan.len()).map(pixel).collect()
}

fn check(workers: &Workers, scan: &Scan, pyramid: &Pyramid) {
    let (pixels, mut image) = (pixels(workers, scan), BTreeMap::new());
    for &[row, column, range] in pixels.iter().filter(|[row, ..]| *row < ROWS as i32) {
        let nearest = image.entry([row, column]).or_insert(range);
        *nearest = range.min(*nearest);
    }
    let mut expected = vec![[0.0; 5]; pyramid.fine.keys.len() + 1];
    for ([row, column, _], voxel) in pixels.into_iter().zip(&pyramid.voxel_of_point) {
        let beside =
            |side: i32| (1..=REACH as i32).find_map(|step| image.get(&[row, column + side * step]));
        if let (Some(left), Some(right)) = (beside(-1), beside(1)) {
            let bend = (left + right - 2 * image[&[row, column]]).abs();
            let limits = [i32::MAX]
                .into_iter()
                .chain(BENDS.map(|it| (it * STEPS_PER_METER) as i32));
            (expected[voxel.index()].iter_mut().zip(limits))
                .for_each(|(count, limit)| *count += f32::from(bend < limit));
        }
    }
    for (moments, expected) in pyramid.fine.moments.iter().zip(expected) {
        assert_eq!(moments.0[lane::GRADES..], expected);
    }
}

#[test]
fn voxels_count_their_points_by_the_bend_of_their_scan_line() {
    for_each_scan(|workers, scan, pyramid, rng| {
        check(workers, scan, pyramid);
        // One beam all round, from smooth to rough.
        let point = |step: u16| {
            let (turn, roughness) = (f32::from(step) * 0.003, f32::from(step) * 1e-4);
            let range = 9.0 + roughness * rng.random::<f32>();
            [range * turn.cos(), range * turn.sin(), -0.1 * range]
        };
        let (ring, mut pyramid): (Scan, _) = ((0..2090).map(point).collect(), Pyramid::default());
        pyramid.voxelize(workers, &ring, WIDTH, false, true);
        pyramid.stack(workers, WIDTH, false);
        check(workers, &ring, &pyramid);
        let [lined, sleek, smooth, even, _] = pyramid.totals.0[lane::GRADES..] else {
            unreachable!()
        };
        assert!(lined > 2080.0 && 200.0 < sleek && sleek < smooth && smooth < even && even < lined);
    });
}

#[test]
fn columns_are_of_about_one_angle_all_round() {
    let direction = |step: u16| (f32::from(step) * 0.01 - 3.1).sin_cos();
    let ring: Scan = (0..620)
        .map(direction)
        .map(|(sin, cos)| [cos, sin, 0.0])
        .collect();
    let usual = 0.01 * COLUMNS as f32 / std::f32::consts::TAU;
    for pair in pixels(&Workers::default(), &ring).windows(2) {
        assert!(
            ((pair[1][1] - pair[0][1]) as f32 - usual).abs() < 1.5,
            "{pair:?}"
        );
    }
}
