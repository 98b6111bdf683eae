//! Trees, bushes, hedges and undergrowth.

use crate::learning::simulate::Vec3;
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::{Foliage, Material};
use crate::learning::simulate::solid::{Solid, around, centered};
use std::f32::consts::TAU;

/// From 0, dense and clipped, to 1, open and ragged.
pub fn leaves(wildness: f32, dice: &mut Dice) -> Material {
    Material::Foliage(Foliage {
        free_path: (0.025 + 0.2 * wildness) * dice.scale(0.45, 1.5),
        clump_size: (0.2 + 0.4 * wildness) * dice.scale(0.7, 1.5),
        gaps: -0.42 + 0.52 * wildness.sqrt() + dice.within(0.06),
    })
}

fn blob(center: Vec3, width: f32, height: f32, leaves: Material) -> Solid {
    let [x, y] = [center.x, center.y].map(|middle| around(middle, width));
    Solid::ellipsoid(x, y, around(center.z, height)).made_of(leaves)
}

pub fn tree(dice: &mut Dice) -> Vec<Solid> {
    if dice.chance(0.1) {
        return sapling(dice);
    }
    let height = dice.scale(3.5, 18.0);
    let trunk = height * dice.between(0.02, 0.045);
    let leaves = leaves(dice.between(0.6, 1.5), dice);
    if dice.chance(0.2) {
        return conifer(height, trunk, dice);
    }
    let fork = (height * dice.between(0.2, 0.45)).clamp(1.3, 6.0);
    let fork = Vec3::new(dice.normal(0.05) * fork, dice.normal(0.05) * fork, fork);
    let (depth, width) = (
        height - fork.z,
        (height * dice.between(0.45, 0.85)).min(10.0),
    );
    let mut solids = vec![
        Solid::rod([0.0, 0.0, -0.4], fork, trunk),
        Solid::rod(fork * 0.9, fork + Vec3::z() * depth * 0.6, trunk * 0.6),
    ];
    let is_bare = dice.chance(0.08);
    for _ in 0..dice.count(3, 5) {
        let reach = 0.33 * width;
        let rise = depth * dice.between(0.2, 0.65);
        let tip = fork + Vec3::new(dice.within(reach), dice.within(reach), rise);
        let twigs = Material::Foliage(Foliage {
            free_path: 4.0,
            clump_size: 0.5,
            gaps: -0.2,
        });
        let size = dice.between(0.45, 0.75);
        solids.push(Solid::rod(fork, tip, trunk * 0.4));
        solids.push(blob(
            tip,
            width * size,
            depth * size,
            if is_bare { twigs } else { leaves },
        ));
    }
    solids
}

/// A young tree, tied to stakes.
fn sapling(dice: &mut Dice) -> Vec<Solid> {
    let (fork, stakes) = (dice.between(2.0, 3.0), dice.count(0, 4));
    let (top, foot) = (dice.between(1.2, 2.4), dice.between(0.25, 0.6));
    let (head, crown) = (foot * dice.between(0.4, 1.0), dice.between(1.2, 2.8));
    let mut solids = vec![
        Solid::column([0.0; 2], dice.between(0.06, 0.2), [-0.3, fork + 0.5]),
        blob(
            Vec3::z() * (fork + 0.6 * crown),
            crown,
            1.3 * crown,
            leaves(1.0, dice),
        ),
    ];
    let at = |stake: u32, radius: f32, z: f32| {
        let (sin, cos) = (TAU * stake as f32 / stakes as f32).sin_cos();
        [radius * cos, radius * sin, z]
    };
    for stake in 0..stakes {
        solids.push(Solid::rod(
            at(stake, foot, -0.2),
            at(stake, head, top),
            0.08,
        ));
        solids.push(Solid::rod(
            at(stake, head, top - 0.1),
            at(stake + 1, head, top - 0.11),
            0.07,
        ));
    }
    solids
}

