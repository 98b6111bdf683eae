//! `spinlabel label` and `spinlabel info` on cloud files.

use crate::{assert_says, bits, spinlabel, street};
use spinlabel::Classes;
use spinlabel::cloud::Cloud;
use spinlabel::cloud::Datatype::*;
use spinlabel::internals::formats::files::kitti::read_labels;
use spinlabel::internals::formats::files::{read_cloud, read_truth, write_cloud};
use spinlabel::internals::formats::model_file::load_model;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

#[test]
fn every_output_has_the_same_labels() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, input) = (temporary.path(), street(1));
    write_cloud(&folder.join("in.pcd"), &input).unwrap();
    let label =
        |args: &[&str]| spinlabel(folder, &[&["label", "in.pcd", "-o"], args].concat()).unwrap();
    assert!(label(&["ids.label"]).contains("ground"));
    let (ids, classes) = (
        read_labels(&folder.join("ids.label")).unwrap(),
        Classes::standard(),
    );
    assert!(ids.contains(&40) && ids.iter().any(|&id| id > 40));
    let labels: Vec<f64> = ids
        .iter()
        .map(|&id| classes.label_of_id(id).into())
        .collect();
    for (name, encoding) in [
        ("a.pcd", "ascii"),
        ("b.pcd", "compressed"),
        ("c.ply", "binary"),
    ] {
        label(&[name, "--encoding", encoding]);
        let output = read_cloud(&folder.join(name)).unwrap();
        assert!(output.column("label").unwrap() == labels, "{name}");
        for field in &input.fields {
            assert!(
                bits(&output, &field.name) == bits(&input, &field.name),
                "{field:?}"
            );
        }
    }
    label(&["d.bin"]);
    let bin = read_cloud(&folder.join("d.bin")).unwrap();
    assert!(bits(&bin, "z") == bits(&input, "z"));
    assert!(read_truth(&folder.join("d.bin"), &bin).unwrap() == Some(ids));

    fs::write(folder.join("ordinary"), "").unwrap();
    let mode = |name| folder.join(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode("a.pcd"), mode("ordinary"));
    assert!(
        spinlabel(folder, &["info", "b.pcd"])
            .unwrap()
            .contains("compressed .pcd")
    );
    assert!(
        spinlabel(folder, &["info", "ids.label"])
            .unwrap()
            .contains(" 40 ")
    );
    assert!(
        spinlabel(folder, &["info", "default", "--json"])
            .unwrap()
            .contains("vegetation")
    );
}

#[test]
fn survey_coordinates_and_own_labels_are_kept() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, near) = (temporary.path(), street(2));
    let [x, y, z] = ["x", "y", "z"].map(|name| near.column(name).unwrap());
    let rows = (0..x.len()).filter(|&i| x[i].is_finite());
    let rows: Vec<_> = rows
        .map(|i| [x[i] + 707_661.1, y[i] + 5_670_746.2, z[i] + 1077.3, 9.0])
        .collect();
    let data = rows
        .as_flattened()
        .iter()
        .flat_map(|value| value.to_le_bytes());
    let far = Cloud::packed(
        &["x", "y", "z", "label"].map(|name| (name, F64)),
        data.collect(),
    );
    write_cloud(&folder.join("in.ply"), &far).unwrap();
    spinlabel(
        folder,
        &["label", "in.ply", "-o", "out.pcd", "--encoding", "ascii"],
    )
    .unwrap();
    let output = read_cloud(&folder.join("out.pcd")).unwrap();
    assert!(bits(&output, "y") == bits(&far, "y"));
    assert!(bits(&output, "input_label") == bits(&far, "label"));
    let labels = output.column("label").unwrap();
    let low = rows
        .iter()
        .zip(labels)
        .filter(|(row, _)| row[2] < 1077.3 - 1.65);
    let low: Vec<_> = low.map(|(_, label)| label == 1.0).collect();
    assert!(low.iter().filter(|&&is_ground| is_ground).count() > low.len() * 3 / 4);
}

