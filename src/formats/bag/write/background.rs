//! Writing on a thread of its own, so that it overlaps with labeling.

use super::Writer;
use crate::formats::bag::{Batch, Times, buffers};
use crate::formats::messages::{
    Encoding, Kind, Message, {self},
};
use anyhow::{Context, Result, anyhow};
use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// One to fill while another is written.
const BUFFERS: usize = 2;

/// What becomes of an input topic's messages.
#[derive(Clone, Copy)]
pub enum Route {
    Nowhere,
    /// They go unchanged to this output topic.
    Copy(usize),
    /// They are ROS 1's transforms, and go there as ROS 2's.
    ConvertTransforms(usize),
}

enum Job {
    Carry(Batch),
    Write(usize, Times, Vec<u8>),
    Stop,
}

/// Dropped before [`finish`](Self::finish), it leaves nothing.
pub struct Background {
    jobs: Sender<Job>,
    buffers: Receiver<Vec<u8>>,
    thread: Cell<Option<JoinHandle<Result<Writer>>>>,
}

impl Background {
    /// `routes` has an entry for each input topic.
    pub fn start(writer: Writer, routes: Vec<Route>) -> Self {
        let ((jobs, queue), (written, buffers)) = (channel(), channel());
        let thread = std::thread::spawn(move || write(writer, &routes, queue, &written));
        Self {
            jobs,
            buffers,
            thread: Cell::new(Some(thread)),
        }
    }

    /// Writes the input's own messages.
    pub fn carry(&self, batch: Batch) -> Result<()> {
        self.jobs
            .send(Job::Carry(batch))
            .map_err(|_| self.failure())
    }

    /// Writes the new message that `encode` puts into a buffer.
    pub fn write(
        &self,
        topic: usize,
        times: Times,
        encode: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let mut buffer = self.buffers.recv().map_err(|_| self.failure())?;
        encode(&mut buffer);
        self.jobs
            .send(Job::Write(topic, times, buffer))
            .map_err(|_| self.failure())
    }

    /// Gives the writer back once it has every message.
    pub fn finish(self) -> Result<Writer> {
        self.stop()
    }

    fn stop(&self) -> Result<Writer> {
        // A thread that has failed takes no job, and has the cause.
        let _ = self.jobs.send(Job::Stop);
        let thread = self.thread.take().context("the writer has stopped")?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn failure(&self) -> anyhow::Error {
        self.stop()
            .err()
            .unwrap_or_else(|| anyhow!("the writer has stopped"))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

fn write(
    mut writer: Writer,
    routes: &[Route],
    jobs: Receiver<Job>,
    written: &Sender<Vec<u8>>,
) -> Result<Writer> {
    (0..BUFFERS).try_for_each(|_| written.send(buffers::roomy()))?;
    for job in jobs {
        match job {
            Job::Carry(batch) => carry(&mut writer, routes, &batch)?,
            Job::Write(topic, times, data) => {
                writer.write(topic, times, &data)?;
                written.send(data)?;
            }
            Job::Stop => break,
        }
    }
    Ok(writer)
}

fn carry(writer: &mut Writer, routes: &[Route], batch: &Batch) -> Result<()> {
    let mut cdr = Vec::new();
    for record in batch.records() {
        match routes[record.topic] {
            Route::Nowhere => {}
            Route::Copy(topic) => writer.write(topic, record.times, record.data)?,
            // Whoever labels reports the malformed ones.
            Route::ConvertTransforms(topic) => {
                if let Ok(Message::Transforms(transforms)) =
                    messages::decode(Kind::TfMessage, Encoding::Ros1, record.data)
                {
                    messages::encode_transforms(&transforms, &mut cdr);
                    writer.write(topic, record.times, &cdr)?;
                }
            }
        }
    }
    Ok(())
}
