//! A medium cell's footing cues, on four ramps each.

use super::Kind;
use crate::method::describe::block::{Block, spread_over_ramps};
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::footing::CUES;
use crate::method::describe::pyramid::Medium;
use crate::method::simd::LANES;
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16};

pub const OF_CELL: Kind<Medium> = Kind {
    name: "footing",
    cues: CUES,
    fill: |workers, _, facts, cells, blocks| {
        pack(
            workers,
            cells.iter().map(|&cell| &facts.footing.cues[cell]),
            blocks,
        );
    },
};

/// Of the cell around a voxel.
pub const OF_VOXEL: Kind<Doubtful> = Kind {
    name: "footing",
    cues: CUES,
    fill: |workers, _, context, voxels, blocks| {
        pack(
            workers,
            voxels.iter().map(|&voxel| &context.open.footings[voxel]),
            blocks,
        );
    },
};

fn pack<'a>(workers: &Workers, cues: impl Iterator<Item = &'a [u8; LANES]>, blocks: &mut [Block]) {
    dispatch!(workers.level, simd => {
        for (cues, block) in cues.zip(blocks) {
            spread_over_ramps(u8x16::load_array_ref(simd, cues), &mut block.0);
        }
    });
}