#[test]
fn a_folder_is_labeled_past_a_bad_file() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    for (seed, name) in [(1, "in/1.PCD"), (2, "in/3.ply"), (3, "in/4.bin")] {
        write_cloud(&folder.join(name), &street(seed)).unwrap();
    }
    for name in ["in/2.pcd", "in/._1.pcd", "in/notes.txt", "in/metadata.yaml"] {
        fs::write(folder.join(name), "hello").unwrap();
    }
    assert_says(
        spinlabel(folder, &["label", "in", "-o", "out"]),
        "cannot read in/2.pcd",
    );
    let mut names: Vec<_> = folder
        .join("out")
        .read_dir()
        .unwrap()
        .map(|e| e.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, ["1.pcd", "3.ply", "4.label"]);
    // A file's labels do not depend on the files before it.
    spinlabel(folder, &["label", "in/3.ply", "-o", "alone/"]).unwrap();
    let [alone, among] =
        ["alone/3.ply", "out/3.ply"].map(|name| fs::read(folder.join(name)).unwrap());
    assert!(alone == among);

    fs::copy(folder.join("in/3.ply"), folder.join("in/1.ply")).unwrap();
    assert_says(
        spinlabel(folder, &["label", "in", "-o", "same", "--format", "pcd"]),
        "both",
    );
    assert_says(
        spinlabel(folder, &["label", "in", "-o", "all.pcd"]),
        "is a folder",
    );
    assert_says(
        spinlabel(folder, &["label", "in/1.ply", "-o", "a.e57"]),
        "must end in",
    );
    assert_says(
        spinlabel(folder, &["label", "in/notes.txt", "-o", "a.pcd"]),
        "named neither",
    );
}

#[test]
fn inputs_are_never_replaced() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    for name in ["in/a.pcd", "in/b.bin", "seq/velodyne/000000.bin"] {
        write_cloud(&folder.join(name), &street(1)).unwrap();
    }
    fs::create_dir(folder.join("seq/labels")).unwrap();
    let truths = ["seq/labels/000000.label", "in/b.label"].map(|name| folder.join(name));
    truths
        .iter()
        .for_each(|truth| fs::write(truth, "true").unwrap());
    symlink("in/a.pcd", folder.join("link.pcd")).unwrap();
    symlink("seq/labels", folder.join("truth")).unwrap();
    let before = fs::read(folder.join("in/a.pcd")).unwrap();
    for (input, output) in [
        ("in/a.pcd", "in/a.pcd"),
        ("in/a.pcd", "link.pcd"),
        ("link.pcd", "new/../in/a.pcd"),
        ("in", "in"),
        ("seq", "seq/labels"),
        ("seq/velodyne", "truth"),
        ("seq/velodyne/000000.bin", "truth/000000.bin"),
    ] {
        let result = spinlabel(folder, &["label", input, "-o", output, "--force"]);
        assert_says(result, "would replace the input");
    }
    assert_says(
        spinlabel(folder, &["label", "in/b.bin", "-o", "in"]),
        "--force",
    );
    assert_says(
        spinlabel(folder, &["label", "in/b.bin", "-o", "truth/000000.label"]),
        "--force",
    );
    assert!(fs::read(folder.join("in/a.pcd")).unwrap() == before);
    truths
        .iter()
        .for_each(|truth| assert_eq!(fs::read(truth).unwrap(), b"true"));
    spinlabel(folder, &["label", "in/b.bin", "-o", "in", "--force"]).unwrap();
}

