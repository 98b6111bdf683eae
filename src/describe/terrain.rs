//! The height of the ground under every column, from the cells that look like ground.

use super::{
    grid::{NEAR, RING_ENDS},
    pyramid::{Pyramid, Scale},
};
use crate::simd::refill;

/// A weighted sum of heights, then the sum of the weights.
type Evidence = [f32; 2];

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
    medium: Vec<Evidence>,
    coarse: Vec<Evidence>,
    wide: Vec<f32>,
    /// For each medium column.
    pub ground: Vec<Ground>,
}

impl Terrain {
    /// `is_ground` is each medium cell's probability of being ground.
    #[inline(always)]
    pub fn estimate(&mut self, pyramid: &Pyramid, is_ground: &[f32]) {
        let (medium, coarse) = (pyramid.grid(Scale::Medium), pyramid.grid(Scale::Coarse));
        refill(&mut self.medium, medium.columns.len(), [0.0; 2]);
        refill(&mut self.coarse, coarse.columns.len(), [0.0; 2]);
        let parents = pyramid.parents(Scale::Medium);
        for (cell, &probability) in is_ground.iter().enumerate() {
            let [.., z, count] = medium.centers[cell];
            // A cell that is only partly ground lies above it.
            let weight = (probability * probability) * (probability * probability) * count.min(4.0);
            let above = coarse.column_of[parents[cell] as usize] as usize;
            for evidence in [
                &mut self.medium[medium.column_of[cell] as usize],
                &mut self.coarse[above],
            ] {
                *evidence = [evidence[0] + weight * z, evidence[1] + weight];
            }
        }

        self.wide.resize(coarse.columns.len(), 0.0);
        for column in 1..coarse.columns.len() {
            let near = sum(&self.coarse, coarse.around(column, 0..NEAR));
            let far = sum(&self.coarse, coarse.around(column, NEAR..RING_ENDS[2]));
            // Where no ground shows, it is taken to be at the lowest point nearby.
            let lows = coarse
                .around(column, 0..NEAR)
                .map(|column| coarse.columns[column].low);
            let lowest = lows.fold(f32::INFINITY, |a, b| if a < b { a } else { b });
            let weights = near[1] + 0.1 * far[1] + 0.01;
            self.wide[column] = (near[0] + 0.1 * far[0] + 0.01 * lowest) / weights;
        }

        self.ground.resize(medium.columns.len(), Ground::default());
        for (&column, &parent) in medium.column_of.iter().zip(parents) {
            self.ground[column as usize].wide =
                self.wide[coarse.column_of[parent as usize] as usize];
        }
        for (column, ground) in self.ground.iter_mut().enumerate().skip(1) {
            let (own, near) = (
                self.medium[column],
                sum(&self.medium, medium.around(column, 0..NEAR)),
            );
            ground.support = 3.0 * own[1] + near[1];
            ground.near = (3.0 * own[0] + near[0] + 0.5 * ground.wide) / (ground.support + 0.5);
        }
    }
}

#[inline(always)]
fn sum(evidence: &[Evidence], columns: impl Iterator<Item = usize>) -> Evidence {
    let mut sum = [0.0; 2];
    for column in columns {
        sum = [sum[0] + evidence[column][0], sum[1] + evidence[column][1]];
    }
    sum
}
