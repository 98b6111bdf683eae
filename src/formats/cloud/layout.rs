//! Checks that a cloud's bytes are where its description says, and reads them.

use super::{Cloud, Datatype, Described, Field};
use crate::robot::sweep::MAX_POINTS;
use anyhow::{Context, Result, ensure};

pub const MAX_BYTES: u64 = 16 << 30;
const MAX_FIELDS: usize = 1024;

/// A cloud in which every field of every point lies inside the data.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub cloud: &'a Cloud,
    data: &'a [u8],
    /// Bytes per point.
    pub step: usize,
    /// Bytes of points in a run, and from one run to the next.
    run: usize,
    stride: usize,
}

impl<'a> Layout<'a> {
    pub fn check(cloud: &'a Cloud) -> Result<Self> {
        Self::over(cloud, &cloud.data)
    }

    /// Of a cloud that was made here, or has been decoded.
    pub fn of(sound: &'a impl Described) -> Self {
        let (cloud, data) = sound.parts();
        Self::over(cloud, data).expect("the cloud is sound")
    }

    /// With `data` in place of the cloud's own.
    pub fn over(cloud: &'a Cloud, data: &'a [u8]) -> Result<Self> {
        let Cloud { width, height, .. } = *cloud;
        let (step, size) = (cloud.point_step as usize, data.len());
        ensure!(
            cloud.len() <= MAX_POINTS,
            "the cloud has {width} x {height} points; the limit is {MAX_POINTS}"
        );
        ensure!(
            size as u64 <= MAX_BYTES,
            "the cloud has {size} bytes; the limit is {MAX_BYTES}"
        );
        ensure!(
            cloud.fields.len() <= MAX_FIELDS,
            "the cloud has {} fields; the limit is {MAX_FIELDS}",
            cloud.fields.len()
        );
        if cloud.is_empty() {
            return Ok(Self {
                cloud,
                data,
                step: step.max(1),
                run: 0,
                stride: 1,
            });
        }
        ensure!(step > 0, "the cloud's point_step is 0");
        for field in &cloud.fields {
            ensure!(
                field.bytes().end <= step,
                "field `{:.40}` ends at byte {}, past the point_step of {step}",
                field.name,
                field.bytes().end
            );
        }
        // Data of exactly the points' size has no padding, whatever a careless row_step says.
        let (row, rows) = (width as usize * step, height as usize);
        if size == row * rows {
            return Ok(Self {
                cloud,
                data,
                step,
                run: size,
                stride: size,
            });
        }
        let stride = cloud.row_step as usize;
        ensure!(
            stride >= row && (stride * (rows - 1) + row..=stride * rows).contains(&size),
            "the cloud has {size} bytes of data, which does not fit {width} x {height} points \
             with a point_step of {step} and a row_step of {stride}"
        );
        Ok(Self {
            cloud,
            data,
            step,
            run: row,
            stride,
        })
    }

    /// Stretches of points with no row padding between them.
    pub fn runs(self) -> impl Iterator<Item = &'a [u8]> {
        let runs = self.data.chunks(self.stride);
        let count = if self.run == 0 { 0 } else { usize::MAX };
        runs.take(count).map(move |run| &run[..self.run])
    }

    pub fn points(self) -> impl Iterator<Item = &'a [u8]> {
        self.runs().flat_map(move |run| run.chunks_exact(self.step))
    }

    pub fn point(self, index: usize) -> &'a [u8] {
        let byte = index * self.step;
        &self.data[byte / self.run * self.stride + byte % self.run..][..self.step]
    }

    pub fn require(self, name: &str) -> Result<&'a Field> {
        self.cloud.field(name).with_context(|| {
            let names: Vec<_> = self.cloud.fields.iter().map(|f| f.name.as_str()).collect();
            format!(
                "the cloud has no field `{name}`; it has [{:.200}]",
                names.join(", ")
            )
        })
    }

    /// The field's first value in one point.
    #[inline(always)]
    pub fn value(self, point: &[u8], field: &Field) -> f64 {
        read_value(
            &point[field.offset as usize..],
            field.datatype,
            self.cloud.is_bigendian,
        )
    }

    /// Appends `convert` of the field's value in every point.
    pub fn read_into<T>(self, field: &Field, values: &mut Vec<T>, convert: impl Fn(f64) -> T) {
        let offset = field.offset as usize;
        for run in self.runs() {
            let points = run.chunks_exact(self.step);
            // The types that drivers use get a loop of their own, with no branch in it.
            macro_rules! extend {
                ($datatype:expr, $big:expr) => {
                    values
                        .extend(points.map(|p| convert(read_value(&p[offset..], $datatype, $big))))
                };
            }
            match (field.datatype, self.cloud.is_bigendian) {
                (Datatype::F32, false) => extend!(Datatype::F32, false),
                (Datatype::F64, false) => extend!(Datatype::F64, false),
                (Datatype::U32, false) => extend!(Datatype::U32, false),
                (datatype, big) => extend!(datatype, big),
            }
        }
    }
}

#[inline(always)]
pub fn read_value(bytes: &[u8], datatype: Datatype, big_endian: bool) -> f64 {
    macro_rules! number {
        ($type:ty) => {{
            let bytes = *bytes.first_chunk().expect("the layout was checked");
            if big_endian {
                <$type>::from_be_bytes(bytes)
            } else {
                <$type>::from_le_bytes(bytes)
            }
        }};
    }
    match datatype {
        Datatype::I8 => number!(i8).into(),
        Datatype::U8 => number!(u8).into(),
        Datatype::I16 => number!(i16).into(),
        Datatype::U16 => number!(u16).into(),
        Datatype::I32 => number!(i32).into(),
        Datatype::U32 => number!(u32).into(),
        Datatype::F32 => number!(f32).into(),
        Datatype::F64 => number!(f64),
        Datatype::I64 => number!(i64) as f64,
        Datatype::U64 => number!(u64) as f64,
    }
}
