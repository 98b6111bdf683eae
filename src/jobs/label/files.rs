//! Any source to cloud files.

use super::FileReport;
use super::plan::{Plan, label_file};
use crate::formats::cloud::Cloud;
use crate::formats::files::{Format, Storage, WriteFailed, kitti, write_styled};
use crate::jobs::Progress;
use crate::jobs::engine::start;
use crate::jobs::outputs::Labeled;
use crate::jobs::replay::replay;
use crate::jobs::setup::Setup;
use crate::jobs::source::{Frame, Source, Topics};
use crate::robot::engine::Engine;
use anyhow::Result;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub topics: Topics,
    /// Of the files in an output folder. By default the input's, and `Label` for `Bin`.
    pub format: Option<Format>,
    /// By default the input's.
    pub encoding: Option<Storage>,
    /// Only every Nth scan is written. That changes no label.
    pub every: Option<NonZeroUsize>,
    /// Whether an earlier export, or labels beside an input, may be replaced.
    pub replace: bool,
}

/// Labels the scans at `input`, going on past one that is bad. `progress` counts scans.
pub fn label(
    input: &Path,
    output: &Path,
    setup: &Setup,
    options: &Options,
    progress: Progress,
) -> Result<FileReport> {
    let mut settings = setup.settings.clone();
    let source = Source::open(input, &options.topics, &mut settings, progress)?;
    let plan = Plan::new(input, &source, output, setup, options)?;
    let mut engine = start(settings)?;
    let mut report = FileReport::new(output, engine.classes());
    let is_wanted = |number: usize| options.every.is_none_or(|every| number % every == 0);
    replay(
        &mut engine,
        source.events(is_wanted),
        |mut frame, engine| {
            progress(frame.number as u64, source.scans())?;
            if is_wanted(frame.number) {
                let path = plan.path(frame.number)?;
                let written = frame.explain(engine).and_then(|engine| {
                    write(&path, &mut frame, engine, options)
                        .map(|()| report.count(&engine.labels().label))
                });
                match written {
                    // The next scan would meet a fault of the disk too.
                    Err(error) if error.is::<WriteFailed>() => return Err(error),
                    Err(error) => report.failures.push(format!("{error:#}")),
                    Ok(()) => {}
                }
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;
    Ok(report)
}

/// Writes a scan in the style of its input.
fn write(path: &Path, frame: &mut Frame, engine: &mut Engine, options: &Options) -> Result<()> {
    let (format, style) = (Format::of(path), &mut frame.style);
    if format != Some(Format::Label) {
        if style.faces > 0 {
            tracing::warn!(
                "{} gets its input's vertices without the faces",
                path.display()
            );
        }
        let is_possible = style.storage != Storage::Compressed || format == Some(Format::Pcd);
        let own = is_possible.then_some(style.storage);
        style.storage = options.encoding.or(own).unwrap_or_default();
        keep_own_fields(&mut frame.cloud);
        write_styled(path, &Labeled::new(engine, &frame.cloud).cloud(), style)?;
    }
    match label_file(path) {
        Some(path) => kitti::write_labels(&path, &engine.labels().label, engine.classes()),
        None => Ok(()),
    }
}

/// Renames a cloud's own labels and colors, which labeling would replace.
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
