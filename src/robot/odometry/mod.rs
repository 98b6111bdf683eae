//! Ties each scan to the one before it.

mod matching;

use crate::method::level::plane::Point;
use crate::method::level::{Isometry, Rotation, Vector};
use crate::method::scan::Scan;
use crate::robot::stamp::{Stamp, seconds};
use matching::{Guess, MIN_FACING, align, thin};

/// Scans this many seconds apart are not tied together.
pub const MAX_GAP: f64 = 1.1;
/// An INS that scan matching bears out to this many meters and radians is the better of the two.
const INS_TOLERANCE: (f32, f32) = (0.03, 0.002);
/// The meters that a lidar of unknown speed may have moved between scans.
const NO_IDEA: f32 = 3.2;

/// How much of a pose is measured.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Known {
    /// Roll and pitch.
    #[default]
    Tilt,
    Attitude,
    /// The position too, in the frame of this name.
    Pose(String),
}

/// Where a level scan is, as far as that is known without matching it.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub stamp: Stamp,
    pub pose: Isometry,
    pub known: Known,
    /// Placements of different epochs have nothing to do with each other.
    pub epoch: u64,
}

/// A scan's place among the earlier ones.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub pose: Isometry,
    /// Rises when the chain breaks, and earlier poses no longer mean anything.
    pub chain: u64,
    pub is_degenerate: bool,
}

struct Previous {
    placement: Placement,
    pose: Isometry,
    /// Meters and radians of yaw per second, once there are two scans.
    speed: Option<(Vector, f64)>,
    is_degenerate: bool,
    points: Vec<Point>,
}

#[derive(Default)]
pub struct Odometry {
    previous: Option<Previous>,
    chain: u64,
}

impl Odometry {
    pub fn reset(&mut self) {
        self.previous = None;
    }

    /// Places the scan, and refines that by matching it to the previous one if `matching`.
    pub fn step(&mut self, scan: &Scan, placement: &Placement, matching: bool) -> Step {
        let previous = self.previous.take().filter(|previous| {
            let before = &previous.placement;
            (before.epoch, &before.known) == (placement.epoch, &placement.known)
                && (1e-9..=MAX_GAP).contains(&seconds(before.stamp, placement.stamp))
        });
        let mut pose = previous
            .as_ref()
            .map_or(placement.pose, |previous| previous.predict(placement));
        let mut points = if matching {
            thin(scan, &pose.rotation)
        } else {
            Vec::new()
        };
        let mut is_degenerate = false;
        if let Some(previous) = previous.as_ref().filter(|_| matching) {
            let has_position = matches!(placement.known, Known::Pose(_));
            let (uncertainty, min_facing) = match previous.speed {
                // A few false surfaces must not spoil a good INS.
                _ if has_position => (0.4, 4.0 * MIN_FACING),
                Some(_) if !previous.is_degenerate => (0.4, MIN_FACING),
                _ => (NO_IDEA, MIN_FACING),
            };
            let shift = (pose.translation.vector - previous.pose.translation.vector).cast();
            let found = align(
                &points,
                &previous.points,
                &Guess {
                    shift,
                    uncertainty,
                    min_facing,
                },
            );
            is_degenerate = found.is_degenerate;
            let correction = found.shift - shift;
            if !has_position
                || correction.norm() > INS_TOLERANCE.0
                || found.yaw.abs() > INS_TOLERANCE.1
            {
                let turn = yaw(found.yaw.into());
                pose.translation.vector += correction.cast();
                pose.rotation = turn * pose.rotation;
                let turn = turn.cast::<f32>();
                points.iter_mut().for_each(|point| *point = turn * *point);
            }
        }
        self.chain += u64::from(previous.is_none());
        let speed = previous.map(|previous| {
            let elapsed = seconds(previous.placement.stamp, placement.stamp);
            let turn = (pose.rotation * previous.pose.rotation.inverse())
                .scaled_axis()
                .z;
            (
                (pose.translation.vector - previous.pose.translation.vector) / elapsed,
                turn / elapsed,
            )
        });
        self.previous = Some(Previous {
            placement: placement.clone(),
            pose,
            speed,
            is_degenerate,
            points,
        });
        Step {
            pose,
            chain: self.chain,
            is_degenerate,
        }
    }
}

/// A level scan, thinned for matching.
pub struct Snapshot(Vec<Point>);

impl Snapshot {
    pub fn of(scan: &Scan) -> Self {
        Self(thin(scan, &Rotation::identity()))
    }

    /// The radians that the lidar has turned to the left, by the two scans alone.
    pub fn turn_since(&self, earlier: &Self) -> f64 {
        let guess = Guess {
            shift: Point::zeros(),
            uncertainty: NO_IDEA,
            min_facing: MIN_FACING,
        };
        align(&self.0, &earlier.0, &guess).yaw.into()
    }
}

impl Previous {
    /// Follows what is measured, and keeps the speed of the rest.
    fn predict(&self, placement: &Placement) -> Isometry {
        let mut pose = self.pose * self.placement.pose.inv_mul(&placement.pose);
        pose.rotation.renormalize();
        let elapsed = seconds(self.placement.stamp, placement.stamp);
        let (velocity, yaw_rate) = self.speed.unwrap_or_default();
        if !matches!(placement.known, Known::Pose(_)) {
            pose.translation.vector =
                self.pose.translation.vector + yaw(yaw_rate * elapsed) * velocity * elapsed;
        }
        if placement.known == Known::Tilt {
            pose.rotation = yaw(yaw_rate * elapsed) * pose.rotation;
        }
        pose
    }
}

fn yaw(angle: f64) -> Rotation {
    Rotation::from_euler_angles(0.0, 0.0, angle)
}
