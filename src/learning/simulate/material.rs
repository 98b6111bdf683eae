//! What a solid does to a ray: return it, swallow it, or let it in or through.

use super::Vec3;
use super::dice::{Dice, noise};
use super::solid::{Solid, Span};

#[derive(Clone, Copy)]
pub enum Material {
    Matte,
    /// Stone or boards, uneven by about this much.
    Rough {
        depth: f32,
    },
    /// Glossy: loses up to this share of returns, in patches.
    Paint {
        loss: f32,
    },
    /// Wire mesh or spokes, which stop this share of rays.
    Mesh {
        cover: f32,
    },
    /// Upright slats along the solid's first axis.
    Slats {
        period: f32,
        cover: f32,
    },
    Foliage(Foliage),
    /// Glass between a painted roof and pillars.
    Cabin {
        loss: f32,
        tint: f32,
    },
    Facade(Windows),
}

#[derive(Clone, Copy)]
pub struct Foliage {
    /// How far a ray gets into a clump of leaves, on average.
    pub free_path: f32,
    pub clump_size: f32,
    /// From -1, leaves throughout, by 0, half the volume, to 1, none.
    pub gaps: f32,
}

/// A grid of windows on all four walls, counted from the top.
#[derive(Clone, Copy)]
pub struct Windows {
    /// Width and height of a cell of the grid, and of the window in it.
    pub bay: [f32; 2],
    pub size: [f32; 2],
    pub recess: f32,
    /// The share of windows without blinds, which show the room behind or nothing.
    pub clear: f32,
    /// The depth of panels, joints and ornaments on the wall between the windows.
    pub relief: f32,
}

/// The end of a ray.
#[derive(Clone, Copy)]
pub struct Hit {
    pub distance: f32,
    /// The range that the sensor measures; NaN if nothing comes back.
    pub range: f32,
    /// Above 0, only a sensitive lidar gets the return.
    pub faintness: f32,
}

impl Hit {
    pub fn at(distance: f32) -> Self {
        Self::faint(distance, 0.0)
    }

    pub fn faint(distance: f32, faintness: f32) -> Self {
        Self {
            distance,
            range: distance,
            faintness,
        }
    }

    pub fn unless(lost: bool, distance: f32) -> Self {
        let range = if lost { f32::NAN } else { distance };
        Self {
            range,
            ..Self::at(distance)
        }
    }
}

