//! Clouds and labels in files: PCD, PLY, LAS and KITTI's `.bin` and `.label`.
//!
//! A file's points become a [`Cloud`] with every field in its own type, so that writing it again
//! loses nothing.

mod bin;
pub mod kitti;
pub mod las;
mod lzf;
mod paths;
mod pcd;
mod ply;
pub mod poses;
mod table;
mod viewpoint;
mod whole;

use super::capped::{cannot_read, open_file};
use crate::formats::cloud::Cloud;
use anyhow::{Context, Result, bail, ensure};
pub use bin::Columns;
pub use paths::{Format, cloud_paths, list_folder};
use std::borrow::Cow;
use std::io::BufReader;
use std::path::Path;
pub use viewpoint::Viewpoint;
pub use whole::{
    Inputs, WriteFailed, refuse_overwrite, refuse_read_only, resolve, staging, write_whole,
};

/// The names under which tools store a point's class, most specific first.
const LABEL_FIELDS: [&str; 6] = [
    "label",
    "scalar_label",
    "class",
    "scalar_class",
    "classification",
    "scalar_classification",
];

/// A file's bytes in two parts, so that a large cloud's points need not be copied behind its header.
type Encoded<'a> = [Cow<'a, [u8]>; 2];

/// How a PCD or PLY file stores its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    Ascii,
    #[default]
    Binary,
    /// PCD only.
    Compressed,
}

impl Storage {
    /// Each under the name that users give.
    pub const ALL: [(&str, Self); 3] = [
        ("ascii", Self::Ascii),
        ("binary", Self::Binary),
        ("compressed", Self::Compressed),
    ];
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
    pub viewpoint: Viewpoint,
    pub las: Option<Box<las::Original>>,
    /// A PLY file's comments, where survey tools note the coordinate system.
    comments: Vec<String>,
    /// What it holds that is not read: a PLY's faces and lists, or a LAS file's waveforms.
    pub unread: Vec<String>,
}

impl CloudFile {
    /// Reads a file in the format that its extension names. `columns` describes a `.bin` file.
    pub fn read(path: &Path, columns: Option<&Columns>) -> Result<Self> {
        let read = || {
            let file = open_file(path)?;
            let size = file.metadata()?.len();
            ensure!(size > 0, "the file is empty");
            match Format::of(path) {
                Some(Format::Pcd) => pcd::read(BufReader::new(file)),
                Some(Format::Ply) => ply::read(BufReader::new(file)),
                Some(Format::Las | Format::Laz) => las::read(file, size),
                Some(Format::Bin) => bin::read(file, size, columns),
                Some(Format::Label) => bail!("it holds labels but no points; give the .bin file"),
                None => bail!("clouds are read from .pcd, .ply, .las, .laz and .bin files"),
            }
        };
        read().with_context(|| cannot_read(path))
    }
}

/// Whether the header of a cloud file names this field.
pub fn declares_field(path: &Path, name: &str) -> bool {
    let last_word = match Format::of(path) {
        Some(Format::Pcd) => "DATA",
        Some(Format::Las | Format::Laz) => return las::declares_field(path, name),
        _ => "end_header",
    };
    let read = |file| table::read_header(&mut BufReader::new(file), last_word);
    open_file(path).and_then(read).is_ok_and(|header| {
        let mut words = header.lines.iter().flat_map(|line| line.split_whitespace());
        words.any(|word| word == name)
    })
}

/// Reads a PCD, PLY or KITTI `.bin` file.
#[cfg(feature = "internals")]
pub fn read_cloud(path: &Path) -> Result<Cloud> {
    Ok(CloudFile::read(path, None)?.cloud)
}

/// Writes a binary PCD, PLY or KITTI `.bin` file, whole or not at all.
#[cfg(feature = "internals")]
pub fn write_cloud(path: &Path, cloud: &Cloud) -> Result<()> {
    write_styled(path, cloud, &Style::default())
}

/// Writes a cloud in the format that the extension names, whole or not at all.
pub fn write_styled(path: &Path, cloud: &Cloud, style: &Style) -> Result<()> {
    let whole = |bytes: Vec<u8>| [bytes.into(), Cow::default()];
    let encode = || match Format::of(path) {
        Some(Format::Pcd) => pcd::encode(cloud, style),
        Some(Format::Ply) => ply::encode(cloud, style),
        Some(format @ (Format::Las | Format::Laz)) => {
            las::encode(cloud, style.las.as_deref(), format == Format::Laz).map(whole)
        }
        Some(Format::Bin) => bin::encode(cloud).map(whole),
        _ => bail!("clouds are written to .pcd, .ply, .las, .laz and .bin files"),
    };
    let [head, rest] = encode().with_context(|| format!("cannot write {}", path.display()))?;
    whole::write_parts(path, &[&head, &rest])
}

/// The true class id of each point of the cloud read from `path`: from its `.label` file if it has
/// one, or else from a field such as `label`.
pub fn read_truth(path: &Path, cloud: &Cloud) -> Result<Option<Vec<u16>>> {
    let words = read_truth_with_instances(path, cloud)?;
    Ok(words.map(|words| words.into_iter().map(|word| word as u16).collect()))
}

/// As [`read_truth`], with each point's instance in the upper 16 bits.
pub fn read_truth_with_instances(path: &Path, cloud: &Cloud) -> Result<Option<Vec<u32>>> {
    if let Some(labels) = kitti::label_path(path) {
        let ids = kitti::read_words(&labels)?;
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
        Ok(value as u32)
    };
    let ids: Result<_> = cloud.column(&field.name)?.into_iter().map(id).collect();
    ids.map(Some)
}
