//! Pictures of scans and of results. Each function returns the bytes of a PNG file.

mod camera;
pub mod canvas;
mod ceiling;
mod charts;
mod views;

pub use canvas::refuse_foreign;
pub use charts::{Axes, LineChart, Series, confusion_matrix};
pub use views::{Labeling, Swatch, scan_views};
