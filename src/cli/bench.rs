//! `spinlabel bench`.

use super::{options::Options, print, progress};
use crate::{bag, cloud::Cloud, engine::Engine, files, register::after};
use anyhow::{Result, ensure};
use serde::Serialize;
use std::{
    fmt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// The first clouds of the input, up to this many bytes, are held in memory and labeled in turn.
const MAX_BYTES: usize = 256 << 20;
/// Labeling stops early once this much time is spent.
const MAX_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// A bag, a cloud file, a folder of them, or a KITTI sequence
    input: PathBuf,
    /// How many scans to time, going round the input as often as needed
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    scans: u32,
    /// Also use this many earlier scans. Their poses are found by scan matching, which is timed too
    #[arg(long, value_name = "N")]
    history: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Timing {
    scans: usize,
    median_points: usize,
    threads: usize,
    instruction_set: &'static str,
    median_ms: f64,
    p99_ms: f64,
    stages: Vec<Stage>,
}

#[derive(Serialize)]
struct Stage {
    name: &'static str,
    median_ms: f64,
}

pub fn run(args: Args) -> Result<()> {
    let mut clouds = read(&args.input)?;
    let mut engine = Engine::new(args.options.settings_with_history(args.history)?)?;
    // The first scan sizes the buffers.
    engine.label(&clouds[0])?;
    let first_stamp = clouds[0].header.stamp;
    let (mut totals, mut stages) = (Vec::new(), Vec::<(&str, Vec<Duration>)>::new());
    let (began, bar) = (Instant::now(), progress::bar("timing", args.scans.into()));
    for scan in bar.wrap_iter(1..args.scans as usize + 1) {
        // Time moves on as the input goes round, or no scan would build on the one before.
        let index = scan % clouds.len();
        let cloud = &mut clouds[index];
        cloud.header.stamp = after(first_stamp, scan as f64 * engine.settings().scan_period);
        let start = Instant::now();
        engine.label(cloud)?;
        totals.push(start.elapsed());
        for &(name, time) in engine.stage_times() {
            match stages.iter_mut().find(|(known, _)| *known == name) {
                Some((_, times)) => times.push(time),
                None => stages.push((name, vec![time])),
            }
        }
        if began.elapsed() > MAX_TIME {
            break;
        }
    }
    drop(bar);
    let ms = |times: &mut [Duration], share| 1e3 * quantile(times, share).as_secs_f64();
    let timing = Timing {
        scans: totals.len(),
        median_points: quantile(&mut clouds.iter().map(Cloud::len).collect::<Vec<_>>(), 0.5),
        threads: engine.settings().threads,
        instruction_set: crate::simd::instruction_set().0,
        median_ms: ms(&mut totals, 0.5),
        p99_ms: ms(&mut totals, 0.99),
        stages: stages
            .into_iter()
            .map(|(name, mut times)| Stage {
                name,
                median_ms: ms(&mut times, 0.5),
            })
            .collect(),
    };
    if args.json {
        print(serde_json::to_string_pretty(&timing)?)
    } else {
        print(timing)
    }
}

fn read(input: &Path) -> Result<Vec<Cloud>> {
    let all: Box<dyn Iterator<Item = Result<Cloud>>> = match bag::is_bag(input) {
        true => Box::new(bag::clouds(input)?),
        false => Box::new(
            files::cloud_paths(input)?
                .into_iter()
                .map(|path| files::read_cloud(&path)),
        ),
    };
    let (mut clouds, mut bytes) = (Vec::new(), 0);
    for cloud in all {
        let cloud = cloud?;
        bytes += cloud.data.len();
        clouds.push(cloud);
        if bytes > MAX_BYTES {
            break;
        }
    }
    ensure!(!clouds.is_empty(), "{} holds no cloud", input.display());
    Ok(clouds)
}

fn quantile<T: Ord + Copy>(values: &mut [T], share: f64) -> T {
    *values
        .select_nth_unstable(((values.len() - 1) as f64 * share).round() as usize)
        .1
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            scans,
            median_points,
            threads,
            instruction_set,
            median_ms,
            p99_ms,
            stages,
        } = self;
        writeln!(
            f,
            "{scans} scans of about {median_points} points; threads: {threads}; {instruction_set}"
        )?;
        stages
            .iter()
            .try_for_each(|stage| writeln!(f, "  {:26}{:8.2} ms", stage.name, stage.median_ms))?;
        write!(f, "median {median_ms:.2} ms, p99 {p99_ms:.2} ms per scan")
    }
}
