//! `spinlabel demo`.

use super::options::Options;
use super::print;
use super::progress::watch;
use crate::jobs::demo::demo;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the pictures and the bag
    #[arg(short, long, value_name = "DIR", default_value = "demo")]
    output: PathBuf,
    /// Which street to drive along
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let settings = args.options.setup()?.settings;
    print(watch("Driving", |progress| {
        demo(&args.output, args.seed, settings, progress)
    })?)
}
