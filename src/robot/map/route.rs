//! One frame for the poses of a whole drive, whichever source each comes from.

use crate::method::level::{Isometry, Vector};
use crate::robot::engine::Fix;
use crate::robot::odometry::{Known, MAX_GAP};
use crate::robot::stamp::{Stamp, seconds};

/// In meters. No frame on Earth reaches farther.
const FARTHEST: f64 = 2e7;

#[derive(Default)]
pub struct Route {
    /// The frame of the known poses. Until there is one, the route's frame is the first cloud's.
    world: Option<Known>,
    /// The chain of matched scans that is being followed, and what takes its poses onto the route.
    tie: Option<((Known, u64), Isometry)>,
    last: Option<(Stamp, Isometry)>,
    motion: Option<Motion>,
}

pub struct Placed {
    pub pose: Isometry,
    /// How the cloud's frame moves, by this pose and the one before.
    pub motion: Option<Motion>,
    /// Any earlier poses were in another frame: the INS has only now begun.
    pub is_first: bool,
}

impl Route {
    /// None for a scan that nothing ties to those before it.
    pub fn place(&mut self, fix: &Fix) -> Option<Placed> {
        if fix.pose.translation.vector.amax() > FARTHEST {
            return None;
        }
        let is_known = matches!(fix.frame.0, Known::Pose(_));
        if is_known && self.world.is_none() {
            *self = Self {
                world: Some(fix.frame.0.clone()),
                ..Self::default()
            };
        }
        let elapsed = self
            .last
            .map(|(stamp, _)| seconds(stamp, fix.stamp))
            .filter(|it| (1e-9..=MAX_GAP).contains(it));
        let pose = match (&self.tie, self.last) {
            _ if self.world.as_ref() == Some(&fix.frame.0) => fix.pose,
            (Some((chain, tie)), _) if *chain == fix.frame => tie * fix.pose,
            (_, last) => {
                // A new chain goes on where the last motion leads.
                let pose = match last {
                    Some((_, last)) => last * self.motion.unwrap_or_default().after(elapsed?),
                    None => Isometry::identity(),
                };
                self.tie = Some((fix.frame.clone(), pose * fix.pose.inverse()));
                pose
            }
        };
        self.tie.take_if(|(chain, _)| *chain != fix.frame);
        let last = self.last.replace((fix.stamp, pose));
        self.motion = last
            .zip(elapsed)
            .map(|((_, last), elapsed)| Motion::of(&last.inv_mul(&pose), elapsed));
        Some(Placed {
            pose,
            motion: self.motion,
            is_first: last.is_none(),
        })
    }

    /// The same, but none while poses are still awaited that would put the route into another frame.
    pub fn lasting_pose(&mut self, fix: &Fix) -> Option<Isometry> {
        let placed = self.place(fix)?;
        (self.world.is_some() || !fix.lacks_pose).then_some(placed.pose)
    }
}

/// Per second, in the moving frame.
#[derive(Clone, Copy, Default)]
pub struct Motion {
    velocity: Vector,
    spin: Vector,
}

impl Motion {
    fn of(step: &Isometry, seconds: f64) -> Self {
        Self {
            velocity: step.translation.vector / seconds,
            spin: step.rotation.scaled_axis() / seconds,
        }
    }

    /// Where it leads in a short time.
    pub fn after(&self, seconds: f64) -> Isometry {
        Isometry::new(self.velocity * seconds, self.spin * seconds)
    }
}
