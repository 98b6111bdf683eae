//! Two spin images about each candidate's own axis: a close one of its points, with the paper's
//! 0.1 m rings, and a wide one of its voxels.

use super::Candidates;
use super::measure::Measures;
use crate::method::describe::block::{BLOCK, Block};
use crate::method::describe::context::Context;
use crate::method::describe::context::stacks::Stack;
use crate::method::describe::pyramid::Pyramid;
use crate::method::ids::{Id, Per};
use crate::method::scan::Scan;
use crate::method::simd::refill;
use crate::method::workers::Workers;
use fearless_simd::dispatch;

const SIDE: usize = 8;
/// The width of a ring and the height of a layer, in meters. The last of each has no end.
const CLOSE: [f32; 2] = [0.1, 0.26];
const WIDE: [f32; 2] = [0.35, 0.35];
/// A longer candidate gets no close image.
const MAX_LENGTH: f32 = 2.2;

/// The points of the stacks that need them, stack by stack.
#[derive(Default)]
pub(super) struct Points {
    /// For each voxel, its stack's number plus one, or 0.
    stack_of_voxel: Vec<u32>,
    /// Where each stack's points end, once they are all in.
    ends: Per<Stack, u32>,
    chosen: Vec<u32>,
    points: Vec<[f32; 3]>,
}

struct Image([f32; BLOCK]);

impl Image {
    #[inline(always)]
    fn add(&mut self, [x, y, z]: [f32; 3], weight: f32, about: &Measures, [ring, layer]: [f32; 2]) {
        let (dx, dy, height) = (x - about.axis[0], y - about.axis[1], z - about.ground - 0.1);
        let last = (SIDE - 1) as f32;
        let [ring, layer] =
            [(dx * dx + dy * dy).sqrt() / ring, height / layer].map(|bin| bin.min(last) as u8);
        self.0[usize::from(layer * SIDE as u8 + ring) % BLOCK] += weight * f32::from(height > 0.0);
    }

    /// The root of each bin's share.
    #[inline(always)]
    fn block(&self) -> Block {
        let total = self.0.iter().sum::<f32>().max(1.0);
        Block(self.0.map(|count| ((count / total).sqrt() * 450.0) as u8))
    }
}

impl Candidates {
    pub(super) fn draw(
        &mut self,
        workers: &Workers,
        scan: &Scan,
        pyramid: &Pyramid,
        context: &Context,
    ) {
        let (mut points, mut images) = (
            std::mem::take(&mut self.points),
            std::mem::take(&mut self.images),
        );
        images.resize(self.all.len(), [Block::ZERO; 2]);
        let candidates = || self.all.iter().zip(&*self.measures);
        workers.join(
            || dispatch!(workers.level, _ => points.gather(self, scan, pyramid, context)),
            || dispatch!(workers.level, _ => for ((candidate, about), [_, block]) in candidates().zip(&mut *images) {
                let mut wide = Image([0.0; BLOCK]);
                for voxel in self.stacks_of(candidate).iter().flat_map(|&stack| self.voxels_of(stack)) {
                    let center = &pyramid.fine.centers[context.open.voxels[voxel]];
                    wide.add(center.place(), center.count, about, WIDE);
                }
                *block = wide.block();
            }),
        );
        dispatch!(workers.level, _ => for ((candidate, about), [block, _]) in candidates().zip(&mut *images) {
            let mut close = Image([0.0; BLOCK]);
            for &stack in self.stacks_of(candidate).iter().filter(|_| about.length < MAX_LENGTH) {
                points.of(stack).iter().for_each(|&point| close.add(point, 1.0, about, CLOSE));
            }
            *block = close.block();
        });
        (self.points, self.images) = (points, images);
    }
}

impl Points {
    #[inline(always)]
    fn gather(
        &mut self,
        candidates: &Candidates,
        scan: &Scan,
        pyramid: &Pyramid,
        context: &Context,
    ) {
        refill(&mut self.stack_of_voxel, pyramid.fine.centers.len() + 2, 0);
        refill(&mut self.ends, candidates.posts.len() + 1, 0);
        let all = candidates.all.iter().zip(&*candidates.measures);
        for (candidate, _) in all.filter(|(_, about)| about.length < MAX_LENGTH) {
            for &stack in candidates.stacks_of(candidate) {
                let voxels = candidates
                    .voxels_of(stack)
                    .map(|voxel| context.open.voxels[voxel]);
                voxels.for_each(|voxel| {
                    self.stack_of_voxel[voxel.index()] = stack.index() as u32 + 1
                });
            }
        }
        self.chosen.resize(scan.len() + 1, 0);
        let (chosen, stacks, mut count) = (&mut self.chosen[..], &self.stack_of_voxel[..], 0);
        for (first, voxels) in (0..).step_by(8).zip(pyramid.voxel_of_point.chunks(8)) {
            // Most stretches of a scan line have none.
            if voxels
                .iter()
                .fold(0, |any, voxel| any | stacks[voxel.index()])
                != 0
            {
                for (point, voxel) in (first..).zip(voxels) {
                    chosen[count] = point;
                    count += usize::from(stacks[voxel.index()] != 0);
                }
            }
        }
        let stack_of = |point: u32| {
            self.stack_of_voxel[pyramid.voxel_of_point[point as usize].index()] as usize
        };
        let ends = self.ends.as_mut_slice();
        self.chosen[..count]
            .iter()
            .for_each(|&point| ends[stack_of(point)] += 1);
        (1..ends.len()).for_each(|stack| ends[stack] += ends[stack - 1]);
        self.points.resize(count, [0.0; 3]);
        for &point in &self.chosen[..count] {
            let next = &mut ends[stack_of(point) - 1];
            self.points[*next as usize] = scan.point(point as usize);
            *next += 1;
        }
    }

    #[inline(always)]
    fn of(&self, stack: Id<Stack>) -> &[[f32; 3]] {
        let start = stack
            .index()
            .checked_sub(1)
            .map_or(0, |before| self.ends[Id::new(before)]);
        &self.points[start as usize..self.ends[stack] as usize]
    }
}
