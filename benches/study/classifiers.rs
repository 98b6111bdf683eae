//! The classifiers that the paper compares.

use crate::data::Rows;
use rustc_hash::FxHashMap;
use spinlabel::internals::method::classify::{HashedLogistic, OneAgainstAll, SpectralHash, dot};
use spinlabel::internals::method::passes::paper::L2;
use std::fmt;

/// The paper's choice for the hashed nearest neighbor; the majority vote shares its buckets.
const BUCKET_BITS: usize = 16;

#[derive(Clone, Copy)]
pub enum Method {
    Logistic,
    Nearest,
    HashedNearest,
    HashedMajority,
    HashedLogistic { bits: usize },
}

type Classifier<'a> = Box<dyn Fn(&[f32]) -> u8 + 'a>;

impl Method {
    pub const ALL: [Self; 7] = [
        Self::Logistic,
        Self::Nearest,
        Self::HashedNearest,
        Self::HashedMajority,
        Self::HashedLogistic { bits: 4 },
        Self::HashedLogistic { bits: 8 },
        Self::HashedLogistic { bits: 16 },
    ];

    pub fn fit(self, rows: Rows, class_count: usize) -> Classifier {
        let Rows {
            features,
            width,
            classes,
        } = rows;
        match self {
            Self::Logistic => {
                let model = OneAgainstAll::fit(features, width, classes, class_count, L2);
                Box::new(move |row| argmax(&model.probabilities(row).collect::<Vec<_>>()) as u8)
            }
            Self::Nearest => {
                let examples: Vec<_> = rows.iter().map(Example::new).collect();
                Box::new(move |row| nearest(examples.iter(), row))
            }
            Self::HashedNearest => {
                let table = Table::fit(rows, |examples| examples);
                Box::new(move |row| nearest(table.near(row, 1).into_iter().flatten(), row))
            }
            Self::HashedMajority => {
                let table = Table::fit(rows, |examples| {
                    let mut votes = vec![0.0; class_count];
                    examples
                        .iter()
                        .for_each(|example| votes[usize::from(example.class)] += 1.0);
                    votes
                });
                Box::new(move |row| {
                    let buckets = table.near(row, 0);
                    let total = |class: usize| buckets.iter().map(|votes| votes[class]).sum();
                    argmax(&(0..class_count).map(total).collect::<Vec<f32>>()) as u8
                })
            }
            Self::HashedLogistic { bits } => {
                let model = HashedLogistic::fit(features, width, classes, class_count, bits, L2);
                Box::new(move |row| {
                    let mut probabilities = vec![0.0; class_count];
                    model.predict(row, &mut probabilities);
                    argmax(&probabilities) as u8
                })
            }
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Logistic => f.write_str("logistic regression"),
            Self::Nearest => f.write_str("nearest neighbor"),
            Self::HashedNearest => f.write_str("hashed nearest neighbor"),
            Self::HashedMajority => f.write_str("hashed majority"),
            Self::HashedLogistic { bits } => write!(f, "hashed logistic, {bits} bits"),
        }
    }
}

struct Example<'a> {
    row: &'a [f32],
    norm_squared: f32,
    class: u8,
}

impl<'a> Example<'a> {
    fn new((row, class): (&'a [f32], u8)) -> Self {
        Self {
            row,
            norm_squared: dot(row, row),
            class,
        }
    }
}

/// The class of the nearest example. The query's own norm is the same for all, and left out.
fn nearest<'a>(examples: impl Iterator<Item = &'a Example<'a>>, query: &[f32]) -> u8 {
    let distances = examples.map(|example| {
        (
            example.norm_squared - 2.0 * dot(example.row, query),
            example.class,
        )
    });
    distances
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are examples")
        .1
}

/// What is kept of the examples with each hash code.
struct Table<Bucket> {
    hash: SpectralHash,
    buckets: FxHashMap<u32, Bucket>,
}

impl<Bucket> Table<Bucket> {
    fn fit<'a>(rows: Rows<'a>, keep: impl Fn(Vec<Example<'a>>) -> Bucket) -> Self {
        let hash = SpectralHash::fit(rows.features, rows.width, BUCKET_BITS);
        let mut groups = FxHashMap::<u32, Vec<_>>::default();
        for example in rows.iter().map(Example::new) {
            groups
                .entry(hash.code(example.row))
                .or_default()
                .push(example);
        }
        let buckets = groups
            .into_iter()
            .map(|(code, examples)| (code, keep(examples)))
            .collect();
        Self { hash, buckets }
    }

    /// The buckets within a Hamming distance of 0 or 1, or else the nearest ones.
    fn near(&self, row: &[f32], radius: usize) -> Vec<&Bucket> {
        let code = self.hash.code(row);
        let flipped = (0..radius * BUCKET_BITS).map(|bit| code ^ (1 << bit));
        let found: Vec<_> = flipped
            .chain([code])
            .filter_map(|code| self.buckets.get(&code))
            .collect();
        if !found.is_empty() {
            return found;
        }
        let distance = |other: &u32| (other ^ code).count_ones();
        let least = self.buckets.keys().map(distance).min();
        let nearest = self
            .buckets
            .iter()
            .filter(|(other, _)| Some(distance(other)) == least);
        nearest.map(|(_, bucket)| bucket).collect()
    }
}

/// The index of the first largest value.
fn argmax(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, index| {
        if values[index] > values[best] {
            index
        } else {
            best
        }
    })
}
