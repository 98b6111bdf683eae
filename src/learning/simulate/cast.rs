//! Ray casting. The beams of one firing lie in a plane, so whatever that plane misses is skipped
//! for all of them at once, however the sensor moves.

use super::dice::Dice;
use super::material::Hit;
use super::scene::Object;
use super::solid::Solid;
use super::{GROUND, Placement, Scene, Vec3};
use crate::method::classes::UNLABELED;
use std::ops::Range;

/// The beams of one firing.
pub struct Fan<'a> {
    scene: &'a Scene,
    /// Nearest first, so that what is hidden is rejected early.
    objects: Vec<(u32, &'a Object)>,
    /// The sine and cosine of each beam's elevation, and its tangent.
    beams: Vec<(f32, f32)>,
    slopes: Vec<f32>,
    max_range: f32,
    /// Seconds for which things have moved.
    pub time: f32,
    echoes: Vec<(Hit, Source)>,
}

/// What a ray ended on.
#[derive(Clone, Copy)]
pub struct Source {
    pub label: u8,
    /// The object's number, from 1; 0 for the ground and for nothing.
    pub instance: u32,
}

/// Where the fan is, in the scene's frame.
struct Plane {
    origin: Vec3,
    ahead: Vec3,
    up: Vec3,
    normal: Vec3,
}

impl Plane {
    fn new(origin: Vec3, ahead: Vec3, up: Vec3) -> Self {
        Self {
            origin,
            ahead,
            up,
            normal: ahead.cross(&up),
        }
    }
}

impl<'a> Fan<'a> {
    pub fn new(
        scene: &'a Scene,
        elevations: impl Iterator<Item = f32>,
        max_range: f32,
        position: &Vec3,
    ) -> Self {
        let mut objects: Vec<_> = (1..).zip(&scene.objects).collect();
        objects.sort_by_cached_key(|(_, object)| (object.center - position).norm() as u32);
        let beams: Vec<_> = elevations.map(f32::sin_cos).collect();
        Self {
            scene,
            objects,
            slopes: beams.iter().map(|(sin, cos)| sin / cos).collect(),
            beams,
            max_range,
            time: 0.0,
            echoes: Vec::new(),
        }
    }

    /// The hit and source of each beam, fired toward `azimuth` in the sensor's frame.
    pub fn cast(&mut self, pose: &Placement, azimuth: &Vec3, dice: &mut Dice) -> &[(Hit, Source)] {
        let plane = Plane::new(pose.translation.vector, pose * azimuth, pose * Vec3::z());
        self.meet_objects(&plane, dice);
        self.meet_ground(&plane, dice);
        &self.echoes
    }

    /// What the same beams would meet after a level mirror at this height.
    pub fn mirrored(
        &mut self,
        pose: &Placement,
        azimuth: &Vec3,
        level: f32,
        dice: &mut Dice,
    ) -> Vec<Hit> {
        let flip = |it: Vec3| Vec3::new(it.x, it.y, -it.z);
        let origin = flip(pose.translation.vector) + Vec3::z() * 2.0 * level;
        self.meet_objects(
            &Plane::new(origin, flip(pose * azimuth), flip(pose * Vec3::z())),
            dice,
        );
        self.echoes.iter().map(|(hit, _)| *hit).collect()
    }

    fn meet_objects(&mut self, plane: &Plane, dice: &mut Dice) {
        self.echoes.clear();
        let miss = (
            Hit::unless(true, self.max_range),
            Source {
                label: UNLABELED,
                instance: 0,
            },
        );
        self.echoes.resize(self.beams.len(), miss);
        for index in 0..self.objects.len() {
            let (instance, object) = self.objects[index];
            let plane = &Plane {
                origin: plane.origin - object.velocity * self.time,
                ..*plane
            };
            let offset = object.center - plane.origin;
            if offset.dot(&plane.normal).abs() < object.radius
                && offset.dot(&plane.ahead) > -object.radius
            {
                for solid in &object.solids {
                    self.meet_solid(
                        solid,
                        Source {
                            label: object.label,
                            instance,
                        },
                        plane,
                        dice,
                    );
                }
            }
        }
    }

    fn meet_solid(&mut self, solid: &Solid, source: Source, plane: &Plane, dice: &mut Dice) {
        let [right, left] = solid.extent(&plane.origin, &plane.normal);
        if right > 0.0 || left < 0.0 {
            return;
        }
        let [near, far] = solid.extent(&plane.origin, &plane.ahead);
        if far <= 0.0 {
            return;
        }
        let [low, high] = solid.extent(&plane.origin, &plane.up);
        let near = near.max(1e-3);
        let slopes = (low / near).min(low / far)..(high / near).max(high / far);
        let [origin, ahead, up] =
            [plane.origin - solid.center, plane.ahead, plane.up].map(|v| solid.to_unit * v);
        for beam in self.beams_within(slopes) {
            let ((sin, cos), limit) = (self.beams[beam], self.echoes[beam].0.distance);
            if limit > near
                && let Some(hit) = solid.hit(&origin, &(ahead * cos + up * sin), limit, dice)
            {
                self.echoes[beam] = (hit, source);
            }
        }
    }

