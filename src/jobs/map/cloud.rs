//! A map's points as a labeled cloud.

use crate::formats::cloud::{Cloud, Datatype, Layout};
use crate::jobs::outputs::palette;
use crate::method::classes::Classes;
use crate::robot::map::Cells;

/// Up to this many meters from the origin, `f32` is finer than a quarter of a millimeter.
const NEAR: f64 = 4096.0;
const BATCH: usize = 1 << 14;

/// Also returns the labels. Coordinates have 32 bits where that is exact enough, as most viewers want.
pub fn assemble(cells: &Cells, classes: &Classes, keeps_moving: bool) -> (Cloud, Vec<u8>) {
    let is_near = cells.extent() < NEAR;
    let coordinate = if is_near {
        Datatype::F32
    } else {
        Datatype::F64
    };
    let fields = [
        ("x", coordinate),
        ("y", coordinate),
        ("z", coordinate),
        ("intensity", Datatype::F32),
    ];
    let fields = &fields[..3 + usize::from(cells.has_intensity)];
    let mut cloud = Cloud::packed(fields, Vec::new()).labeled_outline();
    let (mut labels, palette) = (Vec::new(), palette(classes));
    let mut points = cells
        .points()
        .filter(|point| keeps_moving || !point.has_moved)
        .peekable();
    while points.peek().is_some() {
        let (mut data, mut confidences, start) = (
            Vec::with_capacity(28 * BATCH),
            Vec::with_capacity(BATCH),
            labels.len(),
        );
        for point in points.by_ref().take(BATCH) {
            match is_near {
                true => data.extend(
                    point
                        .place
                        .map(|it| (it as f32).to_le_bytes())
                        .as_flattened(),
                ),
                false => data.extend(point.place.map(f64::to_le_bytes).as_flattened()),
            }
            if cells.has_intensity {
                data.extend(point.intensity.to_le_bytes());
            }
            labels.push(point.label);
            confidences.push(point.confidence);
        }
        let end = cloud.data.len();
        Layout::of(&Cloud::packed(fields, data)).write_labeled(
            (&labels[start..], &confidences),
            &palette,
            |_| true,
            &mut cloud.data,
            end,
        );
    }
    cloud.make_dense_row(cloud.data.len());
    (cloud, labels)
}
