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
    /// The files that were read for it.
    files: Vec<PathBuf>,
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
            files: config.into_iter().map(Into::into).collect(),
        })
    }

    /// Keeps any output from replacing this file too.
    pub fn protecting(mut self, file: Option<&Path>) -> Self {
        self.files.extend(file.map(Into::into));
        self
    }

    /// What no output may replace: the parameter file, the model's file, and `others`.
    pub fn inputs<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Inputs {
        let model = Some(Path::new(&self.settings.model)).filter(|path| path.is_file());
        Inputs::new(
            self.files
                .iter()
                .map(PathBuf::as_path)
                .chain(model)
                .chain(others),
        )
    }
}
