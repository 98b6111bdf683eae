//! Draws one labeled scan of a source.

use super::Progress;
use super::engine::start;
use super::pictures::{Labeling, Swatch, scan_views};
use super::replay::replay;
use super::setup::Setup;
use super::source::{Frame, Reading, Source};
use crate::formats::bag::is_bag;
use crate::formats::files::kitti::{Sequence, label_path};
use crate::formats::files::write_whole;
use crate::method::classes::{Classes, UNLABELED};
use crate::robot::engine::{self, Engine};
use anyhow::{Context, Result, ensure};
use plotters::style::{Palette, Palette99};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

/// A sequence's objects are followed through this many scans before the one that is drawn.
const TRACKED: usize = 20;
/// For an input's own labels of an unknown scheme.
const MAX_OWN_COLORS: usize = 15;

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
    let (classes, source) = (engine.classes(), &frame.path);
    let name = source.file_name().unwrap_or(source.as_os_str()).display();
    let title = format!("{name}, labeled by spinlabel");
    let ours = Labeling {
        title: &title,
        labels: &engine.labels().label,
        objects: &objects,
        ..Labeling::default()
    };
    let own = OwnLabels::of(frame, classes)?;
    let own = own.iter().map(|OwnLabels { title, labels, key }| Labeling {
        title,
        labels,
        key: key.as_deref(),
        ..Labeling::default()
    });
    scan_views(
        engine.level_scan(),
        classes,
        &Vec::from_iter(own.chain([ours])),
    )
}

/// The labels that an input came with.
struct OwnLabels {
    title: &'static str,
    labels: Vec<u8>,
    key: Option<Vec<Swatch>>,
}

impl OwnLabels {
    fn of(frame: &Frame, classes: &Classes) -> Result<Option<Self>> {
        const OWN: &str = "The input's own labels";
        let Some(values) = frame
            .truth()?
            .filter(|values| values.iter().any(|&it| it > 0))
        else {
            return Ok(None);
        };
        let mut counts = BTreeMap::<u16, usize>::new();
        values
            .iter()
            .for_each(|&value| *counts.entry(value).or_default() += 1);
        // Labels that come with a confidence are a model's, and go by the classes' numbers.
        let are_numbers = frame.cloud.field("confidence").is_some()
            && counts.keys().all(|&it| usize::from(it) <= classes.count());
        let is_id = |id: u16| {
            classes.label_of_id(id) != UNLABELED && Some(classes.label_of_id(id)) != classes.noise()
        };
        let known: usize = counts
            .iter()
            .filter(|(id, _)| is_id(**id))
            .map(|(_, count)| count)
            .sum();
        let are_ids = frame.style.las.is_none()
            && 2 * known > values.len() - counts.get(&0).unwrap_or(&0)
            || label_path(&frame.path).is_some() && known > 0;

        let (title, key, label_of): (_, _, BTreeMap<u16, u8>) = if are_numbers {
            (
                OWN,
                None,
                counts
                    .keys()
                    .map(|&number| (number, number as u8))
                    .collect(),
            )
        } else if are_ids {
            (
                "Truth",
                None,
                counts
                    .keys()
                    .map(|&id| (id, classes.label_of_id(id)))
                    .collect(),
            )
        } else {
            let mut common: Vec<u16> = counts.keys().copied().collect();
            common.sort_by_key(|value| Reverse(counts[value]));
            common.truncate(MAX_OWN_COLORS);
            common.sort();
            let color = |index: usize| Palette99::COLORS[index].into();
            let mut key: Vec<Swatch> = (common.iter().zip(0..))
                .map(|(value, index)| (format!("its {value}"), color(index)))
                .collect();
            key.extend(
                (counts.len() > common.len())
                    .then(|| ("its others".into(), classes.color(UNLABELED))),
            );
            (OWN, Some(key), common.into_iter().zip(0..).collect())
        };
        let label = |value| label_of.get(value).copied().unwrap_or(MAX_OWN_COLORS as u8);
        Ok(Some(Self {
            title,
            labels: values.iter().map(label).collect(),
            key,
        }))
    }
}
