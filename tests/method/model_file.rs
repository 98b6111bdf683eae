use super::{label, street};
use rand::{RngExt, SeedableRng};
use spinlabel::Classes;
use spinlabel::internals::formats::class_file::{parse_classes, read_classes};
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::method::model::{Method, Model};
use spinlabel::internals::method::segmenter::Segmenter;
use spinlabel::simulate::Lidar;
use std::sync::Arc;

fn refusal(bytes: &[u8]) -> String {
    format!("{:#}", Model::from_bytes(bytes).unwrap_err())
}

#[test]
fn a_model_is_stored_whole() {
    for name in ["default", "paper", "open"] {
        let stored = std::fs::read(format!(
            "{}/models/{name}.model",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        assert!(
            load_model(&name.to_uppercase())
                .unwrap()
                .to_bytes()
                .unwrap()
                == stored
        );
    }
}

#[test]
fn foreign_newer_and_damaged_files_are_told_apart() {
    let bytes = load_model("open").unwrap().to_bytes().unwrap();
    assert!(refusal(b"ply\nformat ascii 1.0\n").contains("not a spinlabel model"));
    assert!(
        refusal(&[&bytes[..8], &[3, 0, 0, 0], &bytes[12..]].concat()).contains("format version 3")
    );
    for length in [8, 13, 16, bytes.len() / 2, bytes.len() - 1] {
        assert!(refusal(&bytes[..length]).contains("cut off"));
    }
    let mut flipped = bytes.clone();
    flipped[5000] ^= 1;
    assert!(refusal(&flipped).contains("checksum"));
    assert!(format!("{:#}", load_model("defualt").unwrap_err()).contains("(default, paper, open)"));
}

#[test]
fn a_model_that_reads_an_unknown_block_asks_for_an_upgrade() {
    let mut model = load_model("open").unwrap();
    let Method::Cascade(cascade) = &mut model.method else {
        panic!("it has passes");
    };
    cascade.refinements[0].classifier.blocks[2] = "weather".into();
    let refusal = refusal(&model.to_bytes().unwrap());
    assert!(
        refusal.contains("\"weather\"")
            && refusal.contains("upgrade")
            && !refusal.contains("damaged"),
        "{refusal}"
    );
}

#[test]
fn damage_under_a_right_checksum_is_refused_or_harmless() {
    let scan = street(Lidar::vlp16(), 0)
        .scan
        .points()
        .step_by(60)
        .collect();
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let current =
        ["open", "paper"].map(|name| (name, load_model(name).unwrap().to_bytes().unwrap()));
    let released = ["cascade", "paper"].map(|name| (name, super::released::format1(name)));
    for (name, bytes) in current.into_iter().chain(released) {
        let mut refused = 0;
        for _ in 0..150 {
            let mut bytes = bytes.clone();
            // The start holds the sizes and settings.
            let (reach, value) = (rng.random_range(17..1200), rng.random());
            bytes[rng.random_range(16..reach)] = value;
            let checksum = crc32fast::hash(&bytes[16..]);
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            match Model::from_bytes(&bytes) {
                Ok(model) => assert_eq!(
                    label(&mut Segmenter::new(Arc::new(model), 1).unwrap(), &scan)
                        .label
                        .len(),
                    scan.len()
                ),
                Err(_) => refused += 1,
            }
        }
        assert!((10..150).contains(&refused), "{name}: {refused}");
    }
}

#[test]
fn class_files_are_read_as_people_type_them() {
    let clean = "classes:\n- {name: ground, color: [1, 2, 255], ids: [10]}\n- {name: vine, color: [0, 0, 0], ids: [2, 3]}\nobstacles: [9]";
    let typed = "Classes:\r\n\r\n  - Name: ground \r\n    COLOR: '#0102FF'\r\n    ids: 10.0\r\n  - name: vine\r\n    color: [0.0, 0, 0]\r\n    ids: ['2', 3]\r\nobstacles: 9\r\n";
    assert_eq!(parse_classes(typed).unwrap(), parse_classes(clean).unwrap());
    for (from, to, cause) in [
        (
            "[2, 3]",
            "[2, 10]",
            "id 10 belongs to both `ground` and `vine`",
        ),
        ("[2, 3]", "[2.5]", "2.5 is no whole number"),
        ("[2, 3]", "[]", "has no ids"),
        ("vine", "Ground", "two classes are named"),
        ("255", "256", "`color` must be"),
        ("obstacles", "obstacle", "unknown key `obstacle`"),
    ] {
        let error = format!("{:#}", parse_classes(&clean.replace(from, to)).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_shipped_class_file_holds_the_standard_classes() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/config/classes.yaml");
    assert_eq!(read_classes(path.as_ref()).unwrap(), Classes::standard());
}
