//! A whole drive as one thinned, labeled cloud, without what moved.
//!
//! The [`route`] ties the scans' poses into one frame. The [`cells`] keep a point for each voxel,
//! and the [`votes`] of all views. Tracks tell them what has moved, and so do the [`probes`], which
//! later rays pass through.

mod cells;
mod index;
mod probes;
mod route;
mod sight;
mod spots;
mod votes;
mod worker;

use super::deskew::deskew;
use super::engine::{Engine, PoseSource};
use super::objects::Owner;
use super::stamp::{Stamp, after};
use super::sweep::{MAX_POINTS, PointTimes, Sweep};
use crate::method::classes::Classes;
use crate::method::level::Isometry;
use crate::method::scan::Scan;
use anyhow::{Result, ensure};
pub use cells::Cells;
pub use route::Route;
use route::{Motion, Placed};
use std::collections::BTreeMap;
use worker::Worker;

/// One labeled scan. Each list has an entry for each point.
#[derive(Default)]
struct View {
    /// Level.
    scan: Scan,
    label: Vec<u8>,
    confidence: Vec<f32>,
    thing: Vec<u32>,
    /// For each thing.
    owners: Vec<Owner>,
    /// Empty if there is none.
    intensity: Vec<f32>,
    /// Takes the cloud's coordinates to the scan's.
    to_level: Isometry,
    pose: Isometry,
    /// When the pose holds, and how many seconds after the cloud's own stamp that is.
    stamp: Stamp,
    instant: f64,
    /// Of its points, if they are still to be deskewed.
    skew: Option<PointTimes>,
}

pub struct Mapper {
    route: Route,
    voxel: f64,
    worker: Worker,
    /// The first scan, while it waits to be deskewed by the motion to the second.
    waiting: Option<View>,
    /// Deskewing moves a matched scan's pose, and the first must still be the map's origin.
    to_map: Option<Isometry>,
    /// Whether the sweeps' own places are of their stamps, and not of their last points.
    pub places_are_at_stamps: bool,
    /// The poses of the clouds' frame, if they are kept.
    pub trajectory: Option<Vec<(Stamp, Isometry)>>,
    /// How many scans were placed by each source, and how many by none.
    pub placed: BTreeMap<PoseSource, u64>,
    pub unplaced: u64,
}

impl Mapper {
    /// `voxel` is in meters.
    pub fn new(classes: &Classes, voxel: f64) -> Result<Self> {
        ensure!(
            (0.01..=10.0).contains(&voxel),
            "a voxel must be 0.01 to 10 m wide, not {voxel}"
        );
        Ok(Self {
            route: Route::default(),
            voxel,
            worker: Worker::new(Cells::new(classes, voxel)),
            waiting: None,
            to_map: None,
            places_are_at_stamps: false,
            trajectory: None,
            placed: BTreeMap::new(),
            unplaced: 0,
        })
    }

    /// Adds the sweep that the engine has just labeled. `intensity` fills in that of each point, if they have one.
    pub fn add(
        &mut self,
        engine: &mut Engine,
        sweep: Sweep,
        intensity: impl FnOnce(&mut Vec<f32>),
    ) -> Result<()> {
        let (mut fix, is_deskewed) = (engine.fix(), engine.status().deskewed);
        let times = engine.point_times(sweep);
        let instant = times.map_or(0.0, |times| match fix.source {
            PoseSource::Given if self.places_are_at_stamps => 0.0,
            // Two skewed scans match where their middles do.
            PoseSource::Matching if !is_deskewed => times.first.midpoint(times.last).into(),
            _ => times.last.into(),
        });
        let skew = times.filter(|_| !is_deskewed).cloned();
        fix.stamp = after(fix.stamp, instant);
        let Some(Placed {
            pose,
            motion,
            is_first,
        }) = self.route.place(&fix)
        else {
            self.unplaced += 1;
            return Ok(());
        };
        if is_first {
            self.unplaced += std::mem::take(&mut self.placed).values().sum::<u64>();
            (self.worker, self.waiting) =
                (Worker::new(Cells::new(engine.classes(), self.voxel)), None);
            self.to_map = (fix.source != PoseSource::Matching).then(Isometry::identity);
            self.trajectory.iter_mut().for_each(Vec::clear);
        }
        *self.placed.entry(fix.source).or_default() += 1;

        let mut view = self.worker.spare();
        engine.owners().clone_into(&mut view.owners);
        let labels = engine.labels();
        view.scan.clone_from(engine.level_scan());
        view.label.clone_from(&labels.label);
        view.confidence.clone_from(&labels.confidence);
        view.thing.clear();
        view.thing.extend(labels.things());
        view.intensity.clear();
        intensity(&mut view.intensity);
        (view.to_level, view.stamp, view.pose) = (fix.to_level, fix.stamp, pose);
        (view.instant, view.skew) = (instant, skew);

        if let Some(first) = self.waiting.take() {
            self.merge(first, motion);
        }
        if motion.is_none() && view.skew.is_some() {
            self.waiting = Some(view);
        } else {
            self.merge(view, motion);
        }
        ensure!(
            self.worker.size <= MAX_POINTS,
            "the map has over {MAX_POINTS} points; choose a larger voxel"
        );
        Ok(())
    }

    fn merge(&mut self, mut view: View, motion: Option<Motion>) {
        if let (Some(times), Some(motion)) = (&view.skew, motion) {
            let (last, to_level) = (f64::from(times.last), view.to_level);
            let to_last = |offset| to_level * motion.after(offset - last) * to_level.inverse();
            deskew(&mut view.scan, times, to_last);
            view.pose *= motion.after(last - view.instant);
            view.stamp = after(view.stamp, last - view.instant);
        }
        view.pose = *self.to_map.get_or_insert_with(|| view.pose.inverse()) * view.pose;
        self.trajectory
            .iter_mut()
            .for_each(|poses| poses.push((view.stamp, view.pose)));
        self.worker.add(view);
    }

    /// Takes in a scan that still waits.
    pub fn finish(&mut self) {
        if let Some(only) = self.waiting.take() {
            self.merge(only, None);
        }
    }

    pub fn into_cells(self) -> Cells {
        self.worker.finish()
    }
}
