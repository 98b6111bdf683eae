//! Things of no class, which a robot must still not drive into.

use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::Material;
use crate::learning::simulate::solid::{Solid, around, centered};

type Maker = fn(&mut Dice) -> Vec<Solid>;

pub fn street(dice: &mut Dice) -> Vec<Solid> {
    dice.weighted::<Maker>(&[
        (7, bin),
        (4, cabinet),
        (3, bench),
        (3, small),
        (2, cone),
        (2, stand),
        (1, table),
        (1, chair),
        (1, pallet),
        (1, skip),
        (1, stairs),
    ])(dice)
}

pub fn furniture(dice: &mut Dice) -> Vec<Solid> {
    dice.weighted::<Maker>(&[
        (3, table),
        (4, desk),
        (4, chair),
        (3, cabinet),
        (3, shelf),
        (1, sofa),
        (1, bench),
        (1, bin),
        (3, small),
        (4, heap),
        (2, stand),
        (1, pallet),
        (1, stairs),
    ])(dice)
}

/// What has a flat top that is no ground, or lies in a robot's way.
pub fn in_the_way(dice: &mut Dice) -> Vec<Solid> {
    dice.weighted::<Maker>(&[
        (8, small),
        (5, pallet),
        (3, chest),
        (2, platform),
        (2, barrier),
        (2, stairs),
        (1, cone),
        (1, stand),
        (1, heap),
    ])(dice)
}

fn block(length: f32, width: f32, z: [f32; 2]) -> Solid {
    Solid::cuboid(centered(length), centered(width), z)
}

/// Empty, or now and then loaded.
pub fn pallet(dice: &mut Dice) -> Vec<Solid> {
    let (length, width) = (dice.between(0.8, 1.4), dice.between(0.6, 1.1));
    vec![block(
        length,
        width,
        [-0.05, dice.between(0.13, 0.2) + dice.maybe(0.15, 0.2, 1.3)],
    )]
}

fn chest(dice: &mut Dice) -> Vec<Solid> {
    vec![block(
        dice.scale(0.3, 1.3),
        dice.scale(0.3, 1.0),
        [0.0, dice.scale(0.25, 1.0)],
    )]
}

/// A low trailer, a stage or a stack of boards.
pub fn platform(dice: &mut Dice) -> Vec<Solid> {
    let top = dice.between(0.35, 1.1);
    vec![block(
        dice.between(2.0, 7.0),
        dice.between(1.5, 2.8),
        [dice.maybe(0.3, 0.2, 0.6) * top, top],
    )]
}

fn barrier(dice: &mut Dice) -> Vec<Solid> {
    vec![block(
        dice.scale(1.0, 6.0),
        dice.scale(0.12, 0.5),
        [0.0, dice.scale(0.2, 0.6)],
    )]
}

fn skip(dice: &mut Dice) -> Vec<Solid> {
    let top = dice.between(1.1, 1.7);
    vec![block(dice.scale(1.2, 3.5), dice.between(1.0, 1.7), [0.05, top]).rounded([0.05; 3])]
}

fn cone(dice: &mut Dice) -> Vec<Solid> {
    let top = dice.between(0.45, 1.0);
    let tier = |level: f32| {
        Solid::column(
            [0.0; 2],
            0.32 - 0.08 * level,
            [0.0, top * (level + 1.0) / 4.0],
        )
    };
    [0.0, 1.0, 2.0, 3.0].map(tier).into()
}

/// A board, screen, meter or lamp on a post.
fn stand(dice: &mut Dice) -> Vec<Solid> {
    let top = dice.between(0.9, 2.0);
    let head = block(
        dice.scale(0.1, 1.2),
        dice.scale(0.04, 0.4),
        [top * dice.between(0.1, 0.85), top],
    );
    vec![
        Solid::column([0.0; 2], dice.scale(0.03, 0.12), [0.0, top]),
        head,
    ]
}

fn stairs(dice: &mut Dice) -> Vec<Solid> {
    let (rise, tread, steps) = (
        dice.between(0.15, 0.2),
        dice.between(0.25, 0.35),
        dice.count(3, 10),
    );
    let (width, end) = (
        centered(dice.scale(1.0, 4.0)),
        tread * steps as f32 + dice.scale(0.3, 2.0),
    );
    let step = |index| {
        Solid::cuboid(
            [tread * index as f32 - 1.0, end - 1.0],
            width,
            [-0.1, rise * (index + 1) as f32],
        )
    };
    (0..steps).map(step).collect()
}

/// Boxes, bags and machines, piled anyhow.
fn heap(dice: &mut Dice) -> Vec<Solid> {
    let (reach, top) = (dice.scale(0.1, 1.0), dice.between(0.4, 2.0));
    let item = |_| {
        let [x, y] = [(); 2].map(|()| around(dice.within(reach), dice.scale(0.12, 0.8)));
        let high = top * dice.between(0.3, 1.0);
        let z = [high * dice.maybe(0.5, 0.2, 0.85), high];
        let solid = if dice.chance(0.25) {
            Solid::ellipsoid(x, y, z)
        } else {
            Solid::cuboid(x, y, z)
        };
        solid.made_of(Material::Rough {
            depth: dice.maybe(0.5, 0.0, 0.15),
        })
    };
    (0..2 + (7.0 * reach) as u32).map(item).collect()
}

