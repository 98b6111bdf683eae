//! From a LAS or LAZ file to a cloud.

use super::extra::Extra;
use super::{Original, record, soundness, units};
use crate::formats::capped::open_file;
use crate::formats::cloud::{Datatype, read_value};
use crate::formats::files::{CloudFile, Style, table};
use anyhow::{Context, Result, anyhow, ensure};
use las::{Builder, Header, Reader, raw};
use std::fs::File;
use std::io::{BufReader, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Points are read in batches of about this size, so that memory follows what the file holds.
const BATCH_BYTES: u64 = 1 << 20;

pub fn read(file: File, size: u64) -> Result<CloudFile> {
    let mut input = BufReader::new(file);
    let (original, has_waveforms) = read_header(&mut input, size)?;
    let (header, format) = (&original.header, original.header.point_format());
    let slots = record::slots(format);
    let axes = ["x", "y", "z"].map(|name| (name, Datatype::F64, 1));
    let columns = (axes.into_iter())
        .chain(slots.iter().map(|slot| (slot.name, slot.datatype, 1)))
        .chain((original.extras.iter()).map(|it| (&*it.name, it.field_type(), it.count as u64)));
    let mut cloud = table::layout(columns, header.number_of_points())?;

    input.rewind()?;
    let mut reader = Reader::new(input)?;
    let las::Vector { x, y, z } = *header.transforms();
    let extras: Vec<_> = original
        .extras
        .iter()
        .map(|it| (it, it.scaling()))
        .collect();
    loop {
        let mut next = || reader.read_points(BATCH_BYTES / u64::from(format.len()));
        // The decompressor has no checksum, and may trip over corrupt data.
        let batch = catch_unwind(AssertUnwindSafe(&mut next))
            .map_err(|_| anyhow!("its compressed data is corrupt"))?;
        let batch = batch.context("it is cut off or corrupt")?;
        if batch.is_empty() {
            break;
        }
        for record in batch.raw_bytes().chunks_exact(batch.record_len()) {
            for (axis, steps) in [x, y, z].iter().zip(record.as_chunks().0) {
                cloud
                    .data
                    .extend(axis.direct(i32::from_le_bytes(*steps)).to_le_bytes());
            }
            slots
                .iter()
                .for_each(|slot| slot.read(record, &mut cloud.data));
            let mut rest = &record[record.len() - usize::from(format.extra_bytes)..];
            for (extra, scaling) in &extras {
                let bytes = rest
                    .split_off(..extra.size())
                    .expect("the extras fill the record");
                match scaling {
                    Some([scale, offset]) => cloud.data.extend(
                        (read_value(bytes, extra.datatype, false) * scale + offset).to_le_bytes(),
                    ),
                    None => cloud.data.extend(bytes),
                }
            }
        }
    }
    let style = Style {
        unread: has_waveforms
            .then(|| "waveforms".into())
            .into_iter()
            .collect(),
        las: Some(Box::new(original)),
        ..Style::default()
    };
    Ok(CloudFile { cloud, style })
}

pub fn declares_field(path: &Path, name: &str) -> bool {
    let read = |file: File| read_header(&mut BufReader::new(&file), file.metadata()?.len());
    (open_file(path).and_then(read))
        .is_ok_and(|(it, _)| it.extras.iter().any(|extra| extra.name == name))
}

/// Also tells whether the points refer to waveforms.
fn read_header(mut input: impl std::io::Read + Seek, size: u64) -> Result<(Original, bool)> {
    let raw = raw::Header::read_from(&mut input).context("it has no LAS header")?;
    let late = soundness::late_records(&mut input, &raw, size)?;
    input.rewind()?;
    let mut builder =
        Builder::from(Header::new(&mut input).context("its header is cut off or corrupt")?);
    builder.evlrs = late;
    let header = builder.into_header()?;
    let (format, las::Vector { x, y, z }) = (*header.point_format(), *header.transforms());
    ensure!(
        [x, y, z]
            .iter()
            .all(|axis| axis.scale.is_normal() && (axis.offset / axis.scale).abs() < 1e15),
        "its header has no usable scale and offset"
    );
    if format.is_compressed {
        soundness::check_chunks(&mut input, &header, raw.offset_to_point_data.into(), size)?;
    }

    let mut extras = Extra::all(header.all_vlrs(), format.extra_bytes.into())?;
    let mut names = Vec::from(["", "x", "y", "z"].map(String::from));
    names.extend(record::slots(&format).iter().map(|slot| slot.name.into()));
    for (index, extra) in extras.iter_mut().enumerate() {
        if names.contains(&extra.name.to_lowercase()) {
            extra.name += &format!("_{index}");
        }
        names.push(extra.name.to_lowercase());
    }
    let units = units::of(&header)?;
    Ok((
        Original {
            header,
            extras,
            units,
        },
        raw.global_encoding & 0b110 != 0,
    ))
}
