//! `spinlabel train`.

use super::options::BinOptions;
use super::{print, progress};
use crate::formats::class_file::read_classes;
use crate::formats::files::{self, CloudFile, Inputs};
use crate::formats::model_file::{is_model_file, load_model};
use crate::jobs::eval::eval;
use crate::jobs::setup::Setup;
use crate::jobs::source::Reading;
use crate::learning::train::{Corpus, Recipe, train};
use crate::method::classes::{Class, Classes};
use crate::method::model::Model;
use crate::method::workers::MAX_THREADS;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::sync::Arc;

/// The share of simulated scans when the classes are the standard ones.
const SIMULATED: f64 = 0.7;
/// They count as standard with this many of the standard names, and no others.
const MIN_STANDARD: usize = 7;

#[derive(clap::Args)]
pub struct Args {
    /// KITTI-style sequences, or PCD and PLY files (or folders of them) with a label field
    #[arg(value_name = "SEQUENCE", required_unless_present = "simulated")]
    sequences: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A YAML file of class names, colors and ids [default: the standard ten, with SemanticKITTI's ids]
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    /// Adapt this model instead of starting from nothing. --classes may add to its classes
    #[arg(long, visible_alias = "model", value_name = "NAME|FILE", conflicts_with_all = ["paper", "intensity"])]
    from: Option<String>,
    /// Use the paper's recipe and, without --classes, its four classes
    #[arg(long, conflicts_with_all = ["intensity", "simulated", "effort"])]
    paper: bool,
    /// Also learn from intensity. The model then refuses clouds without it
    #[arg(long)]
    intensity: bool,
    /// The share of simulated scans, 0 to 1 [default: 0.7; 0 with other class names or --intensity]
    #[arg(long, value_name = "SHARE")]
    simulated: Option<f64>,
    /// Score the model on these sequences, which it must not be trained on
    #[arg(long, num_args = 1.., value_name = "SEQUENCE")]
    validate: Vec<PathBuf>,
    /// Scales the number of training rows, and with it time and memory
    #[arg(long, default_value_t = 1.0)]
    effort: f32,
    /// The same inputs and seed give the same file
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Threads that describe scans [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    threads: Option<u16>,
    #[command(flatten)]
    bin: BinOptions,
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        (0.001..=3.0).contains(&args.effort),
        "--effort must be from 0.001 to 3"
    );
    ensure!(
        !args.sequences.is_empty() || args.simulated == Some(1.0),
        "give labeled sequences, or --simulated 1"
    );
    args.check_paths()?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(args.threads.unwrap_or(0).into());
    let model = threads.build()?.install(|| args.train())?;
    files::write_whole(&args.output, &model.to_bytes()?)?;
    print(format_args!(
        "wrote {}, trained on {}",
        args.output.display(),
        model.provenance
    ))?;
    if args.validate.is_empty() {
        return print(
            "To know how it does on places it never saw, hold sequences out with --validate.",
        );
    }
    let reading = Reading {
        bin_fields: args.bin.bin_fields,
        ..Reading::default()
    };
    let report = progress::watch("Scoring", |progress| {
        eval(
            &args.validate,
            &reading,
            &Setup::default(),
            Arc::new(model),
            &Default::default(),
            progress,
        )
    })?;
    print(format_args!("\nOn the held-out sequences:\n{report}"))
}

impl Args {
    /// Refuses, before any long work, what would fail or mislead after it.
    fn check_paths(&self) -> Result<()> {
        let scans = |sequences: &[PathBuf]| -> Result<Vec<PathBuf>> {
            Ok(sequences
                .iter()
                .map(|path| files::cloud_paths(path))
                .collect::<Result<Vec<_>>>()?
                .concat())
        };
        let (training, held_out) = (scans(&self.sequences)?, scans(&self.validate)?);
        for scan in &held_out {
            let cloud = CloudFile::read(scan, self.bin.bin_fields.as_ref())?.cloud;
            let has_labels = files::read_truth(scan, &cloud)?.is_some();
            ensure!(
                has_labels,
                "{} has no labels to validate against",
                scan.display()
            );
        }
        let trained_on = Inputs::new(&training);
        if let Some(shared) = held_out
            .iter()
            .find(|scan| trained_on.refuse(scan).is_err())
        {
            anyhow::bail!(
                "{} is given both to train and to validate on",
                shared.display()
            );
        }
        ensure!(
            !self.output.is_dir(),
            "{} is a folder; name the model file",
            self.output.display()
        );
        if !self.output.exists() {
            let try_writing = || {
                let (builder, folder) = files::staging(&self.output, 0o600)?;
                anyhow::Ok(builder.tempfile_in(folder)?)
            };
            try_writing().with_context(|| format!("cannot write {}", self.output.display()))?;
        }
        let others = self
            .classes
            .iter()
            .cloned()
            .chain(self.from.iter().map(PathBuf::from));
        files::refuse_overwrite(
            &self.output,
            training.into_iter().chain(held_out).chain(others),
        )?;
        let holds_data = (self.output.metadata()).is_ok_and(|old| old.is_file() && old.len() > 0);
        ensure!(
            !holds_data || is_model_file(&self.output),
            "{} exists and is not a model; choose another output",
            self.output.display()
        );
        files::refuse_read_only(&self.output)
    }

