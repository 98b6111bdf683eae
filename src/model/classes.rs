//! What a model can tell apart: names, colors and the ids that stand for them in label files.

use serde::{Deserialize, Serialize};

/// The label of a point that has no class. Class `i` of a model has label `i + 1`.
pub const UNLABELED: u8 = 0;

const UNLABELED_COLOR: [u8; 3] = [128, 128, 128];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub name: String,
    pub color: [u8; 3],
    /// The ids that mean this class in training data. The first is written to `.label` files.
    pub ids: Vec<u16>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classes(Vec<Class>);

impl Classes {
    /// The seven classes of the default model, with SemanticKITTI's ids.
    pub fn standard() -> Self {
        let class = |name: &str, color, ids: &[u16]| Class {
            name: name.into(),
            color,
            ids: ids.into(),
        };
        Self(vec![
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
        ])
    }

    /// The number of classes, `unlabeled` not counted.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Each class with its label.
    pub fn iter(&self) -> impl Iterator<Item = (u8, &Class)> {
        (1..).zip(&self.0)
    }

    fn get(&self, label: u8) -> Option<&Class> {
        self.0.get(usize::from(label).checked_sub(1)?)
    }

    pub fn name(&self, label: u8) -> &str {
        self.get(label).map_or("unlabeled", |class| &class.name)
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

    /// The label of the class named `ground`. Without one, every point is an obstacle.
    pub fn ground(&self) -> Option<u8> {
        let found = self.iter().find(|(_, class)| class.name == "ground");
        found.map(|(label, _)| label)
    }
}
