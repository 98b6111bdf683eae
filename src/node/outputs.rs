//! The published clouds. Each is built only while it has a subscriber.

use anyhow::{Context, Result};
use r2r::{Node, PublisherUntyped, QosProfile};
use spinlabel::cloud::Cloud;
use spinlabel::engine::Labeled;
use spinlabel::messages::{Kind, encode_cloud};

use crate::legend::Legend;

/// Reliable, because rviz subscribes so. A subscriber that is further behind loses the oldest.
const QOS: QosProfile = QosProfile::default().keep_last(5);

type Build = fn(&mut Labeled, &mut Cloud);

/// The most urgent first.
const TOPICS: [(&str, Build); 5] = [
    ("~/obstacles", |scan, cloud| *cloud = scan.obstacles()),
    ("~/labeled", |scan, cloud| scan.cloud_into(cloud)),
    ("~/ground", |scan, cloud| *cloud = scan.ground()),
    ("~/autoware", |scan, cloud| *cloud = scan.autoware()),
    ("~/registered", |scan, cloud| *cloud = scan.registered()),
];

pub struct Outputs {
    pub legend: Legend,
    publishers: Vec<PublisherUntyped>,
    cloud: Cloud,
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
            cloud: Cloud::default(),
            bytes: Vec::new(),
        })
    }

    pub fn publish(&mut self, mut scan: Labeled) -> Result<()> {
        for (publisher, (topic, build)) in self.publishers.iter().zip(TOPICS) {
            if publisher.get_inter_process_subscription_count()? > 0 {
                build(&mut scan, &mut self.cloud);
                encode_cloud(&self.cloud, &mut self.bytes);
                let published = publisher.publish_raw(&self.bytes);
                published.with_context(|| format!("cannot publish {topic}"))?;
            }
        }
        self.legend.show_in(&scan.header().frame_id);
        Ok(())
    }
}
