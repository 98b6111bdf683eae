//! The open voxels, gathered by column and set on the terrain.

use super::open::{Open, OpenVoxels};
use super::terrain::{Ground, Terrain};
use super::texture::Texture;
use crate::method::describe::pyramid::{Center, Coarse, ColumnOf, Fine, Medium, Pyramid};
use crate::method::describe::sightlines::{Bearing, Sight, Sightlines};
use crate::method::ids::{Id, Per, select};
use crate::method::simd::refill;
use fearless_simd::prelude::*;

/// Keeps a tree's crown apart from the car under it. In meters above the ground, as the next.
pub const HEAD_HEIGHT: f32 = 2.2;
/// Anything lower is too near the ground to join a blob.
pub const ANKLE_HEIGHT: f32 = 0.25;
/// Standing parts of neighboring columns touch if their centers are this near, in meters.
pub const REACH: f32 = 0.56;

const NO_STACK: Id<Stack> = Id::new(u32::MAX as usize);

/// A fine column with open voxels.
#[derive(Clone, Copy)]
pub struct Stack {
    /// The columns that it lies in.
    pub fine: Id<ColumnOf<Fine>>,
    pub medium: Id<ColumnOf<Medium>>,
    pub coarse: Id<ColumnOf<Coarse>>,
    pub ground: Ground,
    /// Heights above the ground: of its lowest voxel, and of what the sensor can see here.
    pub bottom: f32,
    pub sky: f32,
    pub bearing: Bearing,
    pub sight: Sight,
    /// The number of points between ankle and head height.
    pub standing: f32,
}

/// What a stack adds to its blob.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    /// The mean of its standing points.
    pub place: [f32; 2],
    /// Above the ground, where the first gap of a meter begins.
    pub top: f32,
    /// How open the view behind it is, from 0 to 1.
    pub behind: f32,
    pub texture: Texture,
}

/// An open voxel in its stack.
#[derive(Clone, Copy, Default)]
pub struct Stacked {
    pub stack: Id<Stack>,
    pub z: f32,
    /// Of its vote. A sliver with one point knows less than a full voxel.
    pub weight: f32,
    pub is_overhead: bool,
    pub stands: bool,
}

#[derive(Default)]
pub struct Stacks {
    pub voxels: Per<Open, Stacked>,
    pub stacks: Per<Stack, Stack>,
    pub footprints: Per<Stack, Footprint>,
    /// Pairs of stacks that touch.
    pub links: Vec<[Id<Stack>; 2]>,
    /// For the columns in which something stands.
    stack_of_column: Per<ColumnOf<Fine>, Id<Stack>>,
    sightlines: Sightlines,
}

impl Stacks {
    #[inline(always)]
    pub fn build(&mut self, pyramid: &Pyramid, terrain: &Terrain, open: &[Id<Fine>]) {
        self.gather(pyramid, terrain, open);
        self.look(pyramid);
        self.link(pyramid);
    }

    #[inline(always)]
    fn gather(&mut self, pyramid: &Pyramid, terrain: &Terrain, open: &[Id<Fine>]) {
        let Pyramid {
            fine,
            medium,
            coarse,
            ..
        } = pyramid;
        refill(&mut self.stack_of_column, fine.columns.len(), NO_STACK);
        self.voxels.resize(open.len(), Stacked::default());
        self.stacks.clear();
        self.footprints.clear();
        let mut entries = self.voxels.iter_mut();
        for voxels in open.chunk_by(|&a, &b| fine.column_of[a] == fine.column_of[b]) {
            let (stack, lowest) = (Id::new(self.stacks.len()), &fine.centers[voxels[0]]);
            let (column, cell) = (fine.column_of[voxels[0]], pyramid.medium_of[voxels[0]]);
            let ground = terrain.ground[medium.column_of[cell]];
            let bottom = lowest.z - ground.near;
            let (mut sums, mut standing, mut top) = ([0.0; 2], 0.0, bottom);
            for (&voxel, entry) in voxels.iter().zip(&mut entries) {
                let Center { x, y, z, count } = fine.centers[voxel];
                let height = z - ground.near;
                let stands = (height > ANKLE_HEIGHT) & (height <= HEAD_HEIGHT);
                let mass = count * f32::from(stands);
                (sums, standing) = ([sums[0] + mass * x, sums[1] + mass * y], standing + mass);
                top = if height - top < 1.0 { height } else { top };
                *entry = Stacked {
                    stack,
                    z,
                    weight: count.min(4.0),
                    is_overhead: height > HEAD_HEIGHT,
                    stands,
                };
            }
            self.stacks.push(Stack {
                fine: column,
                medium: medium.column_of[cell],
                coarse: coarse.column_of[pyramid.coarse_of[cell]],
                ground,
                bottom,
                sky: pyramid.sky(lowest) - ground.near,
                bearing: Bearing::of(lowest),
                sight: Sight::default(),
                standing,
            });
            self.footprints.push(Footprint {
                place: sums.map(|sum| sum / standing.max(1.0)),
                top,
                ..Footprint::default()
            });
            self.stack_of_column[column] = if standing > 0.0 { stack } else { NO_STACK };
        }
    }

    #[inline(always)]
    fn look(&mut self, pyramid: &Pyramid) {
        let seen = pyramid.medium.centers.iter().map(Bearing::of);
        let obstacles = self.stacks.iter().filter(|stack| stack.standing > 2.0);
        self.sightlines
            .trace(seen, obstacles.map(|stack| stack.bearing));
        for (stack, footprint) in self.stacks.iter_mut().zip(&mut *self.footprints) {
            stack.sight = self.sightlines.around(stack.bearing);
            let behind = stack.sight.least_beyond.max(0.0);
            footprint.behind = behind / (behind + 4.0);
        }
    }

    #[inline(always)]
    fn link(&mut self, pyramid: &Pyramid) {
        self.links.resize(4 * self.stacks.len() + 1, [NO_STACK; 2]);
        let mut standing = Vec::new();
        select(&mut standing, self.stacks.len(), |stack| {
            self.stacks[stack].standing > 0.0
        });
        let (links, footprints, stacks) = (
            &mut self.links[..],
            self.footprints.as_slice(),
            self.stack_of_column.as_slice(),
        );
        let mut count = 0;
        for own in standing {
            let [x, y] = footprints[own.index()].place;
            let reach = REACH * pyramid.lens.spacing(self.stacks[own].bearing.range);
            // The four neighbors with smaller keys; the other four link to this one.
            for column in &pyramid.fine.near(self.stacks[own].fine)[1..5] {
                let other = Id::new(stacks[column.index()].index().min(own.index()));
                let [other_x, other_y] = footprints[other.index()].place;
                let is_near =
                    (other_x - x) * (other_x - x) + (other_y - y) * (other_y - y) < reach * reach;
                links[count] = [own, other];
                count += usize::from((other != own) & is_near);
            }
        }
        self.links.truncate(count);
    }

    #[inline(always)]
    pub fn add_texture<S: Simd>(&mut self, simd: S, pyramid: &Pyramid, open: &OpenVoxels) {
        for (doubtful, shape) in open.shapes.entries() {
            let voxel = &self.voxels[open.doubtful[doubtful]];
            let count = pyramid.fine.centers[open.doubtful_voxels[doubtful]].count;
            // A handful of points has no shape to speak of.
            let weight = (count - 4.0).clamp(0.0, 16.0) * f32::from(voxel.stands);
            let sums = &mut self.footprints[voxel.stack].texture;
            sums.add(simd, &Texture::of(&shape.cues), weight);
        }
    }
}
