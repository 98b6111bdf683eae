//! The shape of one cell: its spin image, how its points lie, and its height among its neighbors.

use super::block::{fraction, squash, to_bytes};
use super::cues::{Half, Share, Signed, cues};
use super::pyramid::grid::RINGS;
use super::pyramid::moments::{STEPS, lane};
use super::pyramid::{Coarse, Fine, Grid, Level, Medium, Pyramid};
use super::spin::{RingSums, SpinImage, Spinner};
use crate::method::ids::Id;
use crate::method::simd::{LANES, padded, transpose_fours};
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u8x16, u8x32};

/// The square root of a ring's count, so that a first neighbor weighs more than a tenth.
const ROOTS: [u8; 16] = [
    0, 66, 93, 114, 132, 147, 161, 174, 186, 198, 208, 218, 228, 237, 246, 255,
];

/// In meters, for a voxel.
const NOTABLE_PROMINENCE: f32 = 0.08;

cues! {
    /// Spreads are standard deviations in steps, 32 to a voxel's width. `size` is the cell's
    /// width in voxels.
    struct ShapeCues;
    fn measure<S>(cell: &Cells<S>, size: f32) -> f32x16<S>;

    /// The points' spread across their plane
    thickness: cell.thickness - 0.15 => Half(0.8 * size.sqrt()),
    /// Their spread along the plane's narrow side
    width: cell.width => Half(2.5 * size),
    /// How level the plane is, with fine steps near upright and near level
    levelness: squash(cell.levelness, 0.1).max(0.0) * 0.5 + squash(cell.levelness, 30.0) * 0.5 => Share,
    /// Their spread in height
    height_spread: cell.height_spread - 0.3 => Half(1.5 * size),
    /// Their spread along the narrow side of their footprint
    depth: cell.depth - 0.3 => Half(2.0 * size),
    /// How squarely the plane faces the sensor
    facing: cell.facing.max_precise(0.0).min(1.0) => Share,
    /// The cell's share of the scan's points, times range² / size²
    density: cell.density => Half(0.008),
    /// Meters above the floor plane. What is notable grows with range and rough ground
    rise: cell.rise => Signed(cell.notable_rise),
    /// The number of points; for a model with intensity, their mean brightness
    amount: cell.amount => Share,
    /// Fine: the height within the layer. Medium: the range. Coarse: meters from the column's top to the highest point seen that near
    place: cell.place => Share,
    /// Meters above the lowest cell of its column
    above_column: cell.z - cell.low.column => Half(0.3 * size),
    /// Meters above the lowest cell within one column
    above_near: cell.z - cell.low.near => Half(0.15 * size),
    /// Meters above the lowest cell within three columns
    above_wide: cell.z - cell.low.wide => Half(0.3 * size),
    /// Meters below the highest cell of its column
    below_column: cell.high.column - cell.z => Half(0.4 * size),
    /// Meters below the highest cell within one column
    below_near: cell.high.near - cell.z => Half(0.4 * size),
    /// Meters above the highest cell two or three columns away
    prominence: cell.z - cell.high.wide => Signed(NOTABLE_PROMINENCE * size * size),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    /// The root of each bin's count.
    pub image: SpinImage,
    pub cues: ShapeCues<u8>,
}

/// By that cue, how many meters a voxel is above everything two or three columns away, if it is
/// above and anything is there.
pub fn prominence(cue: u8) -> Option<f32> {
    let squashed = 2.0 * fraction(cue) - 1.0;
    (0.0..0.98)
        .contains(&squashed)
        .then(|| NOTABLE_PROMINENCE * squashed / (1.0 - squashed))
}

/// Gives each of `cells`, which ascend, its shape.
pub fn describe<L: Level>(
    workers: &Workers,
    pyramid: &Pyramid,
    grid: &Grid<L>,
    cells: &[Id<L>],
    shapes: &mut Vec<Shape>,
) {
    const CELLS: usize = 1024;
    shapes.resize(cells.len(), Shape::default());
    let jobs = cells.chunks(CELLS).zip(shapes.chunks_mut(CELLS));
    workers.each(jobs, |(cells, shapes)| {
        dispatch!(workers.level, simd => describe_some(simd, pyramid, grid, cells, shapes));
    });
}

#[inline(always)]
fn describe_some<S: Simd, L: Level>(
    simd: S,
    pyramid: &Pyramid,
    grid: &Grid<L>,
    cells: &[Id<L>],
    shapes: &mut [Shape],
) {
    let roots = u8x32::block_splat(u8x16::load_array(simd, ROOTS));
    let mut spinner = Spinner::default();
    for (first, shapes) in (0..).step_by(LANES).zip(shapes.chunks_mut(LANES)) {
        let cells = &cells[first..];
        if first % Spinner::CELLS == 0 {
            spinner.sum(simd, grid, &cells[..cells.len().min(Spinner::CELLS)]);
        }
        for (index, shape) in shapes.iter_mut().enumerate() {
            let counts = u8x32::load_array(simd, spinner.image(first + index));
            roots
                .swizzle_dyn_within_blocks(counts.min(15))
                .store_array(&mut shape.image);
        }
        let batch = Batch {
            grid,
            cells: padded(cells, cells[0]),
            rings: std::array::from_fn(|index| spinner.rings(first + index)),
        };
        let fractions = measure(&batch.cells(simd, pyramid), L::SIZE).into_array();
        let mut by_cue = [u8x16::splat(simd, 0); LANES];
        for (bytes, fractions) in by_cue.iter_mut().zip(fractions) {
            *bytes = to_bytes(fractions);
        }
        for (cues, shape) in transpose(by_cue).into_iter().zip(shapes) {
            shape.cues = cues.to_array().into();
        }
    }
}

