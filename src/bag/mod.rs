//! Recordings: rosbag2 in MCAP or sqlite3, and ROS 1 bags. None of it needs ROS.
//!
//! A [`Bag`] knows its [`Topic`]s and streams its messages in time order, a [`Writer`] makes a
//! rosbag2, and [`label`] joins the two through the engine.

mod buffers;
mod choose;
mod label;
mod pipeline;
mod read;
mod replay;
mod report;
mod scans;
mod topic;
mod write;

pub use label::{LabelOptions, label};
pub use read::{Bag, is_bag};
pub use report::Report;
pub use scans::{export, label_scan};
pub use topic::Topic;
pub use write::{Storage, WriteOptions, Writer};

use crate::cloud::Cloud;
use anyhow::Result;
use std::path::Path;

/// When a message was recorded and published, in nanoseconds. Its header has a stamp of its own.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub log: u64,
    pub publish: u64,
}

impl From<u64> for Times {
    fn from(log: u64) -> Self {
        Self { log, publish: log }
    }
}

/// A message as it is stored.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// An index into [`Bag::topics`].
    pub topic: usize,
    pub times: Times,
    pub data: &'a [u8],
}

/// The clouds of a bag that has one cloud topic, read as they are asked for.
pub fn clouds(path: &Path) -> Result<impl Iterator<Item = Result<Cloud>> + use<>> {
    Bag::open(path)?.clouds(None)
}
