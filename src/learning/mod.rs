//! Where models come from, and how good they are: the simulator, training and scoring.

#[cfg(feature = "cli")]
pub mod score;
pub mod simulate;
#[cfg(feature = "cli")]
pub mod train;
