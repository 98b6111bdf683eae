//! When, and in which frame, something was measured.

/// Nanoseconds on the clock that stamped the message.
pub type Stamp = i64;

/// When, and in which frame, something was measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub stamp: Stamp,
    pub frame_id: String,
}

/// Seconds from `earlier` to `later`.
pub fn seconds(earlier: Stamp, later: Stamp) -> f64 {
    later.saturating_sub(earlier) as f64 * 1e-9
}

/// The stamp that is `seconds` later.
pub fn after(stamp: Stamp, seconds: f64) -> Stamp {
    stamp.saturating_add((seconds * 1e9) as Stamp)
}
