//! When each point was measured.

use super::{Datatype, Layout};
use crate::method::scan::Scan;
use crate::robot::stamp::Stamp;
use crate::robot::sweep::MAX_SWEEP;
use anyhow::{Context, Result};

const TIME_FIELDS: [&str; 6] = [
    "time",
    "t",
    "timestamp",
    "time_stamp",
    "offset_time",
    "timestamps",
];

/// Fills in the seconds from the cloud's stamp to each point, in the convention of the driver that
/// sent it. `scan` is decoded from it. Returns the field's name, or says why there are no times.
pub fn read<'a>(layout: Layout<'a>, scan: &Scan, offsets: &mut Vec<f32>) -> Result<&'a str> {
    let (cloud, stamp) = (layout.cloud, layout.cloud.header.stamp);
    offsets.clear();
    if let (Some(whole), Some(part)) = (cloud.field("time_sec"), cloud.field("time_nsec")) {
        let time = |point| layout.value(point, whole) + layout.value(point, part) * 1e-9;
        offsets.extend(
            layout
                .points()
                .map(|p| (time(p) - stamp as f64 * 1e-9) as f32),
        );
        return Ok(&part.name);
    }
    let field = TIME_FIELDS.iter().find_map(|name| cloud.field(name));
    let field = field.context("the cloud has no time field")?;
    let probe = scan.x.iter().rposition(|x| !x.is_nan());
    let probe = probe.context("the cloud has only misses")?;
    let time = layout.value(layout.point(probe), field);
    let (zero, unit) = convention(time, field.datatype, stamp);
    layout.read_into(field, offsets, |time| ((time - zero) * unit) as f32);
    Ok(&field.name)
}

/// The value that means the cloud's stamp, and seconds per unit, judged from one `time`.
fn convention(time: f64, datatype: Datatype, stamp: Stamp) -> (f64, f64) {
    let seconds = stamp as f64 * 1e-9;
    // Only eight bytes can hold an absolute time. Hesai and Livox give theirs the same name and
    // type, in seconds and in nanoseconds.
    let is_absolute = |unit: &f64| {
        datatype.size() == 8
            && (time * unit - seconds).abs() <= f64::from(MAX_SWEEP).min(time * unit)
    };
    let is_float = matches!(datatype, Datatype::F32 | Datatype::F64);
    match [1.0, 1e-9, 1e-6, 1e-3].into_iter().find(is_absolute) {
        Some(unit) => (seconds / unit, unit),
        None if is_float && !(1e6..1e9).contains(&time) => (0.0, 1.0),
        None => (0.0, 1e-9),
    }
}
