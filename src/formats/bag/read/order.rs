//! Messages by time, as `ros2 bag play` gives them, wherever they are in their file.
//!
//! Scripts often write a bag topic by topic, and a cloud must still meet its poses.

use super::part::{CutOff, Event, Visit};
use crate::formats::bag::buffers::Spares;
use crate::formats::bag::{Record, Times};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ops::Range;

/// Past this, the earliest message goes out although an earlier one may follow.
const MAX_HELD_BYTES: usize = 128 << 20;
/// About what holding a message takes besides its data.
const OVERHEAD: usize = 128;

pub struct Chunk {
    /// The log time of its earliest message.
    pub earliest: u64,
    pub bytes: Range<u64>,
}

/// Chunks that cover `bytes` without gaps, from each one's offset and earliest time.
pub fn cover(mut starts: Vec<(u64, u64)>, bytes: Range<u64>) -> Vec<Chunk> {
    starts.sort_unstable();
    let mut start = bytes.start;
    let ends = starts
        .iter()
        .skip(1)
        .map(|&(offset, _)| offset)
        .chain([bytes.end]);
    let chunk = |(&(_, earliest), end): (&(u64, u64), u64)| {
        let bytes = std::mem::replace(&mut start, end)..end;
        Chunk { earliest, bytes }
    };
    let mut chunks: Vec<_> = starts.iter().zip(ends).map(chunk).collect();
    chunks.sort_by_key(|chunk| chunk.earliest);
    chunks
}

/// Orders the messages of chunks that are sorted by their earliest one.
pub fn of_chunks(
    chunks: &[Chunk],
    mut read: impl FnMut(Range<u64>, Visit) -> Result<()>,
    deliver: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut held = Held::default();
    for (index, chunk) in chunks.iter().enumerate() {
        read(chunk.bytes.clone(), &mut |event| {
            if let Event::Message(record) = event {
                held.push(record);
            }
            held.release(None, deliver)
        })?;
        let next = chunks.get(index + 1).map_or(u64::MAX, |next| next.earliest);
        held.release(Some(next), deliver)?;
    }
    Ok(())
}

/// Orders messages of which none is more than `disorder` older than one before it.
pub fn of_stream(
    disorder: u64,
    read: impl FnOnce(Visit) -> Result<()>,
    deliver: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut held = Held::default();
    let result = read(&mut |event| match event {
        Event::Message(record) if disorder == 0 => deliver(record),
        Event::Message(record) => {
            held.push(record);
            held.release(record.times.log.checked_sub(disorder), deliver)
        }
        Event::Channel(..) => Ok(()),
    });
    if result
        .as_ref()
        .err()
        .is_none_or(|error| error.is::<CutOff>())
    {
        held.release(Some(u64::MAX), deliver)?;
    }
    result
}

#[derive(Default)]
struct Held {
    /// By log time, then by the order of reading.
    messages: BTreeMap<(u64, u64), (usize, Times, Vec<u8>)>,
    spares: Spares,
    pushed: u64,
    bytes: usize,
}

impl Held {
    fn push(&mut self, Record { topic, times, data }: Record) {
        let mut copy = self.spares.take(data.len());
        copy.extend_from_slice(data);
        self.pushed += 1;
        self.bytes += data.len() + OVERHEAD;
        self.messages
            .insert((times.log, self.pushed), (topic, times, copy));
    }

    /// Delivers the messages up to a time, and any that there is no room for.
    fn release(
        &mut self,
        until: Option<u64>,
        deliver: &mut dyn FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        while let Some(first) = self.messages.first_entry()
            && (Some(first.key().0) <= until || self.bytes > MAX_HELD_BYTES)
        {
            let (topic, times, data) = first.remove();
            self.bytes -= data.len() + OVERHEAD;
            deliver(Record {
                topic,
                times,
                data: &data,
            })?;
            self.spares.give_back(data);
        }
        Ok(())
    }
}
