//! A labeled scan in perspective and from above, with a legend.

use super::camera::{Camera, Subject, View};
use super::canvas::{Area, png, text};
use super::ceiling;
use crate::method::classes::{Classes, UNLABELED};
use crate::method::scan::Scan;
use crate::robot::grid::Grid;
use crate::robot::objects::Object;
use anyhow::{Result, ensure};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

const BACKGROUND: RGBColor = RGBColor(14, 16, 22);
const INK: RGBColor = RGBColor(225, 228, 235);
/// The grid's cells that are drawn.
const CELLS: [(i8, &str, [u8; 3]); 2] = [
    (Grid::FREE, "free", [24, 74, 84]),
    (Grid::BLOCKED, "blocked", [140, 108, 112]),
];
const PANEL: (u32, u32) = (800, 540);
const LEGEND_COLUMNS: u32 = 8;
const LEGEND_ROW: u32 = 36;

/// A label for each point of a scan, and what to call them.
#[derive(Clone, Copy, Default)]
pub struct Labeling<'a> {
    pub title: &'a str,
    pub labels: &'a [u8],
    /// In the scan's frame.
    pub objects: &'a [Object],
    /// Likewise. From above, it takes the place of the points.
    pub grid: Option<&'a Grid>,
    /// What its labels stand for, if not for the classes.
    pub key: Option<&'a [Swatch]>,
}

/// A name and a color.
pub type Swatch = (String, [u8; 3]);

/// Draws a level scan twice for each labeling. Several labelings stand side by side.
/// A ceiling is cut away.
pub fn scan_views(scan: &Scan, classes: &Classes, labelings: &[Labeling]) -> Result<Vec<u8>> {
    for Labeling { title, labels, .. } in labelings {
        let (labels, points) = (labels.len(), scan.len());
        ensure!(
            labels == points,
            "`{title}` has {labels} labels for {points} points"
        );
    }
    let (rows, columns) = if labelings.len() > 1 {
        (2, labelings.len())
    } else {
        (1, 2)
    };
    let panels_height = PANEL.1 * rows as u32;
    let labels = classes.iter().map(|(label, _)| label).chain([UNLABELED]);
    let mut swatches: Vec<Swatch> = labels
        .map(|label| (classes.name(label).into(), classes.color(label)))
        .collect();
    if labelings.iter().any(|labeling| labeling.grid.is_some()) {
        swatches.extend(CELLS.map(|(_, name, color)| (name.into(), color)));
    }
    let keys = labelings.iter().filter_map(|labeling| labeling.key);
    let rows_of = |key: &'_ [Swatch]| {
        key.chunks(LEGEND_COLUMNS as usize)
            .map(Vec::from)
            .collect::<Vec<_>>()
    };
    let legend_rows: Vec<_> = [&swatches[..]]
        .into_iter()
        .chain(keys)
        .flat_map(rows_of)
        .collect();
    let legend_height = LEGEND_ROW * legend_rows.len() as u32;
    let cut_away = ceiling::cut(scan).map(|cut| {
        let below = scan
            .points()
            .map(|point| if point[2] < cut { point } else { [f32::NAN; 3] });
        below.collect::<Scan>()
    });
    let scan = cut_away.as_ref().unwrap_or(scan);
    let subject = Subject::of(scan);
    png(
        (PANEL.0 * columns as u32, panels_height + legend_height + 8),
        |area| {
            area.fill(&BACKGROUND)?;
            let (panels, legend) = area.split_vertically(panels_height);
            let contents = [View::Perspective, View::TopDown]
                .into_iter()
                .flat_map(|view| labelings.iter().map(move |labeling| (view, labeling)));
            for (panel, (view, labeling)) in
                panels.split_evenly((rows, columns)).iter().zip(contents)
            {
                let panel = panel.margin(2, 2, 2, 2);
                let camera = Camera::new(view, subject, PANEL.1);
                let colors = scan.z.iter().zip(labeling.labels).map(|(z, &label)| {
                    shaded(
                        labeling
                            .key
                            .map_or(classes.color(label), |key| key[usize::from(label)].1),
                        (z - subject.center.z) / subject.radius,
                    )
                });
                match (view, labeling.grid) {
                    (View::TopDown, Some(grid)) => draw_grid(&panel, &camera, subject, grid)?,
                    _ => draw_points(&panel, &camera, scan, colors)?,
                }
                for object in labeling.objects {
                    draw_object(&panel, &camera, object, classes.color(object.label))?;
                }
                match view {
                    View::Perspective => draw_caption(&panel, labeling.title, 0)?,
                    View::TopDown => draw_scale(&panel, camera.pixels_per_meter)?,
                }
                let (width, height) = panel.dim_in_pixel();
                let corners = [(0, 0), (width as i32 - 1, height as i32 - 1)];
                panel.draw(&Rectangle::new(corners, RGBColor(60, 64, 76)))?;
            }
            draw_legend(&legend, &legend_rows)
        },
    )
}

/// Higher is brighter, which gives shapes their relief. Few steps keep the file small.
fn shaded(color: [u8; 3], height: f32) -> RGBColor {
    let brightness = 0.76 + 0.06 * (60.0 * height).round().clamp(0.0, 6.0);
    let [red, green, blue] = color.map(|part| (f32::from(part) * brightness) as u8);
    RGBColor(red, green, blue)
}

