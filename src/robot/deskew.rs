//! Moves a scan's points to where they were at one instant.

use super::sweep::PointTimes;
use crate::method::level::Isometry;
use crate::method::level::transform::{Columns, apply, apply_to_all, columns};
use crate::method::scan::Scan;
use crate::method::simd;
use fearless_simd::dispatch;

/// Poses per sweep. At 15 m/s and 10 Hz, a point is at most 3 mm from the nearest.
const KNOTS: usize = 256;

/// Applies to each point the transform of its own time, in seconds from the stamp.
pub fn deskew(scan: &mut Scan, times: &PointTimes, transform: impl Fn(f64) -> Isometry) {
    let step = (times.last - times.first) / KNOTS as f32;
    let knots: [_; KNOTS] = std::array::from_fn(|knot| {
        columns(&transform(
            (times.first + (knot as f32 + 0.5) * step).into(),
        ))
    });
    dispatch!(simd::level(), _simd => apply_by_time(&knots, scan, times, step.recip()));
}

#[inline(always)]
fn apply_by_time(knots: &[Columns; KNOTS], scan: &mut Scan, times: &PointTimes, rate: f32) {
    const BLOCK: usize = 64;
    let place = |offset: f32| (offset - times.first) * rate;
    let points = scan
        .x
        .chunks_mut(BLOCK)
        .zip(scan.y.chunks_mut(BLOCK))
        .zip(scan.z.chunks_mut(BLOCK));
    for (((x, y), z), offsets) in points.zip(times.offsets.chunks(BLOCK)) {
        // The cast saturates, and there are as many knots as a byte has values.
        let knot = place(offsets[0]) as u8;
        let span = f32::from(knot)..f32::from(knot) + 1.0;
        let is_at_knot =
            |all, &offset| all & (place(offset) >= span.start) & (place(offset) < span.end);
        if offsets.iter().fold(true, is_at_knot) {
            // Points in firing order mostly share a knot, and then the loop vectorizes.
            apply_to_all(&knots[usize::from(knot)], [x, y, z]);
        } else {
            for (((x, y), z), &offset) in x.iter_mut().zip(y).zip(z).zip(offsets) {
                [*x, *y, *z, _] = apply(&knots[usize::from(place(offset) as u8)], [*x, *y, *z]);
            }
        }
    }
}
