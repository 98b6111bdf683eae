//! The shape of the points in several cells together, from the cells' sums.

use super::moments::{STEPS, lane};
use super::{Grid, Level};
use crate::method::ids::Id;
use nalgebra::{Matrix3, Vector3};

pub struct Patch {
    origin: Vector3<f32>,
    count: f32,
    sums: Vector3<f32>,
    products: Matrix3<f32>,
}

/// Spreads are standard deviations in meters.
#[derive(Clone, Copy)]
pub struct PatchShape {
    pub normal: Vector3<f32>,
    /// Across its plane, and along that plane's narrow side.
    pub thickness: f32,
    pub width: f32,
    /// Along z, and about it.
    pub height: f32,
    pub girth: f32,
}

impl Patch {
    /// Empty. Its sums are precise near `origin`.
    pub fn about(origin: Vector3<f32>) -> Self {
        Self {
            origin,
            count: 0.0,
            sums: Vector3::zeros(),
            products: Matrix3::zeros(),
        }
    }

    pub fn clear(&mut self) {
        *self = Self::about(self.origin);
    }

    #[inline]
    pub fn add<L: Level>(&mut self, grid: &Grid<L>, cell: Id<L>) {
        let (sums, center) = (&grid.moments[cell].0, &grid.centers[cell]);
        let [xx, yy, zz, xy, xz, yz] =
            [lane::XX, lane::YY, lane::ZZ, lane::XY, lane::XZ, lane::YZ].map(|lane| sums[lane]);
        let firsts = Vector3::new(sums[lane::X], sums[lane::Y], sums[lane::Z]);
        let scatter = Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz)
            - firsts * (firsts / center.count).transpose();
        let scatter = match grid.lens.magnification(center.place().into()) {
            Some(magnification) => magnification * scatter * magnification.transpose(),
            None => scatter,
        };
        let (offset, step) = (
            Vector3::from(center.place()) - self.origin,
            grid.voxel_width / STEPS as f32,
        );
        self.count += center.count;
        self.sums += offset * center.count;
        self.products += scatter * (step * step) + offset * (offset * center.count).transpose();
    }

    /// By the adjugate, as a cell's [shape](crate::method::describe::shape) is.
    #[inline]
    pub fn shape(&self) -> PatchShape {
        /// Keeps the covariance regular, in square meters.
        const NOISE: f32 = 1e-5;
        let mean = self.sums / self.count;
        let covariance =
            self.products / self.count - mean * mean.transpose() + Matrix3::identity() * NOISE;
        let [x, y, z] = [0, 1, 2].map(|axis| covariance.column(axis).into_owned());
        let adjugate = Matrix3::from_columns(&[y.cross(&z), z.cross(&x), x.cross(&y)]);
        let area = adjugate.trace();
        let rough = adjugate.column(adjugate.diagonal().imax()) / area;
        PatchShape {
            normal: (adjugate * rough / area).normalize(),
            thickness: (x.dot(&adjugate.column(0)) / area).abs().sqrt(),
            width: (area / covariance.trace()).sqrt(),
            height: z.z.sqrt(),
            girth: (x.x + y.y).sqrt(),
        }
    }
}
