//! From a cloud to a level scan, with whatever is known about its pose.

use super::notices::{Notices, Problem};
use super::{Status, UpSource};
use crate::method::extent;
use crate::method::level::{CAMBER, UpFinder, level, leveling};
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use crate::robot::deskew::deskew;
use crate::robot::locate::{Locator, Motion};
use crate::robot::odometry::{Known, Placement};
use crate::robot::settings::Settings;
use crate::robot::stamp::{Stamp, after, seconds};
use crate::robot::sweep::{PointTimes, Sweep};
use anyhow::Result;
use nalgebra::{Isometry3, UnitQuaternion, Vector3};

/// A wrong convention shows only while the vehicle leans, so distrust lasts this many seconds.
const DISTRUST: f64 = 2.0;

#[derive(Default)]
pub(super) struct Leveler {
    pub scan: Scan,
    pub placement: Placement,
    /// Takes the cloud's coordinates to the scan's.
    pub from_cloud: Isometry3<f64>,
    /// The sweep's own, if it has one.
    pub place: Option<Isometry3<f64>>,
    /// Turns the frame of the sweeps' own places z up.
    upright: Option<UnitQuaternion<f64>>,
    origin: Vector3<f64>,
    times: PointTimes,
    /// Once the times were looked for: whether they are of use, or why not.
    has_times: Option<Result<(), String>>,
    up: UpFinder,
    /// When the ground last contradicted the pose, and by how many degrees.
    contradiction: Option<(Stamp, f64)>,
}

impl Leveler {
    pub fn decode(
        &mut self,
        workers: &Workers,
        sweep: Sweep,
        settings: &Settings,
        with_intensity: bool,
    ) -> Result<()> {
        self.has_times = None;
        self.origin = sweep
            .points
            .decode_on(workers, &mut self.scan, with_intensity)?
            .into();
        if settings.body_min != settings.body_max {
            let [a, b] = [settings.body_min, settings.body_max]
                .map(|c| (Vector3::from(c) - self.origin).cast());
            mask(&mut self.scan, a.inf(&b).into(), a.sup(&b).into());
        }
        Ok(())
    }

    pub fn forget(&mut self) {
        (self.contradiction, self.upright) = (None, None);
    }

    /// The stamp of the scan's last point, up to which poses are needed.
    pub fn end(&mut self, sweep: Sweep, settings: &Settings) -> Stamp {
        let has_times = self.has_times.get_or_insert_with(|| {
            let (times, scan) = (&mut self.times, &self.scan);
            let found = match settings.deskew.then(|| times.read(sweep.points, scan)) {
                None => return Err("`deskew` is false".into()),
                Some(Err(_)) if settings.firing_order_times => {
                    let period = settings.scan_period as f32;
                    times.derive(sweep.points, scan, period, settings.stamped_at_start)
                }
                Some(read) => read,
            };
            found.map_err(|error| format!("{error:#}"))
        });
        after(
            sweep.header.stamp,
            if has_times.is_ok() {
                self.times.last.into()
            } else {
                0.0
            },
        )
    }

    /// Of the decoded sweep's points, if they are of use.
    #[cfg(feature = "cli")]
    pub fn times(&mut self, sweep: Sweep, settings: &Settings) -> Option<&PointTimes> {
        self.end(sweep, settings);
        matches!(self.has_times, Some(Ok(()))).then_some(&self.times)
    }

    /// Levels the decoded scan by its pose, or else by its ground.
    pub fn level(
        &mut self,
        workers: &Workers,
        sweep: Sweep,
        locator: &Locator,
        settings: &Settings,
        status: &mut Status,
        notices: &mut Notices,
    ) {
        let mounted_up = locator.mounted_up(sweep.header, settings);
        self.up.sample(workers, &self.scan);
        (status.pose_age, status.pose_convention, status.deskewed) = (None, None, false);
        let trusted = locator
            .locate(sweep.header, settings)
            .map_err(Problem::Unlocated)
            .and_then(|motion| {
                let end = self.end(sweep, settings);
                status.pose_convention = Some(motion.convention);
                status.pose_age = motion.newest().map(|newest| seconds(newest, end).max(0.0));
                self.check(&motion, end, &mounted_up)
                    .map(|()| (motion, end))
            });
        match trusted {
            Ok((motion, end)) => {
                status.up_source = if motion.is_from_tf {
                    UpSource::Tf
                } else {
                    UpSource::Ins
                };
                let is_moving = settings.deskew && motion.newest().is_some();
                match &self.has_times {
                    Some(Ok(())) => status.deskewed = is_moving,
                    Some(Err(why)) if is_moving && !self.scan.is_empty() => {
                        notices.raise(Problem::NoPointTimes(why.clone()))
                    }
                    _ => {}
                }
                if motion.is_in_degrees {
                    notices.raise(Problem::PositionInDegrees);
                }
                self.level_by_pose(&motion, sweep.header.stamp, end, status.deskewed);
            }
            Err(problem) => {
                notices.raise(problem);
                status.up_source = self.level_by_ground(sweep.header.stamp, &mounted_up);
            }
        }
        status.up = self
            .from_cloud
            .inverse_transform_vector(&Vector3::z())
            .into();
        self.place = sweep.place.copied();
        if let Some(place) = sweep.place {
            let pose = place * self.from_cloud.inverse();
            let upright = self
                .upright
                .get_or_insert_with(|| leveling(&(pose * Vector3::z())));
            self.placement.pose = *upright * pose;
            self.placement.known = Known::Pose("map".into());
        }
    }

