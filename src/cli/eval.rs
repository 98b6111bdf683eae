//! `spinlabel eval`.

use super::{options::Options, print, progress};
use crate::{
    engine::Engine,
    evaluate::{Evaluation, Report},
    files::{refuse_overwrite, write_whole},
};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// KITTI-style sequences, or PCD and PLY files (or folders of them) with a label field
    #[arg(required = true, value_name = "SEQUENCE")]
    sequences: Vec<PathBuf>,
    /// Also write confusion.png and accuracy_by_range.png into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also use this many earlier scans of a sequence with poses
    #[arg(long, value_name = "N")]
    history: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let settings = args.options.settings_with_history(args.history)?;
    let pictures = args
        .output
        .map(|folder| ["confusion.png", "accuracy_by_range.png"].map(|name| folder.join(name)));
    for picture in pictures.iter().flatten() {
        refuse_overwrite(picture, args.options.files(&settings))?;
    }
    let report = score(Engine::new(settings)?, &args.sequences)?;
    if let Some([confusion, by_range]) = &pictures {
        write_whole(confusion, &report.confusion_png()?)?;
        write_whole(by_range, &report.range_png()?)?;
    }
    if args.json {
        print(serde_json::to_string_pretty(&report)?)
    } else {
        print(report)
    }
}

pub fn score(mut engine: Engine, sequences: &[PathBuf]) -> Result<Report> {
    let bar = progress::bar("scoring", 0);
    Evaluation::run(&mut engine, sequences, &|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    })
}
