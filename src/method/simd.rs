//! The choice of an instruction set, and the small operations that kernels share.
//!
//! Kernels use integer arithmetic or single IEEE operations in a fixed order, never a fused
//! multiply-add, so labels are the same on every instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x4, f32x8, f32x16, i8x64, i16x32, i32x16, u8x64, u16x32, u32x16};
use std::sync::LazyLock;

/// How many values the wide kernels handle at once.
pub const LANES: usize = 16;

/// The instruction sets that this processor has, best first.
pub fn instruction_sets() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let sets = [
        ("avx512", best.as_avx512().map(Simd::level)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let sets = [(
        if cfg!(target_arch = "aarch64") {
            "neon"
        } else {
            "portable"
        },
        Some(best),
    )];
    sets.into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}

/// The best instruction set, unless `SPINLABEL_INSTRUCTIONS` names another that is there.
pub fn instruction_set() -> (&'static str, Level) {
    static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
        let (sets, wanted) = (
            instruction_sets(),
            std::env::var("SPINLABEL_INSTRUCTIONS").unwrap_or_default(),
        );
        *sets
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&wanted))
            .unwrap_or(&sets[0])
    });
    *CHOSEN
}

pub fn level() -> Level {
    instruction_set().1
}

/// 2 to the power `x`, within 0.01 %, for `x` in -126..127.
#[inline(always)]
pub fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let whole = x.floor();
    let part = x - whole;
    let power: f32x16<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    power * (((part * 0.078_024_5 + 0.226_067_2) * part + 0.695_833_5) * part + 0.999_925_2)
}

/// Up to [`LANES`] values, followed by `padding`.
#[inline(always)]
pub fn padded<T: Copy>(values: &[T], padding: T) -> [T; LANES] {
    match values.first_chunk() {
        Some(whole) => *whole,
        None => {
            let mut padded = [padding; LANES];
            padded[..values.len()].copy_from_slice(values);
            padded
        }
    }
}

#[inline(always)]
pub fn load_padded<S: Simd>(simd: S, values: &[f32], padding: f32) -> f32x16<S> {
    match values.first_chunk() {
        Some(whole) => f32x16::load_array_ref(simd, whole),
        None => f32x16::load_array(simd, padded(values, padding)),
    }
}

/// As many of the values as `destination` has room for.
#[inline(always)]
pub fn store_some<T: Copy>(destination: &mut [T], values: [T; LANES]) {
    match destination.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => destination.copy_from_slice(&values[..destination.len()]),
    }
}

/// Empties a buffer and fills it with `length` copies of `value`, keeping its memory.
pub fn refill<T: Clone>(buffer: &mut Vec<T>, length: usize, value: T) {
    buffer.clear();
    buffer.resize(length, value);
}

/// Replaces each half's eight values by their sum.
#[inline(always)]
pub fn sum_of_eights<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    let values = values + values.slide_within_blocks::<2>(values);
    let values = values + values.slide_within_blocks::<1>(values);
    let (low, high) = values.split();
    values
        + low
            .rotate_elements_left::<4>()
            .combine(high.rotate_elements_left::<4>())
}

/// Adds eight terms to eight sums.
#[inline(always)]
pub fn add<S: Simd>(sums: &mut [f32; 8], terms: f32x8<S>) {
    (f32x8::load_array_ref(terms.simd, sums) + terms).store_array(sums);
}

