//! A cell's spin image, then its shape cues on two ramps each.

use super::Kind;
use crate::method::describe::block::{Block, spread_over_ramps};
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::pyramid::Medium;
use crate::method::describe::shape::{CUES, Shape};
use crate::method::describe::specks::Speck;
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x16};

/// Of the coarse cell around a medium one.
pub const COARSE: Kind<Medium> = Kind {
    name: "coarse shape",
    cues: CUES,
    fill: |workers, pyramid, shapes, cells, blocks| {
        let parents = cells.iter().map(|&cell| pyramid.coarse_of[cell]);
        pack(workers, parents.map(|cell| &shapes.coarse[cell]), blocks);
    },
};

pub const MEDIUM: Kind<Medium> = Kind {
    name: "medium shape",
    cues: CUES,
    fill: |workers, _, shapes, cells, blocks| {
        pack(
            workers,
            cells.iter().map(|&cell| &shapes.medium[cell]),
            blocks,
        );
    },
};

pub const FINE: Kind<Doubtful> = Kind {
    name: "fine shape",
    cues: CUES,
    fill: |workers, _, context, voxels, blocks| {
        pack(
            workers,
            voxels.iter().map(|&voxel| &context.open.shapes[voxel]),
            blocks,
        );
    },
};

pub const OF_SPECK: Kind<Speck> = Kind {
    name: "fine shape",
    cues: CUES,
    fill: |workers, _, specks, some, blocks| {
        pack(
            workers,
            some.iter().map(|&speck| &specks.shapes[speck]),
            blocks,
        );
    },
};

/// Of the medium cell around it.
pub const AROUND_SPECK: Kind<Speck> = Kind {
    name: "medium shape",
    cues: CUES,
    fill: |workers, _, specks, some, blocks| {
        pack(
            workers,
            some.iter().map(|&speck| &specks.surroundings[speck]),
            blocks,
        );
    },
};

fn pack<'a>(workers: &Workers, shapes: impl Iterator<Item = &'a Shape>, blocks: &mut [Block]) {
    dispatch!(workers.level, simd => {
        for (shape, block) in shapes.zip(blocks) {
            let (image, ramps) = block.0.split_at_mut(shape.image.len());
            image.copy_from_slice(&shape.image);
            spread_over_ramps(u8x16::load_array(simd, shape.cues.into_array()), ramps);
        }
    });
}
