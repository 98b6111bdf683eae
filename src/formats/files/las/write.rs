//! From a cloud to a LAS or LAZ file.

use super::Original;
use super::extra::{self, Extra};
use super::record::{self, Slot};
use crate::formats::cloud::{Cloud, Datatype, Field, Layout, read_value};
use crate::formats::files::{ply, table};
use anyhow::{Context, Result, ensure};
use las::{Builder, Header, PointDataBuilder, Transform, Writer};
use std::io::Cursor;

const BATCH: usize = 1 << 14;
/// In meters. The first that spans the cloud is taken.
const SCALES: [f64; 3] = [1e-4, 1e-3, 1e-2];

/// Where a field's value goes in a record.
enum Target {
    Slot(Slot),
    /// A byte of color in a slot of two.
    Widened(Slot),
    /// A brightness of any type, times this.
    Intensity(Slot, f64),
    /// With its offset, and its scaling.
    Extra(Box<Extra>, usize, Option<[f64; 2]>),
}

/// With the original's format, scale and coordinate system if there is one. Misses are left out.
pub fn encode(cloud: &Cloud, original: Option<&Original>, is_compressed: bool) -> Result<Vec<u8>> {
    let layout = Layout::check(cloud)?;
    let axes = [
        layout.require("x")?,
        layout.require("y")?,
        layout.require("z")?,
    ];
    let mut builder = match original {
        Some(original) => Builder::from(original.header.clone()),
        None => fresh(layout, axes)?,
    };
    let mut fields = match original {
        Some(_) => cloud
            .fields
            .iter()
            .filter(|field| field.name != "rgb")
            .cloned()
            .collect(),
        None => ply::properties(cloud),
    };
    let is_class_color = |name: &str| ["label_red", "label_green", "label_blue"].contains(&name);
    fields.retain(|field| {
        !axes.contains(&field) && (original.is_some() || !is_class_color(&field.name))
    });
    let data = table::pack(cloud, &fields)?;
    let step: usize = fields.iter().map(table::size).sum();
    let targets = targets(&fields, &data, &builder.point_format, original)?;
    let header = finish(&mut builder, &targets, is_compressed)?;

    let mut writer = Writer::new(Cursor::new(Vec::new()), header.clone())?;
    let (length, las::Vector { x, y, z }) = (
        usize::from(header.point_format().len()),
        *header.transforms(),
    );
    let mut write = || -> Result<()> {
        let mut points = layout.points().enumerate().peekable();
        while points.peek().is_some() {
            let mut records = Vec::with_capacity(BATCH * length);
            for (index, point) in points.by_ref().take(BATCH) {
                let place = axes.map(|axis| layout.value(point, axis));
                if place.iter().all(|value| value.is_finite()) {
                    let start = records.len();
                    for (axis, value) in [x, y, z].iter().zip(place) {
                        records.extend(axis.inverse(value)?.to_le_bytes());
                    }
                    records.resize(start + length, 0);
                    fill(&targets, &data[index * step..], &mut records[start..]);
                }
            }
            writer.write_points(
                &PointDataBuilder::new()
                    .for_header(&header)
                    .build_from_bytes(records)?,
            )?;
        }
        Ok(writer.close()?)
    };
    match write() {
        Ok(()) => Ok(writer.into_inner()?.into_inner()),
        Err(error) => {
            // Dropping it would close it, and panic if that failed.
            std::mem::forget(writer);
            Err(error)
        }
    }
}

/// LAS 1.4 with colors, about the cloud's middle.
fn fresh(layout: Layout, axes: [&Field; 3]) -> Result<Builder> {
    let transform = |axis: &Field| {
        let values = layout
            .points()
            .map(|point| layout.value(point, axis))
            .filter(|it| it.is_finite());
        let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), it| {
            (low.min(it), high.max(it))
        });
        let scale = SCALES.into_iter().find(|scale| (high - low) / scale < 4e9);
        let scale =
            scale.with_context(|| format!("`{}` spans more than LAS can hold", axis.name))?;
        anyhow::Ok(Transform {
            scale,
            offset: low.midpoint(high).round(),
        })
    };
    let mut builder = Builder::from((1, 4));
    builder.point_format = las::point::Format::new(7)?;
    builder.transforms = las::Vector {
        x: transform(axes[0])?,
        y: transform(axes[1])?,
        z: transform(axes[2])?,
    };
    builder.system_identifier = "OTHER".into();
    Ok(builder)
}

