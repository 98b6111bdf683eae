//! Voxels that the sensor could only have seen through the ground: a wet road, a polished floor or
//! a car's side has mirrored those rays.
//!
//! A pit, a ditch and a slope beyond a crest lie low too. But their rays pass over all nearer ground,
//! and most rays in their direction do not end on it.

use super::cell::{Center, Fine, turn};
use super::grid::Grid;
use super::moments::lane;
use crate::method::ids::select;
use crate::method::simd::{bin, most, refill};
use nalgebra::{Matrix3, Vector3};

const SECTORS: usize = 128;
const RINGS: usize = 64;
/// Bands of downward slope, finer near the horizon.
const BANDS: usize = 32;
/// In meters, as the next two.
const RING_WIDTH: f32 = 0.5;
/// How far under the floor a voxel must be, and its ray under nearer ground.
const DEPTH: f32 = 0.22;
const RAY_DEPTH: f32 = 0.12;
/// The ground is wet once this share of its rays are surely mirrored.
const WET: f32 = 0.005;

/// A voxel as the sensor sees it.
#[derive(Clone, Copy, Default)]
struct View {
    /// The ring, the sector and the band, in a byte each.
    bins: u32,
    range: f32,
    slope: f32,
    /// Above the floor.
    rise: f32,
}

impl View {
    #[inline(always)]
    fn ring(&self) -> usize {
        self.bins as usize % RINGS
    }

    #[inline(always)]
    fn sector(&self) -> usize {
        (self.bins >> 8) as usize % SECTORS
    }

    #[inline(always)]
    fn band(&self) -> usize {
        (self.bins >> 16) as usize % BANDS
    }

    /// Its own and the two beside it.
    #[inline(always)]
    fn sectors(&self) -> impl Iterator<Item = usize> {
        let own = self.sector();
        (own + SECTORS - 1..=own + SECTORS + 1).map(|sector| sector % SECTORS)
    }
}

/// The points in one direction.
#[derive(Clone, Copy, Default)]
struct Rays {
    all: f32,
    /// Under the floor plane, and on plain ground in it.
    low: f32,
    ground: f32,
    /// On anything flat that a hill could have lifted off the plane, with their summed heights and ranges.
    flat: f32,
    heights: f32,
    ranges: f32,
}

impl std::iter::Sum for Rays {
    #[inline(always)]
    fn sum<I: Iterator<Item = Self>>(rays: I) -> Self {
        rays.fold(Self::default(), |a, b| Self {
            all: a.all + b.all,
            low: a.low + b.low,
            ground: a.ground + b.ground,
            flat: a.flat + b.flat,
            heights: a.heights + b.heights,
            ranges: a.ranges + b.ranges,
        })
    }
}

#[derive(Default)]
pub struct Buried {
    /// The indices of the voxels, ascending.
    pub voxels: Vec<u32>,
    pub is_wet: bool,
    views: Vec<View>,
    /// By ring and sector, the highest slope at which ground is seen nearer than that ring.
    horizons: Vec<[f32; SECTORS]>,
    /// By sector, the lowest.
    steepest: Vec<f32>,
    /// By band, with an empty one at each end, and by sector.
    rays: Vec<[Rays; SECTORS]>,
}

impl Buried {
    #[inline(always)]
    pub fn find(&mut self, grid: &Grid<Fine>) {
        self.voxels.clear();
        self.is_wet = false;
        let Some(floor) = dense_plane(&grid.centers) else {
            return;
        };
        // Few scans have anything deep along a steep ray, and the others are spared the search.
        let is_suspect = |&Center { x, y, z, .. }: &Center| {
            (z < floor.x * x + floor.y * y + floor.z - 1.4 * DEPTH)
                & (z * z > 0.03 * (x * x + y * y))
        };
        if grid
            .centers
            .iter()
            .map(|center| u32::from(is_suspect(center)))
            .sum::<u32>()
            < 3
        {
            return;
        }
        self.look(&grid.centers, floor);
        let ground = self.survey(grid);
        let voxels = || (0..).zip(self.views.iter().zip(&*grid.centers));
        let (mut found, mut points) = (Vec::new(), 0.0);
        for (voxel, (_, center)) in voxels().filter(|(_, (view, _))| self.is_sure(view)) {
            found.push(voxel);
            points += center.count;
        }
        self.is_wet = points > WET * ground;
        if self.is_wet {
            let likely = voxels()
                .filter(|(_, (view, center))| self.is_likely(view, center) || self.is_sure(view));
            found = likely.map(|(voxel, _)| voxel).collect();
        }
        self.voxels = found;
    }

