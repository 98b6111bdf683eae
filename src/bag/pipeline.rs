//! Reading and writing on threads of their own, so that both overlap with labeling.
//!
//! A fixed number of buffers goes round between the threads, which keeps memory constant.

use super::{Bag, Record, Times, Writer, buffers};
use anyhow::{Result, anyhow};
use std::{
    ops::Range,
    sync::mpsc::{Receiver, Sender, channel},
};

/// One for each thread.
const BATCHES: usize = 3;
/// One to fill while another is written.
const OUTPUTS: usize = 2;
/// Small messages travel together until they are this large or this many.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_MESSAGES: usize = 4096;

/// Consecutive messages of the input.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    entries: Vec<(usize, Times, Range<usize>)>,
    /// How many of the bag's messages are read by its end, unwanted ones included.
    pub done: u64,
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

/// What becomes of an input topic.
#[derive(Clone, Copy, Default)]
pub struct Route {
    pub is_decoded: bool,
    /// The output topic that gets its messages unchanged.
    pub copy_to: Option<usize>,
}

enum Job {
    Copy(Batch),
    Write(usize, Times, Vec<u8>),
}

/// The labeling thread's end of the pipeline.
pub struct Pipeline {
    batches: Receiver<Batch>,
    jobs: Sender<Job>,
    outputs: Receiver<Vec<u8>>,
}

/// Another thread has ended, and has the cause.
#[derive(Debug)]
struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("stopped")
    }
}

fn stopped<E>(_: E) -> anyhow::Error {
    anyhow!(Stopped)
}

impl Pipeline {
    pub fn next_batch(&self) -> Option<Batch> {
        self.batches.recv().ok()
    }

    /// Hands a batch on, to be copied to the output and filled again.
    pub fn pass_on(&self, batch: Batch) -> Result<()> {
        self.jobs.send(Job::Copy(batch)).map_err(stopped)
    }

    /// Writes the new message that `encode` puts into a buffer.
    pub fn write(
        &self,
        topic: usize,
        times: Times,
        encode: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let mut buffer = self.outputs.recv().map_err(stopped)?;
        encode(&mut buffer);
        self.jobs
            .send(Job::Write(topic, times, buffer))
            .map_err(stopped)
    }
}

/// Runs `work` on this thread, between a reader of `bag` and `writer`.
pub fn run<T>(
    bag: &Bag,
    routes: &[Route],
    writer: &mut Writer,
    work: impl FnOnce(Pipeline) -> Result<T>,
) -> Result<T> {
    let (full, batches) = channel();
    let (jobs, queue) = channel();
    let (emptied, empty) = pool(BATCHES, |bytes| Batch {
        bytes,
        ..Batch::default()
    });
    let (written, outputs) = pool(OUTPUTS, |bytes| bytes);
    std::thread::scope(|scope| {
        let reading = scope.spawn(move || read(bag, routes, &empty, &full));
        let writing = scope.spawn(move || write(writer, routes, queue, &emptied, &written));
        let result = work(Pipeline {
            batches,
            jobs,
            outputs,
        });
        for thread in [writing, reading] {
            match thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            {
                Err(error) if !error.is::<Stopped>() => return Err(error),
                _ => (),
            }
        }
        result
    })
}

fn pool<T>(size: usize, wrap: fn(Vec<u8>) -> T) -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = channel();
    (0..size).for_each(|_| drop(sender.send(wrap(buffers::roomy()))));
    (sender, receiver)
}

fn read(bag: &Bag, routes: &[Route], empty: &Receiver<Batch>, full: &Sender<Batch>) -> Result<()> {
    let mut batch = empty.recv().map_err(stopped)?;
    let mut done = 0;
    bag.read(|Record { topic, times, data }| {
        done += 1;
        batch.done = done;
        if routes[topic].is_decoded || routes[topic].copy_to.is_some() {
            let start = batch.bytes.len();
            batch.bytes.extend_from_slice(data);
            batch.entries.push((topic, times, start..batch.bytes.len()));
        }
        if batch.bytes.len() >= BATCH_BYTES || done % BATCH_MESSAGES as u64 == 0 {
            full.send(std::mem::take(&mut batch)).map_err(stopped)?;
            batch = empty.recv().map_err(stopped)?;
            batch.bytes.clear();
            batch.entries.clear();
            batch.done = done;
        }
        Ok(())
    })?;
    full.send(batch).map_err(stopped)
}

fn write(
    writer: &mut Writer,
    routes: &[Route],
    jobs: Receiver<Job>,
    emptied: &Sender<Batch>,
    written: &Sender<Vec<u8>>,
) -> Result<()> {
    for job in jobs {
        // A thread that has finished takes no buffer back.
        match job {
            Job::Copy(batch) => {
                for record in batch.records() {
                    if let Some(topic) = routes[record.topic].copy_to {
                        writer.write(topic, record.times, record.data)?;
                    }
                }
                drop(emptied.send(batch));
            }
            Job::Write(topic, times, data) => {
                writer.write(topic, times, &data)?;
                drop(written.send(data));
            }
        }
    }
    Ok(())
}
