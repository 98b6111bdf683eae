//! The window of registered scans, and the scan matching behind it.

use crate::rig::*;
use nalgebra::{Isometry3, Point3};
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::engine::{Engine, Pose};
use spinlabel::simulate::{Drive, FENCE, Lidar, Place, Scene, SimulatedScan};

const TIMES: [f64; 5] = [0.0, 0.1, 0.2, 0.3, 0.4];

fn turning() -> Drive {
    Drive {
        speed: 8.0,
        yaw_rate: 0.3,
        sway: 0.03,
        ..parked()
    }
}

/// A scan with no skew, as of a lidar that is at the drive's pose for its whole sweep.
fn snapshot(scene: &Scene, drive: &Drive, time: f64) -> SimulatedScan {
    let pose = drive.at(time);
    let (roll, pitch, heading) = pose.rotation.euler_angles();
    let still = Drive {
        start: pose.translation.into(),
        roll,
        pitch,
        heading,
        ..Drive::default()
    };
    let seen = scan(scene, &still, time);
    SimulatedScan {
        time: vec![0.0; seen.time.len()],
        ..seen
    }
}

/// The last window of a drive, and its points as they truly lie in the scene.
fn drive_through(
    engine: &mut Engine,
    scene: &Scene,
    drive: &Drive,
    pose: impl Fn(f64) -> Pose,
) -> (Cloud, Scan) {
    let (mut window, mut truth) = (Cloud::default(), Vec::new());
    for time in TIMES {
        let seen = snapshot(scene, drive, time);
        feed(engine, time, &pose);
        window = engine.label(&seen.cloud()).unwrap().registered();
        truth.extend(
            moved(&seen.scan, seen.placed())
                .points()
                .filter(|point| !point[0].is_nan()),
        );
    }
    (window, truth.into_iter().collect())
}

/// The largest error of the points within 20 m of the start.
fn error_nearby(window: &Cloud, truth: &Scan, by: Isometry3<f64>) -> f32 {
    let window = moved(&points(window), by);
    assert_eq!(window.len(), truth.len());
    let near = window
        .points()
        .zip(truth.points())
        .filter(|(_, truth)| truth[0].hypot(truth[1]) < 20.0);
    near.map(|(a, b)| (Point3::from(a) - Point3::from(b)).norm())
        .fold(0.0, f32::max)
}

#[test]
fn the_window_follows_a_good_ins_to_the_millimeter_even_in_utm() {
    for (offset, frame) in [
        ([0.0; 3], "odom"),
        ([707_661.0, 5_670_746.0, 1077.0], "odom_local"),
    ] {
        let (offset, mut engine) = (Isometry3::from(offset), engine());
        let (window, truth) = drive_through(&mut engine, &yard(), &turning(), |t| {
            odometry(t, offset * turning().at(t))
        });
        let origin = Isometry3::from(engine.status().registered_origin);
        assert!(error_nearby(&window, &truth, offset.inv_mul(&origin)) < 1e-3);
        assert_eq!(window.header, header(0.4, frame));
    }
}

#[test]
fn scan_matching_finds_the_motion_that_is_not_measured() {
    let start = Isometry3::translation(0.0, 0.0, 1.7);
    for has_attitude in [true, false] {
        let pose = |t| Pose {
            orientation_valid: has_attitude,
            ..imu(t, turning().at(t), "velodyne")
        };
        let (window, truth) = drive_through(&mut engine(), &yard(), &turning(), pose);
        let error = error_nearby(&window, &truth, start);
        assert!(error < 0.1, "{error} m");
        assert_eq!(window.header.frame_id, "spinlabel_odom");
    }
}

#[test]
fn scan_matching_takes_out_the_drift_of_an_ins() {
    let drift = |t: f64| Isometry3::new([1.5 * t, -t, 0.0].into(), [0.0, 0.0, 0.05 * t].into());
    for (matching, expected) in [(true, 0.0..0.08), (false, 0.5..2.0)] {
        let mut engine = engine_with(|settings| settings.scan_matching = matching);
        let (window, truth) = drive_through(&mut engine, &yard(), &turning(), |t| {
            odometry(t, drift(t) * turning().at(t))
        });
        let error = error_nearby(&window, &truth, drift(0.4).inverse());
        assert!(expected.contains(&error), "{error} m");
    }
}

