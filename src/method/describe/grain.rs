//! How smooth the scan lines are within a cell, as the range image has graded its points.

use super::block::to_bytes;
use super::cues::{Half, cues};
use super::pyramid::moments::{Moments, lane};
use super::pyramid::{Center, Coarse, Grid, Level, Medium, Pyramid};
use crate::method::ids::{Id, Per};
use crate::method::workers::Workers;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

/// One cell's cues.
pub type Grain = [u8; CUE_COUNT];

cues! {
    struct GrainCues;
    fn measure(points: f32, lined: f32, under: [f32; 4], variance: f32, place: f32) -> (f32, Half<f32>);

    /// The share of its points that have both neighbors on their scan line
    lined: lined => Half(points - lined + 0.5),
    /// How many those are
    amount: lined => Half(8.0),
    /// The share of those where the line bends by under 2 cm
    sleek: under[0] + 0.2 => Half(lined - under[0] + 0.8),
    /// By under 4.5 cm
    smooth: under[1] + 0.4 => Half(lined - under[1] + 0.6),
    /// By under 10 cm
    even: under[2] + 0.6 => Half(lined - under[2] + 0.4),
    /// By under 30 cm
    unbroken: under[3] + 0.8 => Half(lined - under[3] + 0.2),
    /// The variance of its heights, over its squared size
    upright: variance => Half(6.0),
    /// Medium: meters above the floor plane. Otherwise the range, in tens of meters
    place: place => Half(1.0),
}

#[derive(Default)]
pub struct Grains {
    medium: Per<Medium, Grain>,
    coarse: Per<Coarse, Grain>,
    scan: Grain,
}

impl Grains {
    pub fn describe(&mut self, workers: &Workers, pyramid: &Pyramid) {
        let Pyramid { medium, coarse, .. } = pyramid;
        describe(
            workers,
            pyramid,
            medium,
            medium.centers.ids(),
            &mut self.medium,
        );
        describe(
            workers,
            pyramid,
            coarse,
            coarse.centers.ids(),
            &mut self.coarse,
        );
        self.scan = dispatch!(workers.level, simd => grain(simd, &pyramid.totals, 0.0, 0.0));
    }

    /// Of a cell, of the coarse one around it, and of the scan.
    #[inline(always)]
    pub fn around(&self, pyramid: &Pyramid, cell: Id<Medium>) -> [Grain; 3] {
        [
            self.medium[cell],
            self.coarse[pyramid.coarse_of[cell]],
            self.scan,
        ]
    }
}

pub fn describe<L: Level>(
    workers: &Workers,
    pyramid: &Pyramid,
    grid: &Grid<L>,
    cells: impl Iterator<Item = Id<L>>,
    grains: &mut Vec<Grain>,
) {
    grains.clear();
    dispatch!(workers.level, simd => for cell in cells {
        let (moments, center @ &Center { x, y, z, count }) = (&grid.moments[cell], &grid.centers[cell]);
        let [mean, square] = [lane::Z, lane::ZZ].map(|lane| moments.0[lane] * count.recip());
        let place = match L::LEVEL {
            Medium::LEVEL => z - pyramid.floor.height_at(x, y) + 0.2,
            _ => 0.1 * center.range(),
        };
        grains.push(grain(simd, moments, (square - mean * mean) / (L::SIZE * L::SIZE), place));
    });
}

#[inline(always)]
fn grain<S: Simd>(simd: S, Moments(sums): &Moments, variance: f32, place: f32) -> Grain {
    let under = std::array::from_fn(|bend| sums[lane::GRADES + 1 + bend]);
    let cues = measure(
        sums[lane::COUNT],
        sums[lane::GRADES],
        under,
        variance,
        place,
    )
    .into_array();
    let values = f32x8::load_array(simd, cues.each_ref().map(|(value, _)| *value)).max(0.0);
    let shares = values / (values + f32x8::load_array(simd, cues.map(|(_, Half(half))| half)));
    let bytes = to_bytes(shares.combine(shares)).to_array();
    std::array::from_fn(|cue| bytes[cue])
}
