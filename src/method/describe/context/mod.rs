//! A voxel's surroundings, as the passes before have seen them: the terrain under it, the blobs
//! that it is part of, and its neighbors' votes.

pub mod blobs;
pub mod open;
pub mod polls;
pub mod stacks;
pub mod terrain;
pub mod texture;

use super::pyramid::Pyramid;
use super::{grain, shape};
use crate::method::ids::{Id, Per, select};
use crate::method::workers::Workers;
use blobs::Blobs;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use open::{Doubtful, OpenVoxels};
use polls::{Polls, Tally, Votes, sum_by_blob, sum_by_stack};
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
    favorites: Favorites,
}

impl Context {
    /// Sets the `open` voxels on the `terrain`, and gives the doubtful ones their shape and grain.
    pub fn survey(&mut self, workers: &Workers, pyramid: &Pyramid) {
        let OpenVoxels {
            voxels,
            doubtful_voxels,
            shapes,
            grains,
            ..
        } = &mut self.open;
        workers.join(
            || dispatch!(workers.level, _ => self.stacks.build(pyramid, &self.terrain, voxels)),
            || {
                shape::describe(workers, pyramid, &pyramid.fine, doubtful_voxels, shapes);
                grain::describe(
                    workers,
                    pyramid,
                    &pyramid.fine,
                    doubtful_voxels.iter().copied(),
                    grains,
                );
            },
        );
        dispatch!(workers.level, simd => self.stacks.add_texture(simd, pyramid, &self.open));
        let Stacks {
            stacks,
            footprints,
            links,
            ..
        } = &self.stacks;
        workers.join(
            || dispatch!(workers.level, simd => self.objects.find(simd, footprints, links.iter().copied())),
            || dispatch!(workers.level, _ => self.polls.open(pyramid, stacks)),
        );
    }

    /// Sums up the open voxels' votes, which each tally has been given, around the `chosen`.
    pub fn tally(&mut self, workers: &Workers, pyramid: &Pyramid, chosen: &[Id<Doubtful>]) {
        let Self {
            open,
            stacks,
            objects,
            parts,
            polls,
            tallies,
            favorites,
            ..
        } = self;
        let (mut columns, mut blobs) = (Vec::new(), Vec::new());
        for Tally {
            voxels,
            fine,
            medium,
            coarse,
            standing,
            objects,
            parts,
        } in tallies
        {
            columns.push((&*voxels, fine, medium, coarse));
            blobs.push((&*voxels, standing, objects, parts));
        }
        workers.join(
            || dispatch!(workers.level, simd => {
                for (voxels, standing, ..) in &mut blobs {
                    sum_by_stack(simd, stacks, voxels, standing);
                }
                let standing: Vec<_> = blobs.iter().map(|(_, standing, ..)| &**standing).collect();
                favorites.find_parts(simd, stacks, &standing, parts);
                for (_, standing, by_object, by_part) in &mut blobs {
                    sum_by_blob(simd, objects, standing, by_object);
                    sum_by_blob(simd, parts, standing, by_part);
                }
            }),
            || dispatch!(workers.level, simd => {
                polls.ask(chosen.iter().map(|&id| stacks.voxels[open.doubtful[id]].stack));
                for (voxels, fine, medium, coarse) in columns {
                    polls.count(simd, pyramid, stacks, voxels, (fine, medium, coarse));
                }
            }),
        );
    }
}

#[derive(Default)]
struct Favorites {
    /// A bit for each output that has the most votes.
    of_stack: Per<Stack, u32>,
    alike: Vec<Id<[Id<Stack>; 2]>>,
}

impl Favorites {
    /// `standing` has each tally's votes.
    #[inline(always)]
    fn find_parts<S: Simd>(
        &mut self,
        simd: S,
        stacks: &Stacks,
        standing: &[&Per<Stack, Votes>],
        parts: &mut Blobs,
    ) {
        let Stacks {
            footprints, links, ..
        } = stacks;
        self.of_stack.resize(footprints.len(), 0);
        for (stack, favorites) in footprints.ids().zip(&mut *self.of_stack) {
            let mut most = f32x8::splat(simd, 0.0);
            for votes in standing {
                most = most.max(f32x8::load_array_ref(simd, &votes[stack]));
            }
            let most = most.reduce_max();
            *favorites = 0;
            for votes in standing {
                let votes = f32x8::load_array_ref(simd, &votes[stack]);
                *favorites = *favorites << 8 | votes.simd_eq(most).to_bitmask() as u32;
            }
        }
        select(&mut self.alike, links.len(), |link| {
            let [a, b] = links[link.index()];
            self.of_stack[a] == self.of_stack[b]
        });
        parts.find(
            simd,
            footprints,
            self.alike.iter().map(|link| links[link.index()]),
        );
    }
}
