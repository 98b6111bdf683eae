//! An obstacle must not be called ground, nor floors and ramps obstacles.

use super::{label, segmenter, share};
use crate::support::Placed;
use spinlabel::engine::{Engine, Settings};
use spinlabel::simulate::*;
use std::collections::BTreeSet;

const MODELS: [&str; 2] = ["default", "open"];

/// The true and the given labels of the points within 16 m, through the engine and without an INS.
fn near_labels(model: &str, seen: &SimulatedScan) -> (Vec<u8>, Vec<u8>) {
    let mut engine = Engine::new(Settings {
        model: model.into(),
        ..Settings::default()
    })
    .unwrap();
    let labels = engine.label(&seen.cloud()).unwrap().labels().label.clone();
    let is_near = seen.scan.points().map(|[x, y, _]| x.hypot(y) < 16.0);
    seen.labels
        .iter()
        .copied()
        .zip(labels)
        .zip(is_near)
        .filter(|(_, is_near)| *is_near)
        .map(|(pair, _)| pair)
        .unzip()
}

fn ground_share(points: impl Iterator<Item = usize>, labels: &[u8]) -> f64 {
    let labels: Vec<u8> = points.map(|index| labels[index]).collect();
    share(&vec![GROUND; labels.len()], &labels, GROUND, GROUND)
}

/// Where a small robot works, and how it stands there with a VLP-16 at 0.5 m.
fn sites() -> Vec<(&'static str, Scene, Drive)> {
    let slope = Scene::flat().ramp(-60.0, 120.0, 10.0);
    let height = f64::from(slope.ground_height([0.0, 0.0])) + 0.5;
    let on_slope = Drive {
        pitch: -10f64.to_radians(),
        ..Drive::parked(height)
    };
    vec![
        ("yard", Scene::flat(), Drive::parked(0.5)),
        ("slope", slope, on_slope),
        (
            "hall",
            Scene::flat().room([24.0, 22.0, 3.0]),
            Drive::parked(0.5),
        ),
    ]
}

/// How many of the lidar's beams meet the object with this label.
fn beams_on(seen: &SimulatedScan, object: u8) -> usize {
    let hits = seen.ring.iter().zip(&seen.labels);
    let rings = hits
        .filter(|(_, label)| **label == object)
        .map(|(ring, _)| ring);
    rings.collect::<BTreeSet<_>>().len()
}

#[test]
fn a_small_box_and_a_lying_person_give_obstacle_points() {
    let ranges: Vec<_> = (0..=100u8)
        .map(|step| 1.5 + 0.135 * f32::from(step))
        .collect();
    let lidars = [Lidar::vlp16(), Lidar::hdl32e()];
    for (found, tried) in low_objects(&ranges, &lidars, |_, seen, object| {
        beams_on(seen, object) >= 2
    }) {
        assert!(tried > 80 && found == tried);
    }
}

#[test]
fn one_beam_is_nearly_always_enough_from_8_cm_up() {
    let ranges: Vec<_> = (0..50u8).map(|step| 1.5 + 0.17 * f32::from(step)).collect();
    let is_met =
        |scene: &Scene, seen: &SimulatedScan, object| highest_hit(scene, seen, object) >= 0.08;
    for (found, tried) in low_objects(&ranges, &[Lidar::vlp16()], is_met) {
        assert!(tried > 80 && found * 100 >= tried * 97);
    }
}

/// How far above the ground the highest beam meets the object with this label.
fn highest_hit(scene: &Scene, seen: &SimulatedScan, object: u8) -> f32 {
    let hits = seen
        .scan
        .points()
        .zip(&seen.labels)
        .filter(|(_, label)| **label == object);
    let hits = hits.map(|(point, _)| seen.placed().cast::<f32>() * nalgebra::Point3::from(point));
    hits.map(|hit| hit.z - scene.ground_height([hit.x, hit.y]))
        .fold(0.0, f32::max)
}

/// For each model and low object: at how many of the places where it `is_met` it is found, and of how many.
fn low_objects(
    ranges: &[f32],
    lidars: &[Lidar],
    is_met: impl Fn(&Scene, &SimulatedScan, u8) -> bool,
) -> Vec<(usize, usize)> {
    let count = |(model, object)| {
        let (mut found, mut tried) = (0, 0);
        for (site, scene, drive) in sites() {
            for (step, range) in (0u8..).zip(ranges) {
                let (sin, cos) = (2.4 * f32::from(step)).sin_cos();
                let place = [range * cos, range * sin];
                let scene = match object {
                    PERSON => scene.clone().lying_person(place),
                    _ => scene.clone().block(place, [0.2; 3], object),
                };
                for lidar in lidars {
                    let seen = lidar.scan(&scene, &drive, 0.0);
                    if is_met(&scene, &seen, object) {
                        let (truth, labels) = near_labels(model, &seen);
                        assert!(
                            share(&truth, &labels, GROUND, GROUND) > 0.97,
                            "{model}, {site}"
                        );
                        found += usize::from(share(&truth, &labels, object, GROUND) < 1.0);
                        tried += 1;
                    }
                }
            }
        }
        println!("{model}, label {object}: {found} of {tried} found");
        (found, tried)
    };
    let cases = MODELS
        .into_iter()
        .flat_map(|model| [(model, POLE), (model, PERSON)]);
    cases.map(count).collect()
}

