//! The one-call API, and the errors that a caller can tell apart. Only public names are used.

use crate::rig::{leaning, scan, yard};
use spinlabel::engine::{Engine, UpSource};
use spinlabel::{ErrorKind, Labeler, Settings};

fn labeler() -> Labeler {
    Labeler::new(Settings::default()).unwrap()
}

#[test]
fn points_of_any_type_and_width_get_the_engines_labels() {
    let seen = scan(&yard(), &leaning(12.0, -9.0), 0.0);
    let (mut engine, cloud) = (Engine::new(Settings::default()).unwrap(), seen.cloud());
    let expected = engine.label(&cloud).unwrap().labels().clone();
    let narrow: Vec<[f32; 3]> = seen.scan.points().collect();
    let wide: Vec<[f64; 5]> = narrow
        .iter()
        .map(|&[x, y, z]| [x, y, z, 1.0, 2.0].map(f64::from))
        .collect();
    let mut threaded = Labeler::new(Settings {
        threads: 3,
        ..Settings::default()
    })
    .unwrap();
    for labeled in [
        labeler().label(&narrow),
        labeler().label(&wide),
        threaded.label(&narrow),
    ] {
        let labeled = labeled.unwrap();
        assert!(labeled.labels == expected.label && labeled.confidences == expected.confidence);
    }
    assert!(labeler().label::<f32, 3>(&[]).unwrap().labels.is_empty());
}

#[test]
fn up_comes_from_the_pose_for_as_long_as_there_is_one() {
    let seen = scan(&yard(), &leaning(12.0, -9.0), 0.0);
    let (points, mut labeler) = (Vec::from_iter(seen.scan.points()), labeler());
    let error = |up: [f64; 3]| {
        (0..3)
            .map(|axis| (up[axis] - seen.pose[2][axis]).abs())
            .sum::<f64>()
    };
    let posed = labeler.label_at(&points, &seen.pose).unwrap();
    assert!(posed.up_source == UpSource::Ins && error(posed.up) < 1e-9);
    let alone = labeler.label(&points).unwrap();
    assert!(alone.up_source == UpSource::Scan && error(alone.up) < 0.02);
}

#[test]
fn each_error_has_its_kind() {
    let folder = tempfile::tempdir().unwrap();
    let with_model = |name: &str, bytes: Option<&[u8]>| {
        let path = folder.path().join(name);
        bytes.inspect(|bytes| std::fs::write(&path, bytes).unwrap());
        let model = path.to_str().unwrap().into();
        Labeler::new(Settings {
            model,
            ..Settings::default()
        })
        .err()
    };
    let no_threads = Settings {
        threads: 0,
        ..Settings::default()
    };
    let mut transposed = leaning(0.0, 0.0).pose(0.0);
    (transposed[2][3], transposed[3][2]) = (0.0, 1.7);
    let mut stretched = leaning(0.0, 0.0).pose(0.0);
    stretched[0][0] = 2.0;
    let mut cut = scan(&yard(), &leaning(0.0, 0.0), 0.0).cloud();
    cut.data.truncate(100);
    for (error, kind, cause) in [
        (
            Labeler::new(no_threads).err(),
            ErrorKind::Settings,
            "`threads`",
        ),
        (
            with_model("absent", None),
            ErrorKind::UnknownModel,
            "absent",
        ),
        (
            with_model("foreign", Some(b"ply\n")),
            ErrorKind::BadModel,
            "not a spinlabel model",
        ),
        (
            with_model("newer", Some(b"SPINLABL\xff\0\0\0\0\0\0\0")),
            ErrorKind::NewerModel,
            "version 255",
        ),
        (
            labeler().label_at(&[[1f32; 3]], &transposed).err(),
            ErrorKind::BadPose,
            "transposed",
        ),
        (
            labeler().label_at(&[[1f32; 3]], &stretched).err(),
            ErrorKind::BadPose,
            "no rotation",
        ),
        (
            Engine::new(Settings::default()).unwrap().label(&cut).err(),
            ErrorKind::BadCloud,
            "100 bytes",
        ),
        (
            Settings::from_file(folder.path().join("no.yaml")).err(),
            ErrorKind::Io(std::io::ErrorKind::NotFound),
            "no.yaml",
        ),
    ] {
        let error = error.unwrap_or_else(|| panic!("no error about {cause}"));
        assert!(
            error.kind() == kind && error.to_string().contains(cause),
            "{error:?}"
        );
    }
}
