use super::{label, share, street};
use spinlabel::Classes;
use spinlabel::cloud::{Cloud, Scan};
use spinlabel::engine::Labels;
use spinlabel::internals::formats::class_file::parse_classes;
use spinlabel::internals::formats::files::kitti::write_labels;
use spinlabel::internals::formats::files::write_cloud;
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::learning::train::{Corpus, Recipe, train};
use spinlabel::internals::method::model::Model;
use spinlabel::internals::method::segmenter::Segmenter;
use spinlabel::simulate::{BUILDING, GROUND, Lidar, VEGETATION};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A street whose intensity tells its classes apart, with the true labels.
fn bright_street(seed: u64) -> (Scan, Vec<u8>) {
    let seen = street(Lidar::vlp16(), seed);
    let hits = seen
        .scan
        .points()
        .zip(seen.labels)
        .filter(|(point, _)| point[0].is_finite());
    let (points, labels): (Vec<_>, Vec<_>) = hits.unzip();
    let intensity = labels
        .iter()
        .map(|&label| 0.01 * f32::from(1u16 << label))
        .collect();
    (
        Scan {
            intensity,
            ..points.into_iter().collect()
        },
        labels,
    )
}

/// Writes a KITTI-style sequence with a street for each seed.
pub fn sequence(folder: &Path, seeds: std::ops::Range<u64>, relabel: fn(u8) -> u8) -> PathBuf {
    let path = folder.join(format!("from_{}", seeds.start));
    for seed in seeds {
        let (scan, labels) = bright_street(seed);
        let labels: Vec<u8> = labels.into_iter().map(relabel).collect();
        write_cloud(
            &path.join(format!("velodyne/{seed:06}.bin")),
            &Cloud::from_scan(&scan),
        )
        .unwrap();
        write_labels(
            &path.join(format!("labels/{seed:06}.label")),
            &labels,
            &[],
            &Classes::standard(),
        )
        .unwrap();
    }
    path
}

fn fit(
    sequence: &Path,
    classes: Classes,
    simulated: f64,
    intensity: bool,
    seed: u64,
    recipe: &Recipe,
) -> Model {
    let corpus = Corpus::open(
        &[sequence.into()],
        None,
        classes,
        simulated,
        intensity,
        seed,
        &|_, _| {},
    )
    .unwrap();
    Model::from_bytes(
        &train(&corpus, recipe, &|_, _| {})
            .unwrap()
            .to_bytes()
            .unwrap(),
    )
    .unwrap()
}

fn labels_of(model: Model, scan: &Scan) -> Vec<u8> {
    label(&mut Segmenter::new(Arc::new(model), 1).unwrap(), scan).label
}

const QUICK: Recipe = Recipe::Cascade { effort: 0.0015 };

#[test]
fn the_seed_decides_the_file_and_threads_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let sequence = sequence(folder.path(), 0..2, |label| label);
    for recipe in [Recipe::Cascade { effort: 0.001 }, Recipe::Paper] {
        let bytes = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                fit(&sequence, Classes::paper(), 0.5, false, seed, &recipe)
                    .to_bytes()
                    .unwrap()
            })
        };
        let first = bytes(1, 7);
        assert!(first == bytes(3, 7) && first != bytes(1, 8));
    }
}

#[test]
fn more_than_eight_classes_in_any_order_are_learned() {
    let folder = tempfile::tempdir().unwrap();
    let sequence = sequence(folder.path(), 0..4, |label| label);
    let unused = (0..9).map(|index| {
        format!(
            "{{name: unused {index}, color: [0, 0, 0], ids: {}}},",
            100 + index
        )
    });
    let used =
        "{name: house, color: [0, 0, 0], ids: 50}, {name: ground, color: [0, 0, 0], ids: 40}";
    let classes =
        parse_classes(&format!("classes: [{} {used}]", unused.collect::<String>())).unwrap();
    let (scan, truth) = bright_street(9);
    let labels = labels_of(fit(&sequence, classes, 0.0, false, 0, &QUICK), &scan);
    assert!(
        share(&truth, &labels, BUILDING, 10) > 0.85 && share(&truth, &labels, GROUND, 11) > 0.85
    );
}

#[test]
fn intensity_is_used_on_any_scale_and_then_required() {
    let folder = tempfile::tempdir().unwrap();
    let model = fit(
        &sequence(folder.path(), 0..4, |label| label),
        Classes::standard(),
        0.0,
        true,
        0,
        &QUICK,
    );
    let (scan, _) = bright_street(9);
    let with = |change: fn(f32) -> f32| {
        labels_of(
            model.clone(),
            &Scan {
                intensity: scan.intensity.iter().copied().map(change).collect(),
                ..scan.clone()
            },
        )
    };
    assert!(with(|intensity| intensity) == with(|intensity| intensity * 255.0));
    assert!(with(|intensity| intensity) != with(|_| 1.0));
    let dark = Scan {
        intensity: Vec::new(),
        ..scan
    };
    let error = Segmenter::new(Arc::new(model), 1)
        .unwrap()
        .label(&dark, &mut Labels::default(), &mut Default::default())
        .unwrap_err();
    assert!(error.to_string().contains("trained with intensity"));
}

