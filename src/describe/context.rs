//! What an earlier pass says about a voxel's surroundings, as two more blocks.
//!
//! The first is a spin image of class probabilities: votes summed over ever wider rings of columns,
//! below and above head height. The second has heights above the terrain and the sizes of blobs.

use super::{
    blobs::{Blobs, Footprint},
    block::{Block, spread_over_ramps, squash, to_bytes},
    grid::NEAR,
    pyramid::{Pyramid, Scale},
    terrain::{Ground, Terrain},
};
use crate::simd::{LANES, Workers, refill};
use fearless_simd::{dispatch, f32x8, f32x16, prelude::*};

/// A voxel's class probabilities. Class i votes in lane i modulo 8.
pub type Votes = [f32; 8];

/// Votes below and above [`HEAD_HEIGHT`], which keeps a tree's crown apart from the car under it.
type Bands = [Votes; 2];
const HEAD_HEIGHT: f32 = 2.2;
/// Anything lower is too near the ground to join a blob.
const ANKLE_HEIGHT: f32 = 0.25;

/// A fine column that has open voxels: those that are not plainly ground.
#[derive(Clone, Copy)]
struct Stack {
    /// Its column at each scale.
    columns: [u32; 3],
    ground: Ground,
    bottom: f32,
    sky: f32,
    /// The number of points between ankle and head height.
    standing: f32,
}

#[derive(Clone, Copy)]
struct Open {
    stack: u32,
    z: f32,
    weight: f32,
    band: u8,
    stands: bool,
}

#[derive(Default)]
pub struct Context {
    terrain: Terrain,
    voxels: Vec<Open>,
    stacks: Vec<Stack>,
    footprints: Vec<Footprint>,
    stack_of_column: Vec<u32>,
    /// Pairs of stacks that touch.
    links: Vec<[u32; 2]>,
    /// Per scale and column: its own votes, and those of the nine columns around it.
    votes: [Vec<Bands>; 3],
    pooled: [Vec<[[u8; 8]; 2]>; 3],
    favorites: Vec<u8>,
    /// Blobs of whatever touches, and of what touches and votes alike.
    objects: Blobs,
    parts: Blobs,
}

impl Context {
    /// Lays out the `open` voxels over the terrain that the medium cells' `is_ground` implies.
    pub fn survey(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        is_ground: impl Iterator<Item = f32>,
        open: &[u32],
    ) {
        dispatch!(workers.level, _ => {
            self.terrain.estimate(pyramid, is_ground);
            self.stack(pyramid, open);
            self.link(pyramid);
        });
    }

