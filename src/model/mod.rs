//! A trained model and the file that stores it.

mod class_file;
mod classes;
mod file;

pub(crate) use classes::UNLABELED_NAME;
pub use classes::{Class, Classes, UNLABELED};

use crate::{
    files::open_file,
    segment::{cascade::Cascade, paper::Paper},
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{fmt, io::Read, path::Path};

const BUILT_IN: &[(&str, &[u8])] = &[
    #[cfg(not(feature = "open-only"))]
    ("default", include_bytes!("../../models/default.model")),
    #[cfg(not(feature = "open-only"))]
    ("paper", include_bytes!("../../models/paper.model")),
    ("open", include_bytes!("../../models/open.model")),
];

/// The model that is used when none is named. In a build without it, the name stands for `open`.
pub const DEFAULT_MODEL: &str = "default";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub classes: Classes,
    pub method: Method,
    /// What it was trained on, in words.
    pub provenance: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Method {
    Cascade(Cascade),
    Paper(Paper),
}

impl Model {
    /// Opens a built-in model by its name, or else a model file by its path.
    pub fn load(name_or_path: &str) -> Result<Self> {
        let name = name_or_path.to_ascii_lowercase();
        let default = BUILT_IN.first().filter(|_| name == DEFAULT_MODEL);
        if let Some((_, bytes)) = default.or(BUILT_IN.iter().find(|(known, _)| *known == name)) {
            return Self::from_bytes(bytes);
        }
        let path = Path::new(name_or_path);
        let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
        ensure!(
            path.exists(),
            "`{name_or_path}` is neither a model file nor a built-in model ({})",
            names.join(", ")
        );
        let read = || {
            let mut file = open_file(path)?;
            let is_small = file.metadata()?.len() <= file::MAX_BYTES as u64;
            ensure!(
                is_small,
                "it is larger than {} MiB, so it is no model",
                file::MAX_BYTES >> 20
            );
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Self::from_bytes(&bytes)
        };
        read().with_context(|| format!("cannot load the model {name_or_path}"))
    }

    pub fn uses_intensity(&self) -> bool {
        matches!(&self.method, Method::Cascade(cascade) if cascade.uses_intensity)
    }

    /// Whether the parts fit together, so that labeling cannot fail.
    pub(crate) fn check(&self) -> Result<()> {
        self.classes.check()?;
        let fits = match &self.method {
            Method::Cascade(cascade) => cascade.fits(self.classes.count()),
            Method::Paper(paper) => paper.fits(self.classes.count()),
        };
        ensure!(
            fits,
            "the classifier does not fit the descriptor and the classes"
        );
        Ok(())
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.method {
            Method::Cascade(cascade) => writeln!(f, "method:     {cascade}")?,
            Method::Paper(paper) => writeln!(f, "method:     {paper}")?,
        }
        writeln!(
            f,
            "intensity:  {}",
            if self.uses_intensity() {
                "required"
            } else {
                "not used"
            }
        )?;
        write!(f, "trained on: {}\nclasses:", self.provenance)?;
        for (
            label,
            Class {
                name,
                color: [r, g, b],
                ids,
            },
        ) in self.classes.iter()
        {
            write!(
                f,
                "\n{label:4} {name:12} #{r:02x}{g:02x}{b:02x}  ids {ids:?}"
            )?;
        }
        Ok(())
    }
}
