//! The map's points, and what the scans have said of them.
//!
//! Each voxel keeps the first point that fell into it. A cell is a cube of a few voxels, about as
//! wide as the labeler's own: its points share their class, except in being ground or not.

use super::View;
use super::index::{Index, NO_CELL};
use super::probes::Probes;
use super::sight::Sight;
use super::spots::{Lattice, SPLIT, STEPS, Spot};
use super::votes::Votes;
use crate::method::classes::Classes;
use crate::method::level::{Isometry, Vector, level};
use crate::method::simd::{self, LANES};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rustc_hash::FxHashSet;

/// This many points go through each step together.
const BATCH: usize = 2048;

pub struct MapPoint {
    pub place: [f64; 3],
    pub intensity: f32,
    pub label: u8,
    pub confidence: f32,
    pub has_moved: bool,
}

struct Point {
    cell: u32,
    steps: [u16; 3],
    voxel: u8,
    intensity: f32,
}

struct Cell {
    key: [i32; 3],
    /// A bit for each voxel that has its point.
    taken: u64,
    /// The track that most of the obstacles were of, or 0, and by how many it leads.
    owner: u32,
    lead: u32,
    sight: Sight,
    /// For each voxel, by how many points ground leads.
    groundness: [i8; SPLIT * SPLIT * SPLIT],
}

pub struct Cells {
    noise: Option<u8>,
    lattice: Lattice,
    index: Index,
    cells: Vec<Cell>,
    votes: Votes,
    points: Vec<Point>,
    probes: Probes,
    movers: FxHashSet<u32>,
    scans: u32,
    /// Whether any scan had.
    pub has_intensity: bool,
}

impl Cells {
    pub fn new(classes: &Classes, voxel: f64) -> Self {
        Self {
            votes: Votes::new(classes),
            noise: classes.noise(),
            lattice: Lattice::new(voxel),
            index: Index::default(),
            cells: Vec::new(),
            points: Vec::new(),
            probes: Probes::default(),
            movers: FxHashSet::default(),
            scans: 0,
            has_intensity: false,
        }
    }

    pub fn size(&self) -> usize {
        self.points.len()
    }

    /// About how many meters the points reach from the origin along any axis.
    pub fn extent(&self) -> f64 {
        let keys = self.cells.iter().flat_map(|cell| cell.key);
        f64::from(keys.map(i32::unsigned_abs).max().unwrap_or(0)) * self.lattice.width()
    }

    /// Leaves the view's scan in the map's axes.
    pub(super) fn add(&mut self, view: &mut View) {
        let (pose, width) = (view.pose * view.to_level.inverse(), self.lattice.width());
        self.scans += 1;
        self.has_intensity |= !view.intensity.is_empty();
        for owner in &view.owners {
            // The latest word on a track holds for all that it has left in the map.
            match owner.has_moved {
                true => self.movers.insert(owner.serial),
                false => self.movers.remove(&owner.serial),
            };
        }
        self.probes.look(&view.scan);
        // Counted from a cell by the lidar, 32-bit floats are exact enough anywhere.
        let origin = (pose.translation.vector / width).map(f64::floor);
        level(&mut view.scan, &(Isometry::from(-origin * width) * pose));
        dispatch!(simd::level(), simd => self.insert(simd, view, origin));

        let (cells, scan) = (&mut self.cells, self.scans);
        // Rays pass through the windows of a car that is plainly still there.
        let classed = view.owners.iter().filter(|owner| owner.has_class);
        let present: FxHashSet<u32> = classed.map(|owner| owner.serial).collect();
        self.probes.passed(&pose, |cell, range| {
            let Cell { sight, owner, .. } = &mut cells[cell as usize];
            if !present.contains(owner) {
                sight.pass(scan, range);
            }
        });
    }

    #[inline(always)]
    fn insert<S: Simd>(&mut self, simd: S, view: &View, origin: Vector) {
        let (mut spots, mut cells) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
        for first in (0..view.scan.len()).step_by(BATCH) {
            spots.clear();
            for first in (first..view.scan.len().min(first + BATCH)).step_by(LANES) {
                self.lattice.locate(
                    simd,
                    (view, first),
                    origin,
                    self.noise,
                    &mut self.index,
                    &mut spots,
                );
            }
            // Most of the map is far from the cache. In loops as short as these, many fetches overlap.
            cells.clear();
            cells.extend(spots.iter().map(|spot| self.index.entries[spot.entry]));
            let known = spots.iter().zip(&cells).filter_map(|(spot, &cell)| {
                Some((spot, cell as usize, self.cells.get(cell as usize)?))
            });
            let touch = |(spot, number, cell): (&Spot, usize, &Cell)| {
                cell.taken as u32
                    ^ cell.groundness[usize::from(spot.voxel) % 64] as u32
                    ^ self.votes.touch(number, view.label[spot.point as usize])
            };
            std::hint::black_box(known.map(touch).fold(0, |all, word| all ^ word));

            for (spot, &cell) in spots.iter().zip(&cells) {
                let cell = if cell == NO_CELL {
                    self.create(view, spot, origin)
                } else {
                    cell
                };
                self.count(view, spot, cell, origin);
            }
        }
    }

