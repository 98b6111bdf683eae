//! Connected groups of columns in which something stands on the ground: a car, a hedge, a wall.

use crate::simd::{add, refill};
use fearless_simd::{f32x8, prelude::*};
use std::hint::select_unpredictable;

/// What a column adds to its blob.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub place: [f32; 2],
    /// Above the ground.
    pub top: f32,
    /// How open the view behind it is, from 0 to 1.
    pub behind: f32,
    /// Weighted sums of shape cues; the last is the sum of the weights.
    pub texture: [f32; 8],
    pub votes: [f32; 8],
}

#[derive(Clone, Copy, Default)]
pub struct Blob {
    /// Length, width, greatest height, mean height, number of columns, and mean view behind.
    /// Until it is measured: sums of 1, x, y, x², y², xy, the top and the view behind.
    pub size: [f32; 8],
    /// The mean of each shape cue.
    pub texture: [f32; 8],
    pub votes: [f32; 8],
    /// Sums count x and y from here, which keeps them precise.
    origin: [f32; 2],
    top: f32,
}

#[derive(Default)]
pub struct Blobs {
    /// A union-find forest while linking; afterwards each member's blob.
    parents: Vec<u32>,
    blobs: Vec<Blob>,
}

impl Blobs {
    /// Groups `members` by `links`, which are pairs of their indices.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        members: &[Footprint],
        links: impl Iterator<Item = [u32; 2]>,
    ) {
        self.parents.clear();
        self.parents.extend(0..members.len() as u32);
        for [a, b] in links {
            let (a, b) = (self.root(a), self.root(b));
            self.parents[a.max(b) as usize] = a.min(b);
        }
        // A parent comes before its children, so its entry already names the blob.
        let mut count = 0;
        for member in 0..members.len() {
            let parent = self.parents[member] as usize;
            self.parents[member] = if parent == member {
                count
            } else {
                self.parents[parent]
            };
            count += u32::from(parent == member);
        }

        refill(&mut self.blobs, count as usize, Blob::default());
        for (member, &blob) in members.iter().zip(&self.parents) {
            let blob = &mut self.blobs[blob as usize];
            blob.origin = select_unpredictable(blob.size[0] == 0.0, member.place, blob.origin);
            let (x, y) = (
                member.place[0] - blob.origin[0],
                member.place[1] - blob.origin[1],
            );
            let terms = [1.0, x, y, x * x, y * y, x * y, member.top, member.behind];
            add(&mut blob.size, f32x8::load_array(simd, terms));
            add(
                &mut blob.texture,
                f32x8::load_array_ref(simd, &member.texture),
            );
            blob.top = if member.top > blob.top {
                member.top
            } else {
                blob.top
            };
        }
        for blob in &mut self.blobs {
            blob.measure();
        }
    }

    /// Sums up the members' latest votes.
    #[inline(always)]
    pub fn tally<S: Simd>(&mut self, simd: S, members: &[Footprint]) {
        self.blobs.iter_mut().for_each(|blob| blob.votes = [0.0; 8]);
        for (member, &blob) in members.iter().zip(&self.parents) {
            add(
                &mut self.blobs[blob as usize].votes,
                f32x8::load_array_ref(simd, &member.votes),
            );
        }
    }

    #[inline(always)]
    pub fn of(&self, member: usize) -> &Blob {
        &self.blobs[self.parents[member] as usize]
    }

    #[inline(always)]
    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }
}

impl Blob {
    #[inline(always)]
    fn measure(&mut self) {
        let columns = self.size[0];
        let [_, x, y, xx, yy, xy, top, behind] = self.size.map(|sum| sum / columns);
        let (xx, yy, xy) = (xx - x * x, yy - y * y, xy - x * y);
        let (middle, gap) = (
            (xx + yy) / 2.0,
            ((xx - yy) * (xx - yy) / 4.0 + xy * xy).sqrt(),
        );
        // A uniform bar is √12 standard deviations long.
        let [length, width] =
            [middle + gap, middle - gap].map(|variance| (12.0 * variance.abs()).sqrt());
        // Blobs with few points tend to 0.
        self.texture = self.texture.map(|sum| sum / (self.texture[7] + 4.0));
        self.size = [length, width, self.top, top, columns, behind, 0.0, 0.0];
    }
}