    /// Its ray passes through plain ground, on which most rays in that direction end.
    #[inline(always)]
    fn is_sure(&self, view: &View) -> bool {
        view.rise < -DEPTH && self.pierced_sectors(view) == 3 && {
            let rays = self.rays_around(view, 3);
            rays.ground > (3.0 * rays.low).max(0.6 * rays.all)
        }
    }

    /// Less will do once the ground is known to be wet, and that need not be a plane.
    fn is_likely(&self, view: &View, center: &Center) -> bool {
        if center.count > 4.0 || view.slope >= 0.0 {
            return false;
        }
        let (rays, above) = (self.rays_around(view, 3), self.rays_around(view, 1));
        let is_under_flat = rays.flat > (0.08 * center.count).min(0.3) * rays.all
            && center.z < rays.heights / rays.flat - DEPTH
            && view.range * above.flat > above.ranges;
        let is_steep_and_deep = view.slope < -0.12
            && view.rise < -DEPTH
            && rays.all > 1.6 * rays.low
            && (view.rise < -3.0 * DEPTH || self.pierced_sectors(view) > 0);
        // At the foot of a wall, most rays in its direction end on that.
        let is_stray = center.count == 1.0 && view.rise < -DEPTH && rays.all > 6.0 * rays.low;
        is_under_flat || is_steep_and_deep || is_stray
    }

    /// Ground must be seen on both sides of the ray, or it may just have passed under a table.
    #[inline(always)]
    fn pierced_sectors(&self, view: &View) -> usize {
        let is_pierced = |&sector: &usize| {
            (self.horizons[view.ring()][sector] - view.slope) * view.range > RAY_DEPTH
                && view.slope > self.steepest[sector] - 0.04
        };
        view.sectors().filter(is_pierced).count()
    }

    /// In this many bands, from the one above its own.
    #[inline(always)]
    fn rays_around(&self, view: &View, bands: usize) -> Rays {
        let bands = self.rays[view.band()..][..bands].iter();
        bands
            .map(|band| view.sectors().map(|sector| band[sector]).sum())
            .sum()
    }

    #[inline(always)]
    fn look(&mut self, centers: &[Center], floor: Vector3<f32>) {
        self.views.resize(centers.len(), View::default());
        for (view, center) in self.views.iter_mut().zip(centers) {
            let (Center { x, y, z, .. }, range) = (*center, center.range() + 1e-3);
            *view = View {
                bins: bin(range / RING_WIDTH, RINGS)
                    | bin(turn(x, y) * (SECTORS / 4) as f32, SECTORS) << 8
                    | bin(most(0.0, -z / range).sqrt() * BANDS as f32, BANDS) << 16,
                range: center.range(),
                slope: z / range,
                rise: z - (floor.x * x + floor.y * y + floor.z),
            };
        }
    }