    /// Makes a spot's cell, unless an earlier point of its batch has.
    #[inline(always)]
    fn create(&mut self, view: &View, spot: &Spot, origin: Vector) -> u32 {
        if self.index.entries[spot.entry] == NO_CELL {
            let (point, per_meter) = (
                view.scan.point(spot.point as usize),
                self.lattice.width().recip() as f32,
            );
            self.index.entries[spot.entry] = self.cells.len() as u32;
            self.votes.add_cell();
            self.cells.push(Cell {
                key: [0, 1, 2]
                    .map(|axis| (point[axis] * per_meter).floor() as i32 + origin[axis] as i32),
                taken: 0,
                owner: 0,
                lead: 0,
                sight: Sight::default(),
                groundness: [0; _],
            });
        }
        self.index.entries[spot.entry]
    }

    /// Tells a cell of one point.
    #[inline(always)]
    fn count(&mut self, view: &View, spot: &Spot, number: u32, origin: Vector) {
        let (point, voxel, width) = (
            spot.point as usize,
            usize::from(spot.voxel) % 64,
            self.lattice.width(),
        );
        let (cell, label) = (&mut self.cells[number as usize], view.label[point]);
        if cell.taken >> voxel & 1 == 0 {
            cell.taken |= 1 << voxel;
            let intensity = view.intensity.get(point).copied().unwrap_or(0.0);
            self.points.push(Point {
                cell: number,
                steps: spot.steps,
                voxel: spot.voxel,
                intensity,
            });
        }
        let is_ground = self.votes.is_ground(label);
        // When in doubt, it is an obstacle.
        cell.groundness[voxel] =
            cell.groundness[voxel].saturating_add(if is_ground { 1 } else { -2 });
        let owner = view
            .owners
            .get(view.thing[point] as usize)
            .copied()
            .unwrap_or_default();
        (self.votes).add(
            number as usize,
            label,
            view.confidence[point],
            (owner.has_class | owner.is_whole) & !is_ground,
        );
        if is_ground {
            return;
        }
        // Boyer and Moore's majority vote.
        cell.owner = if cell.lead == 0 {
            owner.serial
        } else {
            cell.owner
        };
        cell.lead = cell
            .lead
            .saturating_add_signed(if cell.owner == owner.serial { 1 } else { -1 });
        if !cell.sight.is_of(self.scans) {
            let place = Vector::from(view.scan.point(point).map(f64::from));
            if cell.sight.is_new() {
                self.probes.add(origin * width + place, number);
            }
            cell.sight.meet(self.scans, place.norm() as f32);
        }
    }

    /// Every point, moved or not.
    pub fn points(&self) -> impl Iterator<Item = MapPoint> {
        let width = self.lattice.width();
        let verdict = |(index, cell): (usize, &Cell)| {
            let [x, y, z] = cell.key;
            let keys = (x - 1..=x + 1).flat_map(|x| {
                (y - 1..=y + 1).flat_map(move |y| (z - 1..=z + 1).map(move |z| [x, y, z]))
            });
            let around = keys.filter_map(|key| self.index.get(key));
            let has_moved = cell.sight.has_left() || self.movers.contains(&cell.owner);
            (
                [
                    self.votes.of_obstacles(index, around),
                    self.votes.of_ground(index),
                ],
                has_moved,
            )
        };
        let verdicts: Vec<_> = self.cells.iter().enumerate().map(verdict).collect();
        self.points.iter().map(move |point| {
            let (cell, (best, has_moved)) = (
                &self.cells[point.cell as usize],
                verdicts[point.cell as usize],
            );
            let is_ground = cell.groundness[usize::from(point.voxel)] > 0;
            let (label, confidence) = best[usize::from(is_ground)];
            let along = |axis: usize| {
                f64::from(cell.key[axis]) + f64::from((f32::from(point.steps[axis]) + 0.5) / STEPS)
            };
            MapPoint {
                place: [0, 1, 2].map(|axis| along(axis) * width),
                intensity: point.intensity,
                label,
                confidence,
                has_moved: has_moved && !is_ground,
            }
        })
    }
}
