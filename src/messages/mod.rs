//! ROS messages as bytes.
