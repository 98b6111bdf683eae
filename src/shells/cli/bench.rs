//! `spinlabel bench`.

use super::options::{BinOptions, Options, PacketOptions, Printing};
use super::progress::watch;
use crate::jobs::bench::bench;
use crate::jobs::source::Reading;
use crate::jobs::topics::Output;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A bag, a cloud file, a folder of them, or a KITTI sequence
    input: PathBuf,
    /// How many scans to time, going through the input as often as needed
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    scans: u32,
    /// Also time these of the node's outputs, such as labeled,objects,grid
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    outputs: Vec<Output>,
    /// A bag's topic of clouds or packets [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    cloud_topic: Option<String>,
    #[command(flatten)]
    bin: BinOptions,
    #[command(flatten)]
    packets: PacketOptions,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let (settings, scans) = (args.options.setup()?.settings, args.scans.into());
    let reading = Reading {
        cloud_topic: args.cloud_topic,
        pose_topic: None,
        bin_fields: args.bin.bin_fields,
        calibration: args.packets.calibration,
    };
    let timing = watch("Timing", |progress| {
        bench(
            &args.input,
            reading,
            settings,
            scans,
            &args.outputs,
            progress,
        )
    })?;
    args.printing.show(&timing, &timing)
}
