//! Feeds a bag's messages to the engine as the node would, and writes what it labels.

use super::{
    Bag, Record, Report, Times,
    buffers::Spares,
    pipeline::{Pipeline, Route},
};
use crate::{
    engine::{Engine, Part},
    messages::{self, Message},
};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, VecDeque};

pub struct Replay<'a> {
    bag: &'a Bag,
    engine: Engine,
    labeled_topic: usize,
    /// The output topic of each ROS 1 tf topic.
    converted: BTreeMap<usize, usize>,
    /// The topic and times of each cloud in the engine. A labeled cloud takes its input's times.
    waiting: VecDeque<(usize, Times)>,
    spares: Spares,
    /// The number of labeled scans by the source of their up-vector.
    scans: BTreeMap<String, u64>,
    /// For each topic, how many messages were of no use, and why the first was not.
    failures: BTreeMap<usize, (u64, anyhow::Error)>,
}

impl<'a> Replay<'a> {
    pub fn new(
        bag: &'a Bag,
        engine: Engine,
        labeled_topic: usize,
        converted: BTreeMap<usize, usize>,
    ) -> Self {
        Self {
            bag,
            engine,
            labeled_topic,
            converted,
            waiting: VecDeque::new(),
            spares: Spares::default(),
            scans: BTreeMap::new(),
            failures: BTreeMap::new(),
        }
    }

    pub fn run(
        &mut self,
        pipeline: &Pipeline,
        routes: &[Route],
        progress: &mut dyn FnMut(u64, u64) -> Result<()>,
    ) -> Result<()> {
        let (topics, total) = (&self.bag.topics, self.bag.count());
        while let Some(batch) = pipeline.next_batch() {
            progress(batch.done, total)?;
            let decode = |Record { topic, times, data }| {
                let buffer = self.spares.take(data.len());
                (topic, times, topics[topic].decode_into(data, buffer))
            };
            let wanted = batch
                .records()
                .filter(|record| routes[record.topic].is_decoded);
            let decoded: Vec<_> = wanted.map(decode).collect();
            // The originals are written while the clouds are labeled.
            pipeline.pass_on(batch)?;
            for (topic, times, message) in decoded {
                match message {
                    Ok(message) => self.push(topic, times, message, pipeline)?,
                    Err(error) => self.fail(topic, error),
                }
                while self.write_next(false, pipeline)? {}
            }
        }
        while self.write_next(true, pipeline)? {}
        Ok(())
    }

    fn push(
        &mut self,
        topic: usize,
        times: Times,
        message: Message,
        pipeline: &Pipeline,
    ) -> Result<()> {
        match (&message, self.converted.get(&topic)) {
            (Message::Cloud(_), _) => self.waiting.push_back((topic, times)),
            (Message::Transforms(transforms), Some(&output)) => {
                pipeline.write(output, times, |cdr| {
                    messages::encode_transforms(transforms, cdr)
                })?;
            }
            _ => (),
        }
        message.feed(&mut self.engine, self.bag.topics[topic].is_static_tf());
        Ok(())
    }

    /// Labels and writes the oldest cloud. False if there is none, or it still waits for its pose.
    fn write_next(&mut self, must: bool, pipeline: &Pipeline) -> Result<bool> {
        let next = if must {
            self.engine.flush()
        } else {
            self.engine.next_labeled()
        };
        let Some(result) = next else {
            return Ok(false);
        };
        let (topic, times) = self.waiting.pop_front().expect("each cloud has one result");
        match result {
            Ok(labeled) => {
                pipeline.write(self.labeled_topic, times, |cdr| {
                    messages::encode_labeled(&labeled, Part::All, cdr)
                })?;
                self.spares
                    .give_back(labeled.into_input().into_owned().data);
                *self
                    .scans
                    .entry(self.engine.status().up_source.to_string())
                    .or_default() += 1;
            }
            Err(error) => self.fail(topic, error),
        }
        Ok(true)
    }

    fn fail(&mut self, topic: usize, error: anyhow::Error) {
        self.failures.entry(topic).or_insert((0, error)).0 += 1;
    }

    /// Completes the report. It is an error if no cloud could be labeled.
    pub fn sum_up(self, report: &mut Report) -> Result<()> {
        report.scans = self.scans.values().sum();
        report.up_sources = self.scans;
        for (topic, (count, error)) in self.failures {
            let (name, total) = (&self.bag.topics[topic].name, self.bag.topics[topic].count);
            if *name == report.cloud_topic && report.scans == 0 {
                bail!("no cloud on {name} could be labeled: {error:#}");
            } else if *name == report.cloud_topic {
                report.skipped = count;
            }
            let warning =
                format!("skipped {count} of {total} messages on {name}, first because: {error:#}");
            report.warnings.push(warning);
        }
        Ok(())
    }
}
