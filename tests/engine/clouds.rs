//! Whatever the layout, the same scene gives the same labels.

use crate::drivers::*;
use crate::rig::*;
use nalgebra::Isometry3;
use rand::prelude::*;
use rand_pcg::Pcg32;
use spinlabel::cloud::Datatype::*;
use spinlabel::cloud::{Cloud, MAX_POINTS, Scan};
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::robot::sweep::Points;

#[test]
fn every_driver_s_layout_gives_the_same_labels() {
    for drive in [parked(), leaning(12.0, -9.0)] {
        let seen = scan(&yard(), &drive, 0.0);
        let expected = labels(&mut engine(), &seen.cloud());
        for driver in drivers() {
            let (cloud, order) = driver.write(&seen);
            let expected: Vec<_> = order.iter().map(|&index| expected[index]).collect();
            assert_eq!(
                agreement(&labels(&mut engine(), &cloud), &expected),
                1.0,
                "{}",
                driver.name
            );
        }
    }
}

#[test]
fn the_scale_of_intensity_changes_no_label() {
    let mut scan = scan(&yard(), &parked(), 0.0).scan;
    let without = labels(&mut engine(), &Cloud::from_scan(&scan));
    for scale in [1.0, 255.0] {
        scan.intensity = (0..scan.len())
            .map(|index| (index % 17) as f32 / 16.0 * scale)
            .collect();
        assert_eq!(labels(&mut engine(), &Cloud::from_scan(&scan)), without);
    }
}

#[test]
fn the_fast_decoder_equals_the_general_one() {
    let odd = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        0.0,
        -0.0,
        1e30,
        f32::MIN,
        1e-42,
    ];
    let mut random = Pcg32::seed_from_u64(1);
    for odd_share in [0.0, 0.001, 0.05, 0.5] {
        let mut value = |_| match random.random_bool(odd_share) {
            true => *odd.choose(&mut random).unwrap(),
            false => random.random_range(-30.0..30.0),
        };
        let values: Vec<f32> = (0..3 * 3001).map(&mut value).collect();
        let decoded = |datatype, data| {
            let mut scan = Scan::default();
            Cloud::packed(&["x", "y", "z"].map(|name| (name, datatype)), data)
                .decode(&mut scan, false)
                .unwrap();
            scan
        };
        let fast = decoded(F32, values.iter().flat_map(|v| v.to_le_bytes()).collect());
        let general = decoded(
            F64,
            values
                .iter()
                .flat_map(|&v| f64::from(v).to_le_bytes())
                .collect(),
        );
        assert_eq!(farthest_apart(&fast, &general), 0.0);
        assert!(
            fast.points()
                .all(|p| p.iter().all(|v| v.is_nan()) || p.iter().all(|v| v.is_finite()))
        );
    }
}

#[test]
fn intensity_is_read_on_request_and_its_absence_named() {
    let (mut decoded, seen) = (Scan::default(), scan(&yard(), &parked(), 0.0));
    VELODYNE.write(&seen).0.decode(&mut decoded, true).unwrap();
    assert_eq!(decoded.intensity[..3], [0.0, 1.0, 2.0]);
    let error = Cloud::from_scan(&seen.scan)
        .decode(&mut decoded, true)
        .unwrap_err();
    assert!(format!("{error:#}").contains("no field `intensity`"));
}

#[test]
fn utm_coordinates_lose_nothing() {
    let seen = scan(&yard(), &parked(), 0.0).scan;
    let shifted = |point: [f32; 3]| {
        [0, 1, 2].map(|i| f64::from(point[i]) + [707_661.0, 5_670_746.0, 1077.0][i])
    };
    let data = seen
        .points()
        .flat_map(shifted)
        .flat_map(f64::to_le_bytes)
        .collect();
    let cloud = Cloud::packed(&[("x", F64), ("y", F64), ("z", F64)], data);
    let mut engine = engine();
    let expected = labels(&mut engine, &Cloud::from_scan(&seen));
    let labeled = engine.label(&cloud).unwrap();
    assert!(agreement(&labeled.labels().label, &expected) > 0.93);
    let first = seen.x.iter().position(|x| !x.is_nan()).unwrap();
    let shift =
        [0, 1, 2].map(|i| f64::from(labeled.level_scan().point(first)[i] - seen.point(first)[i]));
    assert!(farthest_apart(labeled.level_scan(), &moved(&seen, shift.into())) < 1e-4);
    assert_eq!(
        labeled.cloud().column("y").unwrap()[first],
        shifted(seen.point(first))[1]
    );
}

#[test]
fn a_cloud_moved_to_base_link_is_labeled_alike() {
    let seen = scan(&yard(), &parked(), 0.0).scan;
    let on_the_ground = moved(&seen, Isometry3::translation(1.0, 0.0, 1.7));
    let [a, b] = [seen, on_the_ground].map(|scan| labels(&mut engine(), &Cloud::from_scan(&scan)));
    assert!(agreement(&a, &b) > 0.93);
}

#[test]
fn ten_times_a_128_beam_scan_is_accepted_and_more_than_the_limit_is_not() {
    let seen = scan(&yard(), &parked(), 0.0).scan;
    let large: Scan = seen.points().cycle().take(10 * 128 * 2048).collect();
    let mut cloud = Cloud::from_scan(&large);
    assert_eq!(labels(&mut engine(), &cloud).len(), large.len());
    cloud.width = MAX_POINTS as u32 + 1;
    assert!(
        engine()
            .label(&cloud)
            .err()
            .unwrap()
            .to_string()
            .contains("limit")
    );
}

