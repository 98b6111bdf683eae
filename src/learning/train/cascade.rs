//! Fits a cascade pass by pass, each to the rows that the passes before it lead to.

use super::rows::{PARTIAL, Plan, Rows, Sampler};
use super::targets::objects;
use super::targets::voxels::{self, Outcomes};
use super::{Corpus, Progress, descent};
use crate::method::classify::Tables;
use crate::method::describe::blocks::{Kind, Subject, VOTES};
use crate::method::describe::context::open::Doubtful;
use crate::method::describe::objects::Candidate;
use crate::method::describe::pyramid::Medium;
use crate::method::describe::specks::Speck;
use crate::method::ids::Per;
use crate::method::passes::belief::Belief;
use crate::method::passes::cascade::pass::Classifier;
use crate::method::passes::cascade::specks::NOISE;
use crate::method::passes::cascade::{Cascade, OWN_LANES, Refinement, Tuning, Workspace};
use crate::method::passes::outputs::{OutputSet, Outputs};
use crate::method::scan::Scan;
use crate::method::segmenter::VOXEL_WIDTH;
use crate::method::stopwatch::Stopwatch;
use crate::method::workers::Workers;
use anyhow::{Result, ensure};

const TUNING: Tuning = Tuning {
    voxel_width: VOXEL_WIDTH,
    uses_intensity: false,
    reads_grain: true,
    drops_repeats: true,
    drops_buried: true,
    judges_by_footing: true,
    plain_ground: 0.045,
    doubt: 0.11,
    max_haste: 4.0,
    edge_steepness: 30.0,
    votes_as: OWN_LANES,
};
/// One for each fine pass. The first takes every doubtful voxel.
const DOUBTS: [f32; 2] = [0.0, 0.5];
/// A finished model spends its time otherwise than training did: less in the last fine pass, where
/// little changes, and more on crowded scans, whose far voxels would else be left to the coarse one.
const FINISHED_DOUBTS: [f32; 2] = [0.0, 1.0];
const FINISHED_HASTE: f32 = 2.5;

/// How much more a crowded subject is sampled. The coarse pass must be right about sparse cells
/// too, since no other may look at them.
const COARSE_CROWD_POWER: f32 = 0.3;
const FINE_CROWD_POWER: f32 = 0.6;

/// The stage whose generators shuffle rows. Those that draw scans are numbered by pass.
const FITTING: usize = 100;

/// Snow in the simulated scans: rare for most passes, and common for the one that looks for it.
const SNOWY: f32 = 0.03;
const SPECK_SNOWY: f32 = 0.4;
const SPECK_EFFORT: f32 = 0.15;
/// A scan has few candidates, so the object pass draws more scans.
const OBJECT_EFFORT: f32 = 1.4;

/// From nothing, or by small steps from `base`.
pub fn fit(
    corpus: &Corpus,
    base: Option<&Cascade>,
    effort: f32,
    progress: Progress,
) -> Result<Cascade> {
    let classes = corpus.classes();
    let fresh = Tuning {
        uses_intensity: corpus.has_intensity(),
        drops_buried: classes.noise().is_some(),
        ..TUNING
    };
    let outputs = base.map_or_else(|| Outputs::for_voxels(classes), |base| base.outputs.clone());
    let tuning = base.map_or(fresh, |base| base.tuning);
    let tallies = tuning.tallies(outputs.groups());
    let starts: Vec<_> = match base {
        Some(base) => (base.refinements.iter())
            .map(|it| {
                (
                    it.doubt,
                    Start::from(&it.classifier).with(&VOTES[..tallies]),
                )
            })
            .collect(),
        None => (DOUBTS.into_iter().zip([true, false]))
            .map(|(doubt, is_first)| (doubt, Start::blank(fine_blocks(tallies, is_first))))
            .collect(),
    };
    let specks = Start::last(base.map(|base| &base.specks), corpus.shows("noise"));
    let objects = Start::last(
        base.map(|base| &base.objects),
        corpus.shows("vehicle") && corpus.shows("person"),
    );
    let mut trainer = Trainer {
        corpus,
        tuning,
        outputs,
        effort,
        progress,
        done: 0,
        passes: 1 + starts.len() + usize::from(specks.is_some()) + usize::from(objects.is_some()),
    };

    let start = base.map_or(Start::blank(Medium::BLOCKS.into()), |base| {
        Start::from(&base.coarse)
    });
    let mut cascade = Cascade {
        tuning,
        outputs: trainer.outputs.clone(),
        coarse: trainer.coarse(&start)?,
        refinements: Vec::new(),
        specks: None,
        objects: None,
    };
    for (doubt, start) in starts {
        let classifier = trainer.fine(&cascade, doubt, &start)?;
        cascade.refinements.push(Refinement { doubt, classifier });
    }
    cascade.specks = specks
        .map(|start| trainer.specks(&start))
        .transpose()?
        .flatten();
    cascade.objects = objects
        .map(|start| trainer.objects(&cascade, &start))
        .transpose()?
        .flatten();
    if base.is_none() {
        cascade.tuning.max_haste = FINISHED_HASTE;
        (cascade.refinements.iter_mut().zip(FINISHED_DOUBTS))
            .for_each(|(it, doubt)| it.doubt = doubt);
    }
    Ok(cascade)
}

