//! Random scans for training: any place, any lidar, any height.

use super::carrier::{self, Shadow};
use super::dice::Dice;
use super::props::{clutter, people};
use super::solid::Solid;
use super::{CLUTTER, Drive, GROUND, Lidar, PERSON, Place, Placement, Scene, SimulatedScan, Vec3};
use crate::method::scan::Scan;
use nalgebra::{Point3, UnitQuaternion};
use std::f32::consts::{FRAC_PI_2, PI};

/// A level scan about the sensor, without its misses.
#[derive(Clone, Debug, Default)]
pub struct TrainingScan {
    pub scan: Scan,
    /// Of the standard classes. Reflections under the ground count as ground: those that labeling
    /// does not know for noise do least harm so.
    pub labels: Vec<u8>,
    pub instances: Vec<u32>,
    /// Whether each point is on something of no class, and low enough to be taken for ground.
    pub is_low: Vec<bool>,
}

/// The same seed gives the same scan. `snowy` is the chance of falling snow, outdoors.
pub fn training_scan(seed: u64, snowy: f32) -> TrainingScan {
    let dice = &mut Dice::new(seed);
    let is_robot = dice.chance(0.4);
    let (place, lidar, height) = if is_robot {
        on_robot(dice)
    } else {
        on_car(dice)
    };
    let is_bare = place != Place::Indoors && dice.chance(if is_robot { 0.4 } else { 0.08 });
    let (scene, at) = stage(place, [is_robot, is_bare], height, dice);
    // With nothing beside it to compare, even a trailer's deck looks like ground.
    let low = if is_bare && !is_robot { 1.2 } else { 0.4 };
    let mut lidar = worn(lidar, dice);
    if place != Place::Indoors && dice.chance(snowy) {
        lidar.snow = (dice.scale(0.015, 0.25), dice.scale(3.0, 9.0));
    }
    let drive = mounted(&scene, at, height, &lidar, is_robot, dice);

    // No real up-vector is perfect, and no real street follows the grid.
    let error = Vec3::new(dice.normal(0.008), dice.normal(0.008), 0.0);
    let turn = UnitQuaternion::new(Vec3::z() * dice.angle()) * UnitQuaternion::new(error);
    let to_level = turn * Placement::from(-Vec3::from(drive.start.map(|it| it as f32)));
    let shadows: Vec<_> = (0..dice.count(0, 5)).map(|_| Shadow::new(dice)).collect();
    let mut all = TrainingScan::default();
    let mut add = |mut seen: SimulatedScan, drive: &Drive| {
        seen.reflections
            .iter()
            .for_each(|&index| seen.labels[index] = GROUND);
        let to_scene = drive.isometry(0.0).cast::<f32>();
        for ((point, label), instance) in seen.scan.points().zip(seen.labels).zip(seen.instances) {
            if point[0].is_finite() && !shadows.iter().any(|shadow| shadow.hides(point)) {
                let point = to_scene * Point3::from(point);
                all.scan.push((to_level * point).into());
                all.labels.push(label);
                all.instances.push(instance);
                all.is_low.push(
                    label == CLUTTER && point.z < scene.ground_height([point.x, point.y]) + low,
                );
            }
        }
    };
    let seen = lidar.scan(&scene, &drive, 0.0);
    lidar.seed = dice.seed();
    if dice.chance(0.03) {
        add(
            second_returns(lidar.scan(&scene, &drive, 0.0), &seen),
            &drive,
        );
    } else if dice.chance(0.09) {
        // A second lidar, merged into the same cloud, and never quite in register.
        let mut other = Drive {
            heading: dice.angle().into(),
            pitch: drive.pitch + f64::from(dice.within(0.2)),
            ..drive
        };
        other.start[2] += f64::from(dice.between(0.05, 0.3));
        other.start[0] += f64::from(dice.within(0.3));
        let seen = lidar.scan(&scene, &other, 0.0);
        other.start[1] += f64::from(dice.normal(0.06));
        other.heading += f64::from(dice.normal(0.004));
        add(seen, &other);
    }
    add(seen, &drive);
    all
}

