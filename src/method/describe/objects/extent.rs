//! How far a set of places reaches in each of sixteen directions. Two sets join at no cost.

use std::sync::LazyLock;

const DIRECTIONS: usize = 16;

static COSINES_AND_SINES: LazyLock<[[f32; DIRECTIONS]; 2]> = LazyLock::new(|| {
    // By roots, which every machine rounds alike.
    let half = |cos: f32| ((1.0 + cos) / 2.0).sqrt();
    let cos = half(half(half(0.0)));
    let (sin, mut direction) = ((1.0 - cos * cos).sqrt(), [1.0, 0.0]);
    let directions: [_; DIRECTIONS] = std::array::from_fn(|_| {
        let [x, y] = direction;
        std::mem::replace(&mut direction, [x * cos - y * sin, x * sin + y * cos])
    });
    [0, 1].map(|axis| directions.map(|direction| direction[axis]))
});

#[derive(Clone, Copy)]
pub struct Extent {
    low: [f32; DIRECTIONS],
    high: [f32; DIRECTIONS],
}

impl Extent {
    #[inline(always)]
    pub fn of(places: impl Iterator<Item = [f32; 2]>) -> Self {
        let [cos, sin] = &*COSINES_AND_SINES;
        let mut extent = Self {
            low: [f32::MAX; DIRECTIONS],
            high: [f32::MIN; DIRECTIONS],
        };
        for [x, y] in places {
            let along = std::array::from_fn(|i| x * cos[i] + y * sin[i]);
            extent = extent.joined(&Self {
                low: along,
                high: along,
            });
        }
        extent
    }

    #[inline(always)]
    pub fn joined(mut self, other: &Self) -> Self {
        for i in 0..DIRECTIONS {
            self.low[i] = if other.low[i] < self.low[i] {
                other.low[i]
            } else {
                self.low[i]
            };
            self.high[i] = if other.high[i] > self.high[i] {
                other.high[i]
            } else {
                self.high[i]
            };
        }
        self
    }

    /// The sides of the boxes around it, at each angle.
    #[inline(always)]
    fn boxes(&self) -> impl Iterator<Item = [f32; 2]> {
        let side = |i: usize| self.high[i] - self.low[i];
        (0..DIRECTIONS / 2).map(move |i| {
            let (a, b) = (side(i), side(i + DIRECTIONS / 2));
            if a > b { [a, b] } else { [b, a] }
        })
    }

    #[inline(always)]
    pub fn fits(&self, [length, width]: [f32; 2]) -> bool {
        self.boxes()
            .any(|[long, short]| (long <= length) & (short <= width))
    }

    /// The length and width of the box with the shortest outline.
    #[inline(always)]
    pub fn size(&self) -> [f32; 2] {
        let shorter = |a: [f32; 2], b: [f32; 2]| if b[0] + b[1] < a[0] + a[1] { b } else { a };
        self.boxes().fold([1e9; 2], shorter)
    }

    /// The directions of the two sides of that box.
    pub fn axes(&self) -> [[f32; 2]; 2] {
        let outlines = self.boxes().map(|[long, short]| long + short).zip(0..);
        let best = outlines
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, i)| i);
        [best, best + DIRECTIONS / 2].map(|i| COSINES_AND_SINES.each_ref().map(|parts| parts[i]))
    }

    /// The middle of the box along the axes.
    #[inline(always)]
    pub fn middle(&self) -> [f32; 2] {
        [0, DIRECTIONS / 2].map(|i| (self.low[i] + self.high[i]) / 2.0)
    }

    /// The shortest way out of one set's shadow to the other, in any direction; 0 if they overlap.
    #[inline(always)]
    pub fn gap(&self, other: &Self) -> f32 {
        let apart = |i: usize| (self.low[i] - other.high[i]).max(other.low[i] - self.high[i]);
        (0..DIRECTIONS).map(apart).fold(0.0, f32::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_box_at_any_angle_has_about_its_size_and_its_gap() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        for _ in 0..200 {
            let (length, width) = (rng.random_range(2.0..6.0), rng.random_range(0.0..2.0));
            let (sin, cos) = rng.random_range(0.0..7.0f32).sin_cos();
            let at = |along: f32| {
                let corners =
                    [[0.0, 0.0], [length, 0.0], [0.0, width], [length, width]].into_iter();
                Extent::of(
                    corners
                        .map(|[x, y]| [(x + along) * cos - y * sin, (x + along) * sin + y * cos]),
                )
            };
            // The nearest direction is at most 5.6° off.
            let slack = 0.1 * (length + width);
            let [long, short] = at(0.0).size();
            assert!((long - length).abs() < slack && (short - width).abs() < slack);
            assert!(
                at(0.0).fits([length + slack, width + slack]) && !at(0.0).fits([0.6 * length, 9.0])
            );
            assert!((at(0.0).gap(&at(length + 1.0)) - 1.0).abs() < slack);
            assert!((at(0.0).joined(&at(1.0)).size()[0] - length - 1.0).abs() < slack + 0.1);
        }
    }
}
