//! The one source of scans: a bag, a sequence, a folder of clouds, or one file.

mod recording;
mod topics;

use super::Progress;
use super::replay::Event;
use crate::formats::bag::{Times, is_bag};
use crate::formats::cloud::Cloud;
use crate::formats::files::kitti::{Member, Sequence};
use crate::formats::files::{CloudFile, Columns, Style, read_truth};
use crate::method::level::Isometry;
use crate::robot::settings::Settings;
use crate::robot::sweep::{Input, Sweep};
use anyhow::{Context, Result};
use recording::Loan;
pub use recording::Recording;
use std::path::{Path, PathBuf};
pub use topics::{default_topics, tf_topics};

/// What the user has said about how to read a source.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub cloud_topic: Option<String>,
    /// `none` for no INS.
    pub pose_topic: Option<String>,
    pub bin_fields: Option<Columns>,
    /// The Velodyne driver's file, for packets.
    pub calibration: Option<PathBuf>,
}

pub enum Source {
    Bag(Recording),
    Files(Sequence, Option<Columns>),
}

/// One scan of a source.
#[derive(Default)]
pub struct Frame {
    /// Counted from 0, unreadable scans included.
    pub number: usize,
    pub cloud: Cloud,
    /// The file that it is, or the bag that it is in.
    pub path: PathBuf,
    pub style: Style,
    /// For a bag's scan.
    pub times: Option<Times>,
    /// Its pose, where a file gives that.
    pub place: Option<Isometry>,
    /// The cloud as it is labeled, if its file has another unit.
    in_meters: Option<Cloud>,
    loan: Option<Loan>,
}

pub type Events<'a> = Box<dyn Iterator<Item = Result<Event<Frame>>> + 'a>;

impl Source {
    /// Also tells the settings which poses there are. Files need theirs for `history`, and use them for `instances`.
    pub fn open(
        path: &Path,
        reading: &Reading,
        settings: &mut Settings,
        progress: Progress,
    ) -> Result<Self> {
        if is_bag(path) {
            let recording = Recording::open(path, reading, settings, progress)?;
            (recording.bag.damage.iter()).for_each(|damage| tracing::warn!("{damage}"));
            return Ok(Self::Bag(recording));
        }
        settings.pose_topic.clear();
        settings.fixed_frame.clear();
        let sequence = match settings.history {
            0 if settings.instances => Sequence::open_as_drive(path)?,
            0 => Sequence::open(path)?,
            _ => Sequence::open_with_poses(path)?,
        };
        Ok(Self::Files(sequence, reading.bin_fields.clone()))
    }

    pub fn scans(&self) -> u64 {
        match self {
            Self::Bag(recording) => recording.cloud_topic().count,
            Self::Files(sequence, _) => sequence.frames.len() as u64,
        }
    }

    /// All that bears on the scans whose number `is_wanted`. Files that are no drive have no bearing on
    /// one another, so there the others are left out. Anywhere else they may change the labels.
    pub fn events<'a>(&'a self, is_wanted: impl Fn(usize) -> bool + 'a) -> Events<'a> {
        match self {
            Self::Bag(recording) => recording.events(|_| false, |_| Ok(())),
            Self::Files(sequence, columns) => {
                let members = sequence.frames.iter().enumerate();
                let needed = members
                    .filter(move |(number, member)| member.stamp.is_some() || is_wanted(*number));
                Box::new(needed.map(|(number, member)| Ok(read(number, member, columns.as_ref()))))
            }
        }
    }
}

fn read(number: usize, member: &Member, columns: Option<&Columns>) -> Event<Frame> {
    let mut frame = Frame::default();
    (frame.number, frame.path, frame.place) = (number, member.path.clone(), member.pose);
    match CloudFile::read(&member.path, columns) {
        Ok(CloudFile { cloud, style }) => {
            (frame.cloud, frame.style) = (cloud, style);
            frame.cloud.header.stamp = member.stamp.unwrap_or_default();
            frame.in_meters =
                (frame.style.las.as_ref()).and_then(|las| las.in_meters(&frame.cloud));
            Event::Scan(frame)
        }
        Err(error) => Event::Unreadable(frame, error),
    }
}

impl Frame {
    /// What to call it in a message.
    pub fn name(&self) -> String {
        match self.times {
            Some(_) => format!("scan {} of {}", self.number, self.path.display()),
            None => self.path.display().to_string(),
        }
    }

    /// Says which scan an error is about, unless reading its file has.
    pub fn explain<T>(&self, outcome: Result<T>) -> Result<T> {
        let is_unread_file = self.times.is_none() && self.cloud.fields.is_empty();
        match is_unread_file {
            true => outcome,
            false => outcome.with_context(|| format!("cannot label {}", self.name())),
        }
    }

    /// The true class id of each point, if it has them.
    pub fn truth(&self) -> Result<Option<Vec<u16>>> {
        read_truth(&self.path, &self.cloud)
    }
}

impl Input for Frame {
    fn sweep(&self) -> Sweep<'_> {
        Sweep {
            place: self.place.as_ref(),
            ..self.in_meters.as_ref().unwrap_or(&self.cloud).sweep()
        }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        if let Some(spares) = &self.loan {
            spares
                .borrow_mut()
                .give_back(std::mem::take(&mut self.cloud.data));
        }
    }
}
