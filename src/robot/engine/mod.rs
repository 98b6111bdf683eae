//! The state machine that turns poses, transforms and sweeps into labels.
//!
//! All it knows of time is the stamps, so every shell gives the same labels for the same messages.
//! A [`Queue`] holds back the sweeps whose poses have not come yet.

#[cfg(feature = "cli")]
mod fix;
mod handedness;
mod leveler;
mod memory;
mod notices;
mod queue;
mod status;
mod surroundings;

use super::grid::{Grid, HeightMap};
use super::locate::Locator;
use super::objects::{Object, Tracker};
use super::odometry::Known;
use super::pose::{Convention, Pose, Transform};
use super::settings::Settings;
use super::stamp::{Header, Stamp, after, seconds};
use super::sweep::Sweep;
use super::window::Entry;
use crate::method::classes::{Classes, UNLABELED};
use crate::method::extent::{self, Extent};
use crate::method::level::Isometry;
use crate::method::model::Model;
use crate::method::passes::Labels;
use crate::method::scan::Scan;
use crate::method::segmenter::Segmenter;
use crate::method::stopwatch::Stopwatch;
use crate::method::survey;
use anyhow::Result;
#[cfg(feature = "cli")]
pub use fix::{Fix, PoseSource};
use handedness::Handedness;
use leveler::Leveler;
use memory::Memory;
use notices::{Notices, Problem};
pub use queue::{MAX_QUEUE, Queue};
pub use status::{Notice, Status, UpSource};
use std::sync::Arc;
use std::time::Duration;
use surroundings::Anchor;

/// A stream of poses that is this many seconds later than `pose_wait` allows has stopped.
const SILENCE: f64 = 0.5;

/// What to give objects and the grid in.
#[derive(Clone, Copy)]
pub enum Frame {
    /// The [fixed frame](Engine::fixed_frame), or else the cloud's.
    Fixed,
    Cloud,
    /// That of the [level scan](Engine::level_scan).
    Level,
}

pub struct Engine {
    settings: Settings,
    locator: Locator,
    /// Whether the leveler still has the sweep that a queue gave it, decoded.
    is_holding: bool,
    /// The stamp of the latest labeled sweep, unless time has since jumped back.
    previous: Option<Stamp>,
    leveler: Leveler,
    handedness: Handedness,
    segmenter: Segmenter,
    labels: Labels,
    memory: Memory,
    status: Status,
    notices: Notices,
    bad_transform: Option<String>,
    stopwatch: Stopwatch,
}

