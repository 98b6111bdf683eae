//! `/parameter_events`, which tools such as rqt_reconfigure follow.

use super::values::to_message;
use anyhow::Result;
use r2r::rcl_interfaces::msg::{Parameter, ParameterEvent};
use r2r::{Clock, Node, Publisher, QosProfile};
use serde_json::Value;
use std::sync::{Arc, Mutex};

pub struct Events {
    publisher: Publisher<ParameterEvent>,
    node: String,
    clock: Arc<Mutex<Clock>>,
}

impl Events {
    pub fn new(node: &mut Node) -> Result<Self> {
        Ok(Self {
            publisher: node
                .create_publisher("/parameter_events", QosProfile::parameter_events())?,
            node: node.fully_qualified_name()?,
            clock: node.get_ros_clock(),
        })
    }

    pub fn announce(&self, values: impl IntoIterator<Item = (String, Value)>, are_new: bool) {
        let now = self.clock.lock().ok().and_then(|mut it| it.get_now().ok());
        let mut event = ParameterEvent {
            stamp: Clock::to_builtin_time(&now.unwrap_or_default()),
            node: self.node.clone(),
            ..ParameterEvent::default()
        };
        let list = match are_new {
            true => &mut event.new_parameters,
            false => &mut event.changed_parameters,
        };
        list.extend(values.into_iter().map(|(name, value)| Parameter {
            name,
            value: to_message(&value),
        }));
        if let Err(error) = self.publisher.publish(&event) {
            tracing::warn!("cannot publish a parameter event: {error}");
        }
    }
}
