//! Finds up from a scan's own ground, and turns the scan upright.

mod furniture;
mod ground;
pub mod plane;
mod sample;
pub mod transform;
mod up;

pub use transform::{level, leveling};
pub use up::{CAMBER, Claim, UpFinder};

pub type Vector = nalgebra::Vector3<f64>;
pub type Rotation = nalgebra::UnitQuaternion<f64>;
pub type Isometry = nalgebra::Isometry3<f64>;

/// The transform that only rotates.
pub fn rotation(rotation: Rotation) -> Isometry {
    Isometry::from_parts(Vector::zeros().into(), rotation)
}
