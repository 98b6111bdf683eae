//! Output that appears whole or not at all, and never in place of an input.

use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// Replaces the file at `path` in one step, creating its folder if needed.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    write_parts(path, &[bytes])
}

/// The same, with these parts one after another.
pub fn write_parts(path: &Path, parts: &[&[u8]]) -> Result<()> {
    let fill = |file: &mut fs::File| parts.iter().try_for_each(|part| file.write_all(part));
    let write = || -> Result<()> {
        let path = resolve(path);
        let old = path.metadata().ok();
        if let Some(old) = old.as_ref().filter(|old| !old.is_file()) {
            ensure!(!old.is_dir(), "it is a folder");
            // A pipe or a device such as /dev/null is there to be written to, not replaced.
            return Ok(fill(&mut fs::File::create(path)?)?);
        }
        check_writable(&path)?;
        let (builder, folder) = staging(&path, 0o666)?;
        let mut file = builder.tempfile_in(folder)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file_mut())?;
        // Or else a power cut could leave the new name on an empty file.
        file.as_file().sync_all()?;
        file.persist(&path).map_err(|error| error.error)?;
        Ok(())
    };
    write().with_context(|| WriteFailed(path.into()))
}

/// Fails if `path` exists and is read-only. Renaming another file onto it would not.
pub fn refuse_read_only(path: &Path) -> Result<()> {
    check_writable(path).with_context(|| WriteFailed(path.into()))
}

fn check_writable(path: &Path) -> Result<()> {
    let is_protected = path
        .metadata()
        .is_ok_and(|old| old.permissions().readonly());
    ensure!(
        !is_protected,
        io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only")
    );
    Ok(())
}

/// The disk or its permissions are at fault, not the content.
#[derive(Debug)]
pub struct WriteFailed(PathBuf);

impl std::fmt::Display for WriteFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "cannot write {}", self.0.display())
    }
}

/// How and where to make the hidden file or folder that will be renamed to `path`.
/// The user's umask narrows `mode`, as for any other file.
pub fn staging(path: &Path, mode: u32) -> Result<(tempfile::Builder<'static, 'static>, PathBuf)> {
    let folder = resolve(path).parent().context("it has no folder")?.into();
    fs::create_dir_all(&folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".spinlabel-").suffix(".partial");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    Ok((builder, folder))
}

/// Fails if writing `output` would replace one of `inputs` or its true labels.
pub fn refuse_overwrite(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    Inputs::new(inputs).refuse(output)
}

/// Files that must not be replaced, whichever path leads to them.
pub struct Inputs(HashMap<PathBuf, PathBuf>);

impl Inputs {
    /// The given files and, for a scan in a sequence, the place of its true labels.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut files = HashMap::new();
        for input in inputs {
            let input = input.as_ref();
            let truth = super::kitti::sequence_label_path(input).filter(|truth| truth.exists());
            files.extend(truth.map(|truth| (resolve(&truth), truth)));
            files.insert(resolve(input), input.into());
        }
        Self(files)
    }

    pub fn refuse(&self, output: &Path) -> Result<()> {
        match self.0.get(&resolve(output)) {
            Some(input) => bail!(
                "writing {} would replace the input {}; choose another output",
                output.display(),
                input.display()
            ),
            None => Ok(()),
        }
    }
}

/// The absolute path without links or `..`, even if its last parts do not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    for part in absolute.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    // On a file system that ignores letter case, this also settles the spelling.
    resolved.canonicalize().unwrap_or(resolved)
}
