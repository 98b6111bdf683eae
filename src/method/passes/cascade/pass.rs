//! What the two kinds of pass share: subjects, a row of blocks for each, and a classifier of rows.

use crate::method::classify::{Batch, GROUP, Rounded, Tables, Weights};
use crate::method::describe::blocks::{Kind, Subject};
use crate::method::describe::pyramid::Pyramid;
use crate::method::error::{Error, ErrorKind};
use crate::method::ids::Id;
use crate::method::workers::Workers;
use anyhow::{Result, ensure};
use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;
use std::sync::OnceLock;

/// A hash table of local models for each block that it reads.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Classifier<S> {
    pub blocks: Vec<String>,
    pub tables: Tables,
    /// Made when they are first used.
    #[serde(skip)]
    rounded: OnceLock<Tables<Rounded>>,
    subject: PhantomData<fn() -> S>,
}

// A copy may be trained on, so it rounds its tables anew.
impl<S: Subject> Clone for Classifier<S> {
    fn clone(&self) -> Self {
        Self::new(self.blocks.clone(), self.tables.clone())
    }
}

impl<S: Subject> Classifier<S> {
    pub fn new(blocks: Vec<String>, tables: Tables) -> Self {
        Self {
            blocks,
            tables,
            rounded: OnceLock::new(),
            subject: PhantomData,
        }
    }

    /// The blocks that it reads. It must have passed [`check`](Self::check).
    pub fn kinds(&self) -> Vec<&'static Kind<S>> {
        let kind = |name: &String| S::block(name).expect("the model was checked");
        self.blocks.iter().map(kind).collect()
    }

    pub fn check(&self, groups: usize) -> Result<()> {
        ensure!(
            self.tables.fit(self.blocks.len(), groups),
            "the classifier does not fit the descriptor and the classes"
        );
        if let Some(name) = self.blocks.iter().find(|name| S::block(name).is_none()) {
            let message = format!(
                "it reads the block {name:?}, which this spinlabel lacks; upgrade spinlabel"
            );
            return Err(Error::new(ErrorKind::NewerModel, message).into());
        }
        Ok(())
    }
}

/// The subjects of a pass, with all that is known of them. Labeling and training both get their
/// rows here.
pub struct Subjects<'a, S: Subject> {
    pub pyramid: &'a Pyramid,
    pub facts: &'a S::Facts,
    pub ids: &'a [Id<S>],
}

impl<S: Subject> Subjects<'_, S> {
    /// Gives the batch a row for each of `some`, which are at most [`Batch::ROWS`].
    pub fn describe(
        &self,
        workers: &Workers,
        kinds: &[&Kind<S>],
        some: &[Id<S>],
        batch: &mut Batch,
    ) {
        batch.rows = some.len();
        for (kind, blocks) in kinds.iter().zip(&mut batch.blocks) {
            (kind.fill)(
                workers,
                self.pyramid,
                self.facts,
                some,
                &mut blocks[..some.len()],
            );
        }
    }

    /// Gives each subject `groups` groups of probabilities.
    pub fn classify(
        &self,
        workers: &Workers,
        classifier: &Classifier<S>,
        groups: usize,
        verdicts: &mut Vec<[f32; GROUP]>,
    ) {
        const JOB: usize = 8 * Batch::ROWS;
        let kinds = classifier.kinds();
        let rounded = (workers.hurries).then(|| {
            classifier
                .rounded
                .get_or_init(|| classifier.tables.rounded())
        });
        verdicts.resize(self.ids.len() * groups, [0.0; GROUP]);
        let jobs = self.ids.chunks(JOB).zip(verdicts.chunks_mut(JOB * groups));
        workers.each(jobs, |(ids, verdicts)| {
            let mut batch = Batch::new(kinds.len());
            for (some, verdicts) in ids
                .chunks(Batch::ROWS)
                .zip(verdicts.chunks_mut(Batch::ROWS * groups))
            {
                self.describe(workers, &kinds, some, &mut batch);
                match rounded {
                    Some(tables) => predict(workers, tables, &mut batch, verdicts),
                    None => predict(workers, &classifier.tables, &mut batch, verdicts),
                }
            }
        });
    }
}

fn predict(
    workers: &Workers,
    tables: &Tables<impl Weights>,
    batch: &mut Batch,
    verdicts: &mut [[f32; GROUP]],
) {
    dispatch!(workers.level, simd => tables.predict(simd, batch, verdicts));
}
