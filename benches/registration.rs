//! How well scans are deskewed and leveled: `cargo bench --bench registration`.
//!
//! The rows on real scans need `SPINLABEL_DATA`, a folder with KITTI sequences under `kitti/`.

use spinlabel::internals::robot::sweep::Points;
#[path = "../tests/support/mod.rs"]
mod support;

use anyhow::{Context, Result};
use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use spinlabel::cloud::{Cloud, Header, Scan, Stamp};
use spinlabel::engine::{Engine, Pose, Settings};
use spinlabel::internals::formats::files::kitti::Sequence;
use spinlabel::internals::formats::files::{read_cloud, read_truth};
use spinlabel::internals::jobs::outputs::{Part, encode_labeled};
use spinlabel::internals::learning::score::Confusion;
use spinlabel::internals::method::level::{UpFinder, level};
use spinlabel::internals::method::workers::Workers;
use spinlabel::simulate::{BUILDING, Drive, Lidar, Scene};
use std::f64::consts::PI;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;
use support::Moving;

fn main() -> Result<()> {
    deskew()?;
    let data = PathBuf::from(std::env::var_os("SPINLABEL_DATA").unwrap_or("../shared/data".into()));
    let kitti = data.join("kitti");
    if !kitti.is_dir() {
        println!(
            "The rows on real scans are skipped: there is no {}.",
            kitti.display()
        );
        return Ok(());
    }
    tilting(&kitti)
}

fn deskew() -> Result<()> {
    // The wall is behind the lidar, where a sweep's end meets its start.
    const WALL: f32 = -12.0;
    let scene = Scene::flat().wall([WALL, 30.0], [WALL, -30.0], 8.0);
    let drive = Drive {
        speed: 15.0,
        yaw_rate: 60f64.to_radians(),
        sway: 0.03,
        ..Drive::parked(1.7)
    };
    let seen = Lidar::hdl64e().scan(&scene, &drive, 0.2);
    let measured: Vec<_> = (0..seen.scan.len())
        .filter(|&i| !seen.scan.x[i].is_nan())
        .collect();
    let off_wall = |x: Vec<f64>| {
        let on_wall = measured
            .iter()
            .zip(x)
            .filter(|(i, _)| seen.labels[**i] == BUILDING);
        let squares: Vec<_> = on_wall
            .map(|(_, x)| (x - f64::from(WALL)).powi(2))
            .collect();
        100.0 * (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
    };
    let true_x = |&i: &usize| {
        (drive.at(0.2 + f64::from(seen.time[i])) * Point3::from(seen.scan.point(i)).cast()).x
    };
    let noise = off_wall(measured.iter().map(true_x).collect());
    println!(
        "Simulated HDL-64E at 15 m/s and 60°/s, 200 Hz INS; a wall's RMS, {noise:.2} cm of it range noise"
    );

    let timed = seen.cloud();
    let mut untimed = timed.clone();
    untimed.fields.retain(|field| field.name != "time");
    let rows = [
        ("not deskewed", &untimed, false),
        ("firing order", &untimed, true),
        ("point times", &timed, false),
    ];
    for (name, cloud, firing_order_times) in rows {
        let mut engine = Engine::new(Settings {
            firing_order_times,
            ..Settings::default()
        })?;
        for tick in 0..=40 {
            engine.push_pose(odometry(tick * 5_000_000, drive.at(tick as f64 * 0.005)));
        }
        let rms = off_wall(engine.label(cloud)?.registered().column("x")?);
        let beyond = (rms * rms - noise * noise).max(0.0).sqrt();
        let cost = median_ms(|| {
            engine.label(cloud)?;
            Ok(stage_ms(&engine, "register"))
        })?;
        println!(
            "  {name:14}{rms:6.2} cm, {beyond:.2} cm beyond the noise; `register` takes {cost:.2} ms"
        );
    }

    let (mut engine, mut output) = (Engine::new(Settings::default())?, Vec::new());
    let labeled = engine.label(&timed)?;
    let cost = median_ms(|| Ok(timed_ms(|| encode_labeled(&labeled, Part::All, &mut output)).1))?;
    println!(
        "Encoding its {} points for ~/labeled takes {cost:.2} ms",
        timed.len()
    );
    Ok(())
}

fn tilting(kitti: &Path) -> Result<()> {
    let mut engine = Engine::new(Settings::default())?;
    let classes = engine.classes().clone();
    let mut rows =
        [0.0_f64, 5.0, 10.0, 20.0, 180.0].map(|degrees| (degrees, Confusion::new(&classes)));
    let (mut finder, mut costs) = (UpFinder::default(), Vec::new());
    let mut sequences = kitti
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    sequences.sort();
    for sequence in sequences {
        for frame in Sequence::open(&sequence)?.frames {
            let (cloud, mut scan) = (read_cloud(&frame.path)?, Scan::default());
            cloud.decode(&mut scan, false)?;
            let ids = read_truth(&frame.path, &cloud)?.context("the frame has no labels")?;
            let truth: Vec<_> = ids.into_iter().map(|id| classes.label_of_id(id)).collect();
            // Each scan leans another way, by steps of the golden angle.
            let (sin, cos) = (costs.len() as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
            for (degrees, confusion) in &mut rows {
                let tilt = UnitQuaternion::new(Vector3::new(cos, sin, 0.0) * degrees.to_radians());
                let mut tilted = scan.clone();
                level(&mut tilted, &Isometry3::from_parts([0.0; 3].into(), tilt));
                confusion.add(
                    &truth,
                    &engine.label(&Cloud::from_scan(&tilted))?.labels().label,
                );
            }
            let mut estimate = || {
                finder.sample(&Workers::default(), &scan);
                black_box(finder.estimate(&Vector3::z()))
            };
            costs.push(median_ms(|| Ok(timed_ms(&mut estimate).1))?);
        }
    }
    println!(
        "mIoU4 of {} kitti scans with no INS; finding up takes {:.2} ms",
        costs.len(),
        median(costs)
    );
    for (degrees, confusion) in rows {
        println!("  tilted by {degrees:3}°: {:.1}", confusion.miou(4));
    }
    Ok(())
}

fn odometry(stamp: Stamp, pose: Isometry3<f64>) -> Pose {
    Pose {
        header: Header {
            stamp,
            frame_id: "odom".into(),
        },
        child_frame: Some("velodyne".into()),
        position: Some(pose.translation.into()),
        orientation: pose.rotation.coords.into(),
        orientation_valid: true,
        acceleration: None,
    }
}

fn stage_ms(engine: &Engine, stage: &str) -> f64 {
    let times = engine
        .stage_times()
        .iter()
        .filter(|(name, _)| *name == stage);
    times.map(|(_, time)| time.as_secs_f64() * 1e3).sum()
}

fn timed_ms<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

fn median_ms(measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    std::iter::repeat_with(measure)
        .take(21)
        .collect::<Result<_>>()
        .map(median)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
