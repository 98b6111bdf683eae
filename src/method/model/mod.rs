//! A trained model, and its bytes.

mod bytes;
mod format1;

use super::classes::Classes;
use super::describe::pyramid::key::Key;
use super::passes::cascade::Cascade;
use super::passes::paper::{self, Paper};
use anyhow::Result;
pub use bytes::MAX_BYTES;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The names and bytes of the built-in models.
pub const BUILT_IN: &[(&str, &[u8])] = &[
    #[cfg(not(feature = "open-only"))]
    ("default", include_bytes!("../../../models/default.model")),
    #[cfg(not(feature = "open-only"))]
    ("paper", include_bytes!("../../../models/paper.model")),
    ("open", include_bytes!("../../../models/open.model")),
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
#[expect(clippy::large_enum_variant, reason = "a model has one")]
pub enum Method {
    Cascade(Cascade),
    Paper(Paper),
}

impl Model {
    /// The built-in model of this name, in any letter case.
    pub fn built_in(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let default = BUILT_IN.first().filter(|_| name == DEFAULT_MODEL);
        let (_, bytes) = default.or(BUILT_IN.iter().find(|(known, _)| *known == name))?;
        Some(Self::from_bytes(bytes).expect("a test opens each built-in model"))
    }

    pub fn uses_intensity(&self) -> bool {
        matches!(&self.method, Method::Cascade(cascade) if cascade.tuning.uses_intensity)
    }

    /// How far from the origin it labels points, in meters: horizontally and vertically.
    pub fn reach(&self) -> [f32; 2] {
        match &self.method {
            Method::Cascade(cascade) => Key::reach(cascade.tuning.voxel_width),
            Method::Paper(_) => [paper::REACH; 2],
        }
    }

    /// Whether the parts fit together, so that labeling cannot fail.
    pub(crate) fn check(&self) -> Result<()> {
        self.classes.check()?;
        match &self.method {
            Method::Cascade(cascade) => cascade.check(&self.classes),
            Method::Paper(paper) => paper.check(&self.classes),
        }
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
        for (label, class) in self.classes.iter() {
            let (name, [r, g, b], ids) = (&class.name, class.color, &class.ids);
            let ground = if class.ground { ", ground" } else { "" };
            write!(
                f,
                "\n{label:4} {name:12} #{r:02x}{g:02x}{b:02x}  ids {ids:?}{ground}"
            )?;
        }
        if self.classes.ground_count() == 0 {
            write!(
                f,
                "\nNone of them is ground, so every point is an obstacle."
            )?;
        }
        Ok(())
    }
}
