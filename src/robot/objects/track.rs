//! One thing over time: its class, its box and its velocity.

use super::outline::{self, INSET, axes, span};
use super::sighting::{PERSON, Sighting, VEHICLE};
use super::views::Views;
use super::{Object, PATIENCE, Place};
use crate::method::level::{Isometry, Vector};
use crate::method::passes::cascade::objects::WHOLES;
use crate::robot::pose::to_matrix;
use crate::robot::stamp::{Stamp, seconds};
use std::collections::VecDeque;
use std::f64::consts::{FRAC_PI_2, PI};

/// Velocity is measured over this many seconds, and at most this many sightings.
const WINDOW: f64 = 0.75;
const MAX_HISTORY: usize = 16;
/// In meters. Less motion than this over that time is none.
const JITTER: f64 = 0.2;
/// The least weight of a new sighting against all before it.
const FORGETTING: f32 = 0.2;
/// A track is reported with this mean score. One sighting is enough if it is sure.
const LIKELY: [f32; 3] = [0.55, 0.65, 0.5];
const SURE: f32 = 0.9;
/// A thing of no class is reported once this many sightings have shown it to move.
const PLAIN_MOTION: u8 = 3;
/// In meters per second.
const UNDER_WAY: f64 = 0.6;
/// The least length and width of each of [`WHOLES`], and the top speed at which it is first seen.
const SIZES: [[f64; 2]; 3] = [[3.6, 1.6], [0.5, 0.5], [1.6, 0.5]];
const SPEEDS: [f64; 3] = [35.0, 9.0, 9.0];

#[derive(Default)]
pub struct Track {
    /// 0 until it is first reported.
    pub id: u32,
    /// Every track has one from the start.
    pub serial: u32,
    /// Oldest first, and never empty once it has followed one.
    history: VecDeque<Sighting>,
    sightings: u32,
    /// For each of [`WHOLES`], its mean score and its label.
    scores: [f32; 3],
    labels: [u8; 3],
    velocity: Place,
    motion: u8,
    has_plainly_moved: bool,
    /// The number of sightings at which it seemed to be under way.
    under_way: u32,
    /// Of one side of its box, and how many voxels that rests on.
    angle: f64,
    angle_weight: f64,
    /// The most that it has shown along that side and across it.
    size: [f64; 2],
}

/// Where a track's next sighting should be.
pub struct Expectation<'a> {
    track: &'a Track,
    pub center: Place,
    /// No sighting farther from there is its own.
    pub reach: f64,
    /// How far it may have strayed.
    stray: f64,
}

impl Track {
    pub fn new(serial: u32) -> Self {
        Self {
            serial,
            ..Self::default()
        }
    }

    /// Whether it has been seen to leave a place, or was under way for most of its time.
    pub fn has_moved(&self) -> bool {
        self.has_plainly_moved
            || self.kind().is_some() && self.under_way > 0 && 2 * self.under_way >= self.sightings
    }

    fn latest(&self) -> &Sighting {
        self.history.back().expect("a track begins with a sighting")
    }

    pub fn last_seen(&self) -> Stamp {
        self.latest().stamp
    }

    /// Seconds for which it waits to be seen again.
    pub fn patience(&self) -> f64 {
        if self.id > 0 { PATIENCE } else { 0.35 }
    }

    /// Which of [`WHOLES`] it has most often seemed to be, if it ever has.
    fn kind(&self) -> Option<usize> {
        let likeliest =
            (0..WHOLES.len()).max_by(|&a, &b| self.scores[a].total_cmp(&self.scores[b]));
        likeliest.filter(|&kind| self.scores[kind] > 0.1)
    }

    /// The kind that it is taken for.
    fn class(&self) -> Option<usize> {
        let (latest, is_known) = (self.latest(), self.id > 0 && self.sightings > 2);
        let needed = |kind: usize| LIKELY[kind] * if is_known { 0.6 } else { 1.0 };
        let sure = latest.kind.filter(|_| latest.score > SURE);
        self.kind()
            .filter(|&kind| self.scores[kind] > needed(kind))
            .or(sure)
    }

    /// 0 if it has none.
    pub fn class_label(&self) -> u8 {
        self.class().map_or(0, |kind| self.labels[kind])
    }

    pub fn is_reported(&self) -> bool {
        self.class().is_some() || self.motion >= PLAIN_MOTION
    }

    /// What was seen only in passing is not kept up while it is hidden.
    pub fn is_shown(&self, now: Stamp) -> bool {
        self.is_reported() && (self.last_seen() == now || self.sightings > 2)
    }

