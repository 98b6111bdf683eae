//! The ceiling that would hide an indoor scan from above.

use crate::method::scan::Scan;
use std::collections::HashMap;

/// In meters, as the next three: the side of a patch, and how far from the origin patches count.
const PATCH: f32 = 0.5;
const REACH: f32 = 15.0;
/// A ceiling is at least this far above the origin, and at most this thick.
const LOWEST: f32 = 0.4;
const THICKNESS: f32 = 0.3;
/// The share of the patches that it must cover.
const COVER: f32 = 0.12;

/// The height from which a level scan is left out, if it has a ceiling.
pub fn cut(scan: &Scan) -> Option<f32> {
    let mut patches = HashMap::new();
    for [x, y, z] in scan
        .points()
        .filter(|[x, y, _]| x * x + y * y < REACH * REACH)
    {
        let key = [x, y].map(|meters| (meters / PATCH).floor() as i32);
        let [low, high] = patches.entry(key).or_insert([f32::MAX, f32::MIN]);
        if z > LOWEST {
            (*low, *high) = (low.min(z), high.max(z));
        }
    }
    // Walls and crowns are thicker.
    let flat = patches
        .values()
        .filter(|[low, high]| (0.0..THICKNESS).contains(&(high - low)));
    let mut heights: Vec<f32> = flat.map(|[low, _]| *low).collect();
    heights.sort_by(f32::total_cmp);
    let needed = ((COVER * patches.len() as f32) as usize).max(12);
    let lowest = heights
        .windows(needed)
        .find(|some| some[needed - 1] - some[0] < THICKNESS)?;
    Some(lowest[0] - THICKNESS / 2.0)
}
