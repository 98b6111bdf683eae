//! The shape of a surface, averaged over many voxels.

use crate::method::describe::block::fraction;
use crate::method::describe::shape::ShapeCues;
use crate::method::simd::add;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

/// Weighted sums of the shape cues of the same names, or their means.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Texture {
    pub thickness: f32,
    pub width: f32,
    pub levelness: f32,
    pub height_spread: f32,
    pub depth: f32,
    pub facing: f32,
    pub density: f32,
    pub weight: f32,
}

impl Texture {
    #[inline(always)]
    pub fn of(cues: &ShapeCues<u8>) -> Self {
        Self {
            thickness: fraction(cues.thickness),
            width: fraction(cues.width),
            levelness: fraction(cues.levelness),
            height_spread: fraction(cues.height_spread),
            depth: fraction(cues.depth),
            facing: fraction(cues.facing),
            density: fraction(cues.density),
            weight: 1.0,
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self, weight: f32) {
        let terms = f32x8::load_array_ref(simd, bytemuck::cast_ref(other));
        add(bytemuck::cast_mut(self), terms * weight);
    }

    /// The means, which tend to 0 where there is little weight.
    #[inline(always)]
    pub fn mean(self) -> Self {
        bytemuck::cast(bytemuck::cast::<_, [f32; 8]>(self).map(|sum| sum / (self.weight + 4.0)))
    }
}
