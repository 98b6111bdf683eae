//! Random scans for training: any place, any lidar, any height.

use super::dice::Dice;
use super::props::{clutter, people};
use super::{CLUTTER, Drive, GROUND, Lidar, PERSON, Place, Scene};
use crate::method::scan::Scan;
use nalgebra::{UnitQuaternion, Vector3};

/// A level scan about the sensor, without its misses, and the standard label of each point.
///
/// Label 0 is always a real obstacle of no class. Reflections under the road are labeled ground.
pub fn training_scan(seed: u64) -> (Scan, Vec<u8>) {
    let mut dice = Dice::new(seed);
    let is_robot = dice.chance(0.3);
    let (place, lidar, height) = if is_robot {
        on_robot(&mut dice)
    } else {
        on_car(&mut dice)
    };
    let mut scene = match is_robot && dice.chance(0.3) {
        true => bare_site(&mut dice),
        false => Scene::generate(place, dice.seed()),
    };
    let half_width = scene.terrain.road.half_width;
    let at = [
        0.0,
        dice.within((half_width - if is_robot { 0.0 } else { 2.3 }).max(0.0)),
    ];
    if is_robot {
        strew_obstacles(&mut scene, at, &mut dice);
    }
    let ground = scene.ground_height(at);
    let (ends, margin) = if is_robot { (0.0, 0.45) } else { (2.0, 1.2) };
    for x in [-ends, 0.0, ends] {
        scene.clear_around([x, at[1], ground + 0.7 * height], margin);
    }

    let (roll, pitch, _) = scene.resting(at, 0.0).rotation.euler_angles();
    let wobble = 0.008 + dice.maybe(0.1, 0.0, 0.12);
    let drive = Drive {
        start: [at[0], at[1], ground + height].map(f64::from),
        roll: (roll + dice.normal(wobble)).into(),
        pitch: (pitch + dice.normal(wobble)).into(),
        ..Drive::default()
    };
    let mut seen = worn(lidar, &mut dice).scan(&scene, &drive, 0.0);
    for &index in &seen.reflections {
        seen.labels[index] = GROUND;
    }

    // No real up-vector is perfect, and no real street follows the grid.
    let error = Vector3::new(dice.normal(0.008), dice.normal(0.008), 0.0);
    let turn = UnitQuaternion::new(Vector3::z() * dice.angle()) * UnitQuaternion::new(error);
    let level = (turn * drive.isometry(0.0).rotation.cast()).to_rotation_matrix();
    let shadows: Vec<_> = (0..dice.count(0, 5))
        .map(|_| Shadow::new(&mut dice))
        .collect();
    let hits = seen.scan.points().zip(seen.labels);
    let (points, labels): (Vec<[f32; 3]>, _) = hits
        .filter(|(point, _)| {
            point[0].is_finite() && !shadows.iter().any(|shadow| shadow.hides(*point))
        })
        .map(|(point, label)| (<[f32; 3]>::from(level * Vector3::from(point)), label))
        .unzip();
    (points.into_iter().collect(), labels)
}

/// A part of the view that the carrier blocks: low beams mostly, sometimes all of them.
struct Shadow {
    direction: (f32, f32),
    /// The tangents of half its width and of its top.
    spread: f32,
    top: f32,
}

impl Shadow {
    fn new(dice: &mut Dice) -> Self {
        Self {
            direction: dice.angle().sin_cos(),
            spread: dice.scale(0.04, 0.7),
            top: dice.between(-0.42, -0.22) + dice.maybe(0.04, 1.0, 2.0),
        }
    }

    fn hides(&self, [x, y, z]: [f32; 3]) -> bool {
        let (sin, cos) = self.direction;
        let (ahead, aside) = (x * cos + y * sin, y * cos - x * sin);
        aside.abs() < self.spread * ahead && z < self.top * ahead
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
        (54, Lidar::hdl64e),
        (13, Lidar::pandar64),
        (12, Lidar::hdl32e),
        (7, Lidar::vlp16),
        (6, Lidar::vlp32c),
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
        (6, Place::Indoors),
        (5, Place::OffRoad),
        (3, Place::Residential),
        (2, Place::City),
        (2, Place::CarPark),
        (1, Place::Country),
    ]);
    let lidar = dice.weighted::<Model>(&[
        (12, Lidar::vlp16),
        (2, Lidar::hdl32e),
        (1, Lidar::vlp32c),
        (2, Lidar::narrow128),
        (2, Lidar::wide128),
    ]);
    (
        place,
        lidar(),
        dice.between(0.3, 0.7) + dice.maybe(0.35, 0.0, 1.1),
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
        range_noise: dice.scale(0.008, 0.028),
        miscalibration: lidar.miscalibration * dice.scale(0.6, 1.6),
        sensitivity: lidar.sensitivity + dice.maybe(0.4, 0.0, 0.4),
        dropout: dice.scale(0.002, 0.08),
        reflections: dice.maybe(0.6, 0.0, 0.008),
        seed: dice.seed(),
        ..lidar
    }
}

/// An empty yard, ramp or hall, where a sparse lidar sees little but lone arcs.
fn bare_site(dice: &mut Dice) -> Scene {
    let mut scene = Scene::flat();
    if dice.chance(0.3) {
        scene = scene.ramp(dice.within(12.0), dice.scale(3.0, 40.0), dice.within(14.0));
    } else if dice.chance(0.5) {
        scene = scene.room([
            dice.scale(10.0, 90.0),
            dice.scale(8.0, 60.0),
            dice.scale(2.2, 7.0),
        ]);
    }
    scene
}

/// Small things and lying people within 10 m, where grass does not hide them.
fn strew_obstacles(scene: &mut Scene, sensor: [f32; 2], dice: &mut Dice) {
    for _ in 0..dice.count(0, 24) {
        let (range, (sin, cos)) = (dice.between(1.2, 10.0), dice.angle().sin_cos());
        let at = [sensor[0] + range * cos, sensor[1] + range * sin];
        if scene.terrain.soil_and_grass(at[0], at[1]).1 < 0.13 {
            let (label, solids) = match dice.chance(0.2) {
                true => (PERSON, people::lying(people::height(dice), dice)),
                false => (CLUTTER, clutter::small(dice)),
            };
            scene.add(label, scene.resting(at, dice.angle()), solids);
        }
    }
}
