//! Tracked objects, on simulated drives.

use crate::rig::*;
use spinlabel::Object;
use spinlabel::engine::Engine;
use spinlabel::simulate::{BUILDING, CLUTTER, Drive, Lidar, PERSON, Scene, SimulatedScan, VEHICLE};

fn look(scene: &Scene, drive: &Drive, time: f64) -> SimulatedScan {
    let lidar = Lidar {
        firings: 1100,
        ..Lidar::hdl32e()
    };
    SimulatedScan {
        stamp: stamp(time),
        ..lidar.scan(scene, drive, time)
    }
}

/// Each scan's time and objects. With an INS they are in the scene's frame.
fn follow(
    engine: &mut Engine,
    scene: &Scene,
    drive: &Drive,
    scans: u32,
    has_ins: bool,
) -> Vec<(f64, Vec<Object>)> {
    let step = |number| {
        let time = 0.1 * f64::from(number);
        if has_ins {
            feed(engine, time, |time| odometry(time, drive.at(time)));
        }
        (
            time,
            engine
                .label(&look(scene, drive, time).cloud())
                .unwrap()
                .objects(),
        )
    };
    (1..=scans).map(step).collect()
}

fn near(objects: &[Object], [x, y]: [f64; 2]) -> Option<&Object> {
    let distance = |it: &&Object| (it.center()[0] - x).hypot(it.center()[1] - y);
    objects
        .iter()
        .filter(|it| distance(it) < 1.5)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn off(object: &Object, [x, y]: [f64; 2]) -> f64 {
    (object.velocity[0] - x).hypot(object.velocity[1] - y)
}

#[test]
fn parked_cars_stand_still_and_a_moving_one_has_its_speed_with_or_without_an_ins() {
    let scene = yard().car([14.0, 4.0]).moving([-7.0, 0.0]);
    let drive = Drive {
        speed: 5.0,
        ..parked()
    };
    for has_ins in [true, false] {
        let scans = follow(
            &mut engine_with(|it| it.deskew = has_ins),
            &scene,
            &drive,
            20,
            has_ins,
        );
        let mut ids = Vec::new();
        for (time, objects) in &scans[7..] {
            // Without an INS, they are in the lidar's frame.
            let driven = if has_ins { 0.0 } else { 5.0 * time };
            let still = near(objects, [6.0 - driven, -4.0]).unwrap();
            let moving = near(objects, [14.0 - 7.0 * time - driven, 4.0]).unwrap();
            assert!(
                off(still, [0.0; 2]) < 0.5 && still.yaw().sin().abs() < 0.1,
                "{still:?}"
            );
            assert!(
                off(moving, [-7.0, 0.0]) < 1.5 && moving.yaw().cos() < -0.99,
                "{moving:?}"
            );
            assert!((3.3..5.5).contains(&still.size[0]) && (1.5..2.3).contains(&still.size[1]));
            ids.push([still, moving].map(|it| (it.id, it.label)));
        }
        ids.dedup();
        assert!(
            matches!(ids[..], [[(a, VEHICLE), (b, VEHICLE)]] if a != b),
            "{ids:?}"
        );
    }
}

#[test]
fn a_walker_keeps_the_id_through_a_second_behind_a_kiosk_of_a_fixed_sensor() {
    let scene = Scene::flat().wall([25.0, -20.0], [25.0, 20.0], 6.0).block(
        [6.0, 0.0],
        [0.6, 1.1, 3.0],
        BUILDING,
    );
    let scene = scene.person([10.0, -3.0]).moving([0.0, 1.5]);
    let scans = follow(&mut engine(), &scene, &parked(), 38, false);
    let walker =
        |(time, objects): &(f64, Vec<Object>)| near(objects, [10.0, 1.5 * time - 3.0]).cloned();
    let seen: Vec<Object> = scans.iter().map(walker).collect::<Option<_>>().unwrap();
    assert!(
        seen.iter()
            .all(|it| (it.id, it.label) == (seen[0].id, PERSON)),
        "{seen:?}"
    );
    assert!(seen.iter().filter(|it| !it.is_seen).count() >= 9);
    assert!(
        [&seen[10], &seen[37]]
            .iter()
            .all(|it| it.is_seen && off(it, [0.0, 1.5]) < 0.3)
    );
}

#[test]
fn a_person_who_appears_is_reported_in_that_scan() {
    let (empty, mut engine) = (
        Scene::flat().wall([25.0, -20.0], [25.0, 20.0], 6.0),
        engine(),
    );
    assert!(
        follow(&mut engine, &empty, &parked(), 5, false)
            .iter()
            .all(|(_, it)| it.is_empty())
    );
    let seen = look(&empty.person([7.0, 2.0]), &parked(), 0.6);
    let cloud = seen.cloud();
    let mut labeled = engine.label(&cloud).unwrap();
    let (objects, instances) = (labeled.objects(), labeled.instances());
    assert!(matches!(&objects[..], [it] if it.label == PERSON && it.score > 0.5));
    let own = |&(&label, &id): &(&u8, &u32)| label == PERSON && id == objects[0].id;
    let both = seen.labels.iter().zip(&instances).filter(own).count();
    assert!(10 * both > 8 * seen.labels.iter().filter(|&&it| it == PERSON).count());
    assert!(10 * both > 8 * instances.iter().filter(|&&it| it > 0).count());
}

#[test]
fn a_crate_is_reported_only_if_it_moves() {
    let scene = yard().block([7.0, 9.0], [0.9, 0.7, 0.8], CLUTTER);
    let scene = scene
        .block([3.0, 4.0], [0.9, 0.7, 0.8], CLUTTER)
        .moving([1.2, 0.0]);
    let scans = follow(
        &mut engine(),
        &scene,
        &Drive {
            speed: 3.0,
            ..parked()
        },
        20,
        true,
    );
    for (time, objects) in &scans[12..] {
        assert!(off(near(objects, [3.0 + 1.2 * time, 4.0]).unwrap(), [1.2, 0.0]) < 0.4);
        assert_eq!(near(objects, [7.0, 9.0]), None);
    }
}

#[test]
fn time_that_jumps_back_starts_the_tracks_anew() {
    let (scene, mut engine) = (yard().car([14.0, 4.0]).moving([-7.0, 0.0]), engine());
    let first = follow(&mut engine, &scene, &parked(), 6, false);
    assert!(first[5].1.iter().any(|it| it.velocity[0] < -5.0));
    assert_eq!(follow(&mut engine, &scene, &parked(), 6, false), first);
}

#[test]
fn asking_for_objects_and_the_grid_changes_neither_the_labels_nor_each_other() {
    let (scene, drive) = (
        yard(),
        Drive {
            speed: 4.0,
            ..parked()
        },
    );
    let [mut plain, mut tracking, mut all] = [(); 3].map(|()| engine());
    for time in [0.1, 0.2, 0.3] {
        let cloud = look(&scene, &drive, time).cloud();
        let mut labeled = all.label(&cloud).unwrap();
        labeled.registered();
        assert_eq!(labeled.grid(), labeled.grid());
        assert_eq!(labeled.objects(), tracking.label(&cloud).unwrap().objects());
        assert_eq!(labeled.labels().label, labels(&mut plain, &cloud));
    }
}
