//! One file of a bag, in whichever format its first bytes show.

use super::{capture, mcap, order, ros1, sqlite};
use crate::formats::bag::{Record, Topic};
use crate::formats::capped::open_file;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
pub const MAX_TOPICS: usize = 10_000;
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// What a file holds. Records from a file name their topic by its channel's number.
#[derive(Default)]
pub struct Index {
    pub channels: BTreeMap<usize, Topic>,
    /// The earliest and latest log time.
    pub times: Option<(u64, u64)>,
    /// Empty unless the file lists its chunks.
    pub chunks: Vec<order::Chunk>,
    /// For a file without that list, the most by which a message is older than one before it.
    pub disorder: u64,
}

impl Index {
    pub fn count(&self) -> u64 {
        self.channels
            .values()
            .map(|topic| topic.count)
            .fold(0, u64::saturating_add)
    }

    pub fn add_channel(&mut self, id: usize, topic: Topic) -> Result<()> {
        self.channels.entry(id).or_insert(topic);
        ensure!(
            self.channels.len() <= MAX_TOPICS,
            "it has over {MAX_TOPICS} topics"
        );
        Ok(())
    }

    pub fn add_count(&mut self, id: usize, count: u64) -> Result<()> {
        let topic = self
            .channels
            .get_mut(&id)
            .context("a message has no topic")?;
        topic.count = topic.count.saturating_add(count);
        Ok(())
    }

    pub fn add_times(&mut self, first: u64, last: u64) {
        let (earliest, latest) = self.times.unwrap_or((first, last));
        self.times = Some((earliest.min(first), latest.max(last)));
    }
}

pub enum Event<'a> {
    Channel(usize, Topic),
    Message(Record<'a>),
}

pub type Visit<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

/// The file ends before its recording did. Unlike other errors, this leaves what came before sound.
#[derive(Debug)]
pub struct CutOff;

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("it is cut off")
    }
}

impl std::error::Error for CutOff {}

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Mcap,
    Sqlite,
    Ros1,
    Pcap,
    PcapNg,
}

pub struct Part {
    pub path: PathBuf,
    pub index: Index,
    pub is_cut: bool,
    /// `None` if the file ends within its first bytes.
    container: Option<Container>,
    is_compressed: bool,
}

impl Part {
    pub fn open(path: &Path, tick: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        let mut part = Self {
            path: path.into(),
            index: Index::default(),
            is_cut: false,
            container: None,
            is_compressed: first_bytes(open_file(path)?)?.starts_with(ZSTD_MAGIC),
        };
        part.container = sniff(&first_bytes(part.stream()?)?)?;
        let index = match part.container.filter(|_| !part.is_compressed) {
            Some(Container::Mcap) => mcap::index(path),
            Some(Container::Sqlite) => sqlite::index(path),
            Some(Container::Ros1) => ros1::index(path),
            Some(Container::Pcap | Container::PcapNg) | None => Ok(None),
        };
        match index {
            Ok(Some(index)) => part.index = index,
            // The messages may be sound where the index is not.
            _ => part.survey(tick)?,
        }
        Ok(part)
    }

    fn survey(&mut self, tick: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let mut index = Index::default();
        let result = self.scan(&mut |event| match event {
            Event::Channel(id, topic) => index.add_channel(id, topic),
            Event::Message(Record { topic, times, .. }) => {
                let latest = index.times.map_or(0, |(_, latest)| latest);
                index.disorder = index.disorder.max(latest.saturating_sub(times.log));
                index.add_times(times.log, times.log);
                index.add_count(topic, 1).and_then(|()| tick())
            }
        });
        self.index = index;
        self.is_cut = result.as_ref().is_err_and(|error| error.is::<CutOff>());
        if self.is_cut { Ok(()) } else { result }
    }

    pub fn storage(&self) -> String {
        let name = match self.container {
            Some(Container::Mcap) => "MCAP",
            Some(Container::Sqlite) => "sqlite3",
            Some(Container::Ros1) => "ROS 1",
            Some(Container::Pcap) => "pcap",
            Some(Container::PcapNg) => "pcapng",
            None => "unknown",
        };
        format!("{name}{}", if self.is_compressed { " in zstd" } else { "" })
    }

    /// The file's bytes, decompressed as they are read.
    fn stream(&self) -> Result<Box<dyn Read>> {
        let file = BufReader::new(open_file(&self.path)?);
        Ok(match self.is_compressed {
            true => Box::new(BufReader::new(zstd::Decoder::with_buffer(file)?)),
            false => Box::new(file),
        })
    }

