//! File to file: one cloud, a folder of them, or a KITTI sequence.

use super::{
    CloudFile, Format, Inputs, Storage,
    kitti::{self, Frame, Sequence},
    whole::WriteFailed,
    write_styled,
};
use crate::{
    cloud::Cloud,
    engine::{Engine, Settings},
    model::UNLABELED,
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    collections::HashMap,
    fmt,
    path::{Path, PathBuf},
};

/// The fields that labeling adds or takes the place of.
const ADDED_FIELDS: [&str; 4] = ["label", "confidence", "rgb", "rgba"];

#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "files")]
pub struct LabelOptions {
    /// The format of the files in an output folder [default: the input's; label for .bin]
    #[arg(long)]
    pub format: Option<Format>,
    /// How PCD and PLY files store their points [default: as the input does]
    #[arg(long)]
    pub encoding: Option<Storage>,
    /// Whether labels beside an input may be replaced. A sequence's own never are.
    #[arg(skip)]
    pub replace: bool,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Report {
    pub output: PathBuf,
    pub scans: usize,
    /// The name of each class, with its number of points.
    pub points: Vec<(String, u64)>,
    /// For each file that could not be labeled, why not.
    pub failures: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let total: u64 = self.points.iter().map(|(_, count)| count).sum();
        let (scans, output) = (self.scans, self.output.display());
        let plural = if scans == 1 { "" } else { "s" };
        write!(
            f,
            "Labeled {total} points of {scans} scan{plural}, and wrote {output}"
        )?;
        for (name, count) in &self.points {
            let percent = 100.0 * *count as f64 / total.max(1) as f64;
            write!(f, "\n  {name:12} {percent:5.1} %")?;
        }
        Ok(())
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
    let (mut failures, mut counts) = (Vec::new(), [0; 256]);
    for (done, (frame, output)) in (0..).zip(frames.iter().zip(&outputs)) {
        progress(done, frames.len() as u64)?;
        match label_file(frame, output, &mut engine, options, &mut counts) {
            // What stops one file from being written stops the others too.
            Err(error) if error.is::<WriteFailed>() => return Err(error),
            Err(error) => failures.push(format!("{error:#}")),
            Ok(()) => (),
        }
    }
    let classes = &engine.model().classes;
    let labels = classes.iter().map(|(label, _)| label).chain([UNLABELED]);
    let points = labels.map(|label| (classes.name(label).into(), counts[usize::from(label)]));
    Ok(Report {
        output: output.into(),
        scans: frames.len() - failures.len(),
        points: points.collect(),
        failures,
    })
}

fn label_file(
    frame: &Frame,
    output: &Path,
    engine: &mut Engine,
    options: &LabelOptions,
    counts: &mut [u64; 256],
) -> Result<()> {
    let CloudFile {
        mut cloud,
        mut style,
    } = CloudFile::read(&frame.path)?;
    cloud.header.stamp = frame.stamp;
    keep_own_fields(&mut cloud);
    let context = || format!("cannot label {}", frame.path.display());
    let labeled = frame.label(engine, &cloud).with_context(context)?;
    let (labels, format) = (&labeled.labels().label, Format::of(output));
    if matches!(format, Some(Format::Pcd | Format::Ply)) {
        if style.faces > 0 {
            tracing::warn!("the faces of {} are left out", frame.path.display());
        }
        let is_possible = style.storage != Storage::Compressed || format == Some(Format::Pcd);
        style.storage = options
            .encoding
            .or(is_possible.then_some(style.storage))
            .unwrap_or_default();
        write_styled(output, &labeled.cloud(), &style)?;
    } else {
        if format == Some(Format::Bin) {
            write_styled(output, &cloud, &style)?;
        }
        kitti::write_labels(&labels_of(output), labels, labeled.classes())?;
    }
    labels
        .iter()
        .for_each(|&label| counts[usize::from(label)] += 1);
    Ok(())
}

/// Where the labels go for an output that is a `.label` or `.bin` file.
fn labels_of(output: &Path) -> PathBuf {
    match Format::of(output) {
        Some(Format::Bin) => output.with_extension("label"),
        _ => output.into(),
    }
}

/// Each frame's output file. Nothing is written unless all of them are safe.
fn plan(
    input: &Path,
    output: &Path,
    frames: &[Frame],
    options: &LabelOptions,
) -> Result<Vec<PathBuf>> {
    let inputs = Inputs::new(frames.iter().map(|frame| &frame.path));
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
        for written in [&file, &labels_of(&file)] {
            inputs.refuse(written)?;
            beside
                .refuse(written)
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
        let mut name = cloud.fields[index].name.clone();
        if ADDED_FIELDS
            .iter()
            .any(|added| name.eq_ignore_ascii_case(added))
        {
            while cloud.field(&name).is_some() {
                name.insert_str(0, "input_");
            }
            cloud.fields[index].name = name;
        }
    }
}
