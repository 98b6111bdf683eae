//! How a cue is declared: once, with its name, its meaning and its scale.

use super::block::{BLOCK, Block, spread_over_ramps, squash, squash_signed, to_bytes};
use crate::method::simd::LANES;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// A declaration in words, for `info` and the manual's table of features.
#[derive(serde::Serialize)]
pub struct Cue {
    pub name: &'static str,
    pub meaning: &'static str,
    pub scale: &'static str,
}

/// Takes a cue's value into 0..1.
pub trait Scale<V> {
    type Scaled;

    fn of(self, value: V) -> Self::Scaled;
}

/// For a value from 0 up. This one lands in the middle.
pub struct Half<H>(pub H);

/// For a value of either sign. 0 lands in the middle, and this one halfway from there.
pub struct Signed<H>(pub H);

/// For a value that is from 0 to 1 already.
pub struct Share;

impl<S: Simd, H: SimdInto<f32x16<S>, S>> Scale<f32x16<S>> for Half<H> {
    type Scaled = f32x16<S>;

    #[inline(always)]
    fn of(self, value: f32x16<S>) -> f32x16<S> {
        squash(value, self.0)
    }
}

/// Single values are squashed later, sixteen at a time.
impl Scale<f32> for Half<f32> {
    type Scaled = (f32, Self);

    #[inline(always)]
    fn of(self, value: f32) -> (f32, Self) {
        (value, self)
    }
}

impl<S: Simd, H: SimdInto<f32x16<S>, S>> Scale<f32x16<S>> for Signed<H> {
    type Scaled = f32x16<S>;

    #[inline(always)]
    fn of(self, value: f32x16<S>) -> f32x16<S> {
        squash_signed(value, self.0)
    }
}

impl Scale<f32> for Signed<f32> {
    type Scaled = (f32, Self);

    #[inline(always)]
    fn of(self, value: f32) -> (f32, Self) {
        (value, self)
    }
}

/// As [`Share`], for a single value that is squashed together with others.
pub struct Mean;

impl Scale<f32> for Mean {
    type Scaled = (f32, Half<f32>);

    #[inline(always)]
    fn of(self, value: f32) -> Self::Scaled {
        (value, Half(1.0 - value))
    }
}

impl<V> Scale<V> for Share {
    type Scaled = V;

    #[inline(always)]
    fn of(self, value: V) -> V {
        value
    }
}

/// Squashes up to 32 single values, and spreads each over two ramps of a block.
#[inline(always)]
pub fn pack_halves<S: Simd, const N: usize>(
    simd: S,
    cues: [(f32, Half<f32>); N],
    block: &mut Block,
) {
    const { assert!(2 * N <= BLOCK) };
    let (mut values, mut halves) = ([[0.0; LANES]; 2], [[1.0; LANES]; 2]);
    for (index, (value, Half(half))) in cues.into_iter().enumerate() {
        values.as_flattened_mut()[index] = value;
        halves.as_flattened_mut()[index] = half;
    }
    for (index, ramps) in block.0.chunks_exact_mut(2 * LANES).enumerate() {
        let values = f32x16::load_array(simd, values[index]);
        let halves = f32x16::load_array(simd, halves[index]);
        spread_over_ramps(to_bytes(squash(values, halves)), ramps);
    }
}

/// Squashes sixteen single values of either sign.
#[inline(always)]
pub fn signed_bytes<S: Simd>(simd: S, cues: [(f32, Signed<f32>); LANES]) -> [u8; LANES] {
    let (mut values, mut halves) = ([0.0; LANES], [1.0; LANES]);
    for (index, (value, Signed(half))) in cues.into_iter().enumerate() {
        (values[index], halves[index]) = (value, half);
    }
    let [values, halves] = [
        f32x16::load_array(simd, values),
        f32x16::load_array(simd, halves),
    ];
    to_bytes(squash_signed(values, halves)).to_array()
}

/// Declares a set of cues, each as `/// Meaning` and `name: value => scale`.
///
/// It makes a struct with a field for each cue, the function that measures them all, and `CUES`,
/// the list of their declarations. Their order is their order in a block.
macro_rules! cues {
    (
        $(#[$about:meta])*
        struct $set:ident;
        fn $measure:ident$(<$simd:ident>)?($($argument:ident: $type:ty),*) -> $scaled:ty;
        $(#[doc = $meaning:literal] $name:ident: $value:expr => $scale:expr,)*
    ) => {
        const CUE_COUNT: usize = [$(stringify!($name)),*].len();

        pub const CUES: &[$crate::method::describe::cues::Cue] = &[$(
            $crate::method::describe::cues::Cue {
                name: stringify!($name),
                meaning: $meaning.trim_ascii(),
                scale: stringify!($scale),
            }
        ),*];

        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        pub struct $set<T> {
            $(#[doc = $meaning] pub $name: T,)*
        }

        impl<T> From<[T; CUE_COUNT]> for $set<T> {
            #[inline(always)]
            fn from([$($name),*]: [T; CUE_COUNT]) -> Self {
                Self { $($name),* }
            }
        }

        impl<T> $set<T> {
            #[inline(always)]
            pub fn into_array(self) -> [T; CUE_COUNT] {
                [$(self.$name),*]
            }
        }

        #[inline(always)]
        fn $measure$(<$simd: fearless_simd::Simd>)?($($argument: $type),*) -> $set<$scaled> {
            $set { $($name: $crate::method::describe::cues::Scale::of($scale, $value),)* }
        }
    };
}

pub(crate) use cues;
