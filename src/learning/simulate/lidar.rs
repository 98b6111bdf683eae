//! Lidars, and the scans they give.

use super::cast::Fan;
use super::dice::Dice;
use super::{Drive, GROUND, NOISE, Placement, Scene, VEHICLE, Vec3};
use crate::formats::cloud::{Cloud, Datatype, Field};
use crate::method::classes::UNLABELED;
use crate::method::scan::Scan;
use crate::robot::pose::Matrix;
use crate::robot::stamp::{Header, Stamp};
use std::f32::consts::TAU;

/// Seconds per revolution.
const PERIOD: f32 = 0.1;

#[derive(Clone, Debug)]
pub struct Lidar {
    /// In degrees, ascending; the index is the ring.
    pub elevations: Vec<f32>,
    /// Per revolution.
    pub firings: usize,
    pub min_range: f32,
    pub max_range: f32,
    /// The standard deviation of each range, in meters.
    pub range_noise: f32,
    /// The standard deviation of each beam's constant range error, in meters. Its direction is off
    /// by as much at 30 m in elevation, and at 12 m in azimuth.
    pub miscalibration: f32,
    /// From 0, which loses most returns from glass and dark paint, to 1, which loses hardly any.
    pub sensitivity: f32,
    /// The share of returns that are lost at random.
    pub dropout: f32,
    /// The share of downward rays that a vehicle mirrors onto the road. They seem to end below it.
    pub reflections: f32,
    /// The share of rays that wet ground mirrors. They too seem to end below it.
    pub wetness: f32,
    /// The share of rays that end on a snowflake, and the median range of those.
    pub snow: (f32, f32),
    /// Degrees by which each firing is raised or lowered at random, in a lidar without rings.
    pub wander: f32,
    pub seed: u64,
}

/// One revolution, firing after firing, each with all rings.
#[derive(Clone, Debug, Default)]
pub struct SimulatedScan {
    /// Each point in the frame that the sensor had when it fired; NaN for a miss.
    pub scan: Scan,
    /// Labels of the standard classes; 0 for misses.
    pub labels: Vec<u8>,
    /// A number for each object, from 1; 0 for the ground, noise and misses.
    pub instances: Vec<u32>,
    /// The indices of the points that are reflections.
    pub reflections: Vec<usize>,
    pub ring: Vec<u16>,
    /// Seconds after `stamp`, from -0.1 to 0, as the Velodyne driver has them.
    pub time: Vec<f32>,
    /// The end of the revolution.
    pub stamp: Stamp,
    /// The sensor's pose at `stamp`.
    pub pose: Matrix,
}

fn evenly(from: f32, to: f32, count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| from + (to - from) * index as f32 / (count - 1) as f32)
}

impl Lidar {
    fn new(elevations: impl Iterator<Item = f32>, firings: usize, max_range: f32) -> Self {
        Self {
            elevations: elevations.collect(),
            firings,
            min_range: 0.4,
            max_range,
            range_noise: 0.012,
            miscalibration: 0.008,
            sensitivity: 0.0,
            dropout: 0.01,
            reflections: 0.002,
            wetness: 0.0,
            snow: (0.0, 6.0),
            wander: 0.0,
            seed: 0,
        }
    }

    pub fn hdl64e() -> Self {
        let elevations = evenly(-24.3, -8.8, 32).chain(evenly(-8.3, 2.4, 32));
        Self {
            miscalibration: 0.022,
            ..Self::new(elevations, 2083, 120.0)
        }
    }

    pub fn hdl32e() -> Self {
        Self::new(evenly(-30.67, 10.67, 32), 2170, 100.0)
    }

    pub fn vlp16() -> Self {
        Self::new(evenly(-15.0, 15.0, 16), 1808, 100.0)
    }

