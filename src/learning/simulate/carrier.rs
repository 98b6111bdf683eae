//! What a lidar sees of the vehicle that carries it, and what that hides.

use super::dice::Dice;
use super::solid::{Solid, around};

/// A roof or deck under the lidar at the origin, and masts, cases and cables around it.
pub fn body(height: f32, dice: &mut Dice) -> Vec<Solid> {
    let (size, top) = (height.clamp(0.4, 1.6), -height * dice.between(0.1, 0.45));
    let [x, y] = [(1.0, 2.4), (0.7, 1.1)].map(|(low, high)| size * dice.between(low, high));
    let mut solids = vec![Solid::cuboid(
        around(dice.within(0.4 * x), x),
        around(0.0, y),
        [0.1 - height, top],
    )];
    for _ in 0..dice.count(0, 3) {
        let (range, (sin, cos)) = (dice.between(0.3, 0.9), dice.angle().sin_cos());
        let [x, y] = [cos, sin].map(|part| around(range * part, dice.scale(0.02, 0.25)));
        solids.push(Solid::cuboid(x, y, [top, dice.between(-0.1, 0.9)]));
    }
    solids
}

/// A part of the view that the carrier blocks: low beams mostly, sometimes all of them.
pub struct Shadow {
    direction: (f32, f32),
    /// The tangents of half its width and of its top.
    spread: f32,
    top: f32,
}

impl Shadow {
    pub fn new(dice: &mut Dice) -> Self {
        Self {
            direction: dice.angle().sin_cos(),
            spread: dice.scale(0.04, 0.7),
            top: dice.between(-0.42, -0.22) + dice.maybe(0.04, 1.0, 2.0),
        }
    }

    pub fn hides(&self, [x, y, z]: [f32; 3]) -> bool {
        let (sin, cos) = self.direction;
        let (ahead, aside) = (x * cos + y * sin, y * cos - x * sin);
        aside.abs() < self.spread * ahead && z < self.top * ahead
    }
}
