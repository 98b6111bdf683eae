//! Whether a level cloud is a scan or a survey, and in meters.

use super::scan::Scan;
use super::survey::plots::Plots;
use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const SAMPLES: usize = 2048;
/// Fewer points far out are strays.
const MIN_POINTS: f32 = 100.0;
/// The largest share of points that may be out of a model's reach.
const MAX_BEYOND: f32 = 0.1;

/// Half of a lidar's points are nearer than this, in meters.
const SCAN_RANGE: f32 = 40.0;

pub enum Extent {
    /// A lidar at the origin saw it. With the share of its points that are out of the model's reach.
    Scan {
        beyond: f32,
    },
    Survey(Plots),
}

/// Says how a level cloud is to be labeled, or why it should not be. `reach` is the model's.
pub fn judge(scan: &Scan, reach: [f32; 2]) -> Result<Extent> {
    let sample = Sample::of(scan);
    let (is_wide, beyond) = (sample.is_wide(), sample.share_beyond(reach));
    if is_wide || beyond > 0.01 {
        let plots = Plots::of(scan);
        if plots.are_land(|plot| is_wide || is_beyond(plot.lowest, reach)) {
            return Ok(Extent::Survey(plots));
        }
    }
    sample.check(reach).map(|()| Extent::Scan { beyond })
}

/// Fails unless a level cloud is a scan in meters, and within `reach`.
#[cfg(feature = "cli")]
pub fn check(scan: &Scan, reach: [f32; 2]) -> Result<()> {
    Sample::of(scan).check(reach)
}

/// Whether most points are far from the origin, whichever way is up.
pub fn is_wide(scan: &Scan) -> bool {
    Sample::of(scan).is_wide()
}

fn is_beyond([x, y, z]: [f32; 3], [aside, above]: [f32; 2]) -> bool {
    (x.abs().max(y.abs()) > aside) | (z.abs() > above)
}

struct Sample {
    points: Vec<[f32; 3]>,
    /// How many of the cloud's points each stands for.
    weight: f32,
}

impl Sample {
    fn of(scan: &Scan) -> Self {
        let samples = scan.len().min(SAMPLES);
        // Any fixed stride would fall in step with some cloud's beams or length.
        let mut random = Pcg32::seed_from_u64(0);
        let points = (0..samples).map(|_| scan.point(random.random_range(..scan.len())));
        Self {
            points: points.filter(|[x, ..]| !x.is_nan()).collect(),
            weight: scan.len() as f32 / samples.max(1) as f32,
        }
    }

    /// 0 if they are only a few strays.
    fn share(&self, is_wanted: impl Fn([f32; 3]) -> bool) -> f32 {
        let count = self
            .points
            .iter()
            .filter(|&&point| is_wanted(point))
            .count() as f32;
        match count * self.weight < MIN_POINTS {
            true => 0.0,
            false => count / self.points.len() as f32,
        }
    }

    fn share_beyond(&self, reach: [f32; 2]) -> f32 {
        self.share(|point| is_beyond(point, reach))
    }

    fn is_wide(&self) -> bool {
        self.share(|[x, y, z]| x * x + y * y + z * z > SCAN_RANGE * SCAN_RANGE) > 0.5
    }

    fn is_vast_room(&self) -> bool {
        self.points.len() as f32 * self.weight > 50.0 * MIN_POINTS && is_vast_room(&self.points)
    }

    fn check(&self, reach: [f32; 2]) -> Result<()> {
        let share = self.share_beyond(reach);
        ensure!(
            share <= MAX_BEYOND && !self.is_vast_room(),
            explain(&self.points, share, reach[0])
        );
        Ok(())
    }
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
            "the points span {size}, which looks like millimeters or centimeters. Coordinates must be in meters"
        )
    } else {
        format!(
            "the points span {size} m, and {percent:.0} % are beyond the reach of {reach:.0} m. \
             They are too sparse for a survey, so scale millimeters or centimeters to meters"
        )
    }
}
