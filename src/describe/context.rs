//! What an earlier pass says about a voxel's surroundings, as two more blocks.
//!
//! The first is a spin image of class probabilities: votes summed over ever wider rings of columns,
//! below and above head height. The second has heights above the terrain, sightlines and blobs.

use super::{
    blobs::Blobs,
    block::{Block, spread_over_ramps, squash, to_bytes},
    grid::NEAR,
    pyramid::{Pyramid, Scale},
    stacks::Stacks,
    terrain::Terrain,
};
use crate::simd::{Workers, add, refill, select, sum_of_eights};
use fearless_simd::{dispatch, f32x8, f32x16, prelude::*};

/// A voxel's class probabilities. Class i votes in lane i modulo 8.
pub type Votes = [f32; 8];

/// The votes in the columns of one scale, below and above head height.
#[derive(Default)]
struct Poll {
    /// The place of each column that has votes, from 1.
    place_of_column: Vec<u32>,
    columns: Vec<u32>,
    own: Vec<[Votes; 2]>,
    /// The shares of the votes in the nine columns around each.
    around: Vec<[[u8; 8]; 2]>,
}

#[derive(Default)]
pub struct Context {
    terrain: Terrain,
    stacks: Stacks,
    polls: [Poll; 3],
    /// Each stack's place in each poll.
    places: Vec<[u32; 3]>,
    /// Blobs of whatever touches, and of what touches and votes alike.
    objects: Blobs,
    parts: Blobs,
    favorites: Vec<u8>,
    alike: Vec<u32>,
}

impl Context {
    /// Sets the `open` voxels on the terrain that the medium cells' `is_ground` implies.
    /// `blocks` are those of the voxels at the indices `described` of `open`.
    pub fn survey(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        is_ground: &[f32],
        open: &[u32],
        described: &[u32],
        blocks: &[Block],
    ) {
        dispatch!(workers.level, simd => {
            self.terrain.estimate(pyramid, is_ground);
            self.stacks.build(pyramid, &self.terrain, open);
            let count = |index: u32| pyramid.centers(Scale::Fine)[open[index as usize] as usize][3];
            self.stacks.add_texture(simd, described.iter().map(|&index| (index as usize, count(index))), blocks);
            self.objects.find(simd, &self.stacks.footprints, self.stacks.links.iter().copied());
            self.open_polls(pyramid);
        });
    }

    #[inline(always)]
    fn open_polls(&mut self, pyramid: &Pyramid) {
        self.places.resize(self.stacks.stacks.len(), [0; 3]);
        for (scale, (poll, grid)) in self.polls.iter_mut().zip(&pyramid.grids).enumerate() {
            refill(&mut poll.place_of_column, grid.columns.len(), 0);
            self.stacks
                .stacks
                .iter()
                .for_each(|stack| poll.place_of_column[stack.columns[scale] as usize] = 1);
            select(&mut poll.columns, grid.columns.len(), |column| {
                poll.place_of_column[column] == 1
            });
            (1..)
                .zip(&poll.columns)
                .for_each(|(place, &column)| poll.place_of_column[column as usize] = place);
            for (places, stack) in self.places.iter_mut().zip(&self.stacks.stacks) {
                places[scale] = poll.place_of_column[stack.columns[scale] as usize];
            }
        }
    }

    /// Sums up the latest `votes`, one for each open voxel.
    pub fn tally(&mut self, workers: &Workers, pyramid: &Pyramid, votes: &[Votes]) {
        dispatch!(workers.level, simd => {
            self.pool(simd, pyramid, votes);
            self.find_parts(simd);
            self.objects.tally(simd, &self.stacks.footprints);
            self.parts.tally(simd, &self.stacks.footprints);
        });
    }

    #[inline(always)]
    fn pool<S: Simd>(&mut self, simd: S, pyramid: &Pyramid, votes: &[Votes]) {
        for poll in &mut self.polls {
            refill(&mut poll.own, poll.columns.len() + 1, Default::default());
        }
        let ([fine, medium, coarse], footprints) = (&mut self.polls, &mut self.stacks.footprints);
        footprints
            .iter_mut()
            .for_each(|footprint| footprint.votes = Votes::default());
        for (voxel, votes) in self.stacks.voxels.iter().zip(votes) {
            let (stack, votes) = (
                voxel.stack as usize,
                f32x8::load_array_ref(simd, votes) * voxel.weight,
            );
            add(
                &mut fine.own[stack + 1][usize::from(voxel.is_overhead)],
                votes,
            );
            add(
                &mut footprints[stack].votes,
                votes * f32::from(voxel.stands),
            );
        }
        for (places, bands) in self.places.iter().zip(&fine.own[1..]) {
            for (band, votes) in bands.iter().enumerate() {
                let votes = f32x8::load_array_ref(simd, votes);
                add(&mut medium.own[places[1] as usize][band], votes);
                add(&mut coarse.own[places[2] as usize][band], votes);
            }
        }
        for (poll, grid) in self.polls.iter_mut().zip(&pyramid.grids) {
            poll.around.resize(poll.own.len(), [[0; 8]; 2]);
            let (own, place_of_column) = (&poll.own[..], &poll.place_of_column[..]);
            for (&column, around) in poll.columns.iter().zip(&mut poll.around[1..]) {
                let mut sum = f32x16::splat(simd, 0.0);
                for column in grid.around(column as usize, 0..NEAR) {
                    sum += f32x16::from_slice(
                        simd,
                        own[place_of_column[column] as usize].as_flattened(),
                    );
                }
                to_bytes(shares(sum)).store_slice(around.as_flattened_mut());
            }
        }
    }

