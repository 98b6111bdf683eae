//! The few hundred flat spots and posts of a scan by which the next is matched.

use crate::method::describe::pyramid::grid::{NEAR, RING_ENDS};
use crate::method::describe::pyramid::key::Key;
use crate::method::describe::pyramid::patch::Patch;
use crate::method::describe::pyramid::{Medium, Pyramid};
use crate::method::ids::Id;
use crate::method::level::plane::Point;
use nalgebra::Rotation3;

/// In meters, as the next two.
const REACH: f32 = 60.0;
/// Farther away, single firings on a wall look like posts.
const POST_REACH: f32 = 30.0;
/// A patch whose points spread less than this across it is a line: one beam's trace, or a thin post.
const MIN_WIDTH: f32 = 0.07;
/// In meters: the most that a post's points spread about it, and the usual noise of a range.
const MAX_GIRTH: f32 = 0.2;
const NOISE: f32 = 0.02;
/// A line grows by these steps, each of this many columns, and this many layers up and down.
const GROWTH: [(usize, u32); 3] = [(1, 1), (NEAR, 2), (RING_ENDS[2], 3)];
/// How many cells are tried, of those that lie alone in their column and of the others.
const TRIES: [usize; 2] = [300, 1400];
/// At most this many facets face each of four ways, and up. So the rare ways are all kept.
const QUOTA: usize = 160;
/// Of a facet on what may be moving.
const MOBILE_WEIGHT: f32 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub place: Point,
    /// On the lidar's side.
    pub normal: Point,
    /// How much it counts as a witness, and how exactly it tells the motion.
    pub weight: f32,
    pub precision: f32,
}

impl Facet {
    pub fn turned(&self, rotation: &Rotation3<f32>) -> Self {
        Self {
            place: rotation * self.place,
            normal: rotation * self.normal,
            ..*self
        }
    }

    pub fn is_upright(&self) -> bool {
        self.normal.z.abs() < 0.9
    }

    fn way(&self) -> usize {
        let (x, y) = (self.normal.x, self.normal.y);
        match self.is_upright() {
            false => 0,
            true if x.abs() > 2.4 * y.abs() => 1,
            true if y.abs() > 2.4 * x.abs() => 2,
            true => 3 + usize::from(x * y > 0.0),
        }
    }
}

pub(super) fn find(pyramid: &Pyramid, is_mobile: impl Fn(Id<Medium>) -> bool) -> Vec<Facet> {
    let (grid, mut seeds) = (&pyramid.medium, [Vec::new(), Vec::new()]);
    for (cell, center) in grid.centers.entries() {
        let column = &grid.columns[grid.column_of[cell]];
        if center.count >= 3.0 && center.x * center.x + center.y * center.y < REACH * REACH {
            seeds[usize::from(column.high - column.low > 0.2)].push(cell);
        }
    }
    let mut ways: [Vec<Facet>; 5] = Default::default();
    for cell in seeds
        .iter()
        .zip(TRIES)
        .flat_map(|(cells, tries)| spread(cells, tries))
    {
        let place = Point::from(grid.centers[cell].place());
        let (thickness, normals) = normals(pyramid, cell, &place).unwrap_or_default();
        for normal in normals.into_iter().flatten() {
            let facet = Facet {
                place,
                normal,
                weight: if is_mobile(cell) { MOBILE_WEIGHT } else { 1.0 },
                precision: (1.0 + (thickness / NOISE).powi(2)).recip(),
            };
            ways[facet.way()].push(facet);
        }
    }
    ways.iter()
        .flat_map(|facets| spread(facets, QUOTA))
        .collect()
}

/// At most `count`, evenly spaced.
pub(super) fn spread<T: Copy>(all: &[T], count: usize) -> impl Iterator<Item = T> {
    let count = count.min(all.len());
    (0..count).map(move |index| all[index * all.len() / count])
}

/// The thickness of a cell's patch, and its normals: one for a flat spot, and two for a post.
fn normals(
    pyramid: &Pyramid,
    cell: Id<Medium>,
    place: &Point,
) -> Option<(f32, [Option<Point>; 2])> {
    let (grid, mut patch) = (&pyramid.medium, Patch::about(*place));
    let layer = grid.keys[cell] % Key::LAYERS;
    for (columns, layers) in GROWTH {
        patch.clear();
        for column in grid.around(grid.column_of[cell], 0..columns) {
            let near = grid.cells_of(column, layer.saturating_sub(layers)..=layer + layers);
            near.for_each(|cell| patch.add(grid, cell));
        }
        let shape = patch.shape();
        let (is_slim, bulge) = (shape.girth < MAX_GIRTH, shape.thickness / shape.width);
        if shape.width > MIN_WIDTH && !(is_slim && bulge > 0.22) {
            // A bent trace lies in a plane too, but in one through the lidar, which moves with it.
            let offset = shape.normal.dot(place);
            let is_surface = offset.abs() > 0.3 || pyramid.floor.plane[2] > -0.3;
            let normals = [Some(shape.normal * -offset.signum()), None];
            return (bulge < 0.33 && is_surface).then_some((shape.thickness, normals));
        }
        if columns > 1 && is_slim && shape.height > 0.3 {
            let is_post = shape.width > 0.015 && place.xy().norm() < POST_REACH;
            return is_post.then_some((shape.thickness, [Point::x(), Point::y()].map(Some)));
        }
    }
    None
}
