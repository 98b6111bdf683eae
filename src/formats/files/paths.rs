//! Which files hold clouds, and in what order.

use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A file format, known by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Pcd,
    Ply,
    Las,
    /// Compressed LAS.
    Laz,
    /// KITTI's x, y, z and intensity, with a .label file beside it.
    Bin,
    /// SemanticKITTI's class ids alone.
    Label,
}

impl Format {
    pub const ALL: [Self; 6] = [
        Self::Pcd,
        Self::Ply,
        Self::Las,
        Self::Laz,
        Self::Bin,
        Self::Label,
    ];

    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Pcd => "pcd",
            Self::Ply => "ply",
            Self::Las => "las",
            Self::Laz => "laz",
            Self::Bin => "bin",
            Self::Label => "label",
        }
    }
}

/// The cloud files that a path stands for: itself, those in a folder, or a KITTI sequence's scans.
pub fn cloud_paths(path: &Path) -> Result<Vec<PathBuf>> {
    let context = || format!("cannot read {}", path.display());
    if !path.metadata().with_context(context)?.is_dir() {
        ensure!(
            Format::of(path).is_some(),
            "{} is named neither as a cloud (.pcd, .ply, .las, .laz, .bin) nor as a bag (.mcap, .db3, .bag, .pcap)",
            path.display()
        );
        return Ok(vec![path.into()]);
    }
    let scans = path.join("velodyne");
    let folder = if scans.is_dir() { &scans } else { path };
    let mut paths = list_folder(folder)?;
    let entries = paths.len();
    paths.retain(|path| Format::of(path).is_some_and(|f| f != Format::Label) && !path.is_dir());
    ensure!(
        !paths.is_empty(),
        "{} holds no cloud (.pcd, .ply, .las, .laz, .bin) among its {entries} entries; \
         folders inside it are not searched",
        folder.display()
    );
    Ok(paths)
}

/// A folder's entries with numbers in their order (`_2` before `_10`). Hidden ones are left out:
/// macOS puts a `._` file beside each file that it copies.
pub fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || -> std::io::Result<Vec<_>> {
        folder
            .read_dir()?
            .map(|entry| Ok(entry?.file_name()))
            .collect()
    };
    let mut names = list().with_context(|| format!("cannot read {}", folder.display()))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by_cached_key(natural_order);
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// A sort key in which each run of digits is padded to one width.
fn natural_order(name: &OsString) -> (Vec<u8>, OsString) {
    let bytes = name.as_encoded_bytes();
    let mut key = Vec::new();
    for run in bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 24usize.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    (key, name.clone())
}
