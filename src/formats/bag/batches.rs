//! Reading on a thread of its own, so that it overlaps with labeling.
//!
//! A fixed number of buffers goes round between the threads, which keeps memory constant.

use super::{Bag, Record, Times, buffers};
use anyhow::{Result, ensure};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// One each to read, to label and to write.
const BUFFERS: usize = 3;
/// Small messages travel together until they are this large or this many.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_MESSAGES: u64 = 4096;

/// Consecutive messages of a bag. Once it is dropped, the reader fills its buffer again.
pub struct Batch {
    bytes: Vec<u8>,
    entries: Vec<(usize, Times, Range<usize>)>,
    /// How many of the bag's messages are read by its end, unwanted ones included.
    pub done: u64,
    home: Sender<Vec<u8>>,
}

impl Batch {
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.entries.iter().map(|(topic, times, bytes)| Record {
            topic: *topic,
            times: *times,
            data: &self.bytes[bytes.clone()],
        })
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.bytes.clear();
        // A reader that has finished takes no buffer back.
        let _ = self.home.send(std::mem::take(&mut self.bytes));
    }
}

/// The messages of a bag's wanted topics, in order.
pub struct Batches(Option<(Receiver<Batch>, JoinHandle<Result<()>>)>);

impl Batches {
    /// `is_wanted` has an entry for each topic.
    pub fn read(bag: Arc<Bag>, is_wanted: Vec<bool>) -> Self {
        let (full, batches) = channel();
        let reader = std::thread::spawn(move || read(&bag, &is_wanted, &full));
        Self(Some((batches, reader)))
    }

    /// Waits for the reader, which may have temporary files to remove.
    fn stop(&mut self) -> Result<()> {
        let Some((batches, reader)) = self.0.take() else {
            return Ok(());
        };
        drop(batches);
        reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        match self.0.as_ref()?.0.recv() {
            Ok(batch) => Some(Ok(batch)),
            Err(_) => self.stop().err().map(Err),
        }
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

fn read(bag: &Bag, is_wanted: &[bool], full: &Sender<Batch>) -> Result<()> {
    let (home, empty) = channel();
    (0..BUFFERS).try_for_each(|_| home.send(buffers::roomy()))?;
    let start = || {
        let (bytes, entries, home) = (empty.recv()?, Vec::new(), home.clone());
        anyhow::Ok(Batch {
            bytes,
            entries,
            done: 0,
            home,
        })
    };
    let send = |batch| {
        ensure!(full.send(batch).is_ok(), "no more messages are wanted");
        Ok(())
    };
    let (mut current, mut done) = (None, 0);
    bag.read(|Record { topic, times, data }| {
        let mut batch = current.take().map_or_else(start, Ok)?;
        done += 1;
        batch.done = done;
        if is_wanted[topic] {
            let start = batch.bytes.len();
            batch.bytes.extend_from_slice(data);
            batch.entries.push((topic, times, start..batch.bytes.len()));
        }
        if batch.bytes.len() >= BATCH_BYTES || done % BATCH_MESSAGES == 0 {
            return send(batch);
        }
        current = Some(batch);
        Ok(())
    })?;
    current.map_or(Ok(()), send)
}
