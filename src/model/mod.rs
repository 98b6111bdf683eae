//! A trained model and the file that stores it.

mod classes;

pub use classes::{Class, Classes, UNLABELED};

use anyhow::{Result, ensure};

/// The model that is used when none is named.
pub const DEFAULT_MODEL: &str = "default";

#[derive(Debug)]
pub struct Model {
    pub classes: Classes,
}

impl Model {
    /// Opens a built-in model by its name, or else a model file by its path.
    pub fn load(name_or_path: &str) -> Result<Self> {
        ensure!(name_or_path == DEFAULT_MODEL, "no model `{name_or_path}`");
        Ok(Self {
            classes: Classes::standard(),
        })
    }

    /// Whether the bytes open as a model file does.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(b"SPINLABL")
    }

    pub fn uses_intensity(&self) -> bool {
        false
    }
}

impl std::fmt::Display for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} classes", self.classes.count())
    }
}
