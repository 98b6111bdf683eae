//! How well scans are matched, given their attitude alone: `cargo bench --bench matching`.
//!
//! The rows on real scans need `SPINLABEL_DATA`.

#[path = "../tests/support/mod.rs"]
mod support;

use anyhow::{Context, Result};
use nalgebra::Isometry3;
use spinlabel::cloud::{Cloud, Header};
use spinlabel::engine::{Convention, Pose, Settings};
use spinlabel::internals::formats::files::kitti::Sequence;
use spinlabel::internals::formats::files::read_cloud;
use spinlabel::internals::jobs::engine::start;
use spinlabel::internals::robot::sweep::{Input, Sweep};
use spinlabel::simulate::{Drive, Lidar, Place, Scene};
use std::path::Path;
use support::Placed;

/// A cloud, and where it truly is.
type Shot = (Cloud, Isometry3<f64>);

/// In centimeters: a match that is farther off has failed.
const WRONG: f64 = 15.0;

fn main() -> Result<()> {
    let data = std::env::var_os("SPINLABEL_DATA").unwrap_or("../shared/data".into());
    for (name, frames) in [("kitti/00", 10), ("kitti/07", 5), ("drives/argoverse", 20)] {
        let folder = Path::new(&data).join(name);
        if folder.is_dir() {
            real(name, &folder, frames)?;
        }
    }
    println!(
        "Simulated, 10 places each: first matches at 0 to 40 m/s within {WRONG} cm, and the median error"
    );
    for (name, lidar) in [("HDL-64E", Lidar::hdl64e()), ("VLP-16", Lidar::vlp16())] {
        for place in Place::ALL {
            let errors = (0..10).map(|seed| Ok(errors(&drive(&lidar, place, seed))?[0]));
            let mut errors: Vec<f64> = errors.collect::<Result<_>>()?;
            let right = errors.iter().filter(|&&error| error < WRONG).count();
            errors.sort_by(f64::total_cmp);
            println!("  {name}, {place:?}: {right}, {:.1} cm", errors[5]);
        }
    }
    Ok(())
}

fn real(name: &str, folder: &Path, frames: usize) -> Result<()> {
    let mut shots = Vec::new();
    for frame in Sequence::open_with_poses(folder)?
        .frames
        .iter()
        .take(frames)
    {
        shots.push((
            read_cloud(&frame.path)?,
            frame.pose.context("the frame has no pose")?,
        ));
    }
    let all = errors(&shots)?;
    let (mean, worst) = (
        all.iter().sum::<f64>() / all.len() as f64,
        all.iter().copied().fold(0.0, f64::max),
    );
    println!("{name}, against poses.txt: {mean:.2} cm per frame, {worst:.2} at worst");

    let mut firsts = Vec::new();
    for (first, earlier) in shots.iter().enumerate() {
        let is_fast = |later: &&Shot| {
            (2.0..4.2).contains(&earlier.1.inv_mul(&later.1).translation.vector.norm())
        };
        for later in shots[first..].iter().filter(is_fast) {
            firsts.extend(errors(&[earlier.clone(), later.clone()])?);
        }
    }
    let right = firsts.iter().filter(|&&error| error < WRONG).count();
    println!(
        "  first matches of frames 2 to 4.2 m apart: {right} of {} within {WRONG} cm",
        firsts.len()
    );
    Ok(())
}

fn drive(lidar: &Lidar, place: Place, seed: u64) -> Vec<Shot> {
    let mut scene = Scene::generate_level(place, seed);
    let step = seed as f32 / 9.0 * if place == Place::Indoors { 0.5 } else { 4.0 };
    let starts = [0.0, step].map(|x| [x, 0.0, 1.7]);
    starts
        .iter()
        .for_each(|&start| scene.clear_around(start, 1.0));
    let shot = |start: [f32; 3]| {
        let drive = Drive {
            start: start.map(f64::from),
            ..Drive::default()
        };
        let seen = lidar.scan(&scene, &drive, 0.0);
        (Cloud::from_scan(&seen.scan), seen.placed())
    };
    starts.map(shot).into()
}

/// In centimeters, of each step.
fn errors(shots: &[Shot]) -> Result<Vec<f64>> {
    let settings = Settings {
        pose_convention: Convention::Enu,
        ..Settings::default()
    };
    let (mut engine, mut poses) = (start(settings)?, Vec::new());
    for (number, (cloud, truth)) in (1..).zip(shots) {
        let header = Header {
            stamp: number * 100_000_000,
            frame_id: "lidar".into(),
        };
        engine.push_pose(&Pose {
            header: header.clone(),
            child_frame: None,
            position: None,
            orientation: truth.rotation.coords.into(),
            orientation_valid: true,
            acceleration: None,
        });
        engine.label(Sweep {
            header: &header,
            ..cloud.sweep()
        })?;
        poses.push([engine.fix().pose, *truth]);
    }
    let error = |pair: &[[Isometry3<f64>; 2]]| {
        let [found, truth] = [0, 1].map(|kind| pair[0][kind].inv_mul(&pair[1][kind]));
        100.0 * found.inv_mul(&truth).translation.vector.norm()
    };
    Ok(poses.windows(2).map(error).collect())
}
