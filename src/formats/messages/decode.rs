//! Bytes to messages. Any bytes are safe: time and memory are linear in their number.

use super::reader::Reader;
use super::{Encoding, Kind, Message, raw};
use crate::formats::cloud::{Cloud, Datatype, Described, Field};
use crate::formats::velodyne::{self, Calibration};
use crate::robot::pose::{Pose, Transform};
use crate::robot::stamp::Header;
use crate::robot::sweep::MAX_MESSAGE_POINTS;
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;

const MAX_FIELDS: u32 = 1024;
const MAX_TRANSFORMS: u32 = 65_536;

/// The first entry of a covariance in `sensor_msgs/Imu` when its quantity is not measured.
const NOT_MEASURED: f64 = -1.0;

pub fn decode(kind: Kind, encoding: Encoding, bytes: &[u8]) -> Result<Message> {
    decode_into(kind, encoding, bytes, None, Vec::new())
}

/// As [`decode`], but a cloud's points are copied into `buffer`, which saves an allocation.
/// `calibration` is for a Velodyne's packets.
pub fn decode_into(
    kind: Kind,
    encoding: Encoding,
    bytes: &[u8],
    calibration: Option<&Calibration>,
    mut buffer: Vec<u8>,
) -> Result<Message> {
    let reader = Reader::new(encoding, bytes);
    if kind == Kind::VelodyneScan {
        let read = |mut reader| Ok((header(&mut reader)?, raw::packets(&mut reader)?));
        let (header, packets) = reader.and_then(read).with_context(|| malformed(kind))?;
        return velodyne::unpack(header, &packets, calibration, buffer).map(Message::Cloud);
    }
    let read = |mut reader: Reader| match kind {
        Kind::PointCloud2 => {
            let (outline, points) = cloud(&mut reader)?;
            bytes[points].clone_into(&mut buffer);
            Ok(Message::Cloud(Cloud {
                data: buffer,
                ..outline
            }))
        }
        Kind::LivoxScan => {
            raw::livox(header(&mut reader)?, &mut reader, buffer).map(Message::Cloud)
        }
        Kind::TfMessage => {
            (reader.sequence("transforms", MAX_TRANSFORMS, transform)).map(Message::Transforms)
        }
        _ => pose(kind, &mut reader).map(Message::Pose),
    };
    reader.and_then(read).with_context(|| malformed(kind))
}

/// A `PointCloud2` whose points stay where they are in the message.
pub struct CloudInPlace {
    pub outline: Cloud,
    message: Vec<u8>,
    points: Range<usize>,
}

impl CloudInPlace {
    pub fn decode(encoding: Encoding, message: Vec<u8>) -> Result<Self> {
        let read = Reader::new(encoding, &message).and_then(|mut reader| cloud(&mut reader));
        let (outline, points) = read.with_context(|| malformed(Kind::PointCloud2))?;
        Ok(Self {
            outline,
            message,
            points,
        })
    }
}

impl Described for CloudInPlace {
    fn parts(&self) -> (&Cloud, &[u8]) {
        (&self.outline, &self.message[self.points.clone()])
    }
}

/// The header of any message that has one.
pub fn decode_header(encoding: Encoding, bytes: &[u8]) -> Result<Header> {
    header(&mut Reader::new(encoding, bytes)?)
}

fn malformed(kind: Kind) -> String {
    format!("malformed {}", kind.type_name())
}

fn header(reader: &mut Reader) -> Result<Header> {
    if reader.encoding == Encoding::Ros1 {
        let _sequence_number = reader.u32()?;
    }
    Ok(Header {
        stamp: reader.time()?,
        frame_id: reader.string()?,
    })
}

/// All of a cloud but its points, and where those lie.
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
    let Cloud { width, height, .. } = cloud;
    ensure!(
        cloud.len() <= MAX_MESSAGE_POINTS,
        "the cloud has {width} x {height} points; the limit is {MAX_MESSAGE_POINTS}"
    );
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
    if matches!(kind, Kind::Odometry | Kind::PoseWithCovarianceStamped) {
        let covariance = reader.f64s::<36>()?;
        let [x, roll, pitch] = [0, 3, 4].map(|axis| covariance[7 * axis]);
        // A first entry of -1 speaks for the whole pose, unless roll has a variance of its own.
        pose.orientation_valid =
            ![roll, pitch].contains(&NOT_MEASURED) && (x != NOT_MEASURED || roll > 0.0);
        if x == NOT_MEASURED && pose.orientation_valid {
            pose.position = None;
            pose.child_frame.get_or_insert_default();
        }
    }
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
