//! What labeling did.

use crate::method::classes::Classes;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct BagReport {
    pub output: String,
    pub cloud_topic: String,
    pub pose_topic: Option<String>,
    pub labeled_topic: String,
    /// All that spinlabel wrote.
    pub topics: Vec<String>,
    /// Clouds that were labeled.
    pub scans: u64,
    /// Clouds that could not be labeled; a warning has the cause.
    pub skipped: u64,
    /// How many scans had their up-vector from each source: `ins`, `tf`, `scan` or `assumed`.
    pub up_sources: BTreeMap<String, u64>,
    /// Original messages that the output holds unchanged.
    pub copied: u64,
    /// What is cut off or missing in the input.
    pub damage: Vec<String>,
    /// What else the user should know, each with what to do about it.
    pub warnings: Vec<String>,
    pub seconds: f64,
}

impl fmt::Display for BagReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (scans, topic, seconds) = (self.scans, &self.cloud_topic, self.seconds);
        writeln!(f, "Labeled {scans} scans of {topic} in {seconds:.2} s.")?;
        let poses = self.pose_topic.as_deref().unwrap_or("none");
        let sources = self
            .up_sources
            .iter()
            .map(|(source, scans)| format!("{source} {scans}"));
        let sources = sources.collect::<Vec<_>>().join(", ");
        writeln!(
            f,
            "Pose topic: {poses}. Scans by the source of their up-vector: {sources}."
        )?;
        let (output, labeled, copied) = (&self.output, self.topics.join(", "), self.copied);
        write!(
            f,
            "Wrote {output}: {labeled} and {copied} original messages."
        )
    }
}

#[derive(Debug, serde::Serialize)]
pub struct FileReport {
    pub output: String,
    pub scans: usize,
    /// For each label from 0 on, its name and its number of points.
    pub points: Vec<(String, u64)>,
    /// For each scan that could not be labeled, why not.
    pub failures: Vec<String>,
}

impl FileReport {
    pub fn new(output: &Path, classes: &Classes) -> Self {
        let names = (0..=classes.count()).map(|label| classes.name(label as u8).into());
        Self {
            output: output.display().to_string(),
            scans: 0,
            points: names.zip(std::iter::repeat(0)).collect(),
            failures: Vec::new(),
        }
    }

    pub fn count(&mut self, labels: &[u8]) {
        self.scans += 1;
        for &label in labels {
            self.points[usize::from(label)].1 += 1;
        }
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let total: u64 = self.points.iter().map(|(_, count)| count).sum();
        let (scans, output) = (self.scans, &self.output);
        let plural = if scans == 1 { "" } else { "s" };
        write!(
            f,
            "Labeled {total} points of {scans} scan{plural}, and wrote {output}"
        )?;
        write_shares(f, &self.points)
    }
}

/// A line for each class, with its share of the points.
pub fn write_shares(f: &mut fmt::Formatter, points: &[(String, u64)]) -> fmt::Result {
    let total: u64 = points.iter().map(|(_, count)| count).sum();
    points.iter().try_for_each(|(name, count)| {
        let percent = 100.0 * *count as f64 / total.max(1) as f64;
        write!(f, "\n  {name:12} {percent:5.1} %")
    })
}
