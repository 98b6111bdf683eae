//! The map's points, and what the scans have said of them.
//!
//! Each voxel keeps the first point that fell into it. A cell is a cube of a few voxels, about as
//! wide as the labeler's own: its points share their class, except in being ground or not.

use super::View;
use super::probes::Probes;
use super::votes::Votes;
use crate::method::classes::Classes;
use crate::method::level::{Isometry, Vector, level};
use crate::method::simd;
use fearless_simd::dispatch;
use rustc_hash::{FxHashMap, FxHashSet};

/// In meters: how wide a cell should be, and beyond which range a point is a stray.
const CELL_WIDTH: f64 = 0.4;
const MAX_RANGE: f32 = 2000.0;
/// The most voxels along a cell's edge.
const SPLIT: usize = 4;
/// A place within a cell is kept in this many steps.
const STEPS: f32 = 65536.0;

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

/// How a cell's obstacles were seen, and seen through.
#[derive(Clone, Copy, Default)]
struct Sight {
    /// The number of the last scan that met them, from 1, and how many have.
    last: u32,
    hits: u8,
    /// The scans since then whose rays passed through.
    passes: u8,
    /// The least range at which they were met, in meters.
    nearest: u8,
}

impl Sight {
    /// What has stood for long must be gone for longer.
    fn has_left(self) -> bool {
        self.passes >= 2 + self.hits.min(30) / 2
    }
}

pub struct Cells {
    classes: Classes,
    voxel: f64,
    /// Voxels along a cell's edge.
    split: usize,
    index: FxHashMap<[i32; 3], u32>,
    cells: Vec<Cell>,
    votes: Votes,
    points: Vec<Point>,
    probes: Probes,
    movers: FxHashSet<u32>,
    scans: u32,
    pub has_intensity: bool,
}

impl Cells {
    pub fn new(classes: Classes, voxel: f64) -> Self {
        Self {
            votes: Votes::new(&classes),
            classes,
            voxel,
            split: ((CELL_WIDTH / voxel).round() as usize).clamp(1, SPLIT),
            index: FxHashMap::default(),
            cells: Vec::new(),
            points: Vec::new(),
            probes: Probes::default(),
            movers: FxHashSet::default(),
            scans: 0,
            has_intensity: false,
        }
    }

    pub fn emptied(&self) -> Self {
        Self::new(self.classes.clone(), self.voxel)
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn extent(&self) -> f64 {
        let keys = self.cells.iter().flat_map(|cell| cell.key);
        f64::from(keys.map(i32::unsigned_abs).max().unwrap_or(0)) * self.width()
    }

    fn width(&self) -> f64 {
        self.voxel * self.split as f64
    }

    /// Leaves the view's scan in the map's axes.
    pub fn add(&mut self, view: &mut View) {
        let (pose, width) = (view.pose * view.to_level.inverse(), self.width());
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
        dispatch!(simd::level(), _ => self.insert(view, origin));

        let (cells, scan) = (&mut self.cells, self.scans);
        // Rays pass through the windows of a car that is plainly still there.
        let classed = view.owners.iter().filter(|owner| owner.has_class);
        let present: FxHashSet<u32> = classed.map(|owner| owner.serial).collect();
        self.probes.passed(&pose, |cell, range| {
            let Cell { sight, owner, .. } = &mut cells[cell as usize];
            // From much farther than it was ever seen, rays may just miss a thin thing.
            let is_telling = sight.last != scan
                && range < 1.5 * f32::from(sight.nearest) + 5.0
                && !present.contains(owner);
            sight.passes = sight.passes.saturating_add(is_telling.into());
        });
    }

    #[inline(always)]
    fn insert(&mut self, view: &View, origin: Vector) {
        let (width, split) = (self.width(), self.split as f32);
        let (noise, per_meter, first) = (
            self.classes.noise(),
            width.recip() as f32,
            origin.map(|it| it as i32),
        );
        let mut last = ([f32::NAN; 3], 0);
        let facts = view.label.iter().zip(&view.confidence).zip(&view.thing);
        for (index, (point, ((&label, &confidence), &thing))) in
            view.scan.points().zip(facts).enumerate()
        {
            let [x, y, z] = point;
            if Some(label) == noise || !(x.abs() + y.abs() + z.abs()).lt(&MAX_RANGE) {
                continue;
            }
            let place = point.map(|meters| meters * per_meter);
            let corner = place.map(f32::floor);
            if corner != last.0 {
                last = (
                    corner,
                    self.find([0, 1, 2].map(|axis| first[axis] + corner[axis] as i32)),
                );
            }
            let within = [0, 1, 2].map(|axis| (place[axis] - corner[axis]).min(1.0 - 1.0 / STEPS));
            let voxel = within.iter().fold(0, |voxel, part| {
                voxel * SPLIT + (part * split) as u8 as usize
            }) % 64;
            let (cell, is_ground) = (&mut self.cells[last.1], self.votes.is_ground(label));
            if cell.taken >> voxel & 1 == 0 {
                cell.taken |= 1 << voxel;
                self.points.push(Point {
                    cell: last.1 as u32,
                    steps: within.map(|part| (part * STEPS) as u16),
                    voxel: voxel as u8,
                    intensity: view.intensity.get(index).copied().unwrap_or(0.0),
                });
            }
            // When in doubt, it is an obstacle.
            cell.groundness[voxel] =
                cell.groundness[voxel].saturating_add(if is_ground { 1 } else { -2 });
            let owner = view.owners.get(thing as usize).copied().unwrap_or_default();
            self.votes
                .add(last.1, label, confidence, owner.has_class & !is_ground);
            if !is_ground {
                let owner = owner.serial;
                // Boyer and Moore's majority vote.
                cell.owner = if cell.lead == 0 { owner } else { cell.owner };
                cell.lead =
                    cell.lead
                        .saturating_add_signed(if cell.owner == owner { 1 } else { -1 });
                if cell.sight.last != self.scans {
                    let (Sight { hits, nearest, .. }, range) =
                        (cell.sight, (x * x + y * y + z * z).sqrt() as u8);
                    if hits == 0 {
                        self.probes.add(
                            origin * width + Vector::new(x.into(), y.into(), z.into()),
                            last.1 as u32,
                        );
                    }
                    cell.sight = Sight {
                        last: self.scans,
                        hits: hits.saturating_add(1),
                        passes: 0,
                        nearest: if hits == 0 { range } else { nearest.min(range) },
                    };
                }
            }
        }
    }

    #[inline(always)]
    fn find(&mut self, key: [i32; 3]) -> usize {
        *self.index.entry(key).or_insert_with(|| {
            self.votes.add_cell();
            self.cells.push(Cell {
                key,
                taken: 0,
                owner: 0,
                lead: 0,
                sight: Sight::default(),
                groundness: [0; _],
            });
            self.cells.len() as u32 - 1
        }) as usize
    }

    pub fn points(&self) -> impl Iterator<Item = MapPoint> {
        let width = self.width();
        let verdict = |(index, cell): (usize, &Cell)| {
            let [x, y, z] = cell.key;
            let keys = (x - 1..=x + 1).flat_map(|x| {
                (y - 1..=y + 1).flat_map(move |y| (z - 1..=z + 1).map(move |z| [x, y, z]))
            });
            let around = keys
                .filter_map(|key| self.index.get(&key))
                .map(|&cell| cell as usize);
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
