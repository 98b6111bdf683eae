//! Vehicles, people and whatever else moves, followed from scan to scan.
//!
//! Each scan's [`sighting`]s continue the nearest [`track`]s. A track gathers evidence for its class,
//! and takes its velocity from how its [`outline`] has moved. The [`views`] tell what has truly
//! moved from what only seems to.

mod outline;
mod sighting;
mod track;
mod views;

use super::pose::Matrix;
use super::stamp::{Stamp, seconds};
use crate::method::classes::Classes;
use crate::method::level::Isometry;
use crate::method::passes::Labels;
use sighting::Sighting;
use track::Track;
use views::Views;

type Place = nalgebra::Vector2<f64>;

/// Seconds for which a track waits to be seen again.
const PATIENCE: f64 = 1.5;

/// A vehicle, person or bicycle, or anything else that plainly moves.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// It lasts for as long as the object is followed, and is never 0.
    pub id: u32,
    /// The number of its class.
    pub label: u8,
    /// How sure it is, from 0 to 1.
    pub score: f32,
    /// The middle of its box, with x along its length and z up.
    pub pose: Matrix,
    /// Length, width and height, in meters.
    pub size: [f64; 3],
    /// Over ground, in meters per second.
    pub velocity: [f64; 3],
    /// False while it is hidden, and its place is predicted.
    pub is_seen: bool,
}

impl Object {
    pub fn center(&self) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.pose[axis][3])
    }

    /// Radians from the frame's x axis to the box's, about the frame's z.
    pub fn yaw(&self) -> f64 {
        self.pose[1][0].atan2(self.pose[0][0])
    }

    /// The ends of its box's twelve edges.
    pub fn edges(&self) -> impl Iterator<Item = [[f64; 3]; 2]> {
        let corner = |bits: usize| {
            let offsets = [0, 1, 2].map(|axis| ((bits >> axis & 1) as f64 - 0.5) * self.size[axis]);
            [0, 1, 2].map(|row| {
                self.pose[row][3]
                    + (0..3)
                        .map(|axis| self.pose[row][axis] * offsets[axis])
                        .sum::<f64>()
            })
        };
        let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|bit| [from, from | bit]));
        pairs
            .filter(|[from, to]| from != to)
            .map(move |ends| ends.map(corner))
    }
}

/// The track that a thing of the latest scan belongs to.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only maps read it"))]
pub struct Owner {
    /// 0 for none.
    pub serial: u32,
    pub has_class: bool,
    /// Whether the object pass took the thing for one object.
    pub is_whole: bool,
    pub has_moved: bool,
}

#[derive(Default)]
pub struct Tracker {
    tracks: Vec<Track>,
    views: Views,
    last_id: u32,
    stamp: Stamp,
    /// For each thing of the latest scan, its id, and the label of its points that get it; 0 for any.
    ids: Vec<(u32, u8)>,
    pub owners: Vec<Owner>,
    last_serial: u32,
}

impl Tracker {
    /// Ends every track. Their ids are not given again.
    pub fn lose_all(&mut self) {
        *self = Self {
            last_id: self.last_id,
            last_serial: self.last_serial,
            ..Self::default()
        };
    }

    /// Takes the next scan. `pose` takes it into a frame whose z is up.
    pub fn add(&mut self, labels: &Labels, classes: &Classes, stamp: Stamp, pose: &Isometry) {
        self.stamp = stamp;
        self.tracks
            .retain(|track| seconds(track.last_seen(), stamp) < track.patience());
        self.views.add(labels, stamp, pose);
        let sightings = Sighting::all(labels, classes, stamp, pose);
        let owners = self.assign(&sightings);
        self.ids.clear();
        self.owners.clear();
        for (sighting, owner) in sightings.into_iter().zip(owners) {
            let (thing, is_whole) = (sighting.thing, sighting.kind.is_some());
            let owner = owner.unwrap_or_else(|| {
                self.last_serial = self.last_serial.checked_add(1).unwrap_or(1);
                self.tracks.push(Track::new(self.last_serial));
                self.tracks.len() - 1
            });
            let track = &mut self.tracks[owner];
            track.follow(sighting, &self.views);
            self.owners
                .resize(self.owners.len().max(thing + 1), Owner::default());
            self.owners[thing] = Owner {
                serial: track.serial,
                has_class: track.class_label() != 0,
                is_whole,
                has_moved: track.has_moved(),
            };
            if track.is_reported() {
                if track.id == 0 {
                    self.last_id = self.last_id.checked_add(1).unwrap_or(1);
                    track.id = self.last_id;
                }
                self.ids.resize(self.ids.len().max(thing + 1), (0, 0));
                self.ids[thing] = (track.id, track.class_label());
            }
        }
    }

    /// Those of the latest scan. `to_frame` takes the poses' frame into the one that is wanted.
    pub fn objects(&self, to_frame: &Isometry) -> Vec<Object> {
        let shown = self
            .tracks
            .iter()
            .filter(|track| track.is_shown(self.stamp));
        shown
            .map(|track| track.object(self.stamp, to_frame))
            .collect()
    }

    /// For each point of the latest scan, the id of its object, or 0.
    pub fn instances(&self, labels: &Labels, classes: &Classes) -> Vec<u32> {
        let is_ground: [bool; 256] = std::array::from_fn(|label| classes.is_ground(label as u8));
        let id = |(thing, &label): (u32, &u8)| match self.ids.get(thing as usize) {
            Some(&(id, own)) if own == label || own == 0 && !is_ground[usize::from(label)] => id,
            _ => 0,
        };
        labels.things().zip(&labels.label).map(id).collect()
    }

    /// Each sighting's track. The closest pairs go first.
    fn assign(&self, sightings: &[Sighting]) -> Vec<Option<usize>> {
        let mut by_x: Vec<usize> = (0..sightings.len()).collect();
        let x = |sighting: &usize| sightings[*sighting].center.x;
        by_x.sort_by(|a, b| x(a).total_cmp(&x(b)));
        let mut pairs = Vec::new();
        for (index, track) in self.tracks.iter().enumerate() {
            let expected = track.expect(self.stamp);
            let first = by_x.partition_point(|it| x(it) < expected.center.x - expected.reach);
            for &sighting in by_x[first..]
                .iter()
                .take_while(|it| x(it) < expected.center.x + expected.reach)
            {
                pairs.extend(
                    expected
                        .cost(&sightings[sighting])
                        .map(|cost| (cost, index, sighting)),
                );
            }
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut owners, mut is_taken) =
            (vec![None; sightings.len()], vec![false; self.tracks.len()]);
        for (_, track, sighting) in pairs {
            if !is_taken[track] && owners[sighting].is_none() {
                (is_taken[track], owners[sighting]) = (true, Some(track));
            }
        }
        owners
    }
}
