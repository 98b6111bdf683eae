//! Scores over whole sequences: by class, by range, and how honest the confidences are.

use super::Confusion;
use super::confusion::percent;
use crate::method::classes::{Class, Classes, UNLABELED, UNLABELED_NAME};
use crate::method::passes::Labels;
use crate::method::scan::Scan;
use serde::Serialize;
use std::fmt;

/// Accuracy is given for rings this many meters wide. The last has everything beyond.
pub const RING_WIDTH: usize = 10;
const RINGS: usize = 8;
const CONFIDENCE_BINS: usize = 15;

pub struct Evaluation {
    classes: Classes,
    scans: usize,
    confusion: Confusion,
    /// Points and hits.
    rings: [[u64; 2]; RINGS],
    /// In each bin, the sum of confidence less correctness.
    overconfidence: [f64; CONFIDENCE_BINS],
}

/// Shares are in percent, except the calibration error.
#[derive(Serialize)]
pub struct Report {
    pub scans: usize,
    pub points: u64,
    pub accuracy: Option<f64>,
    pub miou: f64,
    /// Over the first four classes, on their points alone.
    pub miou4: f64,
    pub calibration_error: f64,
    pub classes: Vec<ClassScore>,
    pub by_range: Vec<RingScore>,
}

#[derive(Serialize)]
pub struct ClassScore {
    pub name: String,
    pub iou: Option<f64>,
    /// How many of its points got each label, from 0.
    pub predicted: Vec<u64>,
}

#[derive(Serialize)]
pub struct RingScore {
    pub from_m: usize,
    pub points: u64,
    pub accuracy: Option<f64>,
}

impl Evaluation {
    pub fn new(classes: &Classes) -> Self {
        let (scans, rings, overconfidence) = Default::default();
        Self {
            classes: classes.clone(),
            scans,
            confusion: Confusion::new(classes),
            rings,
            overconfidence,
        }
    }

    pub fn add(&mut self, scan: &Scan, truth: &[u8], labels: &Labels) {
        self.scans += 1;
        self.confusion.add(truth, &labels.label);
        for (index, [x, y, _]) in scan
            .points()
            .enumerate()
            .filter(|(index, _)| truth[*index] != UNLABELED)
        {
            let (is_right, confidence) = (
                labels.label[index] == truth[index],
                labels.confidence[index],
            );
            let ring =
                &mut self.rings[((x * x + y * y).sqrt() as usize / RING_WIDTH).min(RINGS - 1)];
            *ring = [ring[0] + 1, ring[1] + u64::from(is_right)];
            let bin = ((confidence * CONFIDENCE_BINS as f32) as usize).min(CONFIDENCE_BINS - 1);
            self.overconfidence[bin] += f64::from(confidence) - f64::from(is_right);
        }
    }

    pub fn report(&self) -> Report {
        let (confusion, count) = (&self.confusion, self.classes.count());
        let class = |(label, class): (u8, &Class)| ClassScore {
            name: class.name.clone(),
            iou: confusion.iou(label, count),
            predicted: confusion.counts[usize::from(label)].clone(),
        };
        let ring = |(index, &[points, hits]): (usize, &[u64; 2])| RingScore {
            from_m: index * RING_WIDTH,
            points,
            accuracy: percent(hits, points),
        };
        Report {
            scans: self.scans,
            points: confusion.points(),
            accuracy: confusion.accuracy(),
            miou: confusion.miou(count),
            miou4: confusion.miou(4),
            calibration_error: self.overconfidence.iter().map(|gap| gap.abs()).sum::<f64>()
                / confusion.points() as f64,
            classes: self.classes.iter().map(class).collect(),
            by_range: self.rings.iter().enumerate().map(ring).collect(),
        }
    }
}

impl Report {
    pub fn predicted_names(&self) -> Vec<&str> {
        [UNLABELED_NAME]
            .into_iter()
            .chain(self.classes.iter().map(|class| class.name.as_str()))
            .collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cell = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.1}"));
        let names = self.predicted_names();
        let width = names
            .iter()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            + 1;
        write!(f, "{:width$}{:>6} |", "truth", "IoU")?;
        names
            .iter()
            .try_for_each(|name| write!(f, "{name:>width$}"))?;
        for class in &self.classes {
            write!(f, "\n{:width$}{:>6} |", class.name, cell(class.iou))?;
            let total = class.predicted.iter().sum();
            class
                .predicted
                .iter()
                .try_for_each(|&count| write!(f, "{:>width$}", cell(percent(count, total))))?;
        }
        write!(f, "\n\n{:12}", "from (m)")?;
        self.by_range
            .iter()
            .try_for_each(|ring| write!(f, "{:>7}", ring.from_m))?;
        write!(f, "\n{:12}", "accuracy")?;
        self.by_range
            .iter()
            .try_for_each(|ring| write!(f, "{:>7}", cell(ring.accuracy)))?;
        write!(
            f,
            "\n\n{} scans, {} points: accuracy {} %, mIoU {:.1}, mIoU of the first four classes {:.1}, calibration error {:.3}",
            self.scans,
            self.points,
            cell(self.accuracy),
            self.miou,
            self.miou4,
            self.calibration_error
        )
    }
}
