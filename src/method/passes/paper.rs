//! The paper's recipe: kd-tree spin images of every tenth point, and Algorithm 1.

use super::belief::Belief;
use super::outputs::Outputs;
use crate::method::classes::Classes;
use crate::method::classify::{GROUP, HashedLogistic};
use crate::method::describe::exact::{Neighborhoods, SpinShape};
use crate::method::describe::pyramid::Center;
use crate::method::ids::Id;
use crate::method::scan::Scan;
use crate::method::simd::refill;
use crate::method::stopwatch::Stopwatch;
use crate::method::workers::Workers;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const STRIDE: usize = 10;
/// Each site costs a query among all others. Denser scans are sampled with a longer stride.
const MAX_SITES: usize = 30_000;
/// In meters. Points beyond it stay unlabeled.
pub const REACH: f32 = 400.0;

pub const BITS: usize = 8;
pub const L2: f32 = 1.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Paper {
    pub shape: SpinShape,
    pub classifier: HashedLogistic,
}

fn is_within_reach(point: [f32; 3]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() < REACH)
}

/// Every tenth valid point: its index in the scan, and all of them as each other's neighbors.
pub fn sample(scan: &Scan) -> Result<(Vec<usize>, Neighborhoods)> {
    let valid: Vec<usize> = (0..scan.len())
        .filter(|&index| is_within_reach(scan.point(index)))
        .collect();
    let stride = STRIDE.max(valid.len().div_ceil(MAX_SITES));
    let indices: Vec<usize> = valid.into_iter().step_by(stride).collect();
    let neighborhoods =
        Neighborhoods::new(indices.iter().map(|&index| scan.point(index)).collect())?;
    Ok((indices, neighborhoods))
}

/// The spin image at a point, divided by its largest bin so that the sensor's density drops out.
pub fn describe(
    neighborhoods: &Neighborhoods,
    shape: &SpinShape,
    point: [f32; 3],
    image: &mut [f32],
) {
    neighborhoods.spin_image(shape, point, image);
    let largest = image.iter().copied().fold(1.0, f32::max);
    image.iter_mut().for_each(|bin| *bin /= largest);
}

impl std::fmt::Display for Paper {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (rings, layers) = (self.shape.rings.count, self.shape.layers.count);
        let (bits, models) = (self.classifier.bits(), self.classifier.local_models());
        write!(
            f,
            "{rings} x {layers} kd-tree spin images; {bits} hash bits, {models} local models"
        )
    }
}

impl Paper {
    /// Whether the parts fit together, so that labeling cannot fail.
    pub fn check(&self, classes: &Classes) -> Result<()> {
        ensure!(
            self.shape.bins() > 0 && self.classifier.fits(self.shape.bins(), classes.count()),
            "the classifier does not fit the descriptor and the classes"
        );
        Ok(())
    }

    pub fn infer(
        &self,
        workers: &Workers,
        classes: &Classes,
        scan: &Scan,
        belief: &mut Belief,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        const SITES: usize = 128;
        const POINTS: usize = 4096;
        let (_, neighborhoods) = sample(scan)?;
        let sites = neighborhoods.points();
        stopwatch.lap("kd-tree");

        let groups = classes.count().div_ceil(GROUP);
        (belief.groups, belief.edge_steepness) = (groups, 0.0);
        belief.outputs = Outputs::each(classes);
        belief.rulings.clear();
        belief.sites.clear();
        belief.sites.extend(sites.iter().map(|&[x, y, z]| Center {
            x,
            y,
            z,
            count: 1.0,
        }));
        refill(
            &mut belief.probabilities,
            sites.len() * groups,
            [0.0; GROUP],
        );
        workers.each(
            sites
                .chunks(SITES)
                .zip(belief.probabilities.chunks_mut(SITES * groups)),
            |(sites, rows)| {
                let mut image = vec![0.0; self.shape.bins()];
                for (&site, row) in sites.iter().zip(rows.chunks_mut(groups)) {
                    describe(&neighborhoods, &self.shape, site, &mut image);
                    self.classifier
                        .predict(&image, &mut row.as_flattened_mut()[..classes.count()]);
                }
            },
        );
        stopwatch.lap("spin images and classify");

        belief.site_of_point.resize(scan.len(), Id::default());
        workers.each(
            belief.site_of_point.chunks_mut(POINTS).enumerate(),
            |(job, nearest)| {
                for (index, site) in (job * POINTS..).zip(nearest) {
                    let point = scan.point(index);
                    *site = Id::new(if is_within_reach(point) {
                        neighborhoods.nearest(point) as usize
                    } else {
                        sites.len()
                    });
                }
            },
        );
        stopwatch.lap("nearest sample");
        Ok(())
    }
}
