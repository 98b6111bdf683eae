//! Class probabilities at the places that were classified.

use super::outputs::{OutputSet, Outputs};
use crate::method::classify::GROUP;
use crate::method::describe::pyramid::{Center, Fine};
use crate::method::ids::Id;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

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

    /// Looks up one output at any voxel.
    #[inline(always)]
    pub fn probability_of(&self, output: usize) -> impl Fn(Id<Fine>) -> f32 {
        let (rows, width) = (self.probabilities.as_flattened(), self.groups * GROUP);
        move |voxel| rows[voxel.index() * width + output]
    }

    /// Multiplies the odds of one output against the others that are not ground.
    #[inline(always)]
    pub fn weigh<S: Simd>(
        &mut self,
        simd: S,
        site: impl Into<Id<Site>>,
        output: usize,
        factor: f32,
        ground: OutputSet,
    ) {
        let start = site.into().index() * self.groups;
        let row = &mut self.probabilities[start..][..self.groups];
        let rest = 1.0 - ground.sum(row.as_flattened());
        let scale = rest / (rest - row.as_flattened()[output] * (1.0 - factor)).max(1e-6);
        let [one, factor, scale] = [1.0, factor, scale].map(|it| f32x8::splat(simd, it));
        let weighed = OutputSet::from_iter([output]);
        for (group, values) in row.iter_mut().enumerate() {
            let factors = weighed.lanes(simd, group).select(factor, one);
            let scales = ground.lanes(simd, group).select(one, scale);
            (f32x8::load_array_ref(simd, values) * factors * scales).store_array(values);
        }
    }

    /// Lowers the probability of some classes to at most `limit`. The others share what they lose.
    #[inline]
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::simd::instruction_sets;
    use fearless_simd::dispatch;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn weighing_scales_one_outputs_odds_and_leaves_the_ground() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let (ground, site) = (OutputSet::from_iter([0, 9]), Id::<Site>::new(0));
        for ((_, level), output) in instruction_sets().into_iter().cycle().zip([1, 7, 8, 15]) {
            let odds: [f32; 16] = rng.random();
            let before = odds.map(|it| it / odds.iter().sum::<f32>());
            let mut belief = Belief {
                probabilities: before.as_chunks().0.into(),
                groups: 2,
                ..Belief::default()
            };
            dispatch!(level, simd => belief.weigh(simd, site, output, 0.25, ground));
            let after = belief.of(site);
            assert!((after.iter().sum::<f32>() - 1.0).abs() < 1e-5);
            assert!(ground.indices().all(|it| after[it] == before[it]));
            let ratio = |row: &[f32]| row[output] / row[3];
            assert!((ratio(after) / ratio(&before) - 0.25).abs() < 1e-5);
        }
    }
}
