//! KITTI's `.bin`: x, y, z and intensity as little-endian floats, without a header.

mod columns;
mod misfit;

use super::{CloudFile, Style, table};
use crate::formats::cloud::{Cloud, Datatype, MAX_BYTES};
use crate::formats::messages::{self, Encoding, Kind, Message};
use crate::robot::sweep::MAX_POINTS;
use anyhow::{Result, bail, ensure};
pub use columns::Columns;
use std::io::Read;

/// The last is in nuScenes' files only.
const COLUMNS: [&str; 5] = ["x", "y", "z", "intensity", "ring"];
/// The most that a coordinate may move, in meters, when it becomes a 32-bit float.
const TOLERANCE: f64 = 1e-4;
const ADVICE: &str = "Name a point's values with --bin-fields, as in x,y,z or x:f64,y:f64,z:f64";

/// Without `columns`, the file must be of a known kind.
pub fn read(input: impl Read, size: u64, columns: Option<&Columns>) -> Result<CloudFile> {
    let points = size / columns.map_or(16, Columns::point_bytes) as u64;
    ensure!(
        points <= MAX_POINTS as u64,
        "it holds {points} points, and the limit is {MAX_POINTS}"
    );
    ensure!(size <= MAX_BYTES, "it is larger than 16 GiB");
    let data = table::read_bytes(input, size)?;
    ensure!(
        !data.starts_with(b"CCB2"),
        "it is in CloudCompare's own format; save it from there as PLY or PCD"
    );
    // Tools also give this extension to one serialized PointCloud2, which no scan could pass for.
    let cloud = match (
        messages::decode(Kind::PointCloud2, Encoding::Cdr, &data),
        columns,
    ) {
        (Ok(Message::Cloud(cloud)), _) if cloud.field("x").is_some() => cloud,
        (_, Some(columns)) => columns.cloud(data)?,
        (_, None) => floats(data)?,
    };
    let style = Style::default();
    Ok(CloudFile { cloud, style })
}

fn floats(data: Vec<u8>) -> Result<Cloud> {
    let fields = COLUMNS.map(|name| (name, Datatype::F32));
    if has_rings(&data) {
        return Ok(Cloud::packed(&fields, data));
    }
    if let Some(content) = misfit::find(&data) {
        bail!(
            "it seems to hold {content}, not KITTI's x, y, z and intensity as 32-bit floats. {ADVICE}"
        );
    }
    ensure!(
        data.len().is_multiple_of(16),
        "it is cut off or not a KITTI scan: {} bytes are no whole number of points of 16 bytes \
         (x, y, z and intensity as 32-bit floats). {ADVICE}",
        data.len()
    );
    Ok(Cloud::packed(&fields[..4], data))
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
