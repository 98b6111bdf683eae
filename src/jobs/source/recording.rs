//! A bag as a source of scans and poses.

use super::topics::{Chosen, choose};
use super::{Events, Frame, Reading};
use crate::formats::bag::{Bag, Batch, Batches, Record, Spares, Topic};
use crate::formats::messages::Message;
use crate::formats::velodyne::Calibration;
use crate::jobs::Progress;
use crate::jobs::replay::Event;
use crate::robot::settings::Settings;
use anyhow::{Error, Result};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// Where a scan's memory goes when it is done with.
pub type Loan = Rc<RefCell<Spares>>;

pub struct Recording {
    pub bag: Arc<Bag>,
    pub topics: Chosen,
    /// For each topic, how many messages were of no use, and why the first was not.
    pub rejected: RefCell<BTreeMap<usize, (u64, Error)>>,
    calibration: Option<Calibration>,
    spares: Loan,
}

impl Recording {
    pub fn open(
        path: &Path,
        reading: &Reading,
        settings: &mut Settings,
        progress: Progress,
    ) -> Result<Self> {
        let bag = Bag::open_with(path, &mut || progress(0, 0))?;
        Ok(Self {
            topics: choose(&bag, reading, settings)?,
            bag: Arc::new(bag),
            calibration: reading
                .calibration
                .as_deref()
                .map(Calibration::read)
                .transpose()?,
            rejected: RefCell::default(),
            spares: Loan::default(),
        })
    }

    pub fn cloud_topic(&self) -> &Topic {
        &self.bag.topics[self.topics.cloud]
    }

    pub fn reject(&self, topic: usize, error: Error) {
        self.rejected
            .borrow_mut()
            .entry(topic)
            .or_insert((0, error))
            .0 += 1;
    }

    /// `pass_on` gets the messages as they are stored, with those of any topic that `is_extra`.
    pub fn events<'a>(
        &'a self,
        is_extra: impl Fn(usize) -> bool,
        mut pass_on: impl FnMut(Batch) -> Result<()> + 'a,
    ) -> Events<'a> {
        let is_wanted =
            (0..self.bag.topics.len()).map(|topic| self.topics.contains(topic) || is_extra(topic));
        let mut scans = 0;
        let mut decode = move |batch: Batch| {
            let records = batch
                .records()
                .filter(|record| self.topics.contains(record.topic));
            let events: Vec<_> = records
                .filter_map(|record| self.decode(record, &mut scans).map(Ok))
                .collect();
            pass_on(batch).map(|()| events)
        };
        let batches = Batches::read(self.bag.clone(), is_wanted.collect());
        Box::new(batches.flat_map(move |batch| {
            batch
                .and_then(&mut decode)
                .unwrap_or_else(|error| vec![Err(error)])
        }))
    }

    fn decode(&self, record: Record, scans: &mut usize) -> Option<Event<Frame>> {
        let (topic, buffer) = (
            &self.bag.topics[record.topic],
            self.spares.borrow_mut().take(record.data.len()),
        );
        let mut frame = |cloud| {
            let mut frame = Frame::default();
            (frame.number, frame.cloud, frame.path) = (*scans, cloud, self.bag.path.clone());
            (frame.times, frame.loan) = (Some(record.times), Some(self.spares.clone()));
            *scans += 1;
            frame
        };
        Some(
            match topic.decode_into(record.data, self.calibration.as_ref(), buffer) {
                Ok(Message::Cloud(cloud)) => Event::Scan(frame(cloud)),
                Ok(Message::Pose(pose)) => Event::Pose(pose),
                Ok(Message::Transforms(transforms)) => {
                    Event::Transforms(transforms, topic.is_static_tf())
                }
                Err(error) if record.topic == self.topics.cloud => {
                    Event::Unreadable(frame(Default::default()), error)
                }
                Err(error) => {
                    self.reject(record.topic, error);
                    return None;
                }
            },
        )
    }
}
