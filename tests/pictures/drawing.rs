use crate::Picture;
use spinlabel::Classes;
use spinlabel::cloud::Scan;
use spinlabel::internals::jobs::pictures::{
    Axes, Labeling, LineChart, Series, confusion_matrix, scan_views,
};
use spinlabel::simulate::{Drive, Lidar, PERSON, Scene, VEHICLE};

fn draw(scan: &Scan, labelings: &[&[u8]]) -> anyhow::Result<Picture> {
    let labeling = |&labels| Labeling {
        title: "<ü> 点",
        labels,
        ..Labeling::default()
    };
    let labelings: Vec<_> = labelings.iter().map(labeling).collect();
    Ok(Picture::decode(&scan_views(
        scan,
        &Classes::standard(),
        &labelings,
    )?))
}

#[test]
fn each_labeling_has_its_own_column_and_left_is_up_from_above() {
    let scene = Scene::flat().block([0.0, 6.0], [1.0; 3], VEHICLE);
    let mut seen = Lidar::hdl32e().scan(&scene, &Drive::parked(1.7), 0.0);
    seen.scan.x[0] = 1e30;
    let mistaken = |&label: &u8| if label == VEHICLE { PERSON } else { label };
    let mistaken: Vec<_> = seen.labels.iter().map(mistaken).collect();
    let picture = draw(&seen.scan, &[&seen.labels, &mistaken]).unwrap();

    let [vehicle, person] =
        [VEHICLE, PERSON].map(|label| picture.find(Classes::standard().color(label)));
    let (middle, quarter) = (picture.width / 2, (picture.height() - 80) / 4);
    assert!(vehicle.len() > 100 && vehicle.iter().all(|&(x, _)| x < middle));
    assert!(person.len() > 100 && person.iter().all(|&(x, _)| x > middle));
    let lowest = vehicle.iter().map(|&(_, y)| y).max().unwrap();
    assert!((2 * quarter..3 * quarter).contains(&lowest));
}

#[test]
fn degenerate_scans_are_drawn() {
    let extremes = vec![[f32::MAX; 3], [f32::MIN; 3], [f32::INFINITY; 3]];
    for points in [vec![], vec![[f32::NAN; 3]; 5], extremes] {
        let labels = vec![200; points.len()];
        draw(&points.into_iter().collect(), &[&labels]).unwrap();
    }
    let one_point = draw(&[[3.0; 3]].into_iter().collect(), &[&[PERSON]]).unwrap();
    assert!(!one_point.find(Classes::standard().color(PERSON)).is_empty());
}

#[test]
fn too_few_labels_are_refused() {
    let error = draw(&[[0.0; 3]; 2].into_iter().collect(), &[&[1]])
        .err()
        .unwrap();
    assert!(error.to_string().contains("1 labels for 2 points"));
}

#[test]
fn a_confusion_matrix_is_darkest_where_most_of_a_row_went() {
    let names = ["ground", "absent"];
    let picture =
        Picture::decode(&confusion_matrix(&names, &names, &[vec![0, 7], vec![0, 0]]).unwrap());
    let mirrored =
        Picture::decode(&confusion_matrix(&names, &names, &[vec![0, 0], vec![7, 0]]).unwrap());
    let [cell, other] = [picture, mirrored].map(|picture| picture.find([20, 70, 160])[0]);
    assert!(cell.0 > other.0 && cell.1 < other.1);
}

#[test]
fn a_line_chart_leaves_out_what_its_axes_cannot_show() {
    let chart = |points: &[(f64, f64)]| {
        let series = vec![Series {
            name: "a".into(),
            points: points.into(),
        }];
        LineChart {
            title: "t",
            x_label: "x",
            y_label: "y",
            axes: Axes::LogLog,
            series,
        }
        .png()
        .unwrap()
    };
    let clean = chart(&[(1.0, 2.0), (100.0, 3.0)]);
    assert!(clean == chart(&[(0.0, 1.0), (1.0, 2.0), (5.0, f64::NAN), (100.0, 3.0)]));
    assert!(clean != chart(&[(1.0, 2.0)]) && clean != chart(&[]));
}
