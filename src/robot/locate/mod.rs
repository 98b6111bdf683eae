//! Where the lidar was during a scan, by the INS or by tf.

mod frames;
mod ins;
mod track;

use crate::method::level::{Claim, Isometry, Rotation, Vector, rotation};
use crate::robot::pose::{Convention, Pose, Transform, frame_name};
use crate::robot::settings::Settings;
use crate::robot::stamp::{Header, Stamp, seconds};
use anyhow::Result;
use frames::Frames;
use ins::Ins;
use std::f64::consts::{FRAC_PI_2, PI};
use track::{Link, Path};

const BASE_FRAME: &str = "base_link";
/// No vehicle accelerates for a second so hard that gravity seems to lean by 40°.
const MAX_GRAVITY_LEAN: f64 = 40.0 * PI / 180.0;

/// Why there is no pose for a scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unlocated {
    NoPose,
    Refused(String),
    NoTransform {
        from: String,
        to: String,
    },
    /// The orientation and the accelerometer of one IMU disagree by this many degrees.
    AgainstGravity(u32),
}

/// The pose of a cloud's frame in a frame whose z is up, around the time of the scan.
pub struct Motion<'a> {
    path: Path<'a>,
    /// The part of the path from the INS to the lidar.
    mount: Path<'a>,
    is_unset: bool,
    pub is_from_tf: bool,
    /// How it is read. `Auto` is ENU for want of any sign.
    pub convention: Convention,
    /// The frame that positions are in; `None` where only the attitude is known.
    pub world: Option<String>,
    pub is_in_degrees: bool,
    /// Where the vehicle is in a cloud that its driver moved to the fixed frame already.
    pub vehicle: Option<Vector>,
}

impl Motion<'_> {
    pub fn at(&self, stamp: Stamp) -> Isometry {
        let pose = self.path.at(stamp);
        if self.is_in_degrees {
            rotation(pose.rotation)
        } else {
            pose
        }
    }

    /// The stamp of the newest pose; `None` if the cloud's frame does not move.
    pub fn newest(&self) -> Option<Stamp> {
        self.path.newest()
    }

    pub fn covers(&self, stamp: Stamp) -> bool {
        self.path.covers(stamp)
    }

    /// Changes whenever the pose jumps.
    pub fn epoch(&self) -> u64 {
        self.path.epoch()
    }

    pub fn claim(&self, stamp: Stamp) -> Claim {
        let up = self.at(stamp).inverse_transform_vector(&Vector::z());
        let mount = self.mount.at(stamp);
        let on_body = mount * up;
        let mirrored = Vector::new(-on_body.x, on_body.y, on_body.z);
        Claim {
            up,
            mirrored: mount.inverse_transform_vector(&mirrored),
            is_unset: self.is_unset,
        }
    }
}

/// What the INS and tf have said lately.
#[derive(Default)]
pub struct Locator {
    ins: Ins,
    frames: Frames,
}

impl Locator {
    pub fn push_pose(&mut self, pose: &Pose) {
        self.ins.push(pose);
    }

    pub fn push_transform(&mut self, transform: &Transform, is_static: bool) -> Result<()> {
        self.frames.push(transform, is_static)
    }

    /// Reads the INS so from now on, unless the settings or its frames say otherwise.
    pub fn settle(&mut self, convention: Convention) {
        self.ins.convention = Some(convention);
    }

    /// Forgets every stream of poses that has got past `stamp`.
    pub fn forget_after(&mut self, stamp: Stamp) {
        for track in self.frames.tracks().chain([&mut self.ins.track]) {
            if track.newest().is_some_and(|(newest, _)| newest > stamp) {
                track.clear();
            }
        }
    }

    /// The robot's own up in the cloud's frame, or `lidar_up` where tf does not say.
    pub fn mounted_up(&self, header: &Header, settings: &Settings) -> Vector {
        let mount = self
            .frames
            .mount(BASE_FRAME, frame_name(&header.frame_id), header.stamp);
        mount.map_or(Vector::from(settings.lidar_up).normalize(), |mount| {
            mount
                .at(header.stamp)
                .inverse_transform_vector(&Vector::z())
        })
    }

