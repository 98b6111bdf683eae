//! PCL's PCD format.
//!
//! `pcd-rs` parses the header. Its point reader is not used: it allocates for each value of each
//! point, and trusts the sizes in a compressed file, so that a corrupt one makes it panic.

use super::{CloudFile, Encoded, Storage, Style, Viewpoint, lzf, table};
use crate::formats::cloud::{Cloud, Datatype, Field};
use anyhow::{Context, Result, anyhow, ensure};
use byteorder::{LE, ReadBytesExt};
use pcd_rs::{DataKind, PcdMeta, ValueKind};
use std::io::BufRead;

const TYPES: [(ValueKind, Datatype, &str); 10] = [
    (ValueKind::I8, Datatype::I8, "I"),
    (ValueKind::I16, Datatype::I16, "I"),
    (ValueKind::I32, Datatype::I32, "I"),
    (ValueKind::I64, Datatype::I64, "I"),
    (ValueKind::U8, Datatype::U8, "U"),
    (ValueKind::U16, Datatype::U16, "U"),
    (ValueKind::U32, Datatype::U32, "U"),
    (ValueKind::U64, Datatype::U64, "U"),
    (ValueKind::F32, Datatype::F32, "F"),
    (ValueKind::F64, Datatype::F64, "F"),
];

pub fn read(mut input: impl BufRead) -> Result<CloudFile> {
    let mut header = table::read_header(&mut input, "DATA")?;
    let meta = parse_header(&mut header.lines)?;
    let columns = meta.field_defs.iter().filter_map(|field| {
        let &(_, datatype, _) = TYPES.iter().find(|(kind, ..)| *kind == field.kind)?;
        Some((field.name.as_str(), datatype, field.count))
    });
    let mut cloud = table::layout(columns, meta.num_points)?;
    let storage;
    (storage, cloud.data) = match meta.data {
        DataKind::Ascii => (Storage::Ascii, read_ascii(input, &header, &cloud)?),
        DataKind::Binary => (
            Storage::Binary,
            table::read_bytes(input, table::data_bytes(&cloud))?,
        ),
        DataKind::BinaryCompressed => (Storage::Compressed, read_compressed(input, &cloud)?),
    };
    cloud.fields.retain(|field| field.name != "_");
    if meta.num_points > 0 && meta.width.checked_mul(meta.height) == Some(meta.num_points) {
        (cloud.width, cloud.height) = (meta.width as u32, meta.height as u32);
        cloud.row_step = cloud.width.saturating_mul(cloud.point_step);
    }
    let pcd_rs::ViewPoint {
        tx,
        ty,
        tz,
        qw,
        qx,
        qy,
        qz,
    } = meta.viewpoint;
    let style = Style {
        storage,
        viewpoint: Viewpoint([tx, ty, tz, qw, qx, qy, qz]),
        ..Style::default()
    };
    Ok(CloudFile { cloud, style })
}

fn parse_header(lines: &mut [String]) -> Result<PcdMeta> {
    for line in &mut *lines {
        match table::keyword(line).to_ascii_uppercase().as_str() {
            "TYPE" => line.make_ascii_uppercase(),
            "DATA" => line.make_ascii_lowercase(),
            _ => {}
        }
    }
    PcdMeta::from_reader(lines.join("\n").as_bytes()).map_err(|error| {
        // The parser gives the header's last line as the place of any fault.
        let (cause, place) = match error {
            pcd_rs::Error::ParseError { desc, .. } => (desc.clone(), named_line(lines, &desc)),
            error => (
                error.to_string(),
                lines.iter().position(|line| has_bad_number(line)),
            ),
        };
        match place {
            Some(index) => anyhow!("bad PCD header: line {}: {cause}", index + 1),
            None => anyhow!("bad PCD header: {cause}"),
        }
    })
}

/// The line whose keyword comes first in one of the parser's messages.
fn named_line(lines: &[String], message: &str) -> Option<usize> {
    let message = message
        .replace("field name", "FIELDS")
        .replace("binary_compressed", "DATA");
    let line_of = |word: &str| {
        (lines.iter()).position(|line| table::keyword(line).eq_ignore_ascii_case(word))
    };
    message.split_whitespace().find_map(line_of)
}

fn has_bad_number(line: &str) -> bool {
    let mut values = line
        .split_whitespace()
        .skip(1)
        .take_while(|word| !word.starts_with('#'));
    match table::keyword(line).to_ascii_uppercase().as_str() {
        "SIZE" | "COUNT" | "WIDTH" | "HEIGHT" | "POINTS" => {
            values.any(|it| it.parse::<u64>().is_err())
        }
        "VIEWPOINT" => values.any(|it| it.parse::<f64>().is_err()),
        _ => false,
    }
}

