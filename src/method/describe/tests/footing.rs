use super::for_each_scan;
use crate::method::describe::footing::Footing;
use crate::method::describe::pyramid::{Center, turn};

#[test]
fn a_cells_footing_is_its_height_over_the_lowest_cells_along_its_bearing() {
    for_each_scan(|workers, _, pyramid, _| {
        let (mut footing, cells) = (Footing::default(), &pyramid.medium.centers);
        footing.describe(workers, pyramid);
        let sector = |it: &Center| (turn(it.x, it.y) * 16.0).min(63.0) as i32;
        let ring = |it: &Center| (it.range().sqrt() * 4.0).min(31.0) as i32;
        for (cell, cues) in cells.iter().zip(&*footing.cues).step_by(7) {
            let over = |sectors: i32, is_wanted: fn(i32) -> bool| {
                let is_near = |it: &&Center| {
                    (sector(it) - sector(cell) + sectors).rem_euclid(64) <= 2 * sectors
                        && is_wanted(ring(it) - ring(cell))
                };
                cell.z
                    - cells
                        .iter()
                        .filter(is_near)
                        .map(|it| it.z)
                        .fold(f32::INFINITY, f32::min)
            };
            for (cue, meters, half) in [
                (3, over(1, |rings| rings > 0), 0.3),
                (8, over(1, |rings| rings < 0), 0.3),
                (9, over(1, |rings| rings == 0) - 0.1, 0.15),
                (10, over(4, |rings| rings == 0) - 0.1, 0.25),
            ] {
                let meters = meters.max(-1e9);
                let expected = 127.5 * (1.0 + meters / (meters.abs() + half));
                assert!((f32::from(cues[cue]) - expected).abs() <= 1.01, "cue {cue}");
            }
        }
    });
}