    pub fn expect(&self, now: Stamp) -> Expectation<'_> {
        let (latest, elapsed) = (self.latest(), seconds(self.last_seen(), now));
        let speed_error = match (self.history.len(), self.kind()) {
            (1, kind) => kind.map_or(5.0, |kind| SPEEDS[kind]),
            _ => 1.0 + 0.2 * self.velocity.norm(),
        };
        let stray = 0.5 + (speed_error * elapsed).min(4.0);
        let radius = latest.radius.max(self.size[0].max(self.size[1]) / 2.0);
        Expectation {
            track: self,
            center: latest.center + self.velocity * elapsed,
            reach: stray + radius,
            stray,
        }
    }

    pub fn follow(&mut self, sighting: Sighting, views: &Views) {
        self.sightings = self.sightings.saturating_add(1);
        let weight = (self.sightings as f32).recip().max(FORGETTING);
        for (kind, (score, label)) in self.scores.iter_mut().zip(&mut self.labels).enumerate() {
            let is_it = sighting.kind == Some(kind);
            *score += weight * (sighting.score * f32::from(is_it) - *score);
            *label = if is_it { sighting.label } else { *label };
        }
        let is_old = |it: &Sighting| seconds(it.stamp, sighting.stamp) > WINDOW;
        while self.history.len() >= MAX_HISTORY
            || self.history.len() > 1
                && is_old(&self.history[0])
                && (self.history.len() > 3 || is_old(&self.history[1]))
        {
            self.history.pop_front();
        }
        self.history.push_back(sighting);

        let (first, latest) = (&self.history[0], self.latest());
        let has_shifted = (latest.center - first.center).norm() > JITTER;
        let has_moved = has_shifted
            && self.sightings > 2
            && (self.velocity != Place::zeros() || self.kind() == Some(VEHICLE))
            && views.show_motion(first, latest);
        self.motion = if has_moved {
            (self.motion + 1).min(4 * PLAIN_MOTION)
        } else {
            self.motion.saturating_sub(1)
        };
        if self.kind().is_some() || self.is_reported() {
            self.fit_box();
        }
        self.velocity = if has_shifted {
            self.measure_velocity()
        } else {
            Place::zeros()
        };
        self.has_plainly_moved |= self.motion >= PLAIN_MOTION;
        self.under_way += u32::from(self.velocity.norm() > UNDER_WAY);
    }

    fn fit_box(&mut self) {
        let latest = self.latest();
        if self.kind() != Some(PERSON) {
            let (seen, weight) = (outline::angle(latest), latest.outline.len().pow(2) as f64);
            // What stands still keeps its angle, and what moves may turn.
            self.angle_weight = weight
                + self.angle_weight
                    * if self.velocity == Place::zeros() {
                        0.9
                    } else {
                        0.5
                    };
            self.angle += wrapped(seen - self.angle, FRAC_PI_2) * weight / self.angle_weight;
        }
        let latest = self.latest();
        let spans = axes(self.angle).map(|axis| span(&latest.outline, &latest.center, &axis));
        // Slowly forgotten, as it may have touched something else.
        let memory = if self.kind() == Some(VEHICLE) {
            0.98
        } else {
            0.8
        };
        self.size = [0, 1].map(|axis| {
            (spans[axis][1] - spans[axis][0] + 2.0 * INSET).max(memory * self.size[axis])
        });
    }

    fn measure_velocity(&self) -> Place {
        let history = &self.history;
        let along = |axis: Place| {
            axis * if self.kind() == Some(PERSON) {
                // Arms and legs swing.
                outline::speed(history, |index| {
                    (history[index].center - history[0].center).dot(&axis)
                })
            } else {
                let along = |it: &Sighting| span(&it.outline, &history[0].center, &axis);
                let spans: Vec<_> = history.iter().map(along).collect();
                if self.motion == 0 && outline::spill(&spans) < JITTER {
                    return Place::zeros();
                }
                let [least, most] = outline::speeds_of_ends(history, &spans);
                let expected = match (self.motion, self.velocity == Place::zeros()) {
                    (0, _) => 0.0,
                    // It comes out from behind something, and only its leading end shows how fast.
                    (_, true) if -least > most => least,
                    (_, true) => most,
                    (_, false) => self.velocity.dot(&axis),
                };
                expected.max(least).min(most)
            }
        };
        let velocity: Place = axes(self.angle).map(along).iter().sum();
        let time = seconds(history[0].stamp, self.last_seen());
        if velocity.norm() * time > JITTER {
            velocity
        } else {
            Place::zeros()
        }
    }

    /// The angle of its length, and its length and width.
    fn heading(&self) -> (f64, [f64; 2]) {
        let (latest, [ahead, left]) = (self.latest(), axes(self.angle));
        let is_across = |it: Place| it.dot(&left).abs() > it.dot(&ahead).abs();
        let (speed, course) = (self.velocity.norm(), self.velocity.y.atan2(self.velocity.x));
        let is_turned = match self.class() {
            Some(PERSON) if speed > 0.0 => {
                return (course, [self.size[0].midpoint(self.size[1]); 2]);
            }
            _ if speed > 1.0 => is_across(self.velocity),
            // No more than a car's end has shown.
            Some(VEHICLE) if self.size[0].max(self.size[1]) < 2.4 => {
                is_across(latest.center - latest.lidar)
            }
            _ => self.size[1] > self.size[0],
        };
        let angle = self.angle + f64::from(is_turned) * FRAC_PI_2;
        let angle = if speed > 0.0 {
            course + wrapped(angle - course, PI)
        } else {
            angle
        };
        (
            angle,
            if is_turned {
                [self.size[1], self.size[0]]
            } else {
                self.size
            },
        )
    }

    pub fn object(&self, now: Stamp, to_frame: &Isometry) -> Object {
        let (latest, class, (yaw, size)) = (self.latest(), self.class(), self.heading());
        let size = [0, 1].map(|axis| size[axis].max(class.map_or(0.0, |kind| SIZES[kind][axis])));
        let mut center = latest.center + self.velocity * seconds(latest.stamp, now);
        for (axis, size) in axes(yaw).into_iter().zip(size) {
            // What does not show lies on the far side.
            let ([low, high], lidar) = (
                span(&latest.outline, &latest.center, &axis),
                (latest.lidar - latest.center).dot(&axis),
            );
            let hidden = (size - (high - low) - 2.0 * INSET).max(0.0);
            center += axis
                * (low.midpoint(high)
                    + hidden / 2.0 * (f64::from(lidar < low) - f64::from(lidar > high)));
        }
        let pose = Isometry::new(
            center.push(latest.bottom.midpoint(latest.top)),
            Vector::z() * yaw,
        );
        Object {
            id: self.id,
            label: class.map_or(latest.label, |kind| self.labels[kind]),
            score: class.map_or(
                f32::from(self.motion) / f32::from(4 * PLAIN_MOTION),
                |kind| self.scores[kind].max(latest.score * f32::from(latest.score > SURE)),
            ),
            pose: to_matrix(&(to_frame * pose)),
            size: [size[0], size[1], latest.top - latest.bottom + 2.0 * INSET],
            velocity: (to_frame * self.velocity.push(0.0)).into(),
            is_seen: latest.stamp == now,
        }
    }
}

