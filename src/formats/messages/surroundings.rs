//! Objects and the grid as little-endian CDR. Each function replaces what its buffer held.

use super::encode::Writer;
use crate::method::classes::Classes;
use crate::robot::grid::Grid;
use crate::robot::objects::Object;
use crate::robot::stamp::{Header, Stamp};

pub const DETECTIONS: &str = "vision_msgs/msg/Detection3DArray";
pub const MARKERS: &str = "visualization_msgs/msg/MarkerArray";
pub const OCCUPANCY_GRID: &str = "nav_msgs/msg/OccupancyGrid";

pub fn encode_detections(
    header: &Header,
    objects: &[Object],
    classes: &Classes,
    buffer: &mut Vec<u8>,
) {
    let mut writer = Writer::new(buffer);
    writer.header(header);
    writer.u32s(&[objects.len() as u32]);
    for object in objects {
        writer.header(header);
        // One hypothesis, with a covariance of zeros.
        writer.u32s(&[1]);
        writer.string(classes.name(object.label));
        writer.f64s(&[object.score.into()]);
        writer.pose(&object.pose);
        writer.f64s(&[0.0; 36]);

        writer.pose(&object.pose);
        writer.f64s(&object.size);
        writer.string(&object.id.to_string());
    }
}

pub fn encode_grid(header: &Header, grid: &Grid, buffer: &mut Vec<u8>) {
    let mut writer = Writer::new(buffer);
    writer.header(header);
    writer.time(header.stamp);
    writer.f32s(&[grid.resolution as f32]);
    writer.u32s(&[grid.side as u32; 2]);
    writer.pose(&grid.origin);
    writer.u32s(&[grid.cells.len() as u32]);
    writer.bytes(bytemuck::cast_slice(&grid.cells));
}

/// The fields of a `Marker` that are used.
#[derive(Clone, Default)]
struct Marker {
    namespace: &'static str,
    id: u32,
    shape: u32,
    action: u32,
    position: [f64; 3],
    scale: [f64; 3],
    color: [f32; 4],
    /// Counted from `position`, as rviz draws them in `f32`.
    points: Vec<[f64; 3]>,
    text: String,
}

/// Each object's box, its id, and an arrow to where it will be in a second.
pub fn encode_markers(
    header: &Header,
    objects: &[Object],
    classes: &Classes,
    buffer: &mut Vec<u8>,
) {
    const ARROW: u32 = 0;
    const LINE_LIST: u32 = 5;
    const TEXT_VIEW_FACING: u32 = 9;
    const DELETE_ALL: u32 = 3;
    let mut markers = vec![Marker {
        action: DELETE_ALL,
        ..Marker::default()
    }];
    for object in objects {
        let [red, green, blue] = classes.color(object.label).map(|it| f32::from(it) / 255.0);
        let position @ [x, y, z] = object.center();
        let plain = Marker {
            id: object.id,
            position,
            color: [red, green, blue, if object.is_seen { 1.0 } else { 0.4 }],
            ..Marker::default()
        };
        let ends = object
            .edges()
            .flatten()
            .map(|end| [0, 1, 2].map(|axis| end[axis] - position[axis]));
        markers.push(Marker {
            namespace: "boxes",
            shape: LINE_LIST,
            scale: [0.05, 0.0, 0.0],
            points: ends.collect(),
            ..plain.clone()
        });
        let [dx, dy, dz] = [0, 1, 2].map(|row| object.pose[row][2] * (object.size[2] / 2.0 + 0.4));
        markers.push(Marker {
            namespace: "ids",
            shape: TEXT_VIEW_FACING,
            position: [x + dx, y + dy, z + dz],
            scale: [0.0, 0.0, 0.6],
            text: object.id.to_string(),
            ..plain.clone()
        });
        if object.velocity != [0.0; 3] {
            markers.push(Marker {
                namespace: "velocities",
                shape: ARROW,
                scale: [0.1, 0.25, 0.0],
                points: vec![[0.0; 3], object.velocity],
                ..plain
            });
        }
    }
    let mut writer = Writer::new(buffer);
    writer.u32s(&[markers.len() as u32]);
    markers
        .iter()
        .for_each(|marker| marker.write(header, &mut writer));
}

impl Marker {
    fn write(&self, header: &Header, writer: &mut Writer) {
        const FOREVER: Stamp = 0;
        writer.header(header);
        writer.string(self.namespace);
        writer.u32s(&[self.id, self.shape, self.action]);
        writer.f64s(&self.position);
        writer.f64s(&[0.0, 0.0, 0.0, 1.0]);
        writer.f64s(&self.scale);
        writer.f32s(&self.color);
        writer.time(FOREVER);
        // It is not locked to its frame.
        writer.bytes(&[0]);
        writer.u32s(&[self.points.len() as u32]);
        self.points.iter().for_each(|point| writer.f64s(point));
        // No colors, texture or coordinates in that.
        writer.u32s(&[0]);
        writer.string("");
        writer.header(&Header::default());
        writer.string("");
        writer.u32s(&[0, 0]);
        writer.string(&self.text);
        // No mesh.
        writer.string("");
        writer.string("");
        writer.u32s(&[0]);
        writer.bytes(&[0]);
    }
}