    fn train(&self) -> Result<Model> {
        let base = self.from.as_deref().map(load_model).transpose()?;
        let classes = match (&self.classes, &base) {
            (Some(path), Some(base)) => read_classes(path)?.completed_from(&base.classes)?,
            (Some(path), None) => read_classes(path)?,
            (None, Some(base)) => base.classes.clone(),
            (None, None) if self.paper => Classes::paper(),
            (None, None) => Classes::standard(),
        };
        let intensity = self.intensity || base.as_ref().is_some_and(Model::uses_intensity);
        if classes.ground_count() == 0 {
            tracing::warn!("no class says `ground: true`, so every point will be an obstacle");
        }
        let standard = Classes::standard();
        let known = |classes: &Classes| {
            let is_known =
                |(_, class): &(u8, &Class)| standard.label_of_name(&class.name).is_some();
            classes.iter().filter(is_known).count()
        };
        // The simulator would teach that a new kind of ground is the standard one.
        let taught = base.as_ref().map_or(&classes, |base| &base.classes);
        let is_standard = known(taught) == taught.count()
            && known(taught) >= MIN_STANDARD
            && classes.ground_count() == 1;
        let simulated = self
            .simulated
            .unwrap_or(if is_standard && !intensity && !self.paper {
                SIMULATED
            } else {
                0.0
            });
        let recipe = match base {
            Some(base) => Recipe::Adapt {
                base: base.into(),
                effort: self.effort,
            },
            None if self.paper => Recipe::Paper,
            None => Recipe::Cascade {
                effort: self.effort,
            },
        };

        let bar = progress::bar("", 1000);
        let progress = |stage: &str, done: f32| {
            if bar.message() != stage {
                bar.reset();
                bar.set_message(stage.to_owned());
            }
            bar.set_position((done * 1000.0) as u64);
        };
        let corpus = Corpus::open(
            &self.sequences,
            self.bin.bin_fields.clone(),
            classes,
            simulated,
            intensity,
            self.seed,
            &progress,
        )?;
        for (name, is_simulated) in corpus
            .absent_classes()
            .into_iter()
            .filter(|_| !self.sequences.is_empty())
        {
            let outcome = if is_simulated {
                "is learned from simulated scans alone"
            } else {
                "cannot be learned; check its ids"
            };
            bar.suspend(|| tracing::warn!("class `{name}` has no examples, so it {outcome}"));
        }
        train(&corpus, &recipe, &progress).context("cannot train")
    }
}
