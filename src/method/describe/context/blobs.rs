//! Connected groups of stacks in which something stands on the ground: a car, a hedge, a wall.

use super::stacks::{Footprint, Stack};
use super::texture::Texture;
use crate::method::ids::{Id, Per};
use crate::method::simd::{add, refill};
use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use std::hint::select_unpredictable;

/// Lengths are in meters, and heights above the ground.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blob {
    pub length: f32,
    pub width: f32,
    pub top: f32,
    pub mean_top: f32,
    pub stacks: f32,
    /// How open the view behind it is, from 0 to 1.
    pub behind: f32,
    pub texture: Texture,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    /// Of 1, x, y, x², y², xy, the top and the view behind.
    terms: [f32; 8],
    texture: Texture,
    /// x and y count from here, which keeps the sums precise.
    origin: [f32; 2],
    top: f32,
}

#[derive(Default)]
pub struct Blobs {
    pub blobs: Per<Blob, Blob>,
    pub blob_of: Per<Stack, Id<Blob>>,
    /// A union-find forest, in which a parent comes before its children.
    parents: Per<Stack, Id<Stack>>,
    sums: Per<Blob, Sums>,
}

impl Blobs {
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        members: &Per<Stack, Footprint>,
        links: impl Iterator<Item = [Id<Stack>; 2]>,
    ) {
        let count = self.connect(members, links);
        refill(&mut self.sums, count, Sums::default());
        let sums = self.sums.as_mut_slice();
        for (member, blob) in members.iter().zip(&*self.blob_of) {
            sums[blob.index()].add(simd, member);
        }
        self.blobs.resize(count, Blob::default());
        for (blob, sums) in self.blobs.iter_mut().zip(&*self.sums) {
            *blob = sums.measure(simd);
        }
    }

    /// Fills in `blob_of` alone, and returns the number of blobs.
    #[inline(always)]
    pub fn connect(
        &mut self,
        members: &Per<Stack, Footprint>,
        links: impl Iterator<Item = [Id<Stack>; 2]>,
    ) -> usize {
        self.parents.clear();
        self.parents.extend(members.ids());
        let parents = self.parents.as_mut_slice();
        for [a, b] in links {
            let (a, b) = (root(parents, a.index()), root(parents, b.index()));
            parents[a.max(b)] = Id::new(a.min(b));
        }
        self.blob_of.resize(members.len(), Id::default());
        let (blobs, mut count) = (self.blob_of.as_mut_slice(), 0);
        for (member, parent) in parents.iter().enumerate() {
            let is_root = parent.index() == member;
            blobs[member] = select_unpredictable(is_root, Id::new(count), blobs[parent.index()]);
            count += usize::from(is_root);
        }
        count
    }

    #[inline(always)]
    pub fn of(&self, stack: Id<Stack>) -> &Blob {
        &self.blobs[self.blob_of[stack]]
    }
}

/// Most members are at most two steps from it, and those are taken without asking.
#[inline(always)]
fn root(parents: &mut [Id<Stack>], member: usize) -> usize {
    let mut root = parents[parents[member].index()].index();
    while parents[root].index() != root {
        parents[root] = parents[parents[root].index()];
        root = parents[root].index();
    }
    parents[member] = Id::new(root);
    root
}

impl Sums {
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, member: &Footprint) {
        let [stacks, ..] = self.terms;
        self.origin = select_unpredictable(stacks == 0.0, member.place, self.origin);
        let [x, y] = [0, 1].map(|axis| member.place[axis] - self.origin[axis]);
        let terms = [1.0, x, y, x * x, y * y, x * y, member.top, member.behind];
        add(&mut self.terms, f32x8::load_array(simd, terms));
        self.texture.add(simd, &member.texture, 1.0);
        self.top = if member.top > self.top {
            member.top
        } else {
            self.top
        };
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S) -> Blob {
        let [stacks, ..] = self.terms;
        let [_, x, y, xx, yy, xy, mean_top, behind] =
            (f32x8::load_array_ref(simd, &self.terms) / stacks).to_array();
        let (xx, yy, xy) = (xx - x * x, yy - y * y, xy - x * y);
        let middle = (xx + yy) / 2.0;
        let gap = ((xx - yy) * (xx - yy) / 4.0 + xy * xy).sqrt();
        // A uniform bar is √12 standard deviations long.
        let [length, width] =
            [middle + gap, middle - gap].map(|variance| (12.0 * variance.abs()).sqrt());
        Blob {
            length,
            width,
            top: self.top,
            mean_top,
            stacks,
            behind,
            texture: self.texture.mean(),
        }
    }
}
