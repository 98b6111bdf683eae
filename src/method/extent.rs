//! Whether a level scan has the size of one in meters.

use super::scan::Scan;
use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const SAMPLES: usize = 2048;
/// Fewer points far out are strays.
const MIN_POINTS: f32 = 100.0;
/// The largest share of points that may be out of a model's reach.
const MAX_BEYOND: f32 = 0.1;

/// Returns the share of the points that lie beyond `reach`, or says why none should be labeled.
pub fn check(scan: &Scan, [aside, above]: [f32; 2]) -> Result<f32> {
    let samples = scan.len().min(SAMPLES);
    // Any fixed stride would fall in step with some cloud's beams or length.
    let mut random = Pcg32::seed_from_u64(0);
    let sample = (0..samples).map(|_| scan.point(random.random_range(..scan.len())));
    let sample: Vec<_> = sample.filter(|[x, ..]| !x.is_nan()).collect();
    let points_in = |count: usize| count as f32 * scan.len() as f32 / samples.max(1) as f32;
    let is_beyond = |[x, y, z]: &&[f32; 3]| (x.abs().max(y.abs()) > aside) | (z.abs() > above);
    let beyond = sample.iter().filter(is_beyond).count();
    let share = match points_in(beyond) < MIN_POINTS {
        true => 0.0,
        false => beyond as f32 / sample.len() as f32,
    };
    let is_vast = points_in(sample.len()) > 50.0 * MIN_POINTS && is_vast_room(&sample);
    ensure!(
        share <= MAX_BEYOND && !is_vast,
        explain(&sample, share, aside)
    );
    Ok(share)
}

/// A small room in centimeters is within reach, but no lidar sees only what is far and tall.
fn is_vast_room(sample: &[[f32; 3]]) -> bool {
    sample.iter().all(|&[x, y, _]| x * x + y * y > 20.0 * 20.0)
        && span(sample, 2) > 60.0
        && span(sample, 0).min(span(sample, 1)) > 150.0
}

/// What nine in ten points span along an axis.
fn span(sample: &[[f32; 3]], axis: usize) -> f32 {
    let mut values: Vec<f32> = sample.iter().map(|point| point[axis]).collect();
    values.sort_by(f32::total_cmp);
    let outliers = values.len() / 20;
    values[values.len() - 1 - outliers] - values[outliers]
}

fn explain(sample: &[[f32; 3]], share: f32, reach: f32) -> String {
    let [x, y, z] = [0, 1, 2].map(|axis| span(sample, axis));
    let (size, percent) = (format!("{x:.0} x {y:.0} x {z:.0}"), 100.0 * share);
    if z > 0.04 * x.max(y) || z > 300.0 {
        format!(
            "the points span {size}, which looks like millimeters or centimeters. Coordinates must \
             be in meters, and a map must be cut into pieces within {reach:.0} m of their middle"
        )
    } else {
        format!(
            "the points span {size} m, and {percent:.0} % are beyond the reach of {reach:.0} m. Cut \
             a map into smaller pieces, and scale millimeters or centimeters to meters"
        )
    }
}
