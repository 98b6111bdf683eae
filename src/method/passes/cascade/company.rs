//! Sparse voxels that take the verdict on the fullest one of their cell, which spares a third of
//! the fine passes' work. A few points have no shape of their own, and all else the two share.

use crate::method::describe::context::open::OpenVoxels;
use crate::method::describe::pyramid::{Fine, Medium, Pyramid};
use crate::method::ids::{Id, Per};
use crate::method::passes::belief::Belief;
use crate::method::simd::refill;

/// A voxel with more points speaks for itself.
const MAX_POINTS: f32 = 4.0;
/// So does any in a cell that is this likely ground.
const MAX_GROUND: f32 = 0.1;

#[derive(Default)]
pub struct Company {
    /// For each cell, the points and then the index of its fullest doubtful voxel.
    fullest: Per<Medium, u64>,
    /// Each follower, and its leader.
    pairs: Vec<[Id<Fine>; 2]>,
}

impl Company {
    /// Takes the followers out of the doubtful voxels.
    pub fn gather(
        &mut self,
        pyramid: &Pyramid,
        is_ground: &Per<Medium, f32>,
        open: &mut OpenVoxels,
    ) {
        let (centers, cells, voxels) = (&pyramid.fine.centers, &pyramid.medium_of, &open.voxels);
        refill(&mut self.fullest, is_ground.len(), 0);
        for voxel in open.doubtful.iter().map(|&id| voxels[id]) {
            let fullest = &mut self.fullest[cells[voxel]];
            *fullest = (*fullest)
                .max(u64::from(centers[voxel].count.to_bits()) << 32 | voxel.index() as u64);
        }
        self.pairs.resize(open.doubtful.len(), Default::default());
        let (doubtful, pairs) = (open.doubtful.as_mut_slice(), self.pairs.as_mut_slice());
        let (mut kept, mut followers) = (0, 0);
        for index in 0..doubtful.len() {
            let (id, voxel) = (doubtful[index], voxels[doubtful[index]]);
            let leader = Id::new(self.fullest[cells[voxel]] as u32 as usize);
            let follows = (leader != voxel)
                & (centers[voxel].count <= MAX_POINTS)
                & (is_ground[cells[voxel]] < MAX_GROUND);
            (doubtful[kept], pairs[followers]) = (id, [voxel, leader]);
            (kept, followers) = (
                kept + usize::from(!follows),
                followers + usize::from(follows),
            );
        }
        open.doubtful.truncate(kept);
        self.pairs.truncate(followers);
    }

    pub fn follow(&self, belief: &mut Belief) {
        let (groups, rows) = (belief.groups, belief.probabilities.as_mut_slice());
        for group in 0..groups {
            for [voxel, leader] in &self.pairs {
                rows[voxel.index() * groups + group] = rows[leader.index() * groups + group];
            }
        }
    }
}
