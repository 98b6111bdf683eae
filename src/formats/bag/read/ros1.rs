//! ROS 1 bags, format 2.0: records of a header of `name=value` fields and some data.
//!
//! The `rosbag` crate is not used: it maps the whole file, allocates whatever a chunk declares,
//! and panics on a bag without an index.

use super::order;
use super::part::{CutOff, Event, Index, Visit, check_size, split_block};
use crate::formats::bag::{Record, Topic};
use crate::formats::capped::open_file;
use anyhow::{Context, Result, bail, ensure};
use byteorder::{LE, ReadBytesExt};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

pub const MAGIC: &[u8] = b"#ROSBAG V2.0\n";

const MESSAGE: u8 = 2;
const CHUNK: u8 = 5;
const CHUNK_INFO: u8 = 6;
const CONNECTION: u8 = 7;

#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn get(&self, name: &str) -> Result<&[u8]> {
        let mut rest = self.0.as_slice();
        while let Some(field) = split_block(&mut rest) {
            if let Some([b'=', value @ ..]) = field.strip_prefix(name.as_bytes()) {
                return Ok(value);
            }
        }
        bail!("a record has no `{name}`")
    }

    fn text(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(self.get(name)?).into())
    }

    fn op(&self) -> Result<u8> {
        Ok(self.get("op")?.read_u8()?)
    }

    fn u32(&self, name: &str) -> Result<usize> {
        Ok(self.get(name)?.read_u32::<LE>()? as usize)
    }

    fn u64(&self, name: &str) -> Result<u64> {
        Ok(self.get(name)?.read_u64::<LE>()?)
    }

    /// Seconds, then nanoseconds.
    fn time(&self, name: &str) -> Result<u64> {
        let both = self.u64(name)?;
        Ok((both & 0xffff_ffff) * 1_000_000_000 + (both >> 32))
    }
}

/// Reads a length and that many bytes.
fn read_block(input: &mut dyn BufRead, block: &mut Vec<u8>) -> Result<()> {
    let size = input.read_u32::<LE>().context("a record is incomplete")? as usize;
    check_size(size)?;
    block.clear();
    input.take(size as u64).read_to_end(block)?;
    ensure!(block.len() == size, "a record is incomplete");
    Ok(())
}

fn connection(header: &Fields, data: &Fields) -> Result<(usize, Topic)> {
    let topic = Topic {
        name: header.text("topic")?,
        type_name: data.text("type")?,
        encoding: "ros1".into(),
        ..Topic::default()
    };
    Ok((header.u32("conn")?, topic))
}

/// Reads the magic and the first record, which says where the index is and how long.
fn read_start(input: &mut dyn BufRead) -> Result<Fields> {
    let mut header = Fields::default();
    input.read_exact(&mut [0; MAGIC.len()])?;
    read_block(input, &mut header.0)?;
    read_block(input, &mut Vec::new())?;
    Ok(header)
}

/// What the index says, if the recording lived to write one.
pub fn index(path: &Path) -> Result<Option<Index>> {
    let mut file = BufReader::new(open_file(path)?);
    let start = read_start(&mut file)?;
    let bytes = file.stream_position()?..start.u64("index_pos")?;
    if bytes.end == 0 {
        return Ok(None);
    }
    file.seek(SeekFrom::Start(bytes.end))?;
    let (mut index, mut chunks) = (Index::default(), Vec::new());
    let (mut header, mut data) = (Fields::default(), Fields::default());
    for _ in 0..start.u32("conn_count")? + start.u32("chunk_count")? {
        read_block(&mut file, &mut header.0)?;
        read_block(&mut file, &mut data.0)?;
        if header.op()? == CONNECTION {
            let (id, topic) = connection(&header, &data)?;
            index.add_channel(id, topic)?;
            continue;
        }
        ensure!(header.op()? == CHUNK_INFO, "the index holds another record");
        chunks.push((header.u64("chunk_pos")?, header.time("start_time")?));
        index.add_times(header.time("start_time")?, header.time("end_time")?);
        for &[id, count] in data.0.as_chunks().0.as_chunks().0 {
            index.add_count(
                u32::from_le_bytes(id) as usize,
                u32::from_le_bytes(count).into(),
            )?;
        }
    }
    index.chunks = order::cover(chunks, bytes);
    Ok(Some(index))
}

/// Reads a whole file from `input`. Without an index, nothing tells damage from a cut.
pub fn scan(input: impl Read, visit: Visit) -> Result<()> {
    let mut input = BufReader::new(input);
    let start = read_start(&mut input).context(CutOff)?;
    ensure!(
        start.get("encryptor").is_err(),
        "it is encrypted; run `rosbag decrypt`"
    );
    let mut has_visit_failed = false;
    let result = read(&mut input, &mut |event| {
        visit(event).inspect_err(|_| has_visit_failed = true)
    });
    match result {
        Err(error) if has_visit_failed => Err(error),
        Ok(chunks) if start.u64("index_pos")? > 0 && chunks == start.u32("chunk_count")? => Ok(()),
        _ => bail!(CutOff),
    }
}

/// Reads whole records to the end of `input`, and counts the chunks that an index among them lists.
pub fn read(input: &mut dyn BufRead, visit: Visit) -> Result<usize> {
    read_records(input, false, visit)
}

fn read_records(input: &mut dyn BufRead, is_in_chunk: bool, visit: Visit) -> Result<usize> {
    let (mut header, mut data) = (Fields::default(), Fields::default());
    let mut listed = 0;
    while !input.fill_buf()?.is_empty() {
        read_block(input, &mut header.0)?;
        let op = header.op()?;
        if op == CHUNK && !is_in_chunk {
            read_chunk(input, &header, visit)?;
            continue;
        }
        read_block(input, &mut data.0)?;
        if op == CONNECTION {
            let (id, topic) = connection(&header, &data)?;
            visit(Event::Channel(id, topic))?;
        } else if op == MESSAGE {
            visit(Event::Message(Record {
                topic: header.u32("conn")?,
                times: header.time("time")?.into(),
                data: &data.0,
            }))?;
        }
        listed += usize::from(op == CHUNK_INFO);
    }
    Ok(listed)
}

fn read_chunk(input: &mut dyn BufRead, header: &Fields, visit: Visit) -> Result<()> {
    // The recorder fills in a chunk's sizes when it closes it, so an open one runs to the end.
    let size = input.read_u32::<LE>()?;
    let mut stored = input.take(if size == 0 { u64::MAX } else { size.into() });
    let plain: Box<dyn Read> = match header.get("compression")? {
        b"none" => Box::new(&mut stored),
        b"bz2" => Box::new(bzip2::bufread::BzDecoder::new(&mut stored)),
        b"lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(&mut stored)),
        other => bail!(
            "a chunk is compressed with `{:.20}`",
            String::from_utf8_lossy(other)
        ),
    };
    read_records(&mut BufReader::new(plain), true, visit)?;
    std::io::copy(&mut stored, &mut std::io::sink())?;
    Ok(())
}
