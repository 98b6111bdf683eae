//! A moving lidar's points end up where they were measured.

use crate::drivers::*;
use crate::rig::*;
use nalgebra::{Isometry3, Point3};
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::engine::Engine;
use spinlabel::simulate::{Drive, SimulatedScan};

/// How far the worst point of the engine's registered scan is from its true place.
fn worst_error(
    engine: &mut Engine,
    drive: &Drive,
    seen: &SimulatedScan,
    (cloud, order): (Cloud, Vec<usize>),
) -> f32 {
    ticks(-0.15, 0.05).for_each(|time| engine.push_pose(odometry(time, drive.at(time))));
    let place = |index: usize| {
        drive.at(seen.time[index].into()).cast() * Point3::from(seen.scan.point(index))
    };
    let truth: Scan = order
        .into_iter()
        .map(|index| place(index).into())
        .filter(|p: &[f32; 3]| !p[0].is_nan())
        .collect();
    farthest_apart(&points(&engine.label(&cloud).unwrap().registered()), &truth)
}

#[test]
fn every_convention_of_point_times_gives_the_same_world_points() {
    let seen = scan(&yard(), &swerving(), 0.0);
    for driver in drivers()
        .into_iter()
        .filter(|driver| driver.time != Time::None)
    {
        let mut engine = engine();
        let error = worst_error(&mut engine, &swerving(), &seen, driver.write(&seen));
        assert!(error < 0.03, "{}: {error} m", driver.name);
        assert!(engine.status().deskewed && notices(&engine).is_empty());
    }
}

#[test]
fn half_a_revolution_is_deskewed_by_its_real_seconds() {
    let mut seen = scan(&yard(), &swerving(), 0.0);
    let half = seen.scan.len() / 2;
    seen.scan.x[..half].fill(f32::NAN);
    let written = Driver {
        shape: Shape::MissesDropped,
        ..VELODYNE
    }
    .write(&seen);
    assert!(worst_error(&mut engine(), &swerving(), &seen, written) < 0.03);
}

#[test]
fn skipped_scans_do_not_stretch_the_others() {
    let (drive, mut engine) = (swerving(), engine());
    feed(&mut engine, -0.2, |time| odometry(time, drive.at(time)));
    engine.label(&scan(&yard(), &drive, -0.2).cloud()).unwrap();
    let seen = scan(&yard(), &drive, 0.0);
    assert!(worst_error(&mut engine, &drive, &seen, VELODYNE.write(&seen)) < 0.03);
}

#[test]
fn firing_order_stands_in_for_times_that_are_all_zero() {
    let seen = scan(&yard(), &swerving(), 0.0);
    for (shape, tolerance) in [
        (Shape::RowPerFiring, 0.03),
        (Shape::RowPerBeam, 0.03),
        (Shape::MissesDropped, 0.15),
    ] {
        let written = Driver {
            time: Time::None,
            shape,
            ..VELODYNE
        }
        .write(&seen);
        let mut deriving = engine_with(|settings| settings.firing_order_times = true);
        let error = worst_error(&mut deriving, &swerving(), &seen, written.clone());
        assert!(error < tolerance, "{error} m");
        assert!(worst_error(&mut engine(), &swerving(), &seen, written) > 1.0);
    }
}

#[test]
fn without_usable_times_scans_are_labeled_as_they_are_with_one_warning() {
    let seen = scan(&yard(), &parked(), 0.0);
    let scaled = |factor: f32| {
        SimulatedScan {
            time: seen.time.iter().map(|time| time * factor).collect(),
            ..seen.clone()
        }
        .cloud()
    };
    let bare = Cloud {
        header: header(0.0, "velodyne"),
        ..Cloud::from_scan(&seen.scan)
    };
    let cases = [
        (bare, "no time field"),
        (scaled(0.0), "same time"),
        (scaled(0.013), "no sweep"),
        (scaled(1e3), "no sweep"),
    ];
    for (cloud, cause) in cases {
        let mut engine = engine();
        feed(&mut engine, 0.0, |time| {
            odometry(time, Isometry3::translation(15.0 * time, 0.0, 0.0))
        });
        let warnings = logged(|| {
            for _ in 0..3 {
                assert_eq!(
                    farthest_apart(&level_scan(&mut engine, &cloud), &seen.scan),
                    0.0
                );
                assert_notice(&engine, &["not deskewed", cause]);
            }
        });
        assert_eq!(warnings.len(), 1, "{warnings:?}");
    }
}

