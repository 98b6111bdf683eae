//! Offices, corridors, halls and warehouses.

use super::site::Site;
use crate::learning::simulate::props::{clutter, people};
use crate::learning::simulate::solid::{Solid, centered};
use crate::learning::simulate::terrain::Ramp;
use crate::learning::simulate::{BUILDING, CLUTTER, PERSON};
use std::f32::consts::FRAC_PI_2;

impl Site {
    pub fn indoors(&mut self) {
        let dice = &mut self.dice;
        let (length, width) = (dice.scale(4.0, 45.0), dice.scale(2.5, 25.0));
        let height = dice.between(2.3, 3.4) + dice.maybe(0.35, 0.0, 0.25 * width);
        let mut scene = self.scene.clone().room([length, width, height]);
        // A glossy floor returns only the steepest rays.
        if dice.chance(0.15) {
            scene.ground_reach = dice.scale(0.3, 6.0);
        }
        if width > 10.0 && height > 3.5 && dice.chance(0.6) {
            let (aisle, top) = (dice.between(3.0, 5.0), height * dice.between(0.6, 0.9));
            for (row, bay) in (0..(width / aisle) as u32)
                .flat_map(|row| (0..(length / 4.0) as u32).map(move |bay| (row, bay)))
            {
                let at = [
                    2.8 * bay as f32 - 0.35 * length,
                    aisle * (row as f32 + 0.5) - width / 2.0,
                ];
                scene.add(
                    CLUTTER,
                    scene.upright(at, 0.0),
                    clutter::rack([2.7, 1.1, top], dice),
                );
            }
        }
        let (bustle, has_walls) = (dice.scale(0.05, 1.0), f32::from(dice.chance(0.6)));
        if length > 12.0 && dice.chance(0.3) {
            let grade = dice.between(0.06, 0.27);
            scene.terrain.ramp = Ramp {
                from_x: dice.between(1.0, 5.0),
                length: dice.between(0.3, 0.9) / grade,
                grade,
            };
        }
        let area = length * width;
        let mut fill = |label: u8, count: f32, make: &dyn Fn(&mut _) -> Vec<Solid>| {
            for _ in 0..dice.between(0.0, count + 1.0) as u32 {
                let mut at = [dice.within(length / 2.0), dice.within(width / 2.0)];
                if label == CLUTTER && dice.chance(0.4) {
                    let axis = usize::from(dice.chance(0.6));
                    at[axis] = ([length, width][axis] / 2.0 - 0.4).copysign(at[axis]);
                }
                let askew = if label == BUILDING {
                    0.0
                } else {
                    dice.maybe(0.5, 0.0, FRAC_PI_2)
                };
                let yaw = FRAC_PI_2 * dice.count(0, 3) as f32 + askew;
                scene.add(label, scene.upright(at, yaw), make(dice));
            }
        };
        fill(CLUTTER, (area * bustle).min(130.0), &clutter::furniture);
        fill(PERSON, 1.0 + area / 150.0, &|dice| {
            people::walking(people::height(dice), dice)
        });
        fill(PERSON, 1.0, &|dice| {
            people::sitting(people::height(dice), 0.42, dice)
        });
        // Partitions, pillars and ceiling beams.
        fill(BUILDING, has_walls * area / 50.0, &|dice| {
            vec![Solid::cuboid(
                [0.0, dice.between(1.5, 8.0)],
                centered(0.15),
                [-1.0, height],
            )]
        });
        fill(BUILDING, has_walls * area / 90.0, &|dice| {
            let side = centered(dice.between(0.35, 0.7));
            vec![Solid::cuboid(side, side, [-1.0, height])]
        });
        fill(BUILDING, (area * bustle / 3.0).min(40.0), &|dice| {
            clutter::fixture(height, dice)
        });
        fill(BUILDING, 3.0 * has_walls, &|_| {
            vec![Solid::cuboid(
                centered(width),
                centered(0.3),
                [height - 0.3, height],
            )]
        });
        self.scene = scene;
    }
}
