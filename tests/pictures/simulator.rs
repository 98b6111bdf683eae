use crate::support::Moving;
use nalgebra::Point3;
use spinlabel::Classes;
use spinlabel::cloud::Scan;
use spinlabel::internals::robot::sweep::Points;
use spinlabel::simulate::*;

/// The points with a label, in the scene's frame.
fn in_scene(seen: &SimulatedScan, drive: &Drive, label: u8) -> Vec<Point3<f64>> {
    let indices = (0..seen.scan.len()).filter(|&i| seen.labels[i] == label);
    let points: Vec<_> = indices
        .map(|i| {
            let time = seen.stamp as f64 / 1e9 + f64::from(seen.time[i]);
            drive.at(time) * Point3::from(seen.scan.point(i)).cast()
        })
        .collect();
    assert!(points.len() > 20, "label {label} is hardly seen");
    points
}

#[test]
fn labels_are_those_of_the_standard_classes() {
    let classes = Classes::standard();
    let names = [GROUND, VEHICLE, BUILDING, VEGETATION, FENCE, POLE, PERSON]
        .map(|label| classes.name(label));
    assert_eq!(
        names.join(" "),
        "ground vehicle building vegetation fence pole person"
    );
}

#[test]
fn points_of_a_moving_lidar_lie_on_the_surfaces_at_their_own_times() {
    let scene = Scene::flat()
        .ramp(5.0, 100.0, 15.0)
        .wall([-30.0, -8.0], [4.0, -8.0], 4.0);
    let drive = Drive {
        speed: 15.0,
        yaw_rate: 1.0,
        sway: 0.2,
        ..Drive::parked(1.8)
    };
    let seen = Lidar::hdl32e().ideal().scan(&scene, &drive, 0.15);
    for point in in_scene(&seen, &drive, BUILDING) {
        assert!((point.y + 8.0).abs() < 1e-3, "{point}");
    }
    for point in in_scene(&seen, &drive, GROUND) {
        let ground = (point.x - 5.0).max(0.0) * 15f64.to_radians().tan();
        assert!((point.z - ground).abs() < 0.01, "{point}");
    }
}

#[test]
fn range_noise_and_dropouts_are_as_large_as_stated() {
    let ideal = Lidar::vlp16().ideal();
    let noisy = Lidar {
        range_noise: 0.03,
        dropout: 0.1,
        ..ideal.clone()
    };
    let ranges = |lidar: Lidar| -> Vec<f32> {
        let seen = lidar.scan(
            &Scene::flat().room([9.0, 7.0, 3.0]),
            &Drive::parked(0.5),
            0.0,
        );
        seen.scan
            .points()
            .map(|point| Point3::from(point).coords.norm())
            .collect()
    };
    let (exact, measured) = (ranges(ideal), ranges(noisy));
    assert!(
        exact.iter().all(|range| range.is_finite()),
        "the room leaks"
    );
    let errors = exact
        .iter()
        .zip(measured)
        .map(|(exact, measured)| (exact - measured).powi(2));
    let errors: Vec<_> = errors.filter(|error| error.is_finite()).collect();
    let deviation = (errors.iter().sum::<f32>() / errors.len() as f32).sqrt();
    assert!((deviation - 0.03).abs() < 0.001, "{deviation}");
    assert!((errors.len() as f32 / exact.len() as f32 - 0.9).abs() < 0.01);
}

#[test]
fn things_built_by_hand_stand_where_they_were_put() {
    let drive = Drive::parked(0.5);
    let raised = || Scene::flat().curbs(2.0, 0.15);
    for (scene, label, reach, top) in [
        (raised().block([1.0, 4.0], [0.2; 3], POLE), POLE, 0.15, 0.2),
        (raised().person([1.0, 4.0]), PERSON, 0.7, 1.75),
        (raised().lying_person([1.0, 4.0]), PERSON, 1.1, 0.6),
        (raised().car([1.0, 4.0]), VEHICLE, 3.2, 2.6),
    ] {
        let seen = Lidar::narrow128().ideal().scan(&scene, &drive, 0.0);
        for point in in_scene(&seen, &drive, label) {
            assert!((point.x - 1.0).hypot(point.y - 4.0) < reach, "{point}");
            assert!((0.1..0.16 + top).contains(&point.z), "{point}");
        }
    }
}

#[test]
fn reflections_lie_under_the_road_and_have_no_label() {
    let lidar = Lidar {
        reflections: 0.1,
        ..Lidar::hdl64e()
    };
    let seen = lidar.scan(&Scene::flat().car([0.0, 5.0]), &Drive::parked(1.7), 0.0);
    assert!(seen.reflections.len() > 20);
    assert!(
        seen.reflections
            .iter()
            .all(|&i| seen.scan.z[i] < -1.9 && seen.labels[i] == NOISE)
    );
}

#[test]
fn the_cloud_holds_the_scan_as_the_velodyne_driver_would() {
    let seen = Lidar::vlp16().scan(&Scene::flat(), &Drive::parked(1.0), 2.5);
    let (cloud, mut decoded) = (seen.cloud(), Scan::default());
    assert_eq!(
        (cloud.width, cloud.point_step, cloud.header.stamp),
        (16, 22, 2_500_000_000)
    );
    cloud.decode(&mut decoded, false).unwrap();
    let measured = |scan: &Scan| -> Vec<_> {
        scan.points()
            .map(|p| p[0].is_finite().then_some(p))
            .collect()
    };
    assert!(measured(&decoded) == measured(&seen.scan));
    assert_eq!(cloud.column("ring").unwrap()[16 + 5], 5.0);
    let times = cloud.column("time").unwrap();
    assert!(times.is_sorted() && (times[0] + 0.1).abs() < 1e-3 && times[times.len() - 1] == 0.0);
}

#[test]
fn training_scans_repeat_differ_and_show_every_class() {
    let mut counts = [0; 11];
    for seed in 0..60 {
        let TrainingScan {
            scan,
            labels,
            instances,
            ..
        } = training_scan(seed, 0.2);
        assert!(
            scan.len() == labels.len() && scan.len() > 2000,
            "seed {seed}"
        );
        assert!(scan.points().flatten().all(f32::is_finite), "seed {seed}");
        for (&label, instance) in labels.iter().zip(instances) {
            counts[usize::from(label)] += 1;
            assert_eq!(instance == 0, label == GROUND || label == NOISE);
        }
    }
    assert!(
        counts[0] == 0 && counts[1..].iter().all(|&count| count > 5000),
        "{counts:?}"
    );
    let x = |seed| training_scan(seed, 0.0).scan.x;
    assert!(x(3) == x(3) && x(3) != x(4));
}

#[test]
fn a_lidar_without_rings_measures_the_room_that_it_is_in() {
    let seen = Lidar::mid360().ideal().scan(
        &Scene::flat().room([8.0, 6.0, 3.0]),
        &Drive::parked(0.4),
        0.0,
    );
    let off = |[x, y, z]: [f32; 3]| {
        [x.abs() - 4.0, y.abs() - 3.0, z - 2.6, -0.4 - z]
            .into_iter()
            .fold(f32::MIN, f32::max)
            .abs()
    };
    assert!(seen.scan.len() > 19_000 && seen.scan.points().all(|point| off(point) < 0.01));
}
