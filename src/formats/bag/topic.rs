//! A topic of a bag, with all that is needed to write it again.

use crate::formats::messages::{
    Encoding, Kind, Message, {self},
};
use crate::formats::velodyne::Calibration;
use anyhow::{Context, Result};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Topic {
    pub name: String,
    pub type_name: String,
    /// `cdr` for ROS 2, or `ros1`.
    pub encoding: String,
    /// Humble's sqlite3 files hold none.
    pub definition: Option<Arc<Definition>>,
    pub type_hash: String,
    /// The publishers' QoS profiles as YAML, in any of rosbag2's spellings.
    pub qos: String,
    /// The number of messages.
    pub count: u64,
}

/// The text that describes a message type, which viewers decode messages by.
#[derive(Debug)]
pub struct Definition {
    /// `ros2msg` or `ros2idl`.
    pub encoding: String,
    pub text: Vec<u8>,
}

impl Definition {
    pub fn new(encoding: &str, text: &[u8]) -> Option<Arc<Self>> {
        let (encoding, text) = (encoding.to_owned(), text.to_vec());
        // Only a .msg can be empty, as that of std_msgs/Empty is.
        (!text.is_empty() || encoding == "ros2msg").then(|| Arc::new(Self { encoding, text }))
    }
}

impl Topic {
    /// A ROS 2 topic of a type that spinlabel reads.
    pub fn new(name: &str, kind: Kind) -> Self {
        Self::of_type(name, kind.type_name())
    }

    pub fn of_type(name: &str, type_name: &str) -> Self {
        Self {
            name: name.into(),
            type_name: type_name.into(),
            encoding: "cdr".into(),
            ..Self::default()
        }
    }

    pub fn is_ros2(&self) -> bool {
        self.encoding == "cdr"
    }

    pub fn is_static_tf(&self) -> bool {
        self.name.rsplit('/').next() == Some("tf_static")
    }

    /// Whether this is its name, with or without the leading slash.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.trim_start_matches('/') == name.trim_start_matches('/')
    }

    fn format(&self) -> Option<(Kind, Encoding)> {
        let encoding = match self.encoding.as_str() {
            "cdr" => Encoding::Cdr,
            "ros1" => Encoding::Ros1,
            _ => return None,
        };
        Some((Kind::of(&self.type_name)?, encoding))
    }

    /// The type of its messages, if they can be decoded.
    pub fn kind(&self) -> Option<Kind> {
        self.format().map(|(kind, _)| kind)
    }

    pub fn decode(&self, data: &[u8]) -> Result<Message> {
        self.decode_into(data, None, Vec::new())
    }

    /// As [`decode`](Self::decode), with a Velodyne's calibration and memory for a cloud's points.
    pub fn decode_into(
        &self,
        data: &[u8],
        calibration: Option<&Calibration>,
        buffer: Vec<u8>,
    ) -> Result<Message> {
        let (kind, encoding) = self.format().context("its type is not one that is read")?;
        messages::decode_into(kind, encoding, data, calibration, buffer)
    }
}
