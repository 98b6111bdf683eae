//! The engine as its users drive it, on simulated scans.

mod clouds;
mod deskewing;
mod drivers;
mod malformed;
mod outputs;
mod poses;
mod rig;
mod settings;
mod timing;
mod up;
mod window;
