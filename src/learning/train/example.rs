//! One labeled scan, in a form that is easy to cut up and rearrange.

use crate::formats::files::{self, CloudFile, Columns};
use crate::learning::simulate;
use crate::method::classes::{Classes, UNLABELED};
use crate::method::extent;
use crate::method::level::{UpFinder, level, leveling};
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use crate::robot::sweep::Points;
use anyhow::{Context, Result};
use nalgebra::{Isometry3, Translation3, Vector3};
use std::f32::consts::PI;
use std::path::Path;

/// The label of a point that may be anything but a vehicle, a person or a bicycle.
pub const BACKGROUND: u8 = u8::MAX - 2;
/// The label of a point that is known to be of no class.
pub const CLUTTER: u8 = u8::MAX - 1;
/// The label of a point of which nothing is known but that it is not ground.
pub const OBSTACLE: u8 = u8::MAX;

/// In meters. Points beyond it teach nothing.
const REACH: f32 = 300.0;

#[derive(Clone, Copy)]
pub struct Point {
    pub at: Vector3<f32>,
    pub intensity: f32,
    pub label: u8,
    /// Neighboring beams have consecutive numbers.
    pub beam: u8,
    /// The number of its object among those of its label; 0 if that is unknown.
    pub instance: u32,
    /// Whether it is on an obstacle that is easily taken for ground.
    pub is_low: bool,
}

/// Level, with the sensor at the origin and no misses.
#[derive(Clone)]
pub struct Example(pub Vec<Point>, Source);

#[derive(Clone, Copy, PartialEq)]
enum Source {
    File,
    Simulation,
}

impl Example {
    pub fn read(
        path: &Path,
        columns: Option<&Columns>,
        classes: &Classes,
        with_intensity: bool,
    ) -> Result<Self> {
        let cloud = CloudFile::read(path, columns)?.cloud;
        let ids = files::read_truth_with_instances(path, &cloud)?.with_context(|| {
            format!(
                "{} has no labels: no `label` field, and no .label file",
                path.display()
            )
        })?;
        let mut scan = Scan::default();
        let cannot_train = || format!("cannot train on {}", path.display());
        cloud
            .decode(&mut scan, with_intensity)
            .with_context(cannot_train)?;
        let beams = beams(&scan);
        let mut finder = UpFinder::default();
        finder.sample(&Workers::default(), &scan);
        if let Some(up) = finder.estimate(&Vector3::z()) {
            level(
                &mut scan,
                &Isometry3::from_parts(Translation3::identity(), leveling(&up)),
            );
        }
        extent::check(&scan, [REACH; 2]).with_context(cannot_train)?;
        let label = |&id: &u16| {
            if classes.is_obstacle(id) {
                OBSTACLE
            } else if classes.is_background(id) {
                BACKGROUND
            } else {
                classes.label_of_id(id)
            }
        };
        let mut last = (0, label(&0));
        let labels = ids.iter().map(|&word| {
            let id = word as u16;
            last = if id == last.0 { last } else { (id, label(&id)) };
            (last.1, word >> 16, false)
        });
        Ok(Self::new(&scan, labels, beams, Source::File))
    }

    /// Simulated classes take the place of those with the same name.
    pub fn simulate(seed: u64, snowy: f32, classes: &Classes) -> Self {
        let simulate::TrainingScan {
            scan,
            labels,
            instances,
            is_low,
        } = simulate::training_scan(seed, snowy);
        let standard = Classes::standard();
        let rename = |label: u8| {
            let fallback = match label {
                simulate::GROUND | simulate::NOISE => UNLABELED,
                simulate::BICYCLE => classes.label_of_name("person").unwrap_or(OBSTACLE),
                simulate::CLUTTER => CLUTTER,
                _ => OBSTACLE,
            };
            classes
                .label_of_name(standard.name(label))
                .unwrap_or(fallback)
        };
        let renamed: Vec<u8> = (0..=standard.count() as u8).map(rename).collect();
        Self::new(
            &scan,
            (0..scan.len()).map(|i| (renamed[usize::from(labels[i])], instances[i], is_low[i])),
            vec![0; scan.len()],
            Source::Simulation,
        )
    }

    fn new(
        scan: &Scan,
        labels: impl Iterator<Item = (u8, u32, bool)>,
        beams: Vec<u8>,
        source: Source,
    ) -> Self {
        let point = |(index, ((label, instance, is_low), beam))| Point {
            at: scan.point(index).into(),
            intensity: scan.intensity.get(index).copied().unwrap_or(0.0),
            label,
            beam,
            instance,
            is_low,
        };
        Self(
            labels
                .zip(beams)
                .enumerate()
                .map(point)
                .filter(|point| point.at.norm() < REACH)
                .collect(),
            source,
        )
    }

    pub fn is_real(&self) -> bool {
        self.1 == Source::File
    }

    pub fn scan(&self) -> Scan {
        let mut scan: Scan = self.0.iter().map(|point| point.at.into()).collect();
        scan.intensity = self.0.iter().map(|point| point.intensity).collect();
        scan
    }
}

/// From the order of the points where, as in KITTI, they come beam after beam; else from elevation.
fn beams(scan: &Scan) -> Vec<u8> {
    let (mut beam, mut last_y) = (0usize, 0.0);
    let by_order = scan.points().map(|[x, y, _]| {
        // Each beam starts straight ahead and turns left.
        beam += usize::from(x > 0.0 && last_y < 0.0 && y >= 0.0);
        last_y = y;
        beam as u8
    });
    let by_order = by_order.collect();
    if (60..80).contains(&beam) {
        return by_order;
    }
    const SPACING: f32 = 0.33 * PI / 180.0;
    scan.points()
        .map(|[x, y, z]| (z / (x * x + y * y).sqrt() / SPACING).floor() as i32 as u8)
        .collect()
}
