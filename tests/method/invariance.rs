//! What must not change a label.

use super::{fixed_scan, label, segmenter, street};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use spinlabel::UNLABELED;
use spinlabel::cloud::Scan;
use spinlabel::engine::Labels;
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::learning::score::Confusion;
use spinlabel::internals::method::history::History;
use spinlabel::internals::method::segmenter::Segmenter;
use spinlabel::internals::method::simd::instruction_sets;
use spinlabel::simulate::{GROUND, Lidar};
use std::sync::Arc;

fn assert_same(a: &Labels, b: &Labels, what: &str) {
    assert!(a.label == b.label && a.confidence == b.confidence, "{what}");
}

#[test]
fn threads_and_instruction_sets() {
    let scan = street(Lidar::hdl32e(), 1).scan;
    for name in ["default", "paper"] {
        let expected = label(&mut segmenter(name), &scan);
        for (threads, (set, level)) in (2..).zip(instruction_sets()) {
            let mut other = Segmenter::new(Arc::new(load_model(name).unwrap()), threads).unwrap();
            other.workers.level = level;
            assert_same(
                &label(&mut other, &scan),
                &expected,
                &format!("{name}, {threads} threads, {set}"),
            );
        }
    }
}

#[test]
fn the_same_and_repeats_where_cells_grow_with_range() {
    let scan = street(Lidar::pandar64(), 1).scan;
    let mut first = segmenter("default");
    let expected = label(&mut first, &scan);
    assert!(first.pyramid(&scan).0.lens.stretch > 1.0);
    for (threads, (set, level)) in (2..).zip(instruction_sets()) {
        let mut other = Segmenter::new(first.model().clone(), threads).unwrap();
        other.workers.level = level;
        assert_same(&label(&mut other, &scan), &expected, set);
    }
    let twice = scan.points().flat_map(|point| [point; 2]).collect();
    let labels = label(&mut first, &twice).label;
    assert!(labels.iter().step_by(2).eq(&expected.label));
}

#[test]
fn earlier_scans_and_their_buffers() {
    let scans = [
        street(Lidar::hdl64e(), 2).scan,
        Scan::default(),
        street(Lidar::vlp16(), 3).scan,
    ];
    for name in ["default", "paper"] {
        let (mut reused, mut labels) = (segmenter(name), Labels::default());
        for scan in scans.iter().chain(&scans[..1]) {
            reused
                .label(scan, &mut labels, &mut Default::default())
                .unwrap();
            assert_same(&labels, &label(&mut segmenter(name), scan), name);
        }
    }
}

#[test]
fn the_order_of_points_and_misses_among_them() {
    let scan = street(Lidar::hdl32e(), 4).scan;
    let expected = label(&mut segmenter("default"), &scan);
    let mut order: Vec<Option<usize>> = (0..scan.len()).map(Some).chain([None; 999]).collect();
    order.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(0));
    let mut misses = [
        [f32::NAN; 3],
        [1e30, 0.0, 0.0],
        [0.0, 0.0, f32::NEG_INFINITY],
    ]
    .into_iter()
    .cycle();
    let shuffled = order
        .iter()
        .map(|index| index.map_or_else(|| misses.next().unwrap(), |index| scan.point(index)));
    let labels = label(&mut segmenter("default"), &shuffled.collect());
    for (at, index) in order.into_iter().enumerate() {
        let wanted = index.map_or((UNLABELED, 0.0), |index| {
            (expected.label[index], expected.confidence[index])
        });
        assert_eq!((labels.label[at], labels.confidence[at]), wanted);
    }
}

#[test]
fn any_cloud_gets_a_label_and_a_probability_for_each_point() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(5);
    for name in ["default", "paper"] {
        let mut segmenter = segmenter(name);
        for _ in 0..150 {
            let extent =
                [(); 3].map(|()| [0.0, 0.01, 1.0, 30.0, 450.0, 1e38][rng.random_range(0..6)]);
            let count = [0, 1, 2, 15, 16, 17, 300][rng.random_range(0..7)];
            let scan: Scan = (0..count)
                .map(|_| extent.map(|e: f32| e * rng.random_range(-1.0..1.0)))
                .collect();
            let labels = label(&mut segmenter, &scan);
            assert_eq!(
                (labels.label.len(), labels.confidence.len()),
                (count, count)
            );
            for (index, point) in scan.points().enumerate() {
                assert!(
                    labels.label[index] != UNLABELED || point.iter().any(|c| c.abs() > 85.0),
                    "{point:?}"
                );
                assert!(
                    (0.0..=1.0001).contains(&labels.confidence[index])
                        && (0.0..=1.0).contains(&labels.entropy(index))
                );
            }
        }
    }
}

#[test]
fn history_never_moves_the_line_between_ground_and_obstacle() {
    let (mut segmenter, mut history) = (segmenter("default"), History::new(3));
    let mut changed = 0;
    // Different streets at one pose are the worst case: everything has moved.
    for seed in 0..3 {
        let scan = street(Lidar::vlp16(), seed).scan;
        let alone = label(&mut segmenter, &scan);
        let mut refined = alone.clone();
        history.refine(
            &segmenter.model().classes,
            &scan,
            &nalgebra::Isometry3::identity(),
            &mut refined,
        );
        assert!(
            alone
                .label
                .iter()
                .zip(&refined.label)
                .all(|(a, b)| (*a == GROUND) == (*b == GROUND))
        );
        changed += alone
            .label
            .iter()
            .zip(&refined.label)
            .filter(|(a, b)| a != b)
            .count();
    }
    assert!(changed > 0);
}

#[test]
fn each_built_in_model_labels_simulated_streets() {
    for (name, least) in [("default", 75.0), ("open", 75.0), ("paper", 30.0)] {
        let mut segmenter = segmenter(name);
        let mut confusion = Confusion::new(&spinlabel::Classes::standard());
        for seen in (10..16).map(|seed| street(Lidar::hdl64e(), seed)) {
            confusion.add(&seen.labels, &label(&mut segmenter, &seen.scan).label);
        }
        assert!(confusion.miou(4) > least, "{name}: {}", confusion.miou(4));
    }
}

#[test]
fn the_shortcuts_of_the_passes() {
    let (mut hurried, mut exact) = (segmenter("open"), segmenter("open"));
    exact.workers.hurries = false;
    for (seed, lidar) in [(1, Lidar::hdl64e()), (2, Lidar::vlp16())] {
        let scan = street(lidar, seed).scan;
        let [fast, slow] = [&mut hurried, &mut exact].map(|it| label(it, &scan));
        assert!(fast.confidence != slow.confidence);
        let pairs = fast.label.iter().zip(&slow.label);
        let changed = pairs.filter(|(fast, slow)| fast != slow).count();
        assert!(changed * 50 < scan.len(), "{changed} of {}", scan.len());
    }
}

/// The checksum changes only when the model or the method does.
#[test]
fn the_processor() {
    let labels = label(&mut segmenter("open"), &fixed_scan());
    let confidences: &[u8] = bytemuck::cast_slice(&labels.confidence);
    assert_eq!(
        crc32fast::hash(&[&labels.label, confidences].concat()),
        3328808675
    );
}
