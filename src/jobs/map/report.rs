//! What mapping did.

use super::poses::Poses;
use crate::jobs::label::FileReport;
use crate::method::classes::Classes;
use crate::robot::engine::PoseSource;
use crate::robot::map::Mapper;
use anyhow::{Error, Result, bail};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

#[derive(Debug, serde::Serialize)]
pub struct MapReport {
    pub output: String,
    /// Those that are in the map.
    pub scans: u64,
    /// How many of them had their pose from each source: `ins`, `tf`, `scan matching`, `viewpoint` or a file.
    pub pose_sources: BTreeMap<String, u64>,
    /// Scans that could not be labeled, and scans that could not be placed.
    pub skipped: u64,
    pub unplaced: u64,
    /// For each label from 0 on, its name and its number of points.
    pub points: Vec<(String, u64)>,
    /// The points that were left out for having moved.
    pub moved: u64,
    pub warnings: Vec<String>,
    pub seconds: f64,
}

impl MapReport {
    pub(super) fn new(output: &Path, classes: &Classes) -> Self {
        let FileReport { output, points, .. } = FileReport::new(output, classes);
        Self {
            output,
            scans: 0,
            pose_sources: BTreeMap::new(),
            skipped: 0,
            unplaced: 0,
            points,
            moved: 0,
            warnings: Vec::new(),
            seconds: 0.0,
        }
    }

    pub(super) fn skip(&mut self, error: &Error) {
        self.warnings
            .extend((self.skipped == 0).then(|| format!("{error:#}")));
        self.skipped += 1;
    }

    /// Fails if there is no map to write.
    pub(super) fn place(&mut self, mapper: &Mapper, poses: &Poses) -> Result<()> {
        let file = poses.file.as_ref().map(|file| file.display().to_string());
        let name = |source: &PoseSource| match source {
            PoseSource::Given => file.clone().unwrap_or("viewpoint".into()),
            PoseSource::Ins => "ins".into(),
            PoseSource::Tf => "tf".into(),
            PoseSource::Matching => "scan matching".into(),
        };
        self.pose_sources = mapper
            .placed
            .iter()
            .map(|(source, &scans)| (name(source), scans))
            .collect();
        (self.scans, self.unplaced) = (mapper.placed.values().sum(), mapper.unplaced);
        match (self.warnings.first_mut(), &file) {
            (Some(cause), _) if self.scans == 0 => bail!("{cause}"),
            _ if self.scans == 0 => bail!("no scan has a pose within 20,000 km of the origin"),
            (_, Some(file)) if !mapper.placed.contains_key(&PoseSource::Given) => bail!(
                "{file} has neither one pose for each of the {} scans, nor poses at their times",
                self.scans + self.unplaced + self.skipped
            ),
            (Some(cause), _) => {
                *cause = format!(
                    "left out {} scans, the first because: {cause}",
                    self.skipped
                )
            }
            (None, _) => {}
        }
        self.warnings.extend((self.unplaced > 0).then(|| {
            format!(
                "left out {} scans that had no pose: they came before the first one, or after a gap of over a second that scan matching cannot bridge",
                self.unplaced
            )
        }));
        Ok(())
    }

    pub(super) fn count(&mut self, labels: &[u8], with_moved: usize) {
        labels
            .iter()
            .for_each(|&label| self.points[usize::from(label)].1 += 1);
        self.moved = (with_moved - labels.len()) as u64;
    }
}

impl fmt::Display for MapReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            output,
            scans,
            moved,
            seconds,
            ..
        } = self;
        let total: u64 = self.points.iter().map(|(_, count)| count).sum();
        let sources = self
            .pose_sources
            .iter()
            .map(|(source, scans)| format!("{source} {scans}"));
        writeln!(f, "Mapped {scans} scans in {seconds:.2} s.")?;
        let sources = sources.collect::<Vec<_>>().join(", ");
        writeln!(
            f,
            "Scans by the source of their pose: {sources}. No loops were closed, so the map drifts as those poses do."
        )?;
        write!(
            f,
            "Wrote {output}: {total} points, without {moved} of things that moved."
        )?;
        crate::jobs::label::write_shares(f, &self.points)
    }
}
