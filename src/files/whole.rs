//! Output that appears whole or not at all.

use anyhow::{Context, Result};
use std::{fs, io::Write, path::Path};

/// Replaces the file at `path` in one step, creating its folder if needed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let absolute = std::path::absolute(path)?;
        let folder = absolute.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
