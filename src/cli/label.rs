//! `spinlabel label`.

use super::{options::Options, print, progress};
use crate::{bag, files};
use anyhow::{Result, bail, ensure};
use signal_hook::{consts::TERM_SIGNALS, flag};
use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// A rosbag2 folder, an .mcap, .db3 or .bag file, a .pcd, .ply or .bin file, a folder of
    /// clouds, or a KITTI sequence
    input: PathBuf,
    /// For a bag, a new folder or an .mcap or .db3 file; for a cloud, a .pcd, .ply, .bin or
    /// .label file; for several, a folder
    #[arg(short, long)]
    output: PathBuf,
    /// Also use this many earlier scans, which needs poses [default: 0]
    #[arg(long, value_name = "N")]
    history: Option<usize>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten, next_help_heading = "Bags")]
    bag: bag::LabelOptions,
    #[command(flatten, next_help_heading = "Cloud files")]
    files: files::LabelOptions,
}

type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> Result<()>;

pub fn run(args: Args) -> Result<()> {
    let settings = args.options.settings_with_history(args.history)?;
    let (input, output) = (&args.input, &args.output);
    let (mut for_files, for_bags) = (args.files, &args.bag);
    for_files.replace = for_bags.write.replace;
    for_files.protected = args.options.files(&settings);
    files::refuse_overwrite(output, &for_files.protected)?;
    let is_from_bag = bag::is_bag(input);
    if is_from_bag && for_files.format.is_none() {
        let needs_format = for_files.encoding.is_some() || for_files.every.is_some();
        ensure!(
            !needs_format,
            "for a bag, --encoding and --every need --format"
        );
        let report = watch(|progress| bag::label(input, output, settings, for_bags, progress))?;
        (report.damage.iter().chain(&report.warnings)).for_each(|text| tracing::warn!("{text}"));
        return show(&report, args.json);
    }
    ensure!(
        for_bags.write.storage.is_none() && for_bags.labeled_topic.is_none(),
        "--storage and --labeled-topic are for writing a bag, and this writes files"
    );
    let report = watch(|progress| match is_from_bag {
        true => bag::export(input, output, settings, for_bags, &for_files, progress),
        false => files::label(input, output, settings, &for_files, progress),
    })?;
    if report.scans > 0 {
        show(&report, args.json)?;
    }
    match &report.failures[..] {
        [] => Ok(()),
        [only] => bail!("{only}"),
        all => bail!("{} scans were not labeled:\n{}", all.len(), all.join("\n")),
    }
}

fn show(report: &(impl serde::Serialize + std::fmt::Display), as_json: bool) -> Result<()> {
    match as_json {
        true => print(serde_json::to_string_pretty(report)?),
        false => print(report),
    }
}

/// Runs `work` under a progress bar. Ctrl-C lets it clean up, and a second one ends it at once.
fn watch<T>(work: impl FnOnce(Progress) -> Result<T>) -> Result<T> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let mut handlers = Vec::new();
    for &signal in TERM_SIGNALS {
        handlers.push(flag::register_conditional_default(
            signal,
            is_interrupted.clone(),
        )?);
        handlers.push(flag::register(signal, is_interrupted.clone())?);
    }
    // Once it is handled, a limit on file size is an error like a full disk.
    #[cfg(unix)]
    handlers.push(flag::register(
        signal_hook::consts::SIGXFSZ,
        Arc::default(),
    )?);
    let bar = progress::bar("Labeling", 1);
    let result = work(&mut |done, total| {
        ensure!(
            !is_interrupted.load(Ordering::Relaxed),
            "interrupted; nothing unfinished is left"
        );
        bar.set_length(total.max(1));
        bar.set_position(done);
        Ok(())
    });
    for handler in handlers {
        signal_hook::low_level::unregister(handler);
    }
    result
}
