//! The grain of a voxel, of the cells around it and of the whole scan, on two ramps each.

use super::Kind;
use crate::method::describe::block::{Block, spread_over_ramps};
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::grain::{CUES, Grain};
use crate::method::describe::pyramid::Medium;
use crate::method::simd::LANES;
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16};

pub const OF_CELL: Kind<Medium> = Kind {
    name: "grain",
    cues: CUES,
    fill: |workers, pyramid, facts, cells, blocks| {
        let around = |&cell| (Grain::default(), facts.grains.around(pyramid, cell));
        pack(workers, cells.iter().map(around), blocks);
    },
};

pub const OF_VOXEL: Kind<Doubtful> = Kind {
    name: "grain",
    cues: CUES,
    fill: |workers, _, context, voxels, blocks| {
        let around = |&voxel| {
            (
                context.open.grains[voxel],
                context.open.grains_around[voxel],
            )
        };
        pack(workers, voxels.iter().map(around), blocks);
    },
};

fn pack(
    workers: &Workers,
    grains: impl Iterator<Item = (Grain, [Grain; 3])>,
    blocks: &mut [Block],
) {
    dispatch!(workers.level, simd => for ((voxel, [medium, coarse, scan]), block) in grains.zip(blocks) {
        let pairs = [[voxel, medium], [coarse, scan]];
        for (pair, ramps) in pairs.iter().zip(block.0.chunks_exact_mut(2 * LANES)) {
            spread_over_ramps(u8x16::from_slice(simd, pair.as_flattened()), ramps);
        }
    });
}
