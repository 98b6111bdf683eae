//! Levels, deskews and registers scans.
