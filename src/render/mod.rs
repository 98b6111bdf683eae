//! Pictures of scans and of figures.
