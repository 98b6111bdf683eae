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
use super::context::stacks::{HEAD_HEIGHT, Stack};
use super::pyramid::{Fine, Pyramid};
use crate::method::ids::{Id, Per};
use crate::method::scan::Scan;
use crate::method::simd::{Workers, refill};
use fearless_simd::dispatch;
use images::Points;
use measure::Measures;
use std::ops::Range;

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
        votes: impl Fn(Id<Fine>) -> Votes,
    ) {
        dispatch!(workers.level, simd => {
            self.raise_posts(pyramid, context, &votes);
            self.propose(context);
            self.measure(simd, pyramid, context);
            self.draw(scan, pyramid, context);
        });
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

    #[inline(always)]
    fn raise_posts(
        &mut self,
        pyramid: &Pyramid,
        context: &Context,
        votes: &impl Fn(Id<Fine>) -> Votes,
    ) {
        const TALLEST: f32 = 4.3;
        const HIP_HEIGHT: f32 = 0.9;
        let stacks = &context.stacks;
        refill(&mut self.posts, stacks.stacks.len(), Post::default());
        for ((open, stacked), &voxel) in stacks.voxels.entries().zip(&*context.open.voxels) {
            let (post, index) = (&mut self.posts[stacked.stack], open.index() as u32);
            let height = stacked.z - stacks.stacks[stacked.stack].ground.near;
            if height > TALLEST {
                continue;
            }
            let (votes, count) = (votes(voxel), pyramid.fine.centers[voxel].count);
            if post.voxels.is_empty() {
                post.voxels = index..index;
            }
            // The upper part of a truck's box looks like a wall.
            let goes_on = post.votes.vehicle > 0.5 * post.votes.all
                && height < post.top + 0.5
                && votes.building > 0.3;
            if height <= HEAD_HEIGHT || (votes.vehicle > 0.3 || goes_on) && post.voxels.end == index
            {
                (post.voxels.end, post.top) = (index + 1, height);
                post.votes.add(
                    &votes,
                    count * f32::from(stacked.stands | stacked.is_overhead),
                );
                post.upper += count * f32::from(height > HIP_HEIGHT);
            }
        }
        for &[a, b] in &stacks.links {
            self.posts[a].links += 1.0;
            self.posts[b].links += 1.0;
        }
    }
}
