//! A cloud with no one sensor, such as a map, labeled in overlapping tiles.
//!
//! Its points are sorted into [`plots`], and each plot goes to the nearest of some [`stations`].
//! A tile is a station's plots with their surroundings, as a lidar there would have them.

pub mod plots;
mod stations;

use super::describe::pyramid::floor::Floor;
use super::ids::{Id, Per};
use super::passes::Labels;
use super::scan::Scan;
use super::segmenter::Segmenter;
use super::stopwatch::Stopwatch;
use anyhow::Result;
use plots::{Plot, Plots};
use stations::Station;

/// In meters: how high above the ground a station is, and how far it sees at least.
const HEIGHT: f32 = 1.8;
const VIEW: f32 = 20.0;
/// The models know slopes up to this. A tile is sheared by the rest, so that walls stay upright.
const GRADE: f32 = 0.08;
/// Fewer points are strays, and stay unlabeled.
const MIN_POINTS: usize = 10;

/// `scan` is level, and `plots` are its own.
pub fn label(
    segmenter: &mut Segmenter,
    scan: &Scan,
    plots: &Plots,
    labels: &mut Labels,
    stopwatch: &mut Stopwatch,
) -> Result<()> {
    let (stations, station_of) = stations::choose(plots);
    let mut seen_from: Per<Plot, _> = plots.all.iter().map(|_| usize::MAX).collect();
    let (mut local, mut is_settled) = (Labels::default(), vec![false; scan.len()]);
    labels.begin_mosaic(scan.len());
    for (number, station) in stations.iter().enumerate() {
        // Its own plots come first.
        let around = (station.plots.iter().flat_map(|&plot| plots.beside(plot)))
            .chain(plots.around(station.place, VIEW).map(|(plot, _)| plot));
        let seen = (station.plots.iter().copied().chain(around))
            .filter(|&plot| std::mem::replace(&mut seen_from[plot], number) != number);
        let seen: Vec<Id<Plot>> = seen.collect();
        let points: Vec<u32> = seen
            .iter()
            .flat_map(|&plot| plots.points_of(plot))
            .copied()
            .collect();
        let own: usize = station
            .plots
            .iter()
            .map(|&plot| plots.points_of(plot).len())
            .sum();
        if own == 0 || points.len() < MIN_POINTS {
            continue;
        }
        let (tile, mut view) = (Tile::of(station, plots, &seen), scan.select(&points));
        for ((x, y), z) in view.x.iter_mut().zip(&mut view.y).zip(&mut view.z) {
            [*x, *y, *z] = tile.enter([*x, *y, *z]);
        }
        stopwatch.lap("tiles");
        segmenter.label_tile(&view, &mut local, stopwatch)?;

        // An object goes whole to the tile that has its middle, so no border cuts it.
        let is_own = |middle: [f32; 3]| {
            let [x, y, _] = tile.leave(middle);
            plots
                .at([x, y])
                .is_some_and(|plot| station_of[plot] == number)
        };
        let is_own_object: Vec<bool> = local
            .middles_of_objects()
            .map(|it| it.is_some_and(is_own))
            .collect();
        let is_object = local
            .things()
            .map(|thing| is_own_object.get(thing as usize) == Some(&true));
        let taken =
            (points.iter().zip(is_object).enumerate()).filter(|&(index, (&point, is_object))| {
                let is_taken = (index < own || is_object) && !is_settled[point as usize];
                is_settled[point as usize] |= is_object;
                is_taken
            });
        let pairs = taken.map(|(index, (&point, _))| (index, point as usize));
        labels.adopt(&local, pairs, |place| tile.leave(place));
    }
    labels.finish_mosaic();
    stopwatch.lap("tiles");
    Ok(())
}

/// The frame of a station.
struct Tile {
    origin: [f32; 3],
    /// The rise per meter along x and y that is taken out.
    shear: [f32; 2],
}

impl Tile {
    fn of(station: &Station, plots: &Plots, seen: &[Id<Plot>]) -> Self {
        let [x, y] = station.place;
        let base = plots.all[seen[0]].lowest[2];
        let bottom = |&plot: &Id<Plot>| {
            let Plot { lowest, ground, .. } = plots.all[plot];
            let (x, y) = (lowest[0] - x, lowest[1] - y);
            [
                x,
                y,
                lowest[2] - base,
                ground.min(30.0) / (36.0 + x * x + y * y),
            ]
        };
        let [along_x, along_y, height] = Floor::through(seen.iter().map(bottom).collect()).plane;
        let excess = (1.0 - GRADE / (along_x * along_x + along_y * along_y).sqrt()).max(0.0);
        Self {
            origin: [x, y, base + height + HEIGHT],
            shear: [along_x * excess, along_y * excess],
        }
    }

    fn enter(&self, point: [f32; 3]) -> [f32; 3] {
        let [x, y, z] = [0, 1, 2].map(|axis| point[axis] - self.origin[axis]);
        [x, y, z - self.shear[0] * x - self.shear[1] * y]
    }

    fn leave(&self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        let point = [x, y, z + self.shear[0] * x + self.shear[1] * y];
        [0, 1, 2].map(|axis| point[axis] + self.origin[axis])
    }
}
