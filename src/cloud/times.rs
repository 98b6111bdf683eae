//! When each point was measured.

use super::{Cloud, Datatype, Layout, Stamp};
use crate::scan::Scan;
use anyhow::{Context, Result, bail, ensure};
use std::f32::consts::{PI, TAU};

/// The longest a scan may take, and the farthest its points may be from its stamp, in seconds.
pub const MAX_SWEEP: f32 = 0.6;
/// No lidar sweeps a whole scan faster; such times are in a wrong unit or are not times.
const MIN_SWEEP: f32 = 0.005;
const TIME_FIELDS: [&str; 6] = [
    "time",
    "t",
    "timestamp",
    "time_stamp",
    "offset_time",
    "timestamps",
];

/// Seconds from a cloud's stamp to each of its points.
#[derive(Clone, Debug, Default)]
pub struct PointTimes {
    pub offsets: Vec<f32>,
    /// The earliest and latest offsets of points that are not misses.
    pub first: f32,
    pub last: f32,
}

impl PointTimes {
    /// Reads the times in the convention of the driver that sent the cloud, which `scan` is
    /// decoded from. The error says why there are none to use.
    pub fn read(&mut self, cloud: &Cloud, scan: &Scan) -> Result<()> {
        let layout = Layout::check(cloud)?;
        let stamp = cloud.header.stamp;
        self.offsets.clear();
        if let (Some(whole), Some(part)) = (cloud.field("time_sec"), cloud.field("time_nsec")) {
            let time = |point| layout.value(point, whole) + layout.value(point, part) * 1e-9;
            self.offsets.extend(
                layout
                    .points()
                    .map(|p| (time(p) - stamp as f64 * 1e-9) as f32),
            );
            return self.check(scan);
        }
        let field = TIME_FIELDS.iter().find_map(|name| cloud.field(name));
        let field = field.context("the cloud has no time field")?;
        let probe = scan
            .x
            .iter()
            .rposition(|x| !x.is_nan())
            .context("the cloud has only misses")?;
        let time = layout.value(layout.point(probe), field);
        let (zero, unit) = convention(time, field.datatype, stamp);
        layout.read_into(field, &mut self.offsets, |time| {
            ((time - zero) * unit) as f32
        });
        self.check(scan)
            .with_context(|| format!("field `{}`", field.name))
    }

    /// Derives the times from the order of the points, for a lidar that turns once in `period`
    /// seconds and stamps a cloud with its last firing.
    pub fn derive(&mut self, cloud: &Cloud, scan: &Scan, period: f32) -> Result<()> {
        /// Enough points to hold every laser, so that their azimuth offsets cancel.
        const GROUP: usize = 128;
        let (width, height) = (cloud.width as usize, cloud.height as usize);
        self.offsets.clear();
        if height > 1 && width > 1 {
            // Firings run along the longer side, at a steady rate.
            let firings = width.max(height);
            let time = |firing: usize| ((firing + 1) as f32 / firings as f32 - 1.0) * period;
            for row in 0..height {
                let firing = |column| if width > height { column } else { row };
                self.offsets
                    .extend((0..width).map(|column| time(firing(column))));
            }
            return self.check(scan);
        }
        // Misses were dropped, so only the azimuth tells how far the lidar has turned.
        let (mut turned, mut previous) = (0.0, None);
        for (x, y) in scan.x.chunks(GROUP).zip(scan.y.chunks(GROUP)) {
            let sum = |values: &[f32]| values.iter().filter(|v| !v.is_nan()).sum::<f32>();
            let direction = (sum(x), sum(y));
            if direction != (0.0, 0.0) {
                let azimuth = direction.1.atan2(direction.0);
                let last = previous.replace(azimuth).unwrap_or(azimuth);
                turned += (azimuth - last + PI).rem_euclid(TAU) - PI;
            }
            self.offsets.extend(std::iter::repeat_n(turned, x.len()));
        }
        ensure!(
            turned.abs() < 1.5 * TAU,
            "the points are not in firing order"
        );
        let pace = period / TAU.copysign(turned);
        self.offsets
            .iter_mut()
            .for_each(|offset| *offset = (*offset - turned) * pace);
        self.check(scan)
    }

    fn check(&mut self, scan: &Scan) -> Result<()> {
        const LANES: usize = 16;
        let (mut first, mut last) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
        let mut include = |lane: usize, offset: f32, x: f32| {
            // A miss makes this NaN, which compares as false.
            let offset = offset + x * 0.0;
            first[lane] = if offset < first[lane] {
                offset
            } else {
                first[lane]
            };
            last[lane] = if offset > last[lane] {
                offset
            } else {
                last[lane]
            };
        };
        let (offsets, x) = (
            self.offsets.as_chunks::<LANES>(),
            scan.x.as_chunks::<LANES>(),
        );
        for (offsets, x) in offsets.0.iter().zip(x.0) {
            (0..LANES).for_each(|lane| include(lane, offsets[lane], x[lane]));
        }
        offsets
            .1
            .iter()
            .zip(x.1)
            .for_each(|(&offset, &x)| include(0, offset, x));
        self.first = first.into_iter().fold(f32::INFINITY, f32::min);
        self.last = last.into_iter().fold(f32::NEG_INFINITY, f32::max);

        let (first, last) = (self.first, self.last);
        if last <= first {
            bail!("all points have the same time");
        }
        ensure!(
            (MIN_SWEEP..=MAX_SWEEP).contains(&(last - first))
                && first.abs().max(last.abs()) <= MAX_SWEEP,
            "point times run from {first:.4} s to {last:.4} s after the stamp, which is no sweep"
        );
        Ok(())
    }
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
