//! Counts of true against predicted labels.

use crate::method::classes::{Classes, UNLABELED};

/// Points whose true label is [`UNLABELED`] are not scored.
#[derive(Clone, Debug)]
pub struct Confusion {
    /// By true label, then predicted label.
    pub counts: Vec<Vec<u64>>,
}

impl Confusion {
    pub fn new(classes: &Classes) -> Self {
        Self {
            counts: vec![vec![0; classes.count() + 1]; classes.count() + 1],
        }
    }

    pub fn add(&mut self, truth: &[u8], predicted: &[u8]) {
        for (&truth, &predicted) in truth
            .iter()
            .zip(predicted)
            .filter(|(truth, _)| **truth != UNLABELED)
        {
            self.counts[usize::from(truth)][usize::from(predicted)] += 1;
        }
    }

    /// A label's intersection over union in percent, on the points that truly have one of the
    /// first `classes` labels. `None` if no point truly has this one.
    pub fn iou(&self, label: u8, classes: usize) -> Option<f64> {
        let label = usize::from(label);
        let (hits, actual) = (
            self.counts[label][label],
            self.counts[label].iter().sum::<u64>(),
        );
        let called: u64 = self
            .counts
            .iter()
            .take(classes + 1)
            .map(|row| row[label])
            .sum();
        percent(hits, actual + called - hits).filter(|_| actual > 0)
    }

    /// The mean [`iou`](Self::iou) of those of the first `classes` labels that occur.
    pub fn miou(&self, classes: usize) -> f64 {
        let labels = 1..=classes.min(self.counts.len() - 1) as u8;
        let ious: Vec<f64> = labels
            .filter_map(|label| self.iou(label, classes))
            .collect();
        ious.iter().sum::<f64>() / ious.len() as f64
    }

    pub fn points(&self) -> u64 {
        self.counts.iter().flatten().sum()
    }

    /// In percent.
    pub fn accuracy(&self) -> Option<f64> {
        percent(
            self.counts
                .iter()
                .enumerate()
                .map(|(label, row)| row[label])
                .sum(),
            self.points(),
        )
    }
}

pub(super) fn percent(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}
