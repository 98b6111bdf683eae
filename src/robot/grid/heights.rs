//! Heights in the map, which are whole millimeters.

use crate::method::simd::LANES;
use fearless_simd::i32x16;
use fearless_simd::prelude::*;

#[inline(always)]
pub fn millimeters(meters: f32) -> i16 {
    (meters * 1e3) as i16
}

#[inline(always)]
pub fn meters(millimeters: i16) -> f32 {
    f32::from(millimeters) * 1e-3
}

/// Heights in millimeters.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Span {
    pub low: i16,
    pub high: i16,
}

impl Span {
    pub const EMPTY: Self = Self {
        low: i16::MAX,
        high: i16::MIN,
    };

    pub fn at(z: i16) -> Self {
        Self { low: z, high: z }
    }

    /// The lows and the highs of some entries.
    #[inline(always)]
    pub fn gather<S: Simd>(simd: S, spans: &[Self], entries: [u32; LANES]) -> [i32x16<S>; 2] {
        let mut words = [0; LANES];
        for (word, entry) in words.iter_mut().zip(entries) {
            let Self { low, high } = spans[entry as usize];
            *word = i32::from(low as u16) | i32::from(high) << 16;
        }
        let words = i32x16::load_array(simd, words);
        [words << 16 >> 16, words >> 16]
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}
