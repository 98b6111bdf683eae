//! `spinlabel eval`.

use super::options::{Options, Printing, ReadingOptions};
use super::progress::watch;
use crate::formats::class_file::read_classes;
use crate::formats::model_file::load_model;
use crate::jobs::eval::{self, eval};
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
    /// A YAML file that says what the true ids mean, as for `train` [default: the model's ids]
    #[arg(long, value_name = "FILE")]
    classes: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingOptions,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let (setup, reading) = (args.options.setup()?, args.reading.into());
    let model = load_model(&setup.settings.model)?.into();
    let options = eval::Options {
        classes: args.classes.as_deref().map(read_classes).transpose()?,
        pictures: args.output,
    };
    let report = watch("Scoring", |progress| {
        eval(&args.sequences, &reading, &setup, model, &options, progress)
    })?;
    args.printing.show(&report, &report)
}
