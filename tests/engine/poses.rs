//! Every source and convention of poses, and the traps that real drivers set.

use crate::rig::*;
use nalgebra::{Isometry3, UnitQuaternion, Vector3};
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::engine::{Convention, Engine, Pose, UpSource};
use spinlabel::simulate::Drive;
use std::f64::consts::{FRAC_PI_2, PI};

fn drive() -> Drive {
    Drive {
        pitch: 0.2,
        roll: -0.1,
        heading: 0.3,
        ..swerving()
    }
}

fn cloud() -> Cloud {
    scan(&yard(), &drive(), 0.0).cloud()
}

fn mount() -> Isometry3<f64> {
    Isometry3::new(Vector3::new(1.0, 0.2, 0.8), Vector3::new(0.0, 0.0, 0.5))
}

fn base(time: f64) -> Isometry3<f64> {
    drive().at(time) * mount().inverse()
}

fn of_base(time: f64, pose: Isometry3<f64>) -> Pose {
    Pose {
        child_frame: Some("base_link".into()),
        ..odometry(time, pose)
    }
}

fn turned(roll: f64, yaw: f64) -> Isometry3<f64> {
    Isometry3::from_parts(
        [0.0; 3].into(),
        UnitQuaternion::from_euler_angles(roll, 0.0, yaw),
    )
}

fn in_ned(pose: Isometry3<f64>) -> Isometry3<f64> {
    turned(PI, FRAC_PI_2) * pose * turned(PI, 0.0)
}

/// The level scan from an engine that knows the mount and gets these poses.
fn leveled(engine: &mut Engine, pose: impl Fn(f64) -> Pose) -> Scan {
    engine.push_transform(transform(-100.0, "base_link", "velodyne", mount()), true);
    feed(engine, 0.0, pose);
    level_scan(engine, &cloud())
}

#[track_caller]
fn assert_as_the_lidar_s_own_pose(engine: &mut Engine, pose: impl Fn(f64) -> Pose) {
    let expected = leveled(&mut self::engine(), |time| odometry(time, drive().at(time)));
    let error = farthest_apart(&leveled(engine, pose), &expected);
    assert!(
        error < 1e-3 && notices(engine).is_empty(),
        "{error} m, {:?}",
        notices(engine)
    );
}

#[test]
fn every_kind_of_pose_message_reaches_the_lidar_through_its_mount() {
    assert_as_the_lidar_s_own_pose(&mut engine(), |t| of_base(t, base(t)));
    assert_as_the_lidar_s_own_pose(&mut engine(), |t| Pose {
        child_frame: None,
        ..odometry(t, base(t))
    });
    assert_as_the_lidar_s_own_pose(&mut engine(), |t| Pose {
        child_frame: Some("/base_link".into()),
        ..odometry(t, base(t))
    });
    let mut renaming = engine_with(|settings| settings.ins_frame = "base_link".into());
    assert_as_the_lidar_s_own_pose(&mut renaming, |t| Pose {
        child_frame: Some("gps".into()),
        ..odometry(t, base(t))
    });
}

#[test]
fn an_imu_on_its_side_levels_the_scan() {
    let (drive, on_its_side) = (leaning(8.0, -14.0), turned(FRAC_PI_2, 1.0));
    let (seen, mut engine) = (scan(&yard(), &drive, 0.0), engine());
    engine.push_transform(transform(0.0, "base_link", "imu", on_its_side), true);
    // A mount that is repeated on /tf, and was last sent long ago.
    engine.push_transform(
        transform(-5.0, "base_link", "velodyne", Isometry3::identity()),
        false,
    );
    feed(&mut engine, 0.0, |time| {
        imu(time, turned(0.0, 2.0) * drive.at(time) * on_its_side, "imu")
    });
    let upright = moved(
        &seen.scan,
        Isometry3::translation(0.0, 0.0, -1.7) * seen.placed(),
    );
    assert!(farthest_apart(&level_scan(&mut engine, &seen.cloud()), &upright) < 1e-3);
    assert_eq!(engine.status().up_source, UpSource::Ins);
}

