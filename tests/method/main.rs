//! The method and the models, on simulated scans.

mod anywhere;
mod commands;
mod features;
mod invariance;
mod large;
mod model_file;
mod numerics;
mod real;
mod released;
mod safety;
#[path = "../support/mod.rs"]
mod support;
mod survey;
mod training;

use rand::{RngExt, SeedableRng};
use spinlabel::cloud::Scan;
use spinlabel::engine::Labels;
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::method::segmenter::Segmenter;
use spinlabel::simulate::{Drive, Lidar, Place, Scene, SimulatedScan};
use std::sync::Arc;

fn segmenter(model: &str) -> Segmenter {
    Segmenter::new(Arc::new(load_model(model).unwrap()), 1).unwrap()
}

fn label(segmenter: &mut Segmenter, scan: &Scan) -> Labels {
    let mut labels = Labels::default();
    segmenter
        .label(scan, &mut labels, &mut Default::default())
        .unwrap();
    labels
}

fn street(lidar: Lidar, seed: u64) -> SimulatedScan {
    let mut scene = Scene::generate_level(Place::Residential, seed);
    scene.clear_around([0.0, 0.0, 1.2], 1.5);
    lidar.scan(&scene, &Drive::parked(1.75), 0.0)
}

/// The share of the points with the true label `of` that got the label `got`.
fn share(truth: &[u8], labels: &[u8], of: u8, got: u8) -> f64 {
    let given = truth.iter().zip(labels).filter(|(truth, _)| **truth == of);
    given.clone().filter(|(_, label)| **label == got).count() as f64 / given.count() as f64
}

/// A floor, a wall, a crate and a thicket. Integer arithmetic alone makes them, so that they cannot
/// depend on a math library, and checksums are the same on x86-64 and aarch64.
fn fixed_scan() -> Scan {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let mut point = |low: [i16; 3], high: [i16; 3]| {
        [0, 1, 2].map(|axis| f32::from(rng.random_range(low[axis]..=high[axis])) / 100.0)
    };
    let boxes = [
        ([-1500, -1500, -172], [1500, 1500, -169]),
        ([-900, 900, -170], [900, 903, 300]),
        ([400, -400, -150], [800, -230, -30]),
        ([-800, -700, -170], [-500, -400, 200]),
    ];
    let scan: Scan = (0..40_000)
        .map(|index| boxes[index % 4])
        .map(|(low, high)| point(low, high))
        .collect();
    let intensity = (0..40_000u32)
        .map(|index| (index % 4 * 20 + index % 7) as f32)
        .collect();
    Scan { intensity, ..scan }
}
