//! Format 1, frozen: these structs describe files that exist, and never change. Only the migration
//! follows today's model.

use crate::method::describe::exact;
use crate::method::passes::cascade::pass::Classifier;
use crate::method::passes::outputs::Outputs;
use crate::method::passes::{cascade, paper};
use crate::method::{classes, classify};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct Model {
    classes: Vec<Class>,
    obstacles: Vec<u16>,
    method: Method,
    provenance: String,
}

#[derive(Deserialize)]
struct Class {
    name: String,
    color: [u8; 3],
    ids: Vec<u16>,
}

#[derive(Deserialize)]
enum Method {
    Cascade(Cascade),
    Paper(Paper),
}

#[derive(Deserialize)]
struct Cascade {
    voxel_width: f32,
    uses_intensity: bool,
    plain_ground: f32,
    /// To get a shape and a second pass, and to get each later one.
    doubt: [f32; 2],
    edge_steepness: f32,
    passes: Vec<Vec<Table>>,
}

#[derive(Deserialize)]
struct Table {
    bits: u8,
    projections: [[i16; 32]; 8],
    offsets: [i32; 8],
    weights: Vec<[[i16; 32]; 8]>,
    biases: Vec<[i32; 8]>,
}

#[derive(Deserialize)]
struct Paper {
    rings: Bins,
    layers: Bins,
    bits: Vec<Affine>,
    models: BTreeMap<u32, Vec<Affine>>,
}

/// Start, width and count.
type Bins = (f32, f32, u8);
/// Weights and a constant.
type Affine = (Vec<f32>, f32);

/// The blocks that the first pass read, and each later one.
const COARSE_BLOCKS: [&str; 2] = ["coarse shape", "medium shape"];
const FINE_BLOCKS: [&str; 3] = ["fine shape", "votes 1-8", "setting"];

pub fn migrate(old: Model) -> Result<super::Model> {
    let class = |Class { name, color, ids }| classes::Class {
        ground: classes::is_named_ground(&name),
        name,
        color,
        ids,
    };
    let classes = classes::Classes::new(
        old.classes.into_iter().map(class).collect(),
        old.obstacles,
        Vec::new(),
    )?;
    let method = match old.method {
        Method::Cascade(old) => super::Method::Cascade(migrate_cascade(old, &classes)?),
        Method::Paper(old) => super::Method::Paper(migrate_paper(old)),
    };
    Ok(super::Model {
        classes,
        method,
        provenance: old.provenance,
    })
}

fn migrate_cascade(old: Cascade, classes: &classes::Classes) -> Result<cascade::Cascade> {
    let table = |old: Table| classify::Table {
        bits: old.bits,
        digit: 23,
        projections: classify::Linear(old.projections),
        offsets: old.offsets,
        weights: old.weights.into_iter().map(classify::Linear).collect(),
        biases: old.biases,
    };
    let tables = |old: Vec<Table>| classify::Tables(old.into_iter().map(table).collect());
    let mut passes = old.passes.into_iter().map(tables);
    let coarse = passes.next().context("it has no pass")?;
    let [first_doubt, later_doubt] = old.doubt;
    let doubts = [0.0].into_iter().chain(std::iter::repeat(later_doubt));
    let refinement = |(tables, doubt)| cascade::Refinement {
        doubt,
        classifier: Classifier::new(FINE_BLOCKS.map(String::from).into(), tables),
    };
    Ok(cascade::Cascade {
        outputs: Outputs::with_clutter(classes),
        specks: None,
        objects: None,
        tuning: cascade::Tuning {
            reads_grain: false,
            drops_repeats: false,
            drops_buried: false,
            judges_by_footing: false,
            voxel_width: old.voxel_width,
            uses_intensity: old.uses_intensity,
            plain_ground: old.plain_ground,
            doubt: first_doubt,
            max_haste: 4.0,
            edge_steepness: old.edge_steepness,
            // There was one block of votes, whatever the number of classes.
            votes_as: std::array::from_fn(|output| output as u8 % 8),
        },
        coarse: Classifier::new(COARSE_BLOCKS.map(String::from).into(), coarse),
        refinements: passes.zip(doubts).map(refinement).collect(),
    })
}

fn migrate_paper(old: Paper) -> paper::Paper {
    let bins = |(start, width, count)| exact::Bins {
        start,
        width,
        count,
    };
    let bit = |(weights, offset)| classify::Bit { weights, offset };
    let binary = |(weights, bias)| classify::Binary { weights, bias };
    let model = |(code, old): (u32, Vec<Affine>)| {
        (
            code,
            classify::OneAgainstAll(old.into_iter().map(binary).collect()),
        )
    };
    paper::Paper {
        shape: exact::SpinShape {
            rings: bins(old.rings),
            layers: bins(old.layers),
        },
        classifier: classify::HashedLogistic {
            hash: classify::SpectralHash {
                bits: old.bits.into_iter().map(bit).collect(),
            },
            models: old.models.into_iter().map(model).collect(),
        },
    }
}