fn sofa(dice: &mut Dice) -> Vec<Solid> {
    let length = dice.between(0.8, 2.4);
    let back = Solid::cuboid(
        centered(length),
        [0.2, 0.45],
        [0.05, dice.between(0.7, 1.1)],
    );
    [block(length, 0.9, [0.05, 0.45]), back]
        .map(|part| part.rounded([0.1; 3]))
        .into()
}

/// With drawers, screens and odds and ends.
fn desk(dice: &mut Dice) -> Vec<Solid> {
    let length = dice.scale(1.2, 4.0);
    let mut solids = legged(length, 0.8, 0.73);
    for _ in 0..dice.count(1, 2 + 2 * length as u32) {
        let x = around(dice.within(length / 2.0 - 0.2), dice.between(0.15, 0.6));
        solids.push(match dice.count(0, 3) {
            0 => Solid::cuboid(x, centered(0.6), [0.0, 0.65]),
            1 => Solid::cuboid(
                x,
                around(dice.within(0.3), 0.25),
                [0.75, dice.between(0.8, 1.2)],
            ),
            _ => Solid::cuboid(x, around(0.2, 0.06), [0.85, dice.between(1.1, 1.5)]),
        });
    }
    solids
}

/// A lamp, duct or sign under a ceiling of this height.
pub fn fixture(ceiling: f32, dice: &mut Dice) -> Vec<Solid> {
    let bottom = (ceiling - dice.scale(0.1, 1.0)).max(2.0);
    vec![block(
        dice.scale(0.4, 8.0),
        dice.scale(0.08, 0.7),
        [bottom, bottom + dice.scale(0.06, 0.4)],
    )]
}

/// A box, a bucket, a log or a rock, from 15 cm up.
pub fn small(dice: &mut Dice) -> Vec<Solid> {
    let height = dice.scale(0.15, 0.5);
    let [x, y] = [(); 2].map(|()| centered(height * dice.scale(0.8, 2.2)));
    vec![match dice.count(0, 6) {
        0 => Solid::column([0.0; 2], 2.0 * x[1], [0.0, height]),
        1 => Solid::rod([-0.8, 0.0, height / 2.0], [0.8, 0.0, height / 2.0], height),
        2 => Solid::cuboid(x, y, [-0.1, height]).rounded([0.6 * height; 3]),
        _ => Solid::cuboid(x, y, [0.0, height]),
    }]
}

fn bin(dice: &mut Dice) -> Vec<Solid> {
    let (width, top) = (dice.between(0.45, 0.75), dice.between(0.8, 1.15));
    vec![match dice.chance(0.3) {
        true => Solid::column([0.0; 2], width, [0.0, top]),
        false => Solid::cuboid(centered(0.6), centered(width), [0.03, top]).rounded([0.08; 3]),
    }]
}

fn cabinet(dice: &mut Dice) -> Vec<Solid> {
    let [x, y] = [dice.between(0.4, 1.5), dice.between(0.3, 0.9)].map(centered);
    vec![Solid::cuboid(x, y, [0.0, dice.between(0.6, 1.9)])]
}

/// A board on four legs.
fn legged(length: f32, depth: f32, height: f32) -> Vec<Solid> {
    let mut solids = vec![Solid::cuboid(
        centered(length),
        centered(depth),
        around(height, 0.05),
    )];
    for x in centered(length - 0.1) {
        solids.extend(centered(depth - 0.1).map(|y| Solid::column([x, y], 0.05, [0.0, height])));
    }
    solids
}

fn seat(length: f32) -> Vec<Solid> {
    let mut solids = legged(length, 0.46, 0.44);
    solids.push(Solid::cuboid(centered(length), [0.2, 0.24], [0.52, 0.88]));
    solids
}

fn table(dice: &mut Dice) -> Vec<Solid> {
    legged(
        dice.between(0.8, 2.0),
        dice.between(0.6, 1.0),
        dice.between(0.45, 0.9),
    )
}

fn shelf(dice: &mut Dice) -> Vec<Solid> {
    let size = [
        dice.between(0.8, 3.0),
        dice.between(0.3, 0.9),
        dice.between(1.2, 2.1),
    ];
    rack(size, dice)
}

pub fn rack([length, depth, height]: [f32; 3], dice: &mut Dice) -> Vec<Solid> {
    let mut solids = legged(length, depth, height);
    for level in [0.1, 0.4, 0.7].map(|share| share * height) {
        solids.push(Solid::cuboid(
            centered(length),
            centered(depth),
            around(level, 0.04),
        ));
        for _ in 0..dice.count(1, 4) {
            let goods = around(dice.within(0.35 * length), length * dice.between(0.1, 0.3));
            let top = level + height * dice.between(0.08, 0.27);
            solids.push(Solid::cuboid(
                goods,
                centered(depth * dice.between(0.4, 1.0)),
                [level, top],
            ));
        }
    }
    solids
}

fn chair(dice: &mut Dice) -> Vec<Solid> {
    let mut solids = seat(dice.between(0.42, 0.6));
    if dice.chance(0.5) {
        solids.push(Solid::ellipsoid(
            centered(0.5),
            [0.14, 0.3],
            [0.45, dice.between(0.95, 1.3)],
        ));
    }
    solids
}

fn bench(dice: &mut Dice) -> Vec<Solid> {
    seat(dice.between(1.4, 2.0))
}
