//! A floor under the accuracy on real scans that the models were not trained on. The published
//! figures are from `benches/table`.

use crate::support::real_sequences;
use spinlabel::internals::formats::model_file::load_model;
use spinlabel::internals::jobs::eval::eval;
use spinlabel::internals::learning::score::Report;

fn score(model: &str, data_set: &str) -> Report {
    let (model, (topics, setup)) = (load_model(model).unwrap().into(), Default::default());
    eval(
        &real_sequences(data_set),
        &topics,
        &setup,
        model,
        &Default::default(),
        &mut |_, _| Ok(()),
    )
    .unwrap()
}

fn iou(report: &Report, class: &str) -> f64 {
    let score = report.classes.iter().find(|score| score.name == class);
    score.unwrap().iou.unwrap()
}

#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn open_labels_kitti_and_pandaset() {
    let [kitti, pandaset] = ["kitti", "pandaset"].map(|data_set| score("open", data_set));
    let scores = [kitti.miou4, iou(&kitti, "ground"), pandaset.miou4];
    assert!(
        scores[0] > 85.0 && scores[1] > 94.5 && scores[2] > 85.0,
        "{scores:?}"
    );
}

#[test]
#[ignore = "needs SPINLABEL_DATA"]
fn default_labels_nuscenes() {
    let report = score("default", "nuscenes");
    let scores = ["ground", "vehicle"].map(|class| iou(&report, class));
    assert!(scores[0] > 97.5 && scores[1] > 88.0, "{scores:?}");
}
