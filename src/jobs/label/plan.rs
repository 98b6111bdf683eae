//! Which file each scan goes to. Nothing is written unless all of them are safe.

use super::export::Export;
use super::files::Options;
use crate::formats::bag::is_bag;
use crate::formats::files::kitti::{
    Member, {self},
};
use crate::formats::files::{Format, Inputs, declares_field, refuse_read_only};
use crate::jobs::setup::Setup;
use crate::jobs::source::Source;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub enum Plan {
    /// One for each input file.
    Named(Vec<PathBuf>),
    Export(Export),
}

impl Plan {
    pub fn new(
        input: &Path,
        source: &Source,
        output: &Path,
        setup: &Setup,
        options: &Options,
    ) -> Result<Self> {
        match source {
            Source::Files(sequence, _) => {
                name(input, output, &sequence.frames, setup, options).map(Self::Named)
            }
            Source::Bag(_) => {
                let format = options.format.unwrap_or(Format::Pcd);
                Export::begin(output, format, &setup.inputs([]), options.replace).map(Self::Export)
            }
        }
    }

    pub fn path(&self, number: usize) -> PathBuf {
        match self {
            Self::Named(paths) => paths[number].clone(),
            Self::Export(export) => export.path(number),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Named(_) => Ok(()),
            Self::Export(export) => export.finish(),
        }
    }
}

/// Where the labels go for an output that has no field for them.
pub fn label_file(output: &Path) -> Option<PathBuf> {
    match Format::of(output)? {
        Format::Bin => Some(output.with_extension("label")),
        Format::Label => Some(output.into()),
        Format::Pcd | Format::Ply | Format::Las | Format::Laz => None,
    }
}

/// Every file that writing a scan to `output` makes.
pub fn written_with(output: &Path) -> impl Iterator<Item = PathBuf> {
    label_file(output).into_iter().chain([output.into()])
}

fn name(
    input: &Path,
    output: &Path,
    frames: &[Member],
    setup: &Setup,
    options: &Options,
) -> Result<Vec<PathBuf>> {
    let inputs = setup.inputs(frames.iter().map(|frame| frame.path.as_path()));
    let beside = frames
        .iter()
        .map(|frame| frame.path.with_extension("label"));
    let beside = Inputs::new(beside.filter(|labels| !options.replace && labels.exists()));
    let is_folder = is_folder(input, output, options)?;
    let (mut sources, mut outputs) = (HashMap::new(), Vec::new());
    for Member { path, .. } in frames {
        let own = Format::of(path).filter(|&format| format != Format::Bin);
        let format = options.format.or(own).unwrap_or(Format::Label);
        let file = match path.file_name().filter(|_| is_folder) {
            Some(name) => output.join(name).with_extension(format.extension()),
            None => output.into(),
        };
        for written in written_with(&file) {
            inputs.refuse(&written)?;
            refuse_read_only(&written)?;
            ensure!(
                options.replace || !kitti::is_truth(&written),
                "{} holds a sequence's true labels, which are replaced only with --force",
                written.display()
            );
            beside
                .refuse(&written)
                .context("labels beside a scan are replaced only with --force")?;
        }
        // The user did not choose this name, and may not know that it is taken.
        ensure!(
            options.replace || !is_folder || !file.is_file() || is_labeled(&file),
            "{} exists and is not a labeled cloud, so it is replaced only with --force",
            file.display()
        );
        if let Some(other) = sources.insert(file.clone(), path) {
            let [file, path, other] = [&file, path, other].map(|path| path.display());
            bail!("both {other} and {path} would be written to {file}");
        }
        outputs.push(file);
    }
    Ok(outputs)
}

/// Whether a file is of the kind that labeling writes.
pub fn is_labeled(path: &Path) -> bool {
    match label_file(path) {
        Some(labels) => labels.is_file(),
        None => declares_field(path, "confidence"),
    }
}

/// Whether `output` stands for a folder to put files in.
fn is_folder(input: &Path, output: &Path, options: &Options) -> Result<bool> {
    let shown = output.display();
    let has_slash = output.to_string_lossy().ends_with(std::path::is_separator);
    if output.is_dir() || has_slash {
        return Ok(true);
    }
    let format = Format::of(output);
    if input.is_dir() {
        let is_file = format.is_some() || output.exists() || is_bag(output);
        ensure!(
            !is_file,
            "the output for a folder is a folder, not {shown}; see --format"
        );
        return Ok(true);
    }
    ensure!(
        format.is_some(),
        "{shown} must end in .pcd, .ply, .las, .laz, .bin or .label, or in a slash for a folder"
    );
    ensure!(
        options.format.is_none() || options.format == format,
        "--format contradicts {shown}"
    );
    Ok(false)
}
