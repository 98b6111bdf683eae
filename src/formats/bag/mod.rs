//! Recordings: rosbag2 in MCAP or sqlite3, and ROS 1 bags. None of it needs ROS.
//!
//! A [`Bag`] knows its [`Topic`]s and streams its messages in time order, and a [`Writer`] makes a
//! rosbag2. [`Batches`] and [`Background`] do each on a thread of its own.

mod batches;
mod buffers;
mod read;
mod topic;
mod write;

pub use batches::{Batch, Batches};
pub use buffers::Spares;
pub use read::{Bag, is_bag, recording};
pub use topic::Topic;
pub use write::{Background, Route, Storage, WriteOptions, Writer};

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
