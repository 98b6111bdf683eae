//! Makes one real scan look like many: other streets, sensors and mounts.

use super::example::{Example, Point};
use crate::method::classes::{Classes, UNLABELED};
use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use rustc_hash::FxHashSet;
use std::f32::consts::TAU;

/// Fewer beams, fewer returns, a lower field of view, more noise.
pub fn change_sensor(example: &mut Example, rng: &mut impl Rng) {
    let every = *[1, 1, 1, 1, 1, 2, 3, 4, 4, 4]
        .choose(rng)
        .expect("it is not empty");
    let kept = rng.random_range(0..every);
    let share = if rng.random_bool(0.3) {
        rng.random_range(0.4..1.0)
    } else {
        1.0
    };
    let steepest = if rng.random_bool(0.4) {
        rng.random_range(0.03..0.1)
    } else {
        f32::INFINITY
    };
    example.0.retain(|point| {
        point.beam % every == kept
            && point.at.z < steepest * point.at.xy().norm()
            && rng.random_bool(share)
    });
    if rng.random_bool(0.3) {
        let noise = rng.random_range(0.0..0.02);
        for point in &mut example.0 {
            point.at *=
                1.0 + noise * rng.sample::<f32, _>(StandardNormal) / point.at.norm().max(1.0);
        }
    }
}

/// Adds clumps of false returns under the ground, as a car's side or a puddle causes.
pub fn add_reflections(example: &mut Example, rng: &mut impl Rng) {
    for _ in 0..rng.random_range(0..12u8).saturating_sub(6) {
        let Some(&above) = example.0.choose(rng).filter(|point| point.at.z < 0.0) else {
            continue;
        };
        let center = above.at - Vector3::z() * rng.random_range(0.5..3.0);
        let size = Vector3::new(0.6, 0.3, rng.random_range(0.0..0.2));
        for _ in 0..rng.random_range(1..40) {
            let offset = size.map(|size| size * rng.random_range(-1.0..1.0));
            example.0.push(Point {
                at: center + offset,
                label: UNLABELED,
                instance: 0,
                ..above
            });
        }
    }
}

/// What users do to a cloud before it is labeled: a voxel filter, or a narrower field of view.
pub fn filter(example: &mut Example, rng: &mut impl Rng) {
    if rng.random_bool(0.06) {
        let (leaf, mut taken) = (rng.random_range(0.04..0.22), FxHashSet::default());
        (example.0)
            .retain(|point| taken.insert(point.at.map(|value| (value / leaf).floor() as i32)));
    }
    if rng.random_bool(0.06) {
        let spread = rng.random_range(0.6..3.0);
        (example.0).retain(|point| point.at.y.abs() < spread * point.at.x);
    }
}

/// Turns, mirrors, stretches, tilts and lifts the scan, and sometimes puts it on a slope.
pub fn change_pose(example: &mut Example, classes: &Classes, rng: &mut impl Rng) {
    // Some clouds come in base_link, whose origin is on the ground and not under the lidar.
    let ground = example
        .0
        .iter()
        .filter(|point| classes.is_ground(point.label));
    let lift = match rng.random_bool(0.12) {
        true => ground.min_by(|a, b| a.at.norm_squared().total_cmp(&b.at.norm_squared())),
        false => None,
    };
    let lift = lift.map(|nearest| -nearest.at.z * rng.random_range(0.6..1.3f32).min(1.0));
    let offset = lift.map_or(0.15, |lift| 0.15 + 0.7 * lift.abs());
    let mut within = |limit: f32| rng.random_range(-limit..=limit);

    let stretch = Vector3::new(
        1.0 + within(0.07),
        (1.0 + within(0.07)).copysign(within(1.0)),
        1.0 + within(0.07),
    );
    let mut matrix = Matrix3::from_diagonal(&(stretch * (1.0 + within(0.06))));
    matrix[(2, 0)] = within(1.0).powi(5) * 0.2;
    let turn = Rotation3::new(Vector3::new(within(0.025), within(0.025), 0.0))
        * Rotation3::new(Vector3::z() * within(TAU));
    let (matrix, shift) = (
        turn * matrix,
        Vector3::new(
            within(offset),
            within(offset),
            within(0.09) + lift.unwrap_or(0.0),
        ),
    );
    example
        .0
        .iter_mut()
        .for_each(|point| point.at = matrix * point.at + shift);
}
