//! What is not ground, whatever the models say: a ceiling, and the top of a lone bump or plateau.
//!
//! They look much like ground to a sparse lidar, and are rare enough for a model to risk the guess.

use crate::method::describe::context::Context;
use crate::method::describe::context::open::{Doubtful, OpenVoxels};
use crate::method::describe::context::stacks::Stacked;
use crate::method::describe::footing::Footing;
use crate::method::describe::pyramid::{Center, Pyramid};
use crate::method::describe::shape::prominence;
use crate::method::describe::sightlines::{Bearing, Sightlines};
use crate::method::ids::{Id, select};
use crate::method::passes::belief::Belief;
use crate::method::passes::outputs::OutputSet;
use std::ops::Range;

/// Format 1's rule for ceilings: the voxels far above the floor with low things seen beyond them.
pub fn overhangs(pyramid: &Pyramid, ground: OutputSet, belief: &mut Belief) {
    /// In meters above the floor.
    const LOW: f32 = 1.2;
    const HIGH: f32 = 1.9;
    let rise = |center: &Center| center.z - pyramid.floor.height_at(center.x, center.y);
    let (cells, voxels) = (&pyramid.medium.centers, &pyramid.fine.centers);
    let (mut low_cells, mut suspects, mut low) = (Vec::new(), Vec::new(), Sightlines::default());
    select(&mut low_cells, cells.len(), |cell| rise(&cells[cell]) < LOW);
    low.trace(
        low_cells.iter().map(|&cell| Bearing::of(&cells[cell])),
        std::iter::empty(),
    );
    select(&mut suspects, voxels.len(), |voxel| {
        (rise(&voxels[voxel]) > HIGH) & (ground.sum(belief.of(voxel)) > 0.0)
    });
    for voxel in suspects {
        if low.around(Bearing::of(&voxels[voxel])).most_beyond > 0.0 {
            belief.limit(voxel, ground, 0.0);
        }
    }
}

/// Whatever is seen from below.
pub fn ceilings(pyramid: &Pyramid, footing: &Footing, ground: OutputSet, belief: &mut Belief) {
    let (voxels, mut suspects) = (&pyramid.fine.centers, Vec::new());
    select(&mut suspects, voxels.len(), |voxel| voxels[voxel].z > 0.5);
    for voxel in suspects {
        if ground.sum(belief.of(voxel)) > 0.01
            && footing.is_overhead(pyramid, pyramid.medium_of[voxel])
        {
            belief.limit(voxel, ground, 0.0);
        }
    }
}

/// The points that are well above all that surrounds their voxel.
pub fn bumps(open: &OpenVoxels, ground: OutputSet, belief: &mut Belief) {
    /// In meters.
    const BUMP: f32 = 0.08;
    let limit = |height: f32| {
        // These odds at the voxel's center are even at `BUMP` above its surroundings.
        let halvings = (belief.edge_steepness * (BUMP - height)).clamp(-20.0, 20.0);
        let odds = f32::powi(2.0, halvings.round() as i32);
        odds / (1.0 + odds)
    };
    let limits: [f32; 256] =
        std::array::from_fn(|cue| prominence(cue as u8).map_or(f32::INFINITY, limit));
    for (&voxel, shape) in open.doubtful_voxels.iter().zip(&*open.shapes) {
        belief.limit(voxel, ground, limits[usize::from(shape.cues.prominence)]);
    }
}

/// The same for what is too wide to stand out among the voxels around it, as a pallet is.
pub fn plateaus(pyramid: &Pyramid, context: &Context, ground: OutputSet, belief: &mut Belief) {
    /// Of ground, at the voxel's center. Its lowest points may still be that.
    const LIMIT: f32 = 0.3;
    /// In meters above the ground around.
    const HEIGHTS: Range<f32> = 0.06..0.25;
    let Context {
        open,
        stacks,
        terrain,
        ..
    } = context;
    let stacked = |id: Id<Doubtful>| &stacks.voxels[open.doubtful[id]];
    let mut suspects = Vec::new();
    select(&mut suspects, open.doubtful.len(), |id| {
        // The plateau itself has raised that estimate a little.
        let height = stacked(id).z - stacks.stacks[stacked(id).stack].ground.wide;
        (height > HEIGHTS.start - 0.02) & (height < HEIGHTS.end)
    });
    for id in suspects {
        let (voxel, Stacked { stack, z, .. }) = (open.doubtful_voxels[id], *stacked(id));
        if ground.sum(belief.of(voxel)) > LIMIT
            && let Some(highest) = terrain.highest_around(pyramid, stacks.stacks[stack].medium)
            && z > highest + HEIGHTS.start
        {
            belief.limit(voxel, ground, LIMIT);
        }
    }
}
