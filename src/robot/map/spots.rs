//! The cell and the voxel that each point of a scan falls into.

use super::View;
use super::index::Index;
use crate::method::level::Vector;
use crate::method::simd::{LANES, load_padded, padded, set_bits, whole};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x16};

/// In meters: how wide a cell should be, and beyond which range a point is a stray.
const CELL_WIDTH: f64 = 0.4;
const MAX_RANGE: f32 = 2000.0;
/// The most voxels along a cell's edge.
pub const SPLIT: usize = 4;
/// A place within a cell is kept in this many steps.
pub const STEPS: f32 = 65536.0;

pub struct Spot {
    /// Its cell's, in the index.
    pub entry: usize,
    pub point: u32,
    pub steps: [u16; 3],
    pub voxel: u8,
}

#[derive(Clone, Copy)]
pub struct Lattice {
    voxel: f64,
    /// Voxels along a cell's edge.
    split: usize,
}

impl Lattice {
    pub fn new(voxel: f64) -> Self {
        Self {
            voxel,
            split: ((CELL_WIDTH / voxel).round() as usize).clamp(1, SPLIT),
        }
    }

    /// A cell's.
    pub fn width(self) -> f64 {
        self.voxel * self.split as f64
    }

    /// Adds the spots of the points from `first` on, but for misses and noise. They are counted from the cell `origin`.
    #[inline(always)]
    pub fn locate<S: Simd>(
        self,
        simd: S,
        (view, first): (&View, usize),
        origin: Vector,
        noise: Option<u8>,
        index: &mut Index,
        spots: &mut Vec<Spot>,
    ) {
        let (per_meter, zero) = (self.width().recip() as f32, f32x16::splat(simd, 0.0));
        let (mut keys, mut steps, mut voxels, mut size) =
            ([[0; LANES]; 3], [[0; LANES]; 3], zero, zero);
        for (axis, meters) in [&view.scan.x, &view.scan.y, &view.scan.z]
            .into_iter()
            .enumerate()
        {
            let meters = load_padded(simd, &meters[first..], f32::NAN);
            let corner = (meters * per_meter).floor();
            let within = (meters * per_meter - corner).min(1.0 - 1.0 / STEPS);
            keys[axis] = (corner.to_int::<i32x16<S>>() + origin[axis] as i32).to_array();
            steps[axis] = whole(within * STEPS).to_array();
            voxels = voxels * SPLIT as f32 + (within * self.split as f32).floor();
            size += meters.abs();
        }
        let labels = u8x16::load_array(simd, padded(&view.label[first..], 0));
        let voxels = whole(voxels).to_array();
        let noise = noise.map_or(0, |noise| labels.simd_eq(noise).to_bitmask());
        for lane in set_bits(size.simd_lt(MAX_RANGE).to_bitmask() & !noise).map(|lane| lane % LANES)
        {
            spots.push(Spot {
                entry: index.entry([keys[0][lane], keys[1][lane], keys[2][lane]]),
                point: (first + lane) as u32,
                steps: [steps[0][lane], steps[1][lane], steps[2][lane]].map(|it| it as u16),
                voxel: voxels[lane] as u8,
            });
        }
    }
}
