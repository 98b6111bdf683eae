//! Points that come twice, as a dual-return lidar sends them wherever both returns are the same.
//!
//! Cues count points, so only the first of each pair is shown to the passes.

use super::describe::pyramid::group::Grouper;
use super::scan::Scan;
use super::simd::{self, refill};
use fearless_simd::dispatch;

/// Directions are told apart in this many steps per quarter turn: finer than any lidar's firings.
const STEPS: f32 = 4096.0;
/// With a smaller share of repeats, all points are left in.
const MIN_SHARE: f32 = 0.15;

#[derive(Default)]
pub struct Repeats {
    grouper: Grouper,
    rays: Vec<u32>,
    /// By ray, the index and the size of its first point.
    firsts: Vec<(u32, f32)>,
    /// Each repeat's index, and that of the point which it repeats.
    pairs: Vec<[u32; 2]>,
    thinned: Scan,
}

impl Repeats {
    /// The scan with misses in place of its repeats, if it has many.
    pub fn thin<'a>(&'a mut self, scan: &'a Scan) -> &'a Scan {
        let sample = scan.select(&dispatch!(simd::level(), _ => along_axes(scan)));
        self.pair(&sample);
        if self.pairs.len() as f32 <= MIN_SHARE * sample.len() as f32 {
            self.pairs.clear();
            return scan;
        }
        self.pair(scan);
        self.thinned.clone_from(scan);
        for &[repeat, _] in &self.pairs {
            self.thinned.miss(repeat as usize);
        }
        &self.thinned
    }

    /// Gives each repeat the value of its first.
    pub fn restore<T: Copy>(&self, values: &mut [T]) {
        for &[repeat, first] in &self.pairs {
            values[repeat as usize] = values[first as usize];
        }
    }

    fn pair(&mut self, scan: &Scan) {
        let size = |[x, y, z]: [f32; 3]| x.abs() + y.abs() + z.abs();
        let ray = |point @ [x, y, z]: [f32; 3]| {
            let [across, along] =
                [x, y].map(|part| ((part / size(point) + 1.0) * STEPS + 0.37) as u32);
            across << 16 | along << 1 | u32::from(z < -1e-6)
        };
        self.rays.clear();
        self.rays.extend(scan.points().map(ray));
        let rays = self.grouper.number(&mut self.rays, scan.len() / 2);
        refill(&mut self.firsts, rays + 1, (0, f32::NAN));
        self.pairs.resize(scan.len(), [0; 2]);
        let mut count = 0;
        for ((index, &ray), own) in (0..).zip(&self.rays).zip(scan.points().map(size)) {
            let entry @ &mut (first, size) = &mut self.firsts[ray as usize];
            self.pairs[count] = [index, first];
            count += usize::from((size - own).abs() < 0.03 + 0.001 * own);
            *entry = std::hint::select_unpredictable(size.is_nan(), (index, own), (first, size));
        }
        self.pairs.truncate(count);
    }
}

/// The points in four thin wedges. A repeat is among them just if its first is.
#[inline(always)]
fn along_axes(scan: &Scan) -> Vec<u32> {
    const BLOCK: usize = 32;
    let is_inside =
        |(x, y): (&f32, &f32)| (x.abs() < 0.003 * y.abs()) | (y.abs() < 0.003 * x.abs());
    let mut sample = Vec::new();
    for (block, (x, y)) in scan.x.chunks(BLOCK).zip(scan.y.chunks(BLOCK)).enumerate() {
        if x.iter()
            .zip(y)
            .fold(false, |any, point| any | is_inside(point))
        {
            let indices = ((block * BLOCK) as u32..).zip(x.iter().zip(y));
            sample.extend(
                indices
                    .filter(|(_, point)| is_inside(*point))
                    .map(|(index, _)| index),
            );
        }
    }
    sample
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn one_of_each_pair_is_left_in_any_order_and_no_second_return() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let mut points = vec![[f32::NAN; 3]; 9];
        for (firing, beam) in
            (0..2000u16).flat_map(|firing| (0..8u8).map(move |beam| (firing, beam)))
        {
            let (sin, cos) = (f32::from(firing) * 0.003_141).sin_cos();
            let ray = [cos, sin, 0.05 * f32::from(beam) - 0.22];
            let range = rng.random_range(3.0..40.0);
            // The upper beams meet something else behind.
            let ranges = [range, if beam < 6 { range } else { range + 2.0 }];
            points.extend(ranges.map(|range| ray.map(|part| part * range)));
        }
        points.shuffle(&mut rng);
        let (scan, mut repeats): (Scan, _) = (points.iter().copied().collect(), Repeats::default());
        let mut left: Vec<_> = repeats.thin(&scan).points().collect();
        assert_eq!(
            left.iter().filter(|[x, ..]| !x.is_nan()).count(),
            2000 * (6 + 2 * 2)
        );
        repeats.restore(&mut left);
        assert_eq!(
            bytemuck::cast_slice::<_, u32>(&left),
            bytemuck::cast_slice::<_, u32>(&points)
        );
    }
}
