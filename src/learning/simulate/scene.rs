//! A world to scan: terrain, and objects made of solids.

use super::dice::Dice;
use super::props::{people, vehicles};
use super::solid::{Solid, around, centered};
use super::terrain::{Ramp, Terrain};
use super::{BUILDING, PERSON, Placement, VEHICLE, Vec3};

/// Lengths are in meters and z is up. What is added by hand stands on the ground as it is by then.
#[derive(Clone)]
pub struct Scene {
    pub(super) terrain: Terrain,
    pub(super) objects: Vec<Object>,
    /// The range at which half of the ground's returns are lost.
    pub(super) ground_reach: f32,
}

/// Solids with one label, inside a bounding ball.
#[derive(Clone)]
pub(super) struct Object {
    pub label: u8,
    pub center: Vec3,
    pub radius: f32,
    pub solids: Vec<Solid>,
    /// In meters per second. It is where it was put at time 0.
    pub velocity: Vec3,
}

impl Scene {
    /// The ground plane z = 0.
    pub fn flat() -> Self {
        Self {
            terrain: Terrain::default(),
            objects: Vec::new(),
            ground_reach: f32::INFINITY,
        }
    }

    /// Makes the ground rise along x, from `from_x` on and for `length`. A scene has one ramp.
    pub fn ramp(mut self, from_x: f32, length: f32, degrees: f32) -> Self {
        self.terrain.ramp = Ramp {
            from_x,
            length,
            grade: degrees.to_radians().tan(),
        };
        self
    }

    /// Raises the ground by `height` farther than `distance` from the x axis, on both sides.
    pub fn curbs(mut self, distance: f32, height: f32) -> Self {
        self.terrain.road.half_width = distance;
        for verge in &mut self.terrain.verges {
            verge.curb(height);
        }
        self
    }

    /// A wall of a building. Its left face, looking from `from` to `to`, lies on that line, and it
    /// is 0.2 m thick.
    pub fn wall(mut self, from: [f32; 2], to: [f32; 2], height: f32) -> Self {
        let (x, y) = (to[0] - from[0], to[1] - from[1]);
        let wall = Solid::cuboid([0.0, x.hypot(y)], [-0.2, 0.0], [-1.0, height]);
        self.add(BUILDING, self.upright(from, y.atan2(x)), vec![wall]);
        self
    }

    /// A box with any label, its sides along the axes.
    pub fn block(mut self, at: [f32; 2], [x, y, z]: [f32; 3], label: u8) -> Self {
        let block = Solid::cuboid(centered(x), centered(y), [0.0, z]);
        self.add(label, self.upright(at, 0.0), vec![block]);
        self
    }

    /// Four walls and a ceiling about the origin, with these inner dimensions.
    pub fn room(mut self, [length, width, height]: [f32; 3]) -> Self {
        let ceiling = Solid::cuboid(centered(length), centered(width), around(height + 0.1, 0.2));
        self.add(BUILDING, self.upright([0.0; 2], 0.0), vec![ceiling]);
        let (x, y) = (length / 2.0, width / 2.0);
        let corners = [[x, y], [-x, y], [-x, -y], [x, -y], [x, y]];
        (corners.windows(2)).fold(self, |scene, ends| scene.wall(ends[0], ends[1], height))
    }

    /// A walking person.
    pub fn person(mut self, at: [f32; 2]) -> Self {
        let solids = people::walking(1.75, &mut Dice::new(0));
        self.add(PERSON, self.upright(at, 0.0), solids);
        self
    }

    /// A person who lies along the y axis.
    pub fn lying_person(mut self, at: [f32; 2]) -> Self {
        let solids = people::lying(1.75, &mut Dice::new(0));
        self.add(PERSON, self.resting(at, 90f32.to_radians()), solids);
        self
    }

    /// A car that points along the x axis.
    pub fn car(mut self, at: [f32; 2]) -> Self {
        let solids = vehicles::car(&mut Dice::new(0)).solids;
        self.add(VEHICLE, self.resting(at, 0.0), solids);
        self
    }

    /// Has what was added last glide on, at these meters per second, from its place at time 0.
    pub fn moving(mut self, [x, y]: [f32; 2]) -> Self {
        if let Some(object) = self.objects.last_mut() {
            object.velocity = Vec3::new(x, y, 0.0);
        }
        self
    }

    pub fn ground_height(&self, [x, y]: [f32; 2]) -> f32 {
        self.terrain.height(x, y)
    }

    /// Removes every object that comes within about `margin` of a point, to make room for a sensor.
    pub fn clear_around(&mut self, point: [f32; 3], margin: f32) {
        let is_near = |solid: &Solid| solid.is_near(&point.into(), margin);
        self.objects
            .retain(|object| !object.solids.iter().any(is_near));
    }

    /// On the ground and plumb.
    pub(super) fn upright(&self, at: [f32; 2], yaw: f32) -> Placement {
        let position = Vec3::new(at[0], at[1], self.ground_height(at));
        Placement::new(position, Vec3::z() * yaw)
    }

    /// On the ground and tilted with it.
    pub(super) fn resting(&self, [x, y]: [f32; 2], yaw: f32) -> Placement {
        let rise = |dx: f32, dy: f32| {
            self.ground_height([x + dx, y + dy]) - self.ground_height([x - dx, y - dy])
        };
        let tilt = Vec3::new(rise(0.0, 0.8), -rise(0.8, 0.0), 0.0).map(|r| (r / 1.6).atan());
        let mut placement = self.upright([x, y], yaw);
        placement.append_rotation_wrt_center_mut(&nalgebra::UnitQuaternion::new(tilt));
        placement
    }

    pub(super) fn add(&mut self, label: u8, placement: Placement, solids: Vec<Solid>) {
        let solids: Vec<_> = (solids.into_iter().map(|solid| solid.moved(&placement))).collect();
        let center = solids.iter().map(|solid| solid.center).sum::<Vec3>() / solids.len() as f32;
        let reach = |solid: &Solid| (solid.center - center).norm() + solid.half_size.norm();
        self.objects.push(Object {
            label,
            center,
            radius: solids.iter().map(reach).fold(0.0, f32::max),
            solids,
            velocity: Vec3::zeros(),
        });
    }
}
