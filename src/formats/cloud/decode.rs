//! From a cloud's bytes to a scan.

use super::{Cloud, Datatype, Field, Layout, times};
use crate::method::error::{Error, ErrorKind};
use crate::method::scan::Scan;
use crate::method::simd::{LANES, transpose_fours};
use crate::method::workers::Workers;
use crate::robot::sweep::{Input, Points, Sweep};
use anyhow::{Context, Result, ensure};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use std::ops::Range;

/// Coordinates are clamped to this, so that no later rotation or square overflows.
const FARTHEST: f32 = 1e18;
/// Points decoded at a time, so that the second pass over them finds them in the cache.
const BLOCK: usize = 512;
/// A large cloud's middle is taken from about this many points.
const MEDIAN_POINTS: usize = 1 << 17;

impl Cloud {
    /// Every point's value of one field, whatever its type.
    pub fn column(&self, name: &str) -> Result<Vec<f64>, Error> {
        let read = || {
            let (layout, mut values) = (Layout::check(self)?, Vec::new());
            layout.read_into(layout.require(name)?, &mut values, |value| value);
            Ok(values)
        };
        read().map_err(|error| ErrorKind::BadCloud.wrap(error))
    }
}

impl Input for Cloud {
    fn sweep(&self) -> Sweep<'_> {
        Sweep {
            header: &self.header,
            points: self,
            place: None,
        }
    }
}

/// A cloud's description, and bytes that may lie elsewhere.
#[doc(hidden)]
pub trait Described: Sync {
    fn parts(&self) -> (&Cloud, &[u8]);
}

impl Described for Cloud {
    fn parts(&self) -> (&Cloud, &[u8]) {
        (self, &self.data)
    }
}

impl Described for (&Cloud, &[u8]) {
    fn parts(&self) -> (&Cloud, &[u8]) {
        *self
    }
}

impl<T: Described> Points for T {
    fn shape(&self) -> [usize; 2] {
        let (cloud, _) = self.parts();
        [cloud.width as usize, cloud.height as usize]
    }

    fn decode_on(
        &self,
        workers: &Workers,
        scan: &mut Scan,
        with_intensity: bool,
    ) -> Result<[f64; 3]> {
        let (cloud, data) = self.parts();
        decode(workers, Layout::over(cloud, data)?, scan, with_intensity)
    }

    fn times(&self, scan: &Scan, offsets: &mut Vec<f32>) -> Result<&str> {
        let (cloud, data) = self.parts();
        times::read(Layout::over(cloud, data)?, scan, offsets)
    }
}

fn decode(
    workers: &Workers,
    layout: Layout,
    scan: &mut Scan,
    with_intensity: bool,
) -> Result<[f64; 3]> {
    let cloud = layout.cloud;
    scan.intensity.clear();
    for coordinate in [&mut scan.x, &mut scan.y, &mut scan.z] {
        coordinate.resize(cloud.len(), 0.0);
    }
    if cloud.is_empty() {
        return Ok([0.0; 3]);
    }
    let xyz = [
        layout.require("x")?,
        layout.require("y")?,
        layout.require("z")?,
    ];
    let origin = local_origin(layout, xyz);
    refuse_rounded(layout, xyz, origin)?;
    let offset = xyz[0].offset as usize;
    let is_plain = |datatype: Datatype| {
        let follows = |axis: usize| xyz[axis].bytes().start == offset + datatype.size() * axis;
        !cloud.is_bigendian && (0..3).all(|axis| xyz[axis].datatype == datatype && follows(axis))
    };
    if origin == [0.0; 3] && is_plain(Datatype::F32) {
        decode_plain(workers, layout, offset, scan);
    } else if is_plain(Datatype::F64) {
        // NumPy's usual type.
        decode_any(layout, origin, scan, |point| {
            bytemuck::pod_read_unaligned::<[u64; 3]>(&point[offset..offset + 24])
                .map(|bits| f64::from_bits(u64::from_le(bits)))
        });
    } else {
        decode_any(layout, origin, scan, |point| {
            xyz.map(|field| layout.value(point, field))
        });
    }
    if with_intensity {
        // CloudCompare renames it.
        let renamed = |error| cloud.field("scalar_intensity").ok_or(error);
        let field = layout
            .require("intensity")
            .or_else(renamed)
            .context(Error::new(
                ErrorKind::NoIntensity,
                "the model uses intensity",
            ))?;
        let finite = |value: f32| if value.is_finite() { value } else { 0.0 };
        layout.read_into(field, &mut scan.intensity, |value| finite(value as f32));
    }
    Ok(origin)
}

/// Three little-endian `f32` in a row, which is what every driver sends.
fn decode_plain(workers: &Workers, layout: Layout, offset: usize, scan: &mut Scan) {
    let mut rest = [&mut scan.x[..], &mut scan.y[..], &mut scan.z[..]];
    let blocks = layout
        .runs()
        .flat_map(|run| run.chunks(BLOCK * layout.step));
    let jobs = blocks.map(|block| {
        let axes = rest
            .each_mut()
            .map(|axis| axis.split_off_mut(..block.len() / layout.step));
        (
            block,
            axes.map(|axis| axis.expect("the scan is as long as the cloud")),
        )
    });
    workers.each(jobs, |(block, [x, y, z])| {
        dispatch!(workers.level, simd => split_axes(simd, &block[offset..], layout.step, [x, y, z]));
        // `&` and `|` keep this free of branches, so it vectorizes. NaN compares as false.
        let is_ordinary = |[x, y, z]: [f32; 3]| {
            let size = x.abs() + y.abs() + z.abs();
            (size > 0.0) & (size < FARTHEST) | x.is_nan() & y.is_nan() & z.is_nan()
        };
        let points = x.iter().zip(&*y).zip(&*z);
        if !dispatch!(workers.level, _ => points.fold(true, |all, ((&x, &y), &z)| all & is_ordinary([x, y, z])))
        {
            for ((x, y), z) in x.iter_mut().zip(y).zip(z) {
                [*x, *y, *z] = localize([*x, *y, *z].map(f64::from), [0.0; 3]);
            }
        }
    });
}

