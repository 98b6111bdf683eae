//! Checks the sizes in a file that the `las` and `laz` crates take on trust.

use anyhow::{Context, Result, ensure};
use byteorder::{LE, ReadBytesExt};
use las::{Header, Vlr, raw};
use laz::LazItemType;
use laz::laszip::ChunkTable;
use std::io::{Read, Seek, SeekFrom};

const MAX_RECORDS: u32 = 4096;
/// Of all records before the points, and of all after them.
const MAX_RECORD_BYTES: u64 = 256 << 20;
const MISFIT: &str = "its compression does not fit its points";
const CORRUPT: &str = "its compressed data is cut off or corrupt";

/// Checks the header, and returns every record after the points. The crate reads only the first.
pub fn late_records(
    mut input: impl Read + Seek,
    header: &raw::Header,
    size: u64,
) -> Result<Vec<Vlr>> {
    let (first, count) = header
        .evlr
        .map_or((0, 0), |it| (it.start_of_first_evlr, it.number_of_evlrs));
    let start = u64::from(header.offset_to_point_data);
    ensure!(
        header.number_of_variable_length_records.max(count) <= MAX_RECORDS
            && start <= MAX_RECORD_BYTES,
        "its header has over {MAX_RECORDS} records, or over 256 MiB"
    );
    let points = header
        .large_file
        .map_or(0, |it| it.number_of_point_records)
        .max(header.number_of_point_records.into());
    super::super::table::check_count(points)?;
    ensure!(start.max(first) <= size, "it is cut off");
    let (mut records, mut at) = (Vec::new(), first);
    for _ in 0..count {
        input.seek(SeekFrom::Start(at + 20))?;
        let length = input.read_u64::<LE>().context("it is cut off")?;
        ensure!(length.saturating_add(at + 60) <= size, "it is cut off");
        ensure!(
            at - first + length <= MAX_RECORD_BYTES,
            "the records after its points take over 256 MiB"
        );
        input.seek(SeekFrom::Start(at))?;
        records.push(Vlr::new(raw::Vlr::read_from(&mut input, true)?));
        at += 60 + length;
    }
    Ok(records)
}

/// Checks that compressed points, which begin at `start`, lie in chunks that fit the file.
pub fn check_chunks(
    mut input: impl Read + Seek,
    header: &Header,
    start: u64,
    size: u64,
) -> Result<()> {
    let (layout, record) = (header.laz_vlr()?, u64::from(header.point_format().len()));
    let (mut layers, mut bytes) = (0, 0);
    for item in layout.items() {
        let (size, own_layers) = match item.item_type() {
            LazItemType::Point10 => (20, 0),
            LazItemType::GpsTime => (8, 0),
            LazItemType::RGB12 => (6, 0),
            LazItemType::WavePacket13 => (29, 0),
            LazItemType::Byte(size) => (size, 0),
            LazItemType::Point14 => (30, 9),
            LazItemType::RGB14 => (6, 1),
            LazItemType::RGBNIR14 => (8, 2),
            LazItemType::WavePacket14 => (29, 1),
            LazItemType::Byte14(size) => (size, size),
        };
        ensure!(item.size() == size && size > 0, MISFIT);
        (bytes, layers) = (bytes + u64::from(size), layers + u64::from(own_layers));
    }
    ensure!(bytes == record, MISFIT);
    if header.number_of_points() == 0 {
        return Ok(());
    }

    input.seek(SeekFrom::Start(start))?;
    let mut table = input.read_i64::<LE>().context(CORRUPT)?;
    if table <= start as i64 {
        input.seek(SeekFrom::End(-8))?;
        table = input.read_i64::<LE>()?;
    }
    ensure!((start + 8..size).contains(&(table as u64)), CORRUPT);
    input.seek(SeekFrom::Start(table as u64 + 4))?;
    let count = input.read_u32::<LE>().context(CORRUPT)?;
    ensure!(
        u64::from(count) <= header.number_of_points().min(size / record) + 1,
        CORRUPT
    );
    input.seek(SeekFrom::Start(start))?;
    let chunks = ChunkTable::read_from(&mut input, &layout).context(CORRUPT)?;

    let (mut at, mut points) = (start + 8, 0);
    for chunk in chunks.as_ref() {
        let end = at.saturating_add(chunk.byte_count);
        ensure!(
            end <= table as u64 && chunk.point_count <= u32::MAX.into(),
            CORRUPT
        );
        if layers > 0 && chunk.point_count > 0 {
            // Its first point and its number of points come before the sizes of its layers.
            input.seek(SeekFrom::Start(at + record + 4))?;
            let sizes = (0..layers).map(|_| input.read_u32::<LE>().map(|size| 4 + u64::from(size)));
            let filled: u64 = sizes.sum::<std::io::Result<u64>>().context(CORRUPT)?;
            ensure!(at + record + 4 + filled == end, CORRUPT);
        }
        (at, points) = (end, points + chunk.point_count);
    }
    ensure!(points >= header.number_of_points(), CORRUPT);
    Ok(())
}
