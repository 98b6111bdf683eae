//! Model files of earlier releases give the labels that those releases gave.
//!
//! `format1/` was written by commit 9b56077, from simulated scans, and packed with zstd. The files
//! are never retrained, and the checksums, which are that commit's, never change.

use super::{fixed_scan, label};
use spinlabel::internals::method::model::Model;
use spinlabel::internals::method::segmenter::Segmenter;

pub fn format1(name: &str) -> Vec<u8> {
    let path = format!(
        "{}/tests/method/format1/{name}.model.zst",
        env!("CARGO_MANIFEST_DIR")
    );
    zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap()
}

#[test]
fn format_1_gives_the_same_labels_on_any_processor_and_once_stored_again() {
    for (name, classes, checksum) in [
        ("cascade", 7, 1866294430),
        ("nine", 9, 3418584206),
        ("intensity", 7, 3753169198),
        ("paper", 4, 3455171211),
    ] {
        let bytes = format1(name);
        assert_eq!(bytes[8..12], [1, 0, 0, 0]);
        let migrated = Model::from_bytes(&bytes).unwrap();
        let stored = Model::from_bytes(&migrated.to_bytes().unwrap()).unwrap();
        for model in [migrated, stored] {
            assert!(model.classes.count() == classes && model.provenance.contains("scans"));
            let labels = label(&mut Segmenter::new(model.into(), 1).unwrap(), &fixed_scan());
            // The paper's confidences go through the math library.
            let confidences = if name == "paper" {
                &[][..]
            } else {
                &labels.confidence
            };
            let bytes = [&labels.label, bytemuck::cast_slice(confidences)].concat();
            assert_eq!(crc32fast::hash(&bytes), checksum, "{name}");
        }
    }
}
