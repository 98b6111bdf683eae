//! Where a voxel stands: its height above the terrain, the view past it, and its blobs.

use super::Kind;
use crate::method::describe::context::blobs::Blob;
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::context::stacks::Stack;
use crate::method::describe::cues::{Half, Mean, cues, pack_halves};
use fearless_simd::dispatch;

pub const SETTING: Kind<Doubtful> = Kind {
    name: "setting",
    cues: CUES,
    fill: |workers, _, context, voxels, blocks| {
        dispatch!(workers.level, simd => {
            for (&voxel, block) in voxels.iter().zip(blocks) {
                let voxel = &context.stacks.voxels[context.open.doubtful[voxel]];
                let (stack, top) = (&context.stacks.stacks[voxel.stack], context.stacks.footprints[voxel.stack].top);
                let (object, part) = (context.objects.of(voxel.stack), context.parts.of(voxel.stack));
                let cues = measure(voxel.z, voxel.z - stack.ground.near, top, stack, object, part);
                pack_halves(simd, cues.into_array(), block);
            }
        });
    },
};

cues! {
    struct Setting;
    fn measure(z: f32, height: f32, top: f32, stack: &Stack, object: &Blob, part: &Blob) -> (f32, Half<f32>);

    /// Meters above the terrain, to tell a curb from a box
    height_fine: height + 0.03 => Half(0.08),
    /// The same, to tell a box from a bush
    height_low: height + 0.1 => Half(0.25),
    /// The same, to tell a car from a crown
    height: height => Half(2.0),
    /// Meters above the terrain of the four meters around
    height_wide: z - stack.ground.wide + 0.3 => Half(1.5),
    /// Meters below its stack's top
    below_top: top - height + 0.1 => Half(0.5),
    /// The height of that top
    top: top => Half(1.6),
    /// The height of the stack's lowest voxel
    bottom: stack.bottom + 0.1 => Half(0.6),
    /// Meters from the top to the highest point seen that near
    headroom: stack.sky - top => Half(0.6),
    /// How many ground points the terrain rests on
    support: stack.ground.support => Half(8.0),
    /// Meters from the sensor
    range: stack.bearing.range => Half(10.0),
    /// Meters that the sensor sees beyond it, in the least open of three sectors
    least_beyond: stack.sight.least_beyond => Half(3.0),
    /// The same in the most open
    most_beyond: stack.sight.most_beyond => Half(8.0),
    /// Meters behind the first obstacle in those sectors
    behind_obstacle: stack.sight.behind_obstacle => Half(3.0),
    /// Its object's length in meters
    object_length: object.length => Half(3.5),
    /// Its width
    object_width: object.width => Half(1.2),
    /// Its greatest height
    object_top: object.top => Half(1.8),
    /// Its part's length in meters
    part_length: part.length => Half(3.0),
    /// Its width
    part_width: part.width => Half(0.8),
    /// Its greatest height
    part_top: part.top => Half(1.8),
    /// Its mean height
    part_mean_top: part.mean_top => Half(1.3),
    /// Its number of stacks
    part_stacks: part.stacks => Half(12.0),
    /// How open the view behind it is
    part_behind: part.behind => Half(0.6),
    /// The object's mean height
    object_mean_top: object.mean_top => Half(1.3),
    /// How open the view behind the object is
    object_behind: object.behind => Half(0.6),
    /// The part's mean `thickness`
    part_thickness: part.texture.thickness => Mean,
    /// Its mean `width`
    part_surface_width: part.texture.width => Mean,
    /// Its mean `levelness`
    part_levelness: part.texture.levelness => Mean,
    /// Its mean `height_spread`
    part_height_spread: part.texture.height_spread => Mean,
    /// Its mean `depth`
    part_depth: part.texture.depth => Mean,
    /// Its mean `facing`
    part_facing: part.texture.facing => Mean,
    /// Its mean `density`
    part_density: part.texture.density => Mean,
    /// How many points those means rest on
    part_weight: part.texture.weight => Mean,
}
