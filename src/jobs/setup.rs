//! The options that every job takes, whichever shell they come from.

use super::engine::read_settings;
use crate::formats::files::Inputs;
use crate::robot::settings::{ByName, Settings};
use anyhow::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub settings: Settings,
    /// What the shell should tell its user about the parameter file.
    pub warnings: Vec<String>,
    config: Option<PathBuf>,
}

impl Setup {
    /// The defaults, overridden by what the parameter file has for `node` and then by `changes`.
    pub fn new(
        config: Option<&Path>,
        node: Option<&str>,
        changes: impl IntoIterator<Item = (String, Value)>,
    ) -> Result<Self> {
        let read = config.map(|path| read_settings(path, node)).transpose()?;
        let (mut settings, warnings) = read.unwrap_or_default();
        for (name, value) in changes {
            settings.set(&name, value)?;
        }
        Ok(Self {
            settings,
            warnings,
            config: config.map(Into::into),
        })
    }

    /// What no output may replace: the parameter file, the model's file, and `others`.
    pub fn inputs<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Inputs {
        let model = Some(Path::new(&self.settings.model)).filter(|path| path.is_file());
        Inputs::new(
            self.config
                .as_deref()
                .into_iter()
                .chain(model)
                .chain(others),
        )
    }
}
