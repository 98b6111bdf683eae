//! How the sensor moves.

use crate::robot::pose::{Matrix, to_matrix};
use nalgebra::{Isometry3, Translation3, UnitQuaternion};
use std::f64::consts::TAU;

/// A level arc at constant speed, with a lean and a sway. Meters, seconds and radians.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drive {
    /// Where the sensor is at time 0.
    pub start: [f64; 3],
    pub heading: f64,
    pub speed: f64,
    pub yaw_rate: f64,
    pub roll: f64,
    pub pitch: f64,
    /// The amplitude of a rocking in roll and pitch, with periods of 2 and 3 s.
    pub sway: f64,
}

impl Drive {
    /// Standing level above the origin.
    pub fn parked(height: f64) -> Self {
        Self {
            start: [0.0, 0.0, height],
            ..Self::default()
        }
    }

    /// Takes the sensor's frame into the scene's.
    pub fn pose(&self, time: f64) -> Matrix {
        to_matrix(&self.isometry(time))
    }

    pub(crate) fn isometry(&self, time: f64) -> Isometry3<f64> {
        let half_turn = self.yaw_rate * time / 2.0;
        let chord = self.speed * time * nalgebra::ComplexField::sinc(half_turn);
        let (sin, cos) = (self.heading + half_turn).sin_cos();
        let [x, y, z] = self.start;
        let rocking = |period: f64| self.sway * (TAU * time / period).sin();
        Isometry3::from_parts(
            Translation3::new(x + chord * cos, y + chord * sin, z),
            UnitQuaternion::from_euler_angles(
                self.roll + rocking(2.0),
                self.pitch + rocking(3.0),
                self.heading + 2.0 * half_turn,
            ),
        )
    }
}
