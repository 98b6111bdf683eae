//! The state machine that turns poses, transforms and clouds into labeled clouds.
//!
//! Provisional: scans are taken to be level until registration lands.

mod labeled;
mod parameter_file;
mod settings;
mod status;

pub use labeled::Labeled;
pub use settings::Settings;
pub use status::{Notice, Status, UpSource};

use crate::{
    cloud::Cloud,
    model::Model,
    register::{Pose, Transform},
    scan::Scan,
    segment::{Labels, Segmenter},
};
use anyhow::Result;
use std::{borrow::Cow, collections::VecDeque, sync::Arc, time::Duration};

pub struct Engine {
    settings: Settings,
    segmenter: Segmenter,
    queue: VecDeque<Cloud>,
    scan: Scan,
    labels: Labels,
}

impl Engine {
    pub fn new(settings: Settings) -> Result<Self> {
        let model = Arc::new(Model::load(&settings.model)?);
        Self::with_model(settings, model)
    }

    pub fn with_model(settings: Settings, model: Arc<Model>) -> Result<Self> {
        settings.check()?;
        Ok(Self {
            segmenter: Segmenter::new(model, settings.threads)?,
            settings,
            queue: VecDeque::new(),
            scan: Scan::default(),
            labels: Labels::default(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn model(&self) -> &Arc<Model> {
        self.segmenter.model()
    }

    /// Applies new settings, or says why not and keeps the old ones.
    pub fn reconfigure(&mut self, settings: Settings) -> Result<()> {
        *self = Self::new(settings)?;
        Ok(())
    }

    pub fn push_pose(&mut self, _pose: Pose) {}

    pub fn push_transform(&mut self, _transform: Transform, _is_static: bool) {}

    pub fn push_cloud(&mut self, cloud: Cloud) {
        self.queue.push_back(cloud);
    }

    /// How many clouds are pushed and not yet labeled.
    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    /// Labels the oldest cloud, unless there is none or it still waits for its pose.
    pub fn next_labeled(&mut self) -> Option<Result<Labeled<'_>>> {
        self.flush()
    }

    /// Labels the oldest cloud with the poses there are.
    pub fn flush(&mut self) -> Option<Result<Labeled<'_>>> {
        let cloud = self.queue.pop_front()?;
        Some(self.run(Cow::Owned(cloud)))
    }

    /// Labels one cloud at once, with the poses there are.
    pub fn label<'a>(&'a mut self, cloud: &'a Cloud) -> Result<Labeled<'a>> {
        self.run(Cow::Borrowed(cloud))
    }

    fn run<'a>(&'a mut self, input: Cow<'a, Cloud>) -> Result<Labeled<'a>> {
        let with_intensity = self.model().uses_intensity();
        input.decode(&mut self.scan, with_intensity)?;
        self.segmenter.label(&self.scan, &mut self.labels)?;
        Ok(Labeled {
            engine: self,
            input,
        })
    }

    pub fn status(&self) -> Status {
        Status::default()
    }

    /// How long each stage took on the latest scan.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        self.segmenter.stage_times()
    }
}
