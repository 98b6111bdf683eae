//! KITTI-style sequences: `velodyne/NNNNNN.bin` beside `labels/NNNNNN.label`.

use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

/// The class id of each point in a `.label` file. The upper 16 bits, an instance, are dropped.
pub fn read_labels(path: &Path) -> Result<Vec<u16>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (words, rest) = bytes.as_chunks::<4>();
    ensure!(
        rest.is_empty(),
        "{} is cut off: labels take 4 bytes each",
        path.display()
    );
    Ok(words
        .iter()
        .map(|&word| u32::from_le_bytes(word) as u16)
        .collect())
}
