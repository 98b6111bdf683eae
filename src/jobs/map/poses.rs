//! The poses that come with a source's scans in files.

use crate::formats::files::kitti::Sequence;
use crate::formats::files::poses::{Lookup, Trajectory};
use crate::jobs::source::{Frame, Source};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Poses {
    /// The text file that they are from, if they are.
    pub file: Option<PathBuf>,
    lookup: Option<Lookup>,
}

impl Poses {
    /// Those of `given`, or else of a sequence's `poses.txt`. Also makes a folder's clouds one drive.
    pub fn open(input: &Path, source: &mut Source, given: Option<&Path>) -> Result<Self> {
        let mut file = given.map(PathBuf::from);
        if let Source::Files(sequence, _) = source {
            let own = sequence.folder(input).join("poses.txt");
            if file.is_none() && own.is_file() {
                file = Some(own.clone());
                if !Trajectory::read(&own)?.has_stamps() {
                    // KITTI's are a camera's, and go by the frames' numbers.
                    *sequence = Sequence::open_with_poses(input).with_context(|| {
                        format!(
                            "if {} holds the lidar's own poses, give it with --poses",
                            own.display()
                        )
                    })?;
                    return Ok(Self {
                        file,
                        ..Self::default()
                    });
                }
            }
            sequence.stamp_all(input)?;
        }
        let read = |path: &PathBuf| {
            let lookup = Trajectory::read(path)?.for_scans(source.scans());
            lookup.with_context(|| format!("cannot use {}", path.display()))
        };
        Ok(Self {
            lookup: file.as_ref().map(read).transpose()?,
            file,
        })
    }

    pub fn are_at_stamps(&self) -> bool {
        matches!(self.lookup, Some(Lookup::ByStamp(_)))
    }

    pub fn place(&self, frame: &mut Frame) {
        if let Some(lookup) = &self.lookup {
            frame.place = lookup.pose(frame.number, frame.cloud.header.stamp);
        } else if self.file.is_none() && frame.cloud.field("confidence").is_some() {
            // It was exported with its pose. Other programs mean other things by a viewpoint.
            frame.place = frame.style.viewpoint.pose();
        }
    }
}
