//! The Rust API for a stream of clouds and poses.

use super::outputs::Labeled;
use crate::formats::cloud::Cloud;
use crate::formats::model_file::load_model;
use crate::formats::parameter_file::{ParameterFile, cannot_use};
use crate::method::classes::Classes;
use crate::method::error::{Error, ErrorKind};
use crate::robot::engine::{
    Queue, Status, {self as robot},
};
use crate::robot::pose::{Pose, Transform};
use crate::robot::settings::Settings;
use crate::robot::sweep::Input;
use anyhow::Context;
use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

/// Takes poses, transforms and clouds as a robot's drivers send them, and gives labeled clouds.
///
/// It goes by their stamps alone, and is what the node runs. It reads a file only to load the
/// model that its settings name.
pub struct Engine {
    engine: robot::Engine,
    queue: Queue<Cloud>,
    dropped: u64,
}

impl Engine {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            engine: start(settings)?,
            queue: Queue::default(),
            dropped: 0,
        })
    }

    pub fn settings(&self) -> &Settings {
        self.engine.settings()
    }

    pub fn classes(&self) -> &Classes {
        self.engine.classes()
    }

    /// Applies new settings, or says why not and keeps the old ones. Poses and queued clouds stay.
    pub fn reconfigure(&mut self, settings: Settings) -> Result<(), Error> {
        reconfigure(&mut self.engine, settings, false)
    }

    /// Reads the model's file again, or says why not and keeps the old model.
    pub fn reload_model(&mut self) -> Result<(), Error> {
        let settings = self.settings().clone();
        reconfigure(&mut self.engine, settings, true)
    }

    pub fn push_pose(&mut self, pose: Pose) {
        self.engine.push_pose(&pose);
    }

    /// `is_static` says that it came on `/tf_static`.
    pub fn push_transform(&mut self, transform: Transform, is_static: bool) {
        self.engine.push_transform(&transform, is_static);
    }

    /// Labels one cloud at once, with the poses there are.
    pub fn label<'a>(&'a mut self, cloud: &'a Cloud) -> Result<Labeled<'a>, Error> {
        self.engine.label(cloud.sweep()).map_err(bad_cloud)?;
        Ok(Labeled::new(&mut self.engine, cloud))
    }

    /// Queues a cloud, whose pose may still be on its way. A full queue drops its oldest.
    pub fn push_cloud(&mut self, cloud: Cloud) {
        self.dropped += u64::from(self.queue.push(cloud).is_some());
    }

    /// How many clouds are pushed and not yet labeled.
    pub fn waiting(&self) -> usize {
        self.queue.waiting().len()
    }

    /// Labels the oldest cloud, unless there is none or it still waits for its pose. It waits
    /// until a cloud that is `pose_wait` newer is pushed. An error concerns that one cloud.
    pub fn next_labeled(&mut self) -> Option<Result<Labeled<'_>, Error>> {
        self.next(true)
    }

    /// Labels the oldest cloud with the poses there are.
    pub fn flush(&mut self) -> Option<Result<Labeled<'_>, Error>> {
        self.next(false)
    }

    pub fn status(&self) -> Status {
        Status {
            dropped: self.dropped,
            ..self.engine.status()
        }
    }

    /// How long each stage took on the latest cloud.
    pub fn stage_times(&self) -> &[(&'static str, Duration)] {
        self.engine.stage_times()
    }

    fn next(&mut self, may_wait: bool) -> Option<Result<Labeled<'_>, Error>> {
        let (cloud, outcome) = self.queue.label_next(&mut self.engine, may_wait)?;
        let labeled = |()| Labeled::of(&mut self.engine, Cow::Owned(cloud));
        Some(outcome.map(labeled).map_err(bad_cloud))
    }
}

impl Settings {
    /// The defaults, changed as a ROS 2 parameter file says. Unknown names are logged and ignored.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (settings, warnings) = read_settings(path.as_ref(), None)?;
        warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
        Ok(settings)
    }
}

/// A node's settings in a parameter file, and the warnings about them.
pub fn read_settings(path: &Path, node: Option<&str>) -> Result<(Settings, Vec<String>), Error> {
    let file = ParameterFile::read(path);
    let read = file.and_then(|file| file.settings(node).with_context(|| cannot_use(path)));
    read.map_err(|error| ErrorKind::Settings.wrap(error))
}

/// The state machine, with the model that the settings name.
pub fn start(settings: Settings) -> Result<robot::Engine, Error> {
    settings.check()?;
    let model = load_model(&settings.model)?.into();
    robot::Engine::new(settings, model).map_err(|error| ErrorKind::Settings.wrap(error))
}

/// Applies new settings to the state machine, and loads the model if they name another or to `reload`.
pub fn reconfigure(
    engine: &mut robot::Engine,
    settings: Settings,
    reload: bool,
) -> Result<(), Error> {
    settings.check()?;
    let model = match settings.model == engine.settings().model && !reload {
        true => engine.model().clone(),
        false => load_model(&settings.model)?.into(),
    };
    (engine.reconfigure(settings, model)).map_err(|error| ErrorKind::Settings.wrap(error))
}

pub fn bad_cloud(error: anyhow::Error) -> Error {
    ErrorKind::BadCloud.wrap(error)
}
