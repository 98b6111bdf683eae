//! Planes through points.

use nalgebra::{Matrix3, Vector3};

pub type Point = Vector3<f32>;

#[derive(Clone, Copy)]
pub struct Plane {
    pub normal: Point,
    /// The height of the origin above the plane.
    pub offset: f32,
}

impl Plane {
    pub fn through([a, b, c]: [Point; 3]) -> Option<Self> {
        let normal = (b - a).cross(&(c - a)).try_normalize(1e-3)?;
        Some(Self {
            normal,
            offset: -normal.dot(&a),
        })
    }

    /// The least-squares plane, and the points' standard deviations: across it, and along its
    /// narrow and its wide direction.
    pub fn fit(points: impl Iterator<Item = Point> + Clone) -> Option<(Self, [f32; 3])> {
        let (count, sum) = points
            .clone()
            .fold((0.0, Point::zeros()), |(n, sum), p| (n + 1.0, sum + p));
        if count < 3.0 {
            return None;
        }
        let center = sum / count;
        let scatter: Matrix3<f32> = points
            .map(|p| (p - center) * (p - center).transpose())
            .sum();
        let eigen = (scatter / count).try_symmetric_eigen(f32::EPSILON, 64)?;
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        let normal = eigen.eigenvectors.column(order[0]).into_owned();
        let spread = order.map(|axis| eigen.eigenvalues[axis].max(0.0).sqrt());
        Some((
            Self {
                normal,
                offset: -normal.dot(&center),
            },
            spread,
        ))
    }

    #[inline(always)]
    pub fn height(&self, [x, y, z]: [f32; 3]) -> f32 {
        self.normal.x * x + self.normal.y * y + self.normal.z * z + self.offset
    }

    /// The same plane, with its normal on the side of `direction`.
    pub fn facing(self, direction: &Point) -> Self {
        let sign = self.normal.dot(direction).signum();
        Self {
            normal: self.normal * sign,
            offset: self.offset * sign,
        }
    }
}
