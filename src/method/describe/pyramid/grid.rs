//! The occupied cells of one scale, sorted into vertical columns.

use super::cell::{Center, Fine, Level};
use super::key::Key;
use super::lens::Lens;
use super::moments::Moments;
use crate::method::ids::{Id, Per};
use crate::method::simd::{LANES, refill, store_some};
use fearless_simd::Simd;
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

/// A column of cells of one size.
pub struct ColumnOf<L>(PhantomData<L>);

/// Rings of neighboring columns: ring r holds those whose distance rounds to r columns.
pub const RINGS: usize = 4;
pub const RING_ENDS: [usize; RINGS] = [1, 9, 21, 37];
/// A column and the eight that touch it.
pub const NEAR: usize = RING_ENDS[1];

/// The ring of the column that is this many along x and y from another, if it is under [`RINGS`].
pub const fn ring_of(dx: isize, dy: isize) -> usize {
    let twice = (4 * (dx * dx + dy * dy) as usize).isqrt();
    twice.div_ceil(2)
}

/// Empty places around the map, so that every column has all its rings.
const MARGIN: u32 = RINGS as u32 - 1;

/// How many layers of a column are read at once.
pub const WINDOW: usize = 32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Column {
    /// Its window from the grid's `usual_layer` up, at hand in the same cache line.
    pub usual: [u8; WINDOW],
    /// Where `Grid::occupancy` would have layer 0.
    origin: i32,
    /// The windows of zeros just below and just above the column start here.
    below: i32,
    above: i32,
    /// The heights of the lowest and the highest cell.
    pub low: f32,
    pub high: f32,
    /// The first of its cells, and one past the last.
    cells: [u32; 2],
}

/// Column 0 stands for every place without points.
const EMPTY: Column = Column {
    usual: [0; WINDOW],
    origin: 0,
    below: 0,
    above: 0,
    low: f32::INFINITY,
    high: f32::NEG_INFINITY,
    cells: [0; 2],
};

#[derive(Default)]
pub struct Grid<L> {
    /// That of the finest grid, in meters.
    pub voxel_width: f32,
    pub lens: Lens,
    pub keys: Per<L, u32>,
    pub moments: Per<L, Moments>,
    pub centers: Per<L, Center>,
    pub column_of: Per<L, Id<ColumnOf<L>>>,
    pub columns: Per<ColumnOf<L>, Column>,
    /// One byte per layer of each column, with a window of zeros between columns.
    pub occupancy: Vec<u8>,
    /// Where the window begins that holds the most cells.
    pub usual_layer: i32,
    /// The column at each place of the bounding box, and each column's place.
    map: Vec<Id<ColumnOf<L>>>,
    places: Vec<u32>,
    /// The box's first column, and how many it has, along x and y; both without its margin.
    corner: [u32; 2],
    size: [u32; 2],
    /// From a place to its neighbors: ring by ring, and within a ring in the order of their keys.
    steps: Vec<isize>,
}

impl<L: Level> Grid<L> {
    /// Derives the columns from `keys` and `centers`.
    #[inline(always)]
    pub fn index(&mut self) {
        self.split_into_columns();
        self.map_columns();
    }

    /// Derives the centers from `keys` and `moments`.
    #[inline(always)]
    pub fn locate_centers<S: Simd>(&mut self, simd: S, voxel_width: f32, lens: Lens) {
        (self.voxel_width, self.lens) = (voxel_width, lens);
        self.centers.resize(self.keys.len(), Center::default());
        let cells = self.keys.chunks(LANES).zip(self.moments.chunks(LANES));
        for (centers, (keys, moments)) in self.centers.chunks_mut(LANES).zip(cells) {
            store_some(
                centers,
                Center::of::<S, L>(simd, keys, moments, voxel_width, lens),
            );
        }
    }

