//! Draws the picture of spin images in `docs/method.md`: `cargo run --example spin_images`.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use spinlabel::internals::formats::files::write_whole;
use spinlabel::internals::jobs::pictures::canvas::{Area, png, text};
use spinlabel::internals::method::describe::exact::{Neighborhoods, SpinShape};
use spinlabel::simulate::{Drive, Lidar, POLE, Scene};

const SIDE: i32 = 200;
const LIDAR_HEIGHT: f32 = 1.7;

fn main() -> Result<()> {
    let flat = Scene::flat;
    let scenes = [
        ("ground", flat(), [7.0, 0.0, 0.0]),
        (
            "wall",
            flat().wall([7.0, -5.0], [7.0, 5.0], 3.0),
            [7.0, 0.0, 0.8],
        ),
        (
            "pole",
            flat().block([7.0, 0.0], [0.15, 0.15, 3.0], POLE),
            [7.0, 0.0, 0.8],
        ),
        ("car", flat().car([7.0, 3.0]), [5.5, 2.3, 0.8]),
    ];
    let picture = png((1000, 500), |area| {
        for (column, (name, scene, [x, y, z])) in area.split_evenly((1, 4)).iter().zip(scenes) {
            let seen = Lidar::hdl64e().scan(&scene, &Drive::parked(LIDAR_HEIGHT.into()), 0.0);
            let hits = seen.scan.points().filter(|point| point[0].is_finite());
            let points = Neighborhoods::new(hits.collect())?;
            column.draw_text(name, &text(20, &BLACK, HPos::Center), (135, 16))?;
            draw_scene(
                &column.margin(30, 0, 35, 0),
                points.points(),
                [x, y, z - LIDAR_HEIGHT],
            )?;
            draw_image(
                &column.margin(260, 0, 35, 0),
                &points,
                [x, y, z - LIDAR_HEIGHT],
            )?;
            column.draw_text(
                "distance, 0 to 2 m",
                &text(16, &BLACK, HPos::Center),
                (135, 478),
            )?;
            let upright = text(16, &BLACK, HPos::Center).transform(FontTransform::Rotate270);
            column.draw_text("height, ±1 m", &upright, (20, 360))?;
        }
        Ok(())
    })?;
    write_whole(
        concat!(env!("CARGO_MANIFEST_DIR"), "/docs/images/spin-images.png").as_ref(),
        &picture,
    )
}

/// The points within reach of the spin axis, from a little above, and the axis.
fn draw_scene(area: &Area, points: &[[f32; 3]], [x, y, z]: [f32; 3]) -> Result<()> {
    let pixel = |right: f32, up: f32| {
        (
            SIDE / 2 + (50.0 * right) as i32,
            SIDE / 2 - (50.0 * up) as i32,
        )
    };
    for [dx, dy, dz] in points.iter().map(|it| [it[0] - x, it[1] - y, it[2] - z]) {
        if dx.hypot(dy) < 2.0 && dz.abs() < 1.0 {
            area.draw_pixel(
                pixel(0.6 * dx - 0.8 * dy, dz + 0.3 * (0.8 * dx + 0.6 * dy)),
                &BLACK,
            )?;
        }
    }
    area.draw(&PathElement::new([pixel(0.0, -1.3), pixel(0.0, 1.5)], RED))?;
    Ok(area.draw(&Circle::new(pixel(0.0, 0.0), 4, RED.filled()))?)
}

fn draw_image(area: &Area, points: &Neighborhoods, center: [f32; 3]) -> Result<()> {
    let mut image = vec![0.0; SpinShape::PAPER.bins()];
    points.spin_image(&SpinShape::PAPER, center, &mut image);
    let (largest, step) = (image.iter().copied().fold(1.0, f32::max), SIDE / 20);
    for (bin, count) in (0..).zip(image) {
        let (left, top) = (bin / 20 * step, (19 - bin % 20) * step);
        let color = BLUE.mix((count / largest).sqrt().into()).filled();
        area.draw(&Rectangle::new(
            [(left, top), (left + step, top + step)],
            color,
        ))?;
    }
    Ok(area.draw(&Rectangle::new([(0, 0), (SIDE, SIDE)], BLACK))?)
}
