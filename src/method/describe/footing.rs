//! Whether a robot could stand on a cell: how it lies among what the sensor sees before it, behind
//! it and under it, and whether the scan is of a room.
//!
//! A ceiling, a desk and a trailer's deck are as flat as a floor, and a sparse lidar may see nothing
//! near them to compare. But it sees lower things farther along the same bearing.

use super::cues::{Signed, cues, signed_bytes};
use super::pyramid::{Center, Medium, Pyramid, turn};
use crate::method::ids::{Id, Per};
use crate::method::simd::{LANES, bin, least, most, refill};
use crate::method::workers::Workers;
use fearless_simd::dispatch;

const SECTORS: usize = 64;
/// They widen with the root of the range, and the last begins at 60 m.
const RINGS: usize = 32;
/// The rings within 12 m.
const NEAR_RINGS: usize = 14;
const NOTHING: f32 = f32::INFINITY;

cues! {
    /// "Along its bearing" is within 8° or so.
    struct FootingCues;
    fn measure(z: f32, range: f32, view: &View, scan: &Overview) -> (f32, Signed<f32>);

    /// Meters above the origin
    height: z => Signed(0.5),
    /// The same over its range
    slope: z / range => Signed(0.15),
    /// Meters by which the lowest ray to anything farther along its bearing passes under it
    under: z - range * view.slope_beyond => Signed(0.3),
    /// Meters above the lowest of those things
    over_beyond: z - view.lowest_beyond => Signed(0.3),
    /// Meters above the next of them
    over_next: z - view.next.z => Signed(0.15),
    /// The gap to that, over its range
    gap_to_next: view.next.range / range - 1.3 => Signed(0.3),
    /// Meters above the last thing before it
    over_last: z - view.last.z => Signed(0.15),
    /// The gap to that, over its range
    gap_to_last: 0.8 - view.last.range / range => Signed(0.2),
    /// Meters above the lowest thing before it
    over_nearer: z - view.lowest_nearer => Signed(0.3),
    /// Meters above the lowest thing at its range along its bearing
    over_here: z - view.here - 0.1 => Signed(0.15),
    /// The same within 25°
    over_beside: z - view.beside - 0.1 => Signed(0.25),
    /// Meters above the low end of all that is within 12 m
    over_bottom: z - scan.bottom => Signed(0.3),
    /// Meters from the floor plane up to the origin
    sensor_height: -scan.floor - 0.8 => Signed(0.6),
    /// How far the sensor sees within 25° of it
    view: view.farthest - 15.0 => Signed(10.0),
    /// How far it sees on average
    openness: scan.farthest - 15.0 => Signed(8.0),
    /// How much of what is within 12 m reaches above the origin
    enclosure: scan.enclosure - 0.4 => Signed(0.25),
}

/// The lowest cell in a ring.
#[derive(Clone, Copy)]
struct Low {
    z: f32,
    range: f32,
}

const NO_LOW: Low = Low {
    z: NOTHING,
    range: NOTHING,
};

/// From one ring of one sector.
#[derive(Clone, Copy)]
struct View {
    here: f32,
    beside: f32,
    next: Low,
    last: Low,
    slope_beyond: f32,
    lowest_beyond: f32,
    lowest_nearer: f32,
    farthest: f32,
}

struct Overview {
    bottom: f32,
    floor: f32,
    farthest: f32,
    enclosure: f32,
}

#[derive(Default)]
pub struct Footing {
    pub cues: Per<Medium, [u8; LANES]>,
    /// How far the sensor sees on average.
    pub openness: f32,
    places: Vec<(u8, u8)>,
    /// By sector, then by ring.
    lows: Vec<[Low; RINGS]>,
    views: Vec<View>,
}

#[inline(always)]
fn lower(a: Low, b: Low) -> Low {
    std::hint::select_unpredictable(b.z < a.z, b, a)
}

impl Footing {
    pub fn describe(&mut self, workers: &Workers, pyramid: &Pyramid) {
        let cells = &pyramid.medium.centers;
        dispatch!(workers.level, simd => {
            let (farthest, overview) = self.gather(cells, pyramid.floor.plane[2]);
            self.look(&farthest);
            self.openness = overview.farthest;
            self.cues.resize(cells.len(), [0; LANES]);
            for ((cues, cell), &(sector, ring)) in self.cues.iter_mut().zip(&**cells).zip(&self.places) {
                let view = &self.views[usize::from(sector) * RINGS + usize::from(ring)];
                *cues = signed_bytes(simd, measure(cell.z, cell.range() + 0.01, view, &overview).into_array());
            }
        });
    }

