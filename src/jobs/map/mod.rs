//! Builds one labeled cloud of a whole drive.

mod cloud;
mod poses;
mod report;

use super::Progress;
use super::engine::start;
use super::label::labeled_file::LabeledFile;
use super::label::plan::{is_labeled, written_with};
use super::replay::{Event, replay};
use super::setup::Setup;
use super::source::{Frame, Reading, Source};
use crate::formats::cloud::Layout;
use crate::formats::files::poses::{Trajectory, tum_line};
use crate::formats::files::{Format, Style, refuse_read_only, resolve, write_whole};
use crate::robot::map::Mapper;
use crate::robot::sweep::Input;
use anyhow::{Context, Result, ensure};
use cloud::assemble;
use poses::Poses;
pub use report::MapReport;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub const DEFAULT_VOXEL: f64 = 0.1;

#[derive(Clone, Debug)]
pub struct Options {
    pub reading: Reading,
    /// A TUM or KITTI file of the lidar's poses.
    pub poses: Option<PathBuf>,
    /// Where to write the poses.
    pub trajectory: Option<PathBuf>,
    /// In meters.
    pub voxel: f64,
    pub keeps_moving: bool,
    /// Whether a file that may be the user's own may be replaced.
    pub replace: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            reading: Reading::default(),
            poses: None,
            trajectory: None,
            voxel: DEFAULT_VOXEL,
            keeps_moving: false,
            replace: false,
        }
    }
}

/// Goes on past a scan that is bad. `progress` counts scans.
pub fn map(
    input: &Path,
    output: &Path,
    setup: &Setup,
    options: &Options,
    progress: Progress,
) -> Result<MapReport> {
    let started = Instant::now();
    // The cells' votes take the place of the history, and without poses there is only scan matching.
    let mut settings = setup.settings.clone();
    (settings.history, settings.instances, settings.scan_matching) = (0, false, true);
    let mut source = Source::open(input, &options.reading, &mut settings, progress)?;
    let poses = Poses::open(input, &mut source, options.poses.as_deref())?;
    protect(input, &source, output, setup, options)?;

    let mut engine = start(settings)?;
    let mut mapper = Mapper::new(engine.classes(), options.voxel)?;
    mapper.places_are_at_stamps = poses.are_at_stamps();
    mapper.trajectory = options.trajectory.as_ref().map(|_| Vec::new());
    let mut report = MapReport::new(output, engine.classes());
    let events = source.events(|_| true).map(|mut event| {
        if let Ok(Event::Scan(frame)) = &mut event {
            poses.place(frame);
        }
        event
    });
    replay(&mut engine, events, |frame, engine| {
        progress(frame.number as u64, source.scans())?;
        match frame.explain(engine) {
            Ok(engine) => mapper.add(engine, frame.sweep(), |values| {
                read_intensity(&frame, values)
            })?,
            Err(error) => report.skip(&error),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    mapper.finish();
    report.place(&mapper, &poses)?;

    let trajectory = mapper.trajectory.take();
    let cells = mapper.into_cells();
    let (cloud, labels) = assemble(&cells, engine.classes(), options.keeps_moving);
    report.count(&labels, cells.size());
    drop(cells);
    let file = LabeledFile {
        cloud: Some(cloud),
        labels: &labels,
        instances: None,
        classes: engine.classes(),
    };
    file.write(output, &mut Style::default(), None)?;
    if let (Some(path), Some(poses)) = (&options.trajectory, trajectory) {
        let text: String = poses
            .iter()
            .map(|(stamp, pose)| tum_line(*stamp, pose))
            .collect();
        write_whole(path, text.as_bytes())?;
    }
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

fn read_intensity(frame: &Frame, values: &mut Vec<f32>) {
    if let (Ok(layout), Some(field)) = (Layout::check(&frame.cloud), frame.cloud.field("intensity"))
    {
        layout.read_into(field, values, |value| value as f32);
    }
}

/// Refuses, before any long work, the outputs that cannot or must not be written.
fn protect(
    input: &Path,
    source: &Source,
    output: &Path,
    setup: &Setup,
    options: &Options,
) -> Result<()> {
    let shown = output.display();
    let format = Format::of(output).filter(|&format| format != Format::Label && !output.is_dir());
    format.with_context(|| {
        format!("{shown} must be a file that ends in .pcd, .ply, .las, .laz or .bin")
    })?;
    let mut read: Vec<PathBuf> = options.poses.iter().cloned().collect();
    match source {
        Source::Bag(recording) => read.extend(
            recording
                .bag
                .files()
                .map(Into::into)
                .chain([input.join("metadata.yaml")]),
        ),
        Source::Files(sequence, _) => {
            read.extend(sequence.frames.iter().map(|frame| frame.path.clone()));
            read.extend(
                ["poses.txt", "calib.txt", "times.txt"]
                    .map(|name| sequence.folder(input).join(name))
                    .into_iter()
                    .filter(|it| it.exists()),
            );
            let folder = resolve(&sequence.frames[0].path);
            ensure!(
                !input.is_dir() || resolve(output).parent() != folder.parent(),
                "{shown} would lie among the scans, and be taken for one next time; choose another folder"
            );
        }
    }
    let inputs = setup.inputs(read.iter().map(PathBuf::as_path));
    for path in written_with(output).chain(options.trajectory.clone()) {
        inputs.refuse(&path)?;
        refuse_read_only(&path)?;
    }
    ensure!(
        options.replace || !output.is_file() || is_labeled(output),
        "{shown} exists and is not a labeled cloud, so it is replaced only with --force"
    );
    if let Some(path) = &options.trajectory {
        let shown = path.display();
        ensure!(
            !path.is_dir() && written_with(output).all(|it| resolve(&it) != resolve(path)),
            "the trajectory needs a file of its own, not {shown}"
        );
        ensure!(
            options.replace
                || !path.is_file()
                || Trajectory::read(path).is_ok_and(|it| it.has_stamps()),
            "{shown} exists and is no trajectory, so it is replaced only with --force"
        );
    }
    Ok(())
}
