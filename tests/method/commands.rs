//! `train`, `eval` and `bench` as a user runs them.

use super::training::sequence;
use serde_json::Value;
use spinlabel::Classes;
use spinlabel::internals::learning::score::Confusion;
use spinlabel::simulate::POLE;
use std::path::Path;
use std::process::Command;

/// Whether it succeeded, and all that it printed.
fn run(folder: &Path, arguments: &str) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_spinlabel"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&run(folder, arguments).1).unwrap()
}

#[test]
fn a_trained_model_is_validated_scored_and_timed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    sequence(folder, 0..2, |label| if label == POLE { 0 } else { label });
    sequence(folder, 5..6, |label| label);
    let (is_ok, text) = run(
        folder,
        "train from_0 -o my.model --effort 0.002 --simulated 0 --validate from_5",
    );
    assert!(
        is_ok && text.contains("class `pole` has no examples") && text.contains("1 scans"),
        "{text}"
    );

    let report = json(folder, "eval from_5 --model my.model --json -o pictures");
    assert!(
        report["classes"][0]["iou"].as_f64().unwrap() > 70.0,
        "{report}"
    );
    let by_range = report["by_range"]
        .as_array()
        .unwrap()
        .iter()
        .map(|ring| ring["points"].as_u64().unwrap());
    assert_eq!(by_range.sum::<u64>(), report["points"].as_u64().unwrap());
    for picture in ["confusion", "accuracy_by_range"] {
        assert!(
            std::fs::read(folder.join(format!("pictures/{picture}.png")))
                .unwrap()
                .starts_with(b"\x89PNG")
        );
    }

    let timing = json(folder, "bench from_0 --model my.model --scans 3 --json");
    assert!(timing["scans"] == 3 && timing["p99_ms"].as_f64() >= timing["median_ms"].as_f64());
    assert_eq!(timing["stages"][0]["name"], "decode");
}

#[test]
fn mistakes_are_named_before_any_training() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    sequence(folder, 0..1, |label| label);
    std::fs::remove_dir_all(sequence(folder, 1..2, |label| label).join("labels")).unwrap();
    for (arguments, cause) in [
        (
            "train from_0 -o m --validate ./from_0/",
            "both to train and to validate",
        ),
        ("train from_0 -o from_0/labels/000000.label", "000000.label"),
        (
            "train from_1 -o from_0/labels/000000.label/m",
            "cannot write",
        ),
        ("train from_1 -o m", "has no labels"),
        ("train from_0 -o m --validate from_1", "has no labels"),
        (
            "train from_0 -o m --intensity --simulated 0.5",
            "no intensity",
        ),
        ("train from_0 -o m --from paper", "cannot be adapted"),
        ("train --simulated 0.5 -o m", "give labeled sequences"),
        ("eval from_1", "no true labels"),
    ] {
        let (is_ok, text) = run(folder, arguments);
        assert!(
            !is_ok && text.contains(cause) && !folder.join("m").exists(),
            "{arguments}: {text}"
        );
    }
}

#[test]
fn iou_counts_only_the_points_of_the_scored_classes() {
    let mut confusion = Confusion::new(&Classes::standard());
    confusion.add(&[1, 1, 1, 1, 2, 5, 0], &[1, 1, 5, 0, 1, 1, 1]);
    assert_eq!(
        [
            confusion.iou(1, 4),
            confusion.iou(1, 7),
            confusion.iou(3, 7)
        ],
        [Some(40.0), Some(100.0 / 3.0), None]
    );
    assert_eq!((confusion.miou(4), confusion.points()), (20.0, 6));
}
