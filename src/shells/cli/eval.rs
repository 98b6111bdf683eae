//! `spinlabel eval`.

use super::options::{Options, Printing, TopicOptions};
use super::progress::watch;
use crate::formats::model_file::load_model;
use crate::jobs::eval::eval;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// KITTI-style sequences, or PCD and PLY files, folders of them or bags with a label field
    #[arg(required = true, value_name = "SEQUENCE")]
    sequences: Vec<PathBuf>,
    /// Also write confusion.png and accuracy_by_range.png into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    topics: TopicOptions,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let (setup, topics) = (args.options.setup()?, args.topics.into());
    let model = load_model(&setup.settings.model)?.into();
    let report = watch("Scoring", |progress| {
        eval(
            &args.sequences,
            &topics,
            &setup,
            model,
            args.output.as_deref(),
            progress,
        )
    })?;
    args.printing.show(&report, &report)
}
