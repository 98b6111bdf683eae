//! Any source to cloud files.

use super::FileReport;
use super::labeled_file::{LabeledFile, keep_own_fields};
use super::plan::Plan;
use crate::formats::files::{Format, Storage, WriteFailed};
use crate::jobs::Progress;
use crate::jobs::engine::start;
use crate::jobs::outputs::Labeled;
use crate::jobs::replay::replay;
use crate::jobs::setup::Setup;
use crate::jobs::source::{Frame, Reading, Source};
use crate::robot::engine::Engine;
use crate::robot::map::Route;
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
    // An exported scan says where it was taken, if its format has a place for that.
    let has_viewpoint = matches!(Format::of(&plan.path(0)), Some(Format::Pcd | Format::Ply));
    let mut route = (has_viewpoint && matches!(source, Source::Bag(_))).then(Route::default);
    replay(
        &mut engine,
        source.events(is_wanted),
        |mut frame, mut engine| {
            progress(frame.number as u64, source.scans())?;
            if let (Some(route), Ok(engine)) = (&mut route, &mut engine)
                && let Some(pose) = route.lasting_pose(&engine.fix())
            {
                frame.style.viewpoint = pose.into();
            }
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
    let has_instances = engine.settings().instances;
    let instances = has_instances.then(|| engine.instances());
    let cloud = (Format::of(path) != Some(Format::Label)).then(|| {
        keep_own_fields(&mut frame.cloud, has_instances);
        Labeled::new(engine, &frame.cloud).cloud()
    });
    let file = LabeledFile {
        cloud,
        labels: &engine.labels().label,
        instances: instances.as_deref(),
        classes: engine.classes(),
    };
    file.write(path, &mut frame.style, options.encoding)
}
