//! Every block that a model can read, by name.
//!
//! Stored models depend on what each name means. So a block is never changed or renamed: a new or
//! better cue goes into a new block, in a file of its own and on one of the lists here.

mod footing;
mod grain;
mod object;
mod setting;
mod shape;
mod speck;
mod votes;

use super::block::Block;
use super::context::Context;
use super::context::open::Doubtful;
use super::cues::Cue;
use super::footing::Footing;
use super::grain::Grains;
use super::objects::{Candidate, Candidates};
use super::pyramid::{Coarse, Medium, Pyramid};
use super::shape::Shape;
use super::specks::{Speck, Specks};
use crate::method::ids::{Id, Per};
use crate::method::workers::Workers;
pub use votes::VOTES;

impl Subject for Medium {
    type Facts = CellShapes;
    const BLOCKS: &[&Kind<Self>] = &[
        &shape::COARSE,
        &shape::MEDIUM,
        &footing::OF_CELL,
        &grain::OF_CELL,
    ];
}

impl Subject for Doubtful {
    type Facts = Context;
    const BLOCKS: &[&Kind<Self>] = &[
        &shape::FINE,
        &VOTES[0],
        &VOTES[1],
        &VOTES[2],
        &VOTES[3],
        &setting::SETTING,
        &footing::OF_VOXEL,
        &grain::OF_VOXEL,
    ];
}

impl Subject for Speck {
    type Facts = Specks;
    const BLOCKS: &[&Kind<Self>] = &[&shape::OF_SPECK, &shape::AROUND_SPECK, &speck::AIR];
}

impl Subject for Candidate {
    type Facts = Candidates;
    const BLOCKS: &[&Kind<Self>] = &[
        &object::CLOSE_IMAGE,
        &object::WIDE_IMAGE,
        &object::OUTLINE,
        &object::NATURE,
    ];
}

/// What a pass classifies: medium cells, doubtful voxels, specks, or candidate objects.
pub trait Subject: Sized + 'static {
    /// What is known of them besides the pyramid.
    type Facts: Sync;
    /// A new model reads all of these that bear on its classes.
    const BLOCKS: &[&Kind<Self>];

    fn block(name: &str) -> Option<&'static Kind<Self>> {
        Self::BLOCKS.iter().copied().find(|kind| kind.name == name)
    }
}

#[derive(Default)]
pub struct CellShapes {
    pub medium: Per<Medium, Shape>,
    pub coarse: Per<Coarse, Shape>,
    pub footing: Footing,
    pub grains: Grains,
}

/// A kind of block.
pub struct Kind<S: Subject> {
    pub name: &'static str,
    pub cues: &'static [Cue],
    /// Gives each subject its block.
    pub fill: Fill<S>,
}

type Fill<S> = fn(&Workers, &Pyramid, &<S as Subject>::Facts, &[Id<S>], &mut [Block]);
