//! The folders of `src/` are layers, and imports point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each may import only from those before it. Beside it is what else it must not name.
const LAYERS: [(&str, &[&str]); 6] = [
    ("method", &["std::fs", "std::path", "clap", "r2r", "pyo3"]),
    (
        "robot",
        &[
            "std::fs",
            "std::path",
            "std::time::Instant",
            "std::time::SystemTime",
            "clap",
            "r2r",
            "pyo3",
        ],
    ),
    (
        "formats",
        &[
            "crate::robot::engine",
            "crate::method::segmenter",
            "crate::method::passes",
            "clap",
            "r2r",
            "pyo3",
        ],
    ),
    ("learning", &["clap", "r2r", "pyo3"]),
    ("jobs", &["clap", "r2r", "pyo3"]),
    ("shells", &[]),
];

/// Every path that a source text names, with each `{a, b}` spelled out.
fn paths(text: &str) -> Vec<Vec<String>> {
    let code = text
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default());
    let code = code.collect::<Vec<_>>().join(" ").replace("::{", "«");
    let (mut paths, mut open, mut word) = (Vec::new(), Vec::<String>::new(), String::new());
    for letter in code.chars().chain([' ']) {
        if letter.is_alphanumeric() || "_:".contains(letter) {
            word.push(letter);
            continue;
        }
        let word = std::mem::take(&mut word);
        let whole = open
            .last()
            .map_or(word.clone(), |above| format!("{above}::{word}"));
        match letter {
            '«' if !word.is_empty() => open.push(whole),
            _ if !word.is_empty() && whole.contains("::") => {
                paths.push(whole.split("::").map(Into::into).collect())
            }
            _ => {}
        }
        match letter {
            '}' => drop(open.pop()),
            ';' => open.clear(),
            _ => {}
        }
    }
    paths
}

/// Each module of a file, with the full paths that it names.
fn imports(folder: &Path, above: &[String], found: &mut Vec<(Vec<String>, Vec<String>)>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = [above, &[name.to_owned()][..usize::from(name != "mod")]].concat();
        if path.is_dir() {
            imports(&path, &module, found);
            continue;
        }
        for named in paths(&std::fs::read_to_string(&path).unwrap()) {
            let ups = named.iter().take_while(|part| *part == "super").count();
            let start = if ups > 0 {
                &module[..module.len() - ups]
            } else {
                &[]
            };
            found.push((module.clone(), [start, &named[ups..]].concat()));
        }
    }
}

fn faults(imports: &[(Vec<String>, Vec<String>)]) -> BTreeSet<String> {
    let (mut faults, mut uses) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    let rank = |path: &[String]| LAYERS.iter().position(|(layer, _)| *layer == path[1]);
    for (module, named) in imports.iter().filter(|(module, _)| module[1] != "lib") {
        let (text, own) = (
            named.join("::"),
            rank(module).expect("each folder is a layer"),
        );
        let is_banned = LAYERS[own]
            .1
            .iter()
            .any(|banned| format!("{text}::").starts_with(&format!("{banned}::")));
        // What `lib.rs` exports is in no layer, and would hide where it is from.
        let is_upward = named[0] == "crate" && rank(named).is_none_or(|rank| rank > own);
        let is_sibling = named.len() > 2
            && module.len() > 2
            && named[..2] == module[..2]
            && named[2] != module[2];
        if is_banned || is_upward || is_sibling && module[1] == "shells" {
            faults.insert(format!("{} names {text}", module.join("::")));
        }
        if is_sibling {
            uses.entry(module[..3].join("::"))
                .or_default()
                .insert(named[..3].join("::"));
        }
    }
    // Taking away the modules that use none of the rest leaves the cycles.
    while let Some(leaf) = uses
        .iter()
        .find(|(_, used)| !used.iter().any(|it| uses.contains_key(it)))
    {
        let leaf = leaf.0.clone();
        uses.remove(&leaf);
    }
    faults.extend(
        uses.into_keys()
            .map(|module| format!("{module} leads to a cycle")),
    );
    faults
}

#[test]
fn no_import_points_the_wrong_way_or_closes_a_cycle() {
    let mut found = Vec::new();
    imports(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &["crate".into()],
        &mut found,
    );
    assert!(found.len() > 1000);
    assert_eq!(faults(&found), BTreeSet::new());
}

#[test]
fn each_kind_of_fault_is_found() {
    for (files, fault) in [
        (
            &[(
                "method/a.rs",
                "use crate::{method::b, robot::{pose::Pose}};",
            )][..],
            "robot::pose::Pose",
        ),
        (
            &[("robot/a/mod.rs", "fn f() { super::super::jobs::run() }")],
            "crate::jobs::run",
        ),
        (&[("formats/a.rs", "use crate::Labeler;")], "crate::Labeler"),
        (&[("jobs/a.rs", "#[derive(clap::Args)]")], "clap::Args"),
        (
            &[("robot/a.rs", "use std::time::{Duration, Instant};")],
            "Instant",
        ),
        (
            &[("shells/node/a.rs", "use crate::shells::cli::run;")],
            "cli::run",
        ),
        (
            &[
                ("jobs/a.rs", "use super::b::B;"),
                ("jobs/b/c.rs", "use crate::jobs::a::A;"),
            ],
            "cycle",
        ),
    ] {
        let (folder, mut found) = (tempfile::tempdir().unwrap(), Vec::new());
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        imports(folder.path(), &["crate".into()], &mut found);
        assert!(
            faults(&found).iter().any(|it| it.contains(fault)),
            "{files:?}"
        );
    }
}
