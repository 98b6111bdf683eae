//! A scan as three nested voxel grids. Each cell is half as high as it is wide.

use super::{
    block::Block,
    floor::Floor,
    grid::{Grid, Key, OUTSIDE},
    group::Grouper,
    moments::{self, Moments},
    shape,
    sightlines::{Bearing, Sightlines},
};
use crate::{
    scan::Scan,
    simd::{LANES, Workers, refill},
};
use fearless_simd::dispatch;

/// The finest cells are called voxels. Each further scale doubles their size.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Fine,
    Medium,
    Coarse,
}

const SKY_STEPS: usize = 128;

#[derive(Default)]
pub struct Pyramid {
    pub(super) grids: [Grid; 3],
    /// The voxel of each point; one past the last for a miss or a point beyond the grid.
    voxel_of_point: Vec<u32>,
    /// For the two finer grids, each cell's parent in the next.
    parents: [Vec<u32>; 2],
    /// For each meter of range, the greatest height seen up to there.
    sky: Vec<f32>,
    pub(super) floor: Floor,
    points_inside: f32,
    has_intensity: bool,
    packed: Vec<u32>,
    grouper: Grouper,
}

impl Pyramid {
    pub fn build(&mut self, workers: &Workers, scan: &Scan, voxel_width: f32, use_intensity: bool) {
        self.has_intensity = use_intensity;
        self.voxelize(workers, scan, voxel_width);
        for scale in 0..2 {
            let [children, grid] = self
                .grids
                .get_disjoint_mut([scale, scale + 1])
                .expect("two grids");
            let parents = &mut self.parents[scale];
            parents.clear();
            parents.extend(children.keys.iter().map(|&key| Key::parent(key)));
            self.grouper.group(parents, &mut grid.keys);
            refill(&mut grid.moments, grid.keys.len(), Moments::default());
            dispatch!(workers.level, simd => moments::merge(simd, parents, &children.moments, &mut grid.moments));
        }
        workers.each((0..).zip(&mut self.grids), |(scale, grid)| {
            dispatch!(workers.level, _ => grid.index(scale, voxel_width));
        });
        self.survey();
    }

    fn voxelize(&mut self, workers: &Workers, scan: &Scan, voxel_width: f32) {
        const BATCHES: usize = 1024;
        let typical = self.has_intensity.then(|| typical_intensity(scan));
        let (keys, packed) = (&mut self.voxel_of_point, &mut self.packed);
        keys.resize(scan.len().next_multiple_of(LANES), 0);
        packed.resize(keys.len(), 0);
        let jobs = keys
            .as_chunks_mut()
            .0
            .chunks_mut(BATCHES)
            .zip(packed.as_chunks_mut().0.chunks_mut(BATCHES));
        workers.each(jobs.enumerate(), |(job, (keys, packed))| {
            let first = job * BATCHES * LANES;
            dispatch!(workers.level, simd => moments::locate(simd, scan, first, voxel_width, typical, keys, packed));
        });
        keys.truncate(scan.len());

        let grid = &mut self.grids[0];
        self.grouper.group(keys, &mut grid.keys);
        refill(&mut grid.moments, grid.keys.len(), Moments::default());
        dispatch!(workers.level, simd => moments::accumulate(simd, keys, packed, &mut grid.moments));
        grid.keys.pop_if(|key| *key == OUTSIDE);
        grid.moments.truncate(grid.keys.len());
    }

    fn survey(&mut self) {
        self.floor.fit(&self.grids[Scale::Coarse as usize]);
        refill(&mut self.sky, SKY_STEPS, f32::MIN);
        self.points_inside = 0.0;
        for center in &self.grids[Scale::Medium as usize].centers {
            let sky = &mut self.sky[sky_step(center)];
            *sky = sky.max(center[2]);
            self.points_inside += center[3];
        }
        for step in 1..SKY_STEPS {
            self.sky[step] = self.sky[step].max(self.sky[step - 1]);
        }
    }

    /// Fills one block for each of `cells`, which ascend.
    pub fn describe(
        &self,
        workers: &Workers,
        scale: Scale,
        cells: &[u32],
        blocks: &mut Vec<Block>,
    ) {
        const CELLS: usize = 512;
        blocks.resize(cells.len(), Block::ZERO);
        workers.each(
            cells.chunks(CELLS).zip(blocks.chunks_mut(CELLS)),
            |(cells, blocks)| {
                dispatch!(workers.level, simd => shape::describe(simd, self, scale, cells, blocks));
            },
        );
    }

    /// The mean of each cell's points, then their number.
    pub fn centers(&self, scale: Scale) -> &[[f32; 4]] {
        &self.grid(scale).centers
    }

    /// The voxel of each point, or the number of voxels for a point that is in none.
    pub fn voxel_of_point(&self) -> &[u32] {
        &self.voxel_of_point
    }

    /// Each fine or medium cell's parent.
    pub fn parents(&self, scale: Scale) -> &[u32] {
        &self.parents[scale as usize]
    }

    /// The voxels far above the floor that the sensor looks under: it sees low things beyond them.
    pub fn overhangs(&self) -> impl Iterator<Item = usize> {
        const LOW: f32 = 1.2;
        const HIGH: f32 = 1.9;
        let rise = |&[x, y, z, _]: &[f32; 4]| z - self.floor.height_at(x, y);
        let mut low = Sightlines::default();
        let seen = self
            .centers(Scale::Medium)
            .iter()
            .filter(|center| rise(center) < LOW);
        low.trace(seen.map(Bearing::of), std::iter::empty());
        let voxels = self.centers(Scale::Fine).iter().enumerate();
        voxels
            .filter(move |(_, center)| {
                rise(center) > HIGH && low.around(Bearing::of(center))[1] > 0.0
            })
            .map(|(voxel, _)| voxel)
    }

    pub(super) fn grid(&self, scale: Scale) -> &Grid {
        &self.grids[scale as usize]
    }

    /// How high the sensor is known to see at a place. A wall that reaches it may go on above.
    #[inline(always)]
    pub(super) fn sky(&self, center: &[f32; 4]) -> f32 {
        self.sky[sky_step(center)]
    }

    pub(super) fn points_inside(&self) -> f32 {
        self.points_inside
    }

    pub(super) fn has_intensity(&self) -> bool {
        self.has_intensity
    }
}

#[inline(always)]
fn sky_step([x, y, ..]: &[f32; 4]) -> usize {
    ((x * x + y * y).sqrt() as u8 as usize).min(SKY_STEPS - 1)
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
