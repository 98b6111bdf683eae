//! Houses, blocks of flats, shops and sheds. The front lies on the x axis and faces -y.

use super::fittings;
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::{Material, Windows};
use crate::learning::simulate::solid::{Solid, Span, around, centered};

/// Walls reach this far down, so that they meet sloping ground.
const FOOTING: f32 = -3.0;

pub fn building(width: f32, storeys: u32, dice: &mut Dice) -> Vec<Solid> {
    let (storey, depth) = (dice.between(2.7, 3.4), dice.between(7.0, 14.0));
    let base = dice.maybe(0.6, 0.0, 1.0);
    let eaves = base + storey * storeys as f32;
    let bay = dice.between(2.0, 4.2);
    let has_shops = storeys > 2 && dice.chance(0.3);
    let size = match has_shops {
        true => [bay - dice.between(0.3, 0.9), storey - 0.8],
        false => [bay * dice.maybe(0.85, 0.3, 0.6), dice.between(1.1, 1.7)],
    };
    let facade = Material::Facade(Windows {
        bay: [bay, storey],
        size,
        recess: dice.scale(0.1, 0.4),
        clear: dice.between(0.2, 1.0),
        relief: dice.scale(0.01, 0.35),
    });
    let x = centered(width);
    let mut solids = vec![
        Solid::cuboid(x, [0.0, depth], [FOOTING, eaves]).made_of(facade),
        Solid::cuboid(x, [-dice.between(0.005, 0.08), depth], [FOOTING, base]),
    ];
    if dice.chance(if storeys > 3 { 0.4 } else { 0.85 }) {
        solids.push(roof(width, depth, eaves, dice));
    }
    for _ in 0..dice.count(0, 3) {
        // A wing, a stairwell or a bay window.
        let x = around(dice.within(0.35 * width), dice.between(1.8, 4.5));
        let bottom = if dice.chance(0.7) {
            FOOTING
        } else {
            base + storey
        };
        let top = (base + storey * dice.count(1, storeys) as f32).max(bottom + storey);
        let wing = Solid::cuboid(x, [-dice.scale(0.25, 1.3), 1.0], [bottom, top]);
        solids.push(wing.made_of(facade));
    }
    if dice.chance(0.35) {
        let x = around(dice.within(0.3 * width), dice.between(2.0, 5.0));
        for floor in dice.count(0, 1)..storeys.min(5) {
            solids.extend(balcony(x, base + storey * floor as f32));
        }
    }
    if dice.chance(0.5) {
        // An entrance, with a canopy and a step.
        let x = around(dice.within(0.3 * width), dice.scale(1.4, 0.6 * width));
        let reach = [-dice.between(0.5, 1.6), 0.0];
        solids.push(Solid::cuboid(
            x,
            reach,
            around(dice.between(2.4, 3.2), 0.18),
        ));
        if dice.chance(0.4) {
            solids.extend(x.map(|x| Solid::column([x, reach[0]], 0.25, [FOOTING, 2.6])));
        }
    }
    if dice.chance(0.35) {
        // Steps or a terrace.
        let x = around(dice.within(0.3 * width), dice.between(1.2, 3.0));
        solids.push(Solid::cuboid(
            x,
            [-dice.between(0.3, 1.2), 0.0],
            [FOOTING, 0.35 + base],
        ));
    }
    if dice.chance(if has_shops { 0.6 } else { 0.12 }) {
        // Pilasters, or an arcade.
        let (side, out) = (dice.between(0.3, 0.7), dice.scale(0.1, 1.2));
        solids.extend((0..=(width / bay) as u32).map(|index| {
            let x = around(x[0] + bay * index as f32, side);
            Solid::cuboid(x, [-out, side - out], [FOOTING, base + storey])
        }));
        solids.push(Solid::cuboid(x, [-out, 0.0], around(base + storey, 0.7)));
    }
    if dice.chance(0.5) {
        solids.push(Solid::column([x[0] + 0.2, -0.08], 0.11, [FOOTING, eaves])); // downpipe
    }
    if dice.chance(0.4) {
        let (count, reach) = (dice.scale(3.0, 25.0) as u32, dice.scale(0.05, 0.6));
        solids.extend(fittings(
            count,
            [x, [-reach, 0.0], [0.3, eaves.min(7.0)]],
            1.2,
            dice,
        ));
    }
    solids
}

fn roof(width: f32, depth: f32, eaves: f32, dice: &mut Dice) -> Solid {
    let (overhang, pitch) = (dice.between(0.2, 0.7), dice.between(0.4, 1.1));
    let (x, y) = (
        centered(width + 2.0 * overhang),
        [-overhang, depth + overhang],
    );
    let ridge = eaves + pitch * width.max(depth) / 2.0;
    let mut roof = Solid::cuboid(x, y, [eaves - 0.1, ridge.min(eaves + 6.0)]);
    let (along, across) =
        dice.weighted(&[(3, (true, false)), (2, (false, true)), (1, (true, true))]);
    for (end, sign) in [(0, -1.0), (1, 1.0)] {
        if along {
            roof = roof.cut([0.0, y[end], eaves], [0.0, sign * pitch, 1.0]);
        }
        if across {
            roof = roof.cut([x[end], 0.0, eaves], [sign * pitch, 0.0, 1.0]);
        }
    }
    roof
}

fn balcony(x: Span, floor: f32) -> [Solid; 2] {
    let railing = Material::Mesh { cover: 0.8 };
    [
        Solid::cuboid(x, [-1.2, 0.0], [floor - 0.2, floor]),
        Solid::cuboid(x, [-1.2, 0.0], [floor, floor + 0.95]).made_of(railing),
    ]
}

/// A garage or a shed.
pub fn garage(width: f32, dice: &mut Dice) -> Vec<Solid> {
    let (height, depth) = (dice.between(2.3, 3.0), dice.between(3.0, 6.5));
    let door = dice.between(0.05, 0.25);
    let mut solids = vec![
        Solid::cuboid(centered(width), [door, depth], [FOOTING, height]),
        Solid::cuboid(
            centered(width + 0.1),
            [-0.1, depth],
            [height - 0.35, height],
        ),
    ];
    let jamb = |x: f32| Solid::cuboid(around(x, 0.3), [0.0, 0.3], [FOOTING, height]);
    solids.extend(centered(width - 0.3).map(jamb));
    solids
}

/// A slab overhead on pillars: a carport, a parking deck or a bridge.
pub fn deck([length, width]: [f32; 2], clearance: f32, span: f32) -> Vec<Solid> {
    let slab = [clearance, clearance * 1.1];
    let mut solids = vec![Solid::cuboid(centered(length), [0.0, width], slab)];
    let stations = |size: f32| {
        let bays = (size / span).ceil();
        (0..=bays as u32).map(move |bay| size * bay as f32 / bays)
    };
    for x in stations(length) {
        let pillar = |y| Solid::column([x - length / 2.0, y], 0.05 * span, [FOOTING, clearance]);
        solids.extend(stations(width).map(pillar));
    }
    solids
}
