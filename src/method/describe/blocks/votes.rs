//! A spin image of class probabilities: each output's share of the votes in ever wider surroundings.

use super::Kind;
use crate::method::describe::block::{Block, to_bytes};
use crate::method::describe::context::Context;
use crate::method::describe::context::blobs::Blob;
use crate::method::describe::context::open::{Doubtful, Open};
use crate::method::describe::context::polls::{Address, Tally, Votes};
use crate::method::describe::cues::{Share, cues};
use crate::method::describe::pyramid::Pyramid;
use crate::method::ids::Id;
use crate::method::simd::{LANES, sum_of_eights};
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

/// One block for each eight of a model's outputs.
pub const VOTES: [Kind<Doubtful>; 4] = [
    votes::<0>("votes 1-8"),
    votes::<1>("votes 9-16"),
    votes::<2>("votes 17-24"),
    votes::<3>("votes 25-32"),
];

cues! {
    struct Voters;
    fn gather<S>(simd: S, tally: &Tally, at: &Place) -> f32x8<S>;

    /// The voxel's own probabilities
    own: load(simd, &tally.voxels[at.voxel]) * 100.0 => Share,
    /// The votes in its column, on its side of head height
    column: load(simd, &tally.fine.own[at.address.fine].0[at.band]) => Share,
    /// In its object
    object: load(simd, &tally.objects[at.object]) => Share,
    /// In its part
    part: load(simd, &tally.parts[at.part]) => Share,
    /// In the nine fine columns around it, on its side of head height
    near: load(simd, &tally.fine.around[at.address.fine].0[at.band]) => Share,
    /// In the nine medium columns, on its side
    wide: load(simd, &tally.medium.around[at.address.medium].0[at.band]) => Share,
    /// In the nine medium columns, on the other side
    other_band: load(simd, &tally.medium.around[at.address.medium].0[1 - at.band]) => Share,
    /// In the nine coarse columns, on its side
    far: load(simd, &tally.coarse.around[at.address.coarse].0[at.band]) => Share,
}

#[inline(always)]
fn load<S: Simd>(simd: S, votes: &Votes) -> f32x8<S> {
    f32x8::load_array_ref(simd, votes)
}

struct Place {
    voxel: Id<Open>,
    address: Address,
    band: usize,
    object: Id<Blob>,
    part: Id<Blob>,
}

const fn votes<const TALLY: usize>(name: &'static str) -> Kind<Doubtful> {
    let fill =
        |workers: &Workers,
         _: &Pyramid,
         context: &Context,
         voxels: &[Id<Doubtful>],
         blocks: &mut [Block]| { fill(workers, context, TALLY, voxels, blocks) };
    Kind {
        name,
        cues: CUES,
        fill,
    }
}

fn fill(
    workers: &Workers,
    context: &Context,
    wanted: usize,
    voxels: &[Id<Doubtful>],
    blocks: &mut [Block],
) {
    let Some(shown) = context.tallies.get(wanted) else {
        return blocks.fill(Block::ZERO);
    };
    let voxels = voxels
        .iter()
        .map(|&voxel| context.open.doubtful[voxel])
        .zip(blocks);
    dispatch!(workers.level, simd => match &context.tallies[..] {
        // A lone tally is its own total, and compiles to code without the sums.
        [_] | [] => for (voxel, block) in voxels {
            describe(simd, context, shown, (shown, &[]), voxel, block);
        },
        [first, others @ ..] => for (voxel, block) in voxels {
            describe(simd, context, shown, (first, others), voxel, block);
        },
    });
}

#[inline(always)]
fn describe<S: Simd>(
    simd: S,
    context: &Context,
    shown: &Tally,
    (first, others): (&Tally, &[Tally]),
    voxel: Id<Open>,
    block: &mut Block,
) {
    let stacked = &context.stacks.voxels[voxel];
    let place = Place {
        voxel,
        address: context.polls.addresses[stacked.stack],
        band: usize::from(stacked.is_overhead),
        object: context.objects.blob_of[stacked.stack],
        part: context.parts.blob_of[stacked.stack],
    };
    let shown = gather(simd, shown, &place).into_array();
    let mut totals = gather(simd, first, &place).into_array();
    for tally in others {
        for (total, votes) in totals
            .iter_mut()
            .zip(gather(simd, tally, &place).into_array())
        {
            *total += votes;
        }
    }
    for (pair, bytes) in block.0.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let shown = shown[2 * pair].combine(shown[2 * pair + 1]);
        let total = sum_of_eights(totals[2 * pair].combine(totals[2 * pair + 1]));
        // A little more than the total, so that few votes count for less.
        to_bytes(shown / (total + 1.0)).store_array(bytes);
    }
}
