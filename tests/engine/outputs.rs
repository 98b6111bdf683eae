//! What comes out, and that nothing is lost on the way.

use crate::drivers::*;
use crate::rig::*;
use spinlabel::cloud::Datatype::*;
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::internals::formats::messages::encode_cloud;
use spinlabel::internals::jobs::outputs::{Part, encode_labeled};
use spinlabel::simulate::GROUND;

fn names(cloud: &Cloud) -> Vec<&str> {
    cloud
        .fields
        .iter()
        .map(|field| field.name.as_str())
        .collect()
}

fn bits(cloud: &Cloud, name: &str) -> Vec<u64> {
    cloud
        .column(name)
        .unwrap()
        .into_iter()
        .map(f64::to_bits)
        .collect()
}

fn noise_points(labels: &spinlabel::engine::Labels) -> usize {
    let is_noise = |label: &&u8| **label == spinlabel::simulate::NOISE;
    labels.label.iter().filter(is_noise).count()
}

#[test]
fn the_labeled_cloud_keeps_shape_order_and_every_field_and_suits_rviz() {
    let seen = scan(&yard(), &leaning(5.0, 5.0), 0.0);
    let mut engine = engine();
    for driver in drivers() {
        let (input, order) = driver.write(&seen);
        let labeled = engine.label(&input).unwrap();
        let output = labeled.cloud();
        assert_eq!(
            (&output.header, output.width, output.height),
            (&input.header, input.width, input.height)
        );
        assert_eq!(output.data.len(), output.len() * output.point_step as usize);
        assert_eq!(
            (output.row_step, output.is_bigendian),
            (output.width * output.point_step, false)
        );
        let (kept, added) = output.fields.split_at(input.fields.len());
        assert_eq!(kept, input.fields);
        let added: Vec<_> = added
            .iter()
            .map(|field| (field.name.as_str(), field.datatype))
            .collect();
        assert_eq!(added, [("label", U32), ("confidence", F32), ("rgb", F32)]);
        for name in names(&input) {
            assert!(
                bits(&output, name) == bits(&input, name),
                "{}: {name}",
                driver.name
            );
        }
        let [label, confidence] = ["label", "confidence"].map(|name| output.column(name).unwrap());
        for (index, point) in output.data.chunks(output.point_step as usize).enumerate() {
            let expected = labeled.labels().label[index];
            let [red, green, blue] = labeled.classes().color(expected);
            assert_eq!(label[index], f64::from(expected));
            assert_eq!(confidence[index] as f32, labeled.labels().confidence[index]);
            assert_eq!(
                point[output.field("rgb").unwrap().bytes()][..3],
                [blue, green, red]
            );
            assert_eq!(expected == 0, seen.scan.x[order[index]].is_nan());
        }
    }
}

#[test]
fn an_input_s_own_label_and_color_are_replaced() {
    let others = &[
        ("rgba", U32, 12),
        ("Label", U8, 16),
        ("ring", U16, 18),
        ("confidence", F64, 20),
    ];
    let (input, _) = Driver {
        others,
        step: 28,
        ..VELODYNE
    }
    .write(&scan(&yard(), &parked(), 0.0));
    let once = engine().label(&input).unwrap().cloud();
    assert_eq!(
        names(&once),
        ["x", "y", "z", "ring", "label", "confidence", "rgb"]
    );
    assert!(engine().label(&once).unwrap().cloud() == once);
}

#[test]
fn every_measured_point_is_ground_an_obstacle_or_noise() {
    let mut scan = scan(&yard(), &parked(), 0.0).scan;
    let strays = [
        [0.01, 0.0, 0.0],
        [900.0, 0.0, -1.7],
        [1e30, 0.0, 0.0],
        [f32::MAX; 3],
        [0.0, 0.0, 40.0],
    ];
    strays.into_iter().for_each(|point| scan.push(point));
    for tilt in [0.0, 15.0] {
        let mut engine = engine();
        engine.push_pose(odometry(0.0, leaning(tilt, 0.0).at(0.0)));
        let cloud = Cloud {
            header: header(0.0, "velodyne"),
            ..Cloud::from_scan(&scan)
        };
        let labeled = engine.label(&cloud).unwrap();
        let (ground, obstacles) = (labeled.ground(), labeled.obstacles());
        assert_eq!(labeled.cloud().len(), scan.len());
        let noise = noise_points(labeled.labels());
        assert_eq!(
            ground.len() + obstacles.len() + noise,
            scan.x.iter().filter(|x| !x.is_nan()).count()
        );
        assert!(
            !ground.is_empty()
                && ground
                    .column("label")
                    .unwrap()
                    .iter()
                    .all(|&l| l == f64::from(GROUND))
        );
        assert!(
            !obstacles
                .column("label")
                .unwrap()
                .contains(&f64::from(GROUND))
        );
        assert!(
            strays[1..]
                .iter()
                .all(|stray| points(&obstacles).points().any(|point| point == *stray))
        );
    }
}

