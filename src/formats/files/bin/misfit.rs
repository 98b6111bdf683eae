//! Signs that a file without a header does not hold four floats a point.

use nalgebra::Vector2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const SAMPLES: usize = 4096;
/// Fewer values show nothing for certain.
const MIN_SAMPLES: usize = 256;

/// What the file seems to hold instead, if it plainly does.
pub fn find(data: &[u8]) -> Option<String> {
    let values = data.as_chunks::<4>().0;
    // Any fixed stride would fall in step with some file's length.
    let mut random = Pcg32::seed_from_u64(0);
    let places = (0..values.len().min(SAMPLES)).map(|_| random.random_range(..values.len()));
    let sample = places.map(|place| (place, f32::from_le_bytes(values[place])));
    let sample: Vec<_> = sample.filter(|(_, value)| value.is_finite()).collect();
    if sample.len() < MIN_SAMPLES {
        None
    } else if has_halves_of_doubles(&sample) {
        Some("64-bit floats".into())
    } else {
        other_period(&sample).map(|floats| format!("{floats} floats a point"))
    }
}

/// The lower half of an `f64` makes an `f32` of any magnitude.
fn has_halves_of_doubles(sample: &[(usize, f32)]) -> bool {
    let is_common = |magnitudes: std::ops::Range<f32>| {
        let coordinates = sample.iter().filter(|(place, _)| place % 4 < 3);
        let found = coordinates.filter(|(_, value)| magnitudes.contains(&value.abs()));
        found.count() > sample.len() / 50
    };
    is_common(f32::MIN_POSITIVE..1e-18) && is_common(1e9..f32::INFINITY)
}

/// Columns differ in size and sign, and they differ most where there are the right number of them.
fn other_period(sample: &[(usize, f32)]) -> Option<usize> {
    const MAX_COLUMNS: usize = 11;
    let traits = |&(place, value): &(usize, f32)| {
        let size = value.abs().ln_1p();
        (place, Vector2::new(size, size.copysign(value)))
    };
    let sample: Vec<_> = sample.iter().map(traits).collect();
    let mean = sample.iter().map(|(_, it)| it).sum::<Vector2<f32>>() / sample.len() as f32;
    let spread: f32 = sample
        .iter()
        .map(|(_, it)| (it - mean).norm_squared())
        .sum();
    let contrast = |columns: usize| -> f32 {
        let mut sums = [(Vector2::zeros(), 0.0f32); MAX_COLUMNS];
        for (place, traits) in &sample {
            let (sum, count) = &mut sums[place % columns];
            (*sum, *count) = (*sum + traits - mean, *count + 1.0);
        }
        sums.iter()
            .map(|(sum, count)| sum.norm_squared() / count.max(1.0))
            .sum()
    };
    let by_chance = 50.0 * spread / sample.len() as f32;
    let contrasts = (3..=MAX_COLUMNS).map(|columns| (columns, contrast(columns)));
    let best = contrasts
        .clone()
        .map(|(_, contrast)| contrast)
        .fold(0.0, f32::max);
    let (columns, _) = contrasts
        .clone()
        .find(|(_, contrast)| *contrast > 0.9 * best)?;
    (best > 1.3 * contrast(4) + by_chance + 0.01).then_some(columns)
}
