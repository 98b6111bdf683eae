//! Clouds and labels in files: PCD, PLY and KITTI's `.bin` and `.label`.
//!
//! A file's points become a [`Cloud`] with every field in its own type, so that writing it again
//! loses nothing.

mod bin;
pub mod kitti;
mod label;
mod lzf;
mod paths;
mod pcd;
mod ply;
mod report;
mod table;
mod whole;

pub use label::{LabelOptions, label};
pub(crate) use paths::list_folder;
pub use paths::{Format, cloud_paths};
pub use report::Report;
pub(crate) use report::written_with;
pub use whole::{Inputs, refuse_overwrite, write_whole};
pub(crate) use whole::{resolve, staging};

use crate::cloud::Cloud;
use anyhow::{Context, Result, bail, ensure};
use std::{fs::File, io::BufReader, path::Path};

/// The names under which tools store a point's class, most specific first.
const LABEL_FIELDS: [&str; 6] = [
    "label",
    "scalar_label",
    "class",
    "scalar_class",
    "classification",
    "scalar_classification",
];

/// How a PCD or PLY file stores its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Storage {
    Ascii,
    #[default]
    Binary,
    /// PCD only
    Compressed,
}

/// A cloud and what its file says about it.
#[derive(Clone, Debug, Default)]
pub struct CloudFile {
    pub cloud: Cloud,
    pub style: Style,
}

/// What a file holds besides its points, and a labeled copy should hold too.
#[derive(Clone, Debug, Default)]
pub struct Style {
    pub storage: Storage,
    /// A PCD file's `VIEWPOINT`.
    viewpoint: pcd_rs::ViewPoint,
    /// A PLY file's comments, where survey tools note the coordinate system.
    comments: Vec<String>,
    /// A PLY file's faces, which are not read.
    pub faces: usize,
}

impl CloudFile {
    /// Reads a file in the format that its extension names.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let file = open_file(path)?;
            let size = file.metadata()?.len();
            ensure!(size > 0, "the file is empty");
            match Format::of(path) {
                Some(Format::Pcd) => pcd::read(BufReader::new(file)),
                Some(Format::Ply) => ply::read(BufReader::new(file)),
                Some(Format::Bin) => bin::read(file, size),
                Some(Format::Label) => bail!("it holds labels but no points; give the .bin file"),
                None => bail!("clouds are read from .pcd, .ply and .bin files"),
            }
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

/// Reads a PCD, PLY or KITTI `.bin` file.
pub fn read_cloud(path: &Path) -> Result<Cloud> {
    Ok(CloudFile::read(path)?.cloud)
}

/// Writes a binary PCD, PLY or KITTI `.bin` file, whole or not at all.
pub fn write_cloud(path: &Path, cloud: &Cloud) -> Result<()> {
    write_styled(path, cloud, &Style::default())
}

/// Writes a cloud in the format that the extension names, whole or not at all.
pub fn write_styled(path: &Path, cloud: &Cloud, style: &Style) -> Result<()> {
    let encode = || match Format::of(path) {
        Some(Format::Pcd) => pcd::encode(cloud, style),
        Some(Format::Ply) => ply::encode(cloud, style),
        Some(Format::Bin) => bin::encode(cloud),
        _ => bail!("clouds are written to .pcd, .ply and .bin files"),
    };
    let bytes = encode().with_context(|| format!("cannot write {}", path.display()))?;
    write_whole(path, &bytes)
}

/// The true class id of each point of the cloud read from `path`: from its `.label` file if it has
/// one, or else from a field such as `label`.
pub fn read_truth(path: &Path, cloud: &Cloud) -> Result<Option<Vec<u16>>> {
    if let Some(labels) = kitti::label_path(path) {
        let ids = kitti::read_labels(&labels)?;
        ensure!(
            ids.len() == cloud.len(),
            "{} holds {} labels, but {} holds {} points",
            labels.display(),
            ids.len(),
            path.display(),
            cloud.len()
        );
        return Ok(Some(ids));
    }
    let named = |name: &&str| (cloud.fields.iter()).find(|f| f.name.eq_ignore_ascii_case(name));
    let Some(field) = LABEL_FIELDS.iter().find_map(named) else {
        return Ok(None);
    };
    let id = |value: f64| {
        // CloudCompare leaves NaN in points that were never given a class, and other tools -1.
        let value = value.max(0.0);
        ensure!(
            value.fract() == 0.0 && value <= f64::from(u32::MAX),
            "{}: `{}` holds {value}, which is no class id",
            path.display(),
            field.name
        );
        // As in a `.label` file, the upper half is an instance.
        Ok(value as u32 as u16)
    };
    let ids: Result<_> = cloud.column(&field.name)?.into_iter().map(id).collect();
    ids.map(Some)
}

/// Opens a regular file. Opening a pipe could block for ever.
pub(crate) fn open_file(path: &Path) -> Result<File> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    Ok(File::open(path)?)
}

/// The text of a file that is expected to be small, without a byte order mark.
pub(crate) fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let read = || {
        let file = open_file(path)?;
        let is_small = file.metadata()?.len() <= max_bytes;
        ensure!(is_small, "it is larger than {} MiB", max_bytes >> 20);
        let text = std::io::read_to_string(file)?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