#[test]
fn adapting_learns_the_users_convention_and_keeps_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let sequence = sequence(folder.path(), 0..2, |label| {
        if label == VEGETATION { BUILDING } else { label }
    });
    let base = load_model("open").unwrap();
    let (scan, truth) = bright_street(9);
    let before = labels_of(base.clone(), &scan);
    let after = labels_of(
        fit(
            &sequence,
            Classes::standard(),
            0.0,
            false,
            0,
            &Recipe::Adapt {
                base: base.into(),
                effort: 0.2,
            },
        ),
        &scan,
    );
    assert!(
        share(&truth, &after, VEGETATION, BUILDING)
            > share(&truth, &before, VEGETATION, BUILDING) + 0.3
    );
    assert!(share(&truth, &after, GROUND, GROUND) > 0.9);
}

#[test]
fn adapting_may_add_a_class_and_reorder_the_others() {
    use spinlabel::internals::learning::train::widen;
    use spinlabel::internals::method::model::Method;
    let base = load_model("open").unwrap();
    let mut entries: Vec<_> = (base.classes.iter())
        .map(|(_, class)| {
            format!(
                "{{name: {}, color: [0, 0, 0], ids: {}}}",
                class.name, class.ids[0]
            )
        })
        .collect();
    entries.reverse();
    let (scan, truth) = bright_street(9);
    let Method::Cascade(cascade) = &base.method else {
        unreachable!()
    };
    let classes = parse_classes(&format!("classes: [{}]", entries.join(","))).unwrap();
    let method = Method::Cascade(widen(cascade, &base.classes, &classes).unwrap());
    let reordered = labels_of(
        Model {
            classes,
            method,
            provenance: String::new(),
        },
        &scan,
    );
    let last = entries.len() as u8 + 1;
    let same =
        (labels_of(base.clone(), &scan).into_iter().zip(reordered)).filter(|(a, b)| *a + b == last);
    assert!(same.count() > scan.len() * 995 / 1000);

    let folder = tempfile::tempdir().unwrap();
    let sequence = sequence(folder.path(), 0..3, |label| label);
    let entries = entries.join(",").replace("ids: 70", "ids: 170");
    let text = format!("classes: [{{name: hedge, color: [0, 0, 0], ids: 70}}, {entries}]");
    let recipe = Recipe::Adapt {
        base: base.into(),
        effort: 0.1,
    };
    let model = fit(
        &sequence,
        parse_classes(&text).unwrap(),
        0.0,
        false,
        0,
        &recipe,
    );
    let labels = labels_of(model, &scan);
    let shares = [(VEGETATION, 1), (GROUND, last)].map(|(of, got)| share(&truth, &labels, of, got));
    assert!(shares[0] > 0.5 && shares[1] > 0.9, "{shares:?}");
}

#[test]
fn any_number_of_classes_can_be_ground() {
    use spinlabel::engine::{Engine, Settings};
    let folder = tempfile::tempdir().unwrap();
    let (scan, truth) = bright_street(9);
    let sequence = folder.path().join("sequence");
    for seed in 0..4 {
        let (scan, mut labels) = bright_street(seed);
        for (label, [x, y, _]) in labels.iter_mut().zip(scan.points()) {
            *label = match *label {
                GROUND if x.hypot(y) < 9.0 => GROUND,
                GROUND => VEGETATION,
                _ => BUILDING,
            };
        }
        write_cloud(
            &sequence.join(format!("{seed}.bin")),
            &Cloud::from_scan(&scan),
        )
        .unwrap();
        write_labels(
            &sequence.join(format!("{seed}.label")),
            &labels,
            &[],
            &Classes::standard(),
        )
        .unwrap();
    }
    let engine = |flag: &str| {
        let text = format!(
            "classes: [{{name: thing, color: [0, 0, 0], ids: 50}}, \
             {{name: road, color: [0, 0, 0], ids: 40, ground: {flag}}}, \
             {{name: grass, color: [0, 0, 0], ids: 70, Ground: {flag}}}]"
        );
        let model = fit(
            &sequence,
            parse_classes(&text).unwrap(),
            0.0,
            false,
            0,
            &QUICK,
        );
        let path = folder.path().join("my.model");
        std::fs::write(&path, model.to_bytes().unwrap()).unwrap();
        Engine::new(Settings {
            model: path.display().to_string(),
            ..Settings::default()
        })
        .unwrap()
    };
    let cloud = Cloud::from_scan(&scan);
    let mut without = engine("no");
    assert!(without.label(&cloud).unwrap().ground().is_empty());
    assert!(
        without.status().notices[0]
            .problem
            .contains("no ground class")
    );

    let mut with = engine("True");
    let labeled = with.label(&cloud).unwrap();
    let [road, grass] = [2, 3].map(|label| share(&truth, &labeled.labels().label, GROUND, label));
    assert!(
        road > 0.1 && grass > 0.1 && road + grass > 0.9,
        "{road} {grass}"
    );
    let on_ground = labeled.labels().label.iter().filter(|&&label| label > 1);
    assert_eq!(labeled.ground().len(), on_ground.count());

    without.reload_model().unwrap();
    assert!(without.classes().is_ground(3));
}