impl Expectation<'_> {
    /// How badly a sighting fits, if it can be the track's at all.
    pub fn cost(&self, sighting: &Sighting) -> Option<f64> {
        let (latest, kind) = (self.track.latest(), self.track.kind());
        let distance = (sighting.center - self.center).norm();
        if distance > self.reach {
            return None;
        }
        let growth = (sighting.radius - latest.radius).abs();
        // As more or less of a long thing shows, its center slides along it.
        let [along, across] =
            axes(self.track.angle).map(|axis| (sighting.center - self.center).dot(&axis).abs());
        let slide = self.track.size.map(|size| (size / 2.0 - 0.4).max(0.0));
        let miss = (along - slide[0])
            .max(0.0)
            .hypot((across - slide[1]).max(0.0));
        let mismatch = match (kind, sighting.kind) {
            _ if miss > self.stray + growth.min(1.0) => return None,
            (Some(_), None) if miss > 0.6 || sighting.radius > self.reach => return None,
            (Some(a), Some(b)) if a != b && (a.min(b) == VEHICLE && miss > 0.5) => return None,
            (Some(a), Some(b)) if a == b => 0.0,
            _ => 1.0,
        };
        Some(miss + 0.3 * distance + 0.2 * growth + mismatch + 0.3 * f64::from(self.track.id == 0))
    }
}

/// The angle nearest to 0 that differs from this one by whole periods.
fn wrapped(angle: f64, period: f64) -> f64 {
    angle - (angle / period).round() * period
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a vehicle that shows between these two x in each scan.
    fn speed(spans: impl Iterator<Item = [f64; 2]>) -> f64 {
        let mut track = Track::new(1);
        for (scan, [from, to]) in (0..).zip(spans) {
            let along = |step: u8| Place::new(from + (to - from) * f64::from(step) / 10.0, 8.0);
            let sighting = Sighting {
                stamp: scan * 100_000_000,
                kind: Some(VEHICLE),
                score: 1.0,
                center: along(5),
                outline: (0..=10).map(along).collect(),
                ..Sighting::default()
            };
            track.follow(sighting, &Views::default());
        }
        track.velocity.norm()
    }

    #[test]
    fn a_part_that_slides_along_a_parked_car_is_no_motion() {
        let sliding = || {
            (1..7)
                .map(|scan| 0.3 * f64::from(scan))
                .map(|x| [x, x + 1.5])
        };
        assert_eq!(speed([[0.0, 4.0]].into_iter().chain(sliding())), 0.0);
        assert!((speed(sliding()) - 3.0).abs() < 0.1);
    }
}
