//! What all views of a cell say of its class.

use crate::method::classes::{Classes, UNLABELED};

/// A point of an object was judged with all its others, and counts this many times.
const OF_OBJECT: f32 = 3.0;
/// With more points than this, a cell has no more say with its neighbors.
const ENOUGH: f32 = 30.0;

pub struct Votes {
    is_ground: [bool; 256],
    /// For each cell: how many points were obstacles and how many ground, then the sum for each label.
    rows: Vec<f32>,
    stride: usize,
}

impl Votes {
    pub fn new(classes: &Classes) -> Self {
        Self {
            is_ground: std::array::from_fn(|label| classes.is_ground(label as u8)),
            rows: Vec::new(),
            stride: classes.count() + 3,
        }
    }

    #[inline(always)]
    pub fn is_ground(&self, label: u8) -> bool {
        self.is_ground[usize::from(label)]
    }

    pub fn add_cell(&mut self) {
        self.rows.resize(self.rows.len() + self.stride, 0.0);
    }

    #[inline(always)]
    pub fn add(&mut self, cell: usize, label: u8, confidence: f32, is_of_object: bool) {
        let (start, kind) = (cell * self.stride, usize::from(self.is_ground(label)));
        self.rows[start + kind] += 1.0;
        self.rows[start + 2 + usize::from(label)] += if is_of_object {
            OF_OBJECT * confidence
        } else {
            confidence
        };
    }

    /// Fetches what `add` will change.
    #[inline(always)]
    pub fn touch(&self, cell: usize, label: u8) -> u32 {
        self.count(cell, false).to_bits() ^ self.sum(cell, label).to_bits()
    }

    fn count(&self, cell: usize, is_ground: bool) -> f32 {
        self.rows[cell * self.stride + usize::from(is_ground)]
    }

    fn sum(&self, cell: usize, label: u8) -> f32 {
        self.rows[cell * self.stride + 2 + usize::from(label)]
    }

    /// The labels of one kind that any of a cell's points had.
    fn said(&self, cell: usize, is_ground: bool) -> impl Iterator<Item = u8> + Clone {
        (1..self.stride as u8 - 2)
            .filter(move |&label| self.is_ground(label) == is_ground && self.sum(cell, label) > 0.0)
    }

    /// The label of a cell's ground, and its confidence.
    pub fn of_ground(&self, cell: usize) -> (u8, f32) {
        self.best(cell, true, |label| self.sum(cell, label))
    }

    /// The same for its obstacles. Where their views differ, the cells `around` and it choose among them.
    pub fn of_obstacles(&self, cell: usize, around: impl Iterator<Item = usize>) -> (u8, f32) {
        let is_disputed = self.said(cell, false).nth(1).is_some();
        let around: Vec<usize> = around
            .take(if is_disputed { usize::MAX } else { 0 })
            .collect();
        let say = |cell: usize| ENOUGH / self.count(cell, false).max(ENOUGH);
        self.best(cell, false, |label| {
            around.iter().map(|&it| say(it) * self.sum(it, label)).sum()
        })
    }

    fn best(&self, cell: usize, is_ground: bool, support: impl Fn(u8) -> f32) -> (u8, f32) {
        let said = self.said(cell, is_ground);
        let total = said
            .clone()
            .map(|label| self.sum(cell, label))
            .sum::<f32>()
            .max(self.count(cell, is_ground));
        let best = said
            .map(|label| (support(label), label))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or((UNLABELED, 0.0), |(_, label)| {
            (label, self.sum(cell, label) / total)
        })
    }
}
