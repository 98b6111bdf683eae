//! Lays a scan on the map where its ground fits. A pose's height wanders, and its tilt is never
//! exact: either would put steps between old ground and new.

use super::cells::Cells;
use super::heights::meters;
use crate::method::level::Rotation;
use crate::method::scan::Scan;
use nalgebra::{Matrix3, Vector3};

const SAMPLES: usize = 1000;
const MIN_SAMPLES: usize = 20;
/// Of each sample's say in the tilt, against the pose's. A small patch of ground must not turn the map.
const MISFIT_WEIGHT: f32 = 0.01;
/// An origin lower than this above the ground, as base_link is, is not where the rays come from.
const MIN_CLEARANCE: f32 = 0.1;
const GUESSED_CLEARANCE: f32 = 1.0;

#[derive(Default)]
pub struct Drift {
    /// Meters from a height in the poses' frame to that in the map.
    pub offset: f64,
    clearance: f32,
}

/// How a scan lies in the map: `turn * point + lidar`.
pub struct Seat {
    pub turn: Matrix3<f32>,
    pub lidar: Vector3<f32>,
    /// Meters from the ground up to the scan's origin.
    pub clearance: f32,
}

impl Seat {
    pub fn floor(&self) -> f32 {
        self.lidar.z - self.clearance
    }

    /// Where the rays come from.
    pub fn eye(&self) -> Vector3<f32> {
        match self.clearance < MIN_CLEARANCE {
            true => self.lidar + Vector3::z() * (GUESSED_CLEARANCE - self.clearance),
            false => self.lidar,
        }
    }
}

impl Drift {
    /// `lidar` is where the pose, with the offset so far, puts the scan's origin in the map.
    pub fn seat(
        &mut self,
        cells: &Cells,
        scan: &Scan,
        is_ground: impl Fn(&usize) -> bool,
        rotation: &Rotation,
        lidar: Vector3<f32>,
    ) -> Seat {
        let mut turn = rotation.cast::<f32>().to_rotation_matrix().into_inner();
        // An odd stride does not fall in step with the beams.
        let sample = (0..scan.len())
            .step_by((scan.len() / SAMPLES) | 1)
            .filter(is_ground);
        let ground: Vec<_> = sample
            .map(|point| turn * Vector3::from(scan.point(point)))
            .collect();
        let misfit = |point: &Vector3<f32>| {
            let placed = point + lidar;
            let known = cells.ground(cells.index(placed.x, placed.y)?)?;
            Some(
                point
                    .xy()
                    .push(meters(known.low.midpoint(known.high)) - placed.z),
            )
        };
        let misfits: Vec<_> = ground.iter().filter_map(misfit).collect();
        let plane = fit(&misfits, |_| MISFIT_WEIGHT, 0.03).unwrap_or_default();
        self.offset += f64::from(plane.z);
        let nearness = |point: &Vector3<f32>| (1.0 + point.xy().norm_squared() / 9.0).powi(-2);
        // Before stairs, most ground in view is not that under the lidar, but the map has seen that.
        if let Some(under) = (cells.index(lidar.x, lidar.y)).and_then(|cell| cells.ground(cell)) {
            self.clearance = lidar.z + plane.z - meters(under.low);
        } else if let Some(fitted) = fit(&ground, nearness, 0.15) {
            self.clearance = -fitted.z;
        }
        turn.set_row(
            2,
            &(turn.row(2) + turn.row(0) * plane.x + turn.row(1) * plane.y),
        );
        Seat {
            turn,
            lidar: lidar + Vector3::z() * plane.z,
            clearance: self.clearance,
        }
    }
}

/// The plane that most points are within about `tolerance` of: its rise along x and y, and its height.
fn fit(
    points: &[Vector3<f32>],
    weight: impl Fn(&Vector3<f32>) -> f32,
    tolerance: f32,
) -> Option<Vector3<f32>> {
    if points.len() < MIN_SAMPLES {
        return None;
    }
    let mut heights: Vec<f32> = points.iter().map(|point| point.z).collect();
    let mut plane = Vector3::z()
        * *heights
            .select_nth_unstable_by(points.len() / 2, f32::total_cmp)
            .1;
    for tolerance in [8.0, 3.0, 1.0].map(|times| times * tolerance) {
        // The start holds it level where the points leave its tilt open.
        let (mut products, mut sums) = (
            Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, 0.0)),
            Vector3::zeros(),
        );
        for point in points {
            let place = point.xy().push(1.0);
            let weight =
                weight(point) / (1.0 + ((point.z - plane.dot(&place)) / tolerance).powi(2)).powi(2);
            products += place * (place * weight).transpose();
            sums += place * (weight * point.z);
        }
        plane = products.try_inverse()? * sums;
    }
    plane.iter().all(|value| value.is_finite()).then_some(plane)
}
