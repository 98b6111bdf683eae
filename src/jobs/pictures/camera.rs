//! Where to look at a scan from.

use crate::method::scan::Scan;
use nalgebra::{IsometryMatrix3, Point3, Vector3};

/// The part of a scan that is worth showing. Quantiles keep stray points from deciding it.
#[derive(Clone, Copy)]
pub struct Subject {
    /// In the middle, at about the height of the ground.
    pub center: Point3<f32>,
    pub radius: f32,
}

fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
    if values.is_empty() {
        return 0.0;
    }
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}

impl Subject {
    pub fn of(scan: &Scan) -> Self {
        let along = |axis: &[f32], share| quantile(axis.iter().copied(), share);
        let middle = |axis| (along(axis, 0.1) + along(axis, 0.9)) / 2.0;
        let center = Point3::new(middle(&scan.x), middle(&scan.y), along(&scan.z, 0.2));
        let distances = scan
            .points()
            .map(|point| (Point3::from(point) - center).norm());
        Self {
            center,
            radius: quantile(distances, 0.9).max(0.01),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// From behind and above, looking along x.
    Perspective,
    /// With x to the right and y up.
    TopDown,
}

pub struct Camera {
    view: View,
    to_camera: IsometryMatrix3<f32>,
    distance: f32,
    /// At the subject's center.
    pub pixels_per_meter: f32,
}

impl Camera {
    /// For a picture that is `height` pixels high.
    pub fn new(view: View, subject: Subject, height: u32) -> Self {
        let (offset, up, radii_shown) = match view {
            View::Perspective => (Vector3::new(-1.0, -0.72, 0.72), Vector3::z(), 1.15),
            View::TopDown => (Vector3::z(), Vector3::y(), 2.0),
        };
        let eye = subject.center + offset * subject.radius;
        let turn = nalgebra::Rotation3::look_at_rh(&-offset, &up);
        Self {
            view,
            to_camera: turn * nalgebra::Translation3::from(-eye.coords),
            distance: offset.norm() * subject.radius,
            pixels_per_meter: height as f32 / (radii_shown * subject.radius),
        }
    }

    /// Pixels right of and below the picture's middle, and depth as a multiple of the subject's.
    /// Nothing for a point that is behind the camera or no measurement.
    pub fn project(&self, point: [f32; 3]) -> Option<[f32; 3]> {
        let seen = self.to_camera * Point3::from(point);
        let depth = -seen.z / self.distance;
        let shrink = if self.view == View::Perspective {
            depth
        } else {
            1.0
        };
        let scale = self.pixels_per_meter / shrink;
        (shrink > 0.05 && depth.is_finite()).then_some([seen.x * scale, -seen.y * scale, depth])
    }
}