/// Leaves the returns of a second look that are not those of the first.
fn second_returns(mut second: SimulatedScan, first: &SimulatedScan) -> SimulatedScan {
    let norm = |point: [f32; 3]| Vec3::from(point).norm();
    for index in 0..first.scan.len() {
        if (norm(second.scan.point(index)) - norm(first.scan.point(index))).abs() < 0.5 {
            second.scan.x[index] = f32::NAN;
        }
    }
    second
}

/// A scene with room for the carrier, and where that stands.
fn stage(
    place: Place,
    [is_robot, is_bare]: [bool; 2],
    height: f32,
    dice: &mut Dice,
) -> (Scene, [f32; 2]) {
    let mut scene = match is_bare {
        true => bare_site(dice),
        false => Scene::generate(place, dice.seed()),
    };
    let half_width = scene.terrain.road.half_width;
    let at = [
        0.0,
        dice.within((half_width - if is_robot { 0.0 } else { 2.3 }).max(0.0)),
    ];
    let mut litter =
        |[least, most]: [u32; 2], ranges, thing: fn(&mut Dice) -> _, dice: &mut Dice| {
            strew(&mut scene, at, dice.count(least, most), ranges, thing, dice)
        };
    match (place, is_robot) {
        (Place::Indoors, _) => litter([0, 5], [0.7, 5.0], clutter::in_the_way, dice),
        (_, true) => litter([0, 14], [0.8, 15.0], clutter::in_the_way, dice),
        _ if is_bare => litter([1, 4], [3.0, 12.0], clutter::platform, dice),
        _ if dice.chance(0.4) => litter([2, 8], [3.0, 20.0], clutter::pallet, dice),
        _ if dice.chance(0.2) => litter([1, 5], [3.0, 20.0], clutter::in_the_way, dice),
        _ => {}
    }
    if is_robot && place != Place::Indoors {
        strew(
            &mut scene,
            at,
            dice.count(0, 20),
            [1.2, 10.0],
            clutter::small,
            dice,
        );
    }
    for _ in 0..if is_robot { dice.count(0, 3) } else { 0 } {
        let (height, spot) = (people::height(dice), spot(at, [0.8, 12.0], dice));
        let solids = match dice.chance(0.4) {
            true => people::lying(height, dice),
            false => people::walking(height, dice),
        };
        if place != Place::Indoors || dice.chance(0.3) {
            scene.add(PERSON, scene.resting(spot, dice.angle()), solids);
        }
    }
    let ground = scene.ground_height(at);
    let (ends, margin) = if is_robot { (0.0, 0.35) } else { (2.0, 1.2) };
    for x in [-ends, 0.0, ends] {
        scene.clear_around([x, at[1], ground + 0.7 * height], margin);
    }
    if dice.chance(0.3) {
        let placement = scene.resting(at, 0.0) * Placement::translation(0.0, 0.0, height);
        scene.add(CLUTTER, placement, carrier::body(height, dice));
    }
    (scene, at)
}

/// Lidars that look mostly upward are often pitched or turned over to see the ground.
fn mounted(
    scene: &Scene,
    at: [f32; 2],
    height: f32,
    lidar: &Lidar,
    is_robot: bool,
    dice: &mut Dice,
) -> Drive {
    let (roll, pitch, _) = scene.resting(at, 0.0).rotation.euler_angles();
    let wobble = 0.008 + dice.maybe(0.1, 0.0, 0.12);
    let tilt = match lidar.elevations[0] {
        -1.0.. => dice.weighted(&[(1, 0.0), (3, FRAC_PI_2), (2, PI)]),
        _ if lidar.wander > 0.0 => dice.maybe(0.4, 0.1, 0.7) + dice.maybe(0.1, 2.6, 3.1),
        _ => f32::from(is_robot) * dice.maybe(0.1, 0.1, 0.6),
    };
    Drive {
        start: [at[0], at[1], scene.ground_height(at) + height].map(f64::from),
        roll: (roll + dice.normal(wobble)).into(),
        pitch: (pitch + tilt + dice.normal(wobble)).into(),
        ..Drive::default()
    }
}

type Model = fn() -> Lidar;