impl Solid {
    /// Where a ray in unit coordinates ends in this solid, if it does so before `limit`.
    pub fn hit(&self, origin: &Vec3, direction: &Vec3, limit: f32, dice: &mut Dice) -> Option<Hit> {
        let [enter, leave] = self.crossing(origin, direction)?;
        if enter >= limit {
            return None;
        }
        let unit = |distance: f32| origin + direction * distance;
        let meters = |distance: f32| unit(distance).component_mul(&self.half_size);
        let painted = |loss: f32, distance: f32, dice: &mut Dice| {
            let point = meters(distance) + self.center;
            let patch = noise_3d(point.component_mul(&Vec3::new(1.2, 1.2, 3.5)));
            // Lamps, grilles, seams and wheel arches lie deeper than the panels.
            let hollow = (noise_3d(point * 4.0) - 0.1).max(0.0) * 0.22;
            Hit::faint(
                distance + hollow,
                patch + dice.within(0.15) + 1.3 * loss - 0.65,
            )
        };
        match self.material {
            Material::Foliage(foliage) => {
                let span = [enter.max(0.0), leave.min(limit)];
                foliage.hit(span, |distance| meters(distance) + self.center, dice)
            }
            _ if enter < 0.0 => None,
            Material::Matte => Some(Hit::at(enter)),
            Material::Rough { depth } => {
                let dent = 0.5 + noise_3d(meters(enter) * 3.0 + self.center);
                Some(Hit::at(enter + depth * dent))
            }
            Material::Paint { loss } => Some(painted(loss, enter, dice)),
            Material::Mesh { cover } => {
                // A beam that is only partly stopped gives a weak echo, and a poor range.
                dice.chance(cover)
                    .then(|| Hit::at(enter + dice.normal(0.025)))
            }
            Material::Slats { period, cover } => {
                let along = |distance| (meters(distance).x + self.half_size.x) / period;
                let (first, last) = (along(enter), along(leave));
                let blocked = first.fract() < cover || last.fract() < cover;
                (blocked || first as i32 != last as i32).then_some(Hit::at(enter))
            }
            Material::Cabin { loss, tint } => {
                let is_metal = |point: Vec3| {
                    let at_screen = point.x.abs() + 0.25 * point.z > 0.62;
                    let at_corner = at_screen && (0.55..0.72).contains(&point.y.abs());
                    point.z > 0.72
                        || (point.x + 0.1).abs() < 0.05 && point.y.abs() > 0.5
                        || at_corner
                };
                if is_metal(unit(enter)) {
                    Some(painted(loss, enter, dice))
                } else if dice.chance(tint) {
                    Some(Hit::faint(
                        enter,
                        0.1 - noise_3d(meters(enter) + self.center),
                    ))
                } else {
                    (leave < limit && is_metal(unit(leave))).then(|| painted(0.4, leave, dice))
                }
            }
            Material::Facade(windows) => {
                let wall = usize::from(unit(enter).x.abs() < unit(enter).y.abs());
                let point = meters(enter) + self.half_size;
                let on_wall = [point[1 - wall], 2.0 * self.half_size.z - point.z];
                let incidence = (direction[wall] * self.half_size[wall]).abs();
                let range = enter + windows.depth(on_wall, incidence, dice).min(leave - enter);
                let lost = range >= leave && leave - enter > 1.0;
                Some(if lost {
                    Hit::faint(enter + windows.recess, 0.6)
                } else {
                    Hit {
                        range,
                        ..Hit::at(enter)
                    }
                })
            }
        }
    }
}

impl Foliage {
    fn hit(&self, span: Span, point: impl Fn(f32) -> Vec3, dice: &mut Dice) -> Option<Hit> {
        let [mut distance, leave] = span;
        loop {
            // A beam covers several leaves, whose echoes merge.
            distance += (dice.exponential(self.free_path) + dice.exponential(self.free_path)) / 2.0;
            if distance >= leave {
                return None;
            }
            if noise_3d(point(distance) / self.clump_size) > self.gaps {
                return Some(Hit::at(distance));
            }
        }
    }
}

impl Windows {
    /// How much farther than the wall a ray gets; infinite if it never returns.
    fn depth(&self, on_wall: [f32; 2], incidence: f32, dice: &mut Dice) -> f32 {
        let cell = [0, 1].map(|axis| on_wall[axis] / self.bay[axis]);
        let off_center = |axis: usize| (cell[axis].fract() - 0.5).abs() * self.bay[axis];
        let which = noise(
            cell[0].trunc() + self.bay[0].to_bits() as u8 as f32,
            cell[1].trunc(),
        );
        if (0..2).any(|axis| off_center(axis) > self.size[axis] / 2.0) || which > 0.7 {
            let panel = noise(
                (on_wall[0] * 1.3).trunc(),
                (on_wall[1] * 0.9).trunc() + self.bay[1],
            );
            return self.relief * (panel - 0.2).max(0.0) / incidence.max(0.4);
        }
        let to_pane = self.recess / incidence;
        if to_pane > self.size[0] {
            dice.between(0.0, self.size[0])
        } else if which > 1.7 * self.clear - 1.0 || off_center(0) < 0.05 || dice.chance(0.15) {
            to_pane
        } else if which > -0.3 && dice.chance(0.6) {
            to_pane + dice.between(0.15, 0.5) // curtains
        } else if incidence > 0.5 && dice.chance(0.4) {
            (3.0 + 2.0 * which) / incidence
        } else {
            f32::INFINITY
        }
    }
}

fn noise_3d(p: Vec3) -> f32 {
    (noise(p.x + 0.6 * p.z, p.y - 0.3 * p.z) + noise(p.z - 0.4 * p.y, 0.7 * (p.x + p.y) + 17.0))
        / 2.0
}
