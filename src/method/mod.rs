//! The method: from the points of one scan to a label for each. It knows no files, messages or stamps.
//!
//! [`level`] finds up from the ground. [`describe`] computes spin images and the cues beside them,
//! [`classify`] turns those into probabilities, and [`passes`] joins the two; start reading at
//! [`passes::cascade::Cascade::infer`]. A [`segmenter::Segmenter`] runs a [`model::Model`],
//! on a [`survey`] once for each of its tiles.

pub mod classes;
pub mod classify;
pub mod describe;
pub mod error;
pub mod extent;
pub mod history;
pub mod ids;
pub mod level;
pub mod model;
pub mod passes;
pub mod repeats;
pub mod scan;
pub mod segmenter;
pub mod simd;
pub mod stopwatch;
pub mod survey;
pub mod workers;