#[test]
fn an_unsure_point_is_unlabeled_and_an_obstacle() {
    let cloud = scan(&yard(), &parked(), 0.0).cloud();
    let plain = engine().label(&cloud).unwrap().labels().clone();
    let mut strict = engine_with(|settings| settings.min_confidence = 0.95);
    let strict = strict.label(&cloud).unwrap();
    let expected = plain
        .label
        .iter()
        .zip(&plain.confidence)
        .map(|(&label, &p)| if p < 0.95 { 0 } else { label });
    assert!(expected.eq(strict.labels().label.iter().copied()));
    assert_ne!(strict.labels().label, plain.label);
    assert_eq!(
        strict.ground().len() + strict.obstacles().len(),
        plain.label.iter().filter(|&&l| l != 0).count()
    );
}

#[test]
fn the_robot_s_body_is_in_neither_half() {
    let mut scan = scan(&yard(), &parked(), 0.0).scan;
    let outside = scan.x.iter().filter(|x| !x.is_nan()).count();
    scan.push([-0.8, 0.2, -0.3]);
    let mut engine = engine_with(|settings| {
        (settings.body_min, settings.body_max) = ([-1.0, 0.5, -1.0], [0.2, -0.5, 0.0]);
    });
    let cloud = Cloud::from_scan(&scan);
    let labeled = engine.label(&cloud).unwrap();
    let noise = noise_points(labeled.labels());
    assert_eq!(
        labeled.ground().len() + labeled.obstacles().len() + noise,
        outside
    );
    assert_eq!(labeled.labels().label.last(), Some(&0));
    assert_eq!(points(&labeled.cloud()).x.last(), Some(&-0.8));
}

#[test]
fn an_empty_cloud_gives_empty_clouds_and_the_next_is_labeled() {
    let full = scan(&yard(), &parked(), 0.0).cloud();
    let no_points = Cloud {
        width: 0,
        row_step: 0,
        data: Vec::new(),
        ..full.clone()
    };
    let mut engine = engine();
    let expected = labels(&mut engine, &full);
    for (empty, fields) in [(no_points, 9), (Cloud::default(), 6)] {
        let mut labeled = engine.label(&empty).unwrap();
        assert_eq!(labeled.cloud().fields.len(), fields);
        for output in [
            labeled.cloud(),
            labeled.ground(),
            labeled.obstacles(),
            labeled.autoware(),
            labeled.registered(),
        ] {
            assert!(output.is_empty() && output.data.is_empty() && output.field("z").is_some());
        }
        assert_eq!(labels(&mut engine, &full), expected);
    }
}

#[test]
fn autoware_gets_its_own_point_and_classes() {
    let mut seen = scan(&yard(), &leaning(10.0, 0.0), 0.0).scan;
    seen.push([900.0, 0.0, 0.0]);
    let (mut engine, cloud) = (engine(), Cloud::from_scan(&seen));
    let labeled = engine.label(&cloud).unwrap();
    let output = labeled.autoware();
    let fields: Vec<_> = output
        .fields
        .iter()
        .map(|f| (f.name.as_str(), f.datatype, f.offset))
        .collect();
    assert_eq!(
        fields[3..],
        [
            ("class_id", U8, 12),
            ("probability", F32, 16),
            ("entropy", F32, 20)
        ]
    );
    assert_eq!(output.point_step, 24);
    let measured = (0..seen.len()).filter(|&index| !seen.x[index].is_nan());
    let expected: Scan = measured.clone().map(|index| seen.point(index)).collect();
    assert_eq!(farthest_apart(&points(&output), &expected), 0.0);
    let ids = measured.map(|index| {
        [7.0, 8.0, 0.0, 9.0, 10.0, 9.0, 9.0, 5.0, 4.0, 7.0, 11.0]
            [usize::from(labeled.labels().label[index])]
    });
    assert!(ids.eq(output.column("class_id").unwrap()));
}

#[test]
fn labels_do_not_depend_on_which_outputs_are_used() {
    let drive = swerving();
    for history in [0, 2] {
        let [mut quiet, mut watched] =
            [(); 2].map(|()| engine_with(|settings| settings.history = history));
        for time in [0.0, 0.1, 0.2, 0.3] {
            let cloud = scan(&yard(), &drive, time).cloud();
            feed(&mut quiet, time, |t| imu(t, drive.at(t), "velodyne"));
            feed(&mut watched, time, |t| imu(t, drive.at(t), "velodyne"));
            let mut labeled = watched.label(&cloud).unwrap();
            drop((labeled.registered(), labeled.autoware()));
            assert!(labeled.cloud() == quiet.label(&cloud).unwrap().cloud());
        }
    }
}

#[test]
fn a_message_written_in_place_equals_that_of_the_cloud() {
    let seen = scan(&yard(), &leaning(5.0, 5.0), 0.0);
    let (mut engine, mut reused, mut expected) = (engine(), vec![0xff; 999], Vec::new());
    let inputs = drivers().into_iter().map(|driver| driver.write(&seen).0);
    for input in inputs.chain([Cloud::default()]) {
        let labeled = engine.label(&input).unwrap();
        for (part, cloud) in [
            (Part::Obstacles, labeled.obstacles()),
            (Part::All, labeled.cloud()),
            (Part::Ground, labeled.ground()),
        ] {
            encode_cloud(&cloud, &mut expected);
            encode_labeled(&labeled, part, &mut reused);
            assert!(reused == expected, "{part:?} of {:?}", names(&input));
        }
    }
}
