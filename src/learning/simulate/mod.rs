//! A lidar simulator, for tests, training and the demo.
//!
//! A [`Lidar`] that follows a [`Drive`] through a [`Scene`] gives a [`SimulatedScan`]. Scenes are
//! built by hand or drawn from a seed. The same inputs always give the same scan.
//!
//! ```
//! use spinlabel::simulate::{Drive, Lidar, PERSON, Scene};
//!
//! let scene = Scene::flat().wall([8.0, -5.0], [8.0, 5.0], 3.0).person([4.0, 1.0]);
//! let seen = Lidar::vlp16().scan(&scene, &Drive::parked(0.5), 0.0);
//! assert!(seen.labels.contains(&PERSON));
//! ```

mod carrier;
mod cast;
mod dice;
mod drive;
mod lidar;
mod material;
mod places;
mod props;
mod scene;
mod solid;
mod terrain;
mod training;

pub use drive::Drive;
pub use lidar::{Lidar, SimulatedScan};
pub use places::Place;
pub use scene::Scene;
pub use training::{TrainingScan, training_scan};

// The labels of `Classes::standard`.
pub const GROUND: u8 = 1;
pub const VEHICLE: u8 = 2;
pub const BUILDING: u8 = 3;
pub const VEGETATION: u8 = 4;
pub const FENCE: u8 = 5;
pub const POLE: u8 = 6;
pub const PERSON: u8 = 7;
pub const BICYCLE: u8 = 8;
/// The class `other`: bins, furniture, pallets, the carrier itself.
pub const CLUTTER: u8 = 9;
pub const NOISE: u8 = 10;

type Vec3 = nalgebra::Vector3<f32>;
type Placement = nalgebra::Isometry3<f32>;
