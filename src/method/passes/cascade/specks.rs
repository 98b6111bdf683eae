//! The pass that tells snow, rain and dust from thin things.

use super::pass::{Classifier, Subjects};
use crate::method::classify::GROUP;
use crate::method::describe::pyramid::{Medium, Pyramid};
use crate::method::describe::shape::Shape;
use crate::method::describe::specks::{Speck, Specks};
use crate::method::ids::{Id, Per};
use crate::method::passes::belief::{Belief, Ruling};
use crate::method::workers::Workers;

/// Its two outputs.
pub const SOLID: usize = 0;
pub const NOISE: usize = 1;

/// Where the sensor sees less far on average, in meters, it is in a room. No snow falls there, and
/// the legs of far furniture look just like it.
pub const MIN_OPENNESS: f32 = 12.0;

/// Noise hides a point from the robot, so the pass must be this sure.
const CERTAINTY: f32 = 0.5;

#[derive(Default)]
pub struct SpeckPass {
    pub specks: Specks,
    ids: Vec<Id<Speck>>,
    verdicts: Vec<[f32; GROUP]>,
}

impl SpeckPass {
    pub fn subjects<'a>(&'a mut self, pyramid: &'a Pyramid) -> Subjects<'a, Speck> {
        self.ids.clear();
        self.ids.extend(self.specks.voxels.ids());
        Subjects {
            pyramid,
            facts: &self.specks,
            ids: &self.ids,
        }
    }

    pub fn classify(
        &mut self,
        workers: &Workers,
        pyramid: &Pyramid,
        cell_shapes: &Per<Medium, Shape>,
        classifier: &Classifier<Speck>,
    ) {
        self.specks.find(workers, pyramid, cell_shapes);
        let mut verdicts = std::mem::take(&mut self.verdicts);
        self.subjects(pyramid)
            .classify(workers, classifier, 1, &mut verdicts);
        self.verdicts = verdicts;
    }

    /// Gives the specks that are noise that label.
    pub fn rule(&self, label: u8, belief: &mut Belief) {
        for (&voxel, verdict) in self.specks.voxels.iter().zip(&self.verdicts) {
            if verdict[NOISE] > CERTAINTY {
                belief.rulings[voxel.index()] = Ruling {
                    label,
                    confidence: verdict[NOISE],
                    ..Ruling::default()
                };
            }
        }
    }
}
