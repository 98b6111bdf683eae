//! The engine as its users drive it, on simulated scans.

mod clouds;
mod deskewing;
mod drivers;
mod labeler;
mod malformed;
mod outputs;
mod poses;
mod rig;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod timing;
mod up;
mod window;
