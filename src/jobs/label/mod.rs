//! Labels a source, and writes a bag or cloud files.

pub mod bag;
mod export;
pub mod files;
pub(super) mod labeled_file;
pub(super) mod plan;
mod report;

pub use report::{BagReport, FileReport, write_shares};
