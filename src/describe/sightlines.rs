//! What the sensor sees before and behind a place, by bearing.
//!
//! Nothing is seen behind a building, and a parked car is usually the first thing in its direction.

use crate::simd::refill;

const SECTORS: usize = 256;

#[derive(Default)]
pub struct Sightlines {
    farthest: Vec<f32>,
    nearest_obstacle: Vec<f32>,
}

/// A place by its sector and its range.
#[derive(Clone, Copy)]
pub struct Bearing {
    sector: u8,
    pub range: f32,
}

impl Bearing {
    #[inline(always)]
    pub fn of(&[x, y, ..]: &[f32; 4]) -> Self {
        // Grows with the angle as atan2 does, from 0 to 2 on each side.
        let turn = (1.0 - x / (x.abs() + y.abs() + 1e-6)).copysign(y);
        Self {
            sector: ((turn + 2.0) * (SECTORS / 4) as f32) as u8,
            range: (x * x + y * y).sqrt(),
        }
    }
}

impl Sightlines {
    #[inline(always)]
    pub fn trace(
        &mut self,
        seen: impl Iterator<Item = Bearing>,
        obstacles: impl Iterator<Item = Bearing>,
    ) {
        refill(&mut self.farthest, SECTORS, 0.0);
        refill(&mut self.nearest_obstacle, SECTORS, f32::MAX);
        for Bearing { sector, range } in seen {
            let farthest = &mut self.farthest[usize::from(sector)];
            *farthest = if range > *farthest { range } else { *farthest };
        }
        for Bearing { sector, range } in obstacles {
            let nearest = &mut self.nearest_obstacle[usize::from(sector)];
            *nearest = if range < *nearest { range } else { *nearest };
        }
    }

    /// How far beyond the place something is seen: in the least and the most open of three sectors.
    /// Then how far before it the first obstacle stands.
    #[inline(always)]
    pub fn around(&self, Bearing { sector, range }: Bearing) -> [f32; 3] {
        let sectors = [sector.wrapping_sub(1), sector, sector.wrapping_add(1)].map(usize::from);
        let [a, b, c] = sectors.map(|sector| self.farthest[sector]);
        let [d, e, f] = sectors.map(|sector| self.nearest_obstacle[sector]);
        [
            a.min(b).min(c) - range,
            a.max(b).max(c) - range,
            range - d.min(e).min(f),
        ]
    }
}
