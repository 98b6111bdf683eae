//! Rooms, corridors and halls.

use super::site::Site;
use crate::learning::simulate::props::{clutter, people};
use crate::learning::simulate::solid::{Solid, centered};
use crate::learning::simulate::terrain::Ramp;
use crate::learning::simulate::{BUILDING, CLUTTER, PERSON};
use std::f32::consts::FRAC_PI_2;

impl Site {
    pub fn indoors(&mut self) {
        let dice = &mut self.dice;
        let (length, width) = (dice.scale(6.0, 45.0), dice.scale(2.2, 25.0));
        let height = dice.between(2.3, 3.2) + dice.maybe(0.3, 0.0, 0.2 * width);
        let mut scene = self.scene.clone().room([length, width, height]);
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
                let at = [dice.within(length / 2.0), dice.within(width / 2.0)];
                let askew = if label == BUILDING {
                    0.0
                } else {
                    dice.maybe(0.5, 0.0, FRAC_PI_2)
                };
                let yaw = FRAC_PI_2 * dice.count(0, 3) as f32 + askew;
                scene.add(label, scene.upright(at, yaw), make(dice));
            }
        };
        fill(CLUTTER, (area / 5.0).min(60.0), &clutter::furniture);
        fill(PERSON, 1.0 + area / 80.0, &|dice| {
            people::walking(people::height(dice), dice)
        });
        fill(PERSON, 1.0, &|dice| {
            people::sitting(people::height(dice), 0.42, dice)
        });
        // Partitions, pillars and ceiling beams.
        fill(BUILDING, area / 70.0, &|dice| {
            vec![Solid::cuboid(
                [0.0, dice.between(1.5, 8.0)],
                centered(0.15),
                [-1.0, height],
            )]
        });
        fill(BUILDING, area / 90.0, &|dice| {
            let side = centered(dice.between(0.35, 0.7));
            vec![Solid::cuboid(side, side, [-1.0, height])]
        });
        fill(BUILDING, 3.0, &|_| {
            vec![Solid::cuboid(
                centered(width),
                centered(0.3),
                [height - 0.3, height],
            )]
        });
        self.scene = scene;
    }
}
