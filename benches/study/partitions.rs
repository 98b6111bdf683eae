//! Figure 1: how more hash bits fit a problem in the plane that no line solves.

use crate::classifiers::Method;
use crate::data::Rows;
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use rand::{RngExt, SeedableRng};
use spinlabel::internals::jobs::pictures::canvas::{Area, png, text};

const SIDE: i32 = 280;
/// The picture spans this far from the origin.
const REACH: f32 = 12.0;
const COLORS: [RGBColor; 3] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
];

/// Three arms of a spiral.
fn spiral(count: usize, seed: u64) -> (Vec<[f32; 2]>, Vec<u8>) {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let point = |index: usize| {
        let (arm, radius) = (index % COLORS.len(), 10.0 * random.random::<f32>().sqrt());
        let turns =
            0.09 * radius + (arm as f32 + random.random_range(0.0..0.75)) / COLORS.len() as f32;
        let (sin, cos) = (std::f32::consts::TAU * turns).sin_cos();
        ([1.1 * radius * cos, 0.95 * radius * sin], arm as u8)
    };
    (0..count).map(point).unzip()
}

pub fn figure() -> Result<Vec<u8>> {
    let [training, test] = [0, 1].map(|seed| spiral(4500, seed));
    let rows = Rows {
        features: training.0.as_flattened(),
        width: 2,
        classes: &training.1,
    };
    png((5 * (SIDE as u32 + 10), SIDE as u32 + 40), |area| {
        let panels = area.split_evenly((1, 5));
        let data = titled(&panels[0], "training points")?;
        for (row, class) in rows.iter() {
            let pixel = |value: f32| ((value / REACH + 1.0) / 2.0 * SIDE as f32) as i32;
            let color = COLORS[usize::from(class)].filled();
            data.draw(&Circle::new((pixel(row[0]), pixel(-row[1])), 1, color))?;
        }
        for (panel, bits) in panels[1..].iter().zip([2, 4, 8, 16]) {
            let classify = Method::HashedLogistic { bits }.fit(rows, COLORS.len());
            let right = test
                .0
                .iter()
                .zip(&test.1)
                .filter(|(row, class)| classify(*row) == **class);
            let percent = 100.0 * right.count() as f32 / test.1.len() as f32;
            let map = titled(panel, &format!("{bits} bits: {percent:.0} % right"))?;
            for (x, y) in (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE)) {
                let value = |pixel: i32| (2.0 * pixel as f32 / SIDE as f32 - 1.0) * REACH;
                map.draw_pixel(
                    (x, y),
                    &COLORS[usize::from(classify(&[value(x), -value(y)]))],
                )?;
            }
        }
        Ok(())
    })
}

/// Writes the title, and returns the area below it.
fn titled<'a>(panel: &Area<'a>, title: &str) -> Result<Area<'a>> {
    panel.draw_text(title, &text(20, &BLACK, HPos::Center), (SIDE / 2 + 5, 17))?;
    Ok(panel.margin(35, 5, 5, 5))
}