#[test]
fn tf_gives_the_pose_where_no_topic_does() {
    let mut engine = engine_with(|settings| settings.fixed_frame = "map".into());
    let drift = Isometry3::new(Vector3::new(5.0, 2.0, 0.0), Vector3::z());
    for time in ticks(-0.1, 0.0) {
        engine.push_transform(transform(time + 0.05, "map", "odom", drift), false);
        engine.push_transform(
            transform(time, "odom", "base_link", drift.inv_mul(&base(time))),
            false,
        );
    }
    assert_as_the_lidar_s_own_pose(&mut engine, |t| Pose {
        orientation_valid: false,
        ..of_base(t, base(t))
    });
    assert_eq!(engine.status().up_source, UpSource::Tf);
}

#[test]
fn ned_equals_enu_when_it_is_set_or_named() {
    let mut set = engine_with(|settings| settings.pose_convention = Convention::Ned);
    assert_as_the_lidar_s_own_pose(&mut set, |t| of_base(t, in_ned(base(t))));
    let named = |t| Pose {
        child_frame: Some("base_link_ned".into()),
        ..odometry(t, in_ned(base(t)))
    };
    assert_as_the_lidar_s_own_pose(&mut engine(), named);
    let mut with_frame = engine();
    with_frame.push_transform(
        transform(0.0, "base_link", "base_link_ned", turned(PI, 0.0)),
        true,
    );
    assert_as_the_lidar_s_own_pose(&mut with_frame, named);
}

#[test]
fn the_wrong_convention_is_named_and_the_scan_s_ground_used() {
    let felt = |t| imu(t, base(t) * turned(PI, 0.0), "base_link").acceleration;
    let cases: [(Convention, &dyn Fn(f64) -> Pose); 3] = [
        (Convention::Enu, &|t| of_base(t, in_ned(base(t)))),
        (Convention::Ned, &|t| of_base(t, base(t))),
        (Convention::Auto, &|t| Pose {
            acceleration: felt(t),
            ..imu(t, in_ned(base(t)), "base_link")
        }),
    ];
    for (convention, pose) in cases {
        let mut engine = engine_with(|settings| settings.pose_convention = convention);
        leveled(&mut engine, pose);
        assert_notice(&engine, &["contradicts", "pose_convention"]);
        assert_eq!(engine.status().up_source, UpSource::Scan);
    }
}

#[test]
fn utm_and_earth_centered_poses_lose_nothing() {
    for northing in [5_670_746.0, 6_371_000.0] {
        let utm = Isometry3::translation(707_661.0, northing, 1077.0);
        assert_as_the_lidar_s_own_pose(&mut engine(), |t| of_base(t, utm * base(t)));
    }
    // East, north and up at 49° N, 8.4° E, on the ellipsoid.
    let ((sin, cos), longitude) = (49f64.to_radians().sin_cos(), 8.4f64.to_radians());
    let radius = 6_378_137.0 / (1.0 - 0.006_694_38 * sin * sin).sqrt();
    let up = Vector3::new(cos * longitude.cos(), cos * longitude.sin(), sin);
    let east = Vector3::z().cross(&up).normalize();
    let place = Isometry3::from_parts(
        up.component_mul(&Vector3::new(radius, radius, radius * (1.0 - 0.006_694_38)))
            .into(),
        UnitQuaternion::from_basis_unchecked(&[east, up.cross(&east), up]),
    );
    assert_as_the_lidar_s_own_pose(&mut engine(), |t| of_base(t, place * base(t)));
}

#[test]
fn a_position_in_degrees_is_refused_and_its_attitude_used() {
    let mut engine = engine();
    leveled(&mut engine, |t| Pose {
        position: Some([8.4 + 2e-4 * t, 49.0, 115.0]),
        ..of_base(t, base(t))
    });
    assert_notice(&engine, &["longitude"]);
    assert_eq!(engine.status().up_source, UpSource::Ins);
}