/// Every block but the votes for outputs that the model lacks. Later passes know the footing by the
/// votes of the first.
fn fine_blocks(tallies: usize, is_first: bool) -> Vec<&'static Kind<Doubtful>> {
    let is_needed = |kind: &&Kind<_>| {
        VOTES[tallies..]
            .iter()
            .all(|unused| unused.name != kind.name)
            && (is_first || kind.name != "footing")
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

    /// For a pass that a model may lack. An adapted model has the passes of its base.
    fn last(base: Option<&'a Option<Classifier<S>>>, can_be_learned: bool) -> Option<Self> {
        match base {
            Some(base) => base.as_ref().map(Self::from),
            None => can_be_learned.then(|| Self::blank(S::BLOCKS.into())),
        }
    }

    fn classifier(&self, tables: Tables) -> Classifier<S> {
        Classifier::new(
            self.kinds.iter().map(|kind| kind.name.into()).collect(),
            tables,
        )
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
    tuning: Tuning,
    outputs: Outputs,
    effort: f32,
    progress: Progress<'a>,
    done: usize,
    passes: usize,
}

impl Trainer<'_> {
    fn coarse(&mut self, start: &Start<Medium>) -> Result<Classifier<Medium>> {
        let outcomes = Outcomes::of_voxels(self.corpus.classes(), &self.outputs);
        let rows = self.collect(start, self.voxel_plan(), 1.0, |_, workspace, _, sampler| {
            let Workspace {
                pyramid, coarse, ..
            } = workspace;
            coarse.describe(&Workers::default(), pyramid);
            let (subjects, of_voxels) =
                (coarse.subjects(pyramid), coarse.subject_of_voxels(pyramid));
            voxels::sample(
                sampler,
                &subjects,
                &of_voxels,
                &outcomes,
                COARSE_CROWD_POWER,
            )
        })?;
        ensure!(rows.len() > 0, "no point has the id of a class");
        Ok(self.fit(
            start,
            &rows,
            voxels::excluded(self.corpus.classes(), &self.outputs),
        ))
    }

    fn fine(
        &mut self,
        cascade: &Cascade,
        doubt: f32,
        start: &Start<Doubtful>,
    ) -> Result<Classifier<Doubtful>> {
        let (classes, workers) = (self.corpus.classes(), &Workers::default());
        let outcomes = Outcomes::of_voxels(classes, &self.outputs);
        let rows = self.collect(
            start,
            self.voxel_plan(),
            1.0,
            |_, workspace, belief, sampler| {
                cascade.weigh_voxels(
                    workers,
                    classes,
                    workspace,
                    belief,
                    &mut Stopwatch::default(),
                );
                let Workspace { pyramid, fine, .. } = workspace;
                fine.choose(workers, pyramid, &cascade.tuning, doubt, belief);
                let (subjects, of_voxels) =
                    (fine.subjects(pyramid), fine.subject_of_voxels(pyramid));
                voxels::sample(sampler, &subjects, &of_voxels, &outcomes, FINE_CROWD_POWER)
            },
        )?;
        Ok(self.fit(start, &rows, voxels::excluded(classes, &self.outputs)))
    }

    fn specks(&mut self, start: &Start<Speck>) -> Result<Option<Classifier<Speck>>> {
        let (outcomes, workers) = (
            Outcomes::of_specks(self.corpus.classes()),
            &Workers::default(),
        );
        let plan = Plan {
            outputs: 2,
            snowy: SPECK_SNOWY,
        };
        let rows = self.collect(start, plan, SPECK_EFFORT, |_, workspace, _, mut sampler| {
            let Workspace {
                pyramid,
                coarse,
                specks,
                ..
            } = workspace;
            coarse.describe(workers, pyramid);
            specks.specks.find(workers, pyramid, &coarse.shapes.medium);
            let mut of_voxels: Per<_, _> = pyramid.medium_of.iter().map(|_| None).collect();
            (specks.specks.voxels.iter().zip(0..))
                .for_each(|(&voxel, speck)| of_voxels[voxel] = Some(speck));
            sampler.quota = sampler.quota.min(specks.specks.voxels.len()).max(1);
            voxels::sample(
                sampler,
                &specks.subjects(pyramid),
                &of_voxels,
                &outcomes,
                FINE_CROWD_POWER,
            )
        })?;
        Ok(self.fit_if_shown(start, &rows, NOISE))
    }

    fn objects(
        &mut self,
        cascade: &Cascade,
        start: &Start<Candidate>,
    ) -> Result<Option<Classifier<Candidate>>> {
        let (classes, workers) = (self.corpus.classes(), &Workers::default());
        let plan = Plan {
            outputs: objects::OUTPUTS,
            snowy: SNOWY,
        };
        let rows = self.collect(
            start,
            plan,
            OBJECT_EFFORT,
            |scan, workspace, belief, sampler| {
                cascade.classify(
                    workers,
                    classes,
                    scan,
                    workspace,
                    belief,
                    &mut Stopwatch::default(),
                );
                let Workspace {
                    pyramid,
                    fine,
                    objects,
                    ..
                } = workspace;
                objects.propose(workers, classes, scan, pyramid, &fine.context, belief);
                objects::sample(sampler, &objects.subjects(pyramid), &fine.context, classes)
            },
        )?;
        Ok(self.fit_if_shown(start, &rows, 0))
    }

    fn voxel_plan(&self) -> Plan {
        Plan {
            outputs: self.outputs.count(),
            snowy: SNOWY,
        }
    }

    /// `sample` gets each scan with its pyramid built.
    fn collect<S: Subject>(
        &self,
        start: &Start<S>,
        plan: Plan,
        share: f32,
        sample: impl Fn(&Scan, &mut Workspace, &mut Belief, Sampler<S>) -> Rows + Sync,
    ) -> Result<Rows> {
        let (progress, tuning) = (&|done| self.report("describing", done), self.tuning);
        Rows::collect(
            self.corpus,
            self.done,
            share * self.effort,
            &start.kinds,
            plan,
            progress,
            |scan, workspace, belief, sampler| {
                tuning.voxelize(&Workers::default(), scan, &mut workspace.pyramid);
                tuning.stack(&Workers::default(), &mut workspace.pyramid);
                sample(scan, workspace, belief, sampler)
            },
        )
    }

    /// Rows that never show an output, as those of files without instances, would unteach it.
    fn fit_if_shown<S: Subject>(
        &mut self,
        start: &Start<S>,
        rows: &Rows,
        output: usize,
    ) -> Option<Classifier<S>> {
        if (0..rows.len()).any(|row| rows.target(row)[output] > 0.5) {
            return Some(self.fit(start, rows, Default::default()));
        }
        self.done += 1;
        start.tables.map(|tables| start.classifier(tables.clone()))
    }

    fn fit<S: Subject>(
        &mut self,
        start: &Start<S>,
        rows: &Rows,
        excluded: [OutputSet; PARTIAL],
    ) -> Classifier<S> {
        let rng = &mut self.corpus.rng(FITTING, self.done);
        let tables = descent::fit(rows, start.tables, excluded, rng, &|done| {
            self.report("fitting", done)
        });
        self.done += 1;
        start.classifier(tables)
    }

    fn report(&self, stage: &str, share: f32) {
        (self.progress)(
            &format!("pass {} of {}: {stage}", self.done + 1, self.passes),
            share,
        )
    }
}
