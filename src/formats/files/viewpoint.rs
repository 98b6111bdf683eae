//! The pose that a cloud file says its scan was taken from.

use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};
use std::fmt;

/// x, y and z, then a quaternion with w first, as in a PCD's header.
#[derive(Clone, Copy, Debug)]
pub struct Viewpoint(pub [f64; 7]);

impl Default for Viewpoint {
    fn default() -> Self {
        Self([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])
    }
}

impl From<Isometry3<f64>> for Viewpoint {
    fn from(pose: Isometry3<f64>) -> Self {
        let (at, turn) = (pose.translation, pose.rotation);
        // A negative zero tells a pose that is the identity from none.
        let x = if at.x == 0.0 { -0.0 } else { at.x };
        Self([x, at.y, at.z, turn.w, turn.i, turn.j, turn.k])
    }
}

impl Viewpoint {
    pub fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<f64>> = text
            .split_whitespace()
            .map(|word| word.parse().ok())
            .collect();
        numbers?.try_into().ok().map(Self)
    }

    /// None for the default, which files have that know nothing, and for what is no pose.
    pub fn pose(&self) -> Option<Isometry3<f64>> {
        let [x, y, z, w, i, j, k] = self.0;
        let turn = UnitQuaternion::try_new(Quaternion::new(w, i, j, k), 0.5)?;
        let is_sound = self.0.map(f64::to_bits) != Self::default().0.map(f64::to_bits)
            && self.0.iter().all(|value| value.is_finite());
        is_sound.then(|| Isometry3::from_parts(Vector3::new(x, y, z).into(), turn))
    }
}

impl fmt::Display for Viewpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.map(|value| value.to_string()).join(" "))
    }
}
