//! `spinlabel render`.

use super::{options::Options, print};
use crate::{
    bag,
    engine::{Engine, Labeled, Settings},
    files,
    model::UNLABELED,
    render::{Labeling, scan_views},
};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A cloud file, a folder of them, a KITTI sequence or a bag
    input: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// Which scan of a folder, sequence or bag, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    scan: usize,
    /// A bag's PointCloud2 topic [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    cloud_topic: Option<String>,
    /// A bag's INS topic, or `none` [default: the only one]
    #[arg(long, value_name = "TOPIC")]
    pose_topic: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: Args) -> Result<()> {
    let output = args.output.display();
    let is_png = (args.output.extension()).is_some_and(|end| end.eq_ignore_ascii_case("png"));
    ensure!(is_png, "{output} must end in .png");
    let settings = args.options.settings()?;
    let inputs = args.options.files(&settings);
    files::refuse_overwrite(&args.output, inputs.iter().chain([&args.input]))?;
    let picture = match bag::is_bag(&args.input) {
        true => of_bag(&args, settings)?,
        false => of_file(&args, settings)?,
    };
    files::write_whole(&args.output, &picture)?;
    print(format_args!("Wrote {output}"))
}

fn of_bag(args: &Args, settings: Settings) -> Result<Vec<u8>> {
    let (clouds, poses) = (args.cloud_topic.as_deref(), args.pose_topic.as_deref());
    let draw = |labeled: Labeled| draw(&labeled, &args.input, None);
    bag::label_scan(&args.input, settings, clouds, poses, args.scan, draw)
}

fn of_file(args: &Args, settings: Settings) -> Result<Vec<u8>> {
    let paths = files::cloud_paths(&args.input)?;
    let path = paths.get(args.scan).with_context(|| {
        let (input, last) = (args.input.display(), paths.len().saturating_sub(1));
        format!("{input} has no scan {}; its last is {last}", args.scan)
    })?;
    let cloud = files::read_cloud(path)?;
    // Labels that come with a confidence are a model's, not the truth.
    let truth = match cloud.field("confidence") {
        Some(_) => None,
        None => files::read_truth(path, &cloud)?,
    };
    let mut engine = Engine::new(Settings {
        pose_topic: String::new(),
        ..settings
    })?;
    let labeled =
        (engine.label(&cloud)).with_context(|| format!("cannot label {}", path.display()))?;
    draw(&labeled, path, truth)
}

fn draw(labeled: &Labeled, source: &Path, true_ids: Option<Vec<u16>>) -> Result<Vec<u8>> {
    let classes = labeled.classes();
    let name = source.file_name().unwrap_or(source.as_os_str()).display();
    let title = format!("{name}, labeled by spinlabel");
    let mut labelings = vec![Labeling {
        title: &title,
        labels: &labeled.labels().label,
    }];
    let truth: Vec<u8> = (true_ids.iter().flatten())
        .map(|&id| classes.label_of_id(id))
        .collect();
    if truth.iter().any(|&label| label != UNLABELED) {
        labelings.insert(
            0,
            Labeling {
                title: "Truth",
                labels: &truth,
            },
        );
    } else if !truth.is_empty() {
        tracing::warn!("no truth is drawn: the model has no class for any id in {name}");
    }
    scan_views(labeled.level_scan(), classes, &labelings)
}
