//! What several test programs and benchmarks share. Each uses a part of it.
#![allow(dead_code)]

use nalgebra::Isometry3;
use spinlabel::Matrix;
use spinlabel::internals::robot::pose::from_matrix;
use spinlabel::simulate::{Drive, SimulatedScan};
use std::path::PathBuf;

/// A folder of the real data. Tests that need it are `#[ignore]`d, so that they show as skipped,
/// and `scripts/test` includes them where the data is.
pub fn real_data(name: &str) -> PathBuf {
    let data = PathBuf::from(std::env::var_os("SPINLABEL_DATA").unwrap_or("../shared/data".into()));
    let found = data.join(name).canonicalize();
    found.unwrap_or_else(|_| {
        panic!(
            "there is no {name} in {}; set SPINLABEL_DATA",
            data.display()
        )
    })
}

/// The sequences of a real data set, in order.
pub fn real_sequences(data_set: &str) -> Vec<PathBuf> {
    let entries = real_data(data_set).read_dir().unwrap();
    let mut sequences: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    sequences.sort();
    assert!(!sequences.is_empty(), "{data_set} is empty");
    sequences
}

fn isometry([x, y, z, _]: Matrix) -> Isometry3<f64> {
    from_matrix([x, y, z]).unwrap()
}

pub trait Moving {
    fn at(&self, time: f64) -> Isometry3<f64>;
}

impl Moving for Drive {
    fn at(&self, time: f64) -> Isometry3<f64> {
        isometry(self.pose(time))
    }
}

pub trait Placed {
    fn placed(&self) -> Isometry3<f64>;
}

impl Placed for SimulatedScan {
    fn placed(&self) -> Isometry3<f64> {
        isometry(self.pose)
    }
}
