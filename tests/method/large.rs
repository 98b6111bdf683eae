//! Clouds far larger or denser than a scan.

use super::{label, segmenter, share, street};
use rand::{RngExt, SeedableRng};
use spinlabel::cloud::Scan;
use spinlabel::internals::method::describe::pyramid::Pyramid;
use spinlabel::internals::method::describe::pyramid::moments::lane;
use spinlabel::simulate::{GROUND, Lidar};
use std::process::Command;

#[test]
fn a_cloud_of_very_many_voxels_is_labeled_whole_and_alike() {
    let seen = street(Lidar::hdl64e(), 3);
    let mut segmenter = segmenter("open");
    let alone = label(&mut segmenter, &seen.scan).label;
    // Far from the street, and too few to change how dense that seems by much.
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let mut dust = || {
        [
            rng.random_range(200.0..350.0),
            rng.random_range(-350.0..350.0),
            rng.random_range(-80.0..80.0),
        ]
    };
    let scan: Scan = seen
        .scan
        .points()
        .chain((0..150_000).map(|_| dust()))
        .collect();
    let labels = label(&mut segmenter, &scan).label;
    assert!(
        labels
            .iter()
            .zip(&scan.x)
            .all(|(&label, x)| (label == 0) == x.is_nan())
    );
    assert!(share(&alone, &labels, GROUND, GROUND) > 0.98);
    assert!(alone.iter().zip(&labels).filter(|(a, b)| a == b).count() > alone.len() * 9 / 10);
}

#[test]
fn scattered_points_take_300_bytes_each() {
    const POINTS: usize = 1_500_000;
    let (folder, mut rng) = (
        tempfile::tempdir().unwrap(),
        rand_pcg::Pcg64::seed_from_u64(0),
    );
    let values = (0..POINTS).flat_map(|_| [350.0f32, 350.0, 85.0, 1.0]);
    let bytes = values.flat_map(|reach| rng.random_range(-reach..reach).to_le_bytes());
    std::fs::write(folder.path().join("a.bin"), Vec::from_iter(bytes)).unwrap();
    let script = format!(
        "ulimit -d {} && exec \"$0\" label a.bin -o out/",
        POINTS * 300 / 1024
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_spinlabel")]);
    let output = shell.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_crowded_voxel_keeps_its_moments() {
    let mean_square = |points: usize| {
        let mut pyramid = Pyramid::default();
        let scan: Scan = std::iter::repeat_n([1.39, 1.39, 0.69], points).collect();
        pyramid.build(&Default::default(), &scan, 0.35, false);
        let sums = pyramid.fine.moments.first().unwrap().0;
        sums[lane::XX] / sums[lane::COUNT]
    };
    assert!((mean_square(600_000) / mean_square(1) - 1.0).abs() < 1e-6);
}
