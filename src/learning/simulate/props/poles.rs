//! Lamps, signs, signals and posts.

use super::fittings;
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::solid::{Solid, around, centered};

fn mast(diameter: f32, height: f32, dice: &mut Dice) -> Solid {
    let top = [
        dice.normal(0.01) * height,
        dice.normal(0.01) * height,
        height,
    ];
    Solid::rod([0.0, 0.0, -0.3], top, diameter)
}

pub fn any(dice: &mut Dice) -> Vec<Solid> {
    type Maker = fn(&mut Dice) -> Vec<Solid>;
    let kinds: [(u32, Maker); 5] = [(8, lamp), (10, sign), (2, signal), (4, post), (1, signpost)];
    let mut solids = dice.weighted(&kinds)(dice);
    if dice.chance(0.12) {
        // A bin, a notice or a push button.
        solids.extend(fittings(
            2,
            [centered(0.4), centered(0.4), [0.5, 1.1]],
            0.7,
            dice,
        ));
    }
    solids
}

/// Its arm reaches toward -y.
fn lamp(dice: &mut Dice) -> Vec<Solid> {
    let (height, arm) = (dice.between(3.8, 10.0), dice.maybe(0.6, 0.5, 2.2));
    let diameter = 0.06 + height * dice.between(0.008, 0.022);
    vec![
        mast(diameter, height, dice),
        Solid::column([0.0; 2], 1.3 * diameter, [0.0, dice.between(0.2, 1.2)]),
        Solid::rod([0.0, 0.0, height - 0.1], [0.0, -arm, height + 0.2], 0.08),
        Solid::ellipsoid(
            centered(0.35),
            around(-arm, 0.7),
            around(height + 0.2, 0.25),
        ),
    ]
}

fn sign(dice: &mut Dice) -> Vec<Solid> {
    let mut top = dice.between(2.2, 3.5) - dice.maybe(0.25, 0.6, 1.2);
    let mut solids = vec![mast(dice.between(0.06, 0.1), top, dice)];
    for _ in 0..dice.count(1, 2) {
        let (width, height) = (dice.scale(0.4, 1.6), dice.between(0.25, 0.9));
        let middle = top - height / 2.0;
        solids.push(match dice.chance(0.4) {
            true => Solid::rod([0.04, 0.0, middle], [0.07, 0.0, middle], height + 0.1),
            false => Solid::cuboid([0.04, 0.07], centered(width), [top - height, top]),
        });
        top -= height + 0.05;
    }
    solids
}

/// A large board on two masts.
fn signpost(dice: &mut Dice) -> Vec<Solid> {
    let (width, bottom) = (dice.between(1.0, 3.5), dice.between(0.9, 2.3));
    let top = bottom + width * dice.between(0.3, 0.9);
    let mast = |y: f32| Solid::column([0.0, y], 0.09, [-0.3, top]);
    let board = Solid::cuboid([0.04, 0.08], centered(width), [bottom, top]);
    vec![mast(0.35 * width), mast(-0.35 * width), board]
}

fn signal(dice: &mut Dice) -> Vec<Solid> {
    let height = dice.between(3.0, 4.0);
    let lights = Solid::cuboid([0.05, 0.3], centered(0.3), [height - 0.95, height]);
    vec![mast(dice.between(0.1, 0.2), height, dice), lights]
}

/// A bollard or a marker post.
pub fn post(dice: &mut Dice) -> Vec<Solid> {
    vec![mast(dice.between(0.07, 0.16), dice.between(0.8, 1.2), dice)]
}
