//! What a point's label means for driving.

use crate::method::classes::Classes;
use crate::method::simd::LANES;
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

/// All after `Ground` are in the way.
#[derive(Clone, Copy)]
pub enum Role {
    Ignored,
    Ground,
    Obstacle,
    /// These stand on the ground, so the rays that pass under their place show that they have left.
    Walker,
    Vehicle,
}

/// The labels that are no plain obstacles.
pub struct Roles(Vec<(u8, Role)>);

impl Roles {
    pub fn of(classes: &Classes) -> Self {
        let role = |label: u8| match classes.name(label) {
            _ if classes.is_ground(label) => Some((label, Role::Ground)),
            _ if Some(label) == classes.noise() => Some((label, Role::Ignored)),
            "person" | "bicycle" => Some((label, Role::Walker)),
            "vehicle" => Some((label, Role::Vehicle)),
            _ => None,
        };
        Self(
            classes
                .iter()
                .filter_map(|(label, _)| role(label))
                .collect(),
        )
    }

    #[inline(always)]
    pub fn of_labels<S: Simd>(&self, simd: S, labels: [u8; LANES]) -> u32x16<S> {
        let labels = u32x16::load_array(simd, labels.map(u32::from));
        let mut roles = u32x16::splat(simd, Role::Obstacle as u32);
        for &(label, role) in &self.0 {
            roles = labels
                .simd_eq(u32::from(label))
                .select(u32x16::splat(simd, role as u32), roles);
        }
        roles
    }
}
