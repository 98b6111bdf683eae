//! Draws one labeled scan of a source.

use super::Progress;
use super::engine::start;
use super::pictures::{Labeling, scan_views};
use super::replay::replay;
use super::setup::Setup;
use super::source::{Frame, Reading, Source};
use crate::formats::bag::is_bag;
use crate::formats::files::kitti::Sequence;
use crate::formats::files::write_whole;
use crate::method::classes::UNLABELED;
use crate::robot::engine::{self, Engine};
use anyhow::{Context, Result, ensure};
use std::ops::ControlFlow;
use std::path::Path;

/// A sequence's objects are followed through this many scans before the one that is drawn.
const TRACKED: usize = 20;

/// Draws the scan of this number, counted from 0, with the labels that `label` gives it.
pub fn render(
    input: &Path,
    number: usize,
    output: &Path,
    reading: &Reading,
    setup: &Setup,
    progress: Progress,
) -> Result<()> {
    let is_png = (output.extension()).is_some_and(|end| end.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{} must end in .png", output.display());
    setup.inputs([input]).refuse(output)?;
    let mut settings = setup.settings.clone();
    settings.instances = is_bag(input) || Sequence::open_as_drive(input).is_ok();
    // A parameter file that asks for history does not keep a lone file from being drawn.
    if !is_bag(input) && Sequence::open_with_poses(input).is_err() {
        settings.history = 0;
    }
    let mut source = Source::open(input, reading, &mut settings, progress)?;
    if let (Source::Files(sequence, _), 0) = (&mut source, settings.history) {
        let long_before = sequence
            .frames
            .iter_mut()
            .take(number.saturating_sub(TRACKED));
        long_before.for_each(|frame| frame.stamp = None);
    }
    let missing = || {
        let (input, last) = (input.display(), source.scans().saturating_sub(1));
        format!("{input} has no scan {number}; its last is {last}")
    };
    ensure!((number as u64) < source.scans(), missing());
    let mut picture = None;
    replay(
        &mut start(settings)?,
        source.events(|scan| scan == number),
        |frame, engine| {
            progress(frame.number as u64, number as u64)?;
            if frame.number != number {
                // The tracks go on through the scans before it.
                engine.ok().map(Engine::instances);
                return Ok(ControlFlow::Continue(()));
            }
            picture = Some(draw(&frame, frame.explain(engine)?)?);
            Ok(ControlFlow::Break(()))
        },
    )?;
    write_whole(output, &picture.with_context(missing)?)
}

fn draw(frame: &Frame, engine: &mut Engine) -> Result<Vec<u8>> {
    let objects = engine.objects(engine::Frame::Level);
    // Labels that come with a confidence are a model's, not the truth.
    let true_ids = match frame.cloud.field("confidence") {
        Some(_) => None,
        None => frame.truth()?,
    };
    let (classes, source) = (engine.classes(), &frame.path);
    let name = source.file_name().unwrap_or(source.as_os_str()).display();
    let title = format!("{name}, labeled by spinlabel");
    let mut labelings = vec![Labeling {
        title: &title,
        labels: &engine.labels().label,
        objects: &objects,
    }];
    let truth: Vec<u8> = (true_ids.iter().flatten())
        .map(|&id| classes.label_of_id(id))
        .collect();
    if truth.iter().any(|&label| label != UNLABELED) {
        labelings.insert(
            0,
            Labeling {
                title: "Truth",
                labels: &truth,
                objects: &[],
            },
        );
    } else if !truth.is_empty() {
        tracing::warn!("no truth is drawn: the model has no class for any id in {name}");
    }
    scan_views(engine.level_scan(), classes, &labelings)
}
