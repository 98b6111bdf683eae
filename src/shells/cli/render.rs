//! `spinlabel render`.

use super::options::{Options, ReadingOptions};
use super::print;
use super::progress::watch;
use crate::jobs::render::render;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A cloud file or a map, a folder of them, a KITTI sequence or a bag
    input: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// Which scan of a folder, sequence or bag, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    scan: usize,
    #[command(flatten)]
    reading: ReadingOptions,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let (setup, reading) = (
        args.options.setup()?.protecting(args.reading.calibration()),
        args.reading.into(),
    );
    watch("Labeling", |progress| {
        render(
            &args.input,
            args.scan,
            &args.output,
            &reading,
            &setup,
            progress,
        )
    })?;
    print(format_args!("Wrote {}", args.output.display()))
}
