//! Rooms, wet roads, snow, repeated points and any mount, through the whole library. All simulated.

use super::{share, street};
use nalgebra::{Rotation3, Vector3};
use spinlabel::engine::{Engine, Settings};
use spinlabel::internals::method::describe::objects::Votes;
use spinlabel::internals::method::describe::objects::measure::Measures;
use spinlabel::internals::method::model::{Method, Model};
use spinlabel::internals::method::passes::cascade::Workspace;
use spinlabel::simulate::*;
use spinlabel::{LabeledPoints, Labeler};

const MODELS: [&str; 2] = ["default", "open"];

fn label(model: &str, points: impl Iterator<Item = [f32; 3]>) -> LabeledPoints {
    let mut labeler = Labeler::new(Settings {
        model: model.into(),
        ..Settings::default()
    })
    .unwrap();
    labeler.label(&Vec::from_iter(points)).unwrap()
}

fn agreement(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

fn furnished() -> Scene {
    let furniture = [
        ([2.5, 1.0], 0.8),
        ([-2.0, 2.2], 1.1),
        ([0.5, -3.0], 0.7),
        ([-2.6, -1.5], 0.9),
    ];
    let room = Scene::flat().room([14.0, 12.0, 2.9]);
    furniture.into_iter().fold(room, |room, (at, top)| {
        room.block(at, [0.8, 0.7, top], CLUTTER)
    })
}

#[test]
fn a_room_has_no_ground_but_its_floor_and_no_road_users() {
    let mounts = [
        (Lidar::mid360(), 0.0, 0.0),
        (Lidar::mid360(), 0.0, 25.0),
        (Lidar::narrow128(), 180.0, 0.0),
    ];
    for (model, (lidar, roll, pitch)) in MODELS
        .into_iter()
        .flat_map(|model| mounts.clone().map(|it| (model, it)))
    {
        let drive = Drive {
            roll: f64::to_radians(roll),
            pitch: f64::to_radians(pitch),
            ..Drive::parked(0.6)
        };
        let seen = lidar.scan(&furnished(), &drive, 0.0);
        let labels = label(model, seen.scan.points()).labels;
        let of = |truth, got| share(&seen.labels, &labels, truth, got);
        let outdoors: f64 = [VEHICLE, VEGETATION, PERSON]
            .map(|got| of(CLUTTER, got) + of(BUILDING, got))
            .iter()
            .sum();
        assert!(
            of(BUILDING, GROUND) < 0.02 && of(GROUND, GROUND) > 0.8 && outdoors < 0.05,
            "{model}, {roll}°, {pitch}°"
        );
    }
}

#[test]
fn most_streets_get_their_up_whichever_way_the_lidar_is_mounted() {
    let mut misses = Vec::new();
    for seed in 0..14 {
        let seen = street(Lidar::hdl64e(), seed);
        for [roll, pitch] in [[90.0, 0.0], [0.0, 70.0], [-90.0, 20.0], [180.0, 0.0f32]] {
            let turn = Rotation3::from_euler_angles(roll.to_radians(), pitch.to_radians(), 0.0);
            let turned = seen
                .scan
                .points()
                .map(|point| (turn * Vector3::from(point)).into());
            let up = Vector3::from(label("default", turned).up).cast();
            if up.angle(&(turn * Vector3::z())) >= 0.03 {
                misses.push((seed, roll, pitch));
            }
        }
    }
    // A lidar on its side may take a facade close by for the ground.
    assert!(misses.len() <= 7, "{misses:?}");
}

#[test]
fn a_bank_overrules_neither_the_floor_nor_the_pose() {
    let drive = Drive::parked(0.8);
    for degrees in [18.0, 30.0, 44.0] {
        let seen = Lidar::vlp16().scan(&Scene::flat().ramp(1.5, 6.0, degrees), &drive, 0.0);
        let mut labeler = Labeler::new(Settings::default()).unwrap();
        let points = Vec::from_iter(seen.scan.points());
        assert!(labeler.label(&points).unwrap().up[2] > 0.999, "{degrees}°");
        let placed = labeler.label_at(&points, &drive.pose(0.0)).unwrap();
        assert!(placed.notices.is_empty(), "{:?}", placed.notices);
    }
}

#[test]
fn points_that_come_twice_get_the_labels_of_those_that_come_once() {
    let scan = street(Lidar::hdl32e(), 4).scan;
    for model in MODELS {
        let once = label(model, scan.points()).labels;
        let twice = label(
            model,
            scan.points()
                .flat_map(|point| [point, point.map(|it| it * 1.0002)]),
        )
        .labels;
        assert!(
            agreement(
                &Vec::from_iter(once.iter().flat_map(|&label| [label; 2])),
                &twice
            ) > 0.995
        );
    }
}

#[test]
fn reflections_and_snow_are_noise_and_in_neither_half() {
    let scene = Scene::flat().car([8.0, 3.0]).person([6.0, -2.0]).block(
        [5.0, 4.0],
        [0.08, 0.08, 3.0],
        POLE,
    );
    let wet = Lidar {
        wetness: 0.1,
        ..Lidar::hdl64e()
    };
    let snowy = Lidar {
        snow: (0.05, 6.0),
        ..Lidar::pandar64()
    };
    for (model, lidar) in MODELS
        .into_iter()
        .flat_map(|model| [(model, &wet), (model, &snowy)])
    {
        let seen = lidar.scan(&scene, &Drive::parked(1.8), 0.0);
        let mut engine = Engine::new(Settings {
            model: model.into(),
            ..Settings::default()
        })
        .unwrap();
        let cloud = seen.cloud();
        let labeled = engine.label(&cloud).unwrap();
        let labels = &labeled.labels().label;
        let as_noise =
            [NOISE, GROUND, VEHICLE, PERSON, POLE].map(|of| share(&seen.labels, labels, of, NOISE));
        assert!(
            as_noise[0] > 0.55 && as_noise[1..].iter().all(|&share| share < 0.05),
            "{model}: {as_noise:?}"
        );
        let solid = labels
            .iter()
            .filter(|&&label| label != 0 && label != NOISE)
            .count();
        assert_eq!(labeled.ground().len() + labeled.obstacles().len(), solid);
    }
}

#[test]
fn reflections_under_a_street_hardly_move_its_other_labels() {
    for seed in 0..3 {
        let seen = street(Lidar::hdl64e(), seed);
        let points = seen.scan.points().zip(&seen.labels).enumerate();
        let (lost, kept): (Vec<_>, Vec<_>) =
            points.partition(|(index, (_, label))| **label == GROUND && index % 11 == 0);
        let kept = kept.iter().map(|(_, (point, _))| *point);
        let mirrored = lost
            .iter()
            .map(|(index, (point, _))| point.map(|it| it * (1.3 + 0.1 * (index % 13) as f32)));
        let (dry, wet) = (
            label("default", kept.clone()).labels,
            label("default", kept.chain(mirrored)).labels,
        );
        let alike = agreement(&dry, &wet[..dry.len()]);
        assert!(alike > 0.98, "street {seed}: {alike}");
    }
}

#[test]
fn cars_that_a_guardrail_joins_are_each_a_candidate() {
    let rail = Scene::flat().block([7.0, 0.0], [0.15, 24.0, 0.55], FENCE);
    let places = [-4.0, -1.3, 1.4, 4.1];
    let scene = places.iter().fold(rail, |scene, &y| scene.car([9.3, y]));
    let scan = Lidar::hdl64e().scan(&scene, &Drive::parked(1.9), 0.0).scan;
    let model = Model::built_in("open").unwrap();
    let Method::Cascade(cascade) = &model.method else {
        panic!()
    };
    let (workers, mut workspace) = (Default::default(), Workspace::default());
    cascade.infer(
        &workers,
        &model.classes,
        &scan,
        &mut workspace,
        &mut Default::default(),
        &mut Default::default(),
    );

    // As in a real car park, where the rail got the cars' votes.
    let votes = |_| Votes {
        vehicle: 1.0,
        all: 1.0,
        ..Votes::default()
    };
    let candidates = &mut workspace.objects.candidates;
    candidates.find(
        &workers,
        &scan,
        &workspace.pyramid,
        &workspace.fine.context,
        votes,
    );
    for y in places {
        let is_car =
            |it: &&Measures| (it.axis[1] - y).abs() < 0.8 && it.width < 2.2 && it.length < 5.0;
        assert!(
            candidates
                .measures
                .iter()
                .filter(is_car)
                .any(|it| it.points > 300.0),
            "{y}"
        );
    }
}

#[test]
fn what_lies_in_a_pit_or_beyond_a_crest_is_no_noise() {
    for (from, length, degrees) in [(4.0, 2.0, -40.0), (3.0, 30.0, -12.0), (8.0, 6.0, -20.0)] {
        let scene = Scene::flat()
            .ramp(from, length, degrees)
            .person([from + 6.0, 1.0])
            .wall([25.0, -9.0], [25.0, 9.0], 6.0);
        let seen = Lidar::hdl64e().scan(&scene, &Drive::parked(1.8), 0.0);
        assert!(
            !label("default", seen.scan.points()).labels.contains(&NOISE),
            "{degrees}°"
        );
    }
}

#[test]
fn each_car_and_each_person_of_a_group_is_an_instance() {
    let street = Scene::flat().wall([-30.0, 12.0], [30.0, 12.0], 8.0).wall(
        [30.0, -12.0],
        [-30.0, -12.0],
        8.0,
    );
    let scene = street
        .car([9.0, 4.0])
        .car([-8.0, -4.0])
        .person([7.0, -3.0])
        .person([7.0, -3.75]);
    let seen = Lidar::hdl64e().scan(&scene, &Drive::parked(1.75), 0.0);
    for model in MODELS {
        let mut engine = Engine::new(Settings {
            model: model.into(),
            instances: true,
            ..Settings::default()
        })
        .unwrap();
        let labeled = engine.label(&seen.cloud()).unwrap().cloud();
        let [found, labels] = ["instance", "label"].map(|name| labeled.column(name).unwrap());
        for (instance, label) in [(3, VEHICLE), (4, VEHICLE), (5, PERSON), (6, PERSON)] {
            let own: Vec<usize> = (0..found.len())
                .filter(|&i| seen.instances[i] == instance)
                .collect();
            let number = found[own[own.len() / 2]];
            let shared = own
                .iter()
                .filter(|&&i| found[i] == number && labels[i] == f64::from(label))
                .count();
            let all = found.iter().filter(|&&it| it == number).count();
            assert!(
                number > 0.0 && 2 * shared > all + own.len() - shared,
                "{model}, object {instance}"
            );
        }
    }
}
