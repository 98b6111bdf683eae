//! The study of Behley et al. (2010), repeated on SemanticKITTI scans.
//!
//! `cargo bench --bench study` prints the tables of docs/study.md and redraws its figures.

mod classifiers;
mod data;
mod partitions;

use anyhow::Result;
use classifiers::Method;
use data::{CLASSES, Data, Protocol, Rows};
use rustix::time::{ClockId, clock_gettime};
use spinlabel::internals::formats::files::write_whole;
use spinlabel::internals::jobs::pictures::{Axes, LineChart, Series};
use std::path::{Path, PathBuf};

const TRAINING_SIZES: [usize; 4] = [500, 2_000, 8_000, 32_000];
/// Over all folds of a protocol.
const TEST_SIZE: usize = 12_000;

/// One method at one training size, averaged over folds.
#[derive(Clone, Copy, Default)]
struct Outcome {
    /// In percent. Every class has the same share of the test points.
    accuracy: f64,
    training_seconds: f64,
    microseconds_per_point: f64,
}

/// By method, then by training size.
type Outcomes = [[Outcome; TRAINING_SIZES.len()]; Method::ALL.len()];

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()?;
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let save = |name: &str, picture: Vec<u8>| {
        write_whole(&project.join("docs/images").join(name), &picture)
    };
    save("study-partitions.png", partitions::figure()?)?;

    let folder = std::env::var_os("SPINLABEL_DATA").map_or("../shared/data".into(), PathBuf::from);
    let folder = folder.join("kitti");
    if !folder.is_dir() {
        println!(
            "Skipped figures 2 to 4: there is no {}. Set SPINLABEL_DATA.",
            folder.display()
        );
        return Ok(());
    }
    let data = Data::read(&folder)?;
    let shuffled = run(&data, Protocol::Shuffled)?;
    let unseen = run(&data, Protocol::UnseenPlaces)?;

    type Figure<'a> = (&'a str, &'a str, &'a str, &'a Outcomes, fn(&Outcome) -> f64);
    let figures: [Figure; 4] = [
        (
            "shuffled",
            "Accuracy in 10 shuffled folds",
            "percent",
            &shuffled,
            |o| o.accuracy,
        ),
        (
            "unseen",
            "Accuracy on unseen places",
            "percent",
            &unseen,
            |o| o.accuracy,
        ),
        ("training", "Time to train", "CPU seconds", &shuffled, |o| {
            o.training_seconds
        }),
        (
            "prediction",
            "Time to classify a point",
            "CPU microseconds",
            &shuffled,
            |o| o.microseconds_per_point,
        ),
    ];
    for (name, title, unit, outcomes, value) in figures {
        let series = Method::ALL
            .iter()
            .zip(outcomes)
            .map(|(method, row)| Series {
                name: method.to_string(),
                points: TRAINING_SIZES
                    .iter()
                    .map(|&size| size as f64)
                    .zip(row.iter().map(value))
                    .collect(),
            });
        let chart = LineChart {
            title,
            x_label: "training points",
            y_label: unit,
            axes: if unit == "percent" {
                Axes::LogX
            } else {
                Axes::LogLog
            },
            series: series.collect(),
        };
        print_table(&chart);
        save(&format!("study-{name}.png"), chart.png()?)?;
    }
    Ok(())
}

fn run(data: &Data, protocol: Protocol) -> Result<Outcomes> {
    let mut outcomes = Outcomes::default();
    let folds = protocol.folds();
    for fold in 0..folds {
        eprintln!("{protocol:?}: fold {} of {folds}", fold + 1);
        let most = TRAINING_SIZES[TRAINING_SIZES.len() - 1];
        let training = data.sample(most, |site| protocol.fold_of(site) != fold)?;
        let test = data.sample(TEST_SIZE / folds, |site| protocol.fold_of(site) == fold)?;
        for (method, row) in Method::ALL.iter().zip(&mut outcomes) {
            for (&size, sum) in TRAINING_SIZES.iter().zip(row) {
                let outcome = measure(*method, training.first(size), test.first(TEST_SIZE / folds));
                sum.accuracy += outcome.accuracy / folds as f64;
                sum.training_seconds += outcome.training_seconds / folds as f64;
                sum.microseconds_per_point += outcome.microseconds_per_point / folds as f64;
            }
        }
    }
    Ok(outcomes)
}

fn measure(method: Method, training: Rows, test: Rows) -> Outcome {
    let (classify, training_seconds) = cpu_seconds(|| method.fit(training, CLASSES));
    let is_right = |&(row, class): &(&[f32], u8)| classify(row) == class;
    let (right, seconds) = cpu_seconds(|| test.iter().filter(is_right).count());
    let points = test.classes.len() as f64;
    Outcome {
        accuracy: 100.0 * right as f64 / points,
        training_seconds,
        microseconds_per_point: 1e6 * seconds / points,
    }
}

/// Unlike wall time, this leaves out what other programs take.
fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = clock_gettime(ClockId::ProcessCPUTime);
    let result = work();
    let taken = clock_gettime(ClockId::ProcessCPUTime) - started;
    (result, taken.tv_sec as f64 + taken.tv_nsec as f64 / 1e9)
}

fn print_table(chart: &LineChart) {
    let sizes = TRAINING_SIZES.map(|size| size.to_string()).join(" | ");
    println!("\n| {}, {} | {sizes} |", chart.title, chart.y_label);
    println!("|---|{}", "--:|".repeat(TRAINING_SIZES.len()));
    for Series { name, points } in &chart.series {
        let cell =
            |&(_, value): &(f64, f64)| format!(" {value:.*} |", if value < 10.0 { 3 } else { 1 });
        println!("| {name} |{}", points.iter().map(cell).collect::<String>());
    }
}