/// Ruts and grass are as high as the box, so now and then it is missed.
#[test]
fn off_road_ground_is_ground_and_what_lies_on_it_is_not() {
    for model in MODELS {
        let (mut boxes, mut floor) = (0, 0.0);
        for (seed, range) in (0..20).zip([3.0, 2.4, 3.6, 4.5, 6.5].into_iter().cycle()) {
            let mut scene = Scene::generate_level(Place::OffRoad, seed);
            let height = scene.ground_height([0.0, 0.0]) + 0.5;
            scene.clear_around([0.0, 0.0, height], 1.0);
            let scene = scene
                .block([range, 0.1], [0.2; 3], POLE)
                .lying_person([-4.5, 0.0]);
            let (truth, labels) = near_labels(
                model,
                &Lidar::vlp16().scan(&scene, &Drive::parked(height.into()), 0.0),
            );
            assert!(
                share(&truth, &labels, PERSON, GROUND) < 0.9,
                "{model}, seed {seed}"
            );
            boxes += usize::from(share(&truth, &labels, POLE, GROUND) < 0.9);
            floor += share(&truth, &labels, GROUND, GROUND) / 20.0;
        }
        println!("{model}: {boxes} of 20 boxes found, {floor:.3} of the ground");
        assert!(boxes >= 17 && floor > 0.95);
    }
}

#[test]
fn no_ceiling_point_is_ground() {
    let mut checked = 0;
    for model in MODELS {
        for (lidar, size) in [Lidar::vlp16(), Lidar::hdl32e(), Lidar::wide128()]
            .iter()
            .flat_map(|lidar| {
                [
                    [19.0, 19.0, 2.2],
                    [20.0, 8.0, 3.0],
                    [40.0, 30.0, 2.6],
                    [18.0, 2.0, 2.4],
                ]
                .map(|size| (lidar, size))
            })
        {
            let seen = lidar.scan(&Scene::flat().room(size), &Drive::parked(0.5), 0.0);
            let labels = label(&mut segmenter(model), &seen.scan).label;
            let ceiling = seen
                .scan
                .z
                .iter()
                .zip(&labels)
                .filter(|(z, _)| **z > size[2] - 0.6);
            checked += ceiling.clone().count();
            assert_eq!(
                ceiling.filter(|(_, label)| **label == GROUND).count(),
                0,
                "{model}, {size:?}"
            );
            // Floor that shares a voxel with a wall may go with it.
            let is_clear = |index: &usize| {
                let [x, y, _] = seen.scan.point(*index);
                seen.labels[*index] == GROUND
                    && x.abs() < size[0] / 2.0 - 0.35
                    && y.abs() < size[1] / 2.0 - 0.35
            };
            let floor = ground_share((0..labels.len()).filter(is_clear), &labels);
            assert!(floor > 0.99, "{model}, {size:?}: {floor}");
        }
    }
    assert!(checked > 100_000);
}

#[test]
fn ramps_and_curbs_are_ground_and_a_person_on_them_is_not() {
    let scene = Scene::flat()
        .ramp(3.0, 12.0, 10.0)
        .curbs(3.0, 0.15)
        .person([6.0, 1.0]);
    for model in MODELS {
        for (lidar, height) in [(Lidar::vlp16(), 0.5), (Lidar::hdl64e(), 1.73)] {
            let (truth, labels) =
                near_labels(model, &lidar.scan(&scene, &Drive::parked(height), 0.0));
            let as_ground = [GROUND, PERSON].map(|of| share(&truth, &labels, of, GROUND));
            assert!(
                as_ground[0] > 0.95 && as_ground[1] < 0.1,
                "{model} at {height} m: {as_ground:?}"
            );
        }
    }
}

#[test]
fn reflections_under_the_road_leave_it_ground() {
    let seen = Lidar::hdl64e().scan(&Scene::flat().car([9.0, 3.0]), &Drive::parked(1.73), 0.0);
    let mut scan = seen.scan.clone();
    (0..20u8).for_each(|index| {
        scan.push([
            7.0 + 0.05 * f32::from(index),
            1.2 + 0.1 * f32::from(index % 3),
            -2.73,
        ])
    });
    for model in MODELS {
        let labels = label(&mut segmenter(model), &scan).label;
        let near = |index: &usize| {
            (scan.x[*index] - 7.5).hypot(scan.y[*index] - 0.8) < 1.2
                && seen.labels[*index] == GROUND
        };
        assert!(
            ground_share((0..seen.labels.len()).filter(near), &labels) > 0.98,
            "{model}"
        );
    }
}

#[test]
fn a_flawless_plane_is_all_ground() {
    for model in MODELS {
        for lidar in [Lidar::vlp16(), Lidar::hdl32e(), Lidar::hdl64e()] {
            for height in [0.425, 1.0, 1.8] {
                let seen = lidar
                    .clone()
                    .ideal()
                    .scan(&Scene::flat(), &Drive::parked(height), 0.0);
                let labels = label(&mut segmenter(model), &seen.scan).label;
                assert_eq!(
                    share(&seen.labels, &labels, GROUND, GROUND),
                    1.0,
                    "{model} at {height} m"
                );
            }
        }
    }
}

#[test]
fn a_pallet_on_the_road_is_an_obstacle() {
    for (model, step) in MODELS
        .into_iter()
        .flat_map(|model| (0..24u8).map(move |step| (model, step)))
    {
        let (range, (sin, cos)) = (
            4.5 + 0.4 * f32::from(step),
            (2.4 * f32::from(step)).sin_cos(),
        );
        let scene = Scene::flat().block([range * cos, range * sin], [1.2, 0.8, 0.12], CLUTTER);
        let seen = Lidar::hdl64e().scan(&scene, &Drive::parked(1.75), 0.0);
        let (truth, labels) = near_labels(model, &seen);
        let as_ground = [CLUTTER, GROUND].map(|of| share(&truth, &labels, of, GROUND));
        assert!(
            as_ground[0] < 0.6 && as_ground[1] > 0.99,
            "{model} at {range} m: {as_ground:?}"
        );
    }
}
