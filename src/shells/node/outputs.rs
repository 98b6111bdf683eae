//! What the node publishes. Each output is built only while it has a subscriber.

use super::legend::Legend;
use crate::jobs::outputs::Labeled;
use crate::jobs::topics::Output;
use anyhow::{Context, Result};
use r2r::{Node, PublisherUntyped, QosProfile};

/// Reliable, because rviz subscribes so. A subscriber that is further behind loses the oldest.
const QOS: QosProfile = QosProfile::default().keep_last(5);
/// Nav2 subscribes to a map so.
const GRID_QOS: QosProfile = QosProfile::default().keep_last(1).transient_local();

pub struct Outputs {
    pub legend: Legend,
    publishers: Vec<(Output, PublisherUntyped)>,
    bytes: Vec<u8>,
}

impl Outputs {
    pub fn new(node: &mut Node) -> Result<Self> {
        let mut publishers = Vec::new();
        for (name, output) in Output::ALL {
            let qos = if output == Output::Grid {
                GRID_QOS
            } else {
                QOS
            };
            match node.create_publisher_untyped(&format!("~/{name}"), output.type_name(), qos) {
                Err(r2r::Error::InvalidMessageType { .. }) if output == Output::Objects => {
                    tracing::warn!(
                        "there is no ~/objects, as vision_msgs was not installed when this was built; ~/tracks has the same objects"
                    )
                }
                publisher => publishers.push((output, publisher?)),
            }
        }
        Ok(Self {
            publishers,
            legend: Legend::new(node)?,
            bytes: Vec::new(),
        })
    }

    pub fn publish(&mut self, mut scan: Labeled) -> Result<()> {
        for (output, publisher) in &self.publishers {
            if publisher.get_inter_process_subscription_count()? > 0 {
                output.encode(&mut scan, &mut self.bytes);
                let published = publisher.publish_raw(&self.bytes);
                published.with_context(|| format!("cannot publish ~/{}", output.name()))?;
            }
        }
        self.legend.show_in(&scan.header().frame_id);
        Ok(())
    }
}
