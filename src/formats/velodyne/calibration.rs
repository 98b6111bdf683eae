//! Where each laser is and where it points, as the ROS driver's YAML file has it.

use super::sensor::Sensor;
use crate::formats::capped::read_text;
use crate::formats::yaml;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::path::Path;

const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Deserialize)]
pub struct Calibration {
    pub(super) lasers: Vec<Laser>,
    pub(super) distance_resolution: Option<f32>,
}

/// In meters and radians.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Laser {
    laser_id: usize,
    pub vert_correction: f32,
    pub rot_correction: f32,
    #[serde(default)]
    pub dist_correction: f32,
    /// The same for what is near, along each axis. 0 where that was not measured.
    #[serde(default)]
    pub dist_correction_x: f32,
    #[serde(default)]
    pub dist_correction_y: f32,
    #[serde(default)]
    pub vert_offset_correction: f32,
    #[serde(default)]
    pub horiz_offset_correction: f32,
}

impl Calibration {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_BYTES)?;
        Self::parse(&text).with_context(|| {
            format!(
                "{} is not a calibration file of the ROS Velodyne driver",
                path.display()
            )
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let mut it: Self = yaml::parse(text)?;
        it.lasers.sort_by_key(|laser| laser.laser_id);
        ensure!(
            it.lasers
                .iter()
                .map(|laser| laser.laser_id)
                .eq(0..it.lasers.len()),
            "it must have each `laser_id` from 0 on once"
        );
        ensure!(
            it.lasers
                .iter()
                .all(|laser| laser.vert_correction.abs() < 1.0 && laser.rot_correction.abs() < 1.0),
            "its angles must be in radians"
        );
        ensure!(
            it.distance_resolution
                .is_none_or(|it| (1e-4..0.1).contains(&it)),
            "its `distance_resolution` must be in meters"
        );
        Ok(it)
    }

    /// `None` for an HDL-64E.
    pub(super) fn nominal(sensor: Sensor) -> Option<Self> {
        let laser = |laser_id| {
            let [vert_correction, rot_correction] = sensor.aim(laser_id)?.map(f32::to_radians);
            Some(Laser {
                laser_id,
                vert_correction,
                rot_correction,
                vert_offset_correction: -sensor.focus() * vert_correction.tan(),
                ..Laser::default()
            })
        };
        Some(Self {
            lasers: (0..sensor.lasers()).map(laser).collect::<Option<_>>()?,
            distance_resolution: None,
        })
    }
}
