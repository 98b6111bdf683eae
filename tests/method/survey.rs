//! Clouds with no one sensor, which are labeled in tiles.

use super::{share, street};
use rand::{RngExt, SeedableRng};
use spinlabel::cloud::{Cloud, Datatype};
use spinlabel::engine::{Engine, Settings};
use spinlabel::simulate::{Drive, GROUND, Lidar, Scene, VEHICLE};

const UTM: [f64; 3] = [407_661.0, 5_670_746.0, 312.0];

/// The labels and the instances of points that are moved to UTM.
fn label(points: impl Iterator<Item = [f32; 3]>) -> (Vec<u8>, Vec<u32>) {
    let values = points.flat_map(|point| [0, 1, 2].map(|axis| f64::from(point[axis]) + UTM[axis]));
    let fields = ["x", "y", "z"].map(|name| (name, Datatype::F64));
    let cloud = Cloud::packed(&fields, values.flat_map(f64::to_le_bytes).collect());
    let mut engine = Engine::new(Settings::default()).unwrap();
    let mut labeled = engine.label(&cloud).unwrap();
    (labeled.labels().label.clone(), labeled.instances())
}

#[test]
fn streets_far_apart_in_one_cloud_are_labeled_nearly_as_they_are_alone() {
    let streets: Vec<_> = (0..6).map(|seed| street(Lidar::hdl32e(), seed)).collect();
    let placed = (streets.iter().zip(0..)).flat_map(|(seen, number)| {
        (seen.scan.points())
            .map(move |[x, y, z]| [x + 700.0 * number as f32, y, z + 40.0 * number as f32])
    });
    let (together, _) = label(placed);
    let truth: Vec<u8> = streets
        .iter()
        .flat_map(|seen| seen.labels.clone())
        .collect();
    let alone: Vec<u8> = streets
        .iter()
        .flat_map(|seen| label(seen.scan.points()).0)
        .collect();
    let right = |labels: &[u8]| {
        (truth.iter().zip(labels))
            .filter(|(truth, label)| **truth > 0 && truth == label)
            .count()
    };
    assert!(
        right(&together) > right(&alone) * 97 / 100,
        "{} for {}",
        right(&together),
        right(&alone)
    );
    let unlabeled = truth
        .iter()
        .zip(&together)
        .filter(|(truth, label)| **truth > 0 && **label == 0);
    assert!(unlabeled.count() < 50);
}

#[test]
fn hills_from_the_air_are_ground_without_seams_and_their_trees_are_not() {
    let rng = &mut rand_pcg::Pcg64::seed_from_u64(0);
    for slope in [0.0, 0.3, 0.7] {
        let mut truth = Vec::new();
        let point = |_| {
            let [x, y]: [f32; 2] = [(); 2].map(|()| rng.random_range(0.0..250.0));
            let is_leaf = (x % 19.0 - 9.0).hypot(y % 23.0 - 9.0) < 3.0 && rng.random_bool(0.8);
            truth.push(if is_leaf { 0 } else { GROUND });
            let above = if is_leaf {
                rng.random_range(5.0..12.0)
            } else {
                rng.random_range(-0.03..0.03)
            };
            [x, y, slope * (0.7 * x + 12.0 * (y / 25.0).sin()) + above]
        };
        let points: Vec<_> = (0..400_000).map(point).collect();
        let (labels, _) = label(points.into_iter());
        let as_ground = [GROUND, 0].map(|of| share(&truth, &labels, of, GROUND));
        assert!(
            as_ground[0] > 0.995 && as_ground[1] < 0.005,
            "slope {slope}: {as_ground:?}"
        );
    }
}

#[test]
fn no_tile_cuts_a_car_in_two() {
    let places = Vec::from_iter((-9..=9).map(|number| [6.7 * number as f32, 4.0]));
    let street =
        Scene::flat()
            .wall([-70.0, 9.0], [70.0, 9.0], 6.0)
            .wall([70.0, -9.0], [-70.0, -9.0], 6.0);
    let scene = places.iter().fold(street, |scene, &place| scene.car(place));
    let (mut points, mut truth) = (Vec::new(), Vec::new());
    for x in (-64..=64).step_by(8) {
        let drive = Drive {
            start: [x.into(), 0.0, 1.8],
            ..Drive::default()
        };
        let seen = Lidar::hdl32e().scan(&scene, &drive, 0.0);
        // Twice over, so that most of the cloud is far from its middle.
        for y in [0.0, 200.0] {
            points.extend(
                seen.scan
                    .points()
                    .map(|it| [it[0] + x as f32, it[1] + y, it[2]]),
            );
            truth.extend(
                seen.labels
                    .iter()
                    .zip(&seen.instances)
                    .map(|(&label, &car)| car * u32::from(label == VEHICLE && y == 0.0)),
            );
        }
    }
    let (_, instances) = label(points.into_iter());
    let mut cars = std::collections::BTreeMap::<u32, Vec<u32>>::new();
    for (&car, &instance) in truth
        .iter()
        .zip(&instances)
        .filter(|(car, instance)| **car > 0 && **instance > 0)
    {
        cars.entry(car).or_default().push(instance);
    }
    assert!(cars.len() >= places.len() - 2, "{} cars", cars.len());
    for ids in cars.values_mut() {
        ids.sort();
        let most = ids.chunk_by(|a, b| a == b).map(<[u32]>::len).max().unwrap();
        assert!(most > ids.len() * 95 / 100);
    }
}