fn read_ascii(input: impl BufRead, header: &table::Header, cloud: &Cloud) -> Result<Vec<u8>> {
    let mut lines = table::Lines::after(header, input);
    let data = lines.read_points(cloud, &[])?;
    ensure!(
        lines.read()?.is_none(),
        "line {}: it holds more than the {} points that it declares",
        lines.number,
        cloud.width
    );
    Ok(data)
}

fn read_compressed(mut input: impl BufRead, cloud: &Cloud) -> Result<Vec<u8>> {
    if cloud.width == 0 {
        return Ok(Vec::new());
    }
    let mut read_size = || {
        input
            .read_u32::<LE>()
            .context("it is cut off after its header")
    };
    let (compressed_size, size) = (read_size()?, read_size()?);
    ensure!(
        u64::from(size) == table::data_bytes(cloud) && compressed_size / 2 <= size,
        "it is corrupt: the size of its compressed data does not match its header"
    );
    let compressed = table::read_bytes(input, compressed_size.into())?;
    let by_field = lzf::decompress(&compressed, size as usize);
    let by_field = by_field.context("its compressed data is corrupt")?;
    let mut by_point = vec![0; by_field.len()];
    for_each_value(&cloud.fields, cloud.len(), |in_point, in_field, size| {
        by_point[in_point..][..size].copy_from_slice(&by_field[in_field..][..size]);
    });
    Ok(by_point)
}

/// Compressed data goes field by field. Calls `visit` with each value's offset in packed points,
/// its offset in that order, and its size.
fn for_each_value(fields: &[Field], points: usize, mut visit: impl FnMut(usize, usize, usize)) {
    let step: usize = fields.iter().map(table::size).sum();
    let mut offset = 0;
    for size in fields.iter().map(table::size) {
        for point in 0..points {
            visit(point * step + offset, offset * points + point * size, size);
        }
        offset += size;
    }
}

pub fn encode<'a>(cloud: &'a Cloud, style: &Style) -> Result<Encoded<'a>> {
    let mut fields = cloud.fields.clone();
    for field in &mut fields {
        table::check_name(&field.name)?;
        // As PCL does: some colors are NaN when taken as a float, and text would lose them.
        if style.storage == Storage::Ascii && field.name == "rgb" && field.datatype == Datatype::F32
        {
            field.datatype = Datatype::U32;
        }
    }
    let data = table::pack(cloud, &fields)?;
    let mut file = header(cloud, &fields, style).into_bytes();
    match style.storage {
        Storage::Ascii => table::write_text(&data, &fields, &mut file)?,
        Storage::Binary => return Ok([file.into(), data]),
        Storage::Compressed => {
            let mut by_field = vec![0; data.len()];
            for_each_value(&fields, cloud.len(), |in_point, in_field, size| {
                by_field[in_field..][..size].copy_from_slice(&data[in_point..][..size]);
            });
            ensure!(data.len() < 1 << 31, "a compressed PCD holds at most 2 GiB");
            let compressed = lzf::compress(&by_field);
            file.extend(u32::try_from(compressed.len())?.to_le_bytes());
            file.extend(u32::try_from(data.len())?.to_le_bytes());
            file.extend(compressed);
        }
    }
    Ok([file.into(), Default::default()])
}

fn header(cloud: &Cloud, fields: &[Field], style: &Style) -> String {
    let list = |word: fn(&Field) -> String| fields.iter().map(word).collect::<Vec<_>>().join(" ");
    let letter = |field: &Field| {
        let types = TYPES
            .iter()
            .filter(|(_, datatype, _)| *datatype == field.datatype);
        types.map(|(.., letter)| *letter).collect()
    };
    format!(
        "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS {}\nSIZE {}\nTYPE {}\n\
         COUNT {}\nWIDTH {}\nHEIGHT {}\nVIEWPOINT {}\nPOINTS {}\nDATA {}\n",
        list(|field| field.name.clone()),
        list(|field| field.datatype.size().to_string()),
        list(letter),
        list(|field| field.count.max(1).to_string()),
        cloud.width,
        cloud.height,
        style.viewpoint,
        cloud.len(),
        match style.storage {
            Storage::Ascii => "ascii",
            Storage::Binary => "binary",
            Storage::Compressed => "binary_compressed",
        }
    )
}