fn draw_points(
    panel: &Area,
    camera: &Camera,
    scan: &Scan,
    colors: impl Iterator<Item = RGBColor>,
) -> Result<()> {
    let (width, height) = panel.dim_in_pixel();
    let dot = match scan.x.iter().filter(|x| !x.is_nan()).count() {
        0..3_000 => 3,
        3_000..40_000 => 2,
        _ => 1,
    };
    let mut nearest = vec![f32::INFINITY; (width * height) as usize];
    for (point, color) in scan.points().zip(colors) {
        let Some([right, down, depth]) = camera.project(point) else {
            continue;
        };
        let (left, top) = (right + width as f32 / 2.0, down + height as f32 / 2.0);
        let fits = |start: f32, size: u32| (0.0..(size - dot) as f32).contains(&start);
        if !fits(left, width) || !fits(top, height) {
            continue;
        }
        for pixel in 0..dot * dot {
            let (x, y) = (left as u32 + pixel % dot, top as u32 + pixel / dot);
            let nearest = &mut nearest[(y * width + x) as usize];
            if depth < *nearest {
                *nearest = depth;
                panel.draw_pixel((x as i32, y as i32), &color)?;
            }
        }
    }
    Ok(())
}

fn draw_grid(panel: &Area, from_above: &Camera, subject: Subject, grid: &Grid) -> Result<()> {
    let (width, height) = panel.dim_in_pixel();
    let meters =
        |pixel: u32, size: u32| (pixel as f32 - size as f32 / 2.0) / from_above.pixels_per_meter;
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let center = subject.center;
        let place = [
            center.x + meters(x, width),
            center.y - meters(y, height),
            center.z,
        ];
        let cell = grid.at(place.map(f64::from));
        if let Some(&(_, _, [red, green, blue])) = CELLS.iter().find(|(value, ..)| *value == cell) {
            panel.draw_pixel((x as i32, y as i32), &RGBColor(red, green, blue))?;
        }
    }
    Ok(())
}

/// Its box, its id, and a line to where it will be in a second. Nothing is drawn past the panel's edge.
fn draw_object(
    panel: &Area,
    camera: &Camera,
    object: &Object,
    [red, green, blue]: [u8; 3],
) -> Result<()> {
    let (width, height) = panel.dim_in_pixel();
    let pixel = |point: [f64; 3]| {
        let [right, down, _] = camera.project(point.map(|it| it as f32))?;
        let (x, y) = (right + width as f32 / 2.0, down + height as f32 / 2.0);
        ((0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y))
            .then_some((x as i32, y as i32))
    };
    let center @ [x, y, z] = object.center();
    let course = [
        center,
        [0, 1, 2].map(|axis| center[axis] + object.velocity[axis]),
    ];
    let edges = object
        .edges()
        .map(|edge| (edge, RGBColor(red, green, blue)));
    for ([from, to], color) in edges.chain([(course, INK)]) {
        if let (Some(from), Some(to)) = (pixel(from), pixel(to)) {
            panel.draw(&PathElement::new([from, to], color))?;
        }
    }
    if let Some((x, y)) = pixel([x, y, z + object.size[2] / 2.0]).filter(|(_, y)| *y > 24) {
        panel.draw_text(
            &object.id.to_string(),
            &text(13, &INK, HPos::Center),
            (x, y - 14),
        )?;
    }
    Ok(())
}

/// Writes in the top left corner, on a plate that reaches `extra` pixels past the text.
fn draw_caption(panel: &Area, caption: &str, extra: i32) -> Result<()> {
    let style = text(20, &INK, HPos::Left);
    let width = panel.estimate_text_size(caption, &style)?.0 as i32;
    panel.draw(&Rectangle::new(
        [(0, 0), (width + 24 + extra, 36)],
        BACKGROUND.filled(),
    ))?;
    Ok(panel.draw_text(caption, &style, (12 + extra, 19))?)
}

fn draw_scale(panel: &Area, pixels_per_meter: f32) -> Result<()> {
    let longest = 160.0 / pixels_per_meter;
    let decade = longest.log10().floor() as i32;
    let steps = [5.0, 2.0].map(|step| step * 10f64.powi(decade)).into_iter();
    let mut fitting = steps
        .map(|meters| meters as f32)
        .filter(|&meters| meters <= longest);
    let meters = fitting.next().unwrap_or(10f64.powi(decade) as f32);
    let length = (meters * pixels_per_meter).min(160.0) as i32;
    draw_caption(panel, &format!("{meters} m"), length + 10)?;
    Ok(panel.draw(&Rectangle::new([(12, 18), (12 + length, 20)], INK.filled()))?)
}

fn draw_legend(area: &Area, rows: &[Vec<Swatch>]) -> Result<()> {
    let step = area.dim_in_pixel().0 / LEGEND_COLUMNS;
    for (row, swatches) in (0..).zip(rows) {
        for (column, (name, [red, green, blue])) in (0..).zip(swatches) {
            let (x, y) = ((column * step + 24) as i32, (row * LEGEND_ROW + 22) as i32);
            let swatch = RGBColor(*red, *green, *blue).filled();
            area.draw(&Rectangle::new([(x, y - 9), (x + 18, y + 9)], swatch))?;
            area.draw_text(name, &text(22, &INK, HPos::Left), (x + 28, y))?;
        }
    }
    Ok(())
}
