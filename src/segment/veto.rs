//! Two things that are never ground, whatever the models say: a ceiling, and the top of a lone bump.
//!
//! Both look much like ground to a sparse lidar, and are rare enough for a model to risk the guess.

use super::belief::Belief;
use crate::describe::{Block, Pyramid, prominence};

/// A point this many meters above all that surrounds its voxel is an obstacle.
const BUMP: f32 = 0.08;

/// `described` are the voxels that have `blocks`.
pub fn apply(
    pyramid: &Pyramid,
    described: &[u32],
    blocks: &[Block],
    steepness: f32,
    ground: usize,
    belief: &mut Belief,
) {
    pyramid
        .overhangs()
        .for_each(|voxel| belief.limit(voxel, ground, 0.0));
    for (&voxel, block) in described.iter().zip(blocks) {
        if let Some(height) = prominence(block) {
            // These odds at the voxel's center are even at `BUMP` above its surroundings.
            let odds = f32::powi(
                2.0,
                (steepness * (BUMP - height)).clamp(-20.0, 20.0).round() as i32,
            );
            belief.limit(voxel as usize, ground, odds / (1.0 + odds));
        }
    }
}
