//! Up from the scan itself, and when that overrules the INS.

use crate::rig::*;
use nalgebra::{Isometry3, Vector3};
use rand::prelude::*;
use rand_pcg::Pcg32;
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::engine::{Engine, Settings, UpSource};
use spinlabel::internals::formats::files::{cloud_paths, read_cloud};
use spinlabel::internals::method::level::UpFinder;
use spinlabel::internals::method::workers::Workers;
use spinlabel::simulate::{Drive, Lidar, Place, Scene};
use std::path::PathBuf;

const TILTS: [(f64, f64); 4] = [(0.0, 0.0), (20.0, 0.0), (0.0, -20.0), (-25.0, 20.0)];

/// Degrees between the estimate and the z of the frame that `pose` takes the scan to.
fn error(scan: &Scan, pose: Isometry3<f64>) -> f64 {
    let mut finder = UpFinder::default();
    finder.sample(&Workers::default(), scan);
    let up = finder.estimate(&Vector3::z()).unwrap_or(Vector3::z());
    (pose * up).angle(&Vector3::z()).to_degrees()
}

fn real_scans(data_set: &str) -> Vec<PathBuf> {
    let sequences = crate::support::real_sequences(data_set).into_iter();
    sequences
        .flat_map(|sequence| cloud_paths(&sequence).unwrap())
        .collect()
}

fn sparse() -> Lidar {
    Lidar {
        firings: 400,
        ..Lidar::vlp16()
    }
}

#[test]
fn up_is_found_outdoors_at_any_tilt_and_upside_down() {
    for (seed, place) in (0..).zip([
        Place::Residential,
        Place::City,
        Place::CarPark,
        Place::Country,
    ]) {
        let mut scene = Scene::generate_level(place, seed);
        scene.clear_around([0.0, 0.0, 1.0], 1.0);
        for lidar in [lidar(), sparse()] {
            for (roll, pitch) in TILTS.into_iter().chain([(180.0, 0.0), (170.0, 15.0)]) {
                let seen = lidar.scan(
                    &scene,
                    &Drive {
                        start: [0.0, 0.0, 1.0],
                        ..leaning(roll, pitch)
                    },
                    0.0,
                );
                let error = error(&seen.scan, seen.placed());
                assert!(error < 3.0, "{place:?} at {roll}°, {pitch}°: {error}°");
            }
        }
    }
}

#[test]
fn a_ceiling_is_never_taken_for_the_ground() {
    for size in [[6.0, 5.0, 2.5], [14.0, 12.0, 2.5], [40.0, 30.0, 3.0]] {
        for height in [0.3, 1.0, 2.2] {
            for lidar in [
                sparse(),
                Lidar {
                    firings: 100,
                    ..Lidar::wide128()
                },
            ] {
                let seen = lidar.scan(&Scene::flat().room(size), &Drive::parked(height), 0.0);
                let in_base_link = moved(&seen.scan, seen.placed());
                for scan in [seen.scan, in_base_link] {
                    let error = error(&scan, Isometry3::identity());
                    assert!(error < 3.0, "{size:?} from {height} m: {error}°");
                }
            }
        }
    }
}

#[test]
fn a_tilted_lidar_in_a_room_is_leveled() {
    for (roll, pitch) in TILTS {
        let drive = Drive {
            start: [0.0, 0.0, 0.5],
            ..leaning(roll, pitch)
        };
        let seen = sparse().scan(&Scene::flat().room([8.0, 6.0, 3.0]), &drive, 0.0);
        assert!(error(&seen.scan, seen.placed()) < 2.0);
    }
}

#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn real_scans_are_left_alone_when_level_and_leveled_when_not() {
    for path in real_scans("kitti") {
        let cloud = read_cloud(&path).unwrap();
        let scan = points(&cloud);
        assert_eq!(
            farthest_apart(&level_scan(&mut engine(), &cloud), &scan),
            0.0,
            "{path:?}"
        );
        for (roll, pitch) in TILTS {
            let pose =
                Isometry3::from_parts([0.0; 3].into(), leaning(roll, pitch).at(0.0).rotation);
            assert!(error(&moved(&scan, pose.inverse()), pose) < 4.0, "{path:?}");
        }
    }
}

#[test]
fn with_no_ins_a_tilted_scan_is_leveled_and_the_user_told_once() {
    let (seen, mut engine) = (scan(&yard(), &leaning(14.0, -14.0), 0.0), engine());
    let upright = moved(
        &seen.scan,
        Isometry3::translation(0.0, 0.0, -1.7) * seen.placed(),
    );
    let warnings = logged(|| {
        for time in [0.0, 0.1, 0.2] {
            engine.push_cloud(Cloud {
                header: header(time, "velodyne"),
                ..seen.cloud()
            });
            assert!(farthest_apart(engine.flush().unwrap().unwrap().level_scan(), &upright) < 0.3);
            assert_notice(&engine, &["no pose", "pose_topic"]);
        }
    });
    assert_eq!(
        (warnings.len(), engine.status().up_source),
        (1, UpSource::Scan)
    );
}