    /// Whether a cell is above the sensor, and seen from below: with nothing lower on the way to it,
    /// or with the sensor looking on underneath it. Ground up there shows only as a rising slope.
    pub fn is_overhead(&self, pyramid: &Pyramid, cell: Id<Medium>) -> bool {
        let ((sector, ring), center) = (self.places[cell.index()], &pyramid.medium.centers[cell]);
        let z = center.z;
        let view = &self.views[usize::from(sector) * RINGS + usize::from(ring)];
        let is_far_up = z - pyramid.floor.height_at(center.x, center.y) > 1.9;
        let is_looked_under =
            is_far_up && z - center.range() * view.slope_beyond > 0.7 * z.max(1.0);
        z > 0.6 && (view.lowest_nearer > (z - 0.1).max(0.5) || is_looked_under)
    }

    /// Fills in the places and the lows. Returns how far the sensor sees in each sector.
    #[inline(always)]
    fn gather(&mut self, cells: &[Center], floor: f32) -> ([f32; SECTORS], Overview) {
        self.places.resize(cells.len(), (0, 0));
        for (place, cell) in self.places.iter_mut().zip(cells) {
            *place = (
                bin(turn(cell.x, cell.y) * (SECTORS / 4) as f32, SECTORS) as u8,
                bin(cell.range().sqrt() * 4.0, RINGS) as u8,
            );
        }
        refill(&mut self.lows, SECTORS, [NO_LOW; RINGS]);
        let (mut farthest, mut raised) = ([0.0; SECTORS], [0u32; SECTORS]);
        for (cell, &(sector, ring)) in cells.iter().zip(&self.places) {
            let (sector, range) = (usize::from(sector) % SECTORS, cell.range() + 0.01);
            let low = &mut self.lows[sector][usize::from(ring) % RINGS];
            *low = lower(*low, Low { z: cell.z, range });
            farthest[sector] = most(farthest[sector], range);
            raised[sector] |= u32::from(cell.z > 0.0) << ring;
        }
        let near = self.lows.iter().flat_map(|lows| &lows[..NEAR_RINGS]);
        let mut near: Vec<f32> = near.map(|low| low.z).filter(|&z| z < NOTHING).collect();
        let raised: u32 = raised
            .iter()
            .map(|rings| (rings % (1 << NEAR_RINGS)).count_ones())
            .sum();
        let (count, seen) = (
            near.len(),
            farthest.iter().filter(|&&range| range > 0.0).count(),
        );
        let overview = Overview {
            bottom: if count > 0 {
                *near.select_nth_unstable_by(count / 8, f32::total_cmp).1
            } else {
                floor
            },
            floor,
            farthest: farthest.iter().map(|range| range.min(50.0)).sum::<f32>()
                / seen.max(1) as f32,
            enclosure: raised as f32 / count.max(1) as f32,
        };
        (farthest, overview)
    }

    #[inline(always)]
    fn look(&mut self, farthest: &[f32; SECTORS]) {
        let around = |sector: usize, reach: usize| {
            (sector + SECTORS - reach..=sector + SECTORS + reach).map(|sector| sector % SECTORS)
        };
        self.views.clear();
        for sector in 0..SECTORS {
            let (mut lows, mut beside) = ([NO_LOW; RINGS], [NOTHING; RINGS]);
            for other in around(sector, 1) {
                (lows.iter_mut().zip(&self.lows[other]))
                    .for_each(|(own, &low)| *own = lower(*own, low));
            }
            for other in around(sector, 4) {
                (beside.iter_mut().zip(&self.lows[other]))
                    .for_each(|(own, low)| *own = least(*own, low.z));
            }
            let mut view = View {
                here: NOTHING,
                beside: NOTHING,
                next: NO_LOW,
                last: NO_LOW,
                slope_beyond: NOTHING,
                lowest_beyond: NOTHING,
                lowest_nearer: NOTHING,
                farthest: around(sector, 4)
                    .map(|other| farthest[other])
                    .fold(0.0, f32::max),
            };
            for (low, beside) in lows.iter().zip(beside) {
                self.views.push(View {
                    here: low.z,
                    beside,
                    ..view
                });
                view.last = if low.z < NOTHING { *low } else { view.last };
                view.lowest_nearer = least(view.lowest_nearer, low.z);
            }
            for (own, low) in self.views[sector * RINGS..].iter_mut().zip(&lows).rev() {
                (own.next, own.slope_beyond, own.lowest_beyond) =
                    (view.next, view.slope_beyond, view.lowest_beyond);
                view.next = if low.z < NOTHING { *low } else { view.next };
                // Where there is nothing the slope is NaN, which is never the least.
                view.slope_beyond = least(view.slope_beyond, low.z / low.range);
                view.lowest_beyond = least(view.lowest_beyond, low.z);
            }
        }
    }
}
