//! Class probabilities at the places that were classified.

use super::outputs::{OutputSet, Outputs};
use crate::method::classify::GROUP;
use crate::method::describe::pyramid::{Center, Fine};
use crate::method::ids::Id;

/// A voxel, or one of the paper's sampled points.
pub struct Site;

impl From<Id<Fine>> for Id<Site> {
    #[inline(always)]
    fn from(voxel: Id<Fine>) -> Self {
        Self::new(voxel.index())
    }
}

/// A pass's last word on what is not ground in a site. It says nothing if its label is 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ruling {
    pub label: u8,
    pub confidence: f32,
    /// The number, from 1, of the object or of the small blob that it is part of; 0 for none.
    pub thing: u32,
    /// The probability that this is one whole thing of its label.
    pub wholeness: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Belief {
    pub sites: Vec<Center>,
    /// For each site, `groups` groups of outputs.
    pub probabilities: Vec<[f32; GROUP]>,
    pub groups: usize,
    pub outputs: Outputs,
    /// For each site, or for none.
    pub rulings: Vec<Ruling>,
    /// One past the last site for a point that has none, and two past for one under the ground.
    pub site_of_point: Vec<Id<Site>>,
    /// How many times the odds of ground halve per meter above a site's center.
    pub edge_steepness: f32,
    /// While it is put together from tiles, the highest number of a thing so far.
    pub things: u32,
}

impl Belief {
    #[inline(always)]
    pub fn groups_of(&self, site: impl Into<Id<Site>>) -> &[[f32; GROUP]] {
        &self.probabilities[site.into().index() * self.groups..][..self.groups]
    }

    #[inline(always)]
    pub fn of(&self, site: impl Into<Id<Site>>) -> &[f32] {
        self.groups_of(site).as_flattened()
    }

    /// Gives each site the row of `verdicts` that is paired with it.
    #[inline(always)]
    pub fn adopt(
        &mut self,
        verdicts: &[[f32; GROUP]],
        pairs: impl Iterator<Item = (Id<Fine>, usize)> + Clone,
    ) {
        let groups = self.groups;
        // One group at a time, each copy has a fixed size.
        for group in 0..groups {
            for (site, row) in pairs.clone() {
                self.probabilities[site.index() * groups + group] = verdicts[row * groups + group];
            }
        }
    }

    /// Multiplies the odds of one output against the others that are not ground.
    pub fn weigh(
        &mut self,
        site: impl Into<Id<Site>>,
        output: usize,
        factor: f32,
        ground: OutputSet,
    ) {
        let start = site.into().index() * self.groups;
        let row = self.probabilities[start..][..self.groups].as_flattened_mut();
        let rest = 1.0 - ground.sum(row);
        let scale = rest / (rest - row[output] * (1.0 - factor)).max(1e-6);
        row[output] *= factor;
        for (output, probability) in row.iter_mut().enumerate() {
            *probability *= if ground.contains(output) { 1.0 } else { scale };
        }
    }

    /// Lowers the probability of some classes to at most `limit`. The others share what they lose.
    pub fn limit(&mut self, site: impl Into<Id<Site>>, classes: OutputSet, limit: f32) {
        let start = site.into().index() * self.groups;
        let row = self.probabilities[start..][..self.groups].as_flattened_mut();
        let held = classes.sum(row);
        if held > limit {
            let others = (row.iter().enumerate()).filter(|(class, _)| !classes.contains(*class));
            let scale = (1.0 - limit) / others.map(|(_, other)| other).sum::<f32>().max(1e-9);
            for (class, probability) in row.iter_mut().enumerate() {
                *probability = match classes.contains(class) {
                    true => *probability / held * limit,
                    false => *probability * scale,
                };
            }
        }
    }
}
