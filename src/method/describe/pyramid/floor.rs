//! The plane that the ground near the sensor lies closest to.
//!
//! A sparse lidar sees far ground, a ceiling and a low box as lone arcs, with nothing beside them
//! to compare. Their height above this plane tells them apart, however high the sensor is mounted.

use super::cell::{Center, Coarse};
use super::grid::Grid;
use nalgebra::{Matrix3, Vector3};

/// Each round trusts the columns within about this many meters of the plane before it.
const TOLERANCES: [f32; 6] = [f32::INFINITY, 1.0, 0.5, 0.25, 0.15, 0.1];

#[derive(Clone, Default)]
pub struct Floor {
    /// The rise per meter along x and y, then the height at the origin.
    pub plane: [f32; 3],
    /// How far the ground typically is from the plane, in meters.
    pub roughness: f32,
    /// Each column's lowest cell: x, y, z and a weight.
    bottoms: Vec<[f32; 4]>,
}

impl Floor {
    pub fn fit(&mut self, grid: &Grid<Coarse>) {
        self.bottoms.clear();
        let mut last = None;
        for (&column, &Center { x, y, z, count }) in grid.column_of.iter().zip(&*grid.centers) {
            if last.replace(column) != Some(column) && x * x + y * y < 25.0 * 25.0 {
                self.bottoms
                    .push([x, y, z, count.min(30.0) / (36.0 + x * x + y * y)]);
            }
        }
        self.fit_bottoms();
    }

    /// Through these lowest points, each with its weight.
    pub fn through(bottoms: Vec<[f32; 4]>) -> Self {
        let mut floor = Self {
            bottoms,
            ..Self::default()
        };
        floor.fit_bottoms();
        floor
    }

    fn fit_bottoms(&mut self) {
        self.plane = [0.0; 3];
        for tolerance in TOLERANCES {
            // The start holds the plane level where the points leave its tilt open.
            let (mut products, mut sums) = (
                Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, 1e-9)),
                Vector3::zeros(),
            );
            let mut distances = 0.0;
            for &[x, y, z, weight] in &self.bottoms {
                let height = z - self.height_at(x, y);
                // Much lies above the ground, and little below.
                let error = height / tolerance * if height > 0.0 { 2.0 } else { 0.7 };
                let (weight, place) = (weight / (1.0 + error * error), Vector3::new(x, y, 1.0));
                products += place * (place * weight).transpose();
                sums += place * (weight * z);
                distances += weight * height.abs();
            }
            self.plane = products
                .try_inverse()
                .map_or(self.plane, |inverse| (inverse * sums).into());
            self.roughness = distances / products[(2, 2)];
        }
    }

    #[inline(always)]
    pub fn height_at(&self, x: f32, y: f32) -> f32 {
        self.plane[0] * x + self.plane[1] * y + self.plane[2]
    }
}