/// `bytes` begin at the first point's x.
#[inline(always)]
fn split_axes<S: Simd>(simd: S, bytes: &[u8], step: usize, [x, y, z]: [&mut [f32]; 3]) {
    #[inline(always)]
    fn read<const N: usize>(bytes: &[u8]) -> [f32; N] {
        std::array::from_fn(|axis| f32::from_le_bytes(bytes[..4 * N].as_chunks().0[axis]))
    }
    // Four floats are read at a time, which the last point may not have.
    let batches = (x.len() - usize::from(bytes.len() < (x.len() - 1) * step + 16)) / LANES;
    let vectors = (x.as_chunks_mut().0.iter_mut())
        .zip(y.as_chunks_mut().0)
        .zip(z.as_chunks_mut().0);
    for (batch, ((x, y), z)) in vectors.take(batches).enumerate() {
        let bytes = &bytes[batch * LANES * step..];
        let [a, b, c, _] = transpose_fours(
            simd,
            #[inline(always)]
            |lane| read(&bytes[lane * step..]),
        );
        (*x, *y, *z) = (a.to_array(), b.to_array(), c.to_array());
    }
    for point in batches * LANES..x.len() {
        [x[point], y[point], z[point]] = read(&bytes[point * step..]);
    }
}

fn decode_any(layout: Layout, origin: [f64; 3], scan: &mut Scan, read: impl Fn(&[u8]) -> [f64; 3]) {
    let (x, y, z) = (&mut scan.x[..], &mut scan.y[..], &mut scan.z[..]);
    layout.points().enumerate().for_each(|(index, point)| {
        [x[index], y[index], z[index]] = localize(read(point), origin);
    });
}

#[inline(always)]
fn is_measurement([x, y, z]: [f64; 3]) -> bool {
    x.is_finite() & y.is_finite() & z.is_finite() & ((x != 0.0) | (y != 0.0) | (z != 0.0))
}

#[inline(always)]
fn localize(point: [f64; 3], origin: [f64; 3]) -> [f32; 3] {
    let local = |axis: usize| ((point[axis] - origin[axis]) as f32).clamp(-FARTHEST, FARTHEST);
    if is_measurement(point) {
        [local(0), local(1), local(2)]
    } else {
        [f32::NAN; 3]
    }
}

/// The middle of the points if they plainly do not surround a sensor at zero, or else zero.
fn local_origin(layout: Layout, xyz: [&Field; 3]) -> [f64; 3] {
    let read = |point| xyz.map(|field| layout.value(point, field));
    let count = layout.cloud.len();
    // A prime stride meets every beam of an organized cloud.
    let mut glance: Vec<_> = (0..count.min(64))
        .map(|step| read(layout.point(step * 1_000_003 % count)))
        .filter(|&point| is_measurement(point))
        .collect();
    if glance.len() >= 8 && distant_middle(&mut glance, 2.0).is_none() {
        return [0.0; 3];
    }
    // Taken from all points, or from those whose bits say so, the answer does not depend on their order.
    let one_in = (count / MEDIAN_POINTS).next_power_of_two() as u64;
    let is_drawn = |point: [f64; 3]| {
        let mix = |hash: u64, value: &f64| {
            (hash.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        (point.iter().fold(0, mix) >> 40).is_multiple_of(one_in)
    };
    let mut points: Vec<_> = layout
        .points()
        .map(read)
        .filter(|&p| is_measurement(p) & is_drawn(p))
        .collect();
    // Above the ground, where a sensor would be.
    distant_middle(&mut points, 3.0).map_or([0.0; 3], |[x, y, z]| [x, y, z + 2.0])
}

/// Fails for map coordinates that have been through 32-bit floats, which leave steps of 6 cm and more.
fn refuse_rounded(layout: Layout, xyz: [&Field; 3], origin: [f64; 3]) -> Result<()> {
    const FAR: Range<f64> = 524_288.0..1e8;
    for (field, middle) in xyz
        .into_iter()
        .zip(origin)
        .filter(|(_, at)| FAR.contains(&at.abs()))
    {
        let values = layout.points().map(|point| layout.value(point, field));
        let mut values = values.filter(|value| value.is_finite());
        let (name, step) = (
            &field.name,
            (middle.abs() as f32).next_up() - middle.abs() as f32,
        );
        ensure!(
            values.any(|value| f64::from(value as f32) != value),
            "{name} is about {middle:.0}, as in UTM, where 32-bit floats have rounded it to steps of \
             {step} m. Save the source again with 64-bit coordinates, or shift it near zero first"
        );
    }
    Ok(())
}

/// The points' median, if it is more than `spreads` times their spread and 10 m from zero.
fn distant_middle(points: &mut [[f64; 3]], spreads: f64) -> Option<[f64; 3]> {
    let half = points.len().checked_sub(1)? / 2;
    let mut median_by = |key: &dyn Fn(&[f64; 3]) -> f64| {
        key(points
            .select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)))
            .1)
    };
    let middle = [0, 1, 2].map(|axis| median_by(&|point| point[axis]).round());
    let squared_distance = |p: &[f64; 3]| (0..3).map(|i| (p[i] - middle[i]).powi(2)).sum::<f64>();
    let spread = median_by(&squared_distance).sqrt();
    (squared_distance(&[0.0; 3]).sqrt() > spreads * spread + 10.0).then_some(middle)
}