impl Engine {
    /// Uses `model`, whichever the settings name.
    pub fn new(settings: Settings, model: Arc<Model>) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            segmenter: Segmenter::new(model, settings.threads)?,
            memory: Memory::new(&settings),
            settings,
            locator: Locator::default(),
            is_holding: false,
            previous: None,
            leveler: Leveler::default(),
            handedness: Handedness::default(),
            labels: Labels::default(),
            status: Status::default(),
            notices: Notices::default(),
            bad_transform: None,
            stopwatch: Stopwatch::default(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn model(&self) -> &Arc<Model> {
        self.segmenter.model()
    }

    pub fn classes(&self) -> &Classes {
        &self.model().classes
    }

    /// Applies new settings and a model, or says why not and keeps the old ones. Poses stay.
    pub fn reconfigure(&mut self, settings: Settings, model: Arc<Model>) -> Result<()> {
        settings.check()?;
        let is_new_model = !Arc::ptr_eq(&model, self.model());
        if is_new_model || settings.threads != self.settings.threads {
            self.segmenter = Segmenter::new(model, settings.threads)?;
        }
        if is_new_model || settings != self.settings {
            self.memory = Memory::new(&settings);
            self.leveler.forget();
            self.is_holding = false;
            self.settings = settings;
        }
        Ok(())
    }

    /// Forgets all poses and scans, as for another drive.
    pub fn restart(&mut self) {
        (self.locator, self.handedness, self.previous) = Default::default();
    }

    pub fn push_pose(&mut self, pose: &Pose) {
        self.locator.push_pose(pose);
    }

    pub fn push_transform(&mut self, transform: &Transform, is_static: bool) {
        if let Err(error) = self.locator.push_transform(transform, is_static) {
            self.bad_transform = Some(format!("{error:#}"));
        }
    }

    /// Labels a sweep at once, with the poses there are.
    pub fn label(&mut self, sweep: Sweep) -> Result<()> {
        let outcome = self.on_workers(|it| it.decode(sweep).and_then(|()| it.run(sweep, false)));
        // Or else the objects and the grid would take this scan with the labels of the last.
        outcome.inspect_err(|_| (self.leveler.scan, self.labels) = Default::default())
    }

    /// The labels of the latest sweep.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// Its points as they were labeled: deskewed, with z up, and NaN for misses and the body.
    pub fn level_scan(&self) -> &Scan {
        &self.leveler.scan
    }

    /// Adds it to the window of registered scans, and returns them all.
    pub fn window(&mut self) -> (Header, impl Iterator<Item = Entry>) {
        let Self {
            settings,
            leveler,
            memory,
            ..
        } = self;
        let matching = settings
            .scan_matching
            .then_some((&mut self.segmenter, &self.labels));
        memory.place(leveler, matching, &mut self.notices);
        memory.register(leveler, &self.labels, settings.window);
        memory.window.scans(&leveler.placement)
    }

    /// Its objects, followed from the earlier sweeps for which they were asked.
    pub fn objects(&mut self, frame: Frame) -> Vec<Object> {
        let to_frame = self.transform_into(frame);
        self.track().objects(&to_frame)
    }

    /// For each of its points, the id of its object, or 0.
    pub fn instances(&mut self) -> Vec<u32> {
        self.track();
        (self.memory.surroundings.tracker.kept).instances(&self.labels, self.classes())
    }

    /// Adds it to the height map, and returns where the robot can drive.
    pub fn grid(&mut self, frame: Frame) -> Grid {
        let (anchor, to_frame) = (self.anchor(), self.transform_into(frame));
        let map = &mut self.memory.surroundings.map;
        let is_due = !map.has_latest;
        if map.begin(&anchor) {
            map.kept = None;
        }
        let map = map
            .kept
            .get_or_insert_with(|| HeightMap::new(&self.settings));
        if is_due {
            let classes = &self.segmenter.model().classes;
            map.add(
                &self.leveler.scan,
                &self.labels.label,
                classes,
                &anchor.pose,
            );
            self.stopwatch.lap("grid");
        }
        map.grid(&to_frame)
    }

    /// The frame that the INS gives its position in, if it does.
    pub fn fixed_frame(&self) -> Option<&str> {
        match &self.leveler.placement.known {
            Known::Pose(name) => Some(name),
            _ => None,
        }
    }

    fn track(&mut self) -> &Tracker {
        let anchor = self.anchor();
        let tracker = &mut self.memory.surroundings.tracker;
        if !tracker.has_latest {
            if tracker.begin(&anchor) {
                tracker.kept.lose_all();
            }
            let (classes, stamp) = (
                &self.segmenter.model().classes,
                self.leveler.placement.stamp,
            );
            tracker.kept.add(&self.labels, classes, stamp, &anchor.pose);
            self.stopwatch.lap("tracking");
        }
        &tracker.kept
    }

    fn anchor(&mut self) -> Anchor {
        self.stopwatch.resume();
        let anchor = self.memory.anchor(
            &self.leveler,
            (self.settings.scan_matching).then_some((&mut self.segmenter, &self.labels)),
            &mut self.notices,
        );
        self.stopwatch.lap("scan matching");
        anchor
    }

    /// From the anchor's frame.
    fn transform_into(&mut self, frame: Frame) -> Isometry {
        let from_cloud = self.anchor().pose * self.leveler.from_cloud;
        match frame {
            Frame::Fixed if self.fixed_frame().is_some() => Isometry::identity(),
            Frame::Level => self.leveler.from_cloud * from_cloud.inverse(),
            Frame::Fixed | Frame::Cloud => from_cloud.inverse(),
        }
    }

    pub fn status(&self) -> Status {
        Status {
            registered_origin: self.memory.window.origin(),
            notices: self.notices.current.clone(),
            ..self.status
        }
    }

    /// How long each stage took on the latest sweep.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        self.stopwatch.laps()
    }

    /// So that the threads are woken once for all the steps of a sweep.
    fn on_workers<R: Send>(&mut self, steps: impl FnOnce(&mut Self) -> R + Send) -> R {
        self.segmenter.workers.clone().run(|| steps(self))
    }

    /// Decodes a sweep that may have to wait.
    fn hold(&mut self, sweep: Sweep) -> Result<()> {
        let stamp = sweep.header.stamp;
        if let Some(previous) = self.previous.take_if(|previous| stamp < *previous) {
            // A bag looped or a simulator restarted. Poses of the run before must not serve.
            self.locator
                .forget_after(after(previous, -0.3).max(after(stamp, 0.3)));
        }
        self.decode(sweep)?;
        self.is_holding = true;
        Ok(())
    }