/// A height in a cell's own column, within one column of it, and farther out.
struct Rings<S: Simd> {
    column: f32x16<S>,
    near: f32x16<S>,
    wide: f32x16<S>,
}

impl<S: Simd> Rings<S> {
    #[inline(always)]
    fn of([column, near, .., wide]: [f32x16<S>; RINGS]) -> Self {
        Self { column, near, wide }
    }
}

/// [`LANES`] cells, and the rings around each.
struct Batch<'a, L> {
    grid: &'a Grid<L>,
    cells: [Id<L>; LANES],
    rings: [&'a RingSums; LANES],
}

/// What the cues of [`LANES`] cells are made of.
struct Cells<S: Simd> {
    thickness: f32x16<S>,
    width: f32x16<S>,
    /// The squared cotangent of the plane's tilt.
    levelness: f32x16<S>,
    height_spread: f32x16<S>,
    depth: f32x16<S>,
    facing: f32x16<S>,
    density: f32x16<S>,
    rise: f32x16<S>,
    notable_rise: f32x16<S>,
    amount: f32x16<S>,
    place: f32x16<S>,
    z: f32x16<S>,
    low: Rings<S>,
    high: Rings<S>,
}

impl<L: Level> Batch<'_, L> {
    #[inline(always)]
    fn cells<S: Simd>(&self, simd: S, pyramid: &Pyramid) -> Cells<S> {
        macro_rules! gather {
            (|$index:ident| $four:expr) => {
                transpose_fours(
                    simd,
                    #[inline(always)]
                    |$index| $four,
                )
            };
        }
        let (grid, cells) = (self.grid, self.cells);
        let [x, y, z, count] = gather!(|i| grid.moments[cells[i]].four(lane::X));
        let [xx, yy, zz, xy] = gather!(|i| grid.moments[cells[i]].four(lane::XX));
        const { assert!(lane::INTENSITY == lane::XZ + 2) };
        let [xz, yz, intensity, _] = gather!(|i| grid.moments[cells[i]].four(lane::XZ));
        let share = count.recip();
        let (mean_x, mean_y, mean_z) = (x * share, y * share, z * share);
        // The covariance in steps. Rounding noise on the diagonal keeps it regular.
        const NOISE: f32 = 0.1;
        let xx = xx * share - mean_x * mean_x + NOISE;
        let yy = yy * share - mean_y * mean_y + NOISE;
        let zz = zz * share - mean_z * mean_z + NOISE;
        let xy = xy * share - mean_x * mean_y;
        let xz = xz * share - mean_x * mean_z;
        let yz = yz * share - mean_y * mean_z;

        // With eigenvalues a ≥ b ≥ c, the adjugate is nearly ab times the normal's outer product,
        // and the invariants are nearly a, ab and abc. That saves an eigendecomposition.
        let (axx, ayy, azz) = (yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy);
        let (axy, axz) = (xz * yz - xy * zz, xy * yz - xz * yy);
        let area = axx + ayy + azz;
        let gap = ((xx - yy) * (xx - yy) * 0.25 + xy * xy).sqrt();

        let [x, y, z, _] = gather!(|i| bytemuck::cast(grid.centers[cells[i]]));
        let range_squared = x * x + y * y + 0.01;
        let ([slope_x, slope_y, base], range) = (pyramid.floor.plane, range_squared.sqrt());
        let (size, high) = (L::SIZE, Rings::of(gather!(|i| self.rings[i].high)));
        let shrinking = grid.lens.shrinking(range);
        Cells {
            thickness: ((xx * axx + xy * axy + xz * axz) / area).sqrt(),
            width: (area / (xx + yy + zz)).sqrt(),
            levelness: azz / (area - azz),
            height_spread: zz.sqrt(),
            depth: ((xx + yy) * 0.5 - gap).sqrt(),
            facing: (axx * x * x + ayy * y * y + axy * x * y * 2.0) / (area * range_squared),
            density: count
                * (shrinking * shrinking * range_squared)
                * (1.0 / (pyramid.points_inside * size * size)),
            rise: z - (x * slope_x + y * slope_y + base),
            notable_rise: match L::LEVEL {
                Coarse::LEVEL => range * 0.02 + 0.6,
                _ => range * 0.004 + (0.03 + 3.0 * pyramid.floor.roughness),
            },
            amount: match pyramid.has_intensity {
                true => intensity * share * (1.0 / 127.0),
                false => squash(count - 1.0, 4.0 * size),
            },
            place: match L::LEVEL {
                Fine::LEVEL => (mean_z * (2.0 / STEPS as f32)).fract(),
                Medium::LEVEL => squash(range, 15.0),
                _ => {
                    let sky = cells.map(|cell| pyramid.sky(&grid.centers[cell]));
                    squash(f32x16::load_array(simd, sky) - high.column, 0.8)
                }
            },
            z,
            low: Rings::of(gather!(|i| self.rings[i].low)),
            high,
        }
    }
}

/// Four rounds of interleaving transpose sixteen rows of sixteen.
#[inline(always)]
fn transpose<S: Simd>(mut rows: [u8x16<S>; LANES]) -> [u8x16<S>; LANES] {
    for _ in 0..4 {
        let before = rows;
        for row in 0..LANES / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + LANES / 2]);
        }
    }
    rows
}
