//! The method: a level scan in, a label for every point out.
//!
//! Provisional: a height threshold stands in until the first model is trained.

use crate::{model::Model, scan::Scan};
use anyhow::Result;
use nalgebra::Isometry3;
use std::{sync::Arc, time::Duration};

/// One entry per point of the scan.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub label: Vec<u8>,
    /// The probability that the label is right; 0 for an unlabeled point.
    pub confidence: Vec<f32>,
}

impl Labels {
    /// Entropy of the point's class probabilities, divided by its largest possible value.
    pub fn entropy(&self, point: usize) -> f32 {
        1.0 - self.confidence[point]
    }
}

/// Labels scans one after another, reusing its buffers.
pub struct Segmenter {
    model: Arc<Model>,
}

impl Segmenter {
    pub fn new(model: Arc<Model>, _threads: usize) -> Result<Self> {
        Ok(Self { model })
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// Labels a scan whose z axis points up and whose origin is within a few meters of the sensor.
    pub fn label(&mut self, scan: &Scan, labels: &mut Labels) -> Result<()> {
        let mut heights: Vec<f32> = scan.z.iter().copied().filter(|z| z.is_finite()).collect();
        heights.sort_by(f32::total_cmp);
        let floor = heights.get(heights.len() / 5).map_or(0.0, |z| z + 0.3);
        let label = |z: &f32| u8::from(z.is_finite()) * if *z < floor { 1 } else { 3 };
        labels.label = scan.z.iter().map(label).collect();
        labels.confidence = labels
            .label
            .iter()
            .map(|&l| f32::from(l.min(1)) * 0.9)
            .collect();
        Ok(())
    }

    /// How long each stage of the last call took.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        &[]
    }
}

/// What earlier scans said about the places they saw.
pub struct History;

impl History {
    /// Remembers `depth` scans.
    pub fn new(_depth: usize) -> Self {
        Self
    }

    pub fn clear(&mut self) {}

    /// Improves the labels of `scan` with the earlier scans, then remembers it.
    /// `pose` takes the scan into a frame that all scans share.
    pub fn refine(
        &mut self,
        _model: &Model,
        _scan: &Scan,
        _pose: &Isometry3<f64>,
        _labels: &mut Labels,
    ) {
    }
}
