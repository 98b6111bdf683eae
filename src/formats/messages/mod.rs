//! ROS messages as bytes, with no need of ROS.
//!
//! The node and the bag tool both [`decode`] what they receive into a [`Message`].

mod decode;
mod definition;
mod encode;
mod raw;
mod reader;
pub mod surroundings;
#[cfg(test)]
mod tests;

use crate::formats::cloud::Cloud;
use crate::robot::pose::{Pose, Transform};
pub use decode::{CloudInPlace, decode, decode_header, decode_into};
pub use definition::definition;
pub use encode::{
    encode_cloud, encode_cloud_in_place, encode_odometry, encode_packets, encode_transforms,
};

const NANOSECONDS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// ROS 2's, in either byte order.
    Cdr,
    Ros1,
}

/// The message types that spinlabel reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    PointCloud2,
    Odometry,
    PoseStamped,
    PoseWithCovarianceStamped,
    Imu,
    QuaternionStamped,
    TfMessage,
    VelodyneScan,
    /// Livox's `CustomMsg`.
    LivoxScan,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Cloud(Cloud),
    Pose(Pose),
    Transforms(Vec<Transform>),
}

/// Refuses a full topic name that ROS 2 would.
pub fn check_topic_name(name: &str) -> anyhow::Result<()> {
    let is_token = |token: &str| {
        token.starts_with(|first: char| !first.is_ascii_digit())
            && token.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let tokens = name.strip_prefix('/').map(|rest| rest.split('/'));
    anyhow::ensure!(
        tokens.is_some_and(|mut tokens| tokens.all(is_token)),
        "`{name}` is not a ROS topic name"
    );
    Ok(())
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::PointCloud2,
        Self::Odometry,
        Self::PoseStamped,
        Self::PoseWithCovarianceStamped,
        Self::Imu,
        Self::QuaternionStamped,
        Self::TfMessage,
        Self::VelodyneScan,
        Self::LivoxScan,
    ];

    /// Reads a type name as ROS 1 (`sensor_msgs/Imu`) or ROS 2 (`sensor_msgs/msg/Imu`) spells it.
    pub fn of(type_name: &str) -> Option<Self> {
        if type_name == "tf/tfMessage" {
            return Some(Self::TfMessage);
        } else if type_name.starts_with("livox_") && type_name.ends_with("/CustomMsg") {
            // Each of its drivers has the same message in a package of its own.
            return Some(Self::LivoxScan);
        }
        let spelled = |kind: &Self| {
            let ros2 = kind.type_name();
            type_name == ros2 || ros2.split_once("/msg/") == type_name.split_once('/')
        };
        Self::ALL.into_iter().find(spelled)
    }

    /// The ROS 2 type name.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::PointCloud2 => "sensor_msgs/msg/PointCloud2",
            Self::Odometry => "nav_msgs/msg/Odometry",
            Self::PoseStamped => "geometry_msgs/msg/PoseStamped",
            Self::PoseWithCovarianceStamped => "geometry_msgs/msg/PoseWithCovarianceStamped",
            Self::Imu => "sensor_msgs/msg/Imu",
            Self::QuaternionStamped => "geometry_msgs/msg/QuaternionStamped",
            Self::TfMessage => "tf2_msgs/msg/TFMessage",
            Self::VelodyneScan => "velodyne_msgs/msg/VelodyneScan",
            Self::LivoxScan => "livox_ros_driver2/msg/CustomMsg",
        }
    }

    /// Whether it decodes to [`Message::Pose`].
    pub fn is_pose(self) -> bool {
        !self.is_cloud() && self != Self::TfMessage
    }

    /// Whether it decodes to [`Message::Cloud`].
    pub fn is_cloud(self) -> bool {
        matches!(
            self,
            Self::PointCloud2 | Self::VelodyneScan | Self::LivoxScan
        )
    }
}
