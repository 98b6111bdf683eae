//! Reads whole files, up to a size.

use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Opens a regular file. Opening a pipe could block for ever.
pub fn open_file(path: &Path) -> Result<File> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    Ok(File::open(path)?)
}

pub fn read_bytes(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (open_file(path)?, Vec::new());
        let is_small = file.metadata()?.len() <= max_bytes as u64;
        ensure!(is_small, "it is larger than {} MiB", max_bytes >> 20);
        file.take(max_bytes as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| cannot_read(path))
}

/// Without a byte order mark, and with a line feed for any line end.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let text =
        String::from_utf8(read_bytes(path, max_bytes)?).with_context(|| cannot_read(path))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(text.replace('\r', "\n"))
}

pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
