//! What labeling a bag did.

use std::{collections::BTreeMap, fmt, path::PathBuf};

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Report {
    pub output: PathBuf,
    pub cloud_topic: String,
    pub pose_topic: Option<String>,
    pub labeled_topic: String,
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

impl fmt::Display for Report {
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
        let (output, labeled, copied) = (self.output.display(), &self.labeled_topic, self.copied);
        write!(
            f,
            "Wrote {output}: {labeled} and {copied} original messages."
        )
    }
}
