//! What a model can tell apart: names, colors and the ids that stand for them in label files.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The label of a point that has no class. Class `i` of a model has label `i + 1`.
pub const UNLABELED: u8 = 0;

pub(crate) const UNLABELED_NAME: &str = "unlabeled";
const UNLABELED_COLOR: [u8; 3] = [128, 128, 128];

/// One class of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    pub color: [u8; 3],
    /// The ids that mean this class in training data. The first is written to `.label` files.
    pub ids: Vec<u16>,
    /// Whether a robot could stand on it. Every other class is an obstacle.
    pub ground: bool,
}

/// The classes of a model, in the order of their labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classes {
    classes: Vec<Class>,
    /// Ids of things that have no class but are not ground. Training ignores all other ids.
    obstacles: Vec<u16>,
}

impl Classes {
    pub const MAX: usize = 31;

    pub(crate) fn new(classes: Vec<Class>, obstacles: Vec<u16>) -> Result<Self> {
        let classes = Self { classes, obstacles };
        classes.check()?;
        Ok(classes)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let count = self.count();
        ensure!(
            (2..=Self::MAX).contains(&count),
            "there must be 2 to {} classes, not {count}",
            Self::MAX
        );
        let mut owners: HashMap<u16, &str> =
            self.obstacles.iter().map(|&id| (id, "obstacles")).collect();
        for (index, Class { name, ids, .. }) in self.classes.iter().enumerate() {
            let is_plain =
                (1..=64).contains(&name.chars().count()) && !name.contains(char::is_control);
            ensure!(
                is_plain,
                "a class name must be one line of 1 to 64 characters, not {name:?}"
            );
            ensure!(
                !name.eq_ignore_ascii_case(UNLABELED_NAME),
                "`{name}` is label 0 and cannot be a class; leave it out"
            );
            let is_same = |other: &Class| other.name.eq_ignore_ascii_case(name);
            ensure!(
                !self.classes[..index].iter().any(is_same),
                "two classes are named `{name}`"
            );
            ensure!(!ids.is_empty(), "class `{name}` has no ids");
            for &id in ids {
                let owner = *owners.entry(id).or_insert(name);
                ensure!(
                    owner == name,
                    "id {id} belongs to both `{owner}` and `{name}`"
                );
            }
        }
        Ok(())
    }

    /// The paper's four: ground, vehicle, building and vegetation.
    pub fn paper() -> Self {
        let mut classes = Self::standard().classes;
        classes.truncate(4);
        Self {
            classes,
            obstacles: Vec::new(),
        }
    }

    /// The seven classes of the default model, with SemanticKITTI's ids.
    pub fn standard() -> Self {
        let class = |name: &str, color, ids: &[u16]| Class {
            name: name.into(),
            color,
            ids: ids.into(),
            ground: is_named_ground(name),
        };
        let classes = vec![
            class("ground", [150, 80, 200], &[40, 44, 48, 49, 60, 72]),
            class(
                "vehicle",
                [250, 215, 30],
                &[10, 13, 16, 18, 20, 252, 256, 257, 258, 259],
            ),
            class("building", [50, 110, 245], &[50]),
            class("vegetation", [50, 180, 70], &[70, 71]),
            class("fence", [245, 135, 40], &[51]),
            class("pole", [70, 225, 235], &[80, 81]),
            class(
                "person",
                [245, 45, 60],
                &[30, 11, 15, 31, 32, 253, 254, 255],
            ),
        ];
        Self {
            classes,
            obstacles: vec![52, 99],
        }
    }

    /// The number of classes, `unlabeled` not counted.
    pub fn count(&self) -> usize {
        self.classes.len()
    }

    /// Each class with its label.
    pub fn iter(&self) -> impl Iterator<Item = (u8, &Class)> {
        (1..).zip(&self.classes)
    }

    fn get(&self, label: u8) -> Option<&Class> {
        self.classes.get(usize::from(label).checked_sub(1)?)
    }

    pub fn name(&self, label: u8) -> &str {
        self.get(label).map_or(UNLABELED_NAME, |class| &class.name)
    }

    pub fn color(&self, label: u8) -> [u8; 3] {
        self.get(label).map_or(UNLABELED_COLOR, |class| class.color)
    }

    /// The id that `.label` files hold for a label.
    pub fn id(&self, label: u8) -> u16 {
        self.get(label).map_or(0, |class| class.ids[0])
    }

    pub fn label_of_id(&self, id: u16) -> u8 {
        let found = self.iter().find(|(_, class)| class.ids.contains(&id));
        found.map_or(UNLABELED, |(label, _)| label)
    }

    /// Whether an id without a class is at least known not to be ground.
    pub(crate) fn is_obstacle(&self, id: u16) -> bool {
        self.obstacles.contains(&id)
    }

    /// The label of the class with this name, in any letter case.
    pub fn label_of_name(&self, name: &str) -> Option<u8> {
        let found = self
            .iter()
            .find(|(_, class)| class.name.eq_ignore_ascii_case(name));
        found.map(|(label, _)| label)
    }

    /// Whether a label is that of a ground class.
    pub fn is_ground(&self, label: u8) -> bool {
        self.get(label).is_some_and(|class| class.ground)
    }

    pub(crate) fn ground(&self) -> ClassSet {
        let places = self.classes.iter().enumerate();
        ClassSet(
            places
                .map(|(index, class)| u32::from(class.ground) << index)
                .sum(),
        )
    }
}

/// What decides where a class does not say whether it is ground.
pub(crate) fn is_named_ground(name: &str) -> bool {
    name.eq_ignore_ascii_case("ground")
}

/// Some classes, by their places in a row of probabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassSet(u32);

impl ClassSet {
    #[inline(always)]
    pub fn contains(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros() as usize);
            rest &= rest.wrapping_sub(1);
            index
        })
    }

    /// The probability of any of them.
    #[inline(always)]
    pub fn sum(self, row: &[f32]) -> f32 {
        self.indices().fold(0.0, |sum, index| sum + row[index])
    }
}
