//! Scores a model against the true labels of its sources.

use super::Progress;
use super::pictures::{
    Axes, LineChart, Series, {self},
};
use super::replay::replay;
use super::setup::Setup;
use super::source::{Reading, Source};
use crate::formats::files::write_whole;
use crate::learning::score::{Evaluation, RING_WIDTH, Report, RingScore};
use crate::method::classes::{Classes, UNLABELED};
use crate::method::model::Model;
use crate::robot::engine::Engine;
use anyhow::{Context, Result, ensure};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub struct Options {
    /// What the true ids mean, if not what they mean to the model. Classes are matched by name.
    pub classes: Option<Classes>,
    /// The folder to draw the result into.
    pub pictures: Option<PathBuf>,
}

/// Labels every scan with `model` and scores it.
pub fn eval(
    inputs: &[PathBuf],
    reading: &Reading,
    setup: &Setup,
    model: Arc<Model>,
    options: &Options,
    progress: Progress,
) -> Result<Report> {
    let pictures = options
        .pictures
        .as_ref()
        .map(|folder| ["confusion.png", "accuracy_by_range.png"].map(|name| folder.join(name)));
    for picture in pictures.iter().flatten() {
        setup.inputs([]).refuse(picture)?;
        pictures::refuse_foreign(picture)?;
    }
    let label_of_id = labels_by_id(
        options.classes.as_ref().unwrap_or(&model.classes),
        &model.classes,
    );
    let mut engine = Engine::new(setup.settings.clone(), model)?;
    let open = |input: &PathBuf| {
        let mut settings = setup.settings.clone();
        Ok((
            Source::open(input, reading, &mut settings, progress)?,
            settings,
        ))
    };
    let sources = inputs.iter().map(open).collect::<Result<Vec<_>>>()?;
    let (total, mut done) = (sources.iter().map(|(source, _)| source.scans()).sum(), 0);
    let mut evaluation = Evaluation::new(engine.classes());
    for (source, settings) in sources {
        engine.reconfigure(settings, engine.model().clone())?;
        engine.restart();
        replay(&mut engine, source.events(|_| true), |frame, engine| {
            progress(done, total)?;
            done += 1;
            let engine = frame.explain(engine)?;
            let ids = (frame.truth()?)
                .with_context(|| format!("{} has no true labels to score against", frame.name()))?;
            let truth: Vec<u8> = ids.iter().map(|&id| label_of_id[usize::from(id)]).collect();
            evaluation.add(engine.level_scan(), &truth, engine.labels());
            Ok(ControlFlow::Continue(()))
        })?;
    }
    let report = evaluation.report();
    ensure!(
        report.points > 0,
        "no point has the id of one of the model's classes; say what the ids mean with --classes"
    );
    if let Some([confusion, by_range]) = &pictures {
        write_whole(confusion, &confusion_png(&report)?)?;
        write_whole(by_range, &range_png(&report)?)?;
    }
    Ok(report)
}

/// The model's label for every id of the data.
fn labels_by_id(data: &Classes, model: &Classes) -> Vec<u8> {
    let mut labels = vec![UNLABELED; 1 << u16::BITS];
    for (_, class) in data.iter() {
        let label = model.label_of_name(&class.name).unwrap_or(UNLABELED);
        class
            .ids
            .iter()
            .for_each(|&id| labels[usize::from(id)] = label);
    }
    labels
}

fn confusion_png(report: &Report) -> Result<Vec<u8>> {
    let rows: Vec<_> = report
        .classes
        .iter()
        .map(|class| class.predicted.clone())
        .collect();
    let names = report.predicted_names();
    pictures::confusion_matrix(&names[1..], &names, &rows)
}

fn range_png(report: &Report) -> Result<Vec<u8>> {
    let point =
        |ring: &RingScore| Some((ring.from_m as f64 + RING_WIDTH as f64 / 2.0, ring.accuracy?));
    let series = vec![Series {
        name: "all classes".into(),
        points: report.by_range.iter().filter_map(point).collect(),
    }];
    let (title, x_label, y_label) = ("Accuracy by range", "range (m)", "points labeled right (%)");
    LineChart {
        title,
        x_label,
        y_label,
        axes: Axes::Linear,
        series,
    }
    .png()
}
