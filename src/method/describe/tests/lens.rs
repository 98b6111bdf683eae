use super::WIDTH;
use crate::method::describe::pyramid::Pyramid;
use crate::method::describe::pyramid::key::Key;
use crate::method::describe::pyramid::lens::{Lens, NEAR};
use crate::method::describe::pyramid::patch::Patch;
use crate::method::scan::Scan;
use crate::method::simd::instruction_sets;
use crate::method::workers::Workers;
use nalgebra::{Isometry3, Point3, Vector3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const STRONG: Lens = Lens { stretch: 2.5 };

fn build(workers: &Workers, scan: &Scan, lens: Lens) -> Pyramid {
    let mut pyramid = Pyramid::default();
    pyramid.lens = lens;
    pyramid.build(workers, scan, WIDTH, false);
    pyramid
}

#[test]
fn far_voxels_are_fewer_and_centered_on_their_points_and_near_ones_are_as_without_it() {
    let mut rng = Pcg64::seed_from_u64(0);
    for (_, level) in instruction_sets() {
        let mut workers = Workers::default();
        workers.level = level;
        let point = |_| [110.0, 4.0, 0.5].map(|reach: f32| rng.random_range(-reach..reach));
        let scan: Scan = (0..30_001).map(point).collect();
        let [plain, shrunk] = [Lens::default(), STRONG].map(|it| build(&workers, &scan, it));
        assert!(shrunk.fine.keys.len() * 4 < plain.fine.keys.len() * 3);

        let mut sums = vec![Vector3::zeros(); shrunk.fine.keys.len()];
        for (point, voxel) in scan.points().zip(&shrunk.voxel_of_point) {
            sums[voxel.index()] += Vector3::from(point);
        }
        for (center, sum) in shrunk.fine.centers.iter().zip(sums) {
            let error = (Vector3::from(center.place()) - sum / center.count).norm();
            let is_astride = (center.range() - NEAR).abs() < 1.0;
            assert!(
                error < if is_astride { WIDTH / 2.0 } else { 0.03 },
                "{center:?}"
            );
            assert_eq!(shrunk.fine.nearest(center.place()), Some(center));
        }
        let [plain, shrunk] = [&plain, &shrunk].map(|it| {
            let centers = it.fine.centers.iter();
            centers.filter(|center| center.range() < NEAR - 2.0 * WIDTH)
        });
        assert!(plain.eq(shrunk));
    }
}

#[test]
fn it_does_not_change_the_reach() {
    let [aside, above] = Key::reach(WIDTH);
    let points =
        [-1.0, 1.0].map(|beyond| [[aside + beyond, 0.0, 0.0], [99.0, 0.0, above + beyond]]);
    let scan = points.as_flattened().iter().copied().collect();
    let pyramid = build(&Workers::default(), &scan, STRONG);
    let voxels = pyramid.voxel_of_point.iter().map(|voxel| voxel.index());
    assert!(voxels.eq([1, 0, 2, 2]));
}

#[test]
fn a_far_patch_keeps_its_normal_and_its_thickness() {
    let mut rng = Pcg64::seed_from_u64(0);
    for _ in 0..50 {
        let place =
            Vector3::from([36.0..60.0, -40.0..40.0, -3.0..9.0].map(|it| rng.random_range(it)));
        let pose = Isometry3::new(place, Vector3::from(rng.random::<[f32; 3]>()) * 4.0);
        let mut point =
            || pose * Point3::from([0.7, 0.5, 0.1].map(|reach| rng.random_range(-reach..reach)));
        let scan = (0..500).map(|_| point().into()).collect();
        let [plain, shrunk] = [Lens::default(), STRONG].map(|lens| {
            let (grid, mut patch) = (
                build(&Workers::default(), &scan, lens).medium,
                Patch::about(place),
            );
            grid.centers.ids().for_each(|cell| patch.add(&grid, cell));
            patch.shape()
        });
        assert!(plain.normal.dot(&shrunk.normal).abs() > 0.9999);
        assert!((shrunk.thickness / plain.thickness - 1.0).abs() < 0.05);
    }
}

#[test]
fn only_a_single_scan_with_many_far_points_gets_one() {
    let stretch = |near: usize, far: usize| {
        let points = [
            ([9.0, 9.0, 0.0], near),
            ([f32::NAN; 3], 600_000),
            ([1e30, 0.0, 0.0], 9000),
            ([0.0, -40.0, 0.0], far),
        ];
        let points = points.map(|(point, count)| std::iter::repeat_n(point, count));
        Lens::for_scan(&points.into_iter().flatten().collect()).stretch
    };
    assert_eq!(stretch(100_000, 3000), 1.0);
    assert_eq!(stretch(100_000, 5000), 1.5);
    assert_eq!(stretch(100_000, 90_000), 2.5);
    assert_eq!(stretch(900_000, 90_000), 1.0);
}