    #[inline(always)]
    fn find_parts<S: Simd>(&mut self, simd: S) {
        let Stacks {
            footprints, links, ..
        } = &self.stacks;
        self.favorites.resize(footprints.len(), 0);
        for (favorite, footprint) in self.favorites.iter_mut().zip(footprints) {
            let votes = f32x8::load_array_ref(simd, &footprint.votes);
            *favorite = votes.simd_eq(votes.reduce_max()).to_bitmask() as u8;
        }
        select(&mut self.alike, links.len(), |link| {
            let [a, b] = links[link].map(|stack| self.favorites[stack as usize]);
            a == b
        });
        self.parts.find(
            simd,
            footprints,
            self.alike.iter().map(|&link| links[link as usize]),
        );
    }

    /// The two blocks of the open voxel `index`, whose own votes are `own`.
    #[inline(always)]
    pub fn describe<S: Simd>(
        &self,
        simd: S,
        index: usize,
        own: &Votes,
        [image, cues]: &mut [Block; 2],
    ) {
        let voxel = &self.stacks.voxels[index];
        let (at, band) = (voxel.stack as usize, usize::from(voxel.is_overhead));
        let (stack, top) = (&self.stacks.stacks[at], self.stacks.footprints[at].top);
        let (object, part) = (self.objects.of(at), self.parts.of(at));
        let [fine, medium, coarse] = self.places[at].map(|place| place as usize);
        macro_rules! eight {
            ($values:expr) => {
                f32x8::load_array_ref(simd, &$values)
            };
        }

        let image = &mut image.0;
        let own_and_column = (eight!(own) * 100.0).combine(eight!(self.polls[0].own[fine][band]));
        to_bytes(shares(own_and_column)).store_slice(&mut image[..16]);
        to_bytes(shares(eight!(object.votes).combine(eight!(part.votes))))
            .store_slice(&mut image[16..32]);
        image[32..40].copy_from_slice(&self.polls[0].around[fine][band]);
        image[40..48].copy_from_slice(&self.polls[1].around[medium][band]);
        image[48..56].copy_from_slice(&self.polls[1].around[medium][1 - band]);
        image[56..].copy_from_slice(&self.polls[2].around[coarse][band]);

        // Each cue is followed by the value that lands in the middle of its range.
        let (height, ground) = (voxel.z - stack.ground.near, stack.ground);
        let (values, halves) = unzip([
            (height + 0.03, 0.08),
            (height + 0.1, 0.25),
            (height, 2.0),
            (voxel.z - ground.wide + 0.3, 1.5),
            (top - height + 0.1, 0.5),
            (top, 1.6),
            (stack.bottom + 0.1, 0.6),
            (stack.sky - top, 0.6),
            (ground.support, 8.0),
            (stack.bearing.range, 10.0),
            (stack.sight[0], 3.0),
            (stack.sight[1], 8.0),
            (stack.sight[2], 3.0),
            (object.size[0], 3.5),
            (object.size[1], 1.2),
            (object.size[2], 1.8),
        ]);
        let (values, halves) = (
            f32x16::load_array(simd, values),
            f32x16::load_array(simd, halves),
        );
        spread_over_ramps(to_bytes(squash(values, halves)), &mut cues.0[..32]);
        let (values, halves) = unzip([
            (part.size[0], 3.0),
            (part.size[1], 0.8),
            (part.size[2], 1.8),
            (part.size[3], 1.3),
            (part.size[4], 12.0),
            (part.size[5], 0.6),
            (object.size[3], 1.3),
            (object.size[5], 0.6),
        ]);
        let texture = eight!(part.texture);
        let halves = eight!(halves).combine(-texture + 1.0);
        spread_over_ramps(
            to_bytes(squash(eight!(values).combine(texture), halves)),
            &mut cues.0[32..],
        );
    }
}

#[inline(always)]
fn unzip<const N: usize>(pairs: [(f32, f32); N]) -> ([f32; N], [f32; N]) {
    (
        pairs.map(|(first, _)| first),
        pairs.map(|(_, second)| second),
    )
}

/// Divides two sets of votes by their totals, or a little more so that few votes count for less.
#[inline(always)]
fn shares<S: Simd>(votes: f32x16<S>) -> f32x16<S> {
    votes / (sum_of_eights(votes) + 1.0)
}
