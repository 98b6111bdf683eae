//! A bag's scans as numbered files, which take the place of an earlier export once all are written.

use crate::formats::files::{Format, Inputs, list_folder, refuse_read_only, staging};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Export {
    folder: PathBuf,
    format: Format,
    /// The files of the export before.
    earlier: Vec<PathBuf>,
    stage: TempDir,
}

impl Export {
    pub fn begin(folder: &Path, format: Format, inputs: &Inputs, replace: bool) -> Result<Self> {
        let mut earlier = match folder.is_dir() {
            true => list_folder(folder)?,
            false => Vec::new(),
        };
        // Files from an earlier export may have been corrected by hand since.
        ensure!(
            replace || earlier.is_empty(),
            "{} is not empty; choose another output, or replace its clouds with --force",
            folder.display()
        );
        earlier.retain(|path| is_superseded(path, format));
        for path in &earlier {
            inputs.refuse(path)?;
            refuse_read_only(path)?;
        }
        let stage = || {
            let (builder, folder) = staging(&folder.join("any"), 0o700)?;
            anyhow::Ok(builder.tempdir_in(folder)?)
        };
        Ok(Self {
            stage: stage().with_context(|| cannot_write(folder))?,
            folder: folder.into(),
            format,
            earlier,
        })
    }

    pub fn path(&self, number: usize) -> PathBuf {
        let name = format!("{number:06}.{}", self.format.extension());
        self.stage.path().join(name)
    }

    pub fn finish(self) -> Result<()> {
        let swap = || {
            self.earlier.iter().try_for_each(fs::remove_file)?;
            for entry in self.stage.path().read_dir()? {
                let entry = entry?;
                fs::rename(entry.path(), self.folder.join(entry.file_name()))?;
            }
            anyhow::Ok(())
        };
        swap().with_context(|| cannot_write(&self.folder))
    }
}

/// Whether a file is named as an export names it. Labels alone leave the clouds that they are for.
fn is_superseded(path: &Path, by: Format) -> bool {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    let is_numbered = stem.len() == 6 && stem.iter().all(u8::is_ascii_digit);
    is_numbered && Format::of(path).is_some_and(|old| by != Format::Label || old == by)
}

fn cannot_write(folder: &Path) -> String {
    format!("cannot write {}", folder.display())
}