    fn beams_within(&self, slopes: Range<f32>) -> Range<usize> {
        let below = |limit: f32| self.slopes.partition_point(|&slope| slope < limit);
        below(slopes.start)..below(slopes.end)
    }

    /// Goes from the lowest beam up: each is clear of the ground as far as the one below it was.
    fn meet_ground(&mut self, plane: &Plane, dice: &mut Dice) {
        let terrain = &self.scene.terrain;
        let mut clear = 0.0;
        for step in 0..self.beams.len() {
            let upside_down = plane.up.z < 0.0;
            let beam = if upside_down {
                self.beams.len() - 1 - step
            } else {
                step
            };
            let ((sin, cos), limit) = (self.beams[beam], self.echoes[beam].0.distance);
            // The beams of a sensor on its side do not lie above one another.
            let from = f32::from(plane.up.z.abs() > 0.7) * clear / cos;
            if from >= limit {
                continue;
            }
            let direction = plane.ahead * cos + plane.up * sin;
            let found = terrain.hit(&plane.origin, &direction, from, limit);
            clear = found.unwrap_or(limit) * cos;
            if let Some(top) = found {
                let point = plane.origin + direction * top;
                let distance = top + terrain.penetration(&point, &direction, dice);
                // At grazing angles the ground sends little light back.
                let faded = distance > self.scene.ground_reach * dice.between(0.6, 1.4);
                if distance < limit {
                    self.echoes[beam] = (
                        Hit::unless(faded, distance),
                        Source {
                            label: GROUND,
                            instance: 0,
                        },
                    );
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learning::simulate::Place;
    use crate::learning::simulate::material::Material;

    /// Tries every solid, and walks to the ground in small steps.
    fn slow_distance(scene: &Scene, origin: &Vec3, direction: &Vec3, max_range: f32) -> f32 {
        let solids = scene.objects.iter().flat_map(|object| &object.solids);
        let entries = solids.filter_map(|solid| {
            solid.crossing(
                &(solid.to_unit * (origin - solid.center)),
                &(solid.to_unit * direction),
            )
        });
        let ahead = entries.map(|span| span[0]).filter(|&enter| enter >= 0.0);
        let nearest = ahead.fold(max_range, f32::min);
        let mut steps = (0..(nearest * 100.0) as u32).map(|step| step as f32 / 100.0);
        let is_buried = |&distance: &f32| {
            let point = origin + direction * distance;
            point.z < scene.terrain.height(point.x, point.y)
        };
        steps.find(is_buried).unwrap_or(nearest)
    }

    #[test]
    fn a_fan_at_any_attitude_equals_single_rays() {
        let mut dice = Dice::new(1);
        let (mut rays, mut wrong) = (0, 0);
        for (seed, place) in (0..).zip(Place::ALL) {
            let mut scene = Scene::generate(place, seed);
            // Grass and materials are random, so they are left out.
            scene.terrain.verges = Default::default();
            let solids = scene
                .objects
                .iter_mut()
                .flat_map(|object| &mut object.solids);
            solids.for_each(|solid| solid.material = Material::Matte);
            let origin = Vec3::z() * (scene.ground_height([0.0; 2]) + 1.5);
            let elevations = (-12..8).map(|step| step as f32 * 0.04);
            let mut fan = Fan::new(&scene, elevations.clone(), 40.0, &origin);
            for _ in 0..40 {
                let roll = Placement::rotation(Vec3::x() * dice.maybe(0.5, -3.2, 3.2));
                let pose = roll * Placement::rotation(Vec3::z() * dice.angle());
                let pose = nalgebra::Translation3::from(origin) * pose;
                let echoes = fan.cast(&pose, &Vec3::x(), &mut dice);
                for (elevation, (hit, _)) in elevations.clone().zip(echoes) {
                    let direction = pose * Vec3::new(elevation.cos(), 0.0, elevation.sin());
                    let expected = slow_distance(&scene, &origin, &direction, 40.0);
                    rays += 1;
                    wrong += u32::from((hit.distance - expected).abs() > 0.05);
                }
            }
        }
        // A ray that grazes a crest may step over it.
        assert!(wrong * 200 < rays, "{wrong} of {rays} rays differ");
    }
}