    pub fn vlp32c() -> Self {
        let low = [-25.0, -15.6, -11.3, -8.8, -7.3, -6.1, -5.3, -4.7].into_iter();
        let high = [2.3, 3.3, 4.7, 7.0, 10.3, 15.0];
        Self::new(low.chain(evenly(-4.0, 1.67, 18)).chain(high), 1808, 200.0)
    }

    /// Like the Hesai Pandar64: most beams lie near the horizon.
    pub fn pandar64() -> Self {
        let low = [-25.0, -19.0].into_iter().chain(evenly(-14.0, -7.0, 8));
        let high = [3.0, 5.0, 8.0, 11.0, 15.0];
        Self {
            sensitivity: 0.6,
            ..Self::new(low.chain(evenly(-6.0, 2.0, 49)).chain(high), 1800, 200.0)
        }
    }

    /// 128 beams over 90°, like the Ouster OS0.
    pub fn wide128() -> Self {
        Self::new(evenly(-45.0, 45.0, 128), 1024, 60.0)
    }

    /// 128 beams over 45°, like the Ouster OS1.
    pub fn narrow128() -> Self {
        Self::new(evenly(-22.5, 22.5, 128), 1024, 120.0)
    }

    /// Like the Livox Mid-360: no rings, and mostly upward.
    pub fn mid360() -> Self {
        Self {
            min_range: 0.1,
            wander: 4.2,
            ..Self::new(evenly(-2.8, 47.8, 7), 2860, 50.0)
        }
    }

    /// A half sphere above the lidar, like the Ouster OSDome or the RoboSense Bpearl.
    pub fn dome() -> Self {
        Self {
            min_range: 0.1,
            ..Self::new(evenly(1.0, 88.0, 48), 900, 40.0)
        }
    }

    /// The same beams without noise, miscalibration, random dropouts or reflections.
    pub fn ideal(self) -> Self {
        Self {
            range_noise: 0.0,
            miscalibration: 0.0,
            dropout: 0.0,
            reflections: 0.0,
            ..self
        }
    }

