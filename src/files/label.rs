//! File to file: one cloud, a folder of them, or a KITTI sequence.

use super::{
    CloudFile, Format, Inputs, Report, Storage,
    kitti::{self, Frame, Sequence},
    written_with,
};
use crate::{
    cloud::Cloud,
    engine::{Engine, Settings},
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::HashMap,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "files")]
pub struct LabelOptions {
    /// Write a folder of files in this format, also from a bag [default: the input's; label for .bin]
    #[arg(long)]
    pub format: Option<Format>,
    /// How PCD and PLY files store their points [default: as the input does]
    #[arg(long)]
    pub encoding: Option<Storage>,
    /// Write only every Nth scan
    #[arg(long, value_name = "N")]
    pub every: Option<NonZeroUsize>,
    /// Whether labels beside an input may be replaced. A sequence's own never are.
    #[arg(skip)]
    pub replace: bool,
    /// Further files that are never replaced, such as the model.
    #[arg(skip)]
    pub protected: Vec<PathBuf>,
}

impl LabelOptions {
    pub(crate) fn step(&self) -> usize {
        self.every.map_or(1, NonZeroUsize::get)
    }
}

/// Labels the clouds at `input`, going on past a file that cannot be read.
///
/// `progress` is called with the number of files done and their total; an error from it cancels.
pub fn label(
    input: &Path,
    output: &Path,
    settings: Settings,
    options: &LabelOptions,
    progress: &mut dyn FnMut(u64, u64) -> Result<()>,
) -> Result<Report> {
    let frames = match settings.history {
        0 => Sequence::open(input)?.frames,
        _ => Sequence::open_with_poses(input)?.frames,
    };
    let outputs = plan(input, output, &frames, options)?;
    let mut engine = Engine::new(Settings {
        pose_topic: String::new(),
        ..settings
    })?;
    let mut report = Report::new(output, &engine.model().classes);
    for (done, (frame, path)) in (0..)
        .zip(frames.iter().zip(&outputs))
        .step_by(options.step())
    {
        progress(done, frames.len() as u64)?;
        match CloudFile::read(&frame.path) {
            Ok(CloudFile { mut cloud, style }) => {
                cloud.header.stamp = frame.stamp;
                keep_own_fields(&mut cloud);
                let labeled = frame
                    .label(&mut engine, &cloud)
                    .map(|labeled| (labeled, style));
                let context = || format!("cannot label {}", frame.path.display());
                report.write(path, labeled.with_context(context), options)?;
            }
            Err(error) => report.write(path, Err(error), options)?,
        }
    }
    Ok(report)
}

/// Each frame's output file. Nothing is written unless all of them are safe.
fn plan(
    input: &Path,
    output: &Path,
    frames: &[Frame],
    options: &LabelOptions,
) -> Result<Vec<PathBuf>> {
    let inputs = Inputs::new(
        frames
            .iter()
            .map(|frame| &frame.path)
            .chain(&options.protected),
    );
    let beside = frames
        .iter()
        .map(|frame| frame.path.with_extension("label"));
    let beside = Inputs::new(beside.filter(|labels| !options.replace && labels.exists()));
    let is_folder = is_folder(input, output, options)?;
    let (mut sources, mut outputs) = (HashMap::new(), Vec::new());
    for Frame { path, .. } in frames {
        let own = Format::of(path).filter(|&format| format != Format::Bin);
        let format = options.format.or(own).unwrap_or(Format::Label);
        let file = match path.file_name().filter(|_| is_folder) {
            Some(name) => output.join(name).with_extension(format.extension()),
            None => output.into(),
        };
        for written in written_with(&file) {
            inputs.refuse(&written)?;
            ensure!(
                options.replace || !kitti::is_truth(&written),
                "{} holds a sequence's true labels, which are replaced only with --force",
                written.display()
            );
            beside
                .refuse(&written)
                .context("labels beside a scan are replaced only with --force")?;
        }
        if let Some(other) = sources.insert(file.clone(), path) {
            let [file, path, other] = [&file, path, other].map(|path| path.display());
            bail!("both {other} and {path} would be written to {file}");
        }
        outputs.push(file);
    }
    Ok(outputs)
}

/// Whether `output` stands for a folder to put files in.
fn is_folder(input: &Path, output: &Path, options: &LabelOptions) -> Result<bool> {
    let shown = output.display();
    let has_slash = output.to_string_lossy().ends_with(std::path::is_separator);
    if output.is_dir() || has_slash {
        return Ok(true);
    }
    let format = Format::of(output);
    if input.is_dir() {
        let is_file = format.is_some() || output.exists() || crate::bag::is_bag(output);
        ensure!(
            !is_file,
            "the output for a folder is a folder, not {shown}; see --format"
        );
        return Ok(true);
    }
    ensure!(
        format.is_some(),
        "{shown} must end in .pcd, .ply, .bin or .label, or in a slash for a folder"
    );
    ensure!(
        options.format.is_none() || options.format == format,
        "--format contradicts {shown}"
    );
    Ok(false)
}

/// Renames a file's own labels and colors, which labeling would replace.
fn keep_own_fields(cloud: &mut Cloud) {
    for index in 0..cloud.fields.len() {
        if cloud.fields[index].is_replaced() {
            let mut name = cloud.fields[index].name.clone();
            while cloud.field(&name).is_some() {
                name.insert_str(0, "input_");
            }
            cloud.fields[index].name = name;
        }
    }
}
