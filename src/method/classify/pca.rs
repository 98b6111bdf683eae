//! Principal component analysis.

use nalgebra::{DMatrix, DMatrixView, DVector};

pub struct Pca {
    pub mean: Vec<f32>,
    /// Largest first.
    pub variances: Vec<f32>,
    /// Unit vectors, each with its largest entry positive so that a fit is reproducible.
    pub axes: Vec<Vec<f32>>,
}

impl Pca {
    pub fn fit(rows: &[f32], width: usize) -> Self {
        let count = rows.len() / width;
        let (mut sum, mut products) = (
            DVector::<f64>::zeros(width),
            DMatrix::<f64>::zeros(width, width),
        );
        for batch in rows.chunks(1024 * width) {
            let batch = DMatrixView::from_slice(batch, width, batch.len() / width).map(f64::from);
            sum += batch.column_sum();
            products.gemm(1.0, &batch, &batch.transpose(), 1.0);
        }
        let mean = sum / count.max(1) as f64;
        let covariance =
            (products - &mean * mean.transpose() * count as f64) / (count.max(2) - 1) as f64;
        let eigen = covariance.symmetric_eigen();
        let mut order: Vec<usize> = (0..width).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let axis = |&index: &usize| {
            let axis = eigen.eigenvectors.column(index);
            axis.iter()
                .map(|entry| (entry * axis[axis.iamax()].signum()) as f32)
                .collect()
        };
        Self {
            mean: mean.iter().map(|&entry| entry as f32).collect(),
            variances: order
                .iter()
                .map(|&index| eigen.eigenvalues[index].max(0.0) as f32)
                .collect(),
            axes: order.iter().map(axis).collect(),
        }
    }
}
