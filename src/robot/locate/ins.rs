//! The stream of poses from an INS, cleared of what real drivers get wrong.

use super::track::Track;
use crate::method::level::{Isometry, Rotation, Vector};
use crate::robot::pose::{Convention, Pose, checked_isometry, frame_name};
use crate::robot::stamp::seconds;
use anyhow::{Result, bail, ensure};
use std::f64::consts::FRAC_PI_2;

/// Earth-centered poses get a new tangent plane this many meters from the last, 0.2° on.
const TANGENT_REACH: f64 = 20e3;

#[derive(Default)]
pub(super) struct Ins {
    pub track: Track,
    /// The frame that the poses are in and the one they are of, where the messages say.
    pub world: Option<String>,
    pub body: Option<String>,
    /// Why the latest pose was refused.
    pub refusal: Option<String>,
    /// The accelerometer's reading in the world frame, averaged over about a second.
    pub gravity: Option<Vector>,
    /// Whether any orientation was other than exactly the identity.
    pub has_turned: bool,
    pub is_in_degrees: bool,
    /// The local east-north-up frame of earth-centered poses.
    pub tangent: Option<Isometry>,
    /// What the scans have shown the convention to be.
    pub convention: Option<Convention>,
    is_in_meters: bool,
    first_acceleration: Option<[f64; 3]>,
}

impl Ins {
    pub fn push(&mut self, pose: &Pose) {
        self.refusal = self.accept(pose).err().map(|error| error.to_string());
    }

    fn accept(&mut self, pose: &Pose) -> Result<()> {
        ensure!(
            pose.orientation_valid,
            "it has no orientation (its covariance is -1)"
        );
        let mut isometry = checked_isometry(pose.position.unwrap_or_default(), pose.orientation)?;
        self.follow_frames(pose);

        // A lidar's own IMU measures, but leaves the orientation as the message was made.
        self.has_turned |= isometry.rotation != Rotation::identity();
        let acceleration = pose
            .acceleration
            .filter(|a| a.iter().all(|value| value.is_finite()));
        self.first_acceleration = self.first_acceleration.or(acceleration);
        if !self.has_turned && acceleration.is_some() && acceleration != self.first_acceleration {
            self.track.clear();
            bail!("its orientation is never set");
        }

        if self.is_earth_centered(&isometry.translation.vector) {
            let position = isometry.translation.vector;
            let is_near =
                |tangent: &Isometry| (tangent.translation.vector - position).norm() < TANGENT_REACH;
            let tangent = self
                .tangent
                .filter(is_near)
                .unwrap_or_else(|| tangent_frame(position));
            isometry = self.tangent.insert(tangent).inv_mul(&isometry);
        }
        let newest = self.track.newest();
        let elapsed = newest.map_or(0.0, |(stamp, _)| seconds(stamp, pose.header.stamp));
        if let Some((_, before)) = newest.filter(|_| elapsed > 0.0) {
            self.judge_units(
                &before.translation.vector,
                &isometry.translation.vector,
                elapsed,
            );
        }
        // Some drivers take gravity out, and then the reading says nothing about up.
        if let Some(reading) = acceleration
            .map(Vector::from)
            .filter(|a| (7.0..13.0).contains(&a.norm()))
        {
            let reading = isometry.rotation * reading;
            let weight = if elapsed < 0.0 { 1.0 } else { elapsed.min(1.0) };
            self.gravity = Some(self.gravity.unwrap_or(reading).lerp(&reading, weight));
        }
        self.track.push(pose.header.stamp, isometry);
        Ok(())
    }

    /// Starts afresh when the poses come to be of other frames.
    fn follow_frames(&mut self, pose: &Pose) {
        let frame = frame_name(&pose.header.frame_id);
        let child = pose.child_frame.as_deref().map(frame_name);
        let (world, body) = match (pose.position, child) {
            (None, None) => (None, Some(frame)),
            (position, child) => (position.map(|_| frame), child),
        };
        if (world, body) != (self.world.as_deref(), self.body.as_deref()) {
            self.track.clear();
            let track = std::mem::take(&mut self.track);
            *self = Self {
                track,
                world: world.map(Into::into),
                body: body.map(Into::into),
                ..Self::default()
            };
        }
    }

    /// A UTM northing can equal the earth's radius too, but no altitude is 20 km.
    fn is_earth_centered(&self, position: &Vector) -> bool {
        let is_named = |frame: &String| {
            ["earth", "ecef"]
                .iter()
                .any(|name| frame.to_lowercase().contains(name))
        };
        (6.3e6..6.45e6).contains(&position.norm())
            && (position.z.abs() > 20e3 || self.world.as_ref().is_some_and(is_named))
    }

    /// Longitude, latitude and height, read as meters, are a place aloft that creeps.
    fn judge_units(&mut self, before: &Vector, now: &Vector, elapsed: f64) {
        let speed = (now - before).xy().norm() / elapsed;
        let could_be = now.xy().amax() <= 180.0 && now.xy().amax() > 1.0 && now.z.abs() > 2.0;
        self.is_in_meters |= speed > 0.01;
        self.is_in_degrees =
            !self.is_in_meters && (self.is_in_degrees || could_be && speed > 0.0 && speed < 1e-3);
    }
}

/// East, north and up at a place near the surface of the WGS 84 ellipsoid.
fn tangent_frame(position: Vector) -> Isometry {
    const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;
    let latitude = position
        .z
        .atan2(position.xy().norm() * (1.0 - ECCENTRICITY_SQUARED));
    let longitude = position.y.atan2(position.x);
    let rotation = Rotation::from_euler_angles(FRAC_PI_2 - latitude, 0.0, FRAC_PI_2 + longitude);
    Isometry::from_parts(position.into(), rotation)
}
