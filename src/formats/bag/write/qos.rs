//! QoS profiles in the spelling that every release reads: Jazzy names its policies, and Humble
//! knows only their numbers.

use crate::formats::bag::Topic;
use crate::formats::yaml;
use anyhow::{Context, Result};
use serde_yaml_ng::{Mapping, Value};

/// Each policy's values in the order of `rmw/types.h`.
const POLICIES: [(&str, &[&str]); 4] = [
    (
        "history",
        &["system_default", "keep_last", "keep_all", "unknown"],
    ),
    (
        "reliability",
        &[
            "system_default",
            "reliable",
            "best_effort",
            "unknown",
            "best_available",
        ],
    ),
    (
        "durability",
        &[
            "system_default",
            "transient_local",
            "volatile",
            "unknown",
            "best_available",
        ],
    ),
    (
        "liveliness",
        &[
            "system_default",
            "automatic",
            "manual_by_node",
            "manual_by_topic",
            "unknown",
            "best_available",
        ],
    ),
];

/// Reliable and transient local, without which no tf listener hears `/tf_static`.
const LATCHED: &str = "
- history: 1
  depth: 100
  reliability: 1
  durability: 1
  deadline: &never {sec: 9223372036, nsec: 854775807}
  lifespan: *never
  liveliness: 1
  liveliness_lease_duration: *never
  avoid_ros_namespace_conventions: false";

/// The topic's profiles. Without any, the player offers a reliable, volatile one.
pub fn for_humble(topic: &Topic) -> String {
    let profiles = with_numbers(&topic.qos).unwrap_or_else(|error| {
        tracing::warn!(
            "{} gets the default QoS, for its own is unreadable: {error:#}",
            topic.name
        );
        String::new()
    });
    if profiles.is_empty() && topic.is_static_tf() {
        return with_numbers(LATCHED).expect("the profile is valid");
    }
    profiles
}

fn with_numbers(text: &str) -> Result<String> {
    let mut profiles = yaml::parse::<Option<Vec<Mapping>>>(text)?.unwrap_or_default();
    if profiles.is_empty() {
        return Ok(String::new());
    }
    for profile in &mut profiles {
        for (policy, names) in POLICIES {
            if let Some(Value::String(name)) = profile.get(policy) {
                let number = names
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(name));
                profile[policy] = number
                    .with_context(|| format!("{policy} is `{name:.40}`"))?
                    .into();
            }
        }
    }
    Ok(serde_yaml_ng::to_string(&profiles)?.trim_end().into())
}
