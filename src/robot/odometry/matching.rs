//! Point-to-plane scan matching in x, y, z and yaw. Roll and pitch are held.
//!
//! The earlier scan's facets are paired first with the later one's that face the same way, which
//! finds them from meters off, and then with its nearest voxels, which is exact.

use super::facets::{Facet, spread};
use super::fit::{Fit, MIN_FACING, Motion, Pair};
use crate::method::describe::pyramid::{Fine, Grid};
use crate::method::level::plane::Point;
use crate::method::simd;
use fearless_simd::dispatch;
use nalgebra::Rotation3;

/// In meters, as the next two: residuals much larger than the last are taken to be of things that moved.
const ROUGH_SCALES: [f32; 5] = [1.6, 0.8, 0.8, 0.4, 0.2];
const FINE_SCALES: [[f32; 2]; 2] = [[0.2, 0.1], [0.08, 0.08]];
/// An unknown shift is looked for from starts this far apart, two each way.
const START_SPACING: f32 = 2.2;
/// How many facets take part in the rough match.
const ROUGH_FACETS: usize = 200;
/// A guess is wrong if, along some direction, less than this share of the facets find their like.
const MIN_SHARE: f32 = 0.4;

/// The later scan, and what turns it into the frame of the earlier one's facets if there is no yaw.
pub(super) struct Target<'a> {
    pub voxels: &'a Grid<Fine>,
    pub rotation: Rotation3<f32>,
    /// Turned already.
    pub facets: &'a [Facet],
}

/// What is known of the shift.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Nothing,
    /// It is at the last speed.
    Steady,
    Measured,
}

/// Finds the motion that lays `target` on the `earlier` facets, given a `guess` of its shift.
pub(super) fn align(earlier: &[Facet], target: &Target, guess: Point, trust: Trust) -> Fit {
    let min_facing = MIN_FACING
        * match trust {
            // Any sign of motion is better than the guess that there is none.
            Trust::Nothing => 0.4,
            Trust::Steady => 1.0,
            // A few false surfaces must not spoil a good INS.
            Trust::Measured => 4.0,
        };
    let start = |offset: Point| Fit::new(guess, guess + offset, min_facing);
    let upright: Vec<_> = earlier.iter().copied().filter(Facet::is_upright).collect();
    let (upright, likes): (Vec<_>, _) = (
        spread(&upright, ROUGH_FACETS).collect(),
        Likes::of(target.facets),
    );

    let mut fit = likes.pull(&upright, start(Point::zeros()), &ROUGH_SCALES[2..]);
    if trust == Trust::Nothing || trust == Trust::Steady && fit.weakest_share(&upright) < MIN_SHARE
    {
        // Traffic that keeps pace looks like standing still, so the last speed is given up only for much better.
        let needed = fit.support
            + if trust == Trust::Steady {
                MIN_FACING
            } else {
                0.0
            };
        let places = (-2..=2i8).flat_map(|x| (-2..=2i8).map(move |y| [x, y, 0]));
        let starts = places
            .filter(|[x, y, _]| x * x + y * y <= 4)
            .map(|place| start(Point::from(place.map(f32::from)) * START_SPACING));
        let fits = starts.map(|start| likes.pull(&upright, start, &ROUGH_SCALES));
        fit = fits
            .filter(|it| it.support > needed)
            .max_by(|a, b| a.support.total_cmp(&b.support))
            .unwrap_or(fit);
    }
    for scales in FINE_SCALES {
        let pairs = nearest_voxels(earlier, target, &fit.motion);
        scales
            .into_iter()
            .for_each(|scale| fit.improve(&pairs, scale));
    }
    fit
}

fn nearest_voxels(earlier: &[Facet], target: &Target, motion: &Motion) -> Vec<Pair> {
    let back = (motion.turn() * target.rotation).inverse();
    let pair = |facet: &Facet| {
        let voxel = target
            .voxels
            .nearest((back * (facet.place - motion.shift)).into())?;
        Some((*facet, target.rotation * Point::from(voxel.place())))
    };
    earlier.iter().filter_map(pair).collect()
}

/// Upright facets, as places in a space in which those that face another way are far off.
struct Likes([Vec<f32>; 5]);

impl Likes {
    /// In meters: what a right angle between normals counts for, about, and the farthest like.
    const TURN: f32 = 5.0;
    const REACH: f32 = 2.5;

    fn key(place: &Point, normal: &Point) -> [f32; 5] {
        [
            place.x,
            place.y,
            place.z,
            Self::TURN * normal.x,
            Self::TURN * normal.y,
        ]
    }

    fn of(facets: &[Facet]) -> Self {
        let keys = facets
            .iter()
            .filter(|it| it.is_upright())
            .map(|it| Self::key(&it.place, &it.normal));
        Self(std::array::from_fn(|axis| {
            keys.clone().map(|key| key[axis]).collect()
        }))
    }

    fn pull(&self, facets: &[Facet], mut fit: Fit, scales: &[f32]) -> Fit {
        let mut pairs = Vec::with_capacity(facets.len());
        for &scale in scales {
            let back = fit.motion.turn().inverse();
            pairs.clear();
            dispatch!(simd::level(), _ => for facet in facets {
                let key = Self::key(&(back * (facet.place - fit.motion.shift)), &(back * facet.normal));
                pairs.extend(self.nearest(key).map(|place| (*facet, place)));
            });
            fit.improve(&pairs, scale);
        }
        fit
    }

    #[inline(always)]
    fn nearest(&self, key: [f32; 5]) -> Option<Point> {
        /// The index takes a distance's lowest bits, so that one least value gives both.
        const INDEX: u32 = (1 << 12) - 1;
        let [x, y, z, a, b] = &self.0;
        let mut best = u32::MAX;
        for (index, ((((x, y), z), a), b)) in x.iter().zip(y).zip(z).zip(a).zip(b).enumerate() {
            let apart = [x - key[0], y - key[1], z - key[2], a - key[3], b - key[4]];
            let squared: f32 = apart.iter().map(|part| part * part).sum();
            best = best.min(squared.to_bits() & !INDEX | index as u32);
        }
        let index = (best & INDEX) as usize;
        (best < (Self::REACH * Self::REACH).to_bits())
            .then(|| Point::new(x[index], y[index], z[index]))
    }
}
