//! The things that fill a scene. Each is a list of solids that stands on z = 0 and faces +x.

pub mod barriers;
pub mod buildings;
pub mod clutter;
pub mod people;
pub mod plants;
pub mod poles;
pub mod vehicles;

use super::dice::Dice;
use super::solid::{Solid, Span, around};

/// Small boxes and rods at random in a space: the fittings that real things have and plain solids lack.
fn fittings(count: u32, space: [Span; 3], largest: f32, dice: &mut Dice) -> Vec<Solid> {
    let fitting = |_| {
        let at = space.map(|[from, to]| dice.between(from, to));
        let size = [(); 3].map(|()| dice.scale(0.08, largest));
        let [x, y, z] = [0, 1, 2].map(|axis| around(at[axis], size[axis]));
        match dice.chance(0.3) {
            true => Solid::rod(
                [x[0], y[0], z[0]],
                [x[1], y[1], z[1]],
                dice.scale(0.04, 0.15),
            ),
            false => Solid::cuboid(x, y, z),
        }
    };
    (0..count).map(fitting).collect()
}
