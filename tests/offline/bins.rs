//! `.bin` files have no header, so each is read as what it is or refused.

use crate::{assert_says, spinlabel};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use spinlabel::internals::formats::files::read_cloud;
use spinlabel::simulate::{Drive, Lidar, Place, Scene};
use std::fs;

/// In firing order, or in none. Their number fits every layout.
fn points(seed: u64) -> Vec<[f32; 3]> {
    let lidar = [Lidar::vlp16(), Lidar::hdl32e(), Lidar::hdl64e()][seed as usize % 3].clone();
    let scene = Scene::generate_level(Place::ALL[seed as usize % Place::ALL.len()], seed);
    let seen = lidar.scan(&scene, &Drive::parked(1.2), 0.0).scan;
    let mut points: Vec<_> = seen.points().filter(|[x, ..]| x.is_finite()).collect();
    if seed % 2 == 1 {
        points.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(seed));
    }
    points.truncate(points.len() / 20 * 20);
    points
}

/// x, y and z, then as many of an intensity, a time, a normal and so on.
fn floats(points: &[[f32; 3]], columns: usize) -> Vec<u8> {
    let row = |(index, &[x, y, z]): (usize, &[f32; 3])| {
        let (intensity, time) = ((index * 7 % 100) as f32 / 100.0, index as f32 * 1e-6);
        [x, y, z, intensity, time, 0.0, 0.6, 0.8]
            .into_iter()
            .take(columns)
    };
    (points.iter().enumerate().flat_map(row))
        .flat_map(f32::to_le_bytes)
        .collect()
}

fn doubles(points: &[[f32; 3]]) -> Vec<u8> {
    let values = points.iter().flat_map(|&[x, y, z]| [x, y, z, 0.5]);
    values
        .flat_map(|value| f64::from(value).to_le_bytes())
        .collect()
}

#[test]
fn four_columns_are_read_and_other_layouts_refused() {
    let folder = tempfile::tempdir().unwrap();
    let read = |bytes: Vec<u8>| {
        fs::write(folder.path().join("a.bin"), bytes).unwrap();
        read_cloud(&folder.path().join("a.bin"))
    };
    for (seed, points) in (0..14).map(points).enumerate() {
        let any_counts = (1..40).map(|step| points.len() * step / 41);
        for count in [20, 100, 1000, points.len()].into_iter().chain(any_counts) {
            assert_eq!(read(floats(&points[..count], 4)).unwrap().len(), count);
        }
        for columns in [3, 5, 6, 7, 8] {
            let error = read(floats(&points, columns))
                .map(|_| (seed, columns))
                .unwrap_err();
            assert!(format!("{error:#}").contains("--bin-fields"));
        }
        assert_says(read(doubles(&points)), "64-bit");
    }
    assert_says(
        read([b"CCB2".as_slice(), &[0; 60]].concat()),
        "CloudCompare",
    );
}

#[test]
fn a_layout_that_the_user_names_gives_the_same_labels() {
    let (temporary, points) = (tempfile::tempdir().unwrap(), points(0));
    let label = |bytes: Vec<u8>, fields: &str| {
        fs::write(temporary.path().join("a.bin"), bytes).unwrap();
        let args = [
            "label",
            "a.bin",
            "-o",
            "out/a.label",
            "--bin-fields",
            fields,
        ];
        spinlabel(temporary.path(), &args)
            .map(|_| fs::read(temporary.path().join(args[3])).unwrap())
    };
    let expected = label(floats(&points, 4), "x,y,z,intensity").unwrap();
    assert!(label(floats(&points, 3), "X, Y, Z").unwrap() == expected);
    assert!(label(floats(&points, 6), "x,y,z,intensity,t:f64").unwrap() == expected);
    assert!(label(doubles(&points), "x:f64,y:f64,z:f64,i:f64").unwrap() == expected);
    assert_says(label(floats(&points[..5], 4), "x,y,z"), "12 bytes");
}
