//! What the benchmark table needs from the library: simulated scans and drives, models with one
//! ingredient taken out, and the times of exact spin images and of decoding packets.

use anyhow::{Result, bail};
use clap::Parser;
use spinlabel::Classes;
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::internals::formats::files::kitti::write_labels;
use spinlabel::internals::formats::files::{read_cloud, write_cloud, write_whole};
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::formats::velodyne::{Packet, unpack};
use spinlabel::internals::method::describe::exact::{Neighborhoods, SpinShape};
use spinlabel::internals::method::model::{Method, Model};
use spinlabel::internals::method::passes::cascade::Cascade;
use spinlabel::internals::robot::sweep::Points;
use spinlabel::simulate::{Drive, Lidar, Place, Scene};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Parser)]
enum Command {
    Scans {
        folder: PathBuf,
    },
    Variants {
        model: String,
        folder: PathBuf,
    },
    Exact {
        scan: PathBuf,
    },
    Packets {
        file: PathBuf,
    },
    Drive {
        folder: PathBuf,
        scans: u32,
        meters_apart: f32,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Scans { folder } => scans(&folder),
        Command::Variants { model, folder } => variants(&load_model(&model)?, &folder),
        Command::Drive {
            folder,
            scans,
            meters_apart,
        } => drive(&folder, scans, meters_apart),
        Command::Packets { file } => packets(&file),
        Command::Exact { scan } => exact(&scan),
    }
}

fn scans(folder: &Path) -> Result<()> {
    let kinds = [
        (
            "128-beam street",
            Lidar::narrow128(),
            Place::Residential,
            1.8,
        ),
        ("128-beam indoors", Lidar::wide128(), Place::Indoors, 0.8),
    ];
    for (name, lidar, place, height) in kinds {
        for seed in 0..8 {
            let mut scene = Scene::generate_level(place, seed);
            scene.clear_around([0.0, 0.0, height], 1.0);
            let seen = lidar.scan(&scene, &Drive::parked(height.into()), 0.0).scan;
            let hits: Scan = seen.points().filter(|point| point[0].is_finite()).collect();
            write_cloud(
                &folder.join(format!("{name}/{seed}.pcd")),
                &Cloud::from_scan(&hits),
            )?;
        }
    }
    Ok(())
}

/// HDL-64E scans along the x axis of a street, about its middle, with their true labels.
fn drive(folder: &Path, scans: u32, meters_apart: f32) -> Result<()> {
    let mut scene = Scene::generate_level(Place::Residential, 0);
    let along = |number: u32| (number as f32 - scans as f32 / 2.0) * meters_apart;
    (0..scans).for_each(|number| scene.clear_around([along(number), 0.0, 1.0], 1.1));
    for number in 0..scans {
        let drive = Drive {
            start: [along(number).into(), 0.0, 1.8],
            ..Drive::default()
        };
        let seen = Lidar::hdl64e().scan(&scene, &drive, 0.1 * f64::from(number));
        write_cloud(
            &folder.join(format!("velodyne/{number:06}.bin")),
            &Cloud::from_scan(&seen.scan),
        )?;
        write_labels(
            &folder.join(format!("labels/{number:06}.label")),
            &seen.labels,
            &[],
            &Classes::standard(),
        )?;
    }
    Ok(())
}

/// Prints the median milliseconds to decode the payloads in a file as one scan.
fn packets(file: &Path) -> Result<()> {
    let bytes = std::fs::read(file)?;
    let packets: Vec<_> = (bytes.as_chunks().0.iter())
        .map(|bytes| Packet { stamp: 0, bytes })
        .collect();
    let mut times = Vec::new();
    for _ in 0..200 {
        let start = Instant::now();
        std::hint::black_box(unpack(Default::default(), &packets, None, Vec::new())?);
        times.push(start.elapsed());
    }
    times.sort();
    println!("{}", 1e3 * times[times.len() / 2].as_secs_f64());
    Ok(())
}

type Change = fn(&mut Cascade);

fn variants(model: &Model, folder: &Path) -> Result<()> {
    let changes: [(&str, Change); 5] = [
        ("the first pass alone", |cascade| {
            cascade.refinements.clear();
            (cascade.specks, cascade.objects) = (None, None);
            cascade.tuning.plain_ground = f32::INFINITY;
        }),
        ("no object pass", |cascade| cascade.objects = None),
        ("no third pass", |cascade| cascade.refinements.truncate(1)),
        ("no early exits", |cascade| {
            (cascade.tuning.plain_ground, cascade.tuning.doubt) = (0.0, 0.0);
            cascade.refinements.iter_mut().for_each(|it| it.doubt = 0.0);
        }),
        ("no ground edge within voxels", |cascade| {
            cascade.tuning.edge_steepness = 0.0
        }),
    ];
    for (name, change) in changes {
        let mut model = model.clone();
        let Method::Cascade(cascade) = &mut model.method else {
            bail!("the model has no passes")
        };
        change(cascade);
        write_whole(&folder.join(name), &model.to_bytes()?)?;
    }
    Ok(())
}

/// Every 50th point is a query among all points, as for PCL. Prints milliseconds for a whole scan.
fn exact(path: &Path) -> Result<()> {
    const STRIDE: usize = 50;
    let mut scan = Scan::default();
    read_cloud(path)?.decode(&mut scan, false)?;
    let start = Instant::now();
    let neighborhoods = Neighborhoods::new(scan.points().collect())?;
    let mut image = vec![0.0; SpinShape::PAPER.bins()];
    for point in scan.points().step_by(STRIDE) {
        neighborhoods.spin_image(&SpinShape::PAPER, point, std::hint::black_box(&mut image));
    }
    println!("{:.0}", 1e3 * start.elapsed().as_secs_f64() * STRIDE as f64);
    Ok(())
}
