//! Where the robot can drive: a height map that rolls with it and remembers what it has seen.
//!
//! Each scan is laid on the map at the height where its ground fits ([`drift`]), and sorted into
//! [`rays`] by direction. The [`profile`] of each bearing tells where the ground runs on between
//! returns, and where it falls away into [`pits`]. The [`cells`] keep the heights of ground and obstacles that
//! the scan [`marks`] in them, and are blocked by those and by [`steps`].

mod cells;
mod drift;
mod ends;
mod heights;
mod marks;
mod pits;
mod profile;
mod rays;
mod roles;
mod roll;
mod runs;
mod steps;

use super::settings::Settings;
use crate::method::classes::Classes;
use crate::method::level::{Isometry, Vector};
use crate::method::scan::Scan;
use crate::method::simd;
use cells::Cells;
use drift::Drift;
use fearless_simd::dispatch;
use profile::Profile;
use rays::Rays;
use roles::Roles;

/// A square of cells, as `nav_msgs/OccupancyGrid` has them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grid {
    /// The side of a cell, in meters.
    pub resolution: f64,
    /// The number of cells along each side.
    pub side: usize,
    /// The pose of the outer corner of the first cell, at the height of the ground under the lidar.
    pub origin: super::pose::Matrix,
    /// Row after row, each along x: [`FREE`](Self::FREE), [`BLOCKED`](Self::BLOCKED) or [`UNKNOWN`](Self::UNKNOWN).
    pub cells: Vec<i8>,
}

impl Grid {
    pub const FREE: i8 = 0;
    pub const BLOCKED: i8 = 100;
    pub const UNKNOWN: i8 = -1;

    /// The cell under a point in the grid's frame; unknown outside of it.
    pub fn at(&self, point: [f64; 3]) -> i8 {
        let index = |axis: usize| {
            let along = |row: usize| self.origin[row][axis] * (point[row] - self.origin[row][3]);
            let cells = (0..3).map(along).sum::<f64>() / self.resolution;
            (0.0..self.side as f64)
                .contains(&cells)
                .then_some(cells as usize)
        };
        (index(0).zip(index(1))).map_or(Self::UNKNOWN, |(x, y)| self.cells[y * self.side + x])
    }
}

/// What the robot can do, in meters.
#[derive(Clone, Copy)]
struct Limits {
    height: f32,
    step: f32,
    /// Rise per meter.
    grade: f32,
}

impl Limits {
    /// What is no higher than this above the ground is not in the way, whatever its label.
    fn slack(&self) -> f32 {
        0.7 * self.step
    }

    /// The most that two places this far apart may differ in height.
    fn rise(&self, run: f32) -> f32 {
        self.step.max(run * self.grade)
    }
}

pub struct HeightMap {
    limits: Limits,
    cells: Cells,
    drift: Drift,
    rays: Rays,
    profile: Profile,
    /// The ground's height under the lidar, in the poses' frame.
    floor: f64,
}

impl HeightMap {
    pub fn new(settings: &Settings) -> Self {
        let limits = Limits {
            height: settings.robot_height as f32,
            step: settings.max_step as f32,
            grade: settings.max_slope.to_radians().tan() as f32,
        };
        let cells = Cells::new(settings.grid_side(), settings.grid_resolution, limits);
        Self {
            limits,
            profile: Profile::new(&cells),
            cells,
            drift: Drift::default(),
            rays: Rays::default(),
            floor: 0.0,
        }
    }

    /// Adds a scan. `pose` takes it into a frame whose z is up.
    pub fn add(&mut self, scan: &Scan, labels: &[u8], classes: &Classes, pose: &Isometry) {
        let roles = Roles::of(classes);
        let Self {
            limits,
            cells,
            rays,
            profile,
            drift,
            ..
        } = self;
        let lidar = cells.center_on(&(pose.translation.vector + Vector::z() * drift.offset));
        let is_ground = |point: &usize| classes.is_ground(labels[*point]);
        let seat = drift.seat(cells, scan, is_ground, &pose.rotation, lidar);
        self.floor = pose.translation.z - f64::from(seat.clearance);
        dispatch!(simd::level(), simd => {
            rays.trace(simd, (scan, labels, &roles), &seat, cells, profile);
            profile.survey(simd, rays, cells, limits, seat.floor());
            cells.update(simd, rays, profile);
        });
    }

    /// `to_frame` takes the poses' frame into the one that is wanted.
    pub fn grid(&self, to_frame: &Isometry) -> Grid {
        let [x, y] = self.cells.corner();
        Grid {
            resolution: self.cells.resolution,
            side: self.cells.side,
            origin: super::pose::to_matrix(&(to_frame * Isometry::translation(x, y, self.floor))),
            cells: self.cells.values.clone(),
        }
    }
}