/// Each with its field's type and its bytes in a packed point. What no slot holds exactly is an extra value.
fn targets(
    fields: &[Field],
    data: &[u8],
    format: &las::point::Format,
    original: Option<&Original>,
) -> Result<Vec<(Target, Field)>> {
    let (slots, step) = (
        record::slots(format),
        fields.iter().map(table::size).sum::<usize>(),
    );
    let (mut targets, mut offset, mut end) = (Vec::new(), 0, record::standard_bytes(format));
    for field in fields {
        let field = Field {
            offset,
            ..field.clone()
        };
        offset = field.bytes().end as u32;
        let mut values = data.chunks_exact(step).map(|point| &point[field.bytes()]);
        let mut name = field.name.clone();
        if let Some(&slot) = slots
            .iter()
            .find(|slot| slot.name.eq_ignore_ascii_case(&name))
        {
            let is_color = ["red", "green", "blue"].contains(&slot.name);
            if slot.datatype == field.datatype && values.clone().all(|value| slot.holds(value)) {
                targets.push((Target::Slot(slot), field));
                continue;
            } else if is_color && field.datatype == Datatype::U8 {
                targets.push((Target::Widened(slot), field));
                continue;
            } else if slot.name == "intensity" {
                let numbers = values
                    .clone()
                    .map(|value| read_value(value, field.datatype, false));
                let is_exact =
                    values.all(|value| is_word(read_value(value, field.datatype, false)));
                let is_share = !is_exact && numbers.fold(0.0, f64::max) <= 1.0;
                targets.push((
                    Target::Intensity(slot, if is_share { 65535.0 } else { 1.0 }),
                    field.clone(),
                ));
                if is_exact {
                    continue;
                }
            }
            while name == field.name || fields.iter().any(|other| other.name == name) {
                name.insert_str(0, "input_");
            }
        }
        let extra = described(&field, original)
            .cloned()
            .map_or_else(|| Extra::new(&name, field.datatype), |it| it.renamed(&name))?;
        let (at, scaling) = (end, extra.scaling());
        end += extra.size();
        targets.push((Target::Extra(Box::new(extra), at, scaling), field));
    }
    Ok(targets)
}

fn is_word(value: f64) -> bool {
    f64::from(value as u16) == value
}

/// The original's description of a field, which labeling may have renamed to make way for its own.
fn described<'a>(field: &Field, original: Option<&'a Original>) -> Option<&'a Extra> {
    let extras = &original?.extras;
    let names = std::iter::successors(Some(&*field.name), |name| name.strip_prefix("input_"));
    let is_alike =
        |it: &&Extra| it.field_type() == field.datatype && it.count == field.count.max(1) as usize;
    let mut found = names.filter_map(|name| extras.iter().find(|it| it.name == name));
    found
        .next()
        .filter(is_alike)
        .filter(|it| it.name != field.name || !field.is_replaced())
}

fn finish(
    builder: &mut Builder,
    targets: &[(Target, Field)],
    is_compressed: bool,
) -> Result<Header> {
    let extras = targets.iter().filter_map(|(target, _)| match target {
        Target::Extra(extra, ..) => Some(&**extra),
        _ => None,
    });
    let bytes: usize = extras.clone().map(Extra::size).sum();
    ensure!(
        bytes < 60_000 && extras.clone().count() <= 341,
        "its points have more values than LAS can hold"
    );
    (
        builder.point_format.extra_bytes,
        builder.point_format.is_compressed,
    ) = (bytes as u16, is_compressed);
    // These describe how the original's points lay in its file.
    let is_stale =
        |it: &las::Vlr| extra::describes(it) || las::laz::is_laszip_vlr(it) || it.user_id == "copc";
    builder.vlrs.retain(|record| !is_stale(record));
    builder.evlrs.retain(|record| !is_stale(record));
    builder
        .vlrs
        .extend((bytes > 0).then(|| extra::describe(extras)));
    builder.point_padding.clear();
    builder.generating_software = concat!("spinlabel ", env!("CARGO_PKG_VERSION")).into();
    Ok(builder.clone().into_header()?)
}

#[inline(always)]
fn fill(targets: &[(Target, Field)], point: &[u8], record: &mut [u8]) {
    for (target, field) in targets {
        let value = &point[field.bytes()];
        let number = || read_value(value, field.datatype, false);
        match target {
            Target::Slot(slot) => slot.write(value, record),
            Target::Widened(slot) => slot.write(&[value[0]; 2], record),
            Target::Intensity(slot, factor) => {
                slot.write(&((number() * factor).round() as u16).to_le_bytes(), record)
            }
            Target::Extra(_, at, None) => record[*at..][..value.len()].copy_from_slice(value),
            Target::Extra(extra, at, Some([scale, offset])) => {
                let steps = ((number() - offset) / scale).round() as i64;
                record[*at..][..extra.size()].copy_from_slice(&steps.to_le_bytes()[..extra.size()]);
            }
        }
    }
}
