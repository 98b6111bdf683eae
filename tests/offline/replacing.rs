//! What a command may replace, and what it must leave alone.

use crate::{assert_says, bits, spinlabel, street};
use spinlabel::cloud::{Cloud, Datatype, Field};
use spinlabel::internals::formats::files::{list_folder, read_cloud, write_cloud};
use spinlabel::internals::formats::{bag, messages};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

fn record(path: &Path, topic: &str, cloud: &Cloud, scans: u64) {
    let mut writer = bag::Writer::create(path, &Default::default()).unwrap();
    let topic = bag::Topic::new(topic, messages::Kind::PointCloud2);
    let (topic, mut cloud, mut cdr) = (writer.add(&topic).unwrap(), cloud.clone(), Vec::new());
    for stamp in (1..=scans).map(|scan| scan * 100_000_000) {
        cloud.header.stamp = stamp as i64;
        messages::encode_cloud(&cloud, &mut cdr);
        writer.write(topic, stamp, &cdr).unwrap();
    }
    writer.finish().unwrap();
}

fn run(folder: &Path, line: &str) -> Result<String, String> {
    spinlabel(folder, &Vec::from_iter(line.split(' ')))
}

fn names(folder: &Path) -> Vec<String> {
    assert_eq!(
        list_folder(folder).unwrap().len(),
        folder.read_dir().unwrap().count()
    );
    let name = |path: std::path::PathBuf| path.file_name().unwrap().display().to_string();
    list_folder(folder).unwrap().into_iter().map(name).collect()
}

#[test]
fn no_command_replaces_a_file_of_the_user_s_under_a_name_that_it_chose() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    record(
        &folder.join("mine/drive"),
        "/velodyne_points",
        &street(1),
        20,
    );
    for name in ["in/a.pcd", "raw/a.pcd"] {
        write_cloud(&folder.join(name), &street(1)).unwrap();
    }
    run(folder, "label in/a.pcd -o seq/a.bin").unwrap();
    for name in ["raw/labeled.png", "raw/confusion.png", "raw/notes"] {
        fs::write(folder.join(name), "mine").unwrap();
    }
    for (line, kept, cause) in [
        (
            "demo -o mine",
            "mine/drive/drive_0.mcap",
            "not the demo's bag",
        ),
        ("demo -o raw", "raw/labeled.png", "not drawn by spinlabel"),
        (
            "eval seq -o raw",
            "raw/confusion.png",
            "not drawn by spinlabel",
        ),
        ("label in -o raw", "raw/a.pcd", "only with --force"),
        ("train seq -o raw/notes", "raw/notes", "is not a model"),
    ] {
        let before = fs::read(folder.join(kept)).unwrap();
        assert_says(run(folder, line), cause);
        assert!(fs::read(folder.join(kept)).unwrap() == before, "{line}");
    }
    for own in [
        "eval seq -o figures",
        "label in -o out",
        "label in -o out --format bin",
    ] {
        run(folder, own).and_then(|_| run(folder, own)).unwrap();
    }
}

#[test]
fn a_forced_export_leaves_one_recording() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    record(&folder.join("long"), "/points", &street(1), 12);
    record(&folder.join("short"), "/points", &street(2), 2);
    run(folder, "label long -o out --format bin").unwrap();
    fs::write(folder.join("out/notes.txt"), "mine").unwrap();
    assert_says(run(folder, "label short -o out --format pcd"), "--force");
    // An export that fails leaves the old one.
    let failing = "label short -o out --format ply --encoding compressed --force";
    assert_says(run(folder, failing), "only PCD");
    assert_eq!(names(&folder.join("out")).len(), 25);
    run(folder, "label short -o out --format pcd --force").unwrap();
    assert_eq!(
        names(&folder.join("out")),
        ["000000.pcd", "000001.pcd", "notes.txt"]
    );
}

#[test]
fn a_bag_s_own_labels_and_colors_reach_its_export() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, mut cloud) = (temporary.path(), street(1));
    for (name, datatype, offset) in [("label", Datatype::U16, 16), ("rgb", Datatype::U32, 18)] {
        cloud.fields.push(Field {
            name: name.into(),
            offset,
            datatype,
            count: 1,
        });
    }
    record(&folder.join("drive"), "/points", &cloud, 1);
    run(folder, "label drive -o out --format pcd").unwrap();
    let output = read_cloud(&folder.join("out/000000.pcd")).unwrap();
    assert!(bits(&output, "input_label") == bits(&cloud, "label"));
    assert!(bits(&output, "input_rgb") == bits(&cloud, "rgb"));
}

#[test]
fn what_is_read_only_stays() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    record(&folder.join("drive"), "/points", &street(1), 1);
    write_cloud(&folder.join("a.pcd"), &street(1)).unwrap();
    for (line, file) in [
        ("label a.pcd -o b.ply --force", "b.ply"),
        ("render a.pcd -o a.png", "a.png"),
        ("label drive -o bare.mcap --force", "bare.mcap"),
        ("label drive -o bag --force", "bag/bag_0.mcap"),
        (
            "label drive -o scans --format pcd --force",
            "scans/000000.pcd",
        ),
    ] {
        run(folder, line).unwrap();
        fs::write(folder.join(file), "kept").unwrap();
        fs::set_permissions(folder.join(file), PermissionsExt::from_mode(0o444)).unwrap();
        assert_says(run(folder, line), "read-only");
        assert_eq!(fs::read(folder.join(file)).unwrap(), b"kept");
    }
}

#[test]
fn names_cannot_steer_the_terminal_or_break_the_json() {
    use std::os::unix::ffi::OsStrExt;
    let temporary = tempfile::tempdir().unwrap();
    let (folder, evil) = (temporary.path(), "a\x1b[2J\r\x07\u{9b}");
    record(&folder.join("drive"), &format!("/{evil}"), &street(1), 1);
    for line in [
        "info drive".into(),
        "info drive --json".into(),
        format!("label drive -o {evil}"),
        format!("label {evil}.pcd -o b.pcd"),
    ] {
        let said = run(folder, &line).unwrap_or_else(|error| error);
        assert!(said.contains("[2J"), "{said}");
        assert!(
            !said.contains(|c: char| c.is_control() && c != '\n'),
            "{said:?}"
        );
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spinlabel"));
    command
        .current_dir(folder)
        .args(["label", "drive", "--json", "-o"]);
    let output = command
        .arg(std::ffi::OsStr::from_bytes(b"caf\xe9"))
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["output"], "caf\u{fffd}");

    let missing = run(folder, "info nonesuch").unwrap_err();
    assert!(
        missing.contains("No such file") && !missing.contains("model"),
        "{missing}"
    );
}
