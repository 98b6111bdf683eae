//! How a cell's obstacles were seen, and seen through.

#[derive(Clone, Copy, Default)]
pub struct Sight {
    /// The number of the last scan that met them, from 1, and how many have.
    last: u32,
    hits: u8,
    /// The scans since then whose rays passed through.
    passes: u8,
    /// The least range at which they were met, in meters.
    nearest: u8,
}

impl Sight {
    pub fn is_new(self) -> bool {
        self.hits == 0
    }

    pub fn is_of(self, scan: u32) -> bool {
        self.last == scan
    }

    pub fn meet(&mut self, scan: u32, range: f32) {
        let before = if self.is_new() { u8::MAX } else { self.nearest };
        *self = Self {
            last: scan,
            hits: self.hits.saturating_add(1),
            passes: 0,
            nearest: before.min(range as u8),
        };
    }

    pub fn pass(&mut self, scan: u32, range: f32) {
        // From much farther than it was ever seen, rays may just miss a thin thing.
        let is_telling = !self.is_of(scan) && range < 1.5 * f32::from(self.nearest) + 5.0;
        self.passes = self.passes.saturating_add(is_telling.into());
    }

    /// What has stood for long must be gone for longer.
    pub fn has_left(self) -> bool {
        self.passes >= 2 + self.hits.min(30) / 2
    }
}
