//! A scene under construction, and the ways of lining its roads with things.

use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::props::barriers::Barrier;
use crate::learning::simulate::props::plants::Hedge;
use crate::learning::simulate::props::{people, plants, vehicles};
use crate::learning::simulate::solid::{Solid, Span};
use crate::learning::simulate::terrain::{Cover, Crossing, Ramp};
use crate::learning::simulate::{
    BICYCLE, FENCE, PERSON, Placement, Scene, VEGETATION, VEHICLE, Vec3,
};
use std::f32::consts::{FRAC_PI_2, PI};

/// Roads are lined this far from the origin.
pub const REACH: f32 = 70.0;

pub struct Site {
    pub scene: Scene,
    pub dice: Dice,
}

/// One edge of a road. Spots beside it are given as `[along, out]`; `out` is negative on the road.
#[derive(Clone, Copy)]
pub struct Edge {
    /// Where it would be if the road were straight.
    origin: [f32; 2],
    yaw: f32,
    /// The verge that it has.
    pub side: usize,
    pub span: Span,
}

impl Site {
    pub fn new(mut dice: Dice) -> Self {
        let mut scene = Scene::flat();
        scene.terrain.shift = dice.between(0.0, 64.0);
        scene.ground_reach = dice.scale(35.0, 100.0);
        Self { scene, dice }
    }

    /// Slopes, swells, a bend and sometimes a ramp of up to 15°.
    pub fn relief(&mut self, is_rough: bool) {
        let (terrain, dice) = (&mut self.scene.terrain, &mut self.dice);
        let steep = if is_rough {
            0.08
        } else {
            0.008 + dice.maybe(0.25, 0.0, 0.05)
        };
        terrain.grade = [dice.normal(steep), dice.normal(0.6 * steep)];
        terrain.hills = dice.scale(0.05, 0.5) * if is_rough { 4.0 } else { 1.0 };
        terrain.road.curvature = dice.maybe(0.5, -0.014, 0.014);
        if dice.chance(if is_rough { 0.5 } else { 0.08 }) {
            terrain.grade[0] *= 0.3;
            terrain.ramp = Ramp {
                from_x: dice.between(-15.0, 10.0),
                length: dice.scale(3.0, 20.0),
                grade: dice.within(0.27),
            };
        }
    }

    /// A paved road, with a junction at the given probability.
    pub fn pave(&mut self, half_width: f32, junction: f32) {
        let (road, dice) = (&mut self.scene.terrain.road, &mut self.dice);
        road.half_width = half_width;
        road.camber = dice.between(0.0, 0.1) / half_width.max(3.5);
        road.bumps = dice.between(0.0, 0.012);
        road.crossing = dice.chance(junction).then(|| Crossing {
            x: dice.normal(14.0),
            half_width: dice.between(2.5, 3.0 + 0.6 * half_width),
            arms: dice.weighted(&[(2, [true, true]), (1, [true, false]), (1, [false, true])]),
        });
    }

    /// Grass of up to this height, on ground that is as uneven as such grass suggests.
    pub fn grass(&mut self, tallest: f32) -> Cover {
        let grass = self.dice.scale(0.015, tallest);
        let bumps = self.dice.between(0.01, 0.03 + 0.4 * grass);
        Cover { bumps, grass }
    }

    /// The edges of the road and of the arms of its junction.
    pub fn edges(&self) -> Vec<Edge> {
        let road = self.scene.terrain.road;
        let mut edges = Vec::new();
        for (side, sign, yaw) in [(0, 1.0, 0.0), (1, -1.0, PI)] {
            let y = sign * road.half_width;
            let edge = |x, yaw, span| Edge {
                origin: [x, y],
                yaw,
                side,
                span,
            };
            edges.push(edge(0.0, yaw, [-REACH, REACH]));
            if let Some(arm) = road.crossing.filter(|crossing| crossing.arms[side]) {
                let [first, second] = [-sign, sign].map(|sign| arm.x + sign * arm.half_width);
                edges.push(edge(first, yaw + FRAC_PI_2, [0.0, 50.0]));
                edges.push(edge(second, yaw - FRAC_PI_2, [-50.0, 0.0]));
            }
        }
        edges
    }