    #[inline(always)]
    fn split_into_columns(&mut self) {
        let cells = self.keys.len();
        self.column_of.resize(cells, Id::default());
        // `places` holds each column's first cell until the columns are mapped.
        self.places
            .iter()
            .skip(1)
            .for_each(|&place| self.map[place as usize] = Id::default());
        self.places.resize(cells + 2, 0);
        let (mut column, mut last) = (0, u32::MAX);
        for (cell, (&key, column_of)) in self.keys.iter().zip(&mut *self.column_of).enumerate() {
            self.places[column + 1] = cell as u32;
            column += usize::from(key >> Key::Y_SHIFT != last);
            last = key >> Key::Y_SHIFT;
            *column_of = Id::new(column);
        }
        self.places[column + 1] = cells as u32;

        let mut end = 0;
        self.columns.resize(column + 1, EMPTY);
        for (column, ends) in self
            .columns
            .iter_mut()
            .skip(1)
            .zip(self.places[1..].windows(2))
        {
            let (bottom, top) = (Id::new(ends[0] as usize), Id::new(ends[1] as usize - 1));
            let (below, start) = (end, end + WINDOW as i32);
            end = start + (self.keys[top] - self.keys[bottom] + 1) as i32;
            let origin = start - (self.keys[bottom] % Key::LAYERS) as i32;
            *column = Column {
                usual: [0; WINDOW],
                origin,
                below,
                above: end,
                low: self.centers[bottom].z,
                high: self.centers[top].z,
                cells: [ends[0], ends[1]],
            };
        }
        self.places.truncate(column + 1);

        refill(&mut self.occupancy, end as usize + WINDOW, 0);
        for (&key, &column) in self.keys.iter().zip(&*self.column_of) {
            self.occupancy[(self.columns[column].origin + (key % Key::LAYERS) as i32) as usize] = 1;
        }
        self.usual_layer = usual_layer(&self.keys);
        for column in &mut *self.columns {
            let window = column.window(&self.occupancy, self.usual_layer);
            column.usual.copy_from_slice(window);
        }
    }

    #[inline(always)]
    fn map_columns(&mut self) {
        let (mut low, mut high) = ([Key::COLUMNS; 2], [0; 2]);
        for &key in &*self.keys {
            let [x, y, _] = Key::split(key);
            (low, high) = (
                [low[0].min(x), low[1].min(y)],
                [high[0].max(x), high[1].max(y)],
            );
        }
        (self.corner, self.size) = (
            low,
            [0, 1].map(|axis| high[axis].saturating_sub(low[axis]) + 1),
        );
        let [rows, stride] = self.size.map(|size| size + 2 * MARGIN);
        self.map
            .resize(self.map.len().max((rows * stride) as usize), Id::default());
        for (column, place) in self.places.iter_mut().enumerate().skip(1) {
            let [x, y, _] = Key::split(self.keys[Id::new(*place as usize)]);
            *place = (x - low[0] + MARGIN) * stride + y - low[1] + MARGIN;
            self.map[*place as usize] = Id::new(column);
        }

        let span = || -(MARGIN as isize)..=MARGIN as isize;
        let mut steps: Vec<_> = span()
            .flat_map(|dx| span().map(move |dy| (dx, dy)))
            .collect();
        steps.sort_by_key(|&(dx, dy)| ring_of(dx, dy));
        self.steps = steps
            .iter()
            .map(|(dx, dy)| dx * stride as isize + dy)
            .collect();
    }

    /// Some of a column's neighbors, of which it is itself the first; 0 where there is none.
    #[inline(always)]
    pub fn around(
        &self,
        column: Id<ColumnOf<L>>,
        which: Range<usize>,
    ) -> impl Iterator<Item = Id<ColumnOf<L>>> {
        self.around_place(self.places[column.index()], which)
    }

    #[inline(always)]
    fn around_place(
        &self,
        place: u32,
        which: Range<usize>,
    ) -> impl Iterator<Item = Id<ColumnOf<L>>> {
        let (place, map) = (place as usize, &self.map[..]);
        self.steps[which]
            .iter()
            .map(move |&step| map[place.wrapping_add_signed(step)])
    }

