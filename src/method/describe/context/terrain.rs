//! The height of the ground under every column, from the cells that look like ground.

use crate::method::describe::pyramid::grid::{NEAR, RING_ENDS};
use crate::method::describe::pyramid::{Center, Coarse, ColumnOf, Medium, Pyramid};
use crate::method::ids::{Id, Per};
use crate::method::simd::{most, refill};
use std::hint::select_unpredictable;

#[derive(Clone, Copy, Default)]
struct Evidence {
    /// The weighted sum of heights.
    heights: f32,
    weight: f32,
}

impl std::ops::AddAssign for Evidence {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.heights += other.heights;
        self.weight += other.weight;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Ground {
    /// The height from the ground within about a meter, and from that within about four.
    pub near: f32,
    pub wide: f32,
    /// How much ground `near` rests on.
    pub support: f32,
}

#[derive(Default)]
pub struct Terrain {
    medium: Per<ColumnOf<Medium>, Evidence>,
    coarse: Per<ColumnOf<Coarse>, Evidence>,
    wide: Per<ColumnOf<Coarse>, f32>,
    pub ground: Per<ColumnOf<Medium>, Ground>,
}

impl Terrain {
    /// `is_ground` is each cell's probability of being ground.
    #[inline(always)]
    pub fn estimate(&mut self, pyramid: &Pyramid, is_ground: &Per<Medium, f32>) {
        let Pyramid {
            medium,
            coarse,
            coarse_of,
            ..
        } = pyramid;
        refill(&mut self.medium, medium.columns.len(), Evidence::default());
        refill(&mut self.coarse, coarse.columns.len(), Evidence::default());
        for (cell, &probability) in is_ground.entries() {
            let Center { z, count, .. } = medium.centers[cell];
            // A cell that is only partly ground lies above it.
            let weight = (probability * probability) * (probability * probability) * count.min(4.0);
            let evidence = Evidence {
                heights: weight * z,
                weight,
            };
            self.medium[medium.column_of[cell]] += evidence;
            self.coarse[coarse.column_of[coarse_of[cell]]] += evidence;
        }

        self.wide.resize(coarse.columns.len(), 0.0);
        for column in coarse.columns.ids().skip(1) {
            let near = sum(&self.coarse, coarse.near(column).into_iter());
            let far = sum(&self.coarse, coarse.around(column, NEAR..RING_ENDS[2]));
            // Where no ground shows, it is taken to be at the lowest point nearby.
            let lows = coarse
                .near(column)
                .into_iter()
                .map(|column| coarse.columns[column].low);
            let lowest = lows.fold(f32::INFINITY, |a, b| if a < b { a } else { b });
            let weight = near.weight + 0.1 * far.weight + 0.01;
            self.wide[column] = (near.heights + 0.1 * far.heights + 0.01 * lowest) / weight;
        }

        self.ground.resize(medium.columns.len(), Ground::default());
        for (&column, &parent) in medium.column_of.iter().zip(&**coarse_of) {
            self.ground[column].wide = self.wide[coarse.column_of[parent]];
        }
        for (column, ground) in medium.columns.ids().zip(&mut *self.ground).skip(1) {
            let own = self.medium[column];
            let near = sum(&self.medium, medium.near(column).into_iter());
            ground.support = 3.0 * own.weight + near.weight;
            ground.near =
                (3.0 * own.heights + near.heights + 0.5 * ground.wide) / (ground.support + 0.5);
        }
    }

    /// The highest ground about two meters from a column, if it is seen on enough opposite sides.
    pub fn highest_around(&self, pyramid: &Pyramid, column: Id<ColumnOf<Medium>>) -> Option<f32> {
        const MIN_PAIRS: u32 = 3;
        let (mut highest, mut seen) = (f32::MIN, 0u16);
        for other in pyramid.medium.around(column, RING_ENDS[2]..RING_ENDS[3]) {
            let Evidence { heights, weight } = self.medium[other];
            let is_seen = weight > 0.3;
            highest = most(
                highest,
                select_unpredictable(is_seen, heights / weight, f32::MIN),
            );
            seen = seen << 1 | u16::from(is_seen);
        }
        // The ring's sixteen columns come in the order of their keys, so the last is opposite the first.
        ((seen & seen.reverse_bits()).count_ones() >= 2 * MIN_PAIRS).then_some(highest)
    }
}

#[inline(always)]
fn sum<K>(evidence: &Per<K, Evidence>, columns: impl Iterator<Item = Id<K>>) -> Evidence {
    let mut sum = Evidence::default();
    for column in columns {
        sum += evidence[column];
    }
    sum
}
