//! How far the last few scans saw clear in each direction.
//!
//! A stretch of hedge that shows through a gap slides along as the lidar moves. But only what truly
//! moves leaves a clear place behind, or enters one.

use super::Place;
use super::sighting::Sighting;
use crate::method::describe::pyramid::turn;
use crate::method::level::Isometry;
use crate::method::passes::Labels;
use crate::robot::stamp::{Stamp, seconds};
use std::collections::VecDeque;

const SECTORS: usize = 512;
/// In meters: how far above the lidar things are in the way, and how far from them a place is clear.
const HEADROOM: f32 = 0.7;
const MARGIN: f32 = 0.35;

struct View {
    stamp: Stamp,
    /// Takes places into the scan's frame.
    to_scan: Isometry,
    height: f64,
    /// By sector: the range of the first obstacle, and that of the last thing seen.
    nearest: [f32; SECTORS],
    farthest: [f32; SECTORS],
}

#[derive(Default)]
pub struct Views(VecDeque<View>);

fn sector(x: f32, y: f32) -> usize {
    (turn(x, y) * (SECTORS / 4) as f32) as usize % SECTORS
}

impl Views {
    pub fn add(&mut self, labels: &Labels, stamp: Stamp, pose: &Isometry) {
        let mut view = View {
            stamp,
            to_scan: pose.inverse(),
            height: pose.translation.z,
            nearest: [f32::MAX; SECTORS],
            farthest: [0.0; SECTORS],
        };
        for voxel in labels.voxels() {
            let (sector, range) = (sector(voxel.center.x, voxel.center.y), voxel.center.range());
            let (nearest, farthest) = (&mut view.nearest[sector], &mut view.farthest[sector]);
            let is_nearer = voxel.is_obstacle & (voxel.center.z < HEADROOM) & (range < *nearest);
            *nearest = std::hint::select_unpredictable(is_nearer, range, *nearest);
            *farthest = if range > *farthest { range } else { *farthest };
        }
        self.0
            .retain(|view| seconds(view.stamp, stamp) < super::PATIENCE);
        self.0.push_back(view);
    }

    /// Whether a thing has left a good part of its earlier place clear, or its later one was clear then.
    pub fn show_motion(&self, earlier: &Sighting, later: &Sighting) -> bool {
        let was_clear = |sighting: &Sighting, stamp: Stamp| {
            self.0
                .iter()
                .find(|view| view.stamp == stamp)
                .is_some_and(|view| {
                    let clear = sighting.outline.iter().filter(|place| view.is_clear(place));
                    3 * clear.count() > sighting.outline.len()
                })
        };
        was_clear(earlier, later.stamp) || was_clear(later, earlier.stamp)
    }
}

impl View {
    fn is_clear(&self, place: &Place) -> bool {
        let seen = (self.to_scan * nalgebra::Point3::from(place.push(self.height))).cast::<f32>();
        let (own, range) = (sector(seen.x, seen.y) + SECTORS, seen.xy().coords.norm());
        let reach = ((MARGIN / range * (SECTORS / 6) as f32) as usize).clamp(1, SECTORS / 2);
        let mut sectors = (own - reach..=own + reach).map(|sector| sector % SECTORS);
        sectors
            .clone()
            .all(|sector| self.nearest[sector] > range + MARGIN)
            && sectors.any(|sector| self.farthest[sector] > range)
    }
}
