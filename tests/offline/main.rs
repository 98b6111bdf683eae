//! Cloud files and sequences, and what every reader makes of damaged input.
//! Bags are checked against independent readers and writers in `tests/bags`.

mod bins;
mod command;
mod damage;
mod formats;
mod map;
mod real;
mod replacing;
mod seeds;
mod sequence;
#[path = "../support/mod.rs"]
mod support;

use spinlabel::cloud::Cloud;
use spinlabel::internals::jobs::replay::Event;
use spinlabel::internals::jobs::source::{Frame, Source};
use spinlabel::simulate::{Drive, Lidar, Scene};
use std::path::Path;
use std::process::Command;

/// Runs `spinlabel` in a folder. Gives its output, or else what it said on failing.
fn spinlabel(folder: &Path, args: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spinlabel"));
    let output = command.current_dir(folder).args(args).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    match output.status.code() {
        Some(0) => Ok(out),
        Some(1) => Err(errors),
        _ => panic!("{args:?} ended with {}: {errors}", output.status),
    }
}

/// A simulated scan of a street, in the Velodyne driver's layout.
fn street(seed: u64) -> Cloud {
    let scene = Scene::generate_level(spinlabel::simulate::Place::Residential, seed);
    Lidar::vlp16()
        .scan(&scene, &Drive::parked(1.7), 0.0)
        .cloud()
}

#[track_caller]
fn assert_says<T>(result: Result<T, impl std::fmt::Display>, words: &str) {
    let Err(error) = result else {
        panic!("no error about {words:?}");
    };
    let message = format!("{error:#}");
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// Each value's bits, so that NaN equals NaN.
fn bits(cloud: &Cloud, field: &str) -> Vec<u64> {
    let values = cloud.column(field).unwrap().into_iter();
    values
        .map(|value| if value.is_nan() { 0 } else { value.to_bits() })
        .collect()
}

/// The clouds of a bag that has one cloud topic.
fn clouds(path: &Path) -> Vec<Cloud> {
    let source = Source::open(
        path,
        &Default::default(),
        &mut Default::default(),
        &mut |_, _| Ok(()),
    )
    .unwrap();
    let cloud = |event: anyhow::Result<Event<Frame>>| match event.unwrap() {
        Event::Scan(frame) => Some(frame.cloud.clone()),
        _ => None,
    };
    source.events(|_| true).filter_map(cloud).collect()
}