    fn check(
        &mut self,
        motion: &Motion,
        end: Stamp,
        mounted_up: &Vector3<f64>,
    ) -> Result<(), Problem> {
        if let Some(newest) = motion.newest().filter(|_| !motion.covers(end)) {
            return Err(Problem::NoPoseAtStamp(end, newest));
        }
        let now = self
            .up
            .contradiction(&motion.claim(end), mounted_up)
            .map(|degrees| (end, degrees));
        let is_recent = |&(when, _): &(Stamp, f64)| (0.0..DISTRUST).contains(&seconds(when, end));
        self.contradiction = now.or(self.contradiction).filter(is_recent);
        self.contradiction
            .map_or(Ok(()), |(_, degrees)| Err(Problem::AgainstGround(degrees)))
    }

    fn level_by_pose(&mut self, motion: &Motion, stamp: Stamp, end: Stamp, has_times: bool) {
        let pose = motion.at(end);
        let up = pose.inverse_transform_vector(&Vector3::z());
        self.from_cloud = centered(leveling(&up), motion.vehicle.unwrap_or(self.origin));
        let placed = pose * self.from_cloud.inverse();
        let to_cloud = Isometry3::from(self.origin);
        if has_times {
            let transform = |offset| placed.inv_mul(&motion.at(after(stamp, offset))) * to_cloud;
            deskew(&mut self.scan, &self.times, transform);
        } else {
            level(&mut self.scan, &(self.from_cloud * to_cloud));
        }
        let known = motion.world.clone().map_or(Known::Attitude, Known::Pose);
        self.placement = Placement {
            stamp,
            pose: placed,
            known,
            epoch: motion.epoch(),
        };
    }

    fn level_by_ground(&mut self, stamp: Stamp, mounted_up: &Vector3<f64>) -> UpSource {
        // A survey of a hillside is level already.
        let is_up = |up: &Vector3<f64>| {
            up.angle(mounted_up).to_degrees() < CAMBER
                || !extent::is_wide(&self.scan)
                || self.up.is_borne_out(up, mounted_up)
        };
        let found = self.up.estimate(mounted_up).filter(is_up);
        let up = found.unwrap_or(*mounted_up);
        let is_near = |axis: &Vector3<f64>| axis.angle(&up).to_degrees() < CAMBER;
        let mounts = [*mounted_up, Vector3::x(), Vector3::y(), Vector3::z()];
        let rotation = leveling(
            &mounts
                .into_iter()
                .flat_map(|axis| [axis, -axis])
                .find(is_near)
                .unwrap_or(up),
        );
        level(&mut self.scan, &centered(rotation, Vector3::zeros()));
        self.from_cloud = centered(rotation, self.origin);
        // Scan matching holds roll and pitch, so it needs the tilt that was left in.
        let pose = centered(leveling(&(rotation * up)), Vector3::zeros());
        self.placement = Placement {
            stamp,
            pose,
            known: Known::Tilt,
            epoch: 0,
        };
        if found.is_some() {
            UpSource::Scan
        } else {
            UpSource::Assumed
        }
    }
}

/// Moves `center` to zero and then rotates.
fn centered(rotation: UnitQuaternion<f64>, center: Vector3<f64>) -> Isometry3<f64> {
    rotation * Isometry3::from(-center)
}

/// Makes misses of the points inside a box.
fn mask(scan: &mut Scan, low: [f32; 3], high: [f32; 3]) {
    let within = |value: f32, axis: usize| (value >= low[axis]) & (value <= high[axis]);
    for ((x, y), z) in scan.x.iter_mut().zip(&mut scan.y).zip(&mut scan.z) {
        let is_inside = within(*x, 0) & within(*y, 1) & within(*z, 2);
        [*x, *y, *z] = [*x, *y, *z].map(|value| if is_inside { f32::NAN } else { value });
    }
}