    #[inline(always)]
    fn stack(&mut self, pyramid: &Pyramid, open: &[u32]) {
        let [fine, medium, coarse] = &pyramid.grids;
        refill(&mut self.stack_of_column, fine.columns.len(), u32::MAX);
        self.voxels.clear();
        self.stacks.clear();
        self.footprints.clear();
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
            let ground = self.terrain.ground[columns[1] as usize];
            let stack = self.stacks.len() as u32;
            let bottom = fine.centers[first][2] - ground.near;
            let (mut sums, mut standing, mut top) = ([0.0; 2], 0.0, bottom);
            self.voxels.extend(voxels.iter().map(|&voxel| {
                let [x, y, z, count] = fine.centers[voxel as usize];
                let height = z - ground.near;
                let stands = (height > ANKLE_HEIGHT) & (height <= HEAD_HEIGHT);
                let mass = count * f32::from(stands);
                (sums, standing) = ([sums[0] + mass * x, sums[1] + mass * y], standing + mass);
                // The top is where the first gap begins.
                top = if height - top < 1.0 { height } else { top };
                Open {
                    stack,
                    z,
                    weight: count.min(4.0),
                    band: u8::from(height > HEAD_HEIGHT),
                    stands,
                }
            }));
            let sky = pyramid.sky(&fine.centers[first]) - ground.near;
            self.stacks.push(Stack {
                columns,
                ground,
                bottom,
                sky,
                standing,
            });
            let place = sums.map(|sum| sum / standing.max(1.0));
            self.footprints.push(Footprint {
                place,
                top,
                votes: Votes::default(),
            });
            self.stack_of_column[columns[0] as usize] =
                if standing > 0.0 { stack } else { u32::MAX };
        }
    }

    #[inline(always)]
    fn link(&mut self, pyramid: &Pyramid) {
        const REACH: f32 = 0.62;
        self.links.resize(4 * self.stacks.len() + 1, [0; 2]);
        let mut count = 0;
        for (index, stack) in self
            .stacks
            .iter()
            .enumerate()
            .filter(|(_, stack)| stack.standing > 0.0)
        {
            let [x, y] = self.footprints[index].place;
            // The four neighbors with smaller keys; the other four link to this one.
            for &column in &pyramid
                .grid(Scale::Fine)
                .around::<5>(stack.columns[0] as usize)[1..]
            {
                let other = self.stack_of_column[column].min(index as u32);
                let [dx, dy] = self.footprints[other as usize].place;
                self.links[count] = [index as u32, other];
                let is_near = (dx - x) * (dx - x) + (dy - y) * (dy - y) < REACH * REACH;
                count += usize::from((other != index as u32) & is_near);
            }
        }
        self.links.truncate(count);
    }

    /// Sums up the latest `votes`, one for each open voxel.
    pub fn tally(&mut self, workers: &Workers, pyramid: &Pyramid, votes: &[Votes]) {
        dispatch!(workers.level, simd => {
            self.pool(simd, pyramid, votes);
            self.find_blobs(simd);
        });
    }

    #[inline(always)]
    fn pool<S: Simd>(&mut self, simd: S, pyramid: &Pyramid, votes: &[Votes]) {
        for (sums, grid) in self.votes.iter_mut().zip(&pyramid.grids) {
            refill(sums, grid.columns.len(), Bands::default());
        }
        self.footprints
            .iter_mut()
            .for_each(|footprint| footprint.votes = Votes::default());
        for (voxel, votes) in self.voxels.iter().zip(votes) {
            let votes = f32x8::load_array_ref(simd, votes) * voxel.weight;
            for (sums, column) in self
                .votes
                .iter_mut()
                .zip(self.stacks[voxel.stack as usize].columns)
            {
                add(&mut sums[column as usize][usize::from(voxel.band)], votes);
            }
            add(
                &mut self.footprints[voxel.stack as usize].votes,
                votes * f32::from(voxel.stands),
            );
        }
        for scale in 0..3 {
            let (grid, votes, pooled) = (
                &pyramid.grids[scale],
                &self.votes[scale],
                &mut self.pooled[scale],
            );
            pooled.resize(grid.columns.len(), [[0; 8]; 2]);
            for (column, pooled) in pooled.iter_mut().enumerate().skip(1) {
                if votes[column].as_flattened().iter().all(|&vote| vote == 0.0) {
                    continue;
                }
                let mut sum = f32x16::splat(simd, 0.0);
                for column in grid.around::<NEAR>(column) {
                    sum += f32x16::from_slice(simd, votes[column].as_flattened());
                }
                to_bytes(shares(sum)).store_slice(pooled.as_flattened_mut());
            }
        }
    }

    #[inline(always)]
    fn find_blobs<S: Simd>(&mut self, simd: S) {
        self.favorites.clear();
        for footprint in &self.footprints {
            let votes = f32x8::load_array_ref(simd, &footprint.votes);
            self.favorites
                .push(votes.simd_eq(votes.reduce_max()).to_bitmask() as u8);
        }
        let links = self.links.iter().copied();
        self.objects.find(simd, &self.footprints, links.clone());
        let alike = |[a, b]: &[u32; 2]| self.favorites[*a as usize] == self.favorites[*b as usize];
        self.parts.find(simd, &self.footprints, links.filter(alike));
    }

    /// The two blocks of the open voxel `index`, whose own votes are `own`.
    #[inline(always)]
    pub fn describe<S: Simd>(&self, simd: S, index: usize, own: &Votes) -> [Block; 2] {
        let voxel = &self.voxels[index];
        let (at, band) = (voxel.stack as usize, usize::from(voxel.band));
        let stack = &self.stacks[at];
        let (object, part) = (self.objects.of(at), self.parts.of(at));
        let [fine, medium, coarse] = stack.columns.map(|column| column as usize);

        let mut blocks = [Block::ZERO; 2];
        let image = &mut blocks[0].0;
        let column = f32x8::load_array_ref(simd, &self.votes[0][fine][band]);
        let own = f32x8::load_array_ref(simd, own) * 100.0;
        to_bytes(shares(own.combine(column))).store_slice(&mut image[..16]);
        let blobs = f32x8::load_array_ref(simd, &object.votes)
            .combine(f32x8::load_array_ref(simd, &part.votes));
        to_bytes(shares(blobs)).store_slice(&mut image[16..32]);
        image[32..40].copy_from_slice(&self.pooled[0][fine][band]);
        image[40..48].copy_from_slice(&self.pooled[1][medium][band]);
        image[48..56].copy_from_slice(&self.pooled[1][medium][1 - band]);
        image[56..].copy_from_slice(&self.pooled[2][coarse][band]);

        // Each cue with the value that lands in the middle of its range.
        let cues: [(f32, f32); LANES] = [
            (voxel.z - stack.ground.near + 0.1, 0.25),
            (voxel.z - stack.ground.wide + 0.3, 1.5),
            (stack.ground.support, 8.0),
            (stack.bottom + 0.1, 0.6),
            (self.footprints[at].top, 1.6),
            (stack.sky - self.footprints[at].top, 0.6),
            (object.size[0], 3.5),
            (object.size[1], 1.2),
            (object.size[2], 1.8),
            (object.size[3], 1.3),
            (object.size[4], 20.0),
            (part.size[0], 3.0),
            (part.size[1], 0.8),
            (part.size[2], 1.8),
            (part.size[3], 1.3),
            (part.size[4], 12.0),
        ];
        let values = f32x16::load_array(simd, cues.map(|(value, _)| value));
        let halves = f32x16::load_array(simd, cues.map(|(_, half)| half));
        spread_over_ramps(to_bytes(squash(values, halves)), &mut blocks[1].0);
        blocks
    }
}

#[inline(always)]
fn add<S: Simd>(sum: &mut Votes, votes: f32x8<S>) {
    (f32x8::load_array_ref(votes.simd, sum) + votes).store_array(sum);
}

/// Divides two sets of votes by their totals, or a little more so that few votes count for less.
#[inline(always)]
fn shares<S: Simd>(votes: f32x16<S>) -> f32x16<S> {
    votes / (crate::simd::sum_of_eights(votes) + 1.0)
}