#[test]
fn one_scan_of_a_bag_is_drawn_by_its_number() {
    use spinlabel::internals::formats::{bag, messages};
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("drive");
    let mut writer = bag::Writer::create(&path, &Default::default()).unwrap();
    let topic = writer
        .add(&bag::Topic::new("/points", messages::Kind::PointCloud2))
        .unwrap();
    let mut cdr = Vec::new();
    for (stamp, seed) in [(100, 1), (200, 2), (300, 1), (400, 3)] {
        let mut cloud = street(seed);
        cloud.header.stamp = stamp;
        messages::encode_cloud(&cloud, &mut cdr);
        writer.write(topic, stamp as u64, &cdr).unwrap();
    }
    writer.finish().unwrap();
    // `paper` finds no objects, whose boxes would depend on the scans before.
    let draw = |number| {
        spinlabel(
            folder.path(),
            &[
                "render", "drive", "--scan", number, "-o", "it.png", "--model", "paper",
            ],
        )?;
        Ok::<_, String>(fs::read(folder.path().join("it.png")).unwrap())
    };
    assert!(draw("0").unwrap() == draw("2").unwrap() && draw("0") != draw("1"));
    assert!(
        ["0", "1"]
            .iter()
            .all(|other| draw(other).unwrap() != draw("3").unwrap())
    );
    assert_says(draw("4"), "its last is 3");
}

#[test]
fn the_model_and_the_settings_are_never_replaced() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_cloud(&folder.join("in/a.bin"), &street(1)).unwrap();
    let model = load_model("open").unwrap();
    let files = [
        ("--model", model.to_bytes().unwrap()),
        ("--config", b"threads: 1".to_vec()),
    ];
    for (option, bytes) in &files {
        for (command, output, name) in [
            ("label", "m.bin", "m.bin"),
            ("label", "n.bin", "n.label"),
            ("label", "./", "a.label"),
            ("render", "m.png", "m.png"),
        ] {
            fs::write(folder.join(name), bytes).unwrap();
            let args = [command, "in/a.bin", "-o", output, option, name];
            assert_says(spinlabel(folder, &args), "would replace the input");
            assert!(fs::read(folder.join(name)).unwrap() == *bytes);
        }
    }
}

#[test]
fn a_ply_has_its_labels_as_cloudcompare_and_open3d_read_them() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_cloud(&folder.join("in.pcd"), &street(1)).unwrap();
    spinlabel(folder, &["label", "in.pcd", "-o", "a.ply"]).unwrap();
    spinlabel(
        folder,
        &["label", "a.ply", "-o", "b.ply", "--model", "paper"],
    )
    .unwrap();
    let [first, second] = ["a.ply", "b.ply"].map(|name| read_cloud(&folder.join(name)).unwrap());
    assert_eq!(first.field("label").unwrap().datatype, I32);
    for name in ["label", "confidence"] {
        assert!(bits(&second, &format!("scalar_{name}")) == bits(&second, name));
        assert!(bits(&second, &format!("scalar_input_{name}")) == bits(&first, name));
    }

    let classes = "classes: [{name: Vehicle, color: [0, 0, 0], ids: 2}, {name: ground, color: [0, 0, 0], ids: 1}]";
    fs::write(folder.join("classes.yaml"), classes).unwrap();
    let report = spinlabel(
        folder,
        &["eval", "a.ply", "--classes", "classes.yaml", "--json"],
    );
    let report: serde_json::Value = serde_json::from_str(&report.unwrap()).unwrap();
    assert_eq!(
        [0, 1].map(|class| report["classes"][class]["iou"].as_f64()),
        [Some(100.0); 2]
    );
}

#[test]
fn objects_go_into_a_field_or_into_the_upper_bits() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_cloud(&folder.join("in.pcd"), &street(1)).unwrap();
    for output in ["a.pcd", "a.label"] {
        spinlabel(folder, &["label", "in.pcd", "-o", output, "--objects"]).unwrap();
    }
    let instances = read_cloud(&folder.join("a.pcd"))
        .unwrap()
        .column("instance")
        .unwrap();
    let words = fs::read(folder.join("a.label")).unwrap();
    let words = words
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word));
    assert!(
        instances.contains(&1.0)
            && words
                .clone()
                .map(|word| f64::from(word >> 16))
                .eq(instances)
    );
    assert!(
        words
            .into_iter()
            .all(|word| word >> 16 == 0 || [10, 11, 30].contains(&(word as u16)))
    );
}