    /// Goes through the file from its start.
    fn scan(&self, visit: Visit) -> Result<()> {
        match self.container {
            Some(Container::Mcap) => mcap::scan(&self.path, self.stream()?, visit),
            Some(Container::Ros1) => ros1::scan(self.stream()?, visit),
            Some(Container::Sqlite) => {
                let stream = self.is_compressed.then(|| self.stream()).transpose()?;
                sqlite::scan(&self.path, stream, visit)
            }
            Some(Container::Pcap) => capture::scan_pcap(self.stream()?, visit),
            Some(Container::PcapNg) => capture::scan_pcapng(self.stream()?, visit),
            None => bail!(CutOff),
        }
    }

    /// Visits the messages by their log time.
    pub fn read(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        let mut count = 0;
        let mut plain = Vec::new();
        let mut deliver = |record: Record| {
            count += 1;
            let is_ros2 = || {
                self.index
                    .channels
                    .get(&record.topic)
                    .is_some_and(Topic::is_ros2)
            };
            // No CDR message starts like this, so the bag's metadata need not be asked.
            if record.data.starts_with(ZSTD_MAGIC) && is_ros2() {
                decompress(record.data, &mut plain)?;
                return visit(Record {
                    data: &plain,
                    ..record
                });
            }
            visit(record)
        };
        let result = if self.index.chunks.is_empty() {
            order::of_stream(self.index.disorder, |visit| self.scan(visit), &mut deliver)
        } else {
            self.read_chunks(&mut deliver)
        };
        match result {
            Err(error) if !(self.is_cut && error.is::<CutOff>()) => return Err(error),
            _ => (),
        }
        let expected = self.index.count();
        ensure!(
            count == expected,
            "it is corrupt or still being written: it holds {count} messages, not {expected}"
        );
        Ok(())
    }

    fn read_chunks(&self, deliver: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        let mut file = BufReader::new(open_file(&self.path)?);
        let mut mcap = mcap::Reader::of_chunks();
        let read = |bytes: Range<u64>, visit: Visit| {
            file.seek(SeekFrom::Start(bytes.start))?;
            let mut input = (&mut file).take(bytes.end.saturating_sub(bytes.start));
            match self.container {
                Some(Container::Mcap) => mcap.read(&mut input, visit).map(drop),
                _ => ros1::read(&mut input, visit).map(drop),
            }
            .with_context(|| format!("it is corrupt after byte {}", bytes.start))
        };
        order::of_chunks(&self.index.chunks, read, deliver)
    }
}

fn first_bytes(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match input.take(16).read_to_end(&mut bytes) {
        Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(bytes),
    }
}

fn sniff(start: &[u8]) -> Result<Option<Container>> {
    let containers = [
        (::mcap::MAGIC, Container::Mcap),
        (sqlite::MAGIC, Container::Sqlite),
        (ros1::MAGIC, Container::Ros1),
        (capture::PCAPNG_MAGIC, Container::PcapNg),
    ];
    let captures = capture::PCAP_MAGICS.map(|magic| (magic, Container::Pcap));
    for (magic, container) in containers.into_iter().chain(captures) {
        if start.starts_with(magic) {
            return Ok(Some(container));
        } else if magic.starts_with(start) {
            return Ok(None);
        }
    }
    ensure!(
        !start.starts_with(b"version https://"),
        "it is a Git LFS pointer; run `git lfs pull`"
    );
    bail!(
        "it is not an MCAP file, an sqlite3 database, a ROS 1 bag of version 2.0 or a network capture"
    )
}

fn decompress(frame: &[u8], message: &mut Vec<u8>) -> Result<()> {
    message.clear();
    let mut decoder = zstd::Decoder::with_buffer(frame)?.take(MAX_MESSAGE_BYTES as u64 + 1);
    decoder
        .read_to_end(message)
        .context("a compressed message is corrupt")?;
    check_size(message.len())
}

pub fn check_size(bytes: usize) -> Result<()> {
    let limit = MAX_MESSAGE_BYTES >> 20;
    ensure!(
        bytes <= MAX_MESSAGE_BYTES,
        "a message is larger than {limit} MiB"
    );
    Ok(())
}

/// Takes a 32-bit length and that many bytes off the front.
pub fn split_block<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let size = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
    bytes.split_off(..size as usize)
}
