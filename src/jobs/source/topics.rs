//! Which topics feed the engine.

use super::Reading;
use crate::formats::bag::{Bag, Topic};
use crate::formats::messages::Kind;
use crate::robot::settings::Settings;
use anyhow::{Result, bail};

/// Poses that rviz publishes, which are not the robot's.
const GOALS: [&str; 3] = ["goal_pose", "initialpose", "move_base_simple/goal"];

/// Indices into the bag's topics.
pub struct Chosen {
    pub cloud: usize,
    pub pose: Option<usize>,
    tf: Vec<usize>,
}

impl Chosen {
    pub fn contains(&self, topic: usize) -> bool {
        topic == self.cloud || Some(topic) == self.pose || self.tf.contains(&topic)
    }
}

/// Chooses the topics, unless they are named, and notes them in the settings.
pub fn choose(bag: &Bag, named: &Reading, settings: &mut Settings) -> Result<Chosen> {
    let [set_cloud, set_pose] = named_in(settings);
    let cloud = cloud_topic(bag, named.cloud_topic.as_deref().or(set_cloud))?;
    let pose = pose_topic(bag, named.pose_topic.as_deref().or(set_pose), settings)?;
    let name = |index: usize| bag.topics[index].name.clone();
    (settings.cloud_topic, settings.pose_topic) = (name(cloud), pose.map(name).unwrap_or_default());
    Ok(Chosen {
        cloud,
        pose,
        tf: tf_topics(bag),
    })
}

/// The cloud and pose topics of the settings, where they are not the defaults.
fn named_in(settings: &Settings) -> [Option<&str>; 2] {
    let defaults = Settings::default();
    [
        (&settings.cloud_topic, defaults.cloud_topic),
        (&settings.pose_topic, defaults.pose_topic),
    ]
    .map(|(name, default)| (*name != default).then_some(name.as_str()))
}

/// The cloud and pose topics that labeling would use, where the settings lead to one.
pub fn default_topics<'a>(bag: &'a Bag, settings: &Settings) -> [Option<&'a str>; 2] {
    let [cloud, pose] = named_in(settings);
    let pose = pose_topic(bag, pose, settings).unwrap_or_default();
    [cloud_topic(bag, cloud).ok(), pose].map(|index| Some(bag.topics[index?].name.as_str()))
}

/// The topics with messages of a kind that `accepts` takes.
fn candidates(bag: &Bag, accepts: impl Fn(Kind) -> bool) -> Vec<(usize, &Topic)> {
    let fits = |(_, topic): &(_, &Topic)| topic.count > 0 && topic.kind().is_some_and(&accepts);
    bag.topics.iter().enumerate().filter(fits).collect()
}

fn named(topics: &[(usize, &Topic)], name: &str) -> Option<usize> {
    topics
        .iter()
        .find(|(_, topic)| topic.is_named(name))
        .map(|&(index, _)| index)
}

fn refuse<T>(bag: &Bag, problem: &str, advice: &str) -> Result<T> {
    let damage: String = bag
        .damage
        .iter()
        .map(|damage| format!("\n{damage}."))
        .collect();
    let (path, listing) = (bag.path.display(), bag.listing());
    bail!("{path} {problem}. It holds:\n{listing}{damage}\n{advice}")
}

fn names(topics: &[(usize, &Topic)]) -> String {
    let names: Vec<_> = topics
        .iter()
        .map(|(_, topic)| topic.name.escape_debug().to_string())
        .collect();
    names.join(", ")
}

/// The named topic, or else the only one with clouds that are not spinlabel's own.
fn cloud_topic(bag: &Bag, name: Option<&str>) -> Result<usize> {
    let mut clouds = candidates(bag, Kind::is_cloud);
    if clouds.is_empty() {
        return refuse(
            bag,
            "has no PointCloud2 messages, nor those of a Velodyne or Livox",
            how_to_get_clouds(bag),
        );
    }
    let advice = format!("Choose one with --cloud-topic: {}", names(&clouds));
    if let Some(name) = name {
        let problem = format!("has no PointCloud2 messages on {name}");
        return named(&clouds, name).map_or_else(|| refuse(bag, &problem, &advice), Ok);
    }
    let is_own = |topic: &Topic| topic.name.rsplit('/').nth(1) == Some("spinlabel");
    if !clouds.iter().all(|(_, topic)| is_own(topic)) {
        clouds.retain(|(_, topic)| !is_own(topic));
    }
    // A driver's own clouds have its calibration and its settings.
    let is_ready = |topic: &Topic| topic.kind() == Some(Kind::PointCloud2);
    if clouds.iter().any(|(_, topic)| is_ready(topic)) {
        clouds.retain(|(_, topic)| is_ready(topic));
    }
    match clouds[..] {
        [(only, _)] => Ok(only),
        _ => refuse(bag, "has several cloud topics", &advice),
    }
}

fn how_to_get_clouds(bag: &Bag) -> &'static str {
    let has = |name| {
        bag.topics
            .iter()
            .any(|topic| topic.type_name.ends_with(name))
    };
    if has("/PacketMsg") || has("/PandarScan") || has("/UdpFrame") || has("/RslidarPacket") {
        "These are raw lidar packets. Play the bag into the lidar's driver, and record its clouds."
    } else {
        "Labeling needs a sensor_msgs/PointCloud2 topic, a Velodyne's packets or Livox's CustomMsg."
    }
}

/// The named topic, or else the node's or the only one with poses. `none` names no topic.
fn pose_topic(bag: &Bag, name: Option<&str>, settings: &Settings) -> Result<Option<usize>> {
    let mut poses = candidates(bag, Kind::is_pose);
    let advice = |poses: &[_]| match poses {
        [] => "Label without one with --pose-topic none".into(),
        _ => format!("Choose one with --pose-topic: {} or none", names(poses)),
    };
    match name {
        Some(name) if name.is_empty() || name.eq_ignore_ascii_case("none") => return Ok(None),
        Some(name) => {
            let problem = format!("has no poses on {name}");
            let found = named(&poses, name).map(Some);
            return found.map_or_else(|| refuse(bag, &problem, &advice(&poses)), Ok);
        }
        None => (),
    }
    let nodes_own = named(&poses, &settings.pose_topic);
    // With a fixed frame and no pose topic, the node takes poses from tf.
    if nodes_own.is_some() || !settings.fixed_frame.is_empty() {
        return Ok(nodes_own);
    }
    poses.retain(|(_, topic)| !GOALS.iter().any(|goal| topic.name.ends_with(goal)));
    match poses[..] {
        [] => Ok(None),
        [(only, _)] => Ok(Some(only)),
        _ => refuse(bag, "has several pose topics", &advice(&poses)),
    }
}

/// `/tf` and `/tf_static`, or those in a namespace where the bag has no others.
pub fn tf_topics(bag: &Bag) -> Vec<usize> {
    let all = candidates(bag, |kind| kind == Kind::TfMessage);
    let find = |name| {
        let mut nested = all
            .iter()
            .filter(|(_, topic)| topic.name.rsplit('/').next() == Some(name));
        let only = nested.next().filter(|_| nested.next().is_none());
        named(&all, name).or(only.map(|&(index, _)| index))
    };
    ["tf", "tf_static"].into_iter().filter_map(find).collect()
}
