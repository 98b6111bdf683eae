//! Ties each scan to the one before it.

mod facets;
mod fit;
mod matching;

use crate::method::describe::pyramid::{Medium, Pyramid};
use crate::method::ids::Per;
use crate::method::level::plane::Point;
use crate::method::level::{Isometry, Rotation, Vector};
use crate::method::scan::Scan;
use crate::method::segmenter::VOXEL_WIDTH;
use crate::method::workers::Workers;
use crate::robot::stamp::{Stamp, seconds};
use facets::Facet;
use matching::{Target, Trust, align};

/// Scans this many seconds apart are not tied together.
pub const MAX_GAP: f64 = 1.1;
/// An INS that scan matching bears out to this many meters and radians is the better of the two.
const INS_TOLERANCE: (f32, f32) = (0.03, 0.002);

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

/// A level scan as it is matched.
pub struct Cells<'a> {
    pub pyramid: &'a Pyramid,
    /// Which hold vehicles or people, if that is known.
    pub is_mobile: Per<Medium, bool>,
}

struct Previous {
    placement: Placement,
    pose: Isometry,
    /// Meters and radians of yaw per second, once there are two scans.
    speed: Option<(Vector, f64)>,
    is_degenerate: bool,
    facets: Vec<Facet>,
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

    /// Places the scan, and refines that by matching it to the previous one if its `cells` are given.
    pub fn step(&mut self, placement: &Placement, cells: Option<Cells>) -> Step {
        let previous = self.previous.take().filter(|previous| {
            let before = &previous.placement;
            (before.epoch, &before.known) == (placement.epoch, &placement.known)
                && (1e-9..=MAX_GAP).contains(&seconds(before.stamp, placement.stamp))
        });
        let mut pose = previous
            .as_ref()
            .map_or(placement.pose, |previous| previous.predict(placement));
        let rotation = pose.rotation.cast::<f32>().to_rotation_matrix();
        let mut facets = cells.as_ref().map_or(Vec::new(), |cells| {
            let found = facets::find(cells.pyramid, |cell| {
                cells.is_mobile.get(cell.index()) == Some(&true)
            });
            found.iter().map(|facet| facet.turned(&rotation)).collect()
        });
        let mut is_degenerate = false;
        if let Some((previous, cells)) = previous.as_ref().zip(cells) {
            let has_position = matches!(placement.known, Known::Pose(_));
            let trust = match previous.speed {
                _ if has_position => Trust::Measured,
                Some(_) if !previous.is_degenerate => Trust::Steady,
                _ => Trust::Nothing,
            };
            let shift = (pose.translation.vector - previous.pose.translation.vector).cast();
            let target = Target {
                voxels: &cells.pyramid.fine,
                rotation,
                facets: &facets,
            };
            let fit = align(&previous.facets, &target, shift, trust);
            let found = fit.motion;
            is_degenerate = fit.is_degenerate;
            let correction = found.shift - shift;
            if !has_position
                || correction.norm() > INS_TOLERANCE.0
                || found.yaw.abs() > INS_TOLERANCE.1
            {
                pose.translation.vector += correction.cast();
                pose.rotation = yaw(found.yaw.into()) * pose.rotation;
                facets
                    .iter_mut()
                    .for_each(|facet| *facet = facet.turned(&found.turn()));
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
            facets,
        });
        Step {
            pose,
            chain: self.chain,
            is_degenerate,
        }
    }
}

/// A level scan that has not been labeled, ready for matching.
pub struct Snapshot {
    pyramid: Pyramid,
    facets: Vec<Facet>,
}

impl Snapshot {
    pub fn of(scan: &Scan) -> Self {
        let mut pyramid = Pyramid::default();
        pyramid.build(&Workers::default(), scan, VOXEL_WIDTH, false);
        Self {
            facets: facets::find(&pyramid, |_| false),
            pyramid,
        }
    }

    /// The radians that the lidar has turned to the left, by the two scans alone.
    pub fn turn_since(&self, earlier: &Self) -> f64 {
        let target = Target {
            voxels: &self.pyramid.fine,
            rotation: Default::default(),
            facets: &self.facets,
        };
        align(&earlier.facets, &target, Point::zeros(), Trust::Nothing)
            .motion
            .yaw
            .into()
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
