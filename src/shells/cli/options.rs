//! Options that several commands share.

use super::print;
use crate::formats::files::Columns;
use crate::jobs::setup::Setup;
use crate::jobs::source::Reading;
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// A built-in model's name, or a model file
    #[arg(long, value_name = "NAME|FILE")]
    model: Option<String>,
    /// Threads that label a scan
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Also use this many earlier scans [default: 0]
    #[arg(long, value_name = "N")]
    history: Option<usize>,
    #[command(flatten)]
    config: Config,
}

#[derive(clap::Args)]
pub struct Config {
    /// A ROS 2 parameter file, such as config/spinlabel.yaml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The node whose parameters to take from it [default: the one it names, or /spinlabel]
    #[arg(long, value_name = "NAME", requires = "config")]
    node: Option<String>,
}

impl Options {
    pub fn setup(&self) -> Result<Setup> {
        let changes = [
            ("model", self.model.clone().map(Value::from)),
            ("threads", self.threads.map(Value::from)),
            ("history", self.history.map(Value::from)),
        ];
        let given = |(name, value): (&str, Option<Value>)| Some((name.to_owned(), value?));
        self.config.setup(changes.into_iter().filter_map(given))
    }
}

impl Config {
    pub fn setup(&self, changes: impl IntoIterator<Item = (String, Value)>) -> Result<Setup> {
        let setup = Setup::new(self.config.as_deref(), self.node.as_deref(), changes)?;
        (setup.warnings.iter()).for_each(|warning| tracing::warn!("{warning}"));
        Ok(setup)
    }
}

#[derive(clap::Args)]
pub struct BinOptions {
    /// The values of each point in .bin files, such as x,y,z or x,y,z,intensity,time:f64
    /// [default: KITTI's or nuScenes']
    #[arg(long, value_name = "NAME[:TYPE],...")]
    pub bin_fields: Option<Columns>,
}

#[derive(clap::Args)]
pub struct ReadingOptions {
    #[command(flatten)]
    bin: BinOptions,
    /// A bag's topic of clouds or packets [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    cloud_topic: Option<String>,
    /// A bag's INS topic, or `none` [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    pose_topic: Option<String>,
    #[command(flatten)]
    packets: PacketOptions,
}

#[derive(clap::Args)]
pub struct PacketOptions {
    /// The Velodyne driver's calibration file, which an HDL-64E's packets need
    #[arg(long, value_name = "FILE.yaml")]
    pub calibration: Option<PathBuf>,
}

impl ReadingOptions {
    pub fn calibration(&self) -> Option<&Path> {
        self.packets.calibration.as_deref()
    }
}

impl From<ReadingOptions> for Reading {
    fn from(options: ReadingOptions) -> Self {
        Self {
            cloud_topic: options.cloud_topic,
            pose_topic: options.pose_topic,
            bin_fields: options.bin.bin_fields,
            calibration: options.packets.calibration,
        }
    }
}

#[derive(clap::Args)]
pub struct Printing {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Printing {
    pub fn show(&self, text: impl std::fmt::Display, json: impl serde::Serialize) -> Result<()> {
        match self.json {
            true => print(serde_json::to_string_pretty(&json)?),
            false => print(text),
        }
    }
}

/// Parses one of these names into its value.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(move |given| {
        let found = choices.iter().find(|(name, _)| *name == given);
        found.map(|(_, value)| *value).ok_or("it is none of them")
    })
}
