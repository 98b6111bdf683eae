//! The voxels that are not plainly ground, gathered by column and set on the terrain.

use super::{
    blobs::Footprint,
    block::Block,
    pyramid::{Pyramid, Scale},
    shape::texture,
    sightlines::{Bearing, Sightlines},
    terrain::{Ground, Terrain},
};
use crate::simd::{add, refill};
use fearless_simd::{f32x8, prelude::*};

/// Keeps a tree's crown apart from the car under it. In meters above the ground, as the next.
const HEAD_HEIGHT: f32 = 2.2;
/// Anything lower is too near the ground to join a blob.
const ANKLE_HEIGHT: f32 = 0.25;
/// Standing parts of neighboring columns touch if their centers are this near, in meters.
const REACH: f32 = 0.56;

/// A fine column with open voxels.
#[derive(Clone, Copy)]
pub struct Stack {
    /// Its column at each scale.
    pub columns: [u32; 3],
    pub ground: Ground,
    /// Heights above the ground: of its lowest voxel, and of what the sensor can see here.
    pub bottom: f32,
    pub sky: f32,
    pub bearing: Bearing,
    pub sight: [f32; 3],
    /// The number of points between ankle and head height.
    standing: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Open {
    pub stack: u32,
    pub z: f32,
    /// Of its vote. A sliver with one point knows less than a full voxel.
    pub weight: f32,
    pub is_overhead: bool,
    pub stands: bool,
}

#[derive(Default)]
pub struct Stacks {
    pub voxels: Vec<Open>,
    pub stacks: Vec<Stack>,
    /// One for each stack.
    pub footprints: Vec<Footprint>,
    /// Pairs of stacks that touch.
    pub links: Vec<[u32; 2]>,
    stack_of_column: Vec<u32>,
    sightlines: Sightlines,
}

impl Stacks {
    #[inline(always)]
    pub fn build(&mut self, pyramid: &Pyramid, terrain: &Terrain, open: &[u32]) {
        self.gather(pyramid, terrain, open);
        self.look(pyramid);
        self.link(pyramid);
    }

    #[inline(always)]
    fn gather(&mut self, pyramid: &Pyramid, terrain: &Terrain, open: &[u32]) {
        let [fine, medium, coarse] = &pyramid.grids;
        refill(&mut self.stack_of_column, fine.columns.len(), u32::MAX);
        self.voxels.resize(open.len(), Open::default());
        self.stacks.clear();
        self.footprints.clear();
        let mut entries = self.voxels.iter_mut();
        for voxels in
            open.chunk_by(|&a, &b| fine.column_of[a as usize] == fine.column_of[b as usize])
        {
            let first = voxels[0] as usize;
            let parent = pyramid.parents(Scale::Fine)[first] as usize;
            let grandparent = pyramid.parents(Scale::Medium)[parent] as usize;
            let columns = [
                fine.column_of[first],
                medium.column_of[parent],
                coarse.column_of[grandparent],
            ];
            let (stack, ground) = (
                self.stacks.len() as u32,
                terrain.ground[columns[1] as usize],
            );
            let bottom = fine.centers[first][2] - ground.near;
            let (mut sums, mut standing, mut top) = ([0.0; 2], 0.0, bottom);
            for (&voxel, entry) in voxels.iter().zip(&mut entries) {
                let [x, y, z, count] = fine.centers[voxel as usize];
                let height = z - ground.near;
                let (is_overhead, stands) = (
                    height > HEAD_HEIGHT,
                    (height > ANKLE_HEIGHT) & (height <= HEAD_HEIGHT),
                );
                let mass = count * f32::from(stands);
                (sums, standing) = ([sums[0] + mass * x, sums[1] + mass * y], standing + mass);
                // The top is where the first gap of a meter begins.
                top = if height - top < 1.0 { height } else { top };
                *entry = Open {
                    stack,
                    z,
                    weight: count.min(4.0),
                    is_overhead,
                    stands,
                };
            }
            let (sky, bearing) = (
                pyramid.sky(&fine.centers[first]) - ground.near,
                Bearing::of(&fine.centers[first]),
            );
            self.stacks.push(Stack {
                columns,
                ground,
                bottom,
                sky,
                bearing,
                sight: [0.0; 3],
                standing,
            });
            let place = sums.map(|sum| sum / standing.max(1.0));
            self.footprints.push(Footprint {
                place,
                top,
                ..Footprint::default()
            });
            self.stack_of_column[columns[0] as usize] =
                if standing > 0.0 { stack } else { u32::MAX };
        }
    }

    #[inline(always)]
    fn look(&mut self, pyramid: &Pyramid) {
        let seen = pyramid.centers(Scale::Medium).iter().map(Bearing::of);
        let obstacles = self.stacks.iter().filter(|stack| stack.standing > 2.0);
        self.sightlines
            .trace(seen, obstacles.map(|stack| stack.bearing));
        for (stack, footprint) in self.stacks.iter_mut().zip(&mut self.footprints) {
            stack.sight = self.sightlines.around(stack.bearing);
            let behind = stack.sight[0].max(0.0);
            footprint.behind = behind / (behind + 4.0);
        }
    }

    #[inline(always)]
    fn link(&mut self, pyramid: &Pyramid) {
        self.links.resize(4 * self.stacks.len() + 1, [0; 2]);
        let mut count = 0;
        for (index, stack) in (0..)
            .zip(&self.stacks)
            .filter(|(_, stack)| stack.standing > 0.0)
        {
            let [x, y] = self.footprints[index as usize].place;
            // The four neighbors with smaller keys; the other four link to this one.
            for column in pyramid
                .grid(Scale::Fine)
                .around(stack.columns[0] as usize, 1..5)
            {
                let other = self.stack_of_column[column].min(index);
                let [other_x, other_y] = self.footprints[other as usize].place;
                let is_near =
                    (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y) < REACH * REACH;
                self.links[count] = [index, other];
                count += usize::from((other != index) & is_near);
            }
        }
        self.links.truncate(count);
    }

    /// Adds up the shapes of the open voxels in `described`, which have these `blocks`.
    #[inline(always)]
    pub fn add_texture<S: Simd>(
        &mut self,
        simd: S,
        described: impl Iterator<Item = (usize, f32)>,
        blocks: &[Block],
    ) {
        for ((index, count), block) in described.zip(blocks) {
            let voxel = &self.voxels[index];
            // A handful of points has no shape to speak of.
            let weight = (count - 4.0).clamp(0.0, 16.0) * f32::from(voxel.stands);
            let sums = &mut self.footprints[voxel.stack as usize].texture;
            add(sums, f32x8::load_array(simd, texture(block)) * weight);
        }
    }
}