    /// Finds where plain ground is seen, and returns its number of points.
    #[inline(always)]
    fn survey(&mut self, grid: &Grid<Fine>) -> f32 {
        /// Variances of height, in steps squared: about 3 and 4 cm.
        const PLAIN: f32 = 7.5;
        const FLAT: f32 = 13.0;
        refill(&mut self.horizons, RINGS + 1, [f32::MIN; SECTORS]);
        refill(&mut self.steepest, SECTORS, f32::MAX);
        refill(&mut self.rays, BANDS + 2, [Rays::default(); SECTORS]);
        let (keys, centers, moments) = (
            grid.keys.as_slice(),
            grid.centers.as_slice(),
            grid.moments.as_slice(),
        );
        for (view, center) in self.views.iter().zip(centers) {
            let rays = &mut self.rays[view.band() + 1][view.sector()];
            rays.all += center.count;
            rays.low += center.count * f32::from(view.rise < -DEPTH);
        }
        let (mut near_floor, mut points) = (Vec::new(), 0.0);
        select::<Fine>(&mut near_floor, centers.len(), |voxel| {
            let view = &self.views[voxel.index()];
            (centers[voxel.index()].count >= 2.0) & (view.rise.abs() <= 0.3 + 0.07 * view.range)
        });
        for voxel in near_floor.into_iter().map(|voxel| voxel.index()) {
            let (view, Center { z, count, .. }) = (&self.views[voxel], centers[voxel]);
            let (ring, sector, range) = (view.ring(), view.sector(), view.range);
            let rays = &mut self.rays[view.band() + 1][sector];
            let (sums, next) = (&moments[voxel].0, (voxel + 1).min(keys.len() - 1));
            let variance = (sums[lane::ZZ] - sums[lane::Z] * sums[lane::Z] / count) / count;
            let is_covered = (keys[next] - keys[voxel] <= 5) & (centers[next].z - z > 0.1);
            let flat = count * f32::from((variance < FLAT) & !is_covered & (z < 0.0));
            (rays.flat, rays.heights, rays.ranges) = (
                rays.flat + flat,
                rays.heights + flat * z,
                rays.ranges + flat * range,
            );
            if (variance < PLAIN) & !is_covered & (view.rise.abs() < 0.1 + 0.01 * range) {
                (rays.ground, points) = (rays.ground + count, points + count);
                let horizon = &mut self.horizons[ring + 1][sector];
                *horizon = horizon.max(view.slope);
                self.steepest[sector] = self.steepest[sector].min(view.slope);
            }
        }
        for ring in 1..RINGS {
            let nearer = self.horizons[ring - 1];
            (self.horizons[ring].iter_mut().zip(nearer))
                .for_each(|(own, nearer)| *own = own.max(nearer));
        }
        points
    }
}

/// The plane below the sensor that the most points near it lie on: rise along x and y, and height.
#[inline(always)]
fn dense_plane(centers: &[Center]) -> Option<Vector3<f32>> {
    const BIN: f32 = 0.1;
    let is_near = |center: &&Center| center.range() < 16.0 && center.z < -0.08 * center.range();
    let near: Vec<Center> = centers
        .iter()
        .step_by(1 + centers.len() / 1500)
        .filter(is_near)
        .copied()
        .collect();
    let mut depths = [0.0; 40];
    for center in &near {
        if let Some(bin) = depths.get_mut((-center.z / BIN) as usize) {
            *bin += center.count.min(30.0);
        }
    }
    let fullest = (0..depths.len()).max_by(|&a, &b| depths[a].total_cmp(&depths[b]))?;
    let mut plane = Vector3::new(0.0, 0.0, -(fullest as f32 + 0.5) * BIN);
    for tolerance in [0.3, 0.15, 0.08] {
        let (mut products, mut sums) = (
            Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, 0.0)),
            Vector3::zeros(),
        );
        for &Center { x, y, z, count } in &near {
            let place = Vector3::new(x, y, 1.0);
            let error = (z - plane.dot(&place)) / tolerance;
            let weight = count.min(30.0) / (1.0 + error * error).powi(2);
            products += place * (place * weight).transpose();
            sums += place * (weight * z);
        }
        plane = products.try_inverse()? * sums;
    }
    // From an origin on the ground, as base_link is, no ray can be traced.
    (plane.z < -0.2).then_some(plane)
}
