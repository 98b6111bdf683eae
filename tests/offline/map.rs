//! `spinlabel map` on simulated drives.

use crate::support::Moving;
use crate::{assert_says, spinlabel};
use nalgebra::{Isometry3, Vector3};
use spinlabel::cloud::{Cloud, Datatype};
use spinlabel::internals::formats::files::poses::tum_line;
use spinlabel::internals::formats::files::{read_cloud, write_cloud};
use spinlabel::simulate::{CLUTTER, Drive, GROUND, Lidar, POLE, Scene, VEHICLE};
use std::collections::HashSet;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const SCANS: u8 = 12;
/// The plane of a wall across the street.
const END: f64 = 30.0;

fn street() -> Scene {
    let end = END as f32;
    let corners = [
        [-25.0, -9.0],
        [end, -9.0],
        [end, 9.0],
        [-25.0, 9.0],
        [-25.0, -9.0],
    ];
    let walls = (corners.windows(2)).fold(Scene::flat(), |scene, ends| {
        scene.wall(ends[0], ends[1], 6.0)
    });
    walls
        .car([8.0, -5.0])
        .block([3.0, -7.0], [0.15, 0.15, 4.0], POLE)
}

fn drive() -> Drive {
    Drive {
        speed: 8.0,
        ..Drive::parked(1.8)
    }
}

fn time(number: u8) -> f64 {
    0.1 * f64::from(number + 1)
}

/// `scans/N.pcd` with their points' times, and `tum.txt` in the scene's frame moved by `shift`.
fn record(scene: impl Fn(u8) -> Scene, drive: &Drive, shift: [f64; 3]) -> TempDir {
    let (folder, mut poses) = (tempfile::tempdir().unwrap(), String::new());
    for number in 0..SCANS {
        let seen = Lidar::hdl32e().scan(&scene(number), drive, time(number));
        write_cloud(
            &folder.path().join(format!("scans/{number}.pcd")),
            &seen.cloud(),
        )
        .unwrap();
        // KISS-ICP stamps a folder's scans by counting.
        let pose = Isometry3::from(Vector3::from(shift)) * drive.at(time(number));
        poses += &tum_line(i64::from(number) * 1_000_000_000, &pose);
    }
    fs::write(folder.path().join("tum.txt"), poses).unwrap();
    folder
}

struct Map {
    report: String,
    cloud: Cloud,
    points: Vec<([f64; 3], u8)>,
}

fn run(folder: &Path, arguments: &str) -> Result<String, String> {
    spinlabel(folder, &Vec::from_iter(arguments.split_whitespace()))
}

fn map(folder: &TempDir, options: &str) -> Map {
    let report = run(folder.path(), &format!("map scans -o map.pcd {options}")).unwrap();
    let cloud = read_cloud(&folder.path().join("map.pcd")).unwrap();
    let [x, y, z, labels] = ["x", "y", "z", "label"].map(|name| cloud.column(name).unwrap());
    let points = (0..cloud.len())
        .map(|i| ([x[i], y[i], z[i]], labels[i] as u8))
        .collect();
    Map {
        report,
        cloud,
        points,
    }
}

impl Map {
    fn count(&self, is_wanted: impl Fn([f64; 3], u8) -> bool) -> usize {
        self.points
            .iter()
            .filter(|&&(place, label)| is_wanted(place, label))
            .count()
    }

    /// What nine in ten points of the wall across the street are within of its plane.
    fn blur(&self, plane: f64, floor: f64, middle: f64) -> f64 {
        let is_near = |[x, y, z]: &[f64; 3]| {
            (x - plane).abs() < 2.0 && (y - middle).abs() < 7.0 && *z > floor + 1.0
        };
        let mut errors: Vec<f64> = (self.points.iter().map(|(place, _)| place))
            .filter(|it| is_near(it))
            .map(|[x, ..]| (x - plane).abs())
            .collect();
        assert!(errors.len() > 1000);
        errors.sort_by(f64::total_cmp);
        errors[errors.len() * 9 / 10]
    }
}

#[test]
fn a_map_is_sharp_thinned_and_labeled_also_in_utm() {
    for (shift @ [east, north, up], datatype) in [
        ([0.0; 3], Datatype::F32),
        ([407_661.0, 5_670_746.0, 312.0], Datatype::F64),
    ] {
        let folder = record(|_| street(), &drive(), shift);
        let map = map(
            &folder,
            "--poses tum.txt --voxel 0.125 --trajectory out.txt",
        );
        assert!(
            map.report.contains("tum.txt 12") && map.report.contains("No loops"),
            "{}",
            map.report
        );
        assert_eq!(map.cloud.field("x").unwrap().datatype, datatype);
        assert!(map.blur(END + east, up, north) < 0.06);

        let voxel = |(place, _): &([f64; 3], u8)| place.map(|it| (it / 0.125).floor() as i64);
        let voxels: HashSet<_> = map.points.iter().map(voxel).collect();
        assert!(voxels.len() > map.points.len() * 999 / 1000);
        let is_car = |[x, y, z]: [f64; 3]| {
            (x - east - 8.0).abs() < 2.5 && (y - north + 5.0).abs() < 1.0 && z > up + 0.3
        };
        assert!(
            map.count(|at, label| is_car(at) && label == VEHICLE)
                > map.count(|at, _| is_car(at)).max(300) * 9 / 10
        );
        assert_eq!(
            map.count(|[.., z], label| label == GROUND && z > up + 0.3),
            0
        );

        let poses = |name| {
            let text = fs::read_to_string(folder.path().join(name)).unwrap();
            Vec::from_iter(
                text.lines()
                    .map(|line| line.split_once(' ').unwrap().1.to_owned()),
            )
        };
        assert_eq!(poses("out.txt"), poses("tum.txt"));
    }
}

