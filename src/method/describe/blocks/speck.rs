//! How empty the air around a speck is, and how many like it the scan has.

use super::Kind;
use crate::method::describe::cues::{Half, cues, pack_halves};
use crate::method::describe::pyramid::Center;
use crate::method::describe::specks::{Speck, Specks};
use fearless_simd::dispatch;

pub const AIR: Kind<Speck> = Kind {
    name: "air",
    cues: CUES,
    fill: |workers, pyramid, specks, some, blocks| {
        dispatch!(workers.level, simd => {
            for (&speck, block) in some.iter().zip(blocks) {
                let cell = pyramid.medium_of[specks.voxels[speck]];
                let cells = [
                    &pyramid.fine.centers[specks.voxels[speck]],
                    &pyramid.medium.centers[cell],
                    &pyramid.coarse.centers[pyramid.coarse_of[cell]],
                ];
                let covers = cells.map(|cell| Specks::cover(pyramid, cell));
                let cues = measure(cells, covers, specks.company[speck], specks.lonely);
                pack_halves(simd, cues.into_array(), block);
            }
        });
    },
};

cues! {
    struct Air;
    fn measure(cells: [&Center; 3], covers: [f32; 3], company: (f32, f32), lonely: [f32; 2]) -> (f32, Half<f32>);

    /// Its share of the scan's points, times its squared distance
    cover: covers[0] => Half(0.001),
    /// The same for its medium cell
    medium_cover: covers[1] => Half(0.003),
    /// The same for its coarse cell
    coarse_cover: covers[2] => Half(0.015),
    /// The greatest such cover, off the ground, in the nine medium columns around it
    solid_nearby: company.1 => Half(0.015),
    /// The number of thin cells there
    specks_nearby: company.0 => Half(12.0),
    /// Its number of points
    points: cells[0].count - 1.0 => Half(2.0),
    /// That of its coarse cell
    coarse_points: cells[2].count - 1.0 => Half(20.0),
    /// Meters from the sensor
    range: cells[0].range() => Half(8.0),
    /// The share of the near thin cells with nothing solid nearby
    lonely_specks: lonely[0] => Half(0.4),
    /// The share of the scan's points that are in those
    lonely_points: lonely[1] => Half(0.01),
    /// The same, on a finer scale
    few_lonely_points: lonely[1] => Half(0.002),
}
