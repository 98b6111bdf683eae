//! A cell's place as one number.

/// Keys sort by x, then y, then layer, so a column's cells are adjacent.
pub struct Key;

impl Key {
    pub const COLUMNS: u32 = 1 << 11;
    pub const LAYERS: u32 = 1 << 10;
    pub const X_SHIFT: u32 = 21;
    pub const Y_SHIFT: u32 = 10;

    /// How far from the origin there are voxels of this width: horizontally and vertically.
    pub fn reach(voxel_width: f32) -> [f32; 2] {
        [Self::COLUMNS / 2 - 1, Self::LAYERS / 4 - 1].map(|widths| widths as f32 * voxel_width)
    }

    pub fn split(key: u32) -> [u32; 3] {
        [
            key >> Self::X_SHIFT,
            (key >> Self::Y_SHIFT) % Self::COLUMNS,
            key % Self::LAYERS,
        ]
    }

    /// The key of the cell, twice as large, that holds this one.
    pub fn parent(key: u32) -> u32 {
        (key & !(1 << Self::X_SHIFT | 1 << Self::Y_SHIFT)) >> 1
    }
}

/// The key of misses and of points beyond the grid. It sorts last.
pub const OUTSIDE: u32 = u32::MAX;
