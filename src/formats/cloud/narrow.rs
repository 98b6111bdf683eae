//! rviz and Nav2 read x, y and z as 32-bit floats, whatever a cloud says of them.

use super::{Cloud, Datatype, Field, Layout};

const AXES: [&str; 3] = ["x", "y", "z"];

impl Layout<'_> {
    /// The same points with coordinates of that type, unless they have it.
    pub(crate) fn with_f32_coordinates(self) -> Option<Cloud> {
        let cloud = self.cloud;
        let axes: Vec<&Field> = AXES.iter().filter_map(|name| cloud.field(name)).collect();
        if axes.iter().all(|axis| axis.datatype == Datatype::F32) {
            return None;
        }
        let mut narrow = Cloud::packed(&AXES.map(|name| (name, Datatype::F32)), Vec::new());
        let others = cloud.fields.iter().filter(|field| !axes.contains(field));
        // The other fields move as one, by whole steps of their alignment.
        let first = others.clone().map(|field| field.bytes().start).min();
        let end = others.clone().map(|field| field.bytes().end).max();
        let rest = first.unwrap_or(0) / 8 * 8..end.unwrap_or(0).min(self.step);
        narrow.fields.extend(others.map(|field| Field {
            offset: (field.offset - rest.start as u32).saturating_add(16),
            ..field.clone()
        }));
        for point in self.points() {
            for axis in &axes {
                let value = self.value(point, axis) as f32;
                narrow.data.extend(match cloud.is_bigendian {
                    true => value.to_be_bytes(),
                    false => value.to_le_bytes(),
                });
            }
            narrow
                .data
                .extend([0; 4].iter().chain(&point[rest.clone()]));
        }
        let point_step = 16 + rest.len() as u32;
        Some(Cloud {
            header: cloud.header.clone(),
            fields: narrow.fields,
            point_step,
            row_step: cloud.width.saturating_mul(point_step),
            data: narrow.data,
            ..*cloud
        })
    }
}
