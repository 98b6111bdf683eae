//! `metadata.yaml` in version 5: Humble reads no later one, and later releases read this.

use crate::formats::bag::Topic;
use anyhow::{Context, Result};
use serde_json::json;

pub struct Summary {
    pub storage: &'static str,
    pub file_name: String,
    pub topics: Vec<Topic>,
    times: Option<(u64, u64)>,
}

impl Summary {
    pub fn new(storage: &'static str, file_name: String) -> Self {
        Self {
            storage,
            file_name,
            topics: Vec::new(),
            times: None,
        }
    }

    pub fn count(&mut self, topic: usize, time: u64) -> Result<()> {
        self.topics
            .get_mut(topic)
            .context("no such topic was added")?
            .count += 1;
        let (first, last) = self.times.unwrap_or((time, time));
        self.times = Some((first.min(time), last.max(time)));
        Ok(())
    }

    pub fn to_yaml(&self) -> Result<String> {
        let (first, last) = self.times.unwrap_or_default();
        let starting_time = json!({ "nanoseconds_since_epoch": first });
        let duration = json!({ "nanoseconds": last - first });
        let count: u64 = self.topics.iter().map(|topic| topic.count).sum();
        let topics = self.topics.iter().map(|topic| {
            json!({
                "topic_metadata": {
                    "name": topic.name,
                    "type": topic.type_name,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": topic.qos,
                },
                "message_count": topic.count,
            })
        });
        let information = json!({
            "version": 5,
            "storage_identifier": self.storage,
            "starting_time": starting_time,
            "duration": duration,
            "message_count": count,
            "topics_with_message_count": topics.collect::<Vec<_>>(),
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self.file_name],
            "files": [{
                "path": self.file_name,
                "starting_time": starting_time,
                "duration": duration,
                "message_count": count,
            }],
        });
        Ok(serde_yaml_ng::to_string(
            &json!({ "rosbag2_bagfile_information": information }),
        )?)
    }
}
