//! Cars, vans, trucks and buses.

use super::fittings;
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::{Material, Windows};
use crate::learning::simulate::solid::{Solid, Span, around, centered};

pub struct Vehicle {
    pub length: f32,
    pub solids: Vec<Solid>,
}

/// `heavy` is the share of trucks and buses.
pub fn any(heavy: f32, dice: &mut Dice) -> Vehicle {
    match dice.chance(heavy) {
        true if dice.chance(0.3) => bus(dice),
        true if dice.chance(0.25) => trailer(dice),
        true => truck(dice),
        false => car(dice),
    }
}

/// One in four is dark, and loses many returns.
fn paint_loss(dice: &mut Dice) -> f32 {
    dice.between(0.0, 0.25) + dice.maybe(0.25, 0.1, 0.35)
}

fn wheels(axles: &[f32], width: f32, diameter: f32) -> impl Iterator<Item = Solid> {
    let wheel = move |x: f32, side: f32| {
        let hub = |inset: f32| [x, side * (width / 2.0 - inset), diameter / 2.0];
        Solid::rod(hub(0.24), hub(0.0), diameter).made_of(Material::Paint { loss: 0.2 })
    };
    (axles.iter()).flat_map(move |&x| [wheel(x, 1.0), wheel(x, -1.0)])
}

pub fn car(dice: &mut Dice) -> Vehicle {
    // Length, height, hood, trunk, and how far the rear window leans.
    let [length, height, hood, trunk, lean] = dice.weighted(&[
        (2, [3.5, 1.48, 0.65, 0.05, 0.3]),   // city car
        (6, [4.15, 1.46, 0.95, 0.08, 0.5]),  // hatchback
        (5, [4.65, 1.43, 1.15, 0.6, 0.75]),  // sedan
        (4, [4.65, 1.48, 1.1, 0.08, 0.45]),  // wagon
        (5, [4.55, 1.72, 1.05, 0.05, 0.35]), // SUV
        (1, [5.4, 1.85, 1.25, 1.75, 0.1]),   // pickup
        (2, [4.9, 1.93, 0.7, 0.02, 0.12]),   // minibus
        (1, [5.7, 2.5, 0.75, 0.02, 0.05]),   // van
    ]);
    let (length, height) = (length + dice.within(0.25), height + dice.within(0.07));
    let width = 1.25 + 0.12 * length + dice.within(0.06);
    let (front, side) = (length / 2.0, width / 2.0);
    let belt = (0.62 * height).min(1.25) + dice.within(0.05);
    let (floor, loss) = (0.1 * height + dice.between(0.02, 0.1), paint_loss(dice));
    let paint = Material::Paint { loss };

    let roundness = dice.between(1.12, 1.34);
    let body = Solid::cuboid(centered(length), centered(width), [floor, belt + 0.04])
        .cut(
            [front - hood, 0.0, belt + 0.04],
            [dice.between(0.08, 0.3), 0.0, 1.0],
        )
        .rounded([0.45, 0.3, 0.12])
        .domed(roundness, dice.between(-0.1, 0.15));

    let (screen, rear, rise) = (front - hood, trunk - front, height - belt);
    let rake = dice.between(0.65, 0.95);
    let tumble = dice.between(0.12, 0.24);
    let tint = dice.between(0.3, 1.3);
    let mut cabin = Solid::cuboid(
        [rear, screen],
        centered(width - 0.12),
        [belt - 0.05, height],
    )
    .cut([screen, 0.0, belt], [rise, 0.0, rake])
    .cut([rear, 0.0, belt], [-rise, 0.0, lean])
    .domed(roundness + dice.between(0.33, 0.48), 0.55);
    for sign in [1.0, -1.0] {
        cabin = cabin.cut(
            [0.0, sign * (side - 0.06), belt],
            [0.0, sign * rise, tumble],
        );
    }
    let is_panel_van = height > 2.1 || height > 1.8 && dice.chance(0.15);
    let glazing = Material::Cabin { loss, tint };
    let cabin = cabin.made_of(if is_panel_van { paint } else { glazing });

    let mut solids = vec![body.made_of(paint), cabin];
    let dashboard = around(screen - 0.35, 0.6);
    solids.push(
        Solid::ellipsoid(dashboard, centered(width - 0.3), around(belt, 0.25)).made_of(paint),
    );
    for sign in [1.0, -1.0] {
        let mirror = [sign * (side - 0.05), sign * (side + 0.16)];
        solids.push(Solid::ellipsoid(
            around(screen - 0.45, 0.14),
            mirror,
            around(belt + 0.08, 0.15),
        ));
        for (x, top) in [
            (screen - 1.45, 0.33),
            ((screen - 2.3).max(rear + 0.5), 0.22),
        ] {
            let seat =
                Solid::ellipsoid(around(x, 0.3), around(sign * 0.38, 0.5), [0.4, belt + top]);
            solids.push(seat.made_of(Material::Paint { loss: 0.3 }));
        }
    }
    let axles = [front - 0.85, 0.8 - front];
    solids.extend(wheels(&axles, width + 0.01, 0.42 + 0.14 * height));
    Vehicle { length, solids }
}

