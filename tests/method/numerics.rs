//! Expected values are from scikit-learn 1.9.1, on the same rows.

use rand::{RngExt, SeedableRng};
use spinlabel::internals::method::classify::{OneAgainstAll, Pca};
use spinlabel::internals::method::describe::exact::{Neighborhoods, SpinShape};

fn rows() -> Vec<f32> {
    let row = |i: u16| {
        let [a, b, c] = [i * 7 % 11, i * 5 % 13, i * i % 17].map(f32::from);
        [a / 2.0 - 1.0, b / 4.0 + a / 5.0, c / 8.0]
    };
    (0..60).flat_map(row).collect()
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32], tolerance: f32) {
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() < tolerance;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_near),
        "{actual:?} is not {expected:?}"
    );
}

#[test]
fn pca_agrees_with_scikit_learn() {
    let pca = Pca::fit(&rows(), 3);
    assert_near(&pca.mean, &[1.50833, 2.5075, 0.99167], 1e-4);
    assert_near(&pca.variances, &[3.11464, 0.74694, 0.50597], 1e-4);
    let axes = [
        [0.88003, 0.47363, -0.03501],
        [-0.47419, 0.87221, -0.11998],
        [-0.02629, 0.12219, 0.99216],
    ];
    assert_near(&pca.axes.concat(), axes.as_flattened(), 1e-4);
}

#[test]
fn logistic_regression_agrees_with_scikit_learn() {
    let classes =
        b"001111021110112001011101111121010011112101111002111002101012".map(|digit| digit - b'0');
    // LogisticRegression(C=0.5) for each class: three weights, then the intercept.
    let expected = [
        [-0.55279, -0.21818, -1.31969, 1.57905],
        [0.23383, 0.07628, 0.76577, -0.93753],
        [0.38959, 0.32893, 0.60331, -4.33807],
    ];
    let model = OneAgainstAll::fit(&rows(), 3, &classes, 3, 2.0);
    for (binary, expected) in model.0.iter().zip(expected) {
        assert_near(
            &[&binary.weights[..], &[binary.bias]].concat(),
            &expected,
            0.01,
        );
    }
}

#[test]
fn kd_tree_spin_images_equal_a_count_over_all_points() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
    let mut points: Vec<[f32; 3]> = (0..3000)
        .map(|_| [4.0, 4.0, 2.0].map(|e| rng.random_range(-e..e)))
        .collect();
    points.extend([[0.5; 3]; 500]);
    let neighborhoods = Neighborhoods::new(points.clone()).unwrap();
    let mut image = [0.0; 400];
    for center in points.iter().step_by(71) {
        let mut expected = [0.0; 400];
        for point in &points {
            let [dx, dy, dz] = [0, 1, 2].map(|axis| point[axis] - center[axis]);
            let (alpha, beta) = ((dx * dx + dy * dy).sqrt(), dz + 1.0);
            if alpha < 2.0 && (0.0..2.0).contains(&beta) {
                expected[(alpha * 10.0) as usize * 20 + (beta * 10.0) as usize] += 1.0;
            }
        }
        neighborhoods.spin_image(&SpinShape::PAPER, *center, &mut image);
        assert_eq!(image, expected);
    }
}
