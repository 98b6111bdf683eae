//! `spinlabel info`.

use super::options::{BinOptions, Config, Printing};
use crate::jobs::info::{Description, describe};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A bag, a cloud or .label file, a folder of clouds, a model file or a built-in model's name
    input: PathBuf,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    bin: BinOptions,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(args: Args) -> Result<()> {
    let (settings, columns) = (args.config.setup([])?.settings, args.bin.bin_fields);
    let Description { text, json } = describe(&args.input, &settings, columns.as_ref())?;
    args.printing.show(text.trim_end(), json)
}
