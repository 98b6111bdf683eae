//! Any source to cloud files.

use super::FileReport;
use super::plan::{Plan, label_file};
use crate::formats::cloud::{Cloud, Datatype, Field, INSTANCE};
use crate::formats::files::{Format, Storage, WriteFailed, kitti, write_styled};
use crate::jobs::Progress;
use crate::jobs::engine::start;
use crate::jobs::outputs::Labeled;
use crate::jobs::replay::replay;
use crate::jobs::setup::Setup;
use crate::jobs::source::{Frame, Reading, Source};
use crate::robot::engine::Engine;
use anyhow::Result;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub reading: Reading,
    /// Of the files in an output folder. By default the input's, and `Label` for `Bin`.
    pub format: Option<Format>,
    /// By default the input's.
    pub encoding: Option<Storage>,
    /// Only every Nth scan is written. That changes no label.
    pub every: Option<NonZeroUsize>,
    /// Whether an earlier export, or clouds and labels that may be the user's own, may be replaced.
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
    let source = Source::open(input, &options.reading, &mut settings, progress)?;
    let plan = Plan::new(input, &source, output, setup, options)?;
    let mut engine = start(settings)?;
    let mut report = FileReport::new(output, engine.classes());
    let is_wanted = |number: usize| options.every.is_none_or(|every| number % every == 0);
    replay(
        &mut engine,
        source.events(is_wanted),
        |mut frame, engine| {
            progress(frame.number as u64, source.scans())?;
            if !is_wanted(frame.number) {
                // The tracks go on through the scans that are not written.
                engine
                    .ok()
                    .filter(|it| it.settings().instances)
                    .map(Engine::instances);
            } else {
                let path = plan.path(frame.number);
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
    if report.scans > 0 {
        plan.finish()?;
    }
    Ok(report)
}

/// Writes a scan in the style of its input.
fn write(path: &Path, frame: &mut Frame, engine: &mut Engine, options: &Options) -> Result<()> {
    let (format, style) = (Format::of(path), &mut frame.style);
    if format != Some(Format::Label) {
        if !style.unread.is_empty() {
            let (path, unread) = (path.display(), style.unread.join(" and "));
            tracing::warn!("{path} gets its input's vertices without the {unread}");
        }
        let is_possible = style.storage != Storage::Compressed || format == Some(Format::Pcd);
        let own = is_possible.then_some(style.storage);
        style.storage = options.encoding.or(own).unwrap_or_default();
        keep_own_fields(&mut frame.cloud, engine.settings().instances);
        let mut labeled = Labeled::new(engine, &frame.cloud).cloud();
        if format == Some(Format::Ply) {
            suit_ply_editors(&mut labeled, engine.settings().instances);
        }
        write_styled(path, &labeled, style)?;
    }
    match label_file(path) {
        Some(path) => {
            let instances = engine.settings().instances.then(|| engine.instances());
            let labels = engine.labels();
            kitti::write_labels(
                &path,
                &labels.label,
                &instances.unwrap_or_default(),
                engine.classes(),
            )
        }
        None => Ok(()),
    }
}

/// Renames a cloud's own labels and colors, which labeling would replace.
fn keep_own_fields(cloud: &mut Cloud, with_instances: bool) {
    for index in 0..cloud.fields.len() {
        let field = &cloud.fields[index];
        if field.is_replaced() || with_instances && field.name.eq_ignore_ascii_case(INSTANCE) {
            make_way(cloud, index, 0);
        }
    }
}

/// Open3D skips unsigned 32-bit properties, and CloudCompare keeps only those named `scalar_...`.
fn suit_ply_editors(cloud: &mut Cloud, with_instances: bool) {
    const PREFIX: &str = "scalar_";
    let added = [
        ("label", Datatype::I32),
        ("confidence", Datatype::F32),
        (INSTANCE, Datatype::I32),
    ];
    for &(name, datatype) in &added[..2 + usize::from(with_instances)] {
        let twin = format!("{PREFIX}{name}");
        let place = |cloud: &Cloud, name: &str| {
            (cloud.fields.iter()).position(|field| field.name.eq_ignore_ascii_case(name))
        };
        while let Some(own) = place(cloud, &twin) {
            make_way(cloud, own, PREFIX.len());
        }
        let added = place(cloud, name).expect("the cloud is labeled");
        cloud.fields[added].datatype = datatype;
        cloud.fields.push(Field {
            name: twin,
            ..cloud.fields[added]
        });
    }
}

/// Inserts `input_` into a field's name until no field has that name.
fn make_way(cloud: &mut Cloud, field: usize, at: usize) {
    let mut name = cloud.fields[field].name.clone();
    while cloud.field(&name).is_some() {
        name.insert_str(at, "input_");
    }
    cloud.fields[field].name = name;
}
