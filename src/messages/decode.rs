//! Bytes to messages. Any bytes are safe: time and memory are linear in their number.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Context, Result, bail};

use super::reader::Reader;
use super::{Encoding, Kind, Message, NANOSECONDS};
use crate::cloud::{Cloud, Datatype, Field, Header};
use crate::register::{Pose, Transform};

const MAX_FIELDS: u32 = 1024;
const MAX_TRANSFORMS: u32 = 65_536;

/// The first entry of a covariance in `sensor_msgs/Imu` when its quantity is not measured.
const NOT_MEASURED: f64 = -1.0;

pub fn decode(kind: Kind, encoding: Encoding, bytes: &[u8]) -> Result<Message> {
    decode_any(kind, encoding, bytes.into())
}

/// As [`decode`], but a cloud keeps the buffer for its points, which saves an allocation.
pub fn decode_owned(kind: Kind, encoding: Encoding, bytes: Vec<u8>) -> Result<Message> {
    decode_any(kind, encoding, bytes.into())
}

fn decode_any(kind: Kind, encoding: Encoding, bytes: Cow<[u8]>) -> Result<Message> {
    message(kind, encoding, bytes).with_context(|| format!("malformed {}", kind.type_name()))
}

fn message(kind: Kind, encoding: Encoding, bytes: Cow<[u8]>) -> Result<Message> {
    let reader = &mut Reader::new(encoding, &bytes)?;
    Ok(match kind {
        Kind::PointCloud2 => {
            let (cloud, points) = cloud(reader)?;
            let data = cut(bytes, points);
            Message::Cloud(Cloud { data, ..cloud })
        }
        Kind::TfMessage => {
            Message::Transforms(reader.sequence("transforms", MAX_TRANSFORMS, transform)?)
        }
        _ => Message::Pose(pose(kind, reader)?),
    })
}

fn cut(bytes: Cow<[u8]>, range: Range<usize>) -> Vec<u8> {
    match bytes {
        Cow::Borrowed(bytes) => bytes[range].to_vec(),
        Cow::Owned(mut bytes) => {
            bytes.truncate(range.end);
            bytes.drain(..range.start);
            bytes
        }
    }
}

fn header(reader: &mut Reader) -> Result<Header> {
    let seconds = match reader.encoding {
        Encoding::Cdr => i64::from(reader.u32()?.cast_signed()),
        Encoding::Ros1 => {
            let _sequence_number = reader.u32()?;
            i64::from(reader.u32()?)
        }
    };
    Ok(Header {
        stamp: seconds * NANOSECONDS + i64::from(reader.u32()?),
        frame_id: reader.string()?,
    })
}

/// A cloud without its points, and where they lie.
fn cloud(reader: &mut Reader) -> Result<(Cloud, Range<usize>)> {
    let mut cloud = Cloud {
        header: header(reader)?,
        height: reader.u32()?,
        width: reader.u32()?,
        fields: reader.sequence("fields", MAX_FIELDS, field)?,
        is_bigendian: reader.u8()? != 0,
        point_step: reader.u32()?,
        row_step: reader.u32()?,
        ..Cloud::default()
    };
    let points = reader.byte_array()?;
    cloud.is_dense = reader.u8()? != 0;
    Ok((cloud, points))
}

fn field(reader: &mut Reader) -> Result<Field> {
    let (name, offset) = (reader.string()?, reader.u32()?);
    let datatype = match reader.u8()? {
        1 => Datatype::I8,
        // 11 is BOOL, a byte that older releases have no name for.
        2 | 11 => Datatype::U8,
        3 => Datatype::I16,
        4 => Datatype::U16,
        5 => Datatype::I32,
        6 => Datatype::U32,
        7 => Datatype::F32,
        8 => Datatype::F64,
        9 => Datatype::I64,
        10 => Datatype::U64,
        unknown => bail!("field {name:?} has the unknown datatype {unknown}"),
    };
    Ok(Field {
        name,
        offset,
        datatype,
        count: reader.u32()?,
    })
}

fn pose(kind: Kind, reader: &mut Reader) -> Result<Pose> {
    let has_position = !matches!(kind, Kind::Imu | Kind::QuaternionStamped);
    let mut pose = Pose {
        header: header(reader)?,
        child_frame: (kind == Kind::Odometry)
            .then(|| reader.string())
            .transpose()?,
        position: has_position.then(|| reader.f64s()).transpose()?,
        orientation: reader.f64s()?,
        orientation_valid: true,
        acceleration: None,
    };
    if kind == Kind::Imu {
        pose.orientation_valid = reader.f64s::<9>()?[0] != NOT_MEASURED;
        let _angular_velocity_and_covariance = reader.f64s::<12>()?;
        let acceleration = reader.f64s()?;
        pose.acceleration = (reader.f64s::<9>()?[0] != NOT_MEASURED).then_some(acceleration);
    }
    Ok(pose)
}

fn transform(reader: &mut Reader) -> Result<Transform> {
    Ok(Transform {
        header: header(reader)?,
        child_frame: reader.string()?,
        translation: reader.f64s()?,
        rotation: reader.f64s()?,
    })
}