    /// Whether a better pose for the held sweep may yet come.
    fn awaits_pose(&mut self, sweep: Sweep) -> bool {
        let settings = &self.settings;
        match self.locator.locate(sweep.header, settings) {
            Ok(motion) => motion.newest().is_some_and(|newest| {
                // The offset of the last point is an `f32`, which may round it a little late.
                let lag = seconds(newest, self.leveler.end(sweep, settings));
                (1e-6..settings.pose_wait + SILENCE).contains(&lag)
            }),
            // The very first sweep may be ahead of the first pose, or of the mount.
            Err(_) => {
                self.previous.is_none()
                    && !(settings.pose_topic.is_empty() && settings.fixed_frame.is_empty())
            }
        }
    }

    fn decode(&mut self, sweep: Sweep) -> Result<()> {
        self.is_holding = false;
        self.stopwatch.restart();
        let with_intensity = self.model().uses_intensity();
        self.leveler.decode(
            &self.segmenter.workers,
            sweep,
            &self.settings,
            with_intensity,
        )?;
        self.stopwatch.lap("decode");
        Ok(())
    }

    /// Takes a decoded sweep through the method.
    fn run(&mut self, sweep: Sweep, expects_pose: bool) -> Result<()> {
        self.is_holding = false;
        self.stopwatch.resume();
        self.begin_scan(sweep.header.stamp, expects_pose);
        self.level(sweep);
        if self.learn_convention(sweep) == Some(Convention::Ned) {
            self.decode(sweep)?;
            self.leveler.forget();
            self.notices.current.clear();
            self.level(sweep);
            self.notices.raise(Problem::TurnsAsNed);
        }
        let extent = extent::judge(&self.leveler.scan, self.model().reach())?;
        let Self {
            settings,
            leveler,
            labels,
            memory,
            notices,
            stopwatch,
            ..
        } = self;

        stopwatch.lap("register");
        match extent {
            Extent::Survey(ground) => survey::label(
                &mut self.segmenter,
                &leveler.scan,
                &ground,
                labels,
                stopwatch,
            )?,
            Extent::Scan { beyond } => {
                if beyond > 0.01 {
                    notices.raise(Problem::BeyondReach(beyond));
                }
                self.segmenter.label(&leveler.scan, labels, stopwatch)?
            }
        }
        if settings.history > 0 {
            memory.place(
                leveler,
                (settings.scan_matching && sweep.place.is_none())
                    .then_some((&mut self.segmenter, &*labels)),
                notices,
            );
            memory.refine(&self.segmenter.model().classes, leveler, labels);
            stopwatch.lap("history");
        }
        if settings.min_confidence > 0.0 {
            unlabel_unsure(labels, settings.min_confidence as f32);
        }
        Ok(())
    }

    fn level(&mut self, sweep: Sweep) {
        let (status, notices) = (&mut self.status, &mut self.notices);
        (self.leveler).level(
            &self.segmenter.workers,
            sweep,
            &self.locator,
            &self.settings,
            status,
            notices,
        );
    }

    /// Returns the INS's convention if it was open and this level scan settles it.
    fn learn_convention(&mut self, sweep: Sweep) -> Option<Convention> {
        self.status
            .pose_convention
            .filter(|&it| it == Convention::Auto)?;
        let (stamp, end) = (sweep.header.stamp, self.leveler.end(sweep, &self.settings));
        let motion = self.locator.locate(sweep.header, &self.settings).ok()?;
        let attitude = motion.covers(end).then(|| motion.at(end).rotation)?;
        let convention = self
            .handedness
            .observe(stamp, attitude, &self.leveler.scan)?;
        self.locator.settle(convention);
        self.handedness = Handedness::default();
        Some(convention)
    }

    fn begin_scan(&mut self, stamp: Stamp, expects_pose: bool) {
        self.notices.begin_scan(expects_pose);
        self.memory.begin_scan();
        let (previous, points) = (self.previous.replace(stamp), self.leveler.scan.len());
        match previous.map(|previous| seconds(previous, stamp)) {
            None | Some(..=0.0) => {
                self.memory.forget();
                self.leveler.forget();
            }
            Some(..0.02) if (1..2000).contains(&points) => {
                self.notices.raise(Problem::Slivers(points))
            }
            _ => {}
        }
        if self.classes().ground_count() == 0 {
            self.notices.raise(Problem::NoGroundClass);
        }
        if let Some(why) = self.bad_transform.take() {
            self.notices.raise(Problem::BadTransform(why));
        }
    }
}

fn unlabel_unsure(labels: &mut Labels, threshold: f32) {
    for (label, confidence) in labels.label.iter_mut().zip(&mut labels.confidence) {
        if *confidence < threshold {
            (*label, *confidence) = (UNLABELED, 0.0);
        }
    }
}
