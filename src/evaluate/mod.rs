//! Accuracy against labeled scans.