#[test]
fn deskewing_can_be_switched_off() {
    let seen = scan(&yard(), &parked(), 0.0);
    let mut engine = engine_with(|settings| settings.deskew = false);
    feed(&mut engine, 0.0, |time| {
        odometry(time, Isometry3::translation(15.0 * time, 0.0, 0.0))
    });
    assert_eq!(
        farthest_apart(&level_scan(&mut engine, &seen.cloud()), &seen.scan),
        0.0
    );
    assert!(notices(&engine).is_empty());
}

#[test]
fn a_cloud_that_its_driver_moved_to_the_fixed_frame_is_not_moved_again() {
    let drive = Drive {
        start: [5.0, 3.0, 1.7],
        speed: 15.0,
        ..leaning(10.0, 0.0)
    };
    let mut seen = scan(
        &yard(),
        &Drive {
            speed: 0.0,
            ..drive
        },
        0.0,
    );
    seen.scan = moved(&seen.scan, seen.placed());
    let cloud = Cloud {
        header: header(0.0, "odom"),
        ..seen.cloud()
    };
    let mut engine = engine();
    feed(&mut engine, 0.0, |time| odometry(time, drive.at(time)));
    let centered = moved(&seen.scan, Isometry3::translation(-5.0, -3.0, -1.7));
    assert!(farthest_apart(&level_scan(&mut engine, &cloud), &centered) < 1e-4);
    assert!(notices(&engine).is_empty());
}

#[test]
fn firing_order_may_start_at_the_stamp() {
    let seen = scan(&yard(), &swerving(), 0.0);
    let (mut cloud, order) = Driver {
        time: Time::None,
        ..VELODYNE
    }
    .write(&seen);
    cloud.header.stamp = stamp(seen.time[0].into());
    let error = |stamped_at_start| {
        let mut engine = engine_with(|settings| {
            (settings.firing_order_times, settings.stamped_at_start) = (true, stamped_at_start);
        });
        worst_error(
            &mut engine,
            &swerving(),
            &seen,
            (cloud.clone(), order.clone()),
        )
    };
    assert!(
        error(true) < 0.03 && error(false) > 1.0,
        "{} m",
        error(true)
    );
}

#[test]
fn an_unorganized_hdl_64e_gets_its_times_over_any_number_of_turns() {
    use spinlabel::internals::robot::sweep::PointTimes;
    for turns in [1.0, 1.67] {
        let (mut scan, mut truth) = (Vec::new(), Vec::new());
        let firings = (2083.0 * turns) as usize;
        for (firing, laser) in (0..firings).flat_map(|f| (0..64).map(move |l| (f, l))) {
            // The lasers look up to 9° to either side, and the upper block often sees only sky.
            let aside = (laser * 5 % 16) as f32 * 1.2 - 9.0;
            let azimuth = -(firing as f32 / 2083.0 * 360.0 + aside).to_radians();
            let range = 4.0 + (64 - laser) as f32 * (1.1 + (3.0 * azimuth).sin()) * 0.4;
            if laser >= 12 || firing / 150 % 2 == 0 {
                scan.push([range * azimuth.cos(), range * azimuth.sin(), -1.7]);
                truth.push((firing + 1) as f32 / 20_830.0 - firings as f32 / 20_830.0);
            }
        }
        let (scan, mut times) = (Scan::from_iter(scan), PointTimes::default());
        times
            .derive(&Cloud::from_scan(&scan), &scan, 0.1, false)
            .unwrap();
        let errors = times
            .offsets
            .iter()
            .zip(truth)
            .map(|(time, truth)| (time - truth).abs());
        let worst = errors.fold(0.0, f32::max);
        assert!(worst < 0.003, "{worst} s");
    }
}