    /// The same as [`around`](Self::around) for the first [`NEAR`], with less work.
    #[inline(always)]
    pub fn near(&self, column: Id<ColumnOf<L>>) -> [Id<ColumnOf<L>>; NEAR] {
        let (&[a, b, c], &[d, own, e], &[f, g, h]) = (
            self.row_around(column, 0),
            self.row_around(column, 1),
            self.row_around(column, 2),
        );
        [own, a, b, c, d, e, f, g, h]
    }

    /// One of the rows of the square, `SIDE` wide, around a column.
    #[inline(always)]
    pub fn row_around<const SIDE: usize>(
        &self,
        column: Id<ColumnOf<L>>,
        row: usize,
    ) -> &[Id<ColumnOf<L>>; SIDE] {
        let (place, stride) = (
            self.places[column.index()] as usize,
            (self.size[1] + 2 * MARGIN) as usize,
        );
        let start = place + row * stride - SIDE / 2 * (stride + 1);
        self.map[start..start + SIDE]
            .first_chunk()
            .expect("it is that long")
    }

    /// A column's cells in these layers.
    #[inline(always)]
    pub fn cells_of(
        &self,
        column: Id<ColumnOf<L>>,
        layers: RangeInclusive<u32>,
    ) -> impl Iterator<Item = Id<L>> {
        let [first, end] = self.columns[column].cells;
        let cells = (first as usize..end as usize).map(Id::new);
        cells.filter(move |&cell| layers.contains(&(self.keys[cell] % Key::LAYERS)))
    }
}

impl Grid<Fine> {
    /// The voxel nearest to a point, among those within one column and three layers of it.
    pub fn nearest(&self, point: [f32; 3]) -> Option<&Center> {
        let [x, y, z] = <[f32; 3]>::from(self.lens.shrink(point.into()))
            .map(|meters| meters / self.voxel_width);
        let index = |steps: f32, span: u32| (steps + (span / 2) as f32) as u32;
        let [x, y] =
            [0, 1].map(|axis| index([x, y][axis], Key::COLUMNS).wrapping_sub(self.corner[axis]));
        if x >= self.size[0] || y >= self.size[1] {
            return None;
        }
        let layer = index(2.0 * z, Key::LAYERS).clamp(3, Key::LAYERS);
        let (mut best, place) = (
            u64::MAX,
            (x + MARGIN) * (self.size[1] + 2 * MARGIN) + y + MARGIN,
        );
        for column in self.around_place(place, 0..NEAR) {
            for voxel in self.cells_of(column, layer - 3..=layer + 3) {
                let apart = self.centers[voxel].place().into_iter().zip(point);
                let squared: f32 = apart.map(|(a, b)| (a - b) * (a - b)).sum();
                best = best.min(u64::from(squared.to_bits()) << 32 | voxel.index() as u64);
            }
        }
        self.centers.get(best as u32 as usize)
    }
}

fn usual_layer(keys: &[u32]) -> i32 {
    let mut counts = [0u32; Key::LAYERS as usize];
    (keys.iter().step_by(15)).for_each(|key| counts[(key % Key::LAYERS) as usize] += 1);
    (1..counts.len()).for_each(|layer| counts[layer] += counts[layer - 1]);
    // A cell's image needs some layers of the window below it and above.
    let held = |&first: &usize| counts[first + WINDOW - 5] - counts[first + 2];
    (0..counts.len() - WINDOW).max_by_key(held).unwrap_or(0) as i32
}

impl Column {
    /// Which of its layers, from `first_layer` up, the grid's `occupancy` has as occupied.
    #[inline(always)]
    pub fn window<'a>(&self, occupancy: &'a [u8], first_layer: i32) -> &'a [u8] {
        let start = (self.origin + first_layer).max(self.below).min(self.above) as u32 as usize;
        &occupancy[start..start + WINDOW]
    }
}
