//! Reading a bag: a survey of its files when it is opened, then one stream of messages.

mod capture;
mod folder;
mod mcap;
mod order;
mod part;
mod ros1;
mod sqlite;

use super::{Record, Topic};
use anyhow::{Context, Result, anyhow, ensure};
pub use folder::{is_bag, recording};
use part::{MAX_TOPICS, Part};
use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// A recording of one or more files.
pub struct Bag {
    pub path: PathBuf,
    pub topics: Vec<Topic>,
    /// What is cut off or missing. Every whole message before a cut is still read.
    pub damage: Vec<String>,
    /// Each file, with the topic that each of its channels belongs to.
    parts: Vec<(Part, HashMap<usize, usize>)>,
}

impl Bag {
    /// Opens a rosbag2 folder, or one `.mcap`, `.db3`, `.bag`, `.pcap` or `.pcapng` file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, &mut || Ok(()))
    }

    /// A file without an index has to be read through. An error from `tick` stops that.
    pub fn open_with(path: &Path, tick: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        let listing = folder::list(path)?;
        let mut bag = Self {
            path: path.into(),
            topics: Vec::new(),
            damage: listing.damage,
            parts: Vec::new(),
        };
        let mut known = HashMap::new();
        for path in &listing.files {
            let context = || format!("cannot read {}", path.display());
            let part = Part::open(path, tick).with_context(context)?;
            if part.is_cut {
                let (path, count) = (path.display(), part.index.count());
                bag.damage
                    .push(format!("{path} is cut off after {count} whole messages"));
            }
            let channels = part.index.channels.iter();
            let topics = channels.map(|(&id, channel)| (id, bag.merge(channel, &mut known)));
            let topics = topics.collect();
            ensure!(
                bag.topics.len() <= MAX_TOPICS,
                "the bag has over {MAX_TOPICS} topics"
            );
            bag.parts.push((part, topics));
        }
        for topic in bag.topics.iter_mut().filter(|topic| topic.qos.is_empty()) {
            topic.qos = listing.qos.get(&topic.name).cloned().unwrap_or_default();
        }
        Ok(bag)
    }

    /// One topic can have a channel in each file, and several in one.
    fn merge(&mut self, channel: &Topic, known: &mut HashMap<[String; 3], usize>) -> usize {
        let key = [&channel.name, &channel.type_name, &channel.encoding].map(String::clone);
        let index = *known.entry(key).or_insert(self.topics.len());
        match self.topics.get_mut(index) {
            Some(topic) => topic.count = topic.count.saturating_add(channel.count),
            None => self.topics.push(channel.clone()),
        }
        index
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|(part, _)| part.path.as_path())
    }

    /// How its first file stores messages, in words.
    pub fn storage(&self) -> String {
        self.parts[0].0.storage()
    }

    pub fn count(&self) -> u64 {
        self.topics
            .iter()
            .map(|topic| topic.count)
            .fold(0, u64::saturating_add)
    }

    /// When the first and last messages were recorded, in nanoseconds.
    pub fn times(&self) -> Option<RangeInclusive<u64>> {
        let times = self.parts.iter().filter_map(|(part, _)| part.index.times);
        Some(times.clone().map(|(first, _)| first).min()?..=times.map(|(_, last)| last).max()?)
    }

    /// Visits every message in the order of recording. An error from `visit` ends the reading.
    pub fn read(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        for (part, topics) in &self.parts {
            let mut visit_error = None;
            let result = part.read(&mut |record| {
                let topic = *topics
                    .get(&record.topic)
                    .context("a message has no topic")?;
                visit(Record { topic, ..record }).map_err(|error| {
                    visit_error = Some(error);
                    anyhow!("stopped")
                })
            });
            visit_error.map_or(Ok(()), Err)?;
            result.with_context(|| format!("cannot read {}", part.path.display()))?;
        }
        Ok(())
    }

    /// The topics as a table, for people.
    pub fn listing(&self) -> impl fmt::Display {
        let mut topics: Vec<_> = self.topics.iter().collect();
        topics.sort_by_key(|topic| &topic.name);
        let names = topics.iter().map(|topic| topic.name.len());
        let width = names.max().unwrap_or(0).min(60);
        let row = |topic: &&Topic| {
            let (name, type_name) = (topic.name.escape_debug(), topic.type_name.escape_debug());
            let encoding = match topic.encoding.as_str() {
                "cdr" | "ros1" => String::new(),
                other => format!(" (encoded as {other:?})"),
            };
            format!(
                "  {:width$} {:>8}  {type_name}{encoding}",
                name.to_string(),
                topic.count
            )
        };
        let rows: Vec<_> = topics.iter().map(row).collect();
        if rows.is_empty() {
            "  no topics".into()
        } else {
            rows.join("\n")
        }
    }
}
