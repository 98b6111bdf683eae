//! What the sensor sees before and behind a place, by bearing.
//!
//! Nothing is seen behind a building, and a parked car is usually the first thing in its direction.

use super::pyramid::{Center, turn};
use crate::method::simd::refill;

const SECTORS: usize = 256;

#[derive(Default)]
pub struct Sightlines {
    farthest: Vec<f32>,
    nearest_obstacle: Vec<f32>,
}

/// A place by its sector and its range.
#[derive(Clone, Copy)]
pub struct Bearing {
    pub sector: u8,
    pub range: f32,
}

/// The view in a place's sector and the two beside it, in meters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sight {
    /// How far beyond the place something is seen, in the least and the most open of them.
    pub least_beyond: f32,
    pub most_beyond: f32,
    /// How far it lies behind the first obstacle.
    pub behind_obstacle: f32,
}

impl Bearing {
    #[inline(always)]
    pub fn of(center: &Center) -> Self {
        Self {
            sector: (turn(center.x, center.y) * (SECTORS / 4) as f32) as u8,
            range: center.range(),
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

    #[inline(always)]
    pub fn around(&self, Bearing { sector, range }: Bearing) -> Sight {
        let sectors = [sector.wrapping_sub(1), sector, sector.wrapping_add(1)].map(usize::from);
        let [a, b, c] = sectors.map(|sector| self.farthest[sector]);
        let [d, e, f] = sectors.map(|sector| self.nearest_obstacle[sector]);
        Sight {
            least_beyond: a.min(b).min(c) - range,
            most_beyond: a.max(b).max(c) - range,
            behind_obstacle: range - d.min(e).min(f),
        }
    }
}
