//! Labels every point of a lidar scan in real time on one CPU core.
//!
//! A [`Labeler`] takes plain points, levels them and gives each a label.
//!
//! ```
//! use spinlabel::{Labeler, Settings};
//! # use spinlabel::simulate::{Drive, Lidar, Scene};
//! # let seen = Lidar::vlp16().scan(&Scene::flat(), &Drive::parked(1.7), 0.0);
//! # let points: Vec<[f32; 3]> = seen.scan.points().collect();
//!
//! let mut labeler = Labeler::new(Settings::default())?;
//! let labels = labeler.label(&points)?.labels;
//!
//! assert_eq!(labeler.classes().name(labels[0]), "ground");
//! # Ok::<(), spinlabel::Error>(())
//! ```
//!
//! An [`Engine`](engine::Engine) takes stamped [`Cloud`](cloud::Cloud)s, poses and transforms as
//! the node does, deskews the clouds, and gives labeled ones. [`simulate`] makes scans to try it on.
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
//! All of that works with `default-features = false`, which leaves out the command line with its
//! bags, cloud files, pictures and training.

// The node's build uses everything. A smaller one leaves out the users of some shared code.
#![cfg_attr(not(feature = "ros"), allow(dead_code, unused_imports))]

// The layers. Each imports only from those above it; `tests/layers.rs` holds them to that.
mod method;

mod robot;

mod formats;

mod learning;

mod jobs;

#[cfg(feature = "cli")]
mod shells;

pub use jobs::labeler::{Coordinate, LabeledPoints, Labeler};
pub use method::classes::{Class, Classes, UNLABELED};
pub use method::error::{Error, ErrorKind};
pub use robot::grid::Grid;
pub use robot::objects::Object;
pub use robot::pose::Matrix;
pub use robot::settings::Settings;

/// Point clouds as `sensor_msgs/PointCloud2` lays them out.
pub mod cloud {
    pub use crate::formats::cloud::{Cloud, Datatype, Field};
    pub use crate::method::scan::Scan;
    pub use crate::robot::stamp::{Header, Stamp};
    pub use crate::robot::sweep::MAX_POINTS;
}

/// The state machine that turns poses, transforms and clouds into labeled clouds.
pub mod engine {
    pub use crate::jobs::engine::Engine;
    pub use crate::jobs::outputs::Labeled;
    pub use crate::method::passes::Labels;
    pub use crate::robot::engine::{MAX_QUEUE, Notice, Status, UpSource};
    pub use crate::robot::pose::{Convention, Pose, Transform};
    pub use crate::robot::settings::Settings;
}

pub use learning::simulate;
// The programs' entry points.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use shells::cli::run as run_command;
#[cfg(feature = "ros")]
#[doc(hidden)]
pub use shells::node::main as run_node;

/// The layers, for this package's tests and benchmarks. They change without notice.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub mod method {
        pub use crate::method::*;
    }
    pub mod robot {
        pub use crate::robot::*;
    }
    pub mod formats {
        pub use crate::formats::*;
    }
    pub mod learning {
        pub use crate::learning::*;
    }
    pub mod jobs {
        pub use crate::jobs::*;
    }
}
