//! The ground along each bearing, as one scan shows it.

use super::Limits;
use super::cells::Cells;
use super::heights::{Span, millimeters};
use super::pits::{self, Line};
use super::rays::{Rays, SECTORS, sector};

/// In meters, as the next two.
pub const RING_WIDTH: f32 = 0.25;
/// Too much could hide in a wider gap between two returns.
const MAX_GAP: f32 = 4.0;
/// The ground's grade is measured over at least this.
const BASELINE: f32 = 0.7;
/// How much the grade may change unseen between two returns.
pub const BEND: f32 = 0.03;

/// The ground in one ring of a sector.
#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Ground {
    pub z: i16,
    /// Whether it lies between returns from ground with nothing amiss.
    pub runs_on: bool,
    /// Whether it does, or holds such a return. If not, `z` is a guess.
    pub is_known: bool,
}

/// A place on a bearing.
#[derive(Clone, Copy)]
pub struct Spot {
    pub range: f32,
    pub z: f32,
}

impl Spot {
    /// The height at a range, on the line to another.
    pub fn toward(self, other: Self, range: f32) -> f32 {
        self.z + (range - self.range) * self.grade_to(other)
    }

    fn grade_to(self, other: Self) -> f32 {
        (other.z - self.z) / (other.range - self.range).max(1e-3)
    }
}

pub struct Profile {
    rings: usize,
    /// By sector, then by ring.
    ground: Vec<Ground>,
    /// Where each cell is in that, with the lidar in the middle of the map.
    places: Vec<u32>,
    /// One sector's returns: the place, the slope of its ray, and whether it is labeled ground.
    fan: Vec<(Spot, f32, bool)>,
}

impl Profile {
    pub fn new(cells: &Cells) -> Self {
        let middle = cells.middle(cells.side / 2 * (cells.side + 1));
        let rings = (1.5 * middle[0] / RING_WIDTH) as usize + 2;
        let place = |cell| {
            let [x, y] = [0, 1].map(|axis| cells.middle(cell)[axis] - middle[axis]);
            (sector(x, y) * rings + ((x * x + y * y).sqrt() / RING_WIDTH) as usize) as u32
        };
        Self {
            rings,
            ground: vec![Ground::default(); SECTORS * rings],
            places: (0..cells.values.len()).map(place).collect(),
            fan: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn at(&self, sector: usize, ring: usize) -> Ground {
        self.ground[sector * self.rings + ring.min(self.rings - 1)]
    }

    /// For each cell.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = Ground> {
        self.places.iter().map(|&place| self.ground[place as usize])
    }

    pub fn of(&self, cell: usize) -> Ground {
        self.ground[self.places[cell] as usize]
    }

    /// Also tells the cells of banks and pits. `floor` is the ground's height under the lidar.
    #[inline(always)]
    pub fn survey(&mut self, rays: &Rays, cells: &mut Cells, limits: &Limits, floor: f32) {
        let pitted = pits::by_sector(cells, rays);
        for (sector, ground) in self.ground.chunks_mut(self.rings).enumerate() {
            self.fan.clear();
            self.fan.extend(rays.fan(sector).map(|ray| {
                (
                    Spot {
                        range: ray.range,
                        z: rays.eye.z + ray.range * ray.slope,
                    },
                    ray.slope,
                    ray.is_ground,
                )
            }));
            let line = Line::new(rays, sector, limits, pitted[sector].clone());
            follow(&self.fan, &line, cells, floor, ground);
        }
    }
}

/// Follows the ground outward, from one return to the next.
#[inline(always)]
fn follow(
    fan: &[(Spot, f32, bool)],
    line: &Line,
    cells: &mut Cells,
    floor: f32,
    ground: &mut [Ground],
) {
    let (limits, start) = (
        line.limits,
        Spot {
            range: 0.0,
            z: floor,
        },
    );
    let (mut last, mut labeled, mut anchor, mut grade) = (start, start, start, 0.0f32);
    let (mut is_broken, mut filled) = (false, 0);
    for (index, &(spot, slope, is_ground)) in fan.iter().enumerate() {
        let (run, rise) = (spot.range - last.range, spot.z - last.z);
        let is_first = last.range == 0.0;
        if run < 0.0 {
            is_broken |= !is_ground && rise > limits.slack() && rise < limits.height;
            continue;
        }
        // What lies in the ground's own plane is ground, whatever its label: a dock's rim looks like a deck.
        // A slope may level out anywhere before it.
        let climb = grade * (spot.range - labeled.range);
        let plane = labeled.z + (spot.z - labeled.z).max(climb.min(0.0)).min(climb.max(0.0));
        let is_level = (spot.z - plane).abs() < 0.7 * limits.slack();
        labeled = if is_ground { spot } else { labeled };
        let is_ground = is_ground || is_level && !is_broken;
        let falls_away =
            !is_broken && slope < 0.0 && line.probe(cells, last, grade, spot, is_ground);
        if !is_ground {
            is_broken = true;
            continue;
        }
        let is_steep = !is_first && rise > limits.rise(run + 0.05);
        if let Some(cell) = line.cell(cells, spot.range).filter(|_| is_steep) {
            cells.see(cell, true, Span::at(millimeters(spot.z)));
        }
        let runs_on = !(is_first || is_broken || is_steep || falls_away)
            && run < MAX_GAP
            && (run < 0.3 || !lacks_beam(fan, index));
        // Up to the ring that it is in, which the next return decides.
        let end = ((spot.range / RING_WIDTH) as usize).min(ground.len());
        let step = last.grade_to(spot).clamp(-limits.grade, limits.grade) * RING_WIDTH;
        let from = last.z + step * (filled as f32 + 0.5 - last.range / RING_WIDTH);
        for (ring, ground) in ground[filled..end].iter_mut().enumerate() {
            // Over a drop, what is in the way stands on the upper level.
            let z = if falls_away {
                last.z
            } else {
                from + ring as f32 * step
            };
            *ground = Ground {
                z: millimeters(z),
                runs_on,
                is_known: runs_on,
            };
        }
        if !runs_on && !is_first {
            end_run(ground, last);
        }
        (last, is_broken, filled) = (spot, false, end);
        if falls_away {
            anchor = spot;
        } else if spot.range > anchor.range + BASELINE {
            (grade, anchor) = (
                anchor.grade_to(spot).clamp(-limits.grade, limits.grade),
                spot,
            );
        }
    }
    ground[filled..].fill(Ground {
        z: millimeters(last.z),
        ..Ground::default()
    });
    if last.range > 0.0 {
        end_run(ground, last);
    }
}

/// The ring of a run's last return reaches past it.
#[inline(always)]
fn end_run(ground: &mut [Ground], last: Spot) {
    if let Some(ground) = ground.get_mut((last.range / RING_WIDTH) as usize) {
        *ground = Ground {
            z: millimeters(last.z),
            runs_on: false,
            is_known: true,
        };
    }
}

/// Whether a return is so far above the one before that a beam between them has found nothing.
fn lacks_beam(fan: &[(Spot, f32, bool)], index: usize) -> bool {
    let gap = |upper: usize| Some(fan.get(upper)?.1 - fan.get(upper.checked_sub(1)?)?.1);
    let usual = [index - 1, index + 1]
        .into_iter()
        .filter_map(gap)
        .fold(0.0, f32::max);
    // Dense lidars lose single returns all the time.
    gap(index).is_some_and(|gap| gap > (1.7 * usual).max(0.025))
}
