//! The state machine that turns poses, transforms and clouds into labeled clouds.
//!
//! It has no ROS, no clock and no I/O: all it knows of time is the messages' stamps. So the node,
//! the bag tool and Python give the same labels for the same messages.

mod labeled;
mod leveler;
mod memory;
mod notices;
mod parameter_file;
mod settings;
mod status;

pub use labeled::{Labeled, Part};
pub use settings::Settings;
pub use status::{Notice, Status, UpSource};

use crate::{
    cloud::{Cloud, Stamp},
    model::{Model, UNLABELED},
    register::{Known, Locator, Pose, Transform, after, seconds},
    segment::{Labels, Segmenter},
};
use anyhow::Result;
use leveler::Leveler;
use memory::Memory;
use nalgebra::Isometry3;
use notices::{Notices, Problem};
use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

/// With half this many clouds queued none waits for its pose; past it the oldest is dropped.
pub const MAX_QUEUE: usize = 64;
/// A stream of poses that is this many seconds later than `pose_wait` allows has stopped.
const SILENCE: f64 = 0.5;

pub struct Engine {
    settings: Settings,
    locator: Locator,
    queue: VecDeque<Cloud>,
    /// Whether the leveler holds the oldest cloud of the queue, decoded.
    is_front_decoded: bool,
    /// The stamp of the latest labeled cloud, unless time has since jumped back.
    previous: Option<Stamp>,
    leveler: Leveler,
    segmenter: Segmenter,
    labels: Labels,
    memory: Memory,
    status: Status,
    notices: Notices,
    bad_transform: Option<String>,
    stage_times: Vec<(&'static str, Duration)>,
}

impl Engine {
    pub fn new(settings: Settings) -> Result<Self> {
        settings.check()?;
        let model = Arc::new(Model::load(&settings.model)?);
        Self::with_model(settings, model)
    }

    /// Uses `model`, whichever the settings name.
    pub fn with_model(settings: Settings, model: Arc<Model>) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            segmenter: Segmenter::new(model, settings.threads)?,
            memory: Memory::new(&settings),
            settings,
            locator: Locator::default(),
            queue: VecDeque::new(),
            is_front_decoded: false,
            previous: None,
            leveler: Leveler::default(),
            labels: Labels::default(),
            status: Status::default(),
            notices: Notices::default(),
            bad_transform: None,
            stage_times: Vec::new(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn model(&self) -> &Arc<Model> {
        self.segmenter.model()
    }

    /// Applies new settings, or says why not and keeps the old ones. Poses and queued clouds stay.
    pub fn reconfigure(&mut self, settings: Settings) -> Result<()> {
        settings.check()?;
        let old = &self.settings;
        if settings.model != old.model {
            self.segmenter =
                Segmenter::new(Arc::new(Model::load(&settings.model)?), settings.threads)?;
        } else if settings.threads != old.threads {
            self.segmenter = Segmenter::new(self.model().clone(), settings.threads)?;
        }
        if settings != *old {
            self.memory = Memory::new(&settings);
            self.leveler.forget();
            self.is_front_decoded = false;
            self.settings = settings;
        }
        Ok(())
    }

    pub fn push_pose(&mut self, pose: Pose) {
        self.locator.push_pose(&pose);
    }

    pub fn push_transform(&mut self, transform: Transform, is_static: bool) {
        if let Err(error) = self.locator.push_transform(&transform, is_static) {
            self.bad_transform = Some(format!("{error:#}"));
        }
    }

    pub fn push_cloud(&mut self, cloud: Cloud) {
        if self.queue.len() == MAX_QUEUE {
            self.pop();
            self.status.dropped += 1;
        }
        self.queue.push_back(cloud);
    }

    /// How many clouds are pushed and not yet labeled.
    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// Labels the oldest cloud, unless there is none or it still waits for its pose. It waits
    /// until a cloud that is `pose_wait` newer is pushed. An error concerns that one cloud.
    pub fn next_labeled(&mut self) -> Option<Result<Labeled<'_>>> {
        self.next(true)
    }

    /// Labels the oldest cloud with the poses there are.
    pub fn flush(&mut self) -> Option<Result<Labeled<'_>>> {
        self.next(false)
    }

    /// Labels one cloud at once, with the poses there are.
    pub fn label<'a>(&'a mut self, cloud: &'a Cloud) -> Result<Labeled<'a>> {
        self.label_with(cloud, None)
    }

