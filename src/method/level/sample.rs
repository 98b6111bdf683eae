//! A small sample of a scan.

use crate::method::scan::Scan;
use crate::method::workers::Workers;
use fearless_simd::dispatch;

const SAMPLE: usize = 1000;
/// The ranges that are sampled. Nearer, points are so dense that any clutter passes for a plane.
const NEAREST: f32 = 1.5;
const FARTHEST: f32 = 80.0;

/// Picks points by a hash of their coordinates, so that neither their order nor the misses
/// between them change what is picked.
pub(super) fn sample(workers: &Workers, scan: &Scan) -> Scan {
    const JOB: usize = 1 << 14;
    let in_range = scan.points().map(|[x, y, z]| is_in_range(x, y, z).into());
    let in_range = dispatch!(workers.level, _ => in_range.fold(0, u32::wrapping_add));
    let limit = (u32::MAX / in_range.max(1)).saturating_mul(SAMPLE as u32);
    let mut parts = vec![Vec::new(); scan.len().div_ceil(JOB)];
    let axes = (scan.x.chunks(JOB).zip(scan.y.chunks(JOB))).zip(scan.z.chunks(JOB));
    workers.each(axes.zip(&mut parts), |(((x, y), z), drawn)| {
        dispatch!(workers.level, _ => draw([x, y, z], limit, drawn));
    });
    let mut drawn = parts.concat();
    drawn.sort_unstable_by_key(|&(hash, point)| (hash, point.map(f32::to_bits)));
    drawn.dedup();
    drawn
        .iter()
        .take(2 * SAMPLE)
        .map(|&(_, point)| point)
        .collect()
}

#[inline(always)]
fn is_in_range(x: f32, y: f32, z: f32) -> bool {
    let squared = x * x + y * y + z * z;
    (squared > NEAREST * NEAREST) & (squared < FARTHEST * FARTHEST)
}

/// Those in range whose hash is at most `limit`, with it.
#[inline(always)]
fn draw([x, y, z]: [&[f32]; 3], limit: u32, drawn: &mut Vec<(u32, [f32; 3])>) {
    const BLOCK: usize = 64;
    let hash = |x: f32, y: f32, z: f32| {
        let bits = x.to_bits() ^ y.to_bits().rotate_left(11) ^ z.to_bits().rotate_left(22);
        let mixed = bits.wrapping_mul(0x9e37_79b1);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)
    };
    for ((x, y), z) in x.chunks(BLOCK).zip(y.chunks(BLOCK)).zip(z.chunks(BLOCK)) {
        let mut is_drawn = [0_u8; BLOCK];
        for (((is_drawn, &x), &y), &z) in is_drawn.iter_mut().zip(x).zip(y).zip(z) {
            *is_drawn = u8::from((hash(x, y, z) <= limit) & is_in_range(x, y, z));
        }
        // Few are drawn, so look at eight flags at a time.
        for (eighth, flags) in is_drawn.as_chunks().0.iter().enumerate() {
            let mut flags = u64::from_le_bytes(*flags);
            while flags != 0 {
                let at = 8 * eighth + flags.trailing_zeros() as usize / 8;
                drawn.push((hash(x[at], y[at], z[at]), [x[at], y[at], z[at]]));
                flags &= flags - 1;
            }
        }
    }
}
