//! Where a survey is looked at from.
//!
//! The models have learned how things look from a lidar on the ground near them. A survey's ground
//! is densest where its lidar was, so that is where the stations go.

use super::plots::{Plot, Plots};
use crate::method::ids::{Id, Per};

/// In meters: the least distance between stations, and the farthest that one serves.
const SPACING: f32 = 20.0;
const REACH: f32 = 60.0;
/// Ground this many times sparser than at a station was seen from afar, and gets none of its own.
const FALLOFF: f32 = 4.0;
/// A station moves to the middle of the dense ground within this many meters.
const PULL: f32 = 10.0;

pub struct Station {
    pub place: [f32; 2],
    /// Those that it is the nearest to.
    pub plots: Vec<Id<Plot>>,
}

/// Also returns the number of each plot's station.
pub fn choose(plots: &Plots) -> (Vec<Station>, Per<Plot, usize>) {
    let mut by_density: Vec<_> = plots.all.ids().collect();
    let rank = |id: &Id<Plot>| {
        [
            -plots.all[*id].ground,
            plots.all[*id].lowest[0],
            plots.all[*id].lowest[1],
        ]
    };
    by_density.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("no plot has a miss"));
    let mut nearest: Per<Plot, _> = plots.all.iter().map(|_| (f32::INFINITY, 0)).collect();
    let mut is_served: Per<Plot, _> = plots.all.iter().map(|_| false).collect();
    let mut stations = Vec::new();
    for seed in by_density {
        if is_served[seed] {
            continue;
        }
        let Plot { middle, ground, .. } = plots.all[seed];
        let place = (0..5).fold(middle, |place, _| pulled(plots, place, ground));
        for (id, distance) in plots.around(place, REACH).chain([(seed, REACH)]) {
            is_served[id] |= distance < SPACING || plots.all[id].ground * FALLOFF < ground;
            if distance < nearest[id].0 {
                nearest[id] = (distance, stations.len());
            }
        }
        stations.push(Station {
            place,
            plots: Vec::new(),
        });
    }
    (nearest.entries()).for_each(|(id, &(_, station))| stations[station].plots.push(id));
    (
        stations,
        nearest.iter().map(|&(_, station)| station).collect(),
    )
}

/// One step toward where the ground is densest. What is denser than `seed` has its station already.
fn pulled(plots: &Plots, place: [f32; 2], seed: f32) -> [f32; 2] {
    let (mut shift, mut total) = ([0.0; 2], 1e-6);
    for (id, _) in plots.around(place, PULL) {
        let Plot { middle, ground, .. } = plots.all[id];
        let weight = (ground / seed).min(1.0);
        shift = [0, 1].map(|axis| shift[axis] + weight * (middle[axis] - place[axis]));
        total += weight;
    }
    [0, 1].map(|axis| place[axis] + shift[axis] / total)
}