#[test]
fn a_never_set_attitude_is_overruled() {
    for (roll, pitch) in [(12.0, 0.0), (0.0, 20.0), (30.0, 30.0), (180.0, 0.0)] {
        let mut engine = engine();
        feed(&mut engine, 0.0, |time| {
            odometry(time, Isometry3::identity())
        });
        engine
            .label(&scan(&yard(), &leaning(roll, pitch), 0.0).cloud())
            .unwrap();
        assert_notice(&engine, &["contradicts the ground"]);
        assert_eq!(engine.status().up_source, UpSource::Scan);
    }
}

#[test]
fn an_honest_slope_is_no_contradiction() {
    for degrees in [5.0_f32, 12.0, 18.0, 28.0] {
        let bare = Scene::flat().ramp(-60.0, 120.0, degrees);
        let built = bare
            .clone()
            .wall([-9.0, 9.0], [-9.0, -9.0], 6.0)
            .car([-4.0, 4.0]);
        for (scene, pitch) in [(&bare, -degrees), (&built, -degrees), (&built, 0.0)] {
            let height = f64::from(scene.ground_height([0.0; 2])) + 1.7;
            let drive = Drive {
                start: [0.0, 0.0, height],
                ..leaning(0.0, pitch.into())
            };
            let mut engine = engine();
            feed(&mut engine, 0.0, |time| odometry(time, drive.at(time)));
            engine.label(&scan(scene, &drive, 0.0).cloud()).unwrap();
            assert_eq!(
                engine.status().up_source,
                UpSource::Ins,
                "{degrees}°: {:?}",
                notices(&engine)
            );
        }
    }
}

#[test]
fn an_honest_ins_is_believed_however_the_lidar_is_turned() {
    for scene in [yard(), Scene::flat().room([9.0, 7.0, 3.0])] {
        for (roll, pitch) in [
            (20.0, 20.0),
            (90.0, 0.0),
            (0.0, 90.0),
            (0.0, 60.0),
            (180.0, 0.0),
        ] {
            let (drive, mut engine) = (leaning(roll, pitch), engine());
            feed(&mut engine, 0.0, |time| odometry(time, drive.at(time)));
            engine.label(&scan(&scene, &drive, 0.0).cloud()).unwrap();
            assert_eq!(notices(&engine), [""; 0], "{roll}°, {pitch}°");
        }
    }
}

#[test]
fn a_heap_of_clutter_is_no_ground() {
    let mut random = Pcg32::seed_from_u64(0);
    let mut point = || [4.0, 4.0, 0.5].map(|size| random.random_range(-size..size));
    let heap: Scan = std::iter::repeat_with(&mut point).take(20_000).collect();
    let mut engine = engine();
    engine
        .label(&Cloud::from_scan(&moved(
            &heap,
            leaning(20.0, 0.0).at(0.0).inverse(),
        )))
        .unwrap();
    assert_eq!(engine.status().up_source, UpSource::Assumed);
}

#[test]
fn without_tf_a_setting_says_how_the_lidar_is_turned() {
    let room = Scene::flat().room([9.0, 7.0, 3.0]);
    for (roll, lidar_up) in [
        (180.0, [0.0, 0.0, -1.0]),
        (170.0, [0.0, 0.0, -9.8]),
        (90.0, [0.0, 1.0, 0.0]),
    ] {
        let seen = scan(&room, &leaning(roll, 0.0), 0.0);
        let settings = Settings {
            lidar_up,
            ..Settings::default()
        };
        let level = level_scan(&mut Engine::new(settings).unwrap(), &seen.cloud());
        let upright = moved(&seen.scan, seen.placed());
        let mut heights = level.z.iter().zip(&upright.z).filter(|(z, _)| !z.is_nan());
        assert!(
            heights.all(|(z, truth)| (z + 1.7 - truth).abs() < 0.2),
            "{roll}°"
        );
    }
    let nowhere = Settings {
        lidar_up: [0.0; 3],
        ..Settings::default()
    };
    assert!(nowhere.check().is_err());
}

/// Traffic hides most of PandaSet's cambered streets.
#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn real_scans_with_little_ground_are_nearly_always_leveled() {
    let (mut missed, mut tried) = (0, 0);
    for path in real_scans("pandaset") {
        let scan = points(&read_cloud(&path).unwrap());
        for (turn, tilt) in (0..64).zip([20.0, 14.0, 8.0, 0.0].map(f64::to_radians).iter().cycle())
        {
            let angle = 2.4 * f64::from(turn);
            let pose = Isometry3::rotation(Vector3::new(angle.cos(), angle.sin(), 0.0) * *tilt)
                * Isometry3::rotation(Vector3::z() * angle * 1.3);
            missed += usize::from(error(&moved(&scan, pose.inverse()), pose) > 5.0);
            tried += 1;
        }
    }
    eprintln!("{missed} of {tried} are off by over 5°");
    assert!(missed <= tried / 32);
}
