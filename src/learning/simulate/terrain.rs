//! The ground: a height field made of a slope, hills, a road and the verges beside it.

use super::Vec3;
use super::dice::{Dice, noise};

/// The default is the plane z = 0. The road runs along the x axis.
#[derive(Clone, Default)]
pub struct Terrain {
    /// Rise per meter along x and y.
    pub grade: [f32; 2],
    pub ramp: Ramp,
    /// The height of swells about 25 m wide.
    pub hills: f32,
    /// Which part of the noise this terrain uses.
    pub shift: f32,
    pub road: Road,
    /// Left and right of the road.
    pub verges: [Verge; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Ramp {
    pub from_x: f32,
    pub length: f32,
    pub grade: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Road {
    pub half_width: f32,
    pub curvature: f32,
    /// Fall per meter from the middle to the edges.
    pub camber: f32,
    pub bumps: f32,
    pub crossing: Option<Crossing>,
}

#[derive(Clone, Copy)]
pub struct Crossing {
    pub x: f32,
    pub half_width: f32,
    /// Whether it leaves to the left, and to the right.
    pub arms: [bool; 2],
}

/// A cross-section from the road's edge outward. Its last sample goes on for ever.
#[derive(Clone, Default)]
pub struct Verge(Vec<Sample>);

#[derive(Clone, Copy, Default)]
struct Sample {
    height: f32,
    cover: Cover,
}

/// The heights of unevenness and of grass; both zero for paving.
#[derive(Clone, Copy, Default)]
pub struct Cover {
    pub bumps: f32,
    pub grass: f32,
}

const SAMPLES_PER_METER: f32 = 20.0;
const CORNER_RADIUS: f32 = 5.0;

impl Verge {
    /// Adds a strip that rises evenly over its width.
    pub fn strip(&mut self, width: f32, rise: f32, cover: Cover) {
        if self.0.is_empty() {
            self.0.push(Sample::default());
        }
        let base = self.0[self.0.len() - 1].height;
        let steps = (width * SAMPLES_PER_METER).ceil();
        self.0.extend((1..=steps as u32).map(|step| Sample {
            height: base + rise * step as f32 / steps,
            cover,
        }));
    }

    pub fn curb(&mut self, height: f32) {
        self.strip(1.0 / SAMPLES_PER_METER, height, Cover::default());
    }

    pub fn width(&self) -> f32 {
        self.0.len() as f32 / SAMPLES_PER_METER
    }

    fn at(&self, out: f32) -> Sample {
        let position = out * SAMPLES_PER_METER;
        let index = position as usize;
        match self.0.get(index..index.saturating_add(2)) {
            Some([near, far]) => Sample {
                height: near.height + (far.height - near.height) * (position - index as f32),
                cover: near.cover,
            },
            _ => self.0.last().copied().unwrap_or_default(),
        }
    }
}

impl Road {
    /// The y of the road's middle.
    pub fn middle(&self, x: f32) -> f32 {
        self.curvature * x * x / 2.0
    }

    /// The side (0 is left) and the distance from the nearest road's edge, negative on a road.
    pub fn locate(&self, x: f32, y: f32) -> (usize, f32) {
        let across = y - self.middle(x);
        let (side, out) = (usize::from(across < 0.0), across.abs() - self.half_width);
        let Some(crossing) = self.crossing.filter(|crossing| crossing.arms[side]) else {
            return (side, out);
        };
        let other = (x - crossing.x).abs() - crossing.half_width;
        let [a, b] = [out, other].map(|out| CORNER_RADIUS - out);
        if a > 0.0 && b > 0.0 {
            (side, CORNER_RADIUS - (a * a + b * b).sqrt())
        } else {
            (side, out.min(other))
        }
    }
}

impl Terrain {
    pub fn height(&self, x: f32, y: f32) -> f32 {
        self.soil_and_grass(x, y).0
    }

    /// The height of the soil, and of the grass above it.
    pub fn soil_and_grass(&self, x: f32, y: f32) -> (f32, f32) {
        let texture = |amount: f32, size: f32| match amount {
            0.0 => 0.0,
            _ => amount * noise(x * size.recip() + self.shift, y * size.recip() - self.shift),
        };
        let (side, out) = self.road.locate(x, y);
        let Sample { height, cover } = if out > 0.0 {
            self.verges[side].at(out)
        } else {
            Sample {
                height: self.road.camber * (-out).min(self.road.half_width),
                cover: Cover::default(),
            }
        };
        let slope = self.grade[0] * x + self.grade[1] * y;
        let ramp = self.ramp.grade * (x - self.ramp.from_x).max(0.0).min(self.ramp.length);
        let relief = texture(self.hills, 25.0) + texture(self.road.bumps + cover.bumps, 1.7);
        let grass = cover.grass + texture(cover.grass, 4.0) + texture(cover.grass * 0.7, 0.35);
        (slope + ramp + relief + height, grass.max(0.0))
    }

    /// The distance at which a ray that is known to be clear up to `from` meets soil or the top
    /// of the grass, if it does so before `limit`.
    pub fn hit(&self, origin: &Vec3, direction: &Vec3, from: f32, limit: f32) -> Option<f32> {
        let probe = |distance: f32| {
            let point = origin + direction * distance;
            let (soil, grass) = self.soil_and_grass(point.x, point.y);
            (distance, point.z - soil - grass)
        };
        let mut above = probe(from);
        if above.1 <= 0.0 {
            return Some(from);
        }
        let descent = (-direction.z).max(0.02);
        let mut below = loop {
            let step = (1.1 * above.1 / descent + 0.02).min(0.3 + 0.08 * above.0);
            let next = probe((above.0 + step).min(limit));
            if next.1 <= 0.0 {
                break next;
            } else if next.0 >= limit {
                return None;
            }
            above = next;
        };
        let secant = |a: (f32, f32), b: (f32, f32)| a.0 + (b.0 - a.0) * a.1 / (a.1 - b.1);
        for _ in 0..5 {
            if above.1.min(-below.1) < 0.004 {
                break;
            }
            let next = probe(secant(above, below));
            *(if next.1 > 0.0 { &mut above } else { &mut below }) = next;
        }
        Some(secant(above, below))
    }

    /// How far a ray that reached the top of the grass at `point` gets into it.
    pub fn penetration(&self, point: &Vec3, direction: &Vec3, dice: &mut Dice) -> f32 {
        let (side, out) = self.road.locate(point.x, point.y);
        match self.verges[side].at(out).cover.grass {
            0.0 => 0.0,
            grass => {
                let to_soil = grass / (0.08 - direction.z).max(0.08);
                dice.exponential(0.12 + grass).min(to_soil)
            }
        }
    }
}
