//! Fences, guardrails and free-standing walls.

use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::Material;
use crate::learning::simulate::solid::{Solid, around, centered};

/// A design, built piece by piece.
#[derive(Clone, Copy)]
pub struct Barrier {
    /// The height of a masonry base; 0 for none.
    plinth: f32,
    /// The bottom and top of the panel.
    panel: [f32; 2],
    thickness: f32,
    infill: Material,
    post: f32,
    rails: u32,
}

impl Barrier {
    pub fn garden(dice: &mut Dice) -> Self {
        let plinth = dice.maybe(0.6, 0.15, 0.7);
        let fence = Self {
            plinth,
            panel: [
                plinth + 0.06,
                dice.between(0.85, 1.6) + dice.maybe(0.15, 0.0, 0.6),
            ],
            thickness: dice.scale(0.02, 0.06),
            infill: Material::Slats {
                period: dice.between(0.09, 0.18),
                cover: dice.between(0.15, 0.9),
            },
            post: dice.scale(0.05, 0.14) + plinth * dice.maybe(0.4, 0.4, 0.7),
            rails: 2,
        };
        match dice.count(0, 9) {
            0..=4 => fence,
            5..=6 => Self::mesh(dice),
            7 => Self {
                panel: [plinth, dice.between(0.9, 2.1)],
                infill: Material::Rough {
                    depth: dice.scale(0.02, 0.12),
                },
                ..fence
            },
            _ => Self::wall(dice.scale(0.3, 1.5), dice),
        }
    }

    pub fn mesh(dice: &mut Dice) -> Self {
        Self {
            plinth: dice.maybe(0.3, 0.1, 0.3),
            panel: [0.05, dice.between(1.0, 2.2)],
            thickness: 0.01,
            infill: Material::Mesh {
                cover: dice.scale(0.05, 0.5),
            },
            post: dice.between(0.05, 0.09),
            rails: dice.count(0, 3),
        }
    }

    pub fn wall(height: f32, dice: &mut Dice) -> Self {
        let thickness = dice.between(0.15, 0.4);
        Self {
            plinth: 0.0,
            panel: [-0.5, height],
            thickness,
            infill: Material::Rough {
                depth: dice.scale(0.01, 0.15),
            },
            post: dice.maybe(0.5, thickness, thickness + 0.3),
            rails: 0,
        }
    }

    pub fn guardrail(dice: &mut Dice) -> Self {
        let top = dice.between(0.68, 0.85);
        Self {
            plinth: 0.0,
            panel: [top - 0.32, top],
            thickness: dice.between(0.08, 0.3),
            infill: Material::Rough { depth: 0.08 },
            post: 0.1,
            rails: 0,
        }
    }

    /// A piece along the x axis.
    pub fn piece(&self, length: f32, dice: &mut Dice) -> Vec<Solid> {
        let (x, [bottom, top]) = (centered(length), self.panel);
        let mut solids = vec![
            Solid::cuboid(x, around(dice.normal(0.02), self.thickness), self.panel)
                .made_of(self.infill),
        ];
        if self.post > 0.0 {
            let (x, y) = (around(x[0], self.post), around(0.03, self.post));
            solids.push(Solid::cuboid(x, y, [-0.4, top + 0.3 * self.post]));
        }
        if self.plinth > 0.0 {
            solids.push(Solid::cuboid(x, [-0.17, 0.12], [-0.5, self.plinth]));
        }
        solids.extend((0..self.rails).map(|rail| {
            let z =
                top - 0.08 - (top - bottom - 0.2) * rail as f32 / (self.rails.max(2) - 1) as f32;
            Solid::cuboid(x, [0.0, 0.07], around(z, 0.07))
        }));
        solids
    }
}
