//! Bytes and files: point layouts, ROS messages, cloud files, bags, and the files that hold models,
//! classes and settings. Nothing here labels.

#[cfg(feature = "cli")]
pub mod bag;
pub mod capped;
#[cfg(feature = "cli")]
pub mod class_file;
pub mod cloud;
#[cfg(feature = "cli")]
pub mod files;
#[cfg(feature = "cli")]
pub mod messages;
pub mod model_file;
pub mod parameter_file;
#[cfg(feature = "cli")]
pub mod terminal;
#[cfg(feature = "cli")]
pub mod velodyne;
#[cfg(feature = "cli")]
mod yaml;
