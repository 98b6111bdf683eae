//! Rigid transforms of a scan's points.

use super::{Isometry, Rotation, Vector};
use crate::method::scan::Scan;
use crate::method::simd;
use fearless_simd::dispatch;

/// A transform's matrix.
pub type Columns = [[f32; 4]; 4];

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
        dispatch!(simd::level(), _simd => apply_to_all(&columns, [&mut scan.x, &mut scan.y, &mut scan.z]));
    }
}

#[inline(always)]
pub fn apply_to_all(columns: &Columns, [x, y, z]: [&mut [f32]; 3]) {
    let columns = *columns;
    for ((x, y), z) in x.iter_mut().zip(y).zip(z) {
        [*x, *y, *z, _] = apply(&columns, [*x, *y, *z]);
    }
}

pub fn columns(transform: &Isometry) -> Columns {
    transform.to_homogeneous().cast().into()
}

#[inline(always)]
pub fn apply([a, b, c, shift]: &Columns, [x, y, z]: [f32; 3]) -> [f32; 4] {
    std::array::from_fn(|axis| a[axis] * x + b[axis] * y + c[axis] * z + shift[axis])
}
