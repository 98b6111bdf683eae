//! The published clouds. Each is built only while it has a subscriber.

use super::legend::Legend;
use crate::formats::messages::{Kind, encode_cloud};
use crate::jobs::outputs::{Labeled, Part, encode_labeled};
use anyhow::{Context, Result};
use r2r::{Node, PublisherUntyped, QosProfile};

/// Reliable, because rviz subscribes so. A subscriber that is further behind loses the oldest.
const QOS: QosProfile = QosProfile::default().keep_last(5);

type Encode = fn(&mut Labeled, &mut Vec<u8>);

/// The most urgent first.
const TOPICS: [(&str, Encode); 5] = [
    ("~/obstacles", |scan, cdr| {
        encode_labeled(scan, Part::Obstacles, cdr)
    }),
    ("~/labeled", |scan, cdr| {
        encode_labeled(scan, Part::All, cdr)
    }),
    ("~/ground", |scan, cdr| {
        encode_labeled(scan, Part::Ground, cdr)
    }),
    ("~/autoware", |scan, cdr| {
        encode_cloud(&scan.autoware(), cdr)
    }),
    ("~/registered", |scan, cdr| {
        encode_cloud(&scan.registered(), cdr)
    }),
];

pub struct Outputs {
    pub legend: Legend,
    publishers: Vec<PublisherUntyped>,
    bytes: Vec<u8>,
}

impl Outputs {
    pub fn new(node: &mut Node) -> Result<Self> {
        let cloud_type = Kind::PointCloud2.type_name();
        let publishers = TOPICS
            .iter()
            .map(|(topic, _)| node.create_publisher_untyped(topic, cloud_type, QOS));
        Ok(Self {
            publishers: publishers.collect::<Result<_, _>>()?,
            legend: Legend::new(node)?,
            bytes: Vec::new(),
        })
    }

    pub fn publish(&mut self, mut scan: Labeled) -> Result<()> {
        for (publisher, (topic, encode)) in self.publishers.iter().zip(TOPICS) {
            if publisher.get_inter_process_subscription_count()? > 0 {
                encode(&mut scan, &mut self.bytes);
                let published = publisher.publish_raw(&self.bytes);
                published.with_context(|| format!("cannot publish {topic}"))?;
            }
        }
        self.legend.show_in(&scan.header().frame_id);
        Ok(())
    }
}