/// A box with a band of windows under its roof.
fn glazed(x: Span, width: f32, z: Span, dice: &mut Dice) -> Solid {
    let bay = dice.between(1.2, 1.7);
    let windows = Windows {
        bay: [bay, 2.0],
        size: [bay - 0.15, dice.between(0.8, 1.2)],
        recess: 0.02,
        clear: 0.9,
        relief: 0.08,
    };
    let body = Solid::cuboid(x, centered(width), z).rounded([0.25, 0.2, 0.2]);
    body.made_of(Material::Facade(windows))
}

fn truck(dice: &mut Dice) -> Vehicle {
    let length = dice.scale(5.5, 9.5) + dice.maybe(0.25, 2.0, 7.0);
    let (front, width) = (length / 2.0, (1.7 + 0.08 * length).min(2.55));
    let (deck, cab) = (dice.between(0.8, 1.25), front - dice.between(1.7, 2.3));
    let top = deck + dice.between(0.5, 0.9) + dice.maybe(0.75, 1.3, 2.0);
    let paint = Material::Paint { loss: 0.03 };
    let mut solids = vec![
        glazed(
            [cab, front],
            width - 0.1,
            [0.4, deck + dice.between(1.4, 2.1)],
            dice,
        ),
        Solid::cuboid([0.4 - front, cab], centered(1.0), [0.5, deck]),
        Solid::cuboid(
            [cab - 0.3 * length, cab - 0.4],
            centered(width - 0.1),
            [0.35, deck - 0.2],
        ),
        Solid::cuboid(
            around(0.1 - front, 0.1),
            centered(width - 0.2),
            [0.42, 0.58],
        ),
    ];
    let (x, y, z) = ([-front, cab - 0.2], centered(width), [deck, top]);
    let is_open = dice.chance(0.3);
    if is_open {
        solids.extend(y.map(|side| Solid::cuboid(x, around(side, 0.08), z)));
        solids.extend(z.map(|level| Solid::cuboid(x, y, around(level, 0.1))));
        solids.push(Solid::cuboid(around(x[1], 0.1), y, z));
        solids.extend(fittings(
            dice.count(0, 8),
            [x, centered(width - 1.0), [deck, deck + 1.0]],
            1.2,
            dice,
        ));
    } else {
        solids.push(Solid::cuboid(x, y, z).made_of(paint));
    }
    if is_open && dice.chance(0.7) {
        // A tail lift, or a ramp.
        let platform = around(dice.scale(0.2, deck), 0.1);
        solids.push(Solid::cuboid(
            [-front - 1.7, -front],
            centered(width - 0.1),
            platform,
        ));
    }
    let chassis = [[-front, cab], centered(width - 0.5), [0.5, deck]];
    solids.extend(fittings(dice.count(0, 14), chassis, 0.6, dice));
    let axles = [front - 1.2, -0.5 * front, -0.5 * front - 1.2];
    solids.extend(wheels(
        &axles[..2 + usize::from(length > 8.0)],
        width,
        deck - 0.15,
    ));
    Vehicle { length, solids }
}

/// A caravan, or an open trailer with its load.
fn trailer(dice: &mut Dice) -> Vehicle {
    let (length, width) = (dice.scale(2.2, 6.5), dice.between(1.4, 2.3));
    let (x, y, front) = (centered(length), centered(width), length / 2.0);
    let top = dice.between(0.8, 1.3) + dice.maybe(0.5, 0.6, 1.5);
    let mut solids = vec![
        Solid::cuboid(x, y, [0.45, top]).rounded([dice.scale(0.03, 0.4); 3]),
        Solid::rod([front, 0.0, 0.45], [front + 1.2, 0.0, 0.45], 0.12),
    ];
    if top < 1.4 {
        solids.extend(fittings(
            dice.count(0, 12),
            [x, y, [top, top + 0.7]],
            1.2,
            dice,
        ));
    }
    solids.extend(wheels(&[0.0], width + 0.3, 0.6));
    Vehicle {
        length: length + 2.0,
        solids,
    }
}

fn bus(dice: &mut Dice) -> Vehicle {
    let length = dice.between(8.0, 13.0) + dice.maybe(0.2, 5.0, 17.0); // or a tram
    let height = [0.3, dice.between(2.8, 3.5)];
    let mut solids = vec![glazed(centered(length), 2.5, height, dice)];
    if dice.chance(0.4) {
        // Through clear windows, seats and passengers show.
        let [sill, lintel] = [dice.between(1.0, 1.4), height[1] - dice.between(0.4, 0.8)];
        let band = |z| Solid::cuboid(centered(length), centered(2.5), z);
        let paint = Material::Paint {
            loss: paint_loss(dice),
        };
        let glass = Material::Slats {
            period: dice.between(1.2, 1.7),
            cover: dice.between(0.1, 0.4),
        };
        let side =
            |y| Solid::cuboid(centered(length), around(y, 0.08), [sill, lintel]).made_of(glass);
        solids = vec![
            band([0.3, sill]).made_of(paint),
            band([lintel, height[1]]),
            side(1.2),
            side(-1.2),
        ];
        solids.extend(fittings(
            20,
            [centered(length - 1.0), centered(1.8), [sill, lintel]],
            0.8,
            dice,
        ));
    }
    solids.extend(wheels(&[0.3 * length, -0.25 * length], 2.52, 0.95));
    Vehicle { length, solids }
}
