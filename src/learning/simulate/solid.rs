//! Convex solids: a unit cube, ball or cylinder, stretched, turned and trimmed by planes.

use super::material::Material;
use super::{Placement, Vec3};
use nalgebra::{Matrix3, Rotation3};

#[derive(Clone, Copy)]
enum Form {
    Cube,
    Ball,
    /// About the third axis.
    Cylinder,
    /// What the cube shares with a ball about a point `sink` below its center.
    Pillow {
        radius: f32,
        sink: f32,
    },
}

#[derive(Clone)]
pub struct Solid {
    form: Form,
    pub center: Vec3,
    /// The columns reach from the center to three faces of the bounding box.
    pub axes: Matrix3<f32>,
    /// The inverse of `axes`. In unit coordinates the bounding box spans -1..1.
    pub to_unit: Matrix3<f32>,
    pub half_size: Vec3,
    /// What remains has `normal · point <= offset`, in unit coordinates.
    cuts: Vec<(Vec3, f32)>,
    pub material: Material,
}

/// From and to, along one axis.
pub type Span = [f32; 2];

/// A span of the given length about zero.
pub fn centered(length: f32) -> Span {
    around(0.0, length)
}

pub fn around(middle: f32, length: f32) -> Span {
    [middle - length / 2.0, middle + length / 2.0]
}

impl Solid {
    fn new(form: Form, center: Vec3, half_size: Vec3, turn: Rotation3<f32>) -> Self {
        let half_size = half_size.map(|half| half.abs().max(1e-4));
        Self {
            form,
            center,
            axes: turn * Matrix3::from_diagonal(&half_size),
            to_unit: Matrix3::from_diagonal(&half_size.map(f32::recip)) * turn.inverse(),
            half_size,
            cuts: Vec::new(),
            material: Material::Matte,
        }
    }

    fn spanning(form: Form, spans: [Span; 3]) -> Self {
        let center = spans.map(|[from, to]| (from + to) / 2.0);
        let half_size = spans.map(|[from, to]| (to - from) / 2.0);
        Self::new(form, center.into(), half_size.into(), Rotation3::identity())
    }

    pub fn cuboid(x: Span, y: Span, z: Span) -> Self {
        Self::spanning(Form::Cube, [x, y, z])
    }

    pub fn ellipsoid(x: Span, y: Span, z: Span) -> Self {
        Self::spanning(Form::Ball, [x, y, z])
    }

    /// An upright cylinder.
    pub fn column([x, y]: [f32; 2], diameter: f32, z: Span) -> Self {
        let spans = [around(x, diameter), around(y, diameter), z];
        Self::spanning(Form::Cylinder, spans)
    }

    /// A cylinder between two points.
    pub fn rod(from: impl Into<Vec3>, to: impl Into<Vec3>, diameter: f32) -> Self {
        let (from, to) = (from.into(), to.into());
        // There is no rotation only when the rod points straight down, which needs none.
        let turn = Rotation3::rotation_between(&Vec3::z(), &(to - from)).unwrap_or_default();
        let half_size = Vec3::new(diameter, diameter, (to - from).norm()) / 2.0;
        Self::new(Form::Cylinder, (from + to) / 2.0, half_size, turn)
    }

    pub fn made_of(self, material: Material) -> Self {
        Self { material, ..self }
    }

    /// Removes what lies beyond the plane through `point`, on the side that `normal` points to.
    pub fn cut(mut self, point: [f32; 3], normal: [f32; 3]) -> Self {
        let normal = Vec3::from(normal);
        let offset = normal.dot(&(Vec3::from(point) - self.center));
        self.cuts.push((self.axes.tr_mul(&normal), offset));
        self
    }

    /// Bevels the edges and corners of a cuboid, as if rounded with these radii along its axes.
    pub fn rounded(mut self, radii: [f32; 3]) -> Self {
        let radii = Vec3::from(radii).zip_map(&self.half_size, |r, half| (r / half).min(1.0));
        for code in 0..27 {
            let signs = Vec3::from([code % 3, code / 3 % 3, code / 9].map(|i| i as f32 - 1.0));
            let faces = signs.norm_squared();
            if faces > 1.0 {
                let normal = signs.component_div(&radii);
                self.cuts
                    .push((normal, normal.abs().sum() - faces + faces.sqrt()));
            }
        }
        self
    }

    /// Trims a cuboid to a ball, in unit coordinates. A sunken ball rounds the top more.
    pub fn domed(self, radius: f32, sink: f32) -> Self {
        let form = Form::Pillow { radius, sink };
        Self { form, ..self }
    }

    pub fn moved(mut self, placement: &Placement) -> Self {
        let turn = placement.rotation.to_rotation_matrix();
        self.center = turn * self.center + placement.translation.vector;
        self.axes = turn * self.axes;
        self.to_unit *= turn.inverse();
        self
    }

    /// The interval that the bounding box covers along a direction, counted from `origin`.
    pub fn extent(&self, origin: &Vec3, direction: &Vec3) -> Span {
        let middle = (self.center - origin).dot(direction);
        around(middle, 2.0 * self.axes.tr_mul(direction).abs().sum())
    }

    /// Whether the bounding box, grown by `margin`, holds the point.
    pub fn is_near(&self, point: &Vec3, margin: f32) -> bool {
        let unit = self.to_unit * (point - self.center);
        (0..3).all(|axis| (unit[axis].abs() - 1.0) * self.half_size[axis] < margin)
    }

    /// Where a ray, given in unit coordinates, enters and leaves.
    pub fn crossing(&self, origin: &Vec3, direction: &Vec3) -> Option<Span> {
        let slab = |axis: usize| match direction[axis].abs() > 1e-6 {
            true => {
                let pace = direction[axis].recip();
                around(-origin[axis] * pace, 2.0 * pace.abs())
            }
            false if origin[axis].abs() <= 1.0 => [f32::MIN, f32::MAX],
            false => [f32::MAX, f32::MIN],
        };
        let overlap = |a: Span, b: Span| [a[0].max(b[0]), a[1].min(b[1])];
        let cube = || overlap(overlap(slab(0), slab(1)), slab(2));
        let level = |v: &Vec3| Vec3::new(v.x, v.y, 0.0);
        let [mut enter, mut leave] = match self.form {
            Form::Cube => cube(),
            Form::Pillow { radius, sink } => {
                let origin = (origin + Vec3::z() * sink) / radius;
                overlap(through_ball(&origin, &(direction / radius))?, cube())
            }
            Form::Ball => through_ball(origin, direction)?,
            Form::Cylinder => overlap(through_ball(&level(origin), &level(direction))?, slab(2)),
        };
        for (normal, offset) in &self.cuts {
            if enter >= leave {
                return None;
            }
            let (approach, room) = (normal.dot(direction), offset - normal.dot(origin));
            if approach >= 0.0 {
                leave = leave.min(room / approach.abs());
            } else {
                enter = enter.max(room / approach);
            }
        }
        (enter < leave && leave > 0.0).then_some([enter, leave])
    }
}

/// Goes by the closest approach, which keeps its precision for thin rods far away.
fn through_ball(origin: &Vec3, direction: &Vec3) -> Option<Span> {
    let pace = direction.norm_squared().max(1e-12).recip();
    let closest = -origin.dot(direction) * pace;
    let inside = 1.0 - (origin + direction * closest).norm_squared();
    (inside > 0.0).then(|| around(closest, 2.0 * (inside * pace).sqrt()))
}
