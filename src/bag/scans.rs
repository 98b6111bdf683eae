//! A bag's labeled scans one by one, for outputs that are not a bag.

use super::{Bag, LabelOptions, choose, choose::Sources};
use crate::{
    engine::{Engine, Labeled, Settings},
    files::{self, Format, Style},
};
use anyhow::{Context, Result, ensure};
use std::{collections::VecDeque, ops::ControlFlow, path::Path};

/// Labels only cloud number `index`, counted from 0, and reads no further than its pose.
pub fn label_scan<T>(
    path: &Path,
    mut settings: Settings,
    cloud_topic: Option<&str>,
    pose_topic: Option<&str>,
    index: usize,
    visit: impl FnOnce(Labeled) -> Result<T>,
) -> Result<T> {
    let bag = Bag::open(path)?;
    let sources = choose::sources(&bag, cloud_topic, pose_topic, &mut settings)?;
    let topic = &bag.topics[sources.cloud];
    let missing = || {
        format!(
            "{} holds {} scans, numbered from 0",
            topic.name, topic.count
        )
    };
    ensure!((index as u64) < topic.count, missing());
    let (mut visit, mut outcome) = (Some(visit), None);
    each_scan(
        &bag,
        &sources,
        &mut Engine::new(settings)?,
        index,
        |number, labeled| {
            if number != index {
                return Ok(ControlFlow::Continue(()));
            }
            outcome = visit.take().map(|visit| visit(labeled?));
            Ok(ControlFlow::Break(()))
        },
    )?;
    outcome.with_context(missing)?
}

/// Writes the labeled clouds of a bag into a folder, as files numbered by scan.
///
/// `progress` is called with the number of scans done and their total; an error from it cancels.
pub fn export(
    input: &Path,
    folder: &Path,
    mut settings: Settings,
    topics: &LabelOptions,
    options: &files::LabelOptions,
    progress: &mut dyn FnMut(u64, u64) -> Result<()>,
) -> Result<files::Report> {
    let bag = Bag::open_with(input, &mut || progress(0, 0))?;
    bag.damage
        .iter()
        .for_each(|damage| tracing::warn!("{damage}"));
    let (cloud_topic, pose_topic) = (topics.cloud_topic.as_deref(), topics.pose_topic.as_deref());
    let sources = choose::sources(&bag, cloud_topic, pose_topic, &mut settings)?;
    // Files from an earlier export may have been corrected by hand since.
    ensure!(
        options.replace
            || folder
                .read_dir()
                .map_or(true, |mut entries| entries.next().is_none()),
        "{} is not empty; choose another output, or replace its clouds with --force",
        folder.display()
    );
    let mut engine = Engine::new(settings)?;
    let mut report = files::Report::new(folder, &engine.model().classes);
    let extension = options.format.unwrap_or(Format::Pcd).extension();
    let protected = files::Inputs::new(&options.protected);
    each_scan(&bag, &sources, &mut engine, 0, |number, labeled| {
        progress(number as u64, bag.topics[sources.cloud].count)?;
        if number % options.step() == 0 {
            let path = folder.join(format!("{number:06}.{extension}"));
            files::written_with(&path).try_for_each(|file| protected.refuse(&file))?;
            let labeled = labeled.with_context(|| format!("cannot label scan {number}"));
            report.write(
                &path,
                labeled.map(|labeled| (labeled, Style::default())),
                options,
            )?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(report)
}

/// Visits each scan from number `first` on, or the reason why it has no labels.
fn each_scan(
    bag: &Bag,
    sources: &Sources,
    engine: &mut Engine,
    first: usize,
    mut visit: impl FnMut(usize, Result<Labeled>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut is_done = false;
    let mut visit = |number: Option<usize>, labeled: Result<Labeled>| {
        is_done = visit(number.context("a scan has no number")?, labeled)?.is_break();
        ensure!(!is_done, "the rest is not needed");
        Ok(())
    };
    let (mut numbers, mut waiting) = (0.., VecDeque::new());
    let mut result = bag.read(|record| {
        let number = (record.topic == sources.cloud)
            .then(|| numbers.next())
            .flatten();
        if !sources.contains(record.topic) || number.is_some_and(|number| number < first) {
            return Ok(());
        }
        let topic = &bag.topics[record.topic];
        match topic.decode(record.data) {
            Ok(message) => {
                waiting.extend(number);
                message.feed(engine, topic.is_static_tf());
            }
            Err(error) if number.is_some() => visit(number, Err(error))?,
            Err(_) => (),
        }
        while let Some(labeled) = engine.next_labeled() {
            visit(waiting.pop_front(), labeled)?;
        }
        Ok(())
    });
    while result.is_ok()
        && let Some(labeled) = engine.flush()
    {
        result = visit(waiting.pop_front(), labeled);
    }
    if is_done { Ok(()) } else { result }
}
