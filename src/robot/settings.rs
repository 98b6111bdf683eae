//! Every setting, its default and its limits.

use crate::method::error::{Error, ErrorKind};
use crate::method::model::DEFAULT_MODEL;
use crate::robot::pose::Convention;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::fmt::Debug;
use std::ops::RangeInclusive;

const MAX_GRID_SIDE: usize = 2000;

/// What `config/spinlabel.yaml` holds; that file describes each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub model: String,
    pub threads: usize,
    pub cloud_topic: String,
    pub pose_topic: String,
    pub fixed_frame: String,
    pub ins_frame: String,
    pub pose_convention: Convention,
    pub pose_wait: f64,
    pub lidar_up: [f64; 3],
    pub deskew: bool,
    pub firing_order_times: bool,
    pub scan_period: f64,
    pub stamped_at_start: bool,
    pub window: usize,
    pub history: usize,
    pub scan_matching: bool,
    pub instances: bool,
    pub min_confidence: f64,
    pub body_min: [f64; 3],
    pub body_max: [f64; 3],
    pub grid_size: f64,
    pub grid_resolution: f64,
    pub robot_height: f64,
    pub max_step: f64,
    pub max_slope: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: DEFAULT_MODEL.into(),
            threads: 1,
            cloud_topic: "velodyne_points".into(),
            pose_topic: "ins/pose".into(),
            fixed_frame: String::new(),
            ins_frame: String::new(),
            pose_convention: Convention::Auto,
            pose_wait: 0.2,
            lidar_up: [0.0, 0.0, 1.0],
            deskew: true,
            firing_order_times: false,
            scan_period: 0.1,
            stamped_at_start: false,
            window: 5,
            history: 0,
            scan_matching: true,
            instances: false,
            min_confidence: 0.0,
            body_min: [0.0; 3],
            body_max: [0.0; 3],
            grid_size: 40.0,
            grid_resolution: 0.1,
            robot_height: 2.0,
            max_step: 0.1,
            max_slope: 25.0,
        }
    }
}

/// Settings as parameter files and services know them.
#[doc(hidden)]
pub trait ByName {
    /// Every setting: a bool, an integer, a float, a string or a list of floats.
    fn values(&self) -> Map<String, Value>;

    /// The line that `config/spinlabel.yaml` has above a setting.
    fn describe(name: &str) -> &'static str;

    /// Changes one setting, or says why not and changes nothing.
    fn set(&mut self, name: &str, value: Value) -> Result<()>;
}

impl ByName for Settings {
    fn values(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(values)) => values,
            _ => unreachable!("a struct serializes to a map"),
        }
    }

    fn describe(name: &str) -> &'static str {
        let lines = include_str!("../../config/spinlabel.yaml")
            .lines()
            .map(str::trim);
        let above = lines
            .take_while(|line| line.split(':').next() != Some(name))
            .last();
        above
            .and_then(|line| line.strip_prefix("# "))
            .unwrap_or_default()
    }

    fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let mut values = self.values();
        let Some(slot) = values.get_mut(name) else {
            let names: Vec<_> = values.keys().map(String::as_str).collect();
            bail!(
                "there is no setting `{name}`; there are {}",
                names.join(", ")
            );
        };
        *slot = match (value.as_f64(), value) {
            (Some(whole), _) if slot.is_u64() && whole.fract() == 0.0 => (whole as i64).into(),
            (_, Value::String(text)) if name == "pose_convention" => text.to_lowercase().into(),
            (_, value) => value,
        };
        let changed: Self = serde_json::from_value(values.into())
            .with_context(|| format!("bad value for `{name}`"))?;
        changed.check()?;
        *self = changed;
        Ok(())
    }
}

impl Settings {
    /// Names the first setting that is out of its range.
    pub fn check(&self) -> Result<(), Error> {
        self.check_ranges()
            .map_err(|error| ErrorKind::Settings.wrap(error))
    }

    /// The grid's number of cells along a side.
    pub(crate) fn grid_side(&self) -> usize {
        (self.grid_size / self.grid_resolution).round() as usize
    }

    fn check_ranges(&self) -> Result<()> {
        ensure!(
            !self.model.is_empty(),
            "`model` must name a model or its file"
        );
        ensure!(
            !self.cloud_topic.is_empty(),
            "`cloud_topic` must name a topic"
        );
        within("threads", self.threads, 1..=256)?;
        within("pose_wait", self.pose_wait, 0.0..=2.0)?;
        within("scan_period", self.scan_period, 0.01..=0.5)?;
        within("window", self.window, 1..=100)?;
        within("history", self.history, 0..=100)?;
        within("min_confidence", self.min_confidence, 0.0..=1.0)?;
        within("grid_size", self.grid_size, 1.0..=400.0)?;
        within("grid_resolution", self.grid_resolution, 0.01..=1.0)?;
        ensure!(
            self.grid_side() <= MAX_GRID_SIDE,
            "`grid_size` over `grid_resolution` must be at most {MAX_GRID_SIDE} cells, not {}",
            self.grid_side()
        );
        within("robot_height", self.robot_height, 0.05..=10.0)?;
        within("max_step", self.max_step, 0.01..=2.0)?;
        within("max_slope", self.max_slope, 1.0..=60.0)?;
        for (name, vector) in [
            ("lidar_up", self.lidar_up),
            ("body_min", self.body_min),
            ("body_max", self.body_max),
        ] {
            vector
                .into_iter()
                .try_for_each(|value| within(name, value, -100.0..=100.0))?;
        }
        ensure!(
            self.lidar_up.iter().any(|value| value.abs() > 1e-3),
            "`lidar_up` must have a direction, such as [0.0, 0.0, -1.0]"
        );
        Ok(())
    }
}

fn within<T: PartialOrd + Debug>(name: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    let (low, high) = (range.start(), range.end());
    ensure!(
        range.contains(&value),
        "`{name}` must be from {low:?} to {high:?}, not {value:?}"
    );
    Ok(())
}