/// A clipped cone, ball or column of dense leaves.
pub fn topiary(dice: &mut Dice) -> Vec<Solid> {
    let height = dice.scale(0.9, 5.0);
    let width = height.sqrt() * dice.between(0.45, 1.1);
    let center = Vec3::z() * height * dice.between(0.35, 0.5);
    vec![blob(
        center,
        width,
        1.1 * height,
        leaves(dice.scale(0.01, 0.25), dice),
    )]
}

fn conifer(height: f32, trunk: f32, dice: &mut Dice) -> Vec<Solid> {
    let needles = leaves(dice.between(0.25, 0.9), dice);
    let (skirt, width) = (
        dice.scale(0.2, 0.4 * height),
        height * dice.between(0.25, 0.5),
    );
    let tier = (height - skirt) / 4.0;
    let mut solids = vec![Solid::column([0.0; 2], trunk, [-0.4, 0.7 * height])];
    solids.extend([0.0, 1.0, 2.0, 3.0].map(|level: f32| {
        let center = Vec3::z() * (skirt + (level + 0.5) * tier);
        blob(
            center,
            width.min(6.0) * (1.0 - 0.23 * level),
            1.6 * tier,
            needles,
        )
    }));
    solids
}

pub fn bush(height: f32, dice: &mut Dice) -> Vec<Solid> {
    let wildness = dice.between(0.03, 0.9) * (0.4 + 0.3 * height).min(1.2);
    let (leaves, width) = (
        leaves(wildness, dice),
        height.powf(0.7) * dice.between(0.8, 1.8),
    );
    let mut solids = vec![blob(
        Vec3::z() * 0.42 * height,
        width,
        1.16 * height,
        leaves,
    )];
    for _ in 0..(wildness * 5.0) as u32 {
        let [x, y] = [(); 2].map(|()| dice.within(0.45 * width));
        let center = Vec3::new(x, y, height * dice.between(0.2, 0.8));
        let size = dice.between(0.35, 0.7);
        solids.push(blob(center, width * size, height * size, leaves));
    }
    solids
}

/// A bed of weeds, brambles or ground cover.
pub fn undergrowth(width: f32, dice: &mut Dice) -> Vec<Solid> {
    let (height, depth) = (dice.scale(0.3, 1.1), width * dice.between(0.4, 1.0));
    bed([width, depth, height], dice)
}

pub fn bed([length, width, height]: [f32; 3], dice: &mut Dice) -> Vec<Solid> {
    let leaves = leaves(dice.scale(0.1, 0.8), dice);
    let mound = Solid::cuboid(centered(length), centered(width), centered(2.0 * height));
    vec![mound.domed(dice.between(1.0, 1.3), 0.0).made_of(leaves)]
}

#[derive(Clone, Copy)]
pub struct Hedge {
    height: f32,
    depth: f32,
    wildness: f32,
    leaves: Material,
}

impl Hedge {
    pub fn new(dice: &mut Dice) -> Self {
        let height = dice.between(0.7, 1.6) + dice.maybe(0.35, 0.2, 2.0);
        // Tall hedges are seldom kept as neat as low ones.
        let wildness = dice.scale(if height < 1.8 { 0.015 } else { 0.12 }, 0.7);
        Self {
            height,
            depth: dice.between(0.2, 0.6) + 0.2 * height + wildness,
            wildness,
            leaves: leaves(wildness, dice),
        }
    }

    /// A piece along the x axis, with its face at about y = 0.
    pub fn piece(&self, length: f32, dice: &mut Dice) -> Vec<Solid> {
        let ragged = 0.4 * self.wildness;
        let (face, top) = (
            dice.within(ragged),
            self.height * (1.0 + dice.within(ragged)),
        );
        let radius = 0.06 + self.wildness;
        let body = Solid::cuboid(centered(length + radius), [face, self.depth], [-0.1, top]);
        let mut solids = vec![body.rounded([radius; 3]).made_of(self.leaves)];
        for _ in 0..(self.wildness * 8.0) as u32 {
            let shoot = Vec3::new(dice.within(length / 2.0), 0.3, top * dice.between(0.4, 1.0));
            let size = dice.between(0.6, 1.4);
            solids.push(blob(shoot, size, size, self.leaves));
        }
        solids
    }
}