    pub fn point(&self, edge: &Edge, [along, out]: [f32; 2]) -> [f32; 2] {
        let (sin, cos) = edge.yaw.sin_cos();
        let x = edge.origin[0] + along * cos - out * sin;
        let y = edge.origin[1] + along * sin + out * cos;
        [x, y + self.scene.terrain.road.middle(x)]
    }

    /// The direction of the edge at a spot.
    pub fn heading(&self, edge: &Edge, [along, out]: [f32; 2]) -> f32 {
        let [from, to] = [along - 0.5, along + 0.5].map(|along| self.point(edge, [along, out]));
        (to[1] - from[1]).atan2(to[0] - from[0])
    }

    /// Whether the spot belongs to this edge, rather than to another one near a junction.
    pub fn owns(&self, edge: &Edge, spot: [f32; 2]) -> bool {
        let [x, y] = self.point(edge, spot);
        self.scene.terrain.road.locate(x, y).1 > spot[1] - 0.5 - 0.1 * spot[1].abs()
    }

    /// Stands a thing on a spot, turned by `yaw` from the edge's direction.
    pub fn put(&mut self, label: u8, edge: &Edge, spot: [f32; 2], yaw: f32, make: impl Maker) {
        if self.owns(edge, spot) {
            let (at, yaw) = (self.point(edge, spot), self.heading(edge, spot) + yaw);
            let placement = match label {
                VEHICLE => self.scene.resting(at, yaw),
                _ => self.scene.upright(at, yaw),
            };
            self.scene.add(label, placement, make(&mut self.dice));
        }
    }

    /// Random spots in a rectangle, on average one per `spacing` meters along it.
    pub fn spots(&mut self, along: Span, out: Span, spacing: f32) -> Vec<[f32; 2]> {
        let mut spots = Vec::new();
        let mut position = along[0] + self.dice.exponential(spacing);
        while position < along[1] {
            spots.push([position, self.dice.between(out[0], out[1])]);
            position += self.dice.exponential(spacing);
        }
        spots
    }

    /// Stands things on random spots, facing anywhere.
    pub fn scatter(
        &mut self,
        label: u8,
        edge: &Edge,
        area: [Span; 2],
        spacing: f32,
        make: impl Maker + Copy,
    ) {
        for spot in self.spots(area[0], area[1], spacing) {
            let yaw = self.dice.angle();
            self.put(label, edge, spot, yaw, make);
        }
    }

    /// Beds of low plants, which follow the slope.
    pub fn undergrowth(&mut self, edge: &Edge, [along, out]: [Span; 2], spacing: f32) {
        for spot in self.spots(along, out, spacing) {
            let width = self
                .dice
                .scale(1.0, 7.0)
                .min(2.0 * (spot[1] - out[0]) + 1.5);
            if self.owns(edge, spot) {
                let placement = self
                    .scene
                    .resting(self.point(edge, spot), self.dice.angle());
                self.scene.add(
                    VEGETATION,
                    placement,
                    plants::undergrowth(width, &mut self.dice),
                );
            }
        }
    }

    /// Joins two spots with pieces that follow the road and the ground.
    fn line(
        &mut self,
        label: u8,
        edge: &Edge,
        ends: [[f32; 2]; 2],
        piece: impl Fn(f32, &mut Dice) -> Vec<Solid>,
    ) {
        let [from, to] = ends.map(nalgebra::Vector2::from);
        let pieces = ((to - from).norm() / 2.4).ceil();
        for index in 0..pieces as u32 {
            let spots = [index, index + 1].map(|i| from.lerp(&to, i as f32 / pieces).into());
            if spots.iter().all(|&spot| self.owns(edge, spot)) {
                let [start, end] = spots.map(|spot| {
                    let at = self.point(edge, spot);
                    Vec3::new(at[0], at[1], self.scene.ground_height(at))
                });
                let run = end - start;
                let placement = Placement::new((start + end) / 2.0, Vec3::z() * run.y.atan2(run.x))
                    * Placement::rotation(Vec3::y() * -run.z.atan2(run.xy().norm()));
                self.scene
                    .add(label, placement, piece(run.norm(), &mut self.dice));
            }
        }
    }

