//! A simulated robot, and ways to compare what the engine makes of it.

pub use crate::support::{Moving, Placed};
use nalgebra::{Isometry3, Point3, Vector3};
use spinlabel::cloud::{Cloud, Header, Scan, Stamp};
use spinlabel::engine::{Engine, Pose, Settings, Transform};
use spinlabel::simulate::{Drive, Lidar, POLE, Scene, SimulatedScan};

/// What the tests' clocks read at the start of a drive.
pub const EPOCH: Stamp = 1_700_000_000_000_000_000;

pub fn engine_with(change: impl FnOnce(&mut Settings)) -> Engine {
    let mut settings = Settings::default();
    change(&mut settings);
    Engine::new(settings).unwrap()
}

pub fn engine() -> Engine {
    engine_with(|_| {})
}

/// Walls, cars and posts on both sides of the x axis.
pub fn yard() -> Scene {
    let walls = Scene::flat()
        .wall([30.0, -25.0], [30.0, 25.0], 8.0)
        .wall([25.0, 14.0], [-15.0, 14.0], 6.0)
        .wall([-18.0, 10.0], [-18.0, -10.0], 6.0)
        .wall([-10.0, -12.0], [20.0, -12.0], 6.0);
    let post = |scene: Scene, x: i8| scene.block([x.into(), -7.0], [0.3, 0.3, 5.0], POLE);
    [-8, 0, 8, 16]
        .into_iter()
        .fold(walls, post)
        .car([6.0, -4.0])
        .car([-7.0, 6.0])
        .person([3.0, -3.0])
}

pub fn lidar() -> Lidar {
    Lidar {
        firings: 500,
        ..Lidar::hdl32e()
    }
}

pub fn scan(scene: &Scene, drive: &Drive, time: f64) -> SimulatedScan {
    SimulatedScan {
        stamp: stamp(time),
        ..lidar().scan(scene, drive, time)
    }
}

pub fn parked() -> Drive {
    Drive::parked(1.7)
}

pub fn leaning(roll: f64, pitch: f64) -> Drive {
    Drive {
        roll: roll.to_radians(),
        pitch: pitch.to_radians(),
        ..parked()
    }
}

/// 15 m/s, 60°/s, and rocking.
pub fn swerving() -> Drive {
    Drive {
        speed: 15.0,
        yaw_rate: 60f64.to_radians(),
        sway: 0.05,
        ..parked()
    }
}

pub fn stamp(time: f64) -> Stamp {
    EPOCH + (time * 1e9).round() as Stamp
}

pub fn header(time: f64, frame: &str) -> Header {
    Header {
        stamp: stamp(time),
        frame_id: frame.into(),
    }
}

/// The lidar's own pose in `odom`.
pub fn odometry(time: f64, pose: Isometry3<f64>) -> Pose {
    Pose {
        header: header(time, "odom"),
        child_frame: Some("velodyne".into()),
        position: Some(pose.translation.into()),
        orientation: pose.rotation.coords.into(),
        orientation_valid: true,
        acceleration: None,
    }
}

/// An IMU in `frame` that feels gravity alone.
pub fn imu(time: f64, pose: Isometry3<f64>, frame: &str) -> Pose {
    Pose {
        header: header(time, frame),
        child_frame: None,
        position: None,
        acceleration: Some(pose.inverse_transform_vector(&(Vector3::z() * 9.81)).into()),
        ..odometry(time, pose)
    }
}

pub fn transform(time: f64, parent: &str, child: &str, pose: Isometry3<f64>) -> Transform {
    Transform {
        header: header(time, parent),
        child_frame: child.into(),
        translation: pose.translation.into(),
        rotation: pose.rotation.coords.into(),
    }
}

/// Times at 200 Hz, both ends included.
pub fn ticks(from: f64, to: f64) -> impl Iterator<Item = f64> {
    let tick = |time: f64| (time * 200.0).round() as i32;
    (tick(from)..=tick(to)).map(|tick| f64::from(tick) / 200.0)
}

/// Sends the poses of the sweep that ends at `time`.
pub fn feed(engine: &mut Engine, time: f64, pose: impl Fn(f64) -> Pose) {
    ticks(time - 0.1, time).for_each(|time| engine.push_pose(pose(time)));
}

pub fn level_scan(engine: &mut Engine, cloud: &Cloud) -> Scan {
    engine.label(cloud).unwrap().level_scan().clone()
}

pub fn labels(engine: &mut Engine, cloud: &Cloud) -> Vec<u8> {
    engine.label(cloud).unwrap().labels().label.clone()
}

pub fn points(cloud: &Cloud) -> Scan {
    let [x, y, z] = ["x", "y", "z"].map(|name| {
        cloud
            .column(name)
            .unwrap()
            .iter()
            .map(|&v| v as f32)
            .collect()
    });
    Scan {
        x,
        y,
        z,
        ..Scan::default()
    }
}

pub fn moved(scan: &Scan, by: Isometry3<f64>) -> Scan {
    scan.points()
        .map(|point| (by * Point3::from(point).cast()).cast().into())
        .collect()
}

/// The largest distance between corresponding points, which must be misses in both or in neither.
pub fn farthest_apart(a: &Scan, b: &Scan) -> f32 {
    assert!(
        a.x.iter()
            .map(|x| x.is_nan())
            .eq(b.x.iter().map(|x| x.is_nan())),
        "other points are misses"
    );
    let distance = |(a, b): ([f32; 3], [f32; 3])| (Vector3::from(a) - Vector3::from(b)).norm();
    a.points().zip(b.points()).map(distance).fold(0.0, f32::max)
}

pub fn agreement(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

pub fn notices(engine: &Engine) -> Vec<String> {
    engine
        .status()
        .notices
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[track_caller]
pub fn assert_notice(engine: &Engine, words: &[&str]) {
    let notices = notices(engine);
    let is_it = |notice: &String| words.iter().all(|word| notice.contains(word));
    assert!(
        notices.iter().any(is_it),
        "{words:?} in none of {notices:?}"
    );
}

/// The warnings that `action` logs.
pub fn logged(action: impl FnOnce()) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    // With one subscriber only, `tracing` lets another thread switch a call site off for all.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let subscriber = tracing_subscriber::fmt()
        .with_writer(file.reopen().unwrap())
        .finish();
    tracing::subscriber::with_default(subscriber, action);
    std::fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(Into::into)
        .collect()
}
