//! Files as other projects' tools wrote them.

use crate::support::real_data;
use crate::{assert_says, bits, spinlabel};
use spinlabel::internals::formats::bag;
use spinlabel::internals::formats::files::read_cloud;

#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn clouds_keep_every_field() {
    let files = real_data("files");
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.pcd");
    for (name, points) in [
        ("acfr-vlp16-ascii/pose9_full.pcd", 24_289),
        ("nebula-vlp16/1673400472138016708.pcd", 14_831),
        ("nebula-vlp32-compressed/1713492677464078412.pcd", 26_216),
        ("small-gicp-pair/source.ply", 69_792),
        ("cloudini-32beam-cdr/dds_message.bin", 64_000),
    ] {
        spinlabel(&files, &["label", name, "-o", output.to_str().unwrap()]).unwrap();
        let (before, after) = (
            read_cloud(&files.join(name)).unwrap(),
            read_cloud(&output).unwrap(),
        );
        assert_eq!(
            (after.len(), after.fields.len()),
            (points, before.fields.len() + 3)
        );
        for field in &before.fields {
            assert!(
                bits(&before, &field.name) == bits(&after, &field.name),
                "{name} {field:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn bags_are_labeled_or_listed() {
    let files = real_data("files");
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out");
    let label = |name| spinlabel(&files, &["label", name, "-o", output.to_str().unwrap()]);
    for (name, messages, words) in [
        ("container-bagel-db3-zstd", 6, "/rosout"),
        ("container-bagel-mcap-zstd", 6, "/rosout"),
        ("container-no-metadata-db3", 3177, "/chatter"),
        ("container-split-mcap", 6074, "AAA"),
        ("container-v7-db3", 7, "/array_topic"),
        ("container-v8-mcap", 10, "/test_topic1"),
        ("imu-odom-husky-ros1", 16_806, "/imu/data"),
        ("novatel-imu-ros1", 1538, "/gps/imu"),
        ("novatel-utm-db3", 55, "/novatel/oem7/odom"),
    ] {
        assert_says(label(name), words);
        let (bag, mut times) = (bag::Bag::open(&files.join(name)).unwrap(), Vec::new());
        bag.read(|record| {
            times.push(record.times.log);
            Ok(())
        })
        .unwrap();
        assert_eq!(
            (times.len(), times.is_sorted(), bag.damage.len()),
            (messages, true, 0),
            "{name}"
        );
    }
    label("ouster-os1-64-ros1-mcap").unwrap();
    let sizes = crate::clouds(&output).into_iter().map(|cloud| cloud.len());
    assert_eq!(Vec::from_iter(sizes), [131_072; 2]);
    let output = folder.path().join("packets");
    let arguments = [
        "label",
        "nebula-vlp16-packets-db3",
        "-o",
        output.to_str().unwrap(),
    ];
    spinlabel(&files, &arguments).unwrap();
    assert_eq!(crate::clouds(&output).len(), 4);
}
