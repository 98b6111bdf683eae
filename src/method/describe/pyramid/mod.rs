//! A scan as three nested voxel grids. Each cell is half as high as it is wide.

mod buried;
mod cell;
pub mod floor;
pub mod grid;
pub mod group;
pub mod image;
pub mod key;
pub mod lens;
pub mod moments;
pub mod patch;

use crate::method::ids::{Id, Per};
use crate::method::scan::Scan;
use crate::method::simd::{LANES, most, refill};
use crate::method::workers::Workers;
use buried::Buried;
use bytemuck::TransparentWrapper;
pub use cell::{Center, Coarse, Fine, Level, Medium, turn};
use fearless_simd::dispatch;
use floor::Floor;
pub use grid::{ColumnOf, Grid};
use group::Grouper;
use image::RangeImage;
use key::{Key, OUTSIDE};
use lens::Lens;
use moments::Moments;

const SKY_STEPS: usize = 128;

#[derive(Default)]
pub struct Pyramid {
    /// Set before it is built.
    pub lens: Lens,
    pub fine: Grid<Fine>,
    pub medium: Grid<Medium>,
    pub coarse: Grid<Coarse>,
    /// One past the last voxel for a miss or a point beyond the grid, and two past for a buried one.
    pub voxel_of_point: Vec<Id<Fine>>,
    /// The cell that holds each smaller one.
    pub medium_of: Per<Fine, Id<Medium>>,
    pub coarse_of: Per<Medium, Id<Coarse>>,
    pub floor: Floor,
    pub points_inside: f32,
    pub has_intensity: bool,
    /// The sums of all cells.
    pub totals: Moments,
    /// For each meter of range, the greatest height seen up to there.
    sky: Vec<f32>,
    packed: Vec<u32>,
    grouper: Grouper,
    buried: Buried,
    image: RangeImage,
    renumbered: Vec<Id<Fine>>,
}

impl Pyramid {
    pub fn build(&mut self, workers: &Workers, scan: &Scan, voxel_width: f32, use_intensity: bool) {
        self.voxelize(workers, scan, voxel_width, use_intensity, false);
        self.stack(workers, voxel_width, false);
    }

    /// Builds the grids on the voxels that [`voxelize`](Self::voxelize) has found.
    pub fn stack(&mut self, workers: &Workers, voxel_width: f32, drops_buried: bool) {
        self.sum_moments(workers);
        dispatch!(workers.level, simd => self.fine.locate_centers(simd, voxel_width, self.lens));
        if drops_buried {
            dispatch!(workers.level, _ => self.buried.find(&self.fine));
            self.drop_buried();
        }
        let Self {
            fine,
            medium,
            coarse,
            medium_of,
            coarse_of,
            grouper,
            floor,
            ..
        } = self;
        climb(
            workers,
            grouper,
            fine,
            medium_of,
            medium,
            |grouper, medium| {
                climb(workers, grouper, medium, coarse_of, coarse, |_, coarse| {
                    dispatch!(workers.level, _ => coarse.index());
                    floor.fit(coarse);
                })
            },
        );
        dispatch!(workers.level, _ => self.survey());
    }

    /// Finds each point's voxel, and returns their number. With `grades`, the cells will count their smooth points.
    pub fn voxelize(
        &mut self,
        workers: &Workers,
        scan: &Scan,
        voxel_width: f32,
        use_intensity: bool,
        grades: bool,
    ) -> usize {
        const BATCHES: usize = 1024;
        let lens = self.lens;
        self.has_intensity = use_intensity;
        let typical = self.has_intensity.then(|| typical_intensity(scan));
        let (padded, packed) = (scan.len().next_multiple_of(LANES), &mut self.packed);
        packed.resize(padded, 0);
        // Each point's entry holds its voxel's key until they are grouped.
        self.voxel_of_point.resize(padded, Id::default());
        let keys = Id::peel_slice_mut(&mut self.voxel_of_point);
        let jobs = keys
            .as_chunks_mut()
            .0
            .chunks_mut(BATCHES)
            .zip(packed.as_chunks_mut().0.chunks_mut(BATCHES));
        workers.each(jobs.enumerate(), |(job, (keys, packed))| {
            let first = job * BATCHES * LANES;
            dispatch!(workers.level, simd => moments::locate(simd, scan, first, (voxel_width, lens), typical, keys, packed));
        });

        workers.join(
            || dispatch!(workers.level, simd => self.grouper.group(simd, &mut keys[..scan.len()], &mut self.fine.keys)),
            || if grades { dispatch!(workers.level, simd => self.image.grade(simd, scan, packed)) },
        );
        self.voxel_of_point.truncate(scan.len());
        self.fine.keys.len()
    }

