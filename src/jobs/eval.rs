//! Scores a model against the true labels of its sources.

use super::Progress;
use super::pictures::{
    Axes, LineChart, Series, {self},
};
use super::replay::replay;
use super::setup::Setup;
use super::source::{Source, Topics};
use crate::formats::files::write_whole;
use crate::learning::score::{Evaluation, RING_WIDTH, Report, RingScore};
use crate::method::model::Model;
use crate::robot::engine::Engine;
use anyhow::{Context, Result, ensure};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Labels every scan with `model` and scores it, and draws the result into the folder `pictures`.
pub fn eval(
    inputs: &[PathBuf],
    topics: &Topics,
    setup: &Setup,
    model: Arc<Model>,
    pictures: Option<&Path>,
    progress: Progress,
) -> Result<Report> {
    let pictures = pictures
        .map(|folder| ["confusion.png", "accuracy_by_range.png"].map(|name| folder.join(name)));
    (pictures.iter().flatten()).try_for_each(|picture| setup.inputs([]).refuse(picture))?;
    let mut engine = Engine::new(setup.settings.clone(), model)?;
    let open = |input: &PathBuf| {
        let mut settings = setup.settings.clone();
        Ok((
            Source::open(input, topics, &mut settings, progress)?,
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
            let truth: Vec<u8> = ids
                .iter()
                .map(|&id| engine.classes().label_of_id(id))
                .collect();
            evaluation.add(engine.level_scan(), &truth, engine.labels());
            Ok(ControlFlow::Continue(()))
        })?;
    }
    let report = evaluation.report();
    ensure!(
        report.points > 0,
        "no point has the id of one of the model's classes"
    );
    if let Some([confusion, by_range]) = &pictures {
        write_whole(confusion, &confusion_png(&report)?)?;
        write_whole(by_range, &range_png(&report)?)?;
    }
    Ok(report)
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
