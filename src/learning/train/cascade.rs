//! Fits a cascade pass by pass, each to the rows that the passes before it lead to.

use super::rows::{Rows, Sampler};
use super::{Corpus, Progress, descent};
use crate::method::classify::Tables;
use crate::method::describe::blocks::{Kind, Subject, VOTES};
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::pyramid::Medium;
use crate::method::passes::belief::Belief;
use crate::method::passes::cascade::pass::Classifier;
use crate::method::passes::cascade::{Cascade, OWN_LANES, Refinement, Tuning, Workspace, groups};
use crate::method::scan::Scan;
use crate::method::simd::Workers;
use crate::method::stopwatch::Stopwatch;
use anyhow::{Result, ensure};

const TUNING: Tuning = Tuning {
    voxel_width: 0.35,
    uses_intensity: false,
    plain_ground: 0.07,
    doubt: 0.1,
    edge_steepness: 30.0,
    votes_as: OWN_LANES,
};
/// One for each fine pass. The first takes every doubtful voxel.
const DOUBTS: [f32; 2] = [0.0, 0.3];

/// How much more a crowded subject is sampled. The coarse pass must be right about sparse cells
/// too, since no other may look at them.
const COARSE_CROWD_POWER: f32 = 0.3;
const FINE_CROWD_POWER: f32 = 0.6;

/// The stage whose generators shuffle rows. Those that draw scans are numbered by pass.
const FITTING: usize = 100;

/// From nothing, or by small steps from `base`.
pub fn fit(
    corpus: &Corpus,
    base: Option<&Cascade>,
    effort: f32,
    progress: Progress,
) -> Result<Cascade> {
    let fresh = Tuning {
        uses_intensity: corpus.has_intensity(),
        ..TUNING
    };
    let (tuning, classes) = (base.map_or(fresh, |base| base.tuning), corpus.classes());
    let tallies = tuning.tallies(groups(classes));
    let starts: Vec<_> = match base {
        Some(base) => (base.refinements.iter())
            .map(|it| {
                (
                    it.doubt,
                    Start::from(&it.classifier).with(&VOTES[..tallies]),
                )
            })
            .collect(),
        None => DOUBTS
            .map(|doubt| (doubt, Start::blank(fine_blocks(tallies))))
            .into(),
    };
    let mut trainer = Trainer {
        corpus,
        effort,
        progress,
        done: 0,
        passes: 1 + starts.len(),
    };
    let workers = &Workers::default();

    let start = base.map_or(Start::blank(Medium::BLOCKS.into()), |base| {
        Start::from(&base.coarse)
    });
    let rows = trainer.collect(&start, COARSE_CROWD_POWER, |scan, workspace, _, sampler| {
        let Workspace {
            pyramid, coarse, ..
        } = workspace;
        pyramid.build(workers, scan, tuning.voxel_width, tuning.uses_intensity);
        coarse.describe(workers, pyramid);
        sampler.sample(
            &coarse.subjects(pyramid),
            &coarse.subject_of_voxels(pyramid),
        )
    })?;
    ensure!(rows.len() > 0, "no point has the id of a class");
    let coarse = trainer.fit(&start, rows);

    let mut cascade = Cascade {
        tuning,
        coarse,
        refinements: Vec::new(),
    };
    for (doubt, start) in starts {
        let rows = trainer.collect(
            &start,
            FINE_CROWD_POWER,
            |scan, workspace, belief, sampler| {
                (workspace.pyramid).build(workers, scan, tuning.voxel_width, tuning.uses_intensity);
                cascade.classify(
                    workers,
                    classes,
                    workspace,
                    belief,
                    &mut Stopwatch::default(),
                );
                let Workspace { pyramid, fine, .. } = workspace;
                fine.choose(workers, pyramid, &tuning, doubt, belief);
                sampler.sample(&fine.subjects(pyramid), &fine.subject_of_voxels(pyramid))
            },
        )?;
        let classifier = trainer.fit(&start, rows);
        cascade.refinements.push(Refinement { doubt, classifier });
    }
    Ok(cascade)
}

/// Every block but the votes for outputs that the model lacks.
fn fine_blocks(tallies: usize) -> Vec<&'static Kind<Doubtful>> {
    let is_needed = |kind: &&Kind<_>| {
        VOTES[tallies..]
            .iter()
            .all(|unused| unused.name != kind.name)
    };
    Doubtful::BLOCKS.iter().copied().filter(is_needed).collect()
}

/// The blocks that a pass reads, and the weights that it starts from.
struct Start<'a, S: Subject> {
    kinds: Vec<&'static Kind<S>>,
    tables: Option<&'a Tables>,
}

impl<'a, S: Subject> Start<'a, S> {
    fn blank(kinds: Vec<&'static Kind<S>>) -> Self {
        Self {
            kinds,
            tables: None,
        }
    }

    fn from(base: &'a Classifier<S>) -> Self {
        Self {
            kinds: base.kinds(),
            tables: Some(&base.tables),
        }
    }

    /// Also reads those of these blocks that it does not yet.
    fn with(mut self, more: &'static [Kind<S>]) -> Self {
        for kind in more {
            if self.kinds.iter().all(|known| known.name != kind.name) {
                self.kinds.push(kind);
            }
        }
        self
    }
}

struct Trainer<'a> {
    corpus: &'a Corpus,
    effort: f32,
    progress: Progress<'a>,
    done: usize,
    passes: usize,
}

impl Trainer<'_> {
    fn collect<S: Subject>(
        &self,
        start: &Start<S>,
        crowd_power: f32,
        sample: impl Fn(&Scan, &mut Workspace, &mut Belief, Sampler<S>) -> Rows + Sync,
    ) -> Result<Rows> {
        let progress = &|done| self.report("describing", done);
        Rows::collect(
            self.corpus,
            self.done,
            self.effort,
            &start.kinds,
            crowd_power,
            progress,
            sample,
        )
    }

    fn fit<S: Subject>(&mut self, start: &Start<S>, rows: Rows) -> Classifier<S> {
        let (ground, rng) = (
            self.corpus.classes().ground(),
            &mut self.corpus.rng(FITTING, self.done),
        );
        let tables = descent::fit(&rows, start.tables, ground, rng, &|done| {
            self.report("fitting", done)
        });
        self.done += 1;
        Classifier::new(
            start.kinds.iter().map(|kind| kind.name.into()).collect(),
            tables,
        )
    }

    fn report(&self, stage: &str, share: f32) {
        (self.progress)(
            &format!("pass {} of {}: {stage}", self.done + 1, self.passes),
            share,
        )
    }
}
