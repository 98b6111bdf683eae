//! One revolution of the lidar as the engine takes it, and when each of its points was measured.

use super::stamp::Header;
use crate::method::level::Isometry;
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use anyhow::{Context, Result, bail, ensure};
use std::f32::consts::{PI, TAU};

/// The most points a cloud may hold.
pub const MAX_POINTS: usize = 1 << 27;
/// The most that a message may: 64 scans of a 128-beam lidar.
pub const MAX_MESSAGE_POINTS: usize = 1 << 24;
/// The longest a scan may take, and the farthest its points may be from its stamp, in seconds.
pub const MAX_SWEEP: f32 = 0.6;
/// No lidar sweeps a whole scan faster; such times are in a wrong unit or are not times.
const MIN_SWEEP: f32 = 0.005;

/// Points in whatever form their source holds them.
#[doc(hidden)]
pub trait Points: Sync {
    /// Width and height, as in a `PointCloud2`.
    fn shape(&self) -> [usize; 2];

    /// Fills `scan` with the points, in order. Misses (NaN, infinite or all zero) become NaN.
    ///
    /// Returns the scan's origin in the points' frame. That is zero unless they lie far from it,
    /// as in a map or in UTM: then it is amid them, and `f32` loses nothing.
    fn decode_on(
        &self,
        workers: &Workers,
        scan: &mut Scan,
        with_intensity: bool,
    ) -> Result<[f64; 3]>;

    /// The same on this thread alone.
    fn decode(&self, scan: &mut Scan, with_intensity: bool) -> Result<[f64; 3]> {
        self.decode_on(&Workers::default(), scan, with_intensity)
    }

    /// Fills in the seconds from the stamp to each point of the decoded `scan`. Returns the name
    /// of the field that they are from, or says why there are none.
    fn times(&self, scan: &Scan, offsets: &mut Vec<f32>) -> Result<&str>;
}

#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub header: &'a Header,
    pub points: &'a dyn Points,
    /// Its pose among the other scans where that is known exactly, in a frame that need not be
    /// level. It serves the history and the window, and never says where up is.
    pub place: Option<&'a Isometry>,
}

/// A sweep, with whatever its source wants back once it is labeled.
#[doc(hidden)]
pub trait Input {
    fn sweep(&self) -> Sweep<'_>;
}

/// Seconds from a cloud's stamp to each of its points.
#[derive(Clone, Debug, Default)]
pub struct PointTimes {
    pub offsets: Vec<f32>,
    /// The earliest and latest offsets of points that are not misses.
    pub first: f32,
    pub last: f32,
}

impl PointTimes {
    /// Takes the times that the points carry. The error says why there are none to use.
    pub fn read(&mut self, points: &dyn Points, scan: &Scan) -> Result<()> {
        let field = points.times(scan, &mut self.offsets)?;
        self.check(scan).with_context(|| format!("field `{field}`"))
    }

    /// Derives the times from the order of the points, for a lidar that turns once in `period`
    /// seconds and stamps a cloud with its first firing or its last.
    pub fn derive(
        &mut self,
        points: &dyn Points,
        scan: &Scan,
        period: f32,
        from_start: bool,
    ) -> Result<()> {
        self.count_back(points, scan, period)?;
        if from_start {
            let start = self.offsets.first().copied().unwrap_or(0.0);
            self.offsets.iter_mut().for_each(|offset| *offset -= start);
        }
        self.check(scan)
    }

    /// Times that end at zero.
    fn count_back(&mut self, points: &dyn Points, scan: &Scan, period: f32) -> Result<()> {
        /// Enough points to hold every laser, so that their azimuth offsets cancel.
        const GROUP: usize = 128;
        let [width, height] = points.shape();
        self.offsets.clear();
        if height > 1 && width > 1 {
            // Firings run along the longer side, at a steady rate.
            let firings = width.max(height);
            let time = |firing: usize| ((firing + 1) as f32 / firings as f32 - 1.0) * period;
            for row in 0..height {
                let firing = |column| if width > height { column } else { row };
                self.offsets
                    .extend((0..width).map(|column| time(firing(column))));
            }
            return Ok(());
        }
        // Misses were dropped, so only the azimuth tells how far the lidar has turned.
        let (mut turned, mut wandered, mut previous) = (0.0, 0.0, None);
        for (x, y) in scan.x.chunks(GROUP).zip(scan.y.chunks(GROUP)) {
            let sum = |values: &[f32]| values.iter().filter(|v| !v.is_nan()).sum::<f32>();
            let direction = (sum(x), sum(y));
            if direction != (0.0, 0.0) {
                let azimuth = direction.1.atan2(direction.0);
                let last = previous.replace(azimuth).unwrap_or(azimuth);
                let step = (azimuth - last + PI).rem_euclid(TAU) - PI;
                (turned, wandered) = (turned + step, wandered + step.abs());
            }
            self.offsets.extend(std::iter::repeat_n(turned, x.len()));
        }
        // The driver sends 1.67 turns of an HDL-64E S3 in one cloud.
        ensure!(
            turned.abs() < 2.5 * TAU && wandered <= scan.len().div_ceil(GROUP) as f32,
            "the points are not in firing order"
        );
        let pace = period / TAU.copysign(turned);
        self.offsets
            .iter_mut()
            .for_each(|offset| *offset = (*offset - turned) * pace);
        Ok(())
    }

    fn check(&mut self, scan: &Scan) -> Result<()> {
        const LANES: usize = 16;
        let (mut first, mut last) = ([f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]);
        let mut include = |lane: usize, offset: f32, x: f32| {
            // A miss makes this NaN, which compares as false.
            let offset = offset + x * 0.0;
            first[lane] = if offset < first[lane] {
                offset
            } else {
                first[lane]
            };
            last[lane] = if offset > last[lane] {
                offset
            } else {
                last[lane]
            };
        };
        let (offsets, x) = (
            self.offsets.as_chunks::<LANES>(),
            scan.x.as_chunks::<LANES>(),
        );
        for (offsets, x) in offsets.0.iter().zip(x.0) {
            (0..LANES).for_each(|lane| include(lane, offsets[lane], x[lane]));
        }
        offsets
            .1
            .iter()
            .zip(x.1)
            .for_each(|(&offset, &x)| include(0, offset, x));
        self.first = first.into_iter().fold(f32::INFINITY, f32::min);
        self.last = last.into_iter().fold(f32::NEG_INFINITY, f32::max);

        let (first, last) = (self.first, self.last);
        if last <= first {
            bail!("all points have the same time");
        }
        ensure!(
            (MIN_SWEEP..=MAX_SWEEP).contains(&(last - first))
                && first.abs().max(last.abs()) <= MAX_SWEEP,
            "point times run from {first:.4} s to {last:.4} s after the stamp, which is no sweep"
        );
        Ok(())
    }
}
