//! What follows the header in the lidars' own messages.

use super::reader::Reader;
use crate::formats::cloud::{Cloud, Datatype};
use crate::formats::velodyne::{MAX_PACKETS, Packet};
use crate::robot::stamp::Header;
use crate::robot::sweep::MAX_MESSAGE_POINTS;
use anyhow::{Result, ensure};

pub fn packets<'a>(reader: &mut Reader<'a>) -> Result<Vec<Packet<'a>>> {
    reader.sequence("packets", MAX_PACKETS as u32, |reader| {
        Ok(Packet {
            stamp: reader.time()?,
            bytes: reader.bytes()?,
        })
    })
}

/// With the fields of the driver's own clouds, but `time` in seconds from the stamp.
pub fn livox(header: Header, reader: &mut Reader, mut data: Vec<u8>) -> Result<Cloud> {
    // The stamp is the same instant, the first point's.
    let _time_base = reader.u64()?;
    let _count = reader.u32()?;
    let _lidar_and_reserved = reader.bytes::<4>()?;
    let count = reader.u32()? as usize;
    ensure!(
        count <= MAX_MESSAGE_POINTS,
        "it has {count} points; the limit is {MAX_MESSAGE_POINTS}"
    );
    data.clear();
    for _ in 0..count {
        let seconds = reader.u32()? as f32 * 1e-9;
        for _ in 0..3 {
            data.extend(reader.u32()?.to_le_bytes());
        }
        let &[reflectivity, tag, line] = reader.bytes()?;
        data.extend(f32::from(reflectivity).to_le_bytes());
        data.extend([tag, line]);
        data.extend(seconds.to_le_bytes());
    }
    let datatype = |name| {
        if matches!(name, "tag" | "line") {
            Datatype::U8
        } else {
            Datatype::F32
        }
    };
    let fields =
        ["x", "y", "z", "intensity", "tag", "line", "time"].map(|name| (name, datatype(name)));
    Ok(Cloud {
        header,
        ..Cloud::packed(&fields, data)
    })
}
