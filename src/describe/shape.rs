//! The block of one cell at one scale: its spin image, the shape of its points, and its height.

use super::{
    block::{Block, spread_over_ramps, squash, squash_signed, to_bytes},
    grid::{Grid, RINGS},
    moments::{STEPS, lane},
    pyramid::{Pyramid, Scale},
    spin::RingSums,
};
use crate::simd::LANES;
use fearless_simd::{f32x16, prelude::*, u8x16, u8x32};

/// The square root of a ring's count, so that a first neighbor weighs more than a tenth.
const ROOTS: [u8; 16] = [
    0, 66, 93, 114, 132, 147, 161, 174, 186, 198, 208, 218, 228, 237, 246, 255,
];

/// The rings whose lowest and highest cell a cell's height is compared with.
const HEIGHT_RINGS: [usize; 3] = [0, 1, RINGS - 1];

/// In meters, for a voxel.
const NOTABLE_PROMINENCE: f32 = 0.08;

/// One quantity for each of [`LANES`] cells.
type Lanes = [f32; LANES];

#[inline(always)]
pub fn describe<S: Simd>(
    simd: S,
    pyramid: &Pyramid,
    scale: Scale,
    cells: &[u32],
    blocks: &mut [Block],
) {
    let grid = pyramid.grid(scale);
    let roots = u8x32::block_splat(u8x16::load_array(simd, ROOTS));
    let mut rings = RingSums::default();
    let mut batch = Batch::default();
    for (cells, blocks) in cells.chunks(LANES).zip(blocks.chunks_mut(LANES)) {
        for (index, (&cell, block)) in cells.iter().zip(&mut *blocks).enumerate() {
            let counts = u8x32::load_array(simd, rings.spin_image(simd, grid, cell as usize));
            roots
                .swizzle_dyn_within_blocks(counts.min(15))
                .store_slice(&mut block.0[..32]);
            batch.set(index, pyramid, grid, cell as usize, &rings);
        }
        let cues = transpose(batch.cues(simd, pyramid, scale));
        for (cues, block) in cues.into_iter().zip(blocks) {
            spread_over_ramps(cues, &mut block.0[32..]);
        }
    }
}

/// Reads a cue back from its two ramps, from 0 to 1.
#[inline(always)]
fn cue(block: &Block, index: usize) -> f32 {
    (i32::from(block.0[32 + index]) + i32::from(block.0[32 + LANES + index])) as f32 * (1.0 / 510.0)
}

/// A block's first seven cues, which tell of the surface; then a 1.
#[inline(always)]
pub fn texture(block: &Block) -> [f32; 8] {
    let mut texture = std::array::from_fn(|index| cue(block, index));
    texture[7] = 1.0;
    texture
}

/// How many meters a voxel is above everything two or three columns away, if it is above and
/// anything is there.
#[inline(always)]
pub fn prominence(block: &Block) -> Option<f32> {
    let squashed = 2.0 * cue(block, LANES - 1) - 1.0;
    (0.0..0.98)
        .contains(&squashed)
        .then(|| NOTABLE_PROMINENCE * squashed / (1.0 - squashed))
}

#[derive(Default)]
struct Batch {
    sums: [Lanes; lane::INTENSITY + 1],
    center: [Lanes; 3],
    low: [Lanes; 3],
    high: [Lanes; 3],
    sky: Lanes,
}

impl Batch {
    #[inline(always)]
    fn set(&mut self, index: usize, pyramid: &Pyramid, grid: &Grid, cell: usize, rings: &RingSums) {
        let (sums, center) = (&grid.moments[cell].0, &grid.centers[cell]);
        self.sums
            .iter_mut()
            .zip(sums)
            .for_each(|(lanes, &sum)| lanes[index] = sum);
        for (axis, ring) in HEIGHT_RINGS.into_iter().enumerate() {
            self.center[axis][index] = center[axis];
            self.low[axis][index] = rings.low[ring];
            self.high[axis][index] = rings.high[ring];
        }
        self.sky[index] = pyramid.sky(center);
    }

