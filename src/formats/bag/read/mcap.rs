//! MCAP files, through the `mcap` crate's streaming reader.

use super::order;
use super::part::{CutOff, Event, Index, MAX_MESSAGE_BYTES, Visit, split_block};
use crate::formats::bag::topic::Definition;
use crate::formats::bag::{Record, Times, Topic};
use crate::formats::capped::open_file;
use anyhow::{Context, Result, bail};
use mcap::McapError;
use mcap::records::{
    op, {self},
};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use std::collections::HashMap;
use std::io::{BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

/// A corrupt length then costs no more memory than the file has bytes.
const MAX_READ: usize = 8 << 20;

/// Where the summary starts, which is 0 without one. `None` if the file has no footer.
fn summary_start(path: &Path) -> Option<u64> {
    let mut file = open_file(path).ok()?;
    let mut end = [0; 28];
    file.seek(SeekFrom::End(-28)).ok()?;
    file.read_exact(&mut end).ok()?;
    let start = end.first_chunk().filter(|_| end.ends_with(mcap::MAGIC))?;
    Some(u64::from_le_bytes(*start))
}

/// What the summary says, if there is one that counts the messages.
pub fn index(path: &Path) -> Result<Option<Index>> {
    let Some(start) = summary_start(path).filter(|&start| start > 0) else {
        return Ok(None);
    };
    let mut file = BufReader::new(open_file(path)?);
    file.seek(SeekFrom::Start(start))?;
    let (mut index, mut reader) = (Index::default(), Reader::new(true));
    reader.read(&mut file, &mut |event| match event {
        Event::Channel(id, topic) => index.add_channel(id, topic),
        Event::Message(_) => bail!("the summary holds a message"),
    })?;
    let Some(statistics) = reader.statistics else {
        return Ok(None);
    };
    for (id, count) in statistics.channel_message_counts {
        index.add_count(id.into(), count)?;
    }
    if statistics.message_count > 0 {
        index.add_times(statistics.message_start_time, statistics.message_end_time);
    }
    index.chunks = order::cover(reader.chunks, mcap::MAGIC.len() as u64..start);
    Ok((index.count() == statistics.message_count).then_some(index))
}

/// Reads a whole file from `input`.
pub fn scan(path: &Path, mut input: impl Read, visit: Visit) -> Result<()> {
    let was_closed = summary_start(path).is_some();
    match Reader::new(false).read(&mut input, visit) {
        // Reading on makes a compressed stream verify its checksum.
        Ok(true) => match std::io::copy(&mut input.take(1 << 10), &mut std::io::sink()) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error.into()),
            _ => Ok(()),
        },
        Ok(false) if was_closed => bail!("it is corrupt: a record reaches past its end"),
        Ok(false) => bail!(CutOff),
        Err(error) => match error.downcast_ref() {
            None => Err(error),
            Some(McapError::BadChunkCrc { .. } | McapError::UnsupportedCompression(_)) => {
                Err(error)
            }
            Some(_) if was_closed => Err(error.context("it is corrupt")),
            // After a power cut, the end of a file holds whatever the disk held.
            Some(_) => bail!(CutOff),
        },
    }
}

pub struct Reader {
    records: LinearReader,
    /// Each schema's type name and definition.
    schemas: HashMap<u16, (String, Option<Arc<Definition>>)>,
    statistics: Option<records::Statistics>,
    /// Each chunk's offset and earliest time.
    chunks: Vec<(u64, u64)>,
    /// Chunks that are read out of order may lack their schemas, but the index named the topics.
    skips_channels: bool,
}

impl Reader {
    /// A reader for the messages in stretches of whole records.
    pub fn of_chunks() -> Self {
        Self {
            skips_channels: true,
            ..Self::new(true)
        }
    }

