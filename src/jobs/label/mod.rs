//! Labels a source, and writes a bag or cloud files.

pub mod bag;
mod export;
pub mod files;
mod plan;
mod report;

pub use report::{BagReport, FileReport};
