//! The engine as its users drive it, on simulated scans.

mod clouds;
mod deskewing;
mod drivers;
mod grid;
mod labeler;
mod malformed;
mod objects;
mod outputs;
mod poses;
mod rig;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod timing;
mod up;
mod window;