    /// The revolution that ends at `time`, in seconds. It starts behind and turns clockwise.
    pub fn scan(&self, scene: &Scene, drive: &Drive, time: f64) -> SimulatedScan {
        let mut dice = Dice::new(self.seed);
        let errors = |scale: f32| -> Vec<f32> {
            let error = |_| dice.normal(self.miscalibration * scale);
            self.elevations.iter().map(error).collect()
        };
        let [range_errors, elevation_errors, azimuth_errors] =
            [1.0, 1.0 / 30.0, 1.0 / 12.0].map(errors);
        let nominal = self.elevations.iter().map(|degrees| degrees.to_radians());
        let actual = nominal.clone().zip(elevation_errors).map(|(a, b)| a + b);
        let nominal: Vec<_> = nominal.map(f32::sin_cos).collect();
        // Snow is thicker on some sides.
        let ((snow, flake_range), gust) = (self.snow, (self.seed % 8) as f32 / 7.0);

        let mut seen = SimulatedScan {
            stamp: (time * 1e9).round() as Stamp,
            pose: drive.pose(time),
            ..SimulatedScan::default()
        };
        let mut dice = Dice::new(dice.seed() ^ time.to_bits());
        let position: Vec3 = drive.isometry(time).translation.vector.cast();
        let water_level = scene.ground_height([position.x, position.y]);
        let mut fan = Fan::new(scene, actual, self.max_range, &position);
        for firing in 1..=self.firings {
            let phase = firing as f32 / self.firings as f32 - 1.0;
            let (left, ahead) = (-TAU * (phase + 0.5)).sin_cos();
            let pose = drive.isometry(time + f64::from(phase * PERIOD)).cast();
            fan.time = time as f32 + phase * PERIOD;
            let lift = match self.wander {
                0.0 => 0.0,
                degrees => dice.within(degrees.to_radians()),
            };
            let (lifted, (lift_sin, lift_cos)) = (
                Placement::rotation(Vec3::new(left, -ahead, 0.0) * lift),
                lift.sin_cos(),
            );
            let (pose, azimuth) = (pose * lifted, Vec3::new(ahead, left, 0.0));
            let images = match self.wetness {
                0.0 => Vec::new(),
                _ => fan.mirrored(&pose, &azimuth, water_level, &mut dice),
            };
            let echoes = fan.cast(&pose, &azimuth, &mut dice);
            for (ring, &(hit, source)) in echoes.iter().enumerate() {
                let (sin, cos) = nominal[ring];
                let (sin, cos) = (
                    sin * lift_cos + cos * lift_sin,
                    cos * lift_cos - sin * lift_sin,
                );
                let mut range = hit.range + range_errors[ring] + dice.normal(self.range_noise);
                let is_unseen = range < self.min_range || hit.faintness > self.sensitivity;
                if is_unseen || dice.chance(self.dropout) {
                    range = f32::NAN;
                }
                let true_range = range;
                if source.label == VEHICLE
                    && sin < -0.1
                    && range.is_finite()
                    && dice.chance(self.reflections)
                {
                    range += (position.z.abs() + dice.between(0.3, 1.5)).min(3.0) / -sin;
                } else if source.label == GROUND && self.wetness > 0.0 && dice.chance(self.wetness)
                {
                    // It shows the mirror image of what the ray meets next, or else stray light.
                    range = match images[ring].range {
                        image if image > range + 0.5 && image < 4.0 * range => image,
                        _ => range * dice.scale(1.15, 3.0),
                    };
                }
                if range > true_range {
                    seen.reflections.push(seen.labels.len());
                } else if snow > 0.0 && dice.chance(snow * (1.0 + gust * (2.0 * ahead * left))) {
                    let flake = flake_range * dice.normal(0.38).exp();
                    range = if flake < hit.distance - 0.3 {
                        flake
                    } else {
                        range
                    };
                }
                let (label, instance) = match range == true_range {
                    true => (source.label, source.instance),
                    false if range.is_nan() => (UNLABELED, 0),
                    false => (NOISE, 0),
                };
                let skew = azimuth_errors[ring];
                let direction = [
                    cos * (ahead - skew * left),
                    cos * (left + skew * ahead),
                    sin,
                ];
                seen.scan.push(direction.map(|part| part * range));
                seen.labels.push(label);
                seen.instances.push(instance);
                seen.ring.push(ring as u16);
                seen.time.push(phase * PERIOD);
            }
        }
        seen
    }
}

impl SimulatedScan {
    /// The Velodyne driver's organized cloud in the frame `velodyne`: a row per firing, 22 bytes
    /// per point. Intensity is not simulated, and 0.
    pub fn cloud(&self) -> Cloud {
        let mut data = Vec::with_capacity(22 * self.scan.len());
        for (index, [x, y, z]) in self.scan.points().enumerate() {
            let intensity = if x.is_nan() { f32::NAN } else { 0.0 };
            data.extend([x, y, z, intensity].map(f32::to_le_bytes).as_flattened());
            data.extend(self.ring[index].to_le_bytes());
            data.extend(self.time[index].to_le_bytes());
        }
        let field = |(name, offset): (&str, u32)| Field {
            name: name.into(),
            offset,
            datatype: if name == "ring" {
                Datatype::U16
            } else {
                Datatype::F32
            },
            count: 1,
        };
        let names = ["x", "y", "z", "intensity", "ring", "time"].into_iter();
        let width = self.ring.last().map_or(1, |&ring| u32::from(ring) + 1);
        Cloud {
            header: Header {
                stamp: self.stamp,
                frame_id: "velodyne".into(),
            },
            height: self.scan.len() as u32 / width,
            width,
            fields: names.zip([0, 4, 8, 12, 16, 18]).map(field).collect(),
            is_bigendian: false,
            point_step: 22,
            row_step: 22 * width,
            data,
            is_dense: false,
        }
    }
}
