//! Bag to bag, through the state machine that the node runs.

use super::{
    Bag, Report, Topic, WriteOptions, Writer, choose,
    pipeline::{self, Route},
    replay::Replay,
};
use crate::{
    engine::{Engine, Settings},
    files::{refuse_overwrite, resolve},
    messages::{Kind, check_topic_name},
};
use anyhow::{Result, ensure};
use std::{collections::BTreeMap, path::Path, time::Instant};

const LABELED_TOPIC: &str = "/spinlabel/labeled";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct LabelOptions {
    /// The PointCloud2 topic [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    pub cloud_topic: Option<String>,
    /// The INS's topic, or `none` [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    pub pose_topic: Option<String>,
    /// The topic of the labeled clouds [default: /spinlabel/labeled]
    #[arg(long, value_name = "TOPIC")]
    pub labeled_topic: Option<String>,
    /// Leave the original messages out
    #[arg(long)]
    pub labeled_only: bool,
    #[command(flatten)]
    pub write: WriteOptions,
}

/// Labels every cloud of the bag at `input`, and writes a rosbag2 to `output`.
///
/// `progress` is called on this thread with the number of messages done and their total, which is
/// 0 while a bag without an index is being counted. An error from it cancels the work and is
/// returned. After any error there is no output.
pub fn label(
    input: &Path,
    output: &Path,
    mut settings: Settings,
    options: &LabelOptions,
    progress: &mut dyn FnMut(u64, u64) -> Result<()>,
) -> Result<Report> {
    let started = Instant::now();
    let bag = Bag::open_with(input, &mut || progress(0, 0))?;
    let (cloud_topic, pose_topic) = (
        options.cloud_topic.as_deref(),
        options.pose_topic.as_deref(),
    );
    let sources = choose::sources(&bag, cloud_topic, pose_topic, &mut settings)?;
    let name = |index: usize| bag.topics[index].name.clone();
    let engine = Engine::new(settings)?;

    protect(&bag, output)?;
    let mut writer = Writer::create(output, &options.write)?;
    let mut report = Report {
        output: output.into(),
        cloud_topic: name(sources.cloud),
        pose_topic: sources.pose.map(name),
        labeled_topic: labeled_topic(&bag, options)?,
        damage: bag.damage.clone(),
        ..Report::default()
    };
    let route = |index| Route {
        is_decoded: sources.contains(index),
        copy_to: None,
    };
    let mut routes: Vec<_> = (0..bag.topics.len()).map(route).collect();
    let mut converted = BTreeMap::new();
    if !options.labeled_only {
        converted = add_originals(&bag, &mut routes, &mut writer, &mut report)?;
    }
    let labeled_topic = writer.add(&Topic::new(&report.labeled_topic, Kind::PointCloud2))?;
    let mut replay = Replay::new(&bag, engine, labeled_topic, converted);
    pipeline::run(&bag, &routes, &mut writer, |pipeline| {
        replay.run(&pipeline, &routes, progress)
    })?;

    replay.sum_up(&mut report)?;
    progress(bag.count(), bag.count())?;
    writer.finish()?;
    report.seconds = started.elapsed().as_secs_f64();
    Ok(report)
}

/// Refuses an output that is the input, holds it, or would become one of its files.
fn protect(bag: &Bag, output: &Path) -> Result<()> {
    refuse_overwrite(output, bag.files().chain([bag.path.as_path()]))?;
    let (place, shown) = (resolve(output), output.display());
    let holds = |file: &Path| resolve(file).starts_with(&place);
    ensure!(
        !bag.files().any(holds) && !holds(&bag.path),
        "{shown} holds the input; choose another output"
    );
    ensure!(
        !place.starts_with(resolve(&bag.path)) || super::read::recording(output).is_none(),
        "{shown} would pass for a file of the input bag; choose another output"
    );
    Ok(())
}

fn labeled_topic(bag: &Bag, options: &LabelOptions) -> Result<String> {
    let name = options.labeled_topic.as_deref().unwrap_or(LABELED_TOPIC);
    let name = name.strip_prefix('/').unwrap_or(name);
    check_topic_name(&format!("/{name}"))?;
    let is_taken = bag
        .topics
        .iter()
        .any(|topic| topic.is_ros2() && topic.is_named(name));
    ensure!(
        options.labeled_only || !is_taken,
        "the bag has a topic /{name} already; name another with --labeled-topic, \
         or leave the original messages out with --labeled-only"
    );
    Ok(format!("/{name}"))
}

/// Routes every ROS 2 topic to the output. Of ROS 1 topics only tf is converted, which viewers
/// need to place the clouds; the result has its output topics.
fn add_originals(
    bag: &Bag,
    routes: &mut [Route],
    writer: &mut Writer,
    report: &mut Report,
) -> Result<BTreeMap<usize, usize>> {
    let (mut converted, mut left_out) = (BTreeMap::new(), 0);
    for (index, (topic, route)) in bag.topics.iter().zip(routes).enumerate() {
        if topic.is_ros2() {
            route.copy_to = Some(writer.add(topic)?);
            report.copied = report.copied.saturating_add(topic.count);
        } else if route.is_decoded && topic.kind() == Some(Kind::TfMessage) {
            converted.insert(
                index,
                writer.add(&Topic::new(&topic.name, Kind::TfMessage))?,
            );
        } else {
            left_out += 1;
        }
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
    Ok(converted)
}