#[test]
fn on_an_open_track_the_ins_is_followed_and_degeneracy_reported() {
    let track = Scene::flat().block([0.0, 5.0], [600.0, 0.2, 0.9], FENCE);
    let (drive, mut engine) = (
        Drive {
            speed: 15.0,
            ..parked()
        },
        engine(),
    );
    let (window, truth) = drive_through(&mut engine, &track, &drive, |t| odometry(t, drive.at(t)));
    assert!(error_nearby(&window, &truth, Isometry3::identity()) < 0.05);
    assert_notice(&engine, &["degenerate"]);
    // That no scan was matched shows in the notice being gone.
    engine
        .label(&snapshot(&track, &drive, 0.5).cloud())
        .unwrap();
    assert!(!notices(&engine).concat().contains("degenerate"));
}

#[test]
fn the_window_holds_its_length_and_starts_anew_after_a_jump() {
    let seen = snapshot(&yard(), &parked(), 0.0);
    let measured = seen.scan.x.iter().filter(|x| !x.is_nan()).count();
    let mut engine = engine_with(|settings| settings.window = 3);
    let steps = [
        (0.0, 0.0, 1),
        (0.1, 0.0, 2),
        (0.2, 0.0, 3),
        (0.3, 0.0, 3),
        (0.4, 5.0, 1),
        (0.5, 5.0, 2),
        (0.0, 5.0, 1),
        (0.1, 5.0, 2),
        (3.0, 5.0, 1),
    ];
    for (time, x, scans) in steps {
        ticks(time - 0.095, time)
            .for_each(|t| engine.push_pose(odometry(t, Isometry3::translation(x, 0.0, 1.7))));
        let cloud = Cloud {
            header: header(time, "velodyne"),
            ..seen.cloud()
        };
        let mut labeled = engine.label(&cloud).unwrap();
        assert_eq!(
            [labeled.registered().len(), labeled.registered().len()],
            [scans * measured; 2],
            "at {time} s"
        );
    }
}

#[test]
fn scan_matching_does_not_spoil_a_good_ins_where_there_is_little_to_match() {
    let drive = Drive {
        speed: 15.0,
        sway: 0.02,
        ..parked()
    };
    for place in [Place::Highway, Place::Country, Place::OffRoad] {
        let scene = Scene::generate_level(place, 5);
        let (window, truth) =
            drive_through(&mut engine(), &scene, &drive, |t| odometry(t, drive.at(t)));
        let error = error_nearby(&window, &truth, Isometry3::identity());
        assert!(error < 0.1, "{place:?}: {error} m");
    }
}

#[test]
fn the_first_match_is_right_at_highway_speed_in_any_direction() {
    for (seed, place) in (20..).zip([Place::Highway, Place::Country, Place::City].repeat(2)) {
        let (mut scene, speed) = (
            Scene::generate_level(place, seed),
            20.0 + 3.5 * (seed - 20) as f64,
        );
        let starts = [0.0, 0.1 * speed].map(|x| [x, 0.0, 1.7]);
        (starts.iter()).for_each(|start| scene.clear_around(start.map(|it| it as f32), 1.0));
        let (mut engine, mut window, mut truth) = (engine(), Cloud::default(), Vec::new());
        let heading = seed as f64;
        for (time, start) in [0.0, 0.1].into_iter().zip(starts) {
            let drive = Drive {
                start,
                heading: heading + 0.2 * time,
                ..Drive::default()
            };
            let seen = Lidar::hdl32e().scan(&scene, &drive, 0.0);
            let cloud = Cloud {
                header: header(time, "velodyne"),
                ..Cloud::from_scan(&seen.scan)
            };
            window = engine.label(&cloud).unwrap().registered();
            truth.extend(
                moved(&seen.scan, seen.placed())
                    .points()
                    .filter(|point| !point[0].is_nan()),
            );
        }
        let first = Isometry3::new(starts[0].into(), [0.0, 0.0, heading].into());
        // The ground's camber tilts the window, so only the plan is compared.
        let plan = |scan: Scan| scan.points().map(|[x, y, _]| [x, y, 0.0]).collect::<Scan>();
        let window = Cloud::from_scan(&plan(moved(&points(&window), first)));
        let error = error_nearby(
            &window,
            &plan(truth.into_iter().collect()),
            Isometry3::identity(),
        );
        assert!(error < 0.3, "{place:?} at {speed} m/s: {error} m");
    }
}
