//! What users ask for, with no trace of how they asked: no clap, r2r or pyo3.
//!
//! A [`source`] gives scans from a bag or from files, and [`replay`] is the one loop that takes them
//! through the engine, for [`label`], [`map`], [`eval`], [`bench`] and [`render`]. [`labeler`] and [`engine`]
//! are the Rust API.

#[cfg(feature = "cli")]
pub mod bench;
#[cfg(feature = "cli")]
pub mod demo;
pub mod engine;
#[cfg(feature = "cli")]
pub mod eval;
#[cfg(feature = "cli")]
pub mod info;
#[cfg(feature = "cli")]
pub mod label;
pub mod labeler;
#[cfg(feature = "cli")]
pub mod map;
pub mod outputs;
#[cfg(feature = "cli")]
pub mod pictures;
#[cfg(feature = "cli")]
pub mod render;
#[cfg(feature = "cli")]
pub mod replay;
#[cfg(feature = "cli")]
pub mod setup;
#[cfg(feature = "cli")]
pub mod source;
#[cfg(feature = "cli")]
pub mod topics;

/// Told how much is done, and of how much; that is 0 while it is unknown. An error from it cancels
/// the job.
#[cfg(feature = "cli")]
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> anyhow::Result<()>;
