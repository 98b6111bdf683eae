//! `spinlabel map`.

use super::options::{Options, Printing, ReadingOptions};
use super::progress::watch;
use crate::jobs::map::{self, DEFAULT_VOXEL};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A bag, a capture, a KITTI sequence or a folder of clouds
    input: PathBuf,
    /// A .pcd, .ply, .las, .laz or .bin file
    #[arg(short, long, value_name = "MAP")]
    output: PathBuf,
    /// Keep one point in each cube of this many meters
    #[arg(long, value_name = "METERS", default_value_t = DEFAULT_VOXEL)]
    voxel: f64,
    /// The lidar's poses in TUM's or KITTI's format [default: the INS, tf, poses.txt, or else scan matching]
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// Also write the lidar's poses, in TUM's format
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,
    /// Keep the points of what moved
    #[arg(long)]
    keep_moving: bool,
    /// Replace a file that is not spinlabel's
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    reading: ReadingOptions,
}

pub fn run(args: Args) -> Result<()> {
    let setup = args.options.setup()?.protecting(args.reading.calibration());
    let options = map::Options {
        reading: args.reading.into(),
        poses: args.poses,
        trajectory: args.trajectory,
        voxel: args.voxel,
        keeps_moving: args.keep_moving,
        replace: args.force,
    };
    let report = watch("Mapping", |progress| {
        map::map(&args.input, &args.output, &setup, &options, progress)
    })?;
    (report.warnings.iter()).for_each(|text| tracing::warn!("{text}"));
    args.printing.show(&report, &report)
}
