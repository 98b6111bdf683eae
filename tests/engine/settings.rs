//! Parameter files as people write them, and changes at run time.

use crate::rig::*;
use serde_json::json;
use spinlabel::engine::{Convention, Settings, UpSource};
use spinlabel::internals::formats::parameter_file::ParameterFile;
use spinlabel::internals::robot::settings::ByName;

const SHIPPED: &str = include_str!("../../config/spinlabel.yaml");

fn read(text: &str, node: Option<&str>) -> anyhow::Result<(Settings, Vec<String>)> {
    ParameterFile::parse(text)?.settings(node)
}

#[test]
fn sections_are_matched_as_ros_does_and_in_the_files_order() {
    let history = |sections: &[&str], node| {
        let section = |(name, value)| format!("{name}:\n  ros__parameters: {{history: {value}}}\n");
        let text: String = sections.iter().zip(1..).map(section).collect();
        read(&text, node).unwrap().0.history
    };
    for (sections, node, expected) in [
        (&["/**", "/rear/**"][..], None, 1),
        (&["/**", "/rear/**"], Some("/rear/spinlabel"), 2),
        (&["/**", "/rear/**"], Some("/front/spinlabel"), 1),
        (&["/front/spinlabel", "/rear/**"], None, 1),
        (&["/spinlabel", "/**"], None, 2),
        (&["/rear/**"], None, 0),
        (&["/*"], None, 1),
        (&["/*"], Some("/rear/spinlabel"), 0),
        (&["/**/spinlabel", "/**/other"], Some("/a/b/spinlabel"), 1),
        (&["/*/*/spinlabel"], Some("/a/spinlabel"), 0),
        (&["spinlabel"], Some("/a/spinlabel"), 1),
        (&["/spinlabel"], Some("/a/spinlabel"), 0),
    ] {
        assert_eq!(history(sections, node), expected, "{sections:?}, {node:?}");
    }
}

#[test]
fn an_unknown_key_or_a_file_for_other_nodes_gets_a_warning() {
    let (settings, warnings) = read("histroy: 3\nwindow: 2", None).unwrap();
    assert_eq!((settings.history, settings.window), (0, 2));
    assert_eq!(warnings, ["ignoring the unknown parameter `histroy`"]);
    let (_, warnings) = read("/rear/**:\n  ros__parameters: {window: 2}", None).unwrap();
    assert!(warnings[0].contains("--node"));
}

#[test]
fn the_shipped_file_gives_and_describes_every_default() {
    let file: serde_json::Value = serde_yaml_ng::from_str(SHIPPED).unwrap();
    let defaults = Settings::default().values();
    assert_eq!(file["/**"]["ros__parameters"].as_object(), Some(&defaults));
    assert!(
        defaults
            .keys()
            .all(|name| Settings::describe(name).ends_with('.'))
    );
}

#[test]
fn every_usual_spelling_of_a_file_means_the_same() {
    let expected = Settings {
        history: 3,
        pose_wait: 1.0,
        pose_convention: Convention::Ned,
        ..Settings::default()
    };
    let values = "{history: 3, pose_wait: 1.0, pose_convention: ned}";
    let spellings = [
        format!("/**:\n  ros__parameters: {values}"),
        format!("spinlabel:\n  ros__parameters: {values}"),
        format!("/robot/front_labels:\n  ros__parameters: {values}"),
        format!(
            "robot:\n  spinlabel:\n    ros__parameters: {values}\n  driver:\n    ros__parameters: {{rpm: 600}}"
        ),
        format!(
            "/**:\n  ros__parameters: {{history: 9, use_sim_time: true}}\n/spinlabel:\n  ros__parameters: {values}"
        ),
        "\u{feff}history: 3.0\r\n\r\npose_wait: 1\r\npose_convention: NED\r\n".into(),
    ];
    for text in spellings {
        assert_eq!(
            read(&text, None).unwrap(),
            (expected.clone(), Vec::new()),
            "{text}"
        );
    }
}

#[test]
fn a_bad_file_is_refused_by_its_cause() {
    let cases = [
        ("# nothing\n", "empty"),
        ("history: -1", "`history`"),
        ("history: 2.5", "`history`"),
        ("history: 1\nhistory: 2", "duplicate"),
        ("min_confidence: 1.5", "from 0.0 to 1.0"),
        ("pose_wait: .nan", "`pose_wait`"),
        ("body_min: [1, 2]", "`body_min`"),
        ("pose_convention: nwu", "`nwu`"),
        (
            "/**:\n  ros__parameters:\nhistory: 3",
            "`history` is not indented",
        ),
        (
            "/**:\n  ros__parameters:\n  history: 3",
            "`history` is not indented",
        ),
        (
            "/**:\n  ros__parameters:\n    window: 2\n  body_min: [0, 0, 0]",
            "`body_min` is not indented",
        ),
        (
            "a:\n  ros__parameters: {}\nb:\n  ros__parameters: {}",
            "nodes /a, /b",
        ),
        (&"[".repeat(100_000), "brackets"),
    ];
    for (text, cause) in cases {
        let error = format!("{:#}", read(text, None).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_change_keeps_the_old_settings_and_a_good_one_keeps_the_poses() {
    let mut settings = Settings::default();
    assert!(
        settings.set("threads", json!(0)).is_err() && settings.set("deskew", json!("yes")).is_err()
    );
    assert_eq!(settings, Settings::default());

    let mut engine = engine();
    feed(&mut engine, 0.0, |time| odometry(time, parked().at(time)));
    assert!(
        engine
            .reconfigure(Settings {
                model: "no such model".into(),
                history: 1,
                ..settings.clone()
            })
            .is_err()
    );
    assert_eq!(engine.settings(), &settings);
    engine.push_cloud(scan(&yard(), &parked(), 0.0).cloud());
    engine
        .reconfigure(Settings {
            threads: 2,
            body_min: [-99.0; 3],
            body_max: [99.0; 3],
            ..settings
        })
        .unwrap();
    assert!(
        engine
            .next_labeled()
            .unwrap()
            .unwrap()
            .obstacles()
            .is_empty()
    );
    assert_eq!(engine.status().up_source, UpSource::Ins);
}
