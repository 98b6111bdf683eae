//! `spinlabel label`.

use super::options::{Options, Printing, ReadingOptions, one_of};
use super::progress::watch;
use crate::formats::bag::{
    WriteOptions, is_bag, {self},
};
use crate::formats::files::{
    Format, {self},
};
use crate::jobs::label;
use crate::jobs::setup::Setup;
use crate::jobs::topics::Output;
use anyhow::{Result, bail, ensure};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A rosbag2 folder, an .mcap, .db3, .bag, .pcap or .pcapng file, a .pcd, .ply, .las, .laz or .bin file, a folder of
    /// clouds, or a KITTI sequence
    input: PathBuf,
    /// For a bag, a new folder or an .mcap or .db3 file; for a cloud, a .pcd, .ply, .las, .laz, .bin or
    /// .label file; for several, a folder
    #[arg(short, long)]
    output: PathBuf,
    /// Replace an existing bag, clouds taken from one, or clouds and labels that are not spinlabel's
    #[arg(long)]
    force: bool,
    /// Give each point its tracked object's id: in the field `instance`, or a .label file's upper bits
    #[arg(long)]
    objects: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    reading: ReadingOptions,

    /// Which of the node's outputs to write, as /spinlabel/NAME: labeled, ground, obstacles, objects,
    /// tracks, markers, grid, registered, autoware [default: labeled]
    #[arg(
        long,
        help_heading = "Bags",
        value_delimiter = ',',
        value_name = "NAME,..."
    )]
    outputs: Vec<Output>,
    /// The topic of the labeled clouds [default: /spinlabel/labeled]
    #[arg(long, help_heading = "Bags", value_name = "TOPIC")]
    labeled_topic: Option<String>,
    /// Leave the original messages out
    #[arg(long, help_heading = "Bags")]
    labeled_only: bool,
    /// How the new bag stores its messages. A Humble without the MCAP plugin needs sqlite3 [default: mcap]
    #[arg(long, help_heading = "Bags", value_parser = one_of(bag::Storage::ALL))]
    storage: Option<bag::Storage>,

    /// Write a folder of files in this format, also from a bag [default: the input's; label for .bin]
    #[arg(long, help_heading = "Cloud files", value_parser = one_of(Format::ALL.map(|it| (it.extension(), it))))]
    format: Option<Format>,
    /// How PCD and PLY files store their points; only PCD compresses [default: as the input does]
    #[arg(long, help_heading = "Cloud files", value_parser = one_of(files::Storage::ALL))]
    encoding: Option<files::Storage>,
    /// Write only every Nth scan
    #[arg(long, help_heading = "Cloud files", value_name = "N")]
    every: Option<NonZeroUsize>,
}

pub fn run(args: Args) -> Result<()> {
    let mut setup = args.options.setup()?.protecting(args.reading.calibration());
    setup.settings.instances |= args.objects;
    match is_bag(&args.input) && args.format.is_none() {
        true => to_bag(args, setup),
        false => to_files(args, setup),
    }
}

fn to_bag(args: Args, setup: Setup) -> Result<()> {
    ensure!(
        args.encoding.is_none() && args.every.is_none(),
        "for a bag, --encoding and --every need --format"
    );
    let options = label::bag::Options {
        reading: args.reading.into(),
        outputs: args.outputs,
        labeled_topic: args.labeled_topic,
        labeled_only: args.labeled_only,
        write: WriteOptions {
            storage: args.storage,
            replace: args.force,
        },
    };
    let report = watch("Labeling", |progress| {
        label::bag::label(&args.input, &args.output, &setup, &options, progress)
    })?;
    (report.damage.iter().chain(&report.warnings)).for_each(|text| tracing::warn!("{text}"));
    args.printing.show(&report, &report)
}

fn to_files(args: Args, setup: Setup) -> Result<()> {
    ensure!(
        args.storage.is_none() && args.labeled_topic.is_none() && args.outputs.is_empty(),
        "--outputs, --storage and --labeled-topic are for writing a bag, and this writes files"
    );
    let options = label::files::Options {
        reading: args.reading.into(),
        format: args.format,
        encoding: args.encoding,
        every: args.every,
        replace: args.force,
    };
    let report = watch("Labeling", |progress| {
        label::files::label(&args.input, &args.output, &setup, &options, progress)
    })?;
    if report.scans > 0 {
        args.printing.show(&report, &report)?;
    }
    match &report.failures[..] {
        [] => Ok(()),
        [only] => bail!("{only}"),
        all => bail!("{} scans were not labeled:\n{}", all.len(), all.join("\n")),
    }
}
