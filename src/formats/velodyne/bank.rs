//! The 32 channels of a block, from ranges to points.

use super::calibration::{Calibration, Laser};
use super::sensor::Sensor;
use super::{CHANNELS, FULL_TURN};
use std::array::from_fn;
use std::f32::consts::TAU;

type Channels<T = f32> = [T; CHANNELS];

/// The ranges, in meters, at which an HDL-64E's corrections are measured: near along x and y, and far.
const NEAR: [f32; 2] = [1.93, 2.4];
const FAR: f32 = 25.04;

pub struct Bank {
    pub rings: Channels<u16>,
    pub phases: Channels,
    resolution: f32,
    /// Sines and cosines.
    elevation: [Channels; 2],
    turn: [Channels; 2],
    range_correction: Channels,
    /// How much more that is for what is near, along x and y.
    near_correction: [Channels; 2],
    /// To the left, and up.
    offset: [Channels; 2],
}

impl Bank {
    pub fn new(sensor: Sensor, calibration: &Calibration, number: usize, period: f32) -> Self {
        let lasers = &calibration.lasers;
        let own: Channels<Laser> =
            from_fn(|channel| lasers[(number * CHANNELS + channel) % lasers.len()]);
        let near = |it: Laser, correction: f32| {
            f32::from(it.dist_correction_x != 0.0 && it.dist_correction_y != 0.0)
                * (correction - it.dist_correction)
        };
        Self {
            rings: own.map(|it| {
                lasers
                    .iter()
                    .filter(|other| other.vert_correction < it.vert_correction)
                    .count() as u16
            }),
            phases: from_fn(|channel| sensor.phase(number * CHANNELS + channel, period)),
            resolution: calibration
                .distance_resolution
                .unwrap_or(sensor.resolution()),
            elevation: [f32::sin, f32::cos].map(|of| own.map(|it| of(it.vert_correction))),
            turn: [f32::sin, f32::cos].map(|of| own.map(|it| of(it.rot_correction))),
            range_correction: own.map(|it| it.dist_correction),
            // The manual's y is ahead.
            near_correction: [
                own.map(|it| near(it, it.dist_correction_y)),
                own.map(|it| near(it, it.dist_correction_x)),
            ],
            offset: [
                own.map(|it| it.horiz_offset_correction),
                own.map(|it| it.vert_offset_correction),
            ],
        }
    }

    /// x, y and z. The block's `azimuth` and its `advance` in a period are clockwise, in hundredths of a degree.
    #[inline(always)]
    pub fn points(&self, steps: &Channels<u16>, azimuth: u16, advance: f32) -> [Channels; 3] {
        const UNIT: f32 = TAU / FULL_TURN as f32;
        let (block_sin, block_cos) = (f32::from(azimuth) * UNIT).sin_cos();
        let mut points = [[0.0; CHANNELS]; 3];
        for (i, &steps) in steps.iter().enumerate() {
            // Rounded as drivers round it, halves up. It is small enough to be its own sine.
            let delay = (advance * self.phases[i] + 0.502).floor() * UNIT;
            let (sin, cos) = (block_sin + block_cos * delay, block_cos - block_sin * delay);
            let shrink = 1.0 - 0.5 * delay * delay;
            let (turn_sin, turn_cos) = (self.turn[0][i] * shrink, self.turn[1][i] * shrink);
            let (ahead, left) = (
                cos * turn_cos + sin * turn_sin,
                cos * turn_sin - sin * turn_cos,
            );

            let (measured, [up, out]) = (
                f32::from(steps) * self.resolution,
                [self.elevation[0][i], self.elevation[1][i]],
            );
            let range = measured + self.range_correction[i];
            let near = |axis: usize, part: f32| {
                let nearness = (FAR - (range * out * part).abs()) * (FAR - NEAR[axis]).recip();
                if measured < FAR {
                    nearness * self.near_correction[axis][i]
                } else {
                    0.0
                }
            };
            let (more_x, more_y) = (near(0, ahead), near(1, left));
            points[0][i] = (range + more_x) * out * ahead - self.offset[0][i] * left;
            points[1][i] = (range + more_y) * out * left + self.offset[0][i] * ahead;
            points[2][i] = (range + 0.5 * (more_x + more_y)) * up + self.offset[1][i];
        }
        points
    }
}
