//! KITTI sequences: frame numbers with gaps, poses and truth.

use crate::{assert_says, spinlabel, street};
use nalgebra::{Point3, Vector3};
use spinlabel::cloud::{Cloud, Datatype};
use spinlabel::internals::formats::files::kitti::Sequence;
use spinlabel::internals::formats::files::{read_truth, write_cloud};
use std::fs;

/// Frames 0, 1 and 30 of a camera that moves 0.1 m along its z axis per frame.
fn sequence() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for number in [0, 1, 30] {
        write_cloud(
            &folder.path().join(format!("velodyne/{number:06}.bin")),
            &street(1),
        )
        .unwrap();
    }
    let lines =
        |line: fn(f64) -> String| String::from_iter((0..31).map(|i| line(f64::from(i) / 10.0)));
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write(
        "poses.txt",
        &lines(|z| format!("1 0 0 0 0 1 0 0 0 0 1 {z}\r\n")),
    );
    write(
        "times.txt",
        &format!("\u{feff}{}\n", lines(|time| format!("{:e}\n", time + 5.0))),
    );
    write(
        "calib.txt",
        "P0: 7 0 6 0 0 7 1 0 0 0 1 0\nTr: 0 -1 0 0 0 0 -1 -0.1 1 0 0 -0.3\n",
    );
    folder
}

#[test]
fn poses_are_the_lidars_and_go_by_frame_number() {
    let folder = sequence();
    for path in [folder.path(), &folder.path().join("velodyne")] {
        let last = Sequence::open_with_poses(path)
            .unwrap()
            .frames
            .pop()
            .unwrap();
        let moved = last.pose.unwrap() * Point3::new(0.0, 1.0, 2.0);
        assert!(
            (moved.coords - Vector3::new(3.0, 1.0, 2.0)).norm() < 1e-9,
            "{moved}"
        );
        assert_eq!(last.stamp, Some(8_000_000_000));
    }
}

#[test]
fn history_starts_afresh_after_a_gap() {
    let temporary = sequence();
    let folder = temporary.path();
    spinlabel(folder, &["label", ".", "-o", "single"]).unwrap();
    spinlabel(folder, &["label", ".", "-o", "fused", "--history", "2"]).unwrap();
    let is_same = |number: u32| {
        let read = |name| fs::read(folder.join(format!("{name}/{number:06}.label"))).unwrap();
        read("single") == read("fused")
    };
    assert_eq!([0, 1, 30].map(is_same), [true, false, true]);
}

#[test]
fn every_only_chooses_what_is_written() {
    let folder = sequence();
    let folder = folder.path();
    for number in 2..7 {
        write_cloud(
            &folder.join(format!("velodyne/{number:06}.bin")),
            &street(number),
        )
        .unwrap();
    }
    spinlabel(folder, &["demo"]).unwrap();
    for (input, written) in [(".", 3), ("demo/drive", 7)] {
        let label = |every| {
            let output = format!("{written}-{every}");
            spinlabel(
                folder,
                &[
                    "label",
                    input,
                    "-o",
                    &output,
                    "--format",
                    "label",
                    "--history",
                    "4",
                    "--every",
                    every,
                ],
            )
            .unwrap();
            folder.join(output)
        };
        let (all, some) = (label("1"), label("3"));
        let names: Vec<_> = some
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().file_name())
            .collect();
        assert_eq!(names.len(), written);
        for name in names {
            assert!(
                fs::read(some.join(&name)).unwrap() == fs::read(all.join(&name)).unwrap(),
                "{input}: {name:?}"
            );
        }
    }
}

#[test]
fn bad_poses_are_named() {
    let temporary = sequence();
    let folder = temporary.path();
    let label = || spinlabel(folder, &["label", ".", "-o", "out", "--history", "2"]);
    for (poses, cause) in [
        ("1 0 0 0 0 1 0 0 0 0 1 0\n", "no line for"),
        ("\n0 0 0 0 0 0 1\n", "line 2: a pose is the 12 numbers"),
        ("1 0 0 0 0 1 0 0 0 0 1 nan\n", "`nan` is not a number"),
        ("1 0 0 0 0 1 0 0 0 0 -1 0\n", "no rotation"),
    ] {
        fs::write(folder.join("poses.txt"), poses).unwrap();
        assert_says(label(), cause);
    }
    fs::remove_file(folder.join("poses.txt")).unwrap();
    assert_says(label(), "poses.txt");
    assert!(!folder.join("out").exists());
}

#[test]
fn truth_comes_from_a_label_file_or_a_field() {
    let folder = tempfile::tempdir().unwrap();
    let scan = folder.path().join("velodyne/7.ply");
    let cloud = |name, values: [f32; 2]| {
        Cloud::packed(
            &[(name, Datatype::F32)],
            values.map(f32::to_le_bytes).concat(),
        )
    };
    let painted = cloud("scalar_Classification", [f32::NAN, 6.0]);
    assert_eq!(read_truth(&scan, &painted).unwrap().unwrap(), [0, 6]);
    assert_eq!(read_truth(&scan, &cloud("x", [1.0, 2.0])).unwrap(), None);
    assert_says(read_truth(&scan, &cloud("label", [1.0, 2.5])), "2.5");
    fs::create_dir(folder.path().join("labels")).unwrap();
    fs::write(
        folder.path().join("labels/7.label"),
        [40, 0, 0, 0, 10, 0, 3, 0],
    )
    .unwrap();
    assert_eq!(read_truth(&scan, &painted).unwrap().unwrap(), [40, 10]);
    fs::write(folder.path().join("labels/7.label"), [40, 0, 0, 0]).unwrap();
    assert_says(read_truth(&scan, &painted), "holds 1 labels");
}

#[test]
fn ids_last_through_numbered_files_without_poses_whichever_are_written() {
    use spinlabel::internals::formats::files::write_cloud;
    use spinlabel::simulate::{Drive, Lidar, Scene};
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let scene = Scene::flat()
        .wall([25.0, -20.0], [25.0, 20.0], 6.0)
        .car([9.0, 6.0])
        .car([5.0, -4.0])
        .moving([15.0, 0.0]);
    std::fs::create_dir(folder.join("in")).unwrap();
    let mut truths = Vec::new();
    for number in 0..7u8 {
        let seen = Lidar::hdl32e().scan(&scene, &Drive::parked(1.7), 0.1 * f64::from(number));
        write_cloud(&folder.join(format!("in/{number:06}.pcd")), &seen.cloud()).unwrap();
        truths.push(seen.instances);
    }
    let arguments = [
        "label",
        "in",
        "-o",
        "out",
        "--format",
        "label",
        "--objects",
        "--every",
        "6",
    ];
    crate::spinlabel(folder, &arguments).unwrap();
    let ids = [0, 6].map(|number| {
        let words = std::fs::read(folder.join(format!("out/{number:06}.label"))).unwrap();
        [2, 3].map(|car| {
            let own = words
                .chunks(4)
                .zip(&truths[number])
                .filter(|(_, it)| **it == car);
            own.map(|(word, _)| word[2]).max().unwrap()
        })
    });
    assert!(
        ids[0] == ids[1] && ids[0][0] != ids[0][1] && !ids[0].contains(&0),
        "{ids:?}"
    );
}
