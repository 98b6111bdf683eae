//! Heights in the map, which are whole millimeters.

#[inline(always)]
pub fn millimeters(meters: f32) -> i16 {
    (meters * 1e3) as i16
}

#[inline(always)]
pub fn meters(millimeters: i16) -> f32 {
    f32::from(millimeters) * 1e-3
}

/// Heights in millimeters.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Span {
    pub low: i16,
    pub high: i16,
}

impl Span {
    pub const EMPTY: Self = Self {
        low: i16::MAX,
        high: i16::MIN,
    };

    pub fn at(z: i16) -> Self {
        Self { low: z, high: z }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}
