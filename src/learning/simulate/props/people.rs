//! People, bicycles and motorbikes.

use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::material::Material;
use crate::learning::simulate::solid::{Solid, around, centered};
use crate::learning::simulate::{Placement, Vec3};
use std::f32::consts::FRAC_PI_2;

/// Angles from straight down toward the front, in radians; pairs are left and right.
struct Posture {
    hip_height: f32,
    /// From straight up toward the front.
    lean: f32,
    thighs: [f32; 2],
    shins: [f32; 2],
    arms: [f32; 2],
}

fn body(height: f32, posture: Posture, dice: &mut Dice) -> Vec<Solid> {
    let girth = height * dice.between(0.95, 1.5);
    let limb =
        |angle: f32, length: f32| Vec3::new(angle.sin(), 0.0, -angle.cos()) * length * height;
    let hip = Vec3::z() * posture.hip_height;
    let spine = Placement::new(hip, Vec3::y() * posture.lean);
    let part = |x: f32, depth: f32, width: f32, z: [f32; 2]| {
        let z = z.map(|share| share * height);
        Solid::ellipsoid(around(x * girth, depth * girth), centered(width * girth), z).moved(&spine)
    };
    let mut solids = vec![
        part(0.0, 0.14, 0.21, [-0.12, 0.22]),
        part(0.0, 0.145, 0.23, [0.05, 0.35]),
        part(0.01, 0.105, 0.09, [0.335, 0.48]),
    ];
    if dice.chance(0.25) {
        solids.push(part(-0.1, 0.12, 0.17, [0.05, 0.32])); // backpack
    }
    if dice.chance(0.3) {
        solids.push(part(0.0, 0.18, 0.24, [-0.28, 0.25])); // coat
    }
    if dice.chance(0.15) {
        let bag = [
            around(0.0, 0.4),
            around(0.3, 0.2),
            around(posture.hip_height - 0.25, 0.45),
        ];
        solids.push(Solid::ellipsoid(bag[0], bag[1], bag[2]));
    }
    for (index, sign) in [1.0, -1.0].into_iter().enumerate() {
        let side = Vec3::y() * sign * girth;
        let joint = hip + side * 0.05;
        let knee = joint + limb(posture.thighs[index], 0.25);
        let foot = knee + limb(posture.shins[index], 0.26);
        let shoulder = hip + spine * Vec3::z() * 0.3 * height + side * 0.11;
        let elbow = shoulder + limb(posture.arms[index], 0.18) + side * 0.015;
        let hand = elbow + limb(posture.arms[index] + dice.scale(0.1, 1.5), 0.19);
        solids.extend([
            Solid::rod(joint, knee, 0.09 * girth),
            Solid::rod(knee, foot, 0.065 * girth),
            Solid::rod(foot - Vec3::x() * 0.06, foot + Vec3::x() * 0.18, 0.09),
            Solid::rod(shoulder, elbow, 0.055 * girth),
            Solid::rod(elbow, hand, 0.045 * girth),
        ]);
    }
    solids
}

pub fn height(dice: &mut Dice) -> f32 {
    dice.between(1.55, 1.92) - dice.maybe(0.1, 0.2, 0.7)
}

/// Standing still, or at some point of a stride.
pub fn walking(height: f32, dice: &mut Dice) -> Vec<Solid> {
    let stride = dice.maybe(0.7, -0.45, 0.45);
    let posture = Posture {
        hip_height: 0.52 * height * stride.cos(),
        lean: dice.between(0.0, 0.15),
        thighs: [stride, -stride],
        shins: [stride, -stride].map(|angle| angle - 0.4 * stride.abs()),
        arms: [-stride, stride],
    };
    body(height, posture, dice)
}

/// On a seat of that height; on the ground if it is 0.
pub fn sitting(height: f32, seat: f32, dice: &mut Dice) -> Vec<Solid> {
    let knees_up = if seat < 0.2 {
        dice.between(0.0, 0.7)
    } else {
        0.0
    };
    let posture = Posture {
        hip_height: seat + 0.1,
        lean: dice.between(-0.2, 0.5),
        thighs: [FRAC_PI_2 + knees_up; 2],
        shins: [if seat < 0.2 {
            FRAC_PI_2 - knees_up
        } else {
            0.1
        }; 2],
        arms: [0.3, 0.5],
    };
    body(height, posture, dice)
}

pub fn lying(height: f32, dice: &mut Dice) -> Vec<Solid> {
    let on_side = dice.maybe(0.4, 1.2, 1.6);
    let laid = Placement::new(
        Vec3::new(height / 2.0, 0.0, 0.12 + 0.05 * on_side),
        Vec3::y() * -FRAC_PI_2,
    ) * Placement::rotation(Vec3::z() * on_side);
    let upright = walking(height, dice).into_iter();
    upright.map(|solid| solid.moved(&laid)).collect()
}

/// A bicycle or, one time in three, a motorbike.
pub fn two_wheeler(ridden: bool, dice: &mut Dice) -> Vec<Solid> {
    let has_motor = dice.chance(0.3);
    let (axle, tire, cover) = if has_motor {
        (0.68, 0.14, 0.9)
    } else {
        (0.54, 0.05, 0.35)
    };
    let wheel = |x: f32| {
        let disc = Solid::rod([x, -tire / 2.0, 0.33], [x, tire / 2.0, 0.33], 0.66);
        disc.made_of(Material::Mesh { cover })
    };
    let (saddle, stem, crank) = ([-0.22, 0.0, 0.92], [0.38, 0.0, 1.02], [-0.05, 0.0, 0.3]);
    let mut solids = vec![
        wheel(axle),
        wheel(-axle),
        Solid::rod([axle, 0.0, 0.33], stem, 0.06),
        Solid::rod([0.38, -0.3, 1.02], [0.38, 0.3, 1.02], 0.05),
    ];
    if has_motor {
        let paint = Material::Paint { loss: 0.15 };
        let fairing = [0.4, dice.between(0.95, 1.3)];
        solids.extend([
            Solid::ellipsoid([-0.95, 0.5], centered(0.5), [0.25, 0.9]).made_of(paint),
            Solid::ellipsoid([0.2, 0.75], centered(0.48), fairing).made_of(paint),
        ]);
    } else {
        let tubes = [
            (saddle, crank),
            (crank, stem),
            (saddle, stem),
            (saddle, [-axle, 0.0, 0.33]),
        ];
        solids.extend(tubes.map(|(from, to)| Solid::rod(from, to, 0.055)));
        solids.push(Solid::ellipsoid([-0.38, -0.1], centered(0.17), [0.9, 0.99]));
    }
    if dice.chance(0.3) {
        solids.push(Solid::cuboid([-0.85, -0.5], centered(0.35), [0.72, 0.98])); // basket or case
    }
    if ridden {
        let pedal = if has_motor { 0.0 } else { dice.within(0.35) };
        let posture = Posture {
            hip_height: if has_motor { 0.88 } else { 1.0 },
            lean: dice.between(0.15, 0.8),
            thighs: [0.9 + pedal, 0.9 - pedal],
            shins: [-0.2; 2],
            arms: [0.6; 2],
        };
        let seated = Placement::translation(-0.22, 0.0, 0.0);
        let rider = body(dice.between(1.6, 1.9), posture, dice).into_iter();
        solids.extend(rider.map(|solid| solid.moved(&seated)));
    }
    solids
}
