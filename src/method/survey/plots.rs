//! A cloud's points, sorted into square plots of land.

use crate::method::ids::{Id, Per};
use crate::method::scan::Scan;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// In meters, as the next two.
pub const WIDTH: f32 = 4.0;
/// Points this near a plot's lowest are taken for its ground.
const GROUND_DEPTH: f32 = 0.5;
/// Hardly anything on Earth is taller.
const TALLEST: f32 = 100.0;
/// With fewer points to a plot, nothing can be told from them.
const MIN_POINTS: f32 = 2.5;

pub struct Plot {
    key: [i32; 2],
    /// Among the sorted points.
    points: Range<u32>,
    pub lowest: [f32; 3],
    top: f32,
    /// How many points seem to be ground, and their mean.
    pub ground: f32,
    pub middle: [f32; 2],
}

pub struct Plots {
    pub all: Per<Plot, Plot>,
    index: FxHashMap<[i32; 2], Id<Plot>>,
    points: Vec<u32>,
}

fn key_of([x, y]: [f32; 2]) -> [i32; 2] {
    [x, y].map(|meters| (meters / WIDTH).floor().clamp(-1e9, 1e9) as i32)
}

impl Plots {
    pub fn of(scan: &Scan) -> Self {
        let (mut all, mut index) = (Per::<Plot, Plot>::default(), FxHashMap::default());
        let (mut plots, mut last) = (Vec::with_capacity(scan.len()), None);
        let measured = || (0..).zip(scan.points()).filter(|(_, [x, ..])| !x.is_nan());
        for (_, point @ [x, y, z]) in measured() {
            let key = key_of([x, y]);
            let id = last.filter(|&(known, _)| known == key).map_or_else(
                || {
                    *index.entry(key).or_insert_with(|| {
                        all.push(Plot {
                            key,
                            points: 0..0,
                            lowest: point,
                            top: z,
                            ground: 0.0,
                            middle: [0.0; 2],
                        });
                        Id::new(all.len() - 1)
                    })
                },
                |(_, id)| id,
            );
            let plot = &mut all[id];
            (plot.points.end, plot.top) = (plot.points.end + 1, plot.top.max(z));
            plot.lowest = if z < plot.lowest[2] {
                point
            } else {
                plot.lowest
            };
            last = Some((key, id));
            plots.push(id);
        }

        let mut start = 0;
        for plot in &mut *all {
            (plot.points, start) = (start..start, start + plot.points.end);
        }
        let mut points = vec![0; plots.len()];
        for ((point, [x, y, z]), &id) in measured().zip(&plots) {
            let plot = &mut all[id];
            points[plot.points.end as usize] = point;
            plot.points.end += 1;
            let [lowest_x, lowest_y, lowest_z] = plot.lowest;
            let weight = f32::from(z < lowest_z + GROUND_DEPTH);
            plot.ground += weight;
            plot.middle = [
                plot.middle[0] + weight * (x - lowest_x),
                plot.middle[1] + weight * (y - lowest_y),
            ];
        }
        for plot in &mut *all {
            plot.middle =
                [0, 1].map(|axis| plot.lowest[axis] + plot.middle[axis] / plot.ground.max(1.0));
        }
        Self { all, index, points }
    }

    pub fn points_of(&self, plot: Id<Plot>) -> &[u32] {
        let Range { start, end } = self.all[plot].points;
        &self.points[start as usize..end as usize]
    }

    pub fn at(&self, place: [f32; 2]) -> Option<Id<Plot>> {
        self.index.get(&key_of(place)).copied()
    }

    /// Those whose middle is within `radius` of a place, each with that distance.
    pub fn around(&self, place: [f32; 2], radius: f32) -> impl Iterator<Item = (Id<Plot>, f32)> {
        let ([x, y], reach) = (key_of(place), (radius / WIDTH).ceil() as i32);
        let keys =
            (x - reach..=x + reach).flat_map(move |x| (y - reach..=y + reach).map(move |y| [x, y]));
        let with_distance = move |&id: &Id<Plot>| {
            let [x, y] = self.all[id].middle;
            (id, ((x - place[0]).powi(2) + (y - place[1]).powi(2)).sqrt())
        };
        (keys
            .filter_map(|key| self.index.get(&key))
            .map(with_distance))
        .filter(move |(_, distance)| *distance <= radius)
    }

    /// A plot and the eight that touch it.
    pub fn beside(&self, plot: Id<Plot>) -> impl Iterator<Item = Id<Plot>> {
        let [x, y] = self.all[plot].key;
        let keys = (x - 1..=x + 1).flat_map(move |x| (y - 1..=y + 1).map(move |y| [x, y]));
        keys.filter_map(|key| self.index.get(&key).copied())
    }

    /// Whether some of them look like land in meters. In a smaller unit, points are far apart and walls tower.
    pub fn are_land(&self, is_wanted: impl Fn(&Plot) -> bool) -> bool {
        let (mut plots, mut points, mut towering) = (0, 0, 0);
        for plot in self.all.iter().filter(|plot| is_wanted(plot)) {
            (plots, points) = (plots + 1, points + plot.points.len());
            towering += plot.points.len() * usize::from(plot.top - plot.lowest[2] > TALLEST);
        }
        points as f32 > MIN_POINTS * plots as f32 && 5 * towering < points
    }
}
