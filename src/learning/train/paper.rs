//! Trains the paper's recipe on a class-balanced sample of the scans as they are.

use super::{Corpus, Progress};
use crate::method::classify::HashedLogistic;
use crate::method::describe::exact::SpinShape;
use crate::method::passes::paper::{
    Paper, {self},
};
use anyhow::{Result, ensure};
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

/// Before balancing.
const MAX_ROWS_PER_CLASS: usize = 60_000;

pub fn fit(corpus: &Corpus, progress: Progress) -> Result<Paper> {
    let (shape, class_count) = (SpinShape::PAPER, corpus.classes().count());
    let paths: Vec<_> = corpus.files().collect();
    ensure!(
        !paths.is_empty(),
        "the paper's recipe needs labeled sequences"
    );
    let quota = MAX_ROWS_PER_CLASS.div_ceil(paths.len());
    let mut images = vec![Vec::new(); class_count];
    for (index, path) in paths.iter().enumerate() {
        progress("describing", index as f32 / paths.len() as f32);
        let example = corpus.read(path)?;
        let (sampled, neighborhoods) = paper::sample(&example.scan())?;
        let mut rng = corpus.rng(0, index);
        for (label, images) in (1..).zip(&mut images) {
            let points = sampled.iter().map(|&point| &example.0[point]);
            let points: Vec<[f32; 3]> = points
                .filter(|point| point.label == label)
                .map(|point| point.at.into())
                .collect();
            let chosen: Vec<_> = points.sample(&mut rng, quota).collect();
            images.par_extend(chosen.into_par_iter().map(|&point| {
                let mut image = vec![0.0; shape.bins()];
                paper::describe(&neighborhoods, &shape, point, &mut image);
                image
            }));
        }
    }

    progress("fitting", 0.0);
    let rarest = images.iter().map(Vec::len).filter(|&count| count > 0).min();
    let (mut rows, mut classes) = (Vec::new(), Vec::new());
    for (class, mut images) in (0..).zip(images) {
        images.shuffle(&mut corpus.rng(1, class.into()));
        for image in images.into_iter().take(rarest.unwrap_or(0)) {
            rows.extend(image);
            classes.push(class);
        }
    }
    ensure!(!classes.is_empty(), "no point has the id of a class");
    let classifier = HashedLogistic::fit(
        &rows,
        shape.bins(),
        &classes,
        class_count,
        paper::BITS,
        paper::L2,
    );
    Ok(Paper { shape, classifier })
}