#[test]
fn an_orientation_that_is_none_is_refused_until_a_real_one_comes() {
    let real = |t| imu(t, base(t), "base_link");
    let cases: [(&dyn Fn(f64) -> Pose, &str); 4] = [
        (
            &|t| Pose {
                orientation_valid: false,
                ..real(t)
            },
            "covariance is -1",
        ),
        (
            &|t| Pose {
                orientation: [0.0; 4],
                ..real(t)
            },
            "not a unit quaternion",
        ),
        (
            &|t| Pose {
                orientation: [f64::NAN; 4],
                ..real(t)
            },
            "not a unit quaternion",
        ),
        (
            &|t| Pose {
                orientation: [0.0, 0.0, 0.0, 1.0],
                ..real(t)
            },
            "never set",
        ),
    ];
    for (pose, cause) in cases {
        let mut engine = engine();
        leveled(&mut engine, pose);
        assert_notice(&engine, &["refused", cause]);
        assert_eq!(engine.status().up_source, UpSource::Scan);
        leveled(&mut engine, real);
        assert_eq!(engine.status().up_source, UpSource::Ins);
    }
}

#[test]
fn an_unknown_mount_is_named() {
    let mut engine = engine();
    feed(&mut engine, 0.0, |time| of_base(time, base(time)));
    engine.push_transform(transform(0.0, "a", "velodyne", mount()), true);
    engine.push_transform(transform(0.0, "velodyne", "a", mount()), true);
    engine.label(&cloud()).unwrap();
    assert_notice(&engine, &["`base_link` to `velodyne`", "/tf_static"]);
    assert_eq!(engine.status().up_source, UpSource::Scan);
}

#[test]
fn an_upside_down_lidar_with_its_mount_in_tf_gets_the_same_labels() {
    for scene in [
        yard(),
        spinlabel::simulate::Scene::flat().room([9.0, 7.0, 3.0]),
    ] {
        let mut seen = scan(&scene, &parked(), 0.0);
        let upright = labels(&mut engine(), &seen.cloud());
        seen.scan = seen.scan.points().map(|[x, y, z]| [x, -y, -z]).collect();
        for has_ins in [false, true] {
            let mut engine = engine();
            engine.push_transform(
                transform(0.0, "base_link", "velodyne", turned(PI, 0.0)),
                true,
            );
            feed(&mut engine, 0.0, |t| Pose {
                orientation_valid: has_ins,
                ..of_base(t, turned(0.0, 1.0))
            });
            assert!(agreement(&labels(&mut engine, &seen.cloud()), &upright) > 0.999);
            assert_eq!(engine.status().up_source == UpSource::Ins, has_ins);
        }
    }
}

#[test]
fn ned_on_level_ground_shows_in_how_the_scans_turn() {
    for (degrees, is_ned) in [
        (3.0, true),
        (-20.0, true),
        (60.0, true),
        (3.0, false),
        (-60.0, false),
    ] {
        let drive = Drive {
            speed: 8.0,
            yaw_rate: f64::to_radians(degrees),
            ..parked()
        };
        let (mut engine, mut told) = (engine(), engine());
        let mut error = 0.0;
        for time in (0..5).map(|index| f64::from(index) * 0.1) {
            let sent = |t| {
                if is_ned {
                    in_ned(drive.at(t))
                } else {
                    drive.at(t)
                }
            };
            feed(&mut engine, time, |t| odometry(t, sent(t)));
            feed(&mut told, time, |t| odometry(t, drive.at(t)));
            let cloud = scan(&yard(), &drive, time).cloud();
            error = farthest_apart(
                &level_scan(&mut engine, &cloud),
                &level_scan(&mut told, &cloud),
            );
        }
        let expected = if is_ned {
            Convention::Ned
        } else {
            Convention::Enu
        };
        assert_eq!(
            engine.status().pose_convention,
            Some(expected),
            "{degrees}°/s"
        );
        assert!(error < 1e-3, "{error} m at {degrees}°/s");
    }
}