/// Adds to each sum the products of its four `features`, which are at most 128, and `weights`,
/// which are above -128. `fearless_simd` has no such operation, and x86 has instructions for it.
#[inline(always)]
pub fn add_byte_products<S: Simd>(
    sums: i32x16<S>,
    features: u8x64<S>,
    weights: i8x64<S>,
) -> i32x16<S> {
    #[cfg(target_arch = "x86_64")]
    {
        use fearless_simd::{i16x16, kernel};
        use std::arch::x86_64::*;
        kernel!(
            #[inline(always)]
            fn wide(
                simd: Avx512,
                sums: [i32; LANES],
                features: [u8; 64],
                weights: [i8; 64],
            ) -> [i32; LANES] {
                let sums = _mm512_dpbusd_epi32(
                    i32x16::load_array(simd, sums).into(),
                    u8x64::load_array(simd, features).into(),
                    i8x64::load_array(simd, weights).into(),
                );
                i32x16::simd_from(simd, sums).to_array()
            }
        );
        kernel!(
            #[inline(always)]
            fn narrow(simd: Avx2, features: [u8; 64], weights: [i8; 64]) -> [i32; LANES] {
                let ((a, b), (c, d)) = (
                    u8x64::load_array(simd, features).split(),
                    i8x64::load_array(simd, weights).split(),
                );
                let pairs = [
                    _mm256_maddubs_epi16(a.into(), c.into()),
                    _mm256_maddubs_epi16(b.into(), d.into()),
                ];
                let pairs =
                    i16x16::simd_from(simd, pairs[0]).combine(i16x16::simd_from(simd, pairs[1]));
                pairs.pairwise_widening_add().to_array()
            }
        );
        let (simd, features, weights) = (sums.simd, features.to_array(), weights.to_array());
        if let Some(avx512) = simd.level().as_avx512() {
            return i32x16::load_array(simd, wide(avx512, sums.to_array(), features, weights));
        }
        if let Some(avx2) = simd.level().as_avx2() {
            return sums + i32x16::load_array(simd, narrow(avx2, features, weights));
        }
    }
    let (features, weights): (u16x32<S>, i16x32<S>) = (features.bitcast(), weights.bitcast());
    sums + (features & 0xff)
        .cast_signed()
        .pairwise_dot_product(weights << 8 >> 8)
        + (features >> 8)
            .cast_signed()
            .pairwise_dot_product(weights >> 8)
}

/// Sixteen groups of four values, as four vectors.
#[inline(always)]
pub fn transpose_fours<S: Simd>(simd: S, four: impl Fn(usize) -> [f32; 4]) -> [f32x16<S>; 4] {
    let mut rows = [f32x16::splat(simd, 0.0); 4];
    for (row, first) in rows.iter_mut().zip([0, 4, 8, 12]) {
        let mut fours = [f32x4::splat(simd, 0.0); 4];
        for (index, values) in fours.iter_mut().enumerate() {
            *values = f32x4::load_array(simd, four(first + index));
        }
        *row = fours[0]
            .combine(fours[1])
            .combine(fours[2].combine(fours[3]));
    }
    let (front, back) = (rows[0].deinterleave(rows[1]), rows[2].deinterleave(rows[3]));
    let ((a, c), (b, d)) = (front.0.deinterleave(back.0), front.1.deinterleave(back.1));
    [a, b, c, d]
}

/// The opposite of [`transpose_fours`].
#[inline(always)]
pub fn interleave_fours<S: Simd>([a, b, c, d]: [f32x16<S>; 4]) -> [[f32; LANES]; 4] {
    let (even, odd) = (a.interleave(c), b.interleave(d));
    let (front, back) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    [
        front.0.to_array(),
        front.1.to_array(),
        back.0.to_array(),
        back.1.to_array(),
    ]
}

/// One instruction, as `f32::min` is not. A `b` that is NaN is passed over.
#[inline(always)]
pub fn least(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

#[inline(always)]
pub fn most(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// The value rounded down, within `0..bins`; NaN is in the last. A loop over `as` does not vectorize.
#[inline(always)]
pub fn bin(value: f32, bins: usize) -> u32 {
    /// From here on, a float's low bits are its integer.
    const WHOLE: f32 = (1 << 23) as f32;
    (most(0.0, least((bins - 1) as f32, value)).floor() + WHOLE).to_bits() - WHOLE.to_bits()
}

/// Rounds down values that are not negative.
#[inline(always)]
pub fn whole<S: Simd>(values: f32x16<S>) -> u32x16<S> {
    values.to_int::<i32x16<S>>().cast_unsigned()
}

/// Reads a list into the cache from end to end. That is quicker than fetching a tenth of it at random.
#[inline(always)]
pub fn warm<T: Copy>(list: &[T]) {
    const CACHE_LINE: usize = 64;
    for &entry in list.iter().step_by(CACHE_LINE / size_of::<T>()) {
        std::hint::black_box(entry);
    }
}

/// The places of a mask's ones, from the lowest.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bin_is_that_of_a_cast() {
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e30];
        for value in (-300..900).map(|it| it as f32 / 8.0).chain(odd) {
            assert_eq!(super::bin(value, 64), value.min(63.0) as u32, "{value}");
        }
    }
}
