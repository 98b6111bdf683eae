//! What each entry of a row of probabilities stands for.

use crate::method::classes::{Classes, UNLABELED};
use crate::method::classify::GROUP;
use crate::method::simd::set_bits;
use fearless_simd::mask32x8;
use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

/// The label of each output. One that is [`UNLABELED`] is clutter: never a label, but it keeps a
/// bin from being a sure person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs(pub Vec<u8>);

impl Outputs {
    pub const MAX: usize = Classes::MAX + 1;

    /// One for each class.
    pub fn each(classes: &Classes) -> Self {
        Self(classes.iter().map(|(label, _)| label).collect())
    }

    /// One for each class, then clutter.
    pub fn with_clutter(classes: &Classes) -> Self {
        Self([Self::each(classes).0, vec![UNLABELED]].concat())
    }

    /// Those of a new cascade. Noise has a pass of its own, a voxel cannot tell a bicycle from a
    /// rider, and the class `other` is clutter. So the ten standard classes fit one group.
    pub fn for_voxels(classes: &Classes) -> Self {
        let label = |name| classes.label_of_name(name);
        let left_out = [
            classes.noise(),
            label("vehicle").and(label("person")).and(label("bicycle")),
            label("other").and(Some(UNLABELED)),
        ];
        let mut outputs = Self::with_clutter(classes);
        outputs.0.retain(|&label| !left_out.contains(&Some(label)));
        outputs
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// How many groups they fill.
    pub fn groups(&self) -> usize {
        self.count().div_ceil(GROUP)
    }

    pub fn of(&self, label: u8) -> Option<usize> {
        self.0.iter().position(|&own| own == label)
    }

    pub fn named(&self, classes: &Classes, name: &str) -> Option<usize> {
        self.of(classes.label_of_name(name)?)
    }

    pub fn those(&self, is_wanted: impl Fn(u8) -> bool) -> OutputSet {
        (0..self.count())
            .filter(|&output| is_wanted(self.0[output]))
            .collect()
    }

    pub fn ground(&self, classes: &Classes) -> OutputSet {
        self.those(|label| classes.is_ground(label))
    }
}

/// Some outputs, by their places in a row of probabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OutputSet(u32);

impl FromIterator<usize> for OutputSet {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Self {
        Self(indices.into_iter().fold(0, |set, index| set | 1 << index))
    }
}

impl OutputSet {
    #[inline(always)]
    pub fn contains(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        set_bits(self.0.into())
    }

    /// Those in one group of a row.
    #[inline(always)]
    pub fn lanes<S: Simd>(self, simd: S, group: usize) -> mask32x8<S> {
        mask32x8::from_bitmask(simd, (self.0 >> (group * GROUP)).into())
    }

    /// The probability of any of them.
    #[inline(always)]
    pub fn sum(self, row: &[f32]) -> f32 {
        self.indices().fold(0.0, |sum, index| sum + row[index])
    }
}
