//! Poses and transforms as their messages carry them.

use crate::method::level::{Isometry, Rotation, Vector};
use crate::robot::stamp::Header;
use anyhow::{Result, ensure};
use nalgebra::{Matrix3, Quaternion, Rotation3};
use serde::{Deserialize, Serialize};

/// What any of the pose messages says, unchecked.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    /// With a position, `frame_id` is the fixed frame; without one it is the sensor's own.
    pub header: Header,
    pub child_frame: Option<String>,
    pub position: Option<[f64; 3]>,
    /// x, y, z, w.
    pub orientation: [f64; 4],
    /// False where the message says that it has no orientation, by a covariance of -1.
    pub orientation_valid: bool,
    pub acceleration: Option<[f64; 3]>,
}

/// The pose of `child_frame` in the header's frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    pub header: Header,
    pub child_frame: String,
    pub translation: [f64; 3],
    /// x, y, z, w.
    pub rotation: [f64; 4],
}

/// The axes that an INS reports in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    /// `Ned` where a frame's name ends in `_ned` or the scans turn that way, and `Enu` otherwise.
    Auto,
    /// East, north, up; the body is forward, left, up.
    Enu,
    /// North, east, down; the body is forward, right, down.
    Ned,
}

impl Convention {
    pub(super) fn is_ned(self, frames: &[&str]) -> bool {
        match self {
            Self::Auto => frames.iter().any(|frame| frame.ends_with("_ned")),
            convention => convention == Self::Ned,
        }
    }
}

pub(super) fn checked_isometry(position: [f64; 3], orientation: [f64; 4]) -> Result<Isometry> {
    let quaternion = Quaternion::from(orientation);
    ensure!(
        (0.5..2.0).contains(&quaternion.norm()),
        "{orientation:?} is not a unit quaternion"
    );
    ensure!(
        position.iter().all(|value| value.abs() < 1e9),
        "{position:?} is not a position"
    );
    Ok(Isometry::from_parts(
        Vector::from(position).into(),
        Rotation::from_quaternion(quaternion),
    ))
}

/// A rotation and a translation as a 4 x 4 matrix, row by row.
pub type Matrix = [[f64; 4]; 4];

/// The pose whose matrix has these upper rows.
pub fn from_matrix(rows: [[f64; 4]; 3]) -> Result<Isometry> {
    let rotation = Matrix3::from_fn(|row, column| rows[row][column]);
    let skew = (rotation * rotation.transpose() - Matrix3::identity()).norm();
    ensure!(
        skew < 0.05 && rotation.determinant() > 0.0,
        "the matrix holds no rotation"
    );
    let rotation = Rotation::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation));
    checked_isometry(rows.map(|[.., shift]| shift), rotation.coords.into())
}

pub fn to_matrix(pose: &Isometry) -> Matrix {
    pose.to_homogeneous().transpose().into()
}

/// ROS 1 often wrote a slash before a frame's name.
pub(super) fn frame_name(frame_id: &str) -> &str {
    frame_id.trim_start_matches('/')
}