    fn sum_moments(&mut self, workers: &Workers) {
        let (voxels, grid) = (Id::peel_slice(&self.voxel_of_point), &mut self.fine);
        refill(&mut grid.moments, grid.keys.len(), Moments::default());
        dispatch!(workers.level, simd => {
            moments::accumulate(simd, voxels, &self.packed, &mut grid.moments);
            moments::resum_crowded(simd, voxels, &self.packed, &mut grid.moments);
        });
        grid.keys.pop_if(|key| *key == OUTSIDE);
        grid.moments.truncate(grid.keys.len());
    }

    /// Whether the last search for buried voxels found that the ground mirrors many rays.
    pub fn is_wet(&self) -> bool {
        self.buried.is_wet
    }

    pub fn buried_points(&self) -> Vec<u32> {
        let buried = Id::new(self.fine.keys.len() + 1);
        let points = (0..).zip(&self.voxel_of_point);
        (points.filter_map(|(point, &voxel)| (voxel == buried).then_some(point))).collect()
    }

    /// Marks points that are in no voxel as buried.
    pub fn bury(&mut self, points: &[u32]) {
        let buried = Id::new(self.fine.keys.len() + 1);
        (points.iter()).for_each(|&point| self.voxel_of_point[point as usize] = buried);
    }

    fn drop_buried(&mut self) {
        let (grid, buried) = (&mut self.fine, &self.buried.voxels);
        if buried.is_empty() {
            return;
        }
        let (count, left) = (grid.keys.len(), grid.keys.len() - buried.len());
        let (mut start, mut kept) = (0, 0);
        self.renumbered.clear();
        for end in buried.iter().map(|&voxel| voxel as usize).chain([count]) {
            grid.keys.copy_within(start..end, kept);
            grid.moments.copy_within(start..end, kept);
            grid.centers.copy_within(start..end, kept);
            self.renumbered
                .extend((kept..kept + end - start).map(Id::new));
            self.renumbered
                .push(Id::new(left + usize::from(end < count)));
            (kept, start) = (kept + end - start, end + 1);
        }
        grid.keys.truncate(left);
        grid.moments.truncate(left);
        grid.centers.truncate(left);
        (self.voxel_of_point.iter_mut()).for_each(|voxel| *voxel = self.renumbered[voxel.index()]);
    }

    #[inline(always)]
    fn survey(&mut self) {
        self.totals = Moments::default();
        for Moments(sums) in &*self.coarse.moments {
            (self.totals.0.iter_mut().zip(sums)).for_each(|(total, sum)| *total += sum);
        }
        refill(&mut self.sky, SKY_STEPS, f32::MIN);
        self.points_inside = 0.0;
        for center in &*self.medium.centers {
            let sky = &mut self.sky[sky_step(center)];
            *sky = most(*sky, center.z);
            self.points_inside += center.count;
        }
        for step in 1..SKY_STEPS {
            self.sky[step] = self.sky[step].max(self.sky[step - 1]);
        }
    }

    /// How high the sensor is known to see at a place. A wall that reaches it may go on above.
    #[inline(always)]
    pub fn sky(&self, center: &Center) -> f32 {
        self.sky[sky_step(center)]
    }
}

/// Indexes `children`. Meanwhile fills `grid` with the cells, twice as large, that hold theirs, and
/// goes on with that.
fn climb<C: Level, P: Level>(
    workers: &Workers,
    grouper: &mut Grouper,
    children: &mut Grid<C>,
    parents: &mut Per<C, Id<P>>,
    grid: &mut Grid<P>,
    go_on: impl FnOnce(&mut Grouper, &mut Grid<P>) + Send,
) {
    parents.clear();
    parents.extend(children.keys.iter().map(|&key| Id::wrap(Key::parent(key))));
    let parents = Id::peel_slice_mut(parents);
    let (sums, voxel_width, lens) = (
        std::mem::take(&mut children.moments),
        children.voxel_width,
        children.lens,
    );
    workers.join(
        || {
            dispatch!(workers.level, simd => {
                grouper.group(simd, parents, &mut grid.keys);
                refill(&mut grid.moments, grid.keys.len(), Moments::default());
                moments::merge(simd, parents, &sums, &mut grid.moments);
                grid.locate_centers(simd, voxel_width, lens);
            });
            go_on(grouper, grid)
        },
        || dispatch!(workers.level, _ => children.index()),
    );
    children.moments = sums;
}

#[inline(always)]
fn sky_step(center: &Center) -> usize {
    (center.range() as u8 as usize).min(SKY_STEPS - 1)
}

/// The median of the positive intensities, which makes the sensor's scale irrelevant.
fn typical_intensity(scan: &Scan) -> f32 {
    let lit = |intensity: &f32| intensity.is_finite() && *intensity > 0.0;
    let mut intensities: Vec<f32> = scan.intensity.iter().copied().filter(lit).collect();
    match intensities.len() {
        0 => 1.0,
        count => {
            *intensities
                .select_nth_unstable_by(count / 2, f32::total_cmp)
                .1
        }
    }
}
