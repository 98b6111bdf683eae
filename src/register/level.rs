//! Moves a scan's points: upright, and to where they were at one instant.

use super::{Isometry, Rotation, Vector};
use crate::{cloud::PointTimes, scan::Scan};
use fearless_simd::{Level, dispatch};

/// Poses per sweep. At 15 m/s and 10 Hz, a point is at most 3 mm from the nearest.
const KNOTS: usize = 256;

/// The rotation that takes `up` to z and leaves x heading the way it did.
pub fn leveling(up: &Vector) -> Rotation {
    let roll = if up.yz().norm() > 1e-9 {
        up.y.atan2(up.z)
    } else {
        0.0
    };
    Rotation::from_euler_angles(roll, (-up.x).atan2(up.yz().norm()), 0.0)
}

/// Applies one transform to every point.
pub fn level(scan: &mut Scan, transform: &Isometry) {
    let is_identity =
        transform.rotation.angle() < 1e-7 && transform.translation.vector.norm() < 1e-7;
    if !is_identity {
        let columns = columns(transform);
        dispatch!(Level::new(), _simd => transform_all(scan, columns));
    }
}

#[inline(always)]
fn transform_all(scan: &mut Scan, columns: [[f32; 4]; 4]) {
    for ((x, y), z) in scan.x.iter_mut().zip(&mut scan.y).zip(&mut scan.z) {
        [*x, *y, *z, _] = apply(&columns, [*x, *y, *z]);
    }
}

/// Applies to each point the transform of its own time, in seconds from the stamp.
pub fn deskew(scan: &mut Scan, times: &PointTimes, transform: impl Fn(f64) -> Isometry) {
    let step = (times.last - times.first) / KNOTS as f32;
    let knots: [_; KNOTS] = std::array::from_fn(|knot| {
        columns(&transform(
            (times.first + (knot as f32 + 0.5) * step).into(),
        ))
    });
    let (first, rate) = (times.first, step.recip());
    let points = scan.x.iter_mut().zip(&mut scan.y).zip(&mut scan.z);
    for (((x, y), z), offset) in points.zip(&times.offsets) {
        // The cast saturates, and there are as many knots as a byte has values.
        let knot = usize::from(((offset - first) * rate) as u8);
        [*x, *y, *z, _] = apply(&knots[knot], [*x, *y, *z]);
    }
}

fn columns(transform: &Isometry) -> [[f32; 4]; 4] {
    transform.to_homogeneous().cast().into()
}

#[inline(always)]
fn apply([a, b, c, shift]: &[[f32; 4]; 4], [x, y, z]: [f32; 3]) -> [f32; 4] {
    std::array::from_fn(|axis| a[axis] * x + b[axis] * y + c[axis] * z + shift[axis])
}