    fn new(is_within_file: bool) -> Self {
        let options = LinearReaderOptions::default()
            .with_skip_start_magic(is_within_file)
            .with_validate_chunk_crcs(true)
            .with_record_length_limit(MAX_MESSAGE_BYTES);
        Self {
            records: LinearReader::new_with_options(options),
            schemas: HashMap::new(),
            statistics: None,
            chunks: Vec::new(),
            skips_channels: false,
        }
    }

    /// Reads to the end of `input`, or to the footer, and then returns true.
    pub fn read(&mut self, input: &mut impl Read, visit: Visit) -> Result<bool> {
        while let Some(event) = self.records.next_event() {
            let (opcode, data) = match event? {
                LinearReadEvent::Record { opcode, data } => (opcode, data),
                LinearReadEvent::ReadRequest(size) => {
                    let buffer = self.records.insert(size.min(MAX_READ));
                    match fill(input, buffer)? {
                        0 => return Ok(false),
                        size => self.records.notify_read(size),
                    }
                    continue;
                }
            };
            match opcode {
                op::FOOTER => return Ok(true),
                // No record has this code, but space that was never written does.
                0 => bail!(McapError::UnexpectedEof),
                op::SCHEMA | op::CHANNEL if self.skips_channels => continue,
                op::SCHEMA | op::CHANNEL if !strings_fit(opcode, data) => {
                    bail!(McapError::UnexpectedEof)
                }
                op::SCHEMA..=op::MESSAGE | op::STATISTICS => (),
                op::CHUNK_INDEX => {
                    let &[earliest, _, offset] = data
                        .as_chunks()
                        .0
                        .first_chunk()
                        .context("a chunk's index is incomplete")?;
                    self.chunks
                        .push((u64::from_le_bytes(offset), u64::from_le_bytes(earliest)));
                    continue;
                }
                _ => continue,
            }
            match mcap::parse_record(opcode, data)? {
                records::Record::Message { header, data } => visit(Event::Message(Record {
                    topic: header.channel_id.into(),
                    times: Times {
                        log: header.log_time,
                        publish: header.publish_time,
                    },
                    data: &data,
                }))?,
                records::Record::Schema { header, data } => {
                    let definition = Definition::new(&header.encoding, &data);
                    self.schemas.insert(header.id, (header.name, definition));
                }
                records::Record::Channel(channel) => {
                    visit(Event::Channel(channel.id.into(), self.topic(channel)?))?;
                }
                records::Record::Statistics(statistics) => self.statistics = Some(statistics),
                _ => (),
            }
        }
        Ok(true)
    }

    fn topic(&self, mut channel: records::Channel) -> Result<Topic> {
        let schema = self.schemas.get(&channel.schema_id).cloned();
        let is_optional = channel.schema_id == 0;
        let (type_name, definition) = (schema.or(is_optional.then(Default::default)))
            .with_context(|| format!("topic {:.200} has no schema", channel.topic))?;
        let mut take = |key| channel.metadata.remove(key).unwrap_or_default();
        Ok(Topic {
            qos: take("offered_qos_profiles"),
            type_hash: take("topic_type_hash"),
            name: channel.topic,
            encoding: channel.message_encoding,
            type_name,
            definition,
            count: 0,
        })
    }
}

/// Whether the strings of a schema or channel lie within it. The `mcap` crate allocates whatever
/// length a string declares, up to 4 GiB, before it looks.
fn strings_fit(opcode: u8, record: &[u8]) -> bool {
    let check = || {
        let rest = &mut record.get(if opcode == op::SCHEMA { 2 } else { 4 }..)?;
        split_block(rest)?;
        split_block(rest)?;
        let mut last = split_block(rest)?;
        while opcode == op::CHANNEL && !last.is_empty() {
            split_block(&mut last)?;
            split_block(&mut last)?;
        }
        Some(())
    };
    check().is_some()
}

/// Reads until the buffer is full or the input ends, as a cut-off zstd stream does with an error.
fn fill(input: &mut impl Read, buffer: &mut [u8]) -> std::io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(size) => filled += size,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
