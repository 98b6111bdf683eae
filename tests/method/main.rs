//! The method and the models, on simulated scans.

mod commands;
mod invariance;
mod model_file;
mod numerics;
mod safety;
mod training;

use spinlabel::{
    model::Model,
    scan::Scan,
    segment::{Labels, Segmenter},
    simulate::{Drive, Lidar, Place, Scene, SimulatedScan},
};
use std::sync::Arc;

fn segmenter(model: &str) -> Segmenter {
    Segmenter::new(Arc::new(Model::load(model).unwrap()), 1).unwrap()
}

fn label(segmenter: &mut Segmenter, scan: &Scan) -> Labels {
    let mut labels = Labels::default();
    segmenter.label(scan, &mut labels).unwrap();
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
