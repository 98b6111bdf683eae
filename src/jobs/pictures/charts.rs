//! Charts of plain names and numbers.

use super::canvas::{Area, FONT, png, text};
use anyhow::Result;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use std::ops::Range;

/// `counts[row][column]` points of class `truths[row]` were called `predictions[column]`.
/// Each cell shows its share of the row.
pub fn confusion_matrix(
    truths: &[&str],
    predictions: &[&str],
    counts: &[Vec<u64>],
) -> Result<Vec<u8>> {
    let longest = |names: &[&str]| names.iter().map(|name| name.chars().count()).max();
    let room = |names| 9 * longest(names).unwrap_or(0).clamp(6, 24) as i32;
    let cell = (2400 / predictions.len().max(truths.len()).max(1) as i32).clamp(12, 64);
    let (left, top) = (room(truths) + 30, room(predictions) + 65);
    let width = (left + cell * predictions.len() as i32 + 20).max(560);
    let height = top + cell * truths.len() as i32 + 20;
    png((width as u32, height as u32), |area| {
        let title = "What each true class (row) was called, in percent";
        area.draw_text(title, &text(21, &BLACK, HPos::Center), (width / 2, 24))?;
        for (x, name) in (0..).map(|column| left + cell * column).zip(predictions) {
            let upward = text(17, &BLACK, HPos::Left).transform(FontTransform::Rotate270);
            area.draw_text(name, &upward, (x + cell / 2, top - 8))?;
        }
        for (y, (name, row)) in (0..)
            .map(|row| top + cell * row)
            .zip(truths.iter().zip(counts))
        {
            area.draw_text(
                name,
                &text(17, &BLACK, HPos::Right),
                (left - 10, y + cell / 2),
            )?;
            let total: u64 = row.iter().sum();
            for (x, &count) in (0..).map(|column| left + cell * column).zip(row) {
                let share = count as f64 / total.max(1) as f64;
                let fill = RGBColor(20, 70, 160)
                    .mix(0.03 + 0.97 * share.sqrt())
                    .filled();
                area.draw(&Rectangle::new(
                    [(x, y), (x + cell - 2, y + cell - 2)],
                    fill,
                ))?;
                if count > 0 {
                    let ink = if share > 0.3 { &WHITE } else { &BLACK };
                    let style = text(cell as u32 * 9 / 32, ink, HPos::Center);
                    let percent = format!("{:.1}", 100.0 * share);
                    area.draw_text(&percent, &style, (x + cell / 2, y + cell / 2))?;
                }
            }
        }
        Ok(())
    })
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    /// Points that the axes cannot show, such as NaN, are left out.
    pub points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axes {
    Linear,
    #[cfg_attr(
        not(feature = "internals"),
        expect(dead_code, reason = "the study uses it")
    )]
    LogX,
    LogLog,
}

#[derive(Clone, Debug)]
pub struct LineChart<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub axes: Axes,
    pub series: Vec<Series>,
}

/// Okabe and Ito's colors, which color-blind readers can tell apart.
const COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(0, 0, 0),
];

impl LineChart<'_> {
    pub fn png(&self) -> Result<Vec<u8>> {
        let points = || self.series.iter().flat_map(|series| self.shown(series));
        let x = padded(points().map(|point| point.0), self.axes != Axes::Linear);
        let y = padded(points().map(|point| point.1), self.axes == Axes::LogLog);
        png((940, 500), |area| {
            let (plot, legend) = area.split_horizontally(720);
            for (row, (series, color)) in (0..).zip(self.series.iter().zip(COLORS.iter().cycle())) {
                let y = 70 + 26 * row;
                legend.draw(&PathElement::new([(0, y), (20, y)], color.stroke_width(3)))?;
                legend.draw_text(&series.name, &text(16, &BLACK, HPos::Left), (28, y))?;
            }
            match self.axes {
                Axes::Linear => self.plot(&plot, x, y),
                Axes::LogX => self.plot(&plot, x.log_scale(), y),
                Axes::LogLog => self.plot(&plot, x.log_scale(), y.log_scale()),
            }
        })
    }

    fn shown(&self, series: &Series) -> Vec<(f64, f64)> {
        let fits = |value: f64, is_log: bool| value.is_finite() && (value > 0.0 || !is_log);
        let mut points = series.points.clone();
        points.retain(|&(x, y)| {
            fits(x, self.axes != Axes::Linear) && fits(y, self.axes == Axes::LogLog)
        });
        points
    }

    fn plot<X, Y>(&self, area: &Area, x: X, y: Y) -> Result<()>
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, (FONT, 21))
            .margin(16)
            .x_label_area_size(48)
            .y_label_area_size(72)
            .build_cartesian_2d(x, y)?;
        // Rounding to f32 drops the stray digits that ticks pick up.
        let tick = |value: &f64| (*value as f32).to_string();
        // On a logarithmic axis, a number at every tick would run into the next.
        let sparse_tick = |value: &f64| {
            let is_round = tick(value)
                .trim_matches(['0', '.'])
                .parse::<u8>()
                .is_ok_and(|digit| [1, 2, 5].contains(&digit));
            if is_round || self.axes == Axes::Linear {
                tick(value)
            } else {
                String::new()
            }
        };
        (chart.configure_mesh())
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .x_label_formatter(&sparse_tick)
            .y_label_formatter(&tick)
            .label_style((FONT, 16))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.12))
            .draw()?;
        for (series, color) in self.series.iter().zip(COLORS.iter().cycle()) {
            let line = LineSeries::new(self.shown(series), color.filled().stroke_width(2));
            chart.draw_series(line.point_size(4))?;
        }
        Ok(())
    }
}

/// A range that holds the values with some room, and is never empty.
fn padded(values: impl Iterator<Item = f64>, is_log: bool) -> Range<f64> {
    let spans = values.map(|value| if is_log { [value.ln(); 2] } else { [value; 2] });
    let widest = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let [low, high] = widest.unwrap_or_default();
    let room = if high > low { 0.05 * (high - low) } else { 1.0 };
    let [low, high] = [low - room, high + room].map(|end| if is_log { end.exp() } else { end });
    low..high
}