    pub fn locate(&self, header: &Header, settings: &Settings) -> Result<Motion<'_>, Unlocated> {
        let (lidar, fixed) = (
            frame_name(&header.frame_id),
            frame_name(&settings.fixed_frame),
        );
        let is_heard = |(newest, _)| (-1.0..20.0).contains(&seconds(header.stamp, newest));
        if fixed.is_empty() || self.ins.track.newest().is_some_and(is_heard) {
            return self.by_ins(lidar, header.stamp, settings);
        }
        let is_ned = Convention::Auto.is_ned(&[fixed]);
        let mut path = upright(is_ned);
        path.append(
            &self
                .frames
                .motion(fixed, lidar, header.stamp)
                .ok_or_else(|| missing(fixed, lidar))?,
        );
        let vehicle = (fixed == lidar).then(|| self.frames.motion(fixed, BASE_FRAME, header.stamp));
        Ok(Motion {
            path,
            mount: self
                .frames
                .mount(BASE_FRAME, lidar, header.stamp)
                .unwrap_or_default(),
            is_unset: false,
            is_from_tf: true,
            convention: if is_ned {
                Convention::Ned
            } else {
                Convention::Enu
            },
            world: Some(world_name(fixed, is_ned)),
            is_in_degrees: false,
            vehicle: vehicle
                .flatten()
                .map(|path| path.at(header.stamp).translation.vector),
        })
    }

    fn by_ins(
        &self,
        lidar: &str,
        stamp: Stamp,
        settings: &Settings,
    ) -> Result<Motion<'_>, Unlocated> {
        let ins = &self.ins;
        let mut poses = Path::default();
        let link = ins.track.link(stamp);
        poses.push(link.unwrap_or(Link::Fixed(Isometry::identity())), false);
        match &ins.refusal {
            Some(why) if link.is_none() || !poses.covers(stamp) => {
                return Err(Unlocated::Refused(why.clone()));
            }
            None if link.is_none() => return Err(Unlocated::NoPose),
            _ => {}
        }
        let world = ins.world.as_deref().unwrap_or_default();
        let named = [
            settings.ins_frame.as_str(),
            ins.body.as_deref().unwrap_or_default(),
        ];
        let body = named
            .into_iter()
            .map(frame_name)
            .find(|name| !name.is_empty());
        let convention = match settings.pose_convention {
            Convention::Auto if Convention::Auto.is_ned(&[world, named[1]]) => Convention::Ned,
            Convention::Auto if ins.tangent.is_some() => Convention::Enu,
            Convention::Auto => ins.convention.unwrap_or(Convention::Auto),
            given => given,
        };
        let is_ned = convention == Convention::Ned;
        let is_world_ned = is_ned && ins.tangent.is_none();
        let mut path = upright(is_world_ned);
        if let Some(gravity) = ins.gravity {
            let lean = (path.at(stamp) * gravity).angle(&Vector::z());
            if lean > MAX_GRAVITY_LEAN {
                return Err(Unlocated::AgainstGravity(lean.to_degrees() as u32));
            }
        }

        let is_moved =
            !lidar.is_empty() && lidar == world && body != Some(lidar) && ins.tangent.is_none();
        let mut mount = Path::default();
        if !is_moved {
            path.append(&poses);
            mount = self.mount(body, lidar, stamp, is_ned)?;
            path.append(&mount);
        }
        let has_position = ins.world.is_some() && !ins.is_in_degrees;
        Ok(Motion {
            path,
            mount,
            is_unset: !ins.has_turned,
            is_from_tf: false,
            convention,
            world: has_position.then(|| world_name(world, is_world_ned || ins.tangent.is_some())),
            is_in_degrees: ins.is_in_degrees,
            vehicle: is_moved.then(|| poses.at(stamp).translation.vector),
        })
    }

    /// The lidar's pose in the axes that the INS reports.
    fn mount(
        &self,
        body: Option<&str>,
        lidar: &str,
        stamp: Stamp,
        is_ned: bool,
    ) -> Result<Path<'_>, Unlocated> {
        let candidates = match body {
            Some(body) => [Some(body), body.strip_suffix("_ned")],
            // Two messages that name no frame at all are taken to mean the same.
            None => [
                Some(BASE_FRAME),
                self.frames.static_root(lidar).or(Some("")),
            ],
        };
        let lookup = |name| Some((name, self.frames.mount(name, lidar, stamp)?));
        let found = candidates.into_iter().flatten().find_map(lookup);
        let (name, mount) = found.ok_or_else(|| missing(body.unwrap_or(BASE_FRAME), lidar))?;
        let mut path = Path::default();
        // Frames in tf are forward, left, up unless their name says otherwise.
        if is_ned && !name.ends_with("_ned") && !name.ends_with("_frd") {
            path.push(
                Link::Fixed(rotation(Rotation::from_euler_angles(PI, 0.0, 0.0))),
                false,
            );
        }
        path.append(&mount);
        Ok(path)
    }
}

/// The start of a path from a fixed frame, which turns it z up.
fn upright(is_ned: bool) -> Path<'static> {
    let mut path = Path::default();
    if is_ned {
        path.push(
            Link::Fixed(rotation(Rotation::from_euler_angles(PI, 0.0, FRAC_PI_2))),
            false,
        );
    }
    path
}

/// A frame whose axes were turned must not go by its old name.
fn world_name(frame: &str, is_turned: bool) -> String {
    if is_turned {
        format!("{frame}_enu")
    } else {
        frame.into()
    }
}

fn missing(from: &str, to: &str) -> Unlocated {
    Unlocated::NoTransform {
        from: from.into(),
        to: to.into(),
    }
}