    pub fn fence(&mut self, edge: &Edge, ends: [[f32; 2]; 2], barrier: Barrier) {
        self.line(FENCE, edge, ends, |length, dice| {
            barrier.piece(length, dice)
        });
        if self.dice.chance(0.25) {
            let width = self.dice.between(0.6, 1.6);
            self.weeds(
                edge,
                ends.map(|[along, out]| [along, out + 0.35 * width]),
                width,
            );
        }
    }

    /// A band of low plants, as at the foot of a fence or beside a road.
    pub fn weeds(&mut self, edge: &Edge, ends: [[f32; 2]; 2], width: f32) {
        let height = self.dice.between(0.2, 0.6);
        self.line(VEGETATION, edge, ends, |length, dice| {
            plants::bed([1.4 * length, width, height * dice.between(0.7, 1.3)], dice)
        });
    }

    pub fn hedge(&mut self, edge: &Edge, ends: [[f32; 2]; 2]) {
        let hedge = Hedge::new(&mut self.dice);
        self.line(VEGETATION, edge, ends, |length, dice| {
            hedge.piece(length, dice)
        });
    }

    /// Vehicles nose to tail, with gaps of `gap` meters on average.
    pub fn queue(&mut self, edge: &Edge, out: f32, gap: f32, heavy: f32) {
        let mut along = edge.span[0];
        while along < edge.span[1] {
            let vehicle = vehicles::any(heavy, &mut self.dice);
            along += 0.5 + self.dice.exponential(gap) + vehicle.length;
            let spot = [along - vehicle.length / 2.0, out + self.dice.normal(0.15)];
            let yaw = PI + self.dice.normal(0.03);
            self.put(VEHICLE, edge, spot, yaw, |_: &mut Dice| vehicle.solids);
        }
    }

    /// Vehicles side by side; `taken` is the share of bays that have one.
    pub fn bays(&mut self, edge: &Edge, along: Span, out: f32, taken: f32) {
        let slant = self.dice.maybe(0.3, -0.6, 0.6);
        let width = self.dice.between(2.4, 2.9) / slant.cos();
        for bay in 0..((along[1] - along[0]) / width) as u32 {
            if self.dice.chance(taken) {
                let spot = [
                    along[0] + (bay as f32 + 0.5) * width,
                    out + self.dice.normal(0.25),
                ];
                let yaw = self.dice.weighted(&[(2, FRAC_PI_2), (1, -FRAC_PI_2)]) + slant;
                self.put(VEHICLE, edge, spot, yaw, |dice: &mut Dice| {
                    vehicles::car(dice).solids
                });
            }
        }
    }

    /// People alone and in groups, and two-wheelers.
    pub fn crowd(&mut self, edge: &Edge, out: Span, spacing: f32) {
        for [along, out] in self.spots(edge.span.map(|end| 0.6 * end), out, spacing) {
            if self.dice.chance(0.3) {
                let ridden = self.dice.chance(0.4);
                let yaw = self.dice.normal(if ridden { 0.1 } else { 0.9 });
                for rack in 0..if ridden {
                    1
                } else {
                    self.dice.weighted(&[(3, 1), (1, 3)])
                } {
                    let make = |dice: &mut Dice| people::two_wheeler(ridden, dice);
                    let label = if ridden { PERSON } else { BICYCLE };
                    self.put(label, edge, [along + 0.9 * rack as f32, out], yaw, make);
                }
                continue;
            }
            let spacing = self.dice.between(0.55, 0.95);
            for member in 0..self.dice.weighted(&[(10, 1), (6, 2), (3, 3), (2, 7)]) {
                let (file, row) = ((member % 3) as f32, (member / 3) as f32);
                let spot = [
                    along + spacing * file,
                    out - 1.1 * row + self.dice.within(0.3),
                ];
                let yaw = self.dice.angle();
                self.put(PERSON, edge, spot, yaw, |dice: &mut Dice| {
                    match dice.chance(0.06) {
                        true => {
                            people::sitting(people::height(dice), dice.maybe(0.6, 0.35, 0.5), dice)
                        }
                        false => people::walking(people::height(dice), dice),
                    }
                });
            }
        }
    }
}

/// Makes a prop.
pub trait Maker: FnOnce(&mut Dice) -> Vec<Solid> {}

impl<F: FnOnce(&mut Dice) -> Vec<Solid>> Maker for F {}
