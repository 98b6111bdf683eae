//! Things of no class, which a robot must still not drive into.

use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::solid::{Solid, around, centered};

type Maker = fn(&mut Dice) -> Vec<Solid>;

pub fn street(dice: &mut Dice) -> Vec<Solid> {
    dice.weighted::<Maker>(&[(4, bin), (2, cabinet), (2, bench), (2, small)])(dice)
}

pub fn furniture(dice: &mut Dice) -> Vec<Solid> {
    dice.weighted::<Maker>(&[
        (4, table),
        (3, chair),
        (2, cabinet),
        (2, shelf),
        (1, bench),
        (1, bin),
        (3, small),
    ])(dice)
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
    let [x, y] = [dice.between(0.5, 1.5), dice.between(0.3, 0.6)].map(centered);
    vec![Solid::cuboid(x, y, [0.0, dice.between(0.6, 1.6)])]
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
    let (length, depth, height) = (
        dice.between(0.8, 3.0),
        dice.between(0.3, 0.9),
        dice.between(1.2, 2.1),
    );
    let mut solids = legged(length, depth, height);
    for level in [0.1, 0.4, 0.7].map(|share| share * height) {
        let goods = around(dice.within(length / 4.0), length * dice.between(0.2, 0.5));
        solids.push(Solid::cuboid(
            centered(length),
            centered(depth),
            around(level, 0.04),
        ));
        solids.push(Solid::cuboid(
            goods,
            centered(0.8 * depth),
            [level, level + 0.3],
        ));
    }
    solids
}

fn chair(dice: &mut Dice) -> Vec<Solid> {
    seat(dice.between(0.42, 0.6))
}

fn bench(dice: &mut Dice) -> Vec<Solid> {
    seat(dice.between(1.4, 2.0))
}
