//! A voxel's surroundings, as the passes before have seen them: the terrain under it, the blobs
//! that it is part of, and its neighbors' votes.

pub mod blobs;
pub mod open;
pub mod polls;
pub mod stacks;
pub mod terrain;
pub mod texture;

use super::pyramid::{Medium, Pyramid};
use crate::method::ids::{Id, Per, select};
use crate::method::simd::Workers;
use blobs::Blobs;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use open::{Doubtful, OpenVoxels};
use polls::{Polls, Tally, sum_by_blob};
use stacks::{Stack, Stacks};
use terrain::Terrain;

#[derive(Default)]
pub struct Context {
    pub open: OpenVoxels,
    pub terrain: Terrain,
    pub stacks: Stacks,
    /// Blobs of whatever touches, and of what touches and votes alike.
    pub objects: Blobs,
    pub parts: Blobs,
    pub polls: Polls,
    /// One for each eight outputs.
    pub tallies: Vec<Tally>,
    /// A bit for each output that has the most votes.
    favorites: Per<Stack, u32>,
    alike: Vec<Id<[Id<Stack>; 2]>>,
}

impl Context {
    /// Sets the `open` voxels on the terrain that the cells' probability of being ground implies.
    pub fn survey(&mut self, workers: &Workers, pyramid: &Pyramid, is_ground: &Per<Medium, f32>) {
        dispatch!(workers.level, simd => {
            self.terrain.estimate(pyramid, is_ground);
            self.stacks.build(simd, pyramid, &self.terrain, &self.open);
            self.objects.find(simd, &self.stacks.footprints, self.stacks.links.iter().copied());
            self.polls.open(pyramid, &self.stacks.stacks);
        });
    }

    /// Sums up the open voxels' votes, which each tally has been given, around the `chosen`.
    pub fn tally(&mut self, workers: &Workers, pyramid: &Pyramid, chosen: &[Id<Doubtful>]) {
        dispatch!(workers.level, simd => {
            let chosen = chosen.iter().map(|&id| self.stacks.voxels[self.open.doubtful[id]].stack);
            self.polls.ask(chosen);
            for tally in &mut self.tallies {
                self.polls.count(simd, pyramid, &self.stacks, tally);
            }
            self.find_parts(simd);
            for tally in &mut self.tallies {
                sum_by_blob(simd, &self.objects, &tally.standing, &mut tally.objects);
                sum_by_blob(simd, &self.parts, &tally.standing, &mut tally.parts);
            }
        });
    }

    #[inline(always)]
    fn find_parts<S: Simd>(&mut self, simd: S) {
        let Stacks {
            footprints, links, ..
        } = &self.stacks;
        self.favorites.resize(footprints.len(), 0);
        for (stack, favorites) in footprints.ids().zip(&mut *self.favorites) {
            let mut most = f32x8::splat(simd, 0.0);
            for tally in &self.tallies {
                most = most.max(f32x8::load_array_ref(simd, &tally.standing[stack]));
            }
            let most = most.reduce_max();
            *favorites = 0;
            for tally in &self.tallies {
                let votes = f32x8::load_array_ref(simd, &tally.standing[stack]);
                *favorites = *favorites << 8 | votes.simd_eq(most).to_bitmask() as u32;
            }
        }
        select(&mut self.alike, links.len(), |link| {
            let [a, b] = links[link.index()];
            self.favorites[a] == self.favorites[b]
        });
        let alike = self.alike.iter().map(|link| links[link.index()]);
        self.parts.find(simd, footprints, alike);
    }
}
