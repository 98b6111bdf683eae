//! Accuracy against labeled scans.

mod confusion;
mod report;

pub use confusion::Confusion;
pub use report::{Evaluation, RING_WIDTH, Report, RingScore};
