//! Bag to bag, through the state machine that the node runs.

use super::BagReport;
use crate::formats::bag::{Background, Bag, Batch, Route, Topic, WriteOptions, Writer, recording};
use crate::formats::files::resolve;
use crate::formats::messages::{Kind, check_topic_name};
use crate::jobs::Progress;
use crate::jobs::engine::start;
use crate::jobs::outputs::Labeled;
use crate::jobs::replay::replay;
use crate::jobs::setup::Setup;
use crate::jobs::source::{Reading, Recording};
use crate::jobs::topics::Output;
use anyhow::{Result, bail, ensure};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub reading: Reading,
    /// None stands for the labeled cloud.
    pub outputs: Vec<Output>,
    pub labeled_topic: Option<String>,
    /// Whether the original messages are left out.
    pub labeled_only: bool,
    pub write: WriteOptions,
}

/// Labels every cloud of the bag at `input`, and writes a rosbag2 to `output`.
///
/// `progress` is called on this thread, and counts messages. After any error there is no output.
pub fn label(
    input: &Path,
    output: &Path,
    setup: &Setup,
    options: &Options,
    progress: Progress,
) -> Result<BagReport> {
    let (started, mut settings) = (Instant::now(), setup.settings.clone());
    let source = Recording::open(input, &options.reading, &mut settings, progress)?;
    let (bag, mut engine) = (&source.bag, start(settings)?);

    protect(bag, setup, output)?;
    let mut writer = Writer::create(output, &options.write)?;
    let mut report = BagReport {
        output: output.display().to_string(),
        cloud_topic: source.cloud_topic().name.clone(),
        pose_topic: source
            .topics
            .pose
            .map(|topic| bag.topics[topic].name.clone()),
        labeled_topic: topic_name(Output::Labeled, options),
        damage: bag.damage.clone(),
        ..BagReport::default()
    };
    let routes = match options.labeled_only {
        true => vec![Route::Nowhere; bag.topics.len()],
        false => add_originals(&source, &mut writer, &mut report)?,
    };
    let mut outputs = Vec::new();
    for (_, output) in Output::ALL {
        if options.outputs.contains(&output)
            || options.outputs.is_empty() && output == Output::Labeled
        {
            let name = topic_name(output, options);
            check_free(bag, &name, &report.topics, options)?;
            outputs.push((
                output,
                writer.add(&Topic::of_type(&name, output.type_name()))?,
            ));
            report.topics.push(name);
        }
    }

    let (writer, total) = (Background::start(writer, routes.clone()), bag.count());
    let is_copied = |topic: usize| matches!(routes[topic], Route::Copy(_));
    // The originals are written while the clouds are labeled.
    let carry = |batch: Batch| progress(batch.done, total).and_then(|()| writer.carry(batch));
    replay(
        &mut engine,
        source.events(is_copied, carry),
        |frame, engine| {
            match engine {
                Ok(engine) => {
                    report.scans += 1;
                    *report
                        .up_sources
                        .entry(engine.status().up_source.to_string())
                        .or_default() += 1;
                    let (mut labeled, times) = (
                        Labeled::new(engine, &frame.cloud),
                        frame.times.expect("it is a message"),
                    );
                    for &(output, topic) in &outputs {
                        writer.write(topic, times, |cdr| output.encode(&mut labeled, cdr))?;
                    }
                }
                Err(error) => source.reject(source.topics.cloud, error),
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;

    let writer = writer.finish()?;
    report_rejected(&source, &mut report)?;
    progress(total, total)?;
    writer.finish()?;
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

/// It is an error if no cloud could be labeled.
fn report_rejected(source: &Recording, report: &mut BagReport) -> Result<()> {
    for (topic, (count, error)) in source.rejected.take() {
        let Topic {
            name, count: total, ..
        } = &source.bag.topics[topic];
        if topic == source.topics.cloud && report.scans == 0 {
            bail!("no cloud on {name} could be labeled: {error:#}");
        } else if topic == source.topics.cloud {
            report.skipped = count;
        }
        let warning =
            format!("skipped {count} of {total} messages on {name}, first because: {error:#}");
        report.warnings.push(warning);
    }
    Ok(())
}

/// Refuses an output that is the input, holds it, or would become one of its files.
fn protect(bag: &Bag, setup: &Setup, output: &Path) -> Result<()> {
    setup
        .inputs(bag.files().chain([bag.path.as_path()]))
        .refuse(output)?;
    let (place, shown) = (resolve(output), output.display());
    let holds = |file: &Path| resolve(file).starts_with(&place);
    ensure!(
        !bag.files().any(holds) && !holds(&bag.path),
        "{shown} holds the input; choose another output"
    );
    ensure!(
        !place.starts_with(resolve(&bag.path)) || recording(output).is_none(),
        "{shown} would pass for a file of the input bag; choose another output"
    );
    Ok(())
}

fn topic_name(output: Output, options: &Options) -> String {
    match &options.labeled_topic {
        Some(name) if output == Output::Labeled => {
            format!("/{}", name.strip_prefix('/').unwrap_or(name))
        }
        _ => format!("/spinlabel/{}", output.name()),
    }
}

fn check_free(bag: &Bag, name: &str, written: &[String], options: &Options) -> Result<()> {
    check_topic_name(name)?;
    ensure!(
        written.iter().all(|other| other != name),
        "two outputs would be written to {name}"
    );
    let is_taken = (bag.topics.iter()).any(|topic| topic.is_ros2() && topic.is_named(name));
    let rename = match name == topic_name(Output::Labeled, options) {
        true => "name another with --labeled-topic",
        false => "drop it from --outputs",
    };
    ensure!(
        options.labeled_only || !is_taken,
        "the bag has a topic {name} already; {rename}, or leave the original messages out with --labeled-only"
    );
    Ok(())
}

/// Routes every ROS 2 topic to the output. Of ROS 1 topics only tf is converted, which viewers
/// need to place the clouds.
fn add_originals(
    source: &Recording,
    writer: &mut Writer,
    report: &mut BagReport,
) -> Result<Vec<Route>> {
    let (mut routes, mut left_out) = (Vec::new(), 0);
    for (index, topic) in source.bag.topics.iter().enumerate() {
        routes.push(if topic.is_ros2() {
            report.copied = report.copied.saturating_add(topic.count);
            Route::Copy(writer.add(topic)?)
        } else if source.topics.contains(index) && topic.kind() == Some(Kind::TfMessage) {
            Route::ConvertTransforms(writer.add(&Topic::new(&topic.name, Kind::TfMessage))?)
        } else {
            left_out += 1;
            Route::Nowhere
        });
    }
    if left_out > 0 {
        report.warnings.push(format!(
            "{left_out} topics are not ROS 2's and stay in the input only; to have them in the \
             output, convert the bag first with `rosbags-convert`"
        ));
    }
    let undefined = writer.undefined_topics();
    if !undefined.is_empty() {
        report.warnings.push(format!(
            "the bag does not define the types of {:.400}. ROS plays these topics; for Foxglove \
             to show them, source your ROS 2 workspace first, or use --storage sqlite3",
            undefined.join(", ")
        ));
    }
    Ok(routes)
}
