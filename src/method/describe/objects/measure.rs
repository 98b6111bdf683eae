//! A candidate's size, votes and surroundings.

use super::extent::Extent;
use super::{Candidate, Candidates, JOB, Votes};
use crate::method::describe::context::Context;
use crate::method::describe::context::texture::Texture;
use crate::method::describe::pyramid::Pyramid;
use crate::method::describe::pyramid::moments::lane;
use crate::method::workers::Workers;
use fearless_simd::{Simd, dispatch};

/// Heights are split into this many bands of this many meters. The last has no end.
const BANDS: usize = 4;
const BAND: f32 = 0.5;

/// Lengths are in meters, and heights above the ground.
#[derive(Clone, Copy, Default)]
pub struct Measures {
    /// The mean of its points.
    pub axis: [f32; 2],
    pub range: f32,
    pub ground: f32,
    pub length: f32,
    pub width: f32,
    /// Its extent across the line of sight, and along it.
    pub across: f32,
    pub depth: f32,
    pub top: f32,
    pub mean_top: f32,
    pub bottom: f32,
    /// How far its stacks go on above it, on average and at most.
    pub overhead: [f32; 2],
    /// From its top to the highest point seen that near.
    pub headroom: f32,
    pub stacks: f32,
    pub points: f32,
    /// Its share of the scan's points, times its squared range, over the area that it shows.
    pub density: f32,
    /// The spread of its voxels about its axis, by band of height.
    pub spreads: [f32; BANDS],
    /// Shares, but for `all`.
    pub votes: Votes,
    pub texture: Texture,
    /// Its points with neighbors on their scan line, then those under each bend.
    pub grades: [f32; 5],
    /// Its share of the stacks of the blob that it is part of, and that blob's length and top.
    pub share_of_blob: f32,
    pub blob_length: f32,
    pub blob_top: f32,
    pub links: f32,
    pub behind: f32,
    pub behind_obstacle: f32,
    pub support: f32,
    /// Of the ground under it, above the floor plane.
    pub rise: f32,
    /// How far the sensor sees on average.
    pub openness: f32,
}

impl Candidates {
    pub(super) fn measure(&mut self, workers: &Workers, pyramid: &Pyramid, context: &Context) {
        let mut measures = std::mem::take(&mut self.measures);
        measures.resize(self.all.len(), Measures::default());
        workers.each(self.all.chunks(JOB).zip(measures.chunks_mut(JOB)), |(candidates, measures)| {
            dispatch!(workers.level, simd => for (candidate, measures) in candidates.iter().zip(measures) {
                *measures = self.measures_of(simd, candidate, pyramid, context);
            });
        });
        self.measures = measures;
    }

    #[inline(always)]
    fn measures_of<S: Simd>(
        &self,
        simd: S,
        candidate: &Candidate,
        pyramid: &Pyramid,
        context: &Context,
    ) -> Measures {
        let (members, stacks) = (self.stacks_of(candidate), &context.stacks);
        let (count, mut it) = (
            members.len() as f32,
            Measures {
                bottom: f32::MAX,
                ..Measures::default()
            },
        );
        let mut votes = Votes::default();
        for &member in members {
            let (post, stack, footprint) = (
                &self.posts[member],
                &stacks.stacks[member],
                &stacks.footprints[member],
            );
            votes.add(&post.votes, 1.0);
            it.texture.add(simd, &footprint.texture, 1.0);
            it.axis = [0, 1].map(|axis| it.axis[axis] + post.votes.all * footprint.place[axis]);
            it.top = it.top.max(post.top);
            it.bottom = it.bottom.min(stack.bottom);
            it.overhead[1] = it.overhead[1].max(footprint.top - post.top);
            it.overhead[0] += (footprint.top - post.top) / count;
            it.mean_top += post.top / count;
            it.ground += stack.ground.near / count;
            it.headroom += stack.sky / count;
            it.links += post.links / count;
            it.behind += footprint.behind / count;
            it.behind_obstacle += stack.sight.behind_obstacle.clamp(0.0, 10.0) / count;
            it.support += stack.ground.support / count;
        }
        (it.points, it.stacks, it.texture) = (votes.all, count, it.texture.mean());
        it.votes.add(&votes, 1.0 / votes.all);
        it.axis = it.axis.map(|sum| sum / votes.all);
        let [x, y] = it.axis;
        it.range = (x * x + y * y).sqrt() + 1e-3;
        it.headroom -= it.top;
        it.rise = it.ground - pyramid.floor.height_at(x, y);
        [it.length, it.width] =
            Extent::of(members.iter().map(|&stack| stacks.footprints[stack].place)).size();

        let (mut bands, mut low, mut high) = ([(0.0, 0.0); BANDS], [0.0f32; 2], [0.0f32; 2]);
        for voxel in members.iter().flat_map(|&stack| self.voxels_of(stack)) {
            let center = &pyramid.fine.centers[context.open.voxels[voxel]];
            let (height, [dx, dy]) = (center.z - it.ground, [center.x - x, center.y - y]);
            let sums = &pyramid.fine.moments[context.open.voxels[voxel]].0[lane::GRADES..];
            (it.grades.iter_mut().zip(sums))
                .for_each(|(all, sum)| *all += sum * f32::from(height > 0.15));
            let (squares, points) = &mut bands[((height / BAND) as usize).min(BANDS - 1)];
            let weight = center.count * f32::from(height > 0.15);
            (*squares, *points) = (*squares + weight * (dx * dx + dy * dy), *points + weight);
            let seen = [(dx * y - dy * x) / it.range, (dx * x + dy * y) / it.range];
            (low, high) = (
                [0, 1].map(|i| low[i].min(seen[i])),
                [0, 1].map(|i| high[i].max(seen[i])),
            );
        }
        it.spreads = bands.map(|(squares, points)| (squares / f32::max(points, 1.0)).sqrt());
        [it.across, it.depth] = [0, 1].map(|i| high[i] - low[i]);
        it.density = it.points * it.range * it.range
            / (pyramid.points_inside * (it.across + 0.2) * it.top.max(0.3));

        let blob = context.objects.of(members[0]);
        (it.share_of_blob, it.blob_length, it.blob_top) =
            (count / blob.stacks, blob.length, blob.top);
        // As many as there would be without the lens.
        it.stacks *= pyramid.lens.spacing(it.range).powi(2);
        it.openness = context.open.openness;
        it
    }
}
