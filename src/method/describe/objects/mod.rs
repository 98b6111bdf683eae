//! Candidate objects: sets of stacks that may each be one whole vehicle, person or bicycle.
//!
//! They overlap. A cluster of like votes, its union with others that fit one car, the cars and people that
//! a row or group may split into, and whatever stands alone are all proposed, and the classifier chooses.

mod extent;
mod images;
pub mod measure;
mod propose;

use super::block::Block;
use super::context::Context;
use super::context::blobs::Blobs;
use super::context::open::Open;
use super::context::stacks::{HEAD_HEIGHT, Stack, Stacked};
use super::pyramid::{Fine, Pyramid};
use crate::method::ids::{Id, Per};
use crate::method::scan::Scan;
use crate::method::simd::refill;
use crate::method::workers::Workers;
use fearless_simd::dispatch;
use images::Points;
use measure::Measures;
use std::hint::select_unpredictable;
use std::ops::Range;

/// In meters above the ground: nothing higher is part of an object.
const TALLEST: f32 = 4.3;
/// How many candidates a thread takes at a time.
const JOB: usize = 16;

/// The probabilities of a voxel's being each of these.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Votes {
    pub vehicle: f32,
    pub person: f32,
    pub building: f32,
    pub vegetation: f32,
    pub fence: f32,
    pub pole: f32,
    pub other: f32,
    /// Of anything but ground.
    pub all: f32,
}

impl Votes {
    #[inline(always)]
    fn add(&mut self, other: &Self, weight: f32) {
        let sums: &mut [f32; 8] = bytemuck::cast_mut(self);
        let terms: &[f32; 8] = bytemuck::cast_ref(other);
        sums.iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum += term * weight);
    }
}

/// What of a stack could belong to an object.
#[derive(Clone, Default)]
pub struct Post {
    /// Its voxels below head height, and those above that seem to be of a vehicle.
    pub voxels: Range<u32>,
    /// Summed over its standing points.
    pub votes: Votes,
    pub top: f32,
    /// The number of its points from hip height up.
    pub upper: f32,
    /// The number of stacks that it touches.
    pub links: f32,
}

/// How a candidate came to be proposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    VehicleCluster,
    PersonCluster,
    Joined,
    Split,
    Alone,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub origin: Origin,
    members: Range<usize>,
}

#[derive(Default)]
pub struct Candidates {
    pub all: Per<Candidate, Candidate>,
    pub measures: Per<Candidate, Measures>,
    /// The close and the wide spin image.
    pub images: Per<Candidate, [Block; 2]>,
    pub posts: Per<Stack, Post>,
    members: Vec<Id<Stack>>,
    clusters: Blobs,
    points: Points,
}

impl Candidates {
    pub fn find(
        &mut self,
        workers: &Workers,
        scan: &Scan,
        pyramid: &Pyramid,
        context: &Context,
        votes: impl Fn(Id<Fine>) -> Votes + Sync,
    ) {
        self.raise_posts(workers, pyramid, context, &votes);
        dispatch!(workers.level, _ => self.propose(context));
        self.measure(workers, pyramid, context);
        self.draw(workers, scan, pyramid, context);
    }

    #[inline(always)]
    pub fn stacks_of(&self, candidate: &Candidate) -> &[Id<Stack>] {
        &self.members[candidate.members.clone()]
    }

    #[inline(always)]
    pub fn voxels_of(&self, stack: Id<Stack>) -> impl Iterator<Item = Id<Open>> + use<> {
        self.posts[stack]
            .voxels
            .clone()
            .map(|index| Id::new(index as usize))
    }

    fn raise_posts(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        context: &Context,
        votes: &(impl Fn(Id<Fine>) -> Votes + Sync),
    ) {
        const STACKS: usize = 1024;
        let stacks = &context.stacks;
        refill(&mut self.posts, stacks.stacks.len(), Post::default());
        workers.each((0..).step_by(STACKS).zip(self.posts.chunks_mut(STACKS)), |(first, posts)| {
            let [start, end] = [first, first + STACKS].map(|stack| stacks.voxels.partition_point(|it| it.stack.index() < stack));
            let voxels = stacks.voxels.as_slice()[start..end].iter().zip(&context.open.voxels.as_slice()[start..end]);
            let (all, centers) = (stacks.stacks.as_slice(), pyramid.fine.centers.as_slice());
            dispatch!(workers.level, _ => for (index, (stacked, &voxel)) in (start as u32..).zip(voxels) {
                let height = stacked.z - all[stacked.stack.index()].ground.near;
                if height <= TALLEST {
                    let post = &mut posts[stacked.stack.index() - first];
                    post.add(index, stacked, height, centers[voxel.index()].count, &votes(voxel));
                }
            });
        });
        let posts = self.posts.as_mut_slice();
        (stacks.links.as_flattened().iter()).for_each(|stack| posts[stack.index()].links += 1.0);
    }
}

impl Post {
    /// Takes its open voxels from the bottom up.
    #[inline(always)]
    fn add(&mut self, index: u32, stacked: &Stacked, height: f32, count: f32, votes: &Votes) {
        const HIP_HEIGHT: f32 = 0.9;
        self.voxels =
            select_unpredictable(self.voxels.is_empty(), index..index, self.voxels.clone());
        // The upper part of a truck's box looks like a wall.
        let goes_on = (self.votes.vehicle > 0.5 * self.votes.all)
            & (height < self.top + 0.5)
            & (votes.building > 0.3);
        if (height <= HEAD_HEIGHT) | ((votes.vehicle > 0.3) | goes_on) & (self.voxels.end == index)
        {
            (self.voxels.end, self.top) = (index + 1, height);
            self.votes.add(
                votes,
                count * f32::from(stacked.stands | stacked.is_overhead),
            );
            self.upper += count * f32::from(height > HIP_HEIGHT);
        }
    }
}
