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
    /// Ids of points that may be anything but a vehicle, a person or a bicycle.
    background: Vec<u16>,
}

impl Classes {
    pub const MAX: usize = 31;

    pub(crate) fn new(
        classes: Vec<Class>,
        obstacles: Vec<u16>,
        background: Vec<u16>,
    ) -> Result<Self> {
        let classes = Self {
            classes,
            obstacles,
            background,
        };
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
        owners.extend(self.background.iter().map(|&id| (id, "background")));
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
            background: Vec::new(),
        }
    }

    /// The ten classes of the default model, with SemanticKITTI's ids.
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
            class("person", [245, 45, 60], &[30, 31, 32, 253, 254, 255]),
            class("bicycle", [250, 130, 200], &[11, 15]),
            class("other", [165, 125, 90], &[99]),
            class("noise", [235, 235, 245], &[1, 110]),
        ];
        Self {
            classes,
            obstacles: vec![52],
            background: vec![100],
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

    pub(crate) fn is_background(&self, id: u16) -> bool {
        self.background.contains(&id)
    }

    /// These classes, then those of `base` that they lack. No id changes its meaning.
    pub(crate) fn completed_from(mut self, base: &Self) -> Result<Self> {
        for (label, class) in base.iter() {
            if self.label_of_name(&class.name).is_none() {
                let is_free = |&id: &u16| {
                    self.label_of_id(id) == UNLABELED
                        && !self.is_obstacle(id)
                        && !self.is_background(id)
                };
                let mut ids: Vec<u16> = class.ids.iter().copied().filter(is_free).collect();
                ids.extend(ids.is_empty().then_some(u16::MAX - u16::from(label)));
                self.classes.push(Class {
                    ids,
                    ..class.clone()
                });
            }
        }
        self.check().map(|()| self)
    }

    /// The label of the class named `noise`, whose points are neither ground nor obstacles.
    pub fn noise(&self) -> Option<u8> {
        self.label_of_name("noise")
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

    pub(crate) fn ground_count(&self) -> usize {
        self.classes.iter().filter(|class| class.ground).count()
    }
}

/// What decides where a class does not say whether it is ground.
pub(crate) fn is_named_ground(name: &str) -> bool {
    name.eq_ignore_ascii_case("ground")
}
