//! One frame's pose in another over time, and chains of those.

use crate::method::level::{Isometry, Rotation};
use crate::robot::stamp::{Stamp, after, seconds};

/// Seconds of poses that are kept, and the most samples.
const HORIZON: f64 = 10.0;
const MAX_SAMPLES: usize = 8192;
/// Poses this many seconds apart are not interpolated.
const MAX_GAP: f64 = 1.1;
/// How far past either end the motion is taken to go on, in seconds.
const MAX_EXTRAPOLATION: f64 = 0.25;
/// Speed is measured over this many seconds, so that jitter in the stamps does not spoil it.
const BASELINE: f64 = 0.04;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    stamp: Stamp,
    pose: Isometry,
    /// Rises at each jump or gap. Nothing is interpolated across one.
    epoch: u64,
}

#[derive(Default)]
pub(super) struct Track {
    samples: Vec<Sample>,
    epoch: u64,
}

impl Track {
    pub fn push(&mut self, stamp: Stamp, pose: Isometry) {
        match self.samples.last().map(|newest| newest.stamp) {
            Some(newest) if seconds(stamp, newest) > BASELINE => self.clear(),
            // Overtaken on its way.
            Some(newest) if stamp < newest => return,
            Some(newest) if stamp == newest => self.samples.truncate(self.samples.len() - 1),
            _ => {}
        }
        if self.is_jump(stamp, &pose) {
            self.epoch += 1;
        }
        self.samples.push(Sample {
            stamp,
            pose,
            epoch: self.epoch,
        });
        // Forgetting half at a time keeps the cost per pose constant.
        let half = self.samples.len() / 2;
        if half >= MAX_SAMPLES / 2 || seconds(self.samples[half].stamp, stamp) > HORIZON {
            self.samples.drain(..half);
        }
    }

    fn is_jump(&self, stamp: Stamp, pose: &Isometry) -> bool {
        let (Some(newest), Some(Link::Moving { samples, .. })) =
            (self.samples.last(), self.link(stamp))
        else {
            return false;
        };
        let elapsed = seconds(newest.stamp, stamp);
        let knows_speed = seconds(samples[0].stamp, newest.stamp) >= BASELINE / 2.0
            && elapsed <= MAX_EXTRAPOLATION;
        let slack = if knows_speed {
            20.0 * elapsed * elapsed
        } else {
            100.0 * elapsed
        };
        let miss = (pose.translation.vector - pose_at(samples, stamp).translation.vector).norm();
        let turn = newest.pose.rotation.angle_to(&pose.rotation);
        elapsed > MAX_GAP || miss > 1.0 + slack || turn > 0.1 + 10.0 * elapsed
    }

    pub fn clear(&mut self) {
        self.samples.clear();
        self.epoch += 1;
    }

    pub fn newest(&self) -> Option<(Stamp, Isometry)> {
        self.samples
            .last()
            .map(|sample| (sample.stamp, sample.pose))
    }

    /// The pose, if the latest samples agree on it.
    pub fn at_rest(&self) -> Option<Isometry> {
        let (newest, earlier) = self.samples.split_last()?;
        earlier
            .last()
            .is_none_or(|before| before.pose == newest.pose)
            .then_some(newest.pose)
    }

    /// The unbroken stretch of poses nearest to `stamp`.
    pub fn link(&self, stamp: Stamp) -> Option<Link<'_>> {
        let next = self.samples.partition_point(|sample| sample.stamp < stamp);
        let around = self.samples.iter().skip(next.saturating_sub(1)).take(2);
        let epoch = around
            .min_by_key(|sample| sample.stamp.abs_diff(stamp))?
            .epoch;
        let start = self.samples.partition_point(|sample| sample.epoch < epoch);
        let end = self.samples.partition_point(|sample| sample.epoch <= epoch);
        Some(Link::Moving {
            samples: &self.samples[start..end],
            newest: self.newest()?.0,
        })
    }
}

fn pose_at(samples: &[Sample], stamp: Stamp) -> Isometry {
    let (first, last) = (&samples[0], &samples[samples.len() - 1]);
    let index = |stamp| samples.partition_point(|sample| sample.stamp < stamp);
    let (from, to) = if stamp <= first.stamp {
        (
            first,
            samples
                .get(index(after(first.stamp, BASELINE)))
                .unwrap_or(last),
        )
    } else if stamp >= last.stamp {
        (
            last,
            &samples[index(after(last.stamp, -BASELINE)).saturating_sub(1)],
        )
    } else {
        let next = index(stamp);
        return blend(
            &samples[next - 1],
            &samples[next],
            seconds(samples[next - 1].stamp, stamp),
        );
    };
    if seconds(from.stamp, to.stamp).abs() < BASELINE / 2.0 {
        return from.pose;
    }
    blend(
        from,
        to,
        seconds(from.stamp, stamp).clamp(-MAX_EXTRAPOLATION, MAX_EXTRAPOLATION),
    )
}

/// The pose `elapsed` seconds after `from`, at the steady speed that reaches `to`.
fn blend(from: &Sample, to: &Sample, elapsed: f64) -> Isometry {
    let share = elapsed / seconds(from.stamp, to.stamp);
    let (from, to) = (&from.pose, &to.pose);
    let turn = (from.rotation.inverse() * to.rotation).scaled_axis();
    let shift = to.translation.vector - from.translation.vector;
    Isometry::from_parts(
        (from.translation.vector + shift * share).into(),
        from.rotation * Rotation::from_scaled_axis(turn * share),
    )
}

#[derive(Clone, Copy)]
pub(super) enum Link<'a> {
    Fixed(Isometry),
    Moving {
        samples: &'a [Sample],
        newest: Stamp,
    },
}

/// Links whose product is one frame's pose in another.
#[derive(Clone, Default)]
pub(super) struct Path<'a> {
    /// Each with whether it is walked backwards.
    links: Vec<(Link<'a>, bool)>,
}

impl<'a> Path<'a> {
    pub fn push(&mut self, link: Link<'a>, backwards: bool) {
        self.links.push((link, backwards));
    }

    pub fn append(&mut self, other: &Self) {
        self.links.extend(&other.links);
    }

    pub fn at(&self, stamp: Stamp) -> Isometry {
        self.links
            .iter()
            .fold(Isometry::identity(), |product, (link, backwards)| {
                let pose = match link {
                    Link::Fixed(pose) => *pose,
                    Link::Moving { samples, .. } => pose_at(samples, stamp),
                };
                product * if *backwards { pose.inverse() } else { pose }
            })
    }

    fn moving(&self) -> impl Iterator<Item = (&'a [Sample], Stamp)> {
        self.links.iter().filter_map(|(link, _)| match *link {
            Link::Fixed(_) => None,
            Link::Moving { samples, newest } => Some((samples, newest)),
        })
    }

    /// The stamp up to which every link has been heard from; `None` if nothing moves.
    pub fn newest(&self) -> Option<Stamp> {
        self.moving().map(|(_, newest)| newest).min()
    }

    pub fn covers(&self, stamp: Stamp) -> bool {
        self.moving().all(|(samples, _)| {
            let (first, last) = (samples[0].stamp, samples[samples.len() - 1].stamp);
            seconds(stamp, first).max(seconds(last, stamp)) <= MAX_EXTRAPOLATION
        })
    }

    /// Changes whenever a link jumps.
    pub fn epoch(&self) -> u64 {
        self.moving().map(|(samples, _)| samples[0].epoch).sum()
    }
}