fn on_car(dice: &mut Dice) -> (Place, Lidar, f32) {
    let place = dice.weighted(&[
        (44, Place::Residential),
        (22, Place::City),
        (6, Place::CarPark),
        (10, Place::Highway),
        (16, Place::Country),
        (2, Place::OffRoad),
    ]);
    let lidar = dice.weighted::<Model>(&[
        (50, Lidar::hdl64e),
        (13, Lidar::pandar64),
        (12, Lidar::hdl32e),
        (11, Lidar::vlp16),
        (8, Lidar::vlp32c),
        (6, Lidar::narrow128),
        (2, Lidar::wide128),
    ]);
    (
        place,
        lidar(),
        dice.between(1.6, 2.0) + dice.maybe(0.2, 0.0, 0.6),
    )
}

fn on_robot(dice: &mut Dice) -> (Place, Lidar, f32) {
    let place = dice.weighted(&[
        (11, Place::Indoors),
        (5, Place::OffRoad),
        (3, Place::Residential),
        (2, Place::City),
        (2, Place::CarPark),
        (1, Place::Country),
    ]);
    let lidar = dice.weighted::<Model>(&[
        (11, Lidar::vlp16),
        (5, Lidar::mid360),
        (1, Lidar::dome),
        (2, Lidar::hdl32e),
        (1, Lidar::vlp32c),
        (2, Lidar::narrow128),
        (2, Lidar::wide128),
    ]);
    (
        place,
        lidar(),
        dice.between(0.25, 0.7) + dice.maybe(0.5, 0.0, 1.2),
    )
}

/// One unit of a model: from flawless, as in other simulators, to noisy.
fn worn(mut lidar: Lidar, dice: &mut Dice) -> Lidar {
    if dice.chance(0.05) {
        return lidar.ideal();
    }
    let unevenness = dice.between(0.0, 0.12);
    for elevation in &mut lidar.elevations {
        *elevation += dice.normal(unevenness);
    }
    lidar.elevations.sort_by(f32::total_cmp);
    Lidar {
        firings: lidar.firings / dice.weighted(&[(6, 1), (1, 2)]),
        range_noise: dice.scale(0.005, 0.021) + dice.maybe(0.08, 0.0, 0.035),
        miscalibration: lidar.miscalibration * dice.scale(0.6, 1.6),
        sensitivity: lidar.sensitivity + dice.maybe(0.4, 0.0, 0.4),
        dropout: dice.scale(0.002, 0.08),
        reflections: dice.maybe(0.6, 0.0, 0.008),
        wetness: dice.maybe(0.15, 0.0, 0.2),
        min_range: dice.scale(0.1, 0.9),
        seed: dice.seed(),
        ..lidar
    }
}

/// An empty yard, ramp, hill, bank or hall, where a sparse lidar sees little but lone arcs.
fn bare_site(dice: &mut Dice) -> Scene {
    let scene = Scene::flat();
    match dice.count(0, 9) {
        0..=1 => scene.ramp(dice.within(12.0), dice.scale(3.0, 40.0), dice.within(14.0)),
        2..=3 => scene.ramp(
            dice.between(2.0, 20.0),
            dice.scale(30.0, 150.0),
            dice.between(3.0, 12.0),
        ),
        4..=5 => scene.ramp(
            dice.scale(1.2, 8.0),
            dice.scale(2.0, 12.0),
            dice.between(14.0, 45.0),
        ),
        6..=7 => scene.room([
            dice.scale(10.0, 90.0),
            dice.scale(8.0, 60.0),
            dice.scale(2.2, 7.0),
        ]),
        _ if dice.chance(0.5) => {
            let y = dice.scale(4.0, 35.0);
            scene.wall([30.0, y], [-30.0, y], dice.between(3.0, 10.0))
        }
        _ => scene,
    }
}

fn spot(sensor: [f32; 2], [near, far]: [f32; 2], dice: &mut Dice) -> [f32; 2] {
    let (range, (sin, cos)) = (dice.between(near, far), dice.angle().sin_cos());
    [sensor[0] + range * cos, sensor[1] + range * sin]
}

/// Puts things of no class around the sensor, where grass does not hide them.
fn strew(
    scene: &mut Scene,
    sensor: [f32; 2],
    count: u32,
    ranges: [f32; 2],
    make: fn(&mut Dice) -> Vec<Solid>,
    dice: &mut Dice,
) {
    for _ in 0..count {
        let at = spot(sensor, ranges, dice);
        if scene.terrain.soil_and_grass(at[0], at[1]).1 < 0.13 {
            scene.add(CLUTTER, scene.resting(at, dice.angle()), make(dice));
        }
    }
}
