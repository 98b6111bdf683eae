//! Features as the classifier reads them: bytes, a cache line at a time.

use crate::method::simd::LANES;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x16};

pub const BLOCK: usize = 64;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [u8; BLOCK]);

impl Block {
    pub const ZERO: Self = Self([0; BLOCK]);
}

/// Maps 0..∞ to 0..1, with `half` in the middle. Negative values and NaN give 0.
#[inline(always)]
pub fn squash<S: Simd>(value: f32x16<S>, half: impl SimdInto<f32x16<S>, S>) -> f32x16<S> {
    let value = value.max_precise(0.0).min(1e9);
    value / (value + half.simd_into(value.simd))
}

/// Maps -∞..∞ to 0..1, with 0 in the middle and `half` halfway from there.
#[inline(always)]
pub fn squash_signed<S: Simd>(value: f32x16<S>, half: impl SimdInto<f32x16<S>, S>) -> f32x16<S> {
    squash(value.abs(), half).copysign(value) * 0.5 + 0.5
}

/// Values in 0..1 as bytes.
#[inline(always)]
pub fn to_bytes<S: Simd>(fractions: f32x16<S>) -> u8x16<S> {
    let integers = (fractions * 255.0).to_int::<i32x16<S>>().cast_unsigned();
    let (low, high) = integers.split();
    let (low, high) = low.narrow(high).split();
    low.narrow(high)
}

/// What [`spread_over_ramps`] makes of a cue on two ramps, summed: from 0 to 1.
#[inline(always)]
pub fn fraction(cue: u8) -> f32 {
    (2 * i32::from(cue) - i32::from(cue >> 7)) as f32 * (1.0 / 510.0)
}

/// Spreads each cue over as many ramps as `features` has room for, one for each part of its range.
/// A linear model of the ramps is a piecewise-linear function of the cue.
#[inline(always)]
pub fn spread_over_ramps<S: Simd>(cues: u8x16<S>, features: &mut [u8]) {
    let ramps = features.as_chunks_mut::<LANES>().0;
    let count = ramps.len();
    for (index, features) in ramps.iter_mut().enumerate() {
        let mut ramp = cues.saturating_sub((index * 256 / count) as u8);
        for _ in 0..count.ilog2() {
            ramp = ramp.saturating_add(ramp);
        }
        ramp.store_array(features);
    }
}
