//! Which of a room's two level planes is the floor: the one that the furniture stands on.

use super::{Vector, level, leveling, rotation};
use crate::method::scan::Scan;
use std::f32::consts::TAU;

const SECTORS: usize = 24;
/// Lamps and beams reach less far from a ceiling than this, in meters.
const MIN_HEIGHT: f32 = 0.45;
/// A lidar that is upside down indoors is at most this far from the floor.
const MAX_DISTANCE: f32 = 1.5;

/// Whether things hang from a plane close overhead, and nothing stands below.
pub(super) fn hangs_overhead(sample: &Scan, up: &Vector) -> bool {
    let mut room = sample.clone();
    level(&mut room, &rotation(leveling(up)));
    let Some([bottom, top]) = extremes(room.z.iter().copied()) else {
        return false;
    };
    let on_top = room.z.iter().filter(|&&z| (z - top).abs() < 0.06).count();
    if !(0.15..MAX_DISTANCE).contains(&top) || top > -1.15 * bottom || on_top < room.len() / 25 {
        return false;
    }
    let slope = |[x, y, z]: [f32; 3]| z / x.hypot(y);
    let Some([lowest_ray, highest_ray]) = extremes(room.points().map(slope)) else {
        return false;
    };
    let things = free_standing(&room, bottom, top);
    let (mut hanging, mut standing) = (0, 0);
    for &[x, y, _] in &things {
        let column = things
            .iter()
            .filter(|other| (other[0] - x).hypot(other[1] - y) < 0.6);
        let (low, high) = column.fold((top, bottom), |(low, high), point| {
            (low.min(point[2]), high.max(point[2]))
        });
        // A thing ends where the lidar could have seen more of it.
        let ends_below = low > bottom.max(lowest_ray * x.hypot(y)) + 0.3;
        let ends_above = high < top.min(highest_ray * x.hypot(y)) - 0.3;
        hanging += usize::from(ends_below && !ends_above && top - low > MIN_HEIGHT);
        standing += usize::from(ends_above && !ends_below);
    }
    hanging > 4 * standing + room.len() / 200
}

/// The lowest and the highest of some values, but for a few strays.
fn extremes(values: impl Iterator<Item = f32>) -> Option<[f32; 2]> {
    let mut values: Vec<f32> = values.collect();
    let (strays, last) = (values.len() / 100, values.len().checked_sub(1)?);
    Some([strays, last - strays].map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1))
}

/// The points between the two planes that have open room behind them.
fn free_standing(room: &Scan, bottom: f32, top: f32) -> Vec<[f32; 3]> {
    let sector = |x: f32, y: f32| ((y.atan2(x) / TAU + 0.5) * SECTORS as f32) as usize % SECTORS;
    let mut farthest = [0.0f32; SECTORS];
    for [x, y, _] in room.points() {
        farthest[sector(x, y)] = farthest[sector(x, y)].max(x.hypot(y));
    }
    let is_free = |&[x, y, z]: &[f32; 3]| {
        let is_near = x.hypot(y) < 6.0 && x.hypot(y) < 0.8 * farthest[sector(x, y)];
        is_near && (bottom + 0.08..top - 0.08).contains(&z)
    };
    room.points().filter(is_free).collect()
}