    #[inline(always)]
    fn cues<S: Simd>(&self, simd: S, pyramid: &Pyramid, scale: Scale) -> [u8x16<S>; LANES] {
        macro_rules! load {
            ($lanes:expr) => {
                f32x16::load_array_ref(simd, &$lanes)
            };
        }
        let size = f32::from(1u8 << scale as u8);
        let count = load!(self.sums[lane::COUNT]);
        let share = count.recip();
        let mean = [
            load!(self.sums[lane::X]) * share,
            load!(self.sums[lane::Y]) * share,
            load!(self.sums[lane::Z]) * share,
        ];
        // The covariance in steps. Rounding noise on the diagonal keeps it regular.
        const NOISE: f32 = 0.1;
        let xx = load!(self.sums[lane::XX]) * share - mean[0] * mean[0] + NOISE;
        let yy = load!(self.sums[lane::YY]) * share - mean[1] * mean[1] + NOISE;
        let zz = load!(self.sums[lane::ZZ]) * share - mean[2] * mean[2] + NOISE;
        let xy = load!(self.sums[lane::XY]) * share - mean[0] * mean[1];
        let xz = load!(self.sums[lane::XZ]) * share - mean[0] * mean[2];
        let yz = load!(self.sums[lane::YZ]) * share - mean[1] * mean[2];

        // With eigenvalues a ≥ b ≥ c, the adjugate is nearly ab times the normal's outer product,
        // and the invariants are nearly a, ab and abc. That saves an eigendecomposition.
        let (axx, ayy, azz) = (yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy);
        let (axy, axz) = (xz * yz - xy * zz, xy * yz - xz * yy);
        let area = axx + ayy + azz;
        let thickness = ((xx * axx + xy * axy + xz * axz) / area).sqrt();
        let width = (area / (xx + yy + zz)).sqrt();
        let (middle, gap) = (
            (xx + yy) * 0.5,
            ((xx - yy) * (xx - yy) * 0.25 + xy * xy).sqrt(),
        );

        let (x, y, z) = (
            load!(self.center[0]),
            load!(self.center[1]),
            load!(self.center[2]),
        );
        let range_squared = x * x + y * y + 0.01;
        let facing = (axx * x * x + ayy * y * y + axy * x * y * 2.0) / (area * range_squared);
        let density = count * range_squared * (1.0 / (pyramid.points_inside() * size * size));
        let amount = match pyramid.has_intensity() {
            true => load!(self.sums[lane::INTENSITY]) * share * (1.0 / 127.0),
            false => squash(count - 1.0, 4.0 * size),
        };
        let ([slope_x, slope_y, base], range) = (pyramid.floor.plane, range_squared.sqrt());
        let rise = z - (x * slope_x + y * slope_y + base);
        let notable_rise = match scale {
            Scale::Coarse => range * 0.02 + 0.6,
            _ => range * 0.004 + (0.03 + 3.0 * pyramid.floor.roughness),
        };
        let setting = match scale {
            Scale::Fine => (mean[2] * (2.0 / STEPS as f32)).fract(),
            Scale::Medium => squash(range, 15.0),
            Scale::Coarse => squash(load!(self.sky) - load!(self.high[0]), 0.8),
        };
        [
            to_bytes(squash(thickness - 0.15, 0.8 * size.sqrt())),
            to_bytes(squash(width, 2.5 * size)),
            to_bytes(
                squash(azz / (area - azz), 0.1).max(0.0) * 0.5
                    + squash(azz / (area - azz), 30.0) * 0.5,
            ),
            to_bytes(squash(zz.sqrt() - 0.3, 1.5 * size)),
            to_bytes(squash((middle - gap).sqrt() - 0.3, 2.0 * size)),
            to_bytes(facing.max_precise(0.0).min(1.0)),
            to_bytes(squash(density, 0.008)),
            to_bytes(squash_signed(rise, notable_rise)),
            to_bytes(amount),
            to_bytes(setting),
            to_bytes(squash(z - load!(self.low[0]), 0.3 * size)),
            to_bytes(squash(z - load!(self.low[1]), 0.15 * size)),
            to_bytes(squash(z - load!(self.low[2]), 0.3 * size)),
            to_bytes(squash(load!(self.high[0]) - z, 0.4 * size)),
            to_bytes(squash(load!(self.high[1]) - z, 0.4 * size)),
            to_bytes(squash_signed(
                z - load!(self.high[2]),
                NOTABLE_PROMINENCE * size * size,
            )),
        ]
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
