//! A level scan in, a label for every point out.

use super::describe::pyramid::Pyramid;
use super::describe::pyramid::lens::Lens;
use super::error::{Error, ErrorKind};
use super::model::{Method, Model};
use super::passes::Labels;
use super::passes::cascade::Workspace;
use super::repeats::Repeats;
use super::scan::Scan;
use super::stopwatch::Stopwatch;
use super::workers::Workers;
use anyhow::{Result, ensure};
use std::sync::Arc;

/// In meters, where no model names one.
pub const VOXEL_WIDTH: f32 = 0.35;

/// Labels scans one after another, reusing its buffers.
pub struct Segmenter {
    model: Arc<Model>,
    workspace: Workspace,
    repeats: Repeats,
    pub workers: Workers,
}

impl Segmenter {
    pub fn new(model: Arc<Model>, threads: usize) -> Result<Self> {
        model.check()?;
        let mut workers = Workers::new(threads)?;
        // A model from format 1 keeps the very labels that it had.
        workers.hurries =
            matches!(&model.method, Method::Cascade(it) if it.tuning.judges_by_footing);
        Ok(Self {
            model,
            workspace: Workspace::default(),
            repeats: Repeats::default(),
            workers,
        })
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The pyramid of the scan that was labeled last, and whether the labels' sites are its voxels.
    pub fn pyramid(&mut self, scan: &Scan) -> (&Pyramid, bool) {
        let Workspace {
            pyramid, is_whole, ..
        } = &mut self.workspace;
        let is_at_hand = *is_whole && pyramid.voxel_of_point.len() == scan.len();
        if !is_at_hand {
            pyramid.build(&self.workers, scan, VOXEL_WIDTH, false);
        }
        (pyramid, is_at_hand)
    }

    /// Labels a scan whose z axis points up and whose origin is within a few meters of the sensor.
    pub fn label(
        &mut self,
        scan: &Scan,
        labels: &mut Labels,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        self.infer(scan, labels, stopwatch, self.workers.hurries)
    }

    /// Labels a part of a survey, which is as dense far from its origin as near it.
    pub fn label_tile(
        &mut self,
        tile: &Scan,
        labels: &mut Labels,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        let outcome = self.infer(tile, labels, stopwatch, false);
        self.workspace.is_whole = false;
        outcome
    }

    fn infer(
        &mut self,
        scan: &Scan,
        labels: &mut Labels,
        stopwatch: &mut Stopwatch,
        may_shrink: bool,
    ) -> Result<()> {
        let Self {
            model,
            workspace,
            repeats,
            workers,
        } = self;
        ensure!(
            scan.y.len() == scan.len() && scan.z.len() == scan.len(),
            "x, y and z differ in length"
        );
        ensure!(
            !model.uses_intensity() || scan.intensity.len() == scan.len(),
            Error::new(
                ErrorKind::NoIntensity,
                "the model was trained with intensity, and the cloud has none; use a model without"
            )
        );
        workers.run(|| {
            let (classes, belief) = (&model.classes, &mut labels.belief);
            match &model.method {
                Method::Cascade(cascade) => {
                    let shown = match cascade.tuning.drops_repeats {
                        true => repeats.thin(scan),
                        false => scan,
                    };
                    workspace.pyramid.lens = match may_shrink {
                        true => Lens::for_scan(shown),
                        false => Lens::default(),
                    };
                    cascade.infer(workers, classes, shown, workspace, belief, stopwatch);
                    repeats.restore(&mut belief.site_of_point);
                }
                Method::Paper(paper) => paper.infer(workers, classes, scan, belief, stopwatch)?,
            }
            labels.decide(workers, classes, scan);
            stopwatch.lap("label points");
            Ok(())
        })
    }
}
