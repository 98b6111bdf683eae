//! The coarse pass: every medium cell, by its own shape and that of the coarse cell around it.

use super::pass::{Classifier, Subjects};
use crate::method::classify::GROUP;
use crate::method::describe::blocks::CellShapes;
use crate::method::describe::pyramid::{Coarse, Fine, Medium, Pyramid};
use crate::method::describe::shape;
use crate::method::ids::{Id, Per};
use crate::method::passes::belief::Belief;
use crate::method::passes::outputs::OutputSet;
use crate::method::workers::Workers;

#[derive(Default)]
pub struct CoarsePass {
    cells: Vec<Id<Medium>>,
    parents: Vec<Id<Coarse>>,
    pub shapes: CellShapes,
    verdicts: Vec<[f32; GROUP]>,
    /// Each cell's probability of being ground.
    pub is_ground: Per<Medium, f32>,
}

impl CoarsePass {
    pub fn describe(&mut self, workers: &Workers, pyramid: &Pyramid) {
        self.cells.clear();
        self.cells.extend(pyramid.medium.centers.ids());
        self.parents.clear();
        self.parents.extend(pyramid.coarse.centers.ids());
        let CellShapes {
            medium,
            coarse,
            footing,
            grains,
        } = &mut self.shapes;
        workers.join(
            || shape::describe(workers, pyramid, &pyramid.medium, &self.cells, medium),
            || {
                footing.describe(workers, pyramid);
                grains.describe(workers, pyramid);
                shape::describe(workers, pyramid, &pyramid.coarse, &self.parents, coarse);
            },
        );
    }

    pub fn subjects<'a>(&'a self, pyramid: &'a Pyramid) -> Subjects<'a, Medium> {
        Subjects {
            pyramid,
            facts: &self.shapes,
            ids: &self.cells,
        }
    }

    /// Where each voxel's subject is among the [`subjects`](Self::subjects).
    pub fn subject_of_voxels(&self, pyramid: &Pyramid) -> Per<Fine, Option<usize>> {
        pyramid
            .medium_of
            .iter()
            .map(|cell| Some(cell.index()))
            .collect()
    }

    /// Gives every voxel the verdict on its cell.
    pub fn classify(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        classifier: &Classifier<Medium>,
        ground: OutputSet,
        belief: &mut Belief,
    ) {
        let (mut verdicts, groups) = (std::mem::take(&mut self.verdicts), belief.groups);
        self.subjects(pyramid)
            .classify(workers, classifier, groups, &mut verdicts);

        belief
            .probabilities
            .resize(pyramid.medium_of.len() * groups, [0.0; GROUP]);
        let cells = pyramid.medium_of.entries();
        belief.adopt(&verdicts, cells.map(|(voxel, cell)| (voxel, cell.index())));

        let is_ground = |row: &[[f32; GROUP]]| ground.sum(row.as_flattened());
        self.is_ground.clear();
        self.is_ground
            .extend(verdicts.chunks(groups).map(is_ground));
        self.verdicts = verdicts;
    }
}