    /// As [`label`](Self::label), for a cloud whose `pose` among the other scans is known
    /// exactly, in a frame that need not be level. Only the history and the window use it.
    pub fn label_at<'a>(
        &'a mut self,
        cloud: &'a Cloud,
        pose: &Isometry3<f64>,
    ) -> Result<Labeled<'a>> {
        self.label_with(cloud, Some(pose))
    }

    /// As [`label`](Self::label), for points that `cloud` describes but `data` holds. They are not
    /// deskewed.
    pub fn label_borrowed(&mut self, cloud: &Cloud, data: &[u8]) -> Result<&Labels> {
        self.is_front_decoded = false;
        self.decode(cloud, data)?;
        self.run(cloud, false, None)?;
        Ok(&self.labels)
    }

    pub fn status(&self) -> Status {
        Status {
            registered_origin: self.memory.window.origin(),
            notices: self.notices.current.clone(),
            ..self.status
        }
    }

    /// How long each stage took on the latest scan.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        &self.stage_times
    }

    fn pop(&mut self) -> Option<Cloud> {
        self.is_front_decoded = false;
        self.queue.pop_front()
    }

    fn next(&mut self, may_wait: bool) -> Option<Result<Labeled<'_>>> {
        let was_decoded = self.is_front_decoded;
        let cloud = self.pop()?;
        if !was_decoded {
            let stamp = cloud.header.stamp;
            if let Some(previous) = self.previous.take_if(|previous| stamp < *previous) {
                // A bag looped or a simulator restarted. Poses of the run before must not serve.
                self.locator
                    .forget_after(after(previous, -0.3).max(after(stamp, 0.3)));
            }
            if let Err(error) = self.decode(&cloud, &cloud.data) {
                return Some(Err(error));
            }
        }
        if may_wait && self.should_wait(&cloud) {
            self.queue.push_front(cloud);
            self.is_front_decoded = true;
            return None;
        }
        let expects_pose = !self.settings.pose_topic.is_empty();
        Some(self.run(&cloud, expects_pose, None).map(|()| Labeled {
            engine: self,
            input: Cow::Owned(cloud),
        }))
    }

    fn should_wait(&mut self, cloud: &Cloud) -> bool {
        let (settings, stamp) = (&self.settings, cloud.header.stamp);
        let is_patient =
            |later: &Cloud| (0.0..settings.pose_wait).contains(&seconds(stamp, later.header.stamp));
        if self.queue.len() >= MAX_QUEUE / 2 || !self.queue.iter().chain([cloud]).all(is_patient) {
            return false;
        }
        match self.locator.locate(&cloud.header, settings) {
            Ok(motion) => motion.newest().is_some_and(|newest| {
                // The offset of the last point is an `f32`, which may round it a little late.
                let lag = seconds(newest, self.leveler.end(cloud, settings));
                (1e-6..settings.pose_wait + SILENCE).contains(&lag)
            }),
            // The very first cloud may be ahead of the first pose, or of the mount.
            Err(_) => {
                self.previous.is_none()
                    && !(settings.pose_topic.is_empty() && settings.fixed_frame.is_empty())
            }
        }
    }

    fn label_with<'a>(
        &'a mut self,
        cloud: &'a Cloud,
        pose: Option<&Isometry3<f64>>,
    ) -> Result<Labeled<'a>> {
        self.is_front_decoded = false;
        self.decode(cloud, &cloud.data)?;
        self.run(cloud, false, pose)?;
        Ok(Labeled {
            engine: self,
            input: Cow::Borrowed(cloud),
        })
    }

    fn decode(&mut self, cloud: &Cloud, data: &[u8]) -> Result<()> {
        let start = Instant::now();
        self.leveler.decode(
            cloud,
            data,
            &self.settings,
            self.segmenter.model().uses_intensity(),
        )?;
        self.stage_times.clear();
        self.stage_times.push(("decode", start.elapsed()));
        Ok(())
    }

    /// Takes a decoded cloud through the method.
    fn run(
        &mut self,
        cloud: &Cloud,
        expects_pose: bool,
        pose: Option<&Isometry3<f64>>,
    ) -> Result<()> {
        self.begin_scan(cloud, expects_pose);
        let Self {
            settings,
            leveler,
            labels,
            memory,
            notices,
            stage_times,
            ..
        } = self;

        let start = Instant::now();
        leveler.level(cloud, &self.locator, settings, &mut self.status, notices);
        if let Some(pose) = pose {
            leveler.placement.pose = pose * leveler.from_cloud.inverse();
            leveler.placement.known = Known::Pose("map".into());
        }
        stage_times.push(("register", start.elapsed()));

        self.segmenter.label(&leveler.scan, labels)?;
        stage_times.extend(self.segmenter.stage_times());

        if settings.history > 0 {
            let start = Instant::now();
            memory.place(leveler, settings.scan_matching && pose.is_none(), notices);
            memory.refine(self.segmenter.model(), leveler, labels);
            stage_times.push(("history", start.elapsed()));
        }
        if settings.min_confidence > 0.0 {
            unlabel_unsure(labels, settings.min_confidence as f32);
        }
        Ok(())
    }

    fn begin_scan(&mut self, cloud: &Cloud, expects_pose: bool) {
        self.notices.begin_scan(expects_pose);
        self.memory.begin_scan();
        let stamp = cloud.header.stamp;
        match self
            .previous
            .replace(stamp)
            .map(|previous| seconds(previous, stamp))
        {
            None | Some(..=0.0) => {
                self.memory.forget();
                self.leveler.forget();
            }
            Some(..0.02) if (1..2000).contains(&cloud.len()) => {
                self.notices.raise(Problem::Slivers(cloud.len()))
            }
            _ => {}
        }
        if let Some(why) = self.bad_transform.take() {
            self.notices.raise(Problem::BadTransform(why));
        }
    }

    fn registered(&mut self) -> Cloud {
        self.memory.place(
            &self.leveler,
            self.settings.scan_matching,
            &mut self.notices,
        );
        self.memory.registered(
            self.segmenter.model(),
            &self.leveler,
            &self.labels,
            self.settings.window,
        )
    }
}

fn unlabel_unsure(labels: &mut Labels, threshold: f32) {
    for (label, confidence) in labels.label.iter_mut().zip(&mut labels.confidence) {
        if *confidence < threshold {
            (*label, *confidence) = (UNLABELED, 0.0);
        }
    }
}