#[test]
fn a_malformed_cloud_is_refused_by_its_cause_and_the_next_is_labeled() {
    let good = scan(&yard(), &parked(), 0.0).cloud();
    type Damage = fn(&mut Cloud);
    let damages: [(Damage, &str); 5] = [
        (|cloud| cloud.data.truncate(1000), "1000 bytes of data"),
        (|cloud| cloud.height -= 1, "does not fit"),
        (|cloud| cloud.point_step = 0, "point_step is 0"),
        (|cloud| cloud.fields[5].offset = 19, "field `time`"),
        (
            |cloud| cloud.fields[1].name = "north".into(),
            "no field `y`",
        ),
    ];
    let mut engine = engine();
    for (damage, cause) in damages {
        let mut bad = good.clone();
        damage(&mut bad);
        engine.push_cloud(bad);
        engine.push_cloud(good.clone());
        let error = engine.flush().unwrap().err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(engine.flush().unwrap().unwrap().cloud().len(), good.len());
    }
}

#[test]
fn a_model_that_needs_intensity_refuses_only_the_clouds_without_it() {
    use spinlabel::internals::method::model::Method;
    let mut model = load_model("open").unwrap();
    let Method::Cascade(cascade) = &mut model.method else {
        panic!("`open` is a cascade");
    };
    cascade.tuning.uses_intensity = true;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model.to_bytes().unwrap()).unwrap();
    let mut engine = engine_with(|settings| settings.model = file.path().to_str().unwrap().into());
    let seen = scan(&yard(), &parked(), 0.0);
    engine.push_cloud(Cloud::from_scan(&seen.scan));
    engine.push_cloud(seen.cloud());
    let refusal = engine.next_labeled().unwrap().err().unwrap();
    assert_eq!(refusal.kind(), spinlabel::ErrorKind::NoIntensity);
    assert!(format!("{refusal:#}").contains("the model uses intensity"));
    assert!(engine.flush().unwrap().is_ok());
}

#[test]
fn other_units_a_vast_map_and_rounded_coordinates_are_refused() {
    use spinlabel::simulate::{Place, Scene};
    let street = scan(&yard(), &parked(), 0.0).scan;
    let walls = [
        [1.5, 2.0],
        [-1.5, 2.0],
        [-1.5, -2.0],
        [1.5, -2.0],
        [1.5, 2.0],
    ];
    let room =
        (walls.windows(2)).fold(Scene::flat(), |room, ends| room.wall(ends[0], ends[1], 2.5));
    let room = spinlabel::simulate::Lidar::vlp16()
        .scan(&room, &spinlabel::simulate::Drive::parked(0.5), 0.0)
        .scan;
    let changed = |scan: &spinlabel::cloud::Scan, change: &dyn Fn(usize, [f32; 3]) -> [f32; 3]| {
        Cloud::from_scan(
            &scan
                .points()
                .enumerate()
                .map(|(i, p)| change(i, p))
                .collect(),
        )
    };
    let scaled = |scan, factor: f32| changed(scan, &|_, point| point.map(|value| value * factor));
    let along = |i: usize| (i % 3001) as f32 * 50.0 - 75_000.0;
    for (cloud, cause) in [
        (scaled(&street, 1000.0), "millimeters"),
        (scaled(&street, 100.0), "centimeters"),
        (scaled(&room, 100.0), "centimeters"),
        (
            changed(&street, &|i, [x, y, z]| [x + along(i), y, z]),
            "beyond the reach of 358 m",
        ),
        (
            changed(&street, &|_, [x, y, z]| [x + 407_661.0, y + 5_670_746.0, z]),
            "steps of 0.5 m",
        ),
    ] {
        let error = engine().label(&cloud).err().expect(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }

    let mut engine = engine();
    labels(
        &mut engine,
        &changed(&street, &|i, [x, y, z]| {
            [x + (400.0 + i as f32) * f32::from(i % 31 == 0), y, z]
        }),
    );
    assert_notice(&engine, &["% of the points are beyond"]);
    for (seed, place) in (0..).zip(Place::ALL) {
        labels(
            &mut engine,
            &scan(&Scene::generate_level(place, seed), &parked(), 0.0).cloud(),
        );
        assert_eq!(notices(&engine), [""; 0]);
    }
}

#[test]
fn the_halves_of_a_cloud_of_doubles_are_floats() {
    let seen = scan(&yard(), &parked(), 0.0).scan;
    let rows = (0..)
        .zip(seen.points())
        .map(|(i, [x, y, z])| [f64::from(i), x.into(), y.into(), z.into()]);
    let fields = ["number", "x", "y", "z"].map(|name| (name, F64));
    let cloud = Cloud::packed(&fields, rows.flatten().flat_map(f64::to_le_bytes).collect());
    let mut engine = engine();
    let labeled = engine.label(&cloud).unwrap();
    assert_eq!(labeled.cloud().field("x").unwrap().datatype, F64);
    for half in [labeled.ground(), labeled.obstacles()] {
        assert_eq!(
            ["x", "y", "z"].map(|name| half.field(name).unwrap().datatype),
            [F32; 3]
        );
        let numbers = half.column("number").unwrap();
        assert!(numbers.len() > 1000);
        assert!(
            points(&half)
                .points()
                .eq(numbers.iter().map(|&i| seen.point(i as usize)))
        );
    }
}
