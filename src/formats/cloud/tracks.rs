//! Objects as points, for those without `vision_msgs`.

use super::{Cloud, Datatype};
use crate::robot::objects::Object;

/// Beyond this many meters, as in UTM, `f32` is coarser than a millimeter.
const NEAR: f64 = 16e3;

impl Cloud {
    /// One point for each object, in the middle of its box.
    pub(crate) fn of_objects(objects: &[Object]) -> Self {
        let is_far = objects
            .iter()
            .flat_map(Object::center)
            .any(|it| it.abs() > NEAR);
        let place =
            ["x", "y", "z"].map(|name| (name, if is_far { Datatype::F64 } else { Datatype::F32 }));
        let numbers = ["id", "label"].map(|name| (name, Datatype::U32));
        let measures = [
            "score", "length", "width", "height", "yaw", "vx", "vy", "vz",
        ]
        .map(|name| (name, Datatype::F32));
        let mut data = Vec::new();
        for object in objects {
            for coordinate in object.center() {
                match is_far {
                    true => data.extend(coordinate.to_le_bytes()),
                    false => data.extend((coordinate as f32).to_le_bytes()),
                }
            }
            data.extend(
                [object.id, object.label.into()]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
            );
            let measures = [
                &[object.score.into()][..],
                &object.size,
                &[object.yaw()],
                &object.velocity,
            ]
            .concat();
            data.extend(
                measures
                    .into_iter()
                    .flat_map(|it| (it as f32).to_le_bytes()),
            );
        }
        Self {
            is_dense: true,
            ..Self::packed(&[&place[..], &numbers, &measures].concat(), data)
        }
    }
}
