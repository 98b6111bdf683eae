//! Labels every point of a lidar scan in real time on one CPU core.
//!
//! An [`Engine`](engine::Engine) takes poses, transforms and [`Cloud`](cloud::Cloud)s, and gives
//! labeled clouds. It decodes each cloud into a [`Scan`](scan::Scan), levels that with [`register`],
//! and hands it to a [`Segmenter`](segment::Segmenter). That runs a [`Model`](model::Model): spin
//! images from [`describe`], then hashed logistic regression from [`classify`].
//!
//! ```
//! use spinlabel::engine::{Engine, Settings};
//! use spinlabel::simulate::{Drive, Lidar, Scene};
//!
//! let street = Scene::flat().car([8.0, 3.0]).wall([-20.0, 9.0], [20.0, 9.0], 6.0);
//! let cloud = Lidar::hdl64e().scan(&street, &Drive::parked(1.7), 0.0).cloud();
//!
//! let mut engine = Engine::new(Settings::default())?;
//! let labeled = engine.label(&cloud)?;
//!
//! let labels = &labeled.labels().label;
//! assert_eq!(labels.len(), cloud.len());
//! assert!(labels.iter().any(|&label| labeled.classes().name(label) == "vehicle"));
//! # anyhow::Ok(())
//! ```
//!
//! [`files`] and [`bag`] read and write clouds, [`train`] makes models, and [`evaluate`] scores them.

pub mod bag;
pub mod classify;
pub mod cli;
pub mod cloud;
pub mod describe;
pub mod engine;
pub mod evaluate;
pub mod files;
pub mod messages;
pub mod model;
#[cfg(feature = "python")]
mod python;
pub mod register;
pub mod render;
pub mod scan;
pub mod segment;
pub mod simd;
pub mod simulate;
pub mod train;
