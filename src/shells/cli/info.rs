//! `spinlabel info`.

use super::options::{Config, Printing};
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
    printing: Printing,
}

pub fn run(args: Args) -> Result<()> {
    let Description { text, json } = describe(&args.input, &args.config.setup([])?.settings)?;
    args.printing.show(text.trim_end(), json)
}