#[test]
fn without_poses_the_scans_are_matched_and_deskewed() {
    let turning = Drive {
        yaw_rate: 0.2,
        heading: -0.2 * time(0),
        ..drive()
    };
    let folder = record(|_| street(), &turning, [0.0; 3]);
    let map = map(&folder, "--trajectory out.txt");
    assert!(map.report.contains("scan matching 12"), "{}", map.report);
    let text = fs::read_to_string(folder.path().join("out.txt")).unwrap();
    let place = |line: &str| {
        Vector3::from_iterator(line.split(' ').skip(1).map(|it| it.parse::<f64>().unwrap()))
    };
    let places: Vec<_> = text.lines().map(place).collect();
    assert!(places[0].norm() < 1e-6);
    let way = turning
        .at(time(0))
        .inv_mul(&turning.at(time(SCANS - 1)))
        .translation
        .vector;
    assert!((places[11] - way).norm() < 0.15, "{}", places[11]);
    assert!(map.blur(END - 0.8, -1.8, 0.0) < 0.15);
}

#[test]
fn what_moves_or_is_taken_away_is_left_out_and_what_stands_stays() {
    let scene = |number| {
        let busy = street()
            .car([20.0, 4.0])
            .moving([-9.0, 0.0])
            .person([12.0, -2.5])
            .moving([0.0, 1.4]);
        match number {
            0..3 => busy.block([-6.0, 3.0], [1.0, 1.0, 1.5], CLUTTER),
            _ => busy,
        }
    };
    let folder = record(
        scene,
        &Drive {
            speed: 2.0,
            ..drive()
        },
        [0.0; 3],
    );
    let [all, still] =
        ["--keep-moving", ""].map(|option| map(&folder, &format!("--poses tum.txt {option}")));
    let within = |map: &Map, [x0, x1, y0, y1]: [f64; 4]| {
        map.count(|[x, y, z], _| (x0..x1).contains(&x) && (y0..y1).contains(&y) && z > 0.3)
    };
    for gone in [
        [5.0, 24.0, 2.5, 5.5],
        [11.0, 13.0, -3.0, 0.5],
        [-7.0, -5.0, 2.0, 4.0],
    ] {
        let (before, after) = (within(&all, gone), within(&still, gone));
        assert!(
            before > 100 && after * 8 < before,
            "{gone:?}: {after} of {before}"
        );
    }
    for stays in [
        [5.0, 11.0, -6.5, -3.5],
        [2.5, 3.5, -7.5, -6.5],
        [-30.0, 40.0, 8.0, 10.0],
    ] {
        let (before, after) = (within(&all, stays), within(&still, stays));
        assert!(
            before > 30 && after * 100 >= before * 99,
            "{stays:?}: {after} of {before}"
        );
    }
}

#[test]
fn poses_are_found_by_their_times_and_a_gap_in_them_is_matched() {
    let folder = record(|_| street(), &drive(), [0.0; 3]);
    let times = String::from_iter((0..SCANS).map(|number| format!("{}\n", time(number))));
    fs::write(folder.path().join("scans/times.txt"), times).unwrap();
    let line = |tick: i32| {
        tum_line(
            i64::from(tick) * 30_000_000,
            &drive().at(0.03 * f64::from(tick)),
        )
        .replace(' ', ",\t")
    };
    let text = format!(
        "\u{feff}# time x y z\r\n\r\n{}",
        String::from_iter((5..32).map(line))
    );
    fs::write(folder.path().join("scans/poses.txt"), text).unwrap();
    let map = map(&folder, "");
    assert!(
        map.report.contains("scan matching 3, scans/poses.txt 8"),
        "{}",
        map.report
    );
    assert!(map.blur(END, 0.0, 0.0) < 0.12);
}

#[test]
fn mistakes_are_named_and_nothing_is_lost() {
    let folder = record(|_| street(), &drive(), [0.0; 3]);
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("late.txt", "900 0 0 0 0 0 0 1\n901 0 0 0 0 0 0 1\n");
    write("few.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n");
    write("euler.txt", "0 1 2 3 0.1 0.2 0.3\n");
    write("own.pcd", "mine");
    for (options, cause) in [
        ("-o map.pcd --poses late.txt", "nor poses at their times"),
        ("-o map.pcd --poses few.txt", "1 poses for 12 scans"),
        ("-o map.pcd --poses euler.txt", "line 1"),
        ("-o map.pcd --voxel 0", "0.01 to 10 m"),
        ("-o map.pcd --voxel nan", "0.01 to 10 m"),
        ("-o map.txt", "ends in .pcd"),
        ("-o scans/map.pcd", "among the scans"),
        ("-o own.pcd", "only with --force"),
        ("-o map.pcd --trajectory own.pcd", "only with --force"),
        ("-o map.pcd --trajectory map.pcd", "a file of its own"),
        (
            "-o map.pcd --poses tum.txt --trajectory tum.txt --force",
            "would replace the input",
        ),
    ] {
        assert_says(run(folder.path(), &format!("map scans {options}")), cause);
    }
    assert!(!folder.path().join("map.pcd").exists());

    write("scans/5.pcd", "cut off");
    let report = run(folder.path(), "map scans -o map.laz --poses tum.txt --json").unwrap();
    assert!(
        report.contains("\"skipped\": 1") && report.contains("5.pcd"),
        "{report}"
    );
}
