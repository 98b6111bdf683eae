//! KITTI's `.bin`: x, y, z and intensity as little-endian floats, without a header.

use super::{CloudFile, Style, table};
use crate::formats::cloud::{Cloud, Datatype};
use crate::formats::messages::{
    Encoding, Kind, Message, {self},
};
use crate::robot::sweep::MAX_POINTS;
use anyhow::{Result, ensure};
use std::io::Read;

/// The last is in nuScenes' files only.
const COLUMNS: [&str; 5] = ["x", "y", "z", "intensity", "ring"];
/// The most that a coordinate may move, in meters, when it becomes a 32-bit float.
const TOLERANCE: f64 = 1e-4;

pub fn read(input: impl Read, size: u64) -> Result<CloudFile> {
    ensure!(
        size / 16 <= MAX_POINTS as u64,
        "it holds {} points, and the limit is {MAX_POINTS}",
        size / 16
    );
    let data = table::read_bytes(input, size)?;
    // Tools also give this extension to one serialized PointCloud2, which no scan could pass for.
    let cloud = match messages::decode(Kind::PointCloud2, Encoding::Cdr, &data) {
        Ok(Message::Cloud(cloud)) if cloud.field("x").is_some() => cloud,
        _ => floats(data)?,
    };
    let style = Style::default();
    Ok(CloudFile { cloud, style })
}

fn floats(data: Vec<u8>) -> Result<Cloud> {
    let columns = if has_rings(&data) { 5 } else { 4 };
    ensure!(
        data.len().is_multiple_of(4 * columns),
        "it is cut off or not a KITTI scan: {} bytes are no whole number of points of 16 bytes \
         (x, y, z and intensity as 32-bit floats)",
        data.len()
    );
    let fields = COLUMNS.map(|name| (name, Datatype::F32));
    Ok(Cloud::packed(&fields[..columns], data))
}

/// Whether every fifth value, and not every value, is a beam's number. In a file of four columns,
/// every fifth value goes through all the coordinates.
fn has_rings(data: &[u8]) -> bool {
    let (points, rest) = data.as_chunks::<20>();
    let column = |index| (points.iter()).map(move |p| f32::from_le_bytes(p.as_chunks().0[index]));
    rest.is_empty()
        && points.len() > 4
        && column(4).all(|value| f32::from(value as u8) == value)
        && column(0).any(|value| value.fract() != 0.0)
}

pub fn encode(cloud: &Cloud) -> Result<Vec<u8>> {
    let mut points = vec![[[0; 4]; 4]; cloud.len()];
    for (index, name) in COLUMNS[..4].iter().enumerate() {
        let is_it = |field: &str| field.to_lowercase().trim_start_matches("scalar_") == *name;
        let Some(field) = cloud.fields.iter().find(|field| is_it(&field.name)) else {
            ensure!(*name == "intensity", "the cloud has no field `{name}`");
            continue;
        };
        for (point, value) in points.iter_mut().zip(cloud.column(&field.name)?) {
            let is_lossy = (f64::from(value as f32) - value).abs() > TOLERANCE;
            ensure!(
                !is_lossy || *name == "intensity",
                "a .bin file's 32-bit floats cannot hold {name} = {value}; write .pcd or .ply"
            );
            point[index] = (value as f32).to_le_bytes();
        }
    }
    Ok(points.into_flattened().into_flattened())
}
