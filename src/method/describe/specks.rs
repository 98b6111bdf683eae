//! Voxels in the air with far fewer points than any surface would have there: snow, rain or dust,
//! but also twigs, wires and the edges of things.

use super::pyramid::{Center, ColumnOf, Fine, Medium, Pyramid};
use super::shape::{self, Shape};
use crate::method::ids::{Id, Per, select};
use crate::method::simd::{most, refill};
use crate::method::workers::Workers;

/// In meters. Farther out, a flake returns too little light.
const REACH: f32 = 24.0;
/// Lower voxels are left to the ground.
const MIN_RISE: f32 = 0.25;
/// As [`Specks::cover`] has them. A voxel that a surface fills has about 0.02.
const MAX_FINE_COVER: f32 = 0.012;
const MAX_MEDIUM_COVER: f32 = 0.04;
/// The air is judged by the thin cells this near. It is clear unless this share of them, with this
/// share of the scan's points, have nothing solid around them.
const NEAR_REACH: f32 = 12.0;
const MIN_LONELY_CELLS: f32 = 0.3;
const MIN_LONELY_POINTS: f32 = 0.003;

#[derive(Clone, Debug)]
pub struct Speck;

#[derive(Default)]
pub struct Specks {
    pub voxels: Per<Speck, Id<Fine>>,
    pub shapes: Per<Speck, Shape>,
    /// The shape of each one's medium cell.
    pub surroundings: Per<Speck, Shape>,
    is_thin: Per<Medium, bool>,
    /// By column: its thin cells, and the greatest cover of its cells that are off the ground.
    columns: Per<ColumnOf<Medium>, (f32, f32)>,
    /// The share of the near thin cells that have nothing solid near them, and of the points that are in those.
    pub lonely: [f32; 2],
    /// The number of thin cells, and the greatest cover, in the nine columns around each.
    pub company: Per<Speck, (f32, f32)>,
}

impl Specks {
    /// A cell's share of the scan's points, times its squared distance: about the area that it shows.
    #[inline(always)]
    pub fn cover(pyramid: &Pyramid, &Center { x, y, z, count }: &Center) -> f32 {
        count * (x * x + y * y + z * z) / pyramid.points_inside
    }

    pub fn find(&mut self, workers: &Workers, pyramid: &Pyramid, cell_shapes: &Per<Medium, Shape>) {
        let (fine, medium) = (&pyramid.fine, &pyramid.medium);
        self.voxels.clear();
        if self.survey(pyramid) {
            select(&mut self.voxels, fine.centers.len(), |voxel| {
                self.is_thin[pyramid.medium_of[voxel]]
                    & (Self::cover(pyramid, &fine.centers[voxel]) < MAX_FINE_COVER)
            });
        }
        let column_of = |voxel: Id<Fine>| medium.column_of[pyramid.medium_of[voxel]];
        self.company.clear();
        for &voxel in &*self.voxels {
            self.company
                .push(company(pyramid, &self.columns, column_of(voxel)));
        }
        shape::describe(workers, pyramid, fine, &self.voxels, &mut self.shapes);
        self.surroundings.clear();
        (self.surroundings).extend(
            self.voxels
                .iter()
                .map(|&voxel| cell_shapes[pyramid.medium_of[voxel]]),
        );
    }

    /// Finds the thin cells, and returns whether enough of them are lonely for the air to be unclear.
    fn survey(&mut self, pyramid: &Pyramid) -> bool {
        let medium = &pyramid.medium;
        refill(&mut self.columns, medium.columns.len(), (0.0, 0.0));
        self.is_thin.resize(medium.centers.len(), false);
        for ((cell, &column), is_thin) in medium
            .centers
            .iter()
            .zip(&*medium.column_of)
            .zip(&mut *self.is_thin)
        {
            let is_aloft = cell.z - pyramid.floor.height_at(cell.x, cell.y) > MIN_RISE;
            let cover = Self::cover(pyramid, cell) * f32::from(is_aloft);
            *is_thin = is_aloft
                & (cover < MAX_MEDIUM_COVER)
                & (cell.x * cell.x + cell.y * cell.y < REACH * REACH);
            let (thin, most) = &mut self.columns[column];
            (*thin, *most) = (
                *thin + f32::from(*is_thin),
                if cover > *most { cover } else { *most },
            );
        }
        let mut near = Vec::new();
        select(&mut near, medium.centers.len(), |cell| {
            let Center { x, y, .. } = medium.centers[cell];
            self.is_thin[cell] & (x * x + y * y < NEAR_REACH * NEAR_REACH)
        });
        let (mut cells, mut points) = (0.0, 0.0);
        for &cell in &near {
            let (_, most) = company(pyramid, &self.columns, medium.column_of[cell]);
            let is_lonely = f32::from(most < MAX_MEDIUM_COVER);
            (cells, points) = (
                cells + is_lonely,
                points + is_lonely * medium.centers[cell].count,
            );
        }
        self.lonely = [
            cells / near.len().max(1) as f32,
            points / pyramid.points_inside,
        ];
        self.lonely[1] > MIN_LONELY_POINTS && self.lonely[0] > MIN_LONELY_CELLS
    }
}

/// The thin cells, and the greatest cover, in the nine columns around one.
fn company(
    pyramid: &Pyramid,
    columns: &Per<ColumnOf<Medium>, (f32, f32)>,
    column: Id<ColumnOf<Medium>>,
) -> (f32, f32) {
    let around = pyramid
        .medium
        .near(column)
        .into_iter()
        .map(|column| columns[column]);
    around.fold((0.0, 0.0), |sum, (thin, cover)| {
        (sum.0 + thin, most(sum.1, cover))
    })
}
