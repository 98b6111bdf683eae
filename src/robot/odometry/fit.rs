//! The motion that lays points on the facets that they are paired with, by robust least squares.

use super::facets::Facet;
use crate::method::level::plane::Point;
use nalgebra::{Matrix4, Rotation3, Vector4};

/// Yaw is solved for as the arc at this many meters, which makes it comparable to a shift.
const LEVER: f32 = 10.0;
/// Motion along a direction shows only if this many matched facets face it.
pub(super) const MIN_FACING: f32 = 6.0;
/// The cosine from which a facet does.
const FACING: f32 = 0.4;

/// A facet of the earlier scan, and a point of the later one.
pub(super) type Pair = (Facet, Point);

/// The yaw, and then the shift.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub yaw: f32,
    pub shift: Point,
}

impl Motion {
    pub fn turn(&self) -> Rotation3<f32> {
        Rotation3::from_euler_angles(0.0, 0.0, self.yaw)
    }
}

#[derive(Clone)]
pub(super) struct Fit {
    pub motion: Motion,
    /// Some horizontal motion left no trace in the scans, and is as it was guessed.
    pub is_degenerate: bool,
    /// The weight of all that fits.
    pub support: f32,
    guess: Point,
    /// How much must face a direction to overrule the guess there.
    min_facing: f32,
    rows: Vec<Row>,
}

#[derive(Clone)]
struct Row {
    gradient: Vector4<f32>,
    weight: f32,
}

impl Fit {
    pub fn new(guess: Point, start: Point, min_facing: f32) -> Self {
        Self {
            motion: Motion {
                yaw: 0.0,
                shift: start,
            },
            is_degenerate: true,
            support: 0.0,
            guess,
            min_facing,
            rows: Vec::new(),
        }
    }

    /// One Gauss-Newton step. Along a direction that too few facets face, noise would decide it,
    /// so there it goes back to the guess instead.
    pub fn improve(&mut self, pairs: &[Pair], scale: f32) {
        let (turn, Motion { yaw, shift }) = (self.motion.turn(), self.motion);
        let (mut hessian, mut slope) = (Matrix4::zeros(), Vector4::zeros());
        self.rows.clear();
        for (
            Facet {
                place,
                normal,
                weight,
                precision,
            },
            point,
        ) in pairs
        {
            let turned = turn * point;
            let residual = normal.dot(&(turned + shift - place));
            let gradient = normal.push(turned.cross(normal).z / LEVER);
            let weight = weight / (1.0 + (residual / scale).powi(2)).powi(2);
            hessian += gradient * (gradient * (weight * precision)).transpose();
            slope += gradient * (residual * weight * precision);
            self.rows.push(Row { gradient, weight });
        }
        self.support = self.rows.iter().map(|row| row.weight).sum();
        let so_far = (shift - self.guess).push(yaw * LEVER);
        let mut step = -so_far;
        let eigen = hessian.try_symmetric_eigen(f32::EPSILON, 100);
        self.is_degenerate = eigen.is_none();
        for (direction, information) in eigen
            .iter()
            .flat_map(|it| it.eigenvectors.column_iter().zip(&it.eigenvalues))
        {
            let facing = self.facing(&direction.into_owned());
            self.is_degenerate |= facing < MIN_FACING && direction.z.abs() < 0.7;
            if facing >= self.min_facing {
                step += direction * (so_far - slope / *information).dot(&direction);
            }
        }
        self.motion = Motion {
            yaw: yaw + step.w / LEVER,
            shift: shift + step.xyz(),
        };
    }

    /// Along the direction where it is least: the share that fits of those `facets` that face it.
    pub fn weakest_share(&self, facets: &[Facet]) -> f32 {
        let share = |way: [f32; 2]| {
            let way = Point::new(way[0], way[1], 0.0).normalize();
            let all = facets
                .iter()
                .filter(|it| it.normal.dot(&way).abs() > FACING);
            let all: f32 = all.map(|it| it.weight).sum();
            if all < MIN_FACING {
                1.0
            } else {
                self.facing(&way.push(0.0)) / all
            }
        };
        [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 1.0]]
            .map(share)
            .into_iter()
            .fold(1.0, f32::min)
    }

    fn facing(&self, direction: &Vector4<f32>) -> f32 {
        let weight = |row: &Row| row.weight * f32::from(row.gradient.dot(direction).abs() > FACING);
        self.rows.iter().map(weight).sum()
    }
}
