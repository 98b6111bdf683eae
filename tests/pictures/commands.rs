use crate::Picture;
use spinlabel::Classes;
use spinlabel::cloud::{Cloud, Datatype};
use spinlabel::internals::formats::files;
use spinlabel::simulate::{
    Drive, Lidar, Scene, {self},
};
use std::fs;
use std::path::Path;
use std::process::Command;

/// What the command printed, or its error.
fn spinlabel(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spinlabel"));
    let output = command
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let [printed, logged] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    match output.status.code() {
        Some(0) => Ok(printed + &logged),
        Some(1) => Err(logged),
        status => panic!("{status:?}: {logged}"),
    }
}

fn picture(path: impl AsRef<Path>) -> Picture {
    Picture::decode(&fs::read(path).unwrap())
}

#[test]
fn the_demo_can_be_repeated_and_its_bag_labeled_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| spinlabel(folder.path(), arguments);
    let report = run("demo").unwrap();
    assert!(report.contains("ms per scan") && report.contains("Accuracy in simulation"));
    assert!(!report.contains("WARN"), "{report}");
    let first = picture(folder.path().join("demo/labeled.png"));
    run("demo --threads 2").unwrap();
    assert!(first.pixels == picture(folder.path().join("demo/labeled.png")).pixels);
    let free = first.find([24, 74, 84]);
    let middle = (first.width * 3 / 4, 270);
    assert!(free.len() > 20_000 && free.contains(&middle));

    let comparison = picture(folder.path().join("demo/comparison.png"));
    for (_, class) in Classes::standard().iter() {
        let mut in_truth = comparison.find(class.color);
        in_truth.retain(|&(x, _)| x < comparison.width / 2);
        assert!(in_truth.len() > 50, "no {}", class.name);
    }

    let report = run("label demo/drive -o labeled --labeled-only").unwrap();
    assert!(
        report.contains("20 ") && !report.contains("WARN"),
        "{report}"
    );
    run("render demo/drive --scan 10 -o bag.png").unwrap();
    assert!(
        picture(folder.path().join("bag.png"))
            .find(Classes::standard().color(simulate::GROUND))
            .len()
            > 10_000
    );
    run("render demo/map.pcd -o map.png").unwrap();
    let map = picture(folder.path().join("map.png"));
    assert!(map.find(Classes::standard().color(simulate::GROUND)).len() > 40_000);
    assert!(run("render demo/drive --scan 20 -o bag.png").is_err());
}

#[test]
fn render_shows_truth_only_where_there_is_some() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| spinlabel(folder.path(), arguments);
    let seen = Lidar::vlp16().scan(&Scene::flat().car([6.0, 0.0]), &Drive::parked(1.0), 0.0);
    files::write_cloud(
        &folder.path().join("street/velodyne/000000.pcd"),
        &seen.cloud(),
    )
    .unwrap();
    run("render street -o alone.PNG").unwrap();
    let labels = folder.path().join("street/labels/000000.label");
    files::kitti::write_labels(&labels, &seen.labels, &[], &Classes::standard()).unwrap();
    run("render street -o both.png").unwrap();
    let [alone, both] = ["alone.PNG", "both.png"].map(|name| picture(folder.path().join(name)));
    assert!(both.height() > 3 * alone.height() / 2);

    for (arguments, cause) in [
        ("render street -o x.png --scan 1", "its last is 0"),
        ("render street -o x.jpg", "must end in .png"),
        ("render both.png -o both.png", "would replace the input"),
        ("render missing.pcd -o x.png", "missing.pcd"),
    ] {
        let error = run(arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert!(!folder.path().join("x.png").exists());
}

#[test]
fn render_cuts_a_ceiling_away_and_shows_an_inputs_own_labels() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| spinlabel(folder.path(), arguments).unwrap();
    let seen = Lidar::wide128().scan(
        &Scene::flat().room([9.0, 7.0, 2.6]),
        &Drive::parked(1.0),
        0.0,
    );
    let values = seen
        .scan
        .points()
        .flat_map(|[x, y, z]| [x, y, z, if x > 0.0 { 500.0 } else { 600.0 }]);
    let fields = ["x", "y", "z", "label"].map(|name| (name, Datatype::F32));
    let cloud = Cloud::packed(&fields, values.flat_map(f32::to_le_bytes).collect());
    files::write_cloud(&folder.path().join("room.pcd"), &cloud).unwrap();
    run("render room.pcd -o own.png");
    run("label room.pcd -o labeled.pcd");
    run("render labeled.pcd -o labeled.png");

    let [own, labeled] = ["own.png", "labeled.png"].map(|name| picture(folder.path().join(name)));
    let from_above = |picture: &Picture, color, side| {
        let found = picture.find(color).into_iter();
        found
            .filter(|&(x, y)| 2 * x / picture.width == side && (560..1060).contains(&y))
            .count()
    };
    let ground = Classes::standard().color(simulate::GROUND);
    assert!(
        from_above(&own, ground, 1) > 15_000,
        "{}",
        from_above(&own, ground, 1)
    );
    assert!(from_above(&own, [230, 25, 75], 0) > 7_000 && from_above(&own, ground, 0) == 0);
    assert!(from_above(&labeled, ground, 0) > 15_000);
}
