//! The class names in their colors, as latched markers above the lidar.

use crate::method::classes::{Classes, UNLABELED};
use anyhow::Result;
use r2r::std_msgs::msg::ColorRGBA;
use r2r::visualization_msgs::msg::{Marker, MarkerArray};
use r2r::{Node, Publisher, QosProfile};

/// Meters.
const LINE_HEIGHT: f64 = 0.8;
const LOWEST_LINE: f64 = 3.0;

pub struct Legend {
    publisher: Publisher<MarkerArray>,
    markers: MarkerArray,
    frame: String,
}

impl Legend {
    pub fn new(node: &mut Node) -> Result<Self> {
        let qos = QosProfile::default().keep_last(1).transient_local();
        Ok(Self {
            publisher: node.create_publisher("~/legend", qos)?,
            markers: MarkerArray::default(),
            // Until the first cloud names the lidar's frame.
            frame: "base_link".into(),
        })
    }

    pub fn show_classes(&mut self, classes: &Classes) {
        let line = |label: u8| {
            let [r, g, b] = classes.color(label).map(|it| f32::from(it) / 255.0);
            let mut marker = Marker {
                ns: "classes".into(),
                id: label.into(),
                type_: Marker::TEXT_VIEW_FACING as i32,
                text: classes.name(label).into(),
                color: ColorRGBA { r, g, b, a: 1.0 },
                frame_locked: true,
                ..Marker::default()
            };
            marker.pose.position.z = LOWEST_LINE + LINE_HEIGHT * f64::from(label);
            marker.scale.z = LINE_HEIGHT;
            marker
        };
        // The model before may have had more classes.
        let clear = Marker {
            action: Marker::DELETEALL as i32,
            ..Marker::default()
        };
        let labels = classes.iter().map(|(label, _)| label);
        self.markers.markers = vec![clear, line(UNLABELED)];
        self.markers.markers.extend(labels.map(line));
        self.publish();
    }

    pub fn show_in(&mut self, frame: &str) {
        if frame != self.frame {
            self.frame = frame.into();
            self.publish();
        }
    }

    fn publish(&mut self) {
        for marker in &mut self.markers.markers {
            marker.header.frame_id.clone_from(&self.frame);
        }
        if let Err(error) = self.publisher.publish(&self.markers) {
            tracing::warn!("cannot publish the legend: {error}");
        }
    }
}
