//! The box around the voxels of a thing, and how that moves.

use super::Place;
use super::sighting::Sighting;
use crate::robot::stamp::seconds;
use std::collections::VecDeque;
use std::f32::consts::FRAC_PI_2;

/// A voxel's center is about this many meters inside the surface's end.
pub const INSET: f64 = 0.08;

/// The unit vectors at an angle and to its left.
pub fn axes(angle: f64) -> [Place; 2] {
    let (sin, cos) = angle.sin_cos();
    [Place::new(cos, sin), Place::new(-sin, cos)]
}

/// The least and the most of an outline along an axis, counted from `origin`.
pub fn span(outline: &[Place], origin: &Place, axis: &Place) -> [f64; 2] {
    let along = outline.iter().map(|place| (place - origin).dot(axis));
    along.fold([f64::MAX, f64::MIN], |[low, high], it| {
        [
            if it < low { it } else { low },
            if it > high { it } else { high },
        ]
    })
}

/// The angle, up to a quarter turn, of the box whose sides the most voxels are close to. A car
/// shows at most two sides, so the smallest box around it would often lie along its diagonal.
pub fn angle(sighting: &Sighting) -> f64 {
    const TRIES: usize = 16;
    /// In meters. Closer than this is no better.
    const CLOSE: f32 = 0.06;
    let places: Vec<_> = sighting
        .outline
        .iter()
        .map(|place| (place - sighting.center).cast::<f32>())
        .collect();
    let least = |a: f32, b: f32| if a < b { a } else { b };
    let best_about = |middle: f32, width: f32| {
        let angles: [f32; TRIES] =
            std::array::from_fn(|i| middle + width * (i as f32 / TRIES as f32 - 0.5));
        let turns = angles.map(f32::sin_cos);
        let (sin, cos) = (turns.map(|it| it.0), turns.map(|it| it.1));
        // To each of the four sides.
        let outward = |x: f32, y: f32, i: usize| {
            let (along, across) = (x * cos[i] + y * sin[i], y * cos[i] - x * sin[i]);
            [along, -along, across, -across]
        };
        let (mut sides, mut fits) = ([[f32::MAX; TRIES]; 4], [0.0; TRIES]);
        for place in &places {
            for i in 0..TRIES {
                (sides.iter_mut().zip(outward(place.x, place.y, i)))
                    .for_each(|(side, it)| side[i] = least(side[i], it));
            }
        }
        for place in &places {
            for (i, fit) in fits.iter_mut().enumerate() {
                let gaps = sides
                    .iter()
                    .zip(outward(place.x, place.y, i))
                    .map(|(side, it)| it - side[i]);
                *fit += (gaps.fold(f32::MAX, least) + CLOSE).recip();
            }
        }
        (angles.into_iter().zip(fits))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(middle, |(angle, _)| angle)
    };
    best_about(best_about(0.0, FRAC_PI_2), 2.0 * FRAC_PI_2 / TRIES as f32).into()
}

/// The speeds of the two ends of a thing along an axis, the lesser first. Where the part in view
/// changes, one end moves and the other stays with the thing.
pub fn speeds_of_ends(history: &VecDeque<Sighting>, spans: &[[f64; 2]]) -> [f64; 2] {
    let [a, b] = [0, 1].map(|end| speed(history, |index| spans[index][end]));
    [a.min(b), a.max(b)]
}

/// By how much all these spans together are longer than the longest. Those of a thing that stands
/// are parts of one, however its view changes.
pub fn spill(spans: &[[f64; 2]]) -> f64 {
    let (mut low, mut high, mut longest) = (f64::MAX, f64::MIN, 0.0f64);
    for &[from, to] in spans {
        (low, high, longest) = (low.min(from), high.max(to), longest.max(to - from));
    }
    high - low - longest
}

/// The median speed of a coordinate between any two of the sightings, which a few wrong ones do not move.
pub fn speed(history: &VecDeque<Sighting>, coordinate: impl Fn(usize) -> f64) -> f64 {
    let apart = history.len() / 3;
    let pairs = (0..history.len())
        .flat_map(|later| (0..later.saturating_sub(apart)).map(move |earlier| (earlier, later)));
    let between = |(earlier, later): (usize, usize)| {
        (coordinate(later) - coordinate(earlier))
            / seconds(history[earlier].stamp, history[later].stamp)
    };
    let mut speeds: Vec<f64> = pairs.map(between).collect();
    speeds.sort_by(f64::total_cmp);
    match speeds.len() {
        0 => 0.0,
        count => speeds[count / 2].midpoint(speeds[(count - 1) / 2]),
    }
}
