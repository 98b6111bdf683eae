//! Points that come twice, as a dual-return lidar sends them wherever both returns are the same.
//!
//! Cues count points, so only the first of each pair is shown to the passes.

use super::scan::Scan;
use rustc_hash::FxHashMap;

/// Directions are told apart in this many steps per quarter turn: finer than any lidar's firings.
const STEPS: f32 = 4096.0;
/// With a smaller share of repeats, all points are left in.
const MIN_SHARE: f32 = 0.05;

#[derive(Default)]
pub struct Repeats {
    first_of_ray: FxHashMap<u32, u32>,
    /// Each repeat's index, and that of the point which it repeats.
    pairs: Vec<[u32; 2]>,
    thinned: Scan,
}

impl Repeats {
    /// The scan with misses in place of its repeats, if it has many.
    pub fn thin<'a>(&'a mut self, scan: &'a Scan) -> &'a Scan {
        let sample = along_axes(scan);
        self.pair(scan, sample.iter().copied());
        if self.pairs.len() as f32 <= MIN_SHARE * sample.len() as f32 {
            self.pairs.clear();
            return scan;
        }
        self.pair(scan, 0..scan.len() as u32);
        self.thinned.clone_from(scan);
        for &[repeat, _] in &self.pairs {
            let Scan { x, y, z, .. } = &mut self.thinned;
            [x, y, z]
                .into_iter()
                .for_each(|axis| axis[repeat as usize] = f32::NAN);
        }
        &self.thinned
    }

    /// Gives each repeat the value of its first.
    pub fn restore<T: Copy>(&self, values: &mut [T]) {
        for &[repeat, first] in &self.pairs {
            values[repeat as usize] = values[first as usize];
        }
    }

    fn pair(&mut self, scan: &Scan, indices: impl Iterator<Item = u32>) {
        let size = |point: [f32; 3]| point[0].abs() + point[1].abs() + point[2].abs();
        self.first_of_ray.clear();
        self.pairs.clear();
        for index in indices.filter(|&index| !scan.x[index as usize].is_nan()) {
            let point @ [x, y, z] = scan.point(index as usize);
            let [across, along] =
                [x, y].map(|part| ((part / size(point) + 1.0) * STEPS + 0.37) as u32);
            let ray = across << 16 | along << 1 | u32::from(z < -1e-6);
            let first = *self.first_of_ray.entry(ray).or_insert(index);
            let apart = (size(scan.point(first as usize)) - size(point)).abs();
            if first != index && apart < 0.03 + 0.001 * size(point) {
                self.pairs.push([index, first]);
            }
        }
    }
}

/// The points in four thin wedges. A repeat is among them just if its first is.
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
