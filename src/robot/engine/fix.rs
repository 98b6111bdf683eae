//! What a map needs to know of the latest sweep.

use super::{Engine, UpSource};
use crate::method::level::Isometry;
use crate::robot::objects::Owner;
use crate::robot::odometry::Known;
use crate::robot::stamp::Stamp;
use crate::robot::sweep::{PointTimes, Sweep};

/// Where a pose came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PoseSource {
    /// The sweep's own `place`.
    Given,
    Ins,
    Tf,
    Matching,
}

/// Where a sweep was taken.
pub struct Fix {
    pub stamp: Stamp,
    /// Of the cloud's frame.
    pub pose: Isometry,
    pub source: PoseSource,
    /// Poses of different frames have nothing to do with each other.
    pub frame: (Known, u64),
    /// It has no pose, although the settings name a source of them.
    pub lacks_pose: bool,
    /// Takes the cloud's coordinates to the level scan's.
    pub to_level: Isometry,
}

impl Engine {
    pub fn fix(&mut self) -> Fix {
        let (anchor, leveler, settings) = (self.anchor(), &self.leveler, &self.settings);
        let is_located = matches!(self.status.up_source, UpSource::Ins | UpSource::Tf);
        Fix {
            stamp: leveler.placement.stamp,
            pose: leveler.place.unwrap_or(anchor.pose * leveler.from_cloud),
            source: match (&anchor.frame.0, self.status.up_source) {
                _ if leveler.place.is_some() => PoseSource::Given,
                (Known::Pose(_), UpSource::Tf) => PoseSource::Tf,
                (Known::Pose(_), _) => PoseSource::Ins,
                _ => PoseSource::Matching,
            },
            frame: anchor.frame,
            lacks_pose: !(is_located
                || settings.pose_topic.is_empty() && settings.fixed_frame.is_empty()),
            to_level: leveler.from_cloud,
        }
    }

    /// Of the latest sweep's points, if it has any.
    pub fn point_times(&mut self, sweep: Sweep) -> Option<&PointTimes> {
        self.leveler.times(sweep, &self.settings)
    }

    /// For each of its [things](crate::method::passes::Labels::things).
    pub fn owners(&mut self) -> &[Owner] {
        &self.track().owners
    }
}
