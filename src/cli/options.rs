//! Options that several commands share.

use crate::engine::Settings;
use anyhow::Result;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// A built-in model's name, or a model file
    #[arg(long, value_name = "NAME|FILE")]
    pub model: Option<String>,
    /// A ROS 2 parameter file, such as config/spinlabel.yaml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Threads that label a scan
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl Options {
    /// The defaults, overridden by the parameter file and then by the other options.
    pub fn settings(&self) -> Result<Settings> {
        let from_file = self.config.as_ref().map(Settings::from_file);
        let mut settings = from_file.transpose()?.unwrap_or_default();
        settings.model = self.model.clone().unwrap_or(settings.model);
        settings.threads = self.threads.unwrap_or(settings.threads);
        settings.check()?;
        Ok(settings)
    }

    /// For the commands that also take `--history`.
    pub fn settings_with_history(&self, history: Option<usize>) -> Result<Settings> {
        let mut settings = self.settings()?;
        settings.history = history.unwrap_or(settings.history);
        settings.check()?;
        Ok(settings)
    }

    /// The parameter file and the model's file, which no output may replace.
    pub fn files(&self, settings: &Settings) -> Vec<PathBuf> {
        let model = Some(PathBuf::from(&settings.model)).filter(|path| path.is_file());
        self.config.iter().cloned().chain(model).collect()
    }
}
