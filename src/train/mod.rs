//! Fits a model to labeled scans.
