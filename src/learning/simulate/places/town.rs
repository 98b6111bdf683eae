//! Streets and car parks.

use super::site::{Edge, Site};
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::props::barriers::Barrier;
use crate::learning::simulate::props::{buildings, clutter, people, plants, poles};
use crate::learning::simulate::solid::Span;
use crate::learning::simulate::terrain::{Cover, Verge};
use crate::learning::simulate::{BICYCLE, BUILDING, CLUTTER, PERSON, POLE, Placement, VEGETATION};

/// How one side of a street is laid out; distances count from the curb.
#[derive(Clone, Copy)]
struct Frontage {
    /// The width of a planted strip or of parking bays between the curb and the sidewalk.
    strip: f32,
    has_bays: bool,
    /// Where the sidewalk ends and the lots begin.
    boundary: f32,
    /// The height of the wall that holds the gardens up there; 0 for none.
    terrace: f32,
    /// The usual depth of a front garden.
    setback: f32,
    is_urban: bool,
    is_built: bool,
}

impl Site {
    /// `urban` is the probability that a side has blocks at the sidewalk instead of houses.
    pub fn town(&mut self, urban: f32) {
        let half_width =
            self.dice.between(2.4, 5.0) + self.dice.maybe(0.15 + 0.5 * urban, 1.0, 5.0);
        self.pave(half_width, 0.45);
        let frontages = [0, 1].map(|side| self.frontage(side, urban));
        let bustle = self.dice.scale(0.2, 2.0) * (1.0 + 2.0 * urban);
        for edge in self.edges() {
            let frontage = frontages[edge.side];
            self.roadway(&edge, &frontage, bustle);
            self.sidewalk(&edge, &frontage, bustle);
            if frontage.terrace > 0.0 {
                let wall = Barrier::wall(frontage.terrace + 0.05, &mut self.dice);
                self.fence(
                    &edge,
                    edge.span.map(|along| [along, frontage.boundary]),
                    wall,
                );
            }
            if frontage.is_built {
                self.lots(&edge, &frontage);
            } else {
                self.wilds(&edge, frontage.boundary + 0.5);
            }
        }
    }

    fn frontage(&mut self, side: usize, urban: f32) -> Frontage {
        let (lawn, strip_grass) = (self.grass(0.08), self.grass(0.22));
        let (dice, paving) = (&mut self.dice, Cover::default());
        let (is_urban, has_bays) = (dice.chance(urban), dice.chance(0.12));
        let strip = if has_bays {
            5.0
        } else {
            dice.maybe(0.3, 1.0, 4.5)
        };
        let mut verge = Verge::default();
        verge.curb(dice.maybe(0.85, 0.04, 0.17));
        verge.strip(
            strip,
            dice.within(0.03) * strip,
            if has_bays { paving } else { strip_grass },
        );
        let sidewalk = dice.between(0.5, 2.4) + f32::from(is_urban) * dice.between(0.3, 2.5);
        verge.strip(sidewalk, 0.02 * sidewalk, paving);
        let boundary = verge.width();
        let garden = if is_urban || dice.chance(0.2) {
            paving
        } else {
            lawn
        };
        let terrace = dice.maybe(0.2, 0.3, 1.0) * f32::from(!is_urban);
        verge.strip(0.1, 0.0, garden);
        verge.strip(0.2, terrace.max(dice.maybe(0.3, 0.0, 0.2)), garden);
        verge.strip(dice.between(3.0, 8.0), dice.maybe(0.5, -0.6, 1.1), garden);
        self.scene.terrain.verges[side] = verge;
        Frontage {
            strip,
            has_bays,
            boundary,
            terrace,
            setback: if is_urban {
                dice.maybe(0.25, 1.0, 5.0)
            } else {
                dice.maybe(0.8, 2.0, 9.0)
            },
            is_urban,
            is_built: dice.chance(0.88),
        }
    }

    fn roadway(&mut self, edge: &Edge, frontage: &Frontage, bustle: f32) {
        let mut lane = -1.6;
        if frontage.has_bays {
            let taken = self.dice.between(0.3, 0.9);
            self.bays(edge, edge.span, 2.5, taken);
        } else if self.dice.chance(0.55) {
            let (out, gap) = (
                self.dice.maybe(0.3, 0.3, 1.2) - 1.0,
                self.dice.scale(1.0, 18.0),
            );
            self.queue(edge, out, gap, 0.09);
            lane += out - 1.0;
        }
        while lane > 0.9 - self.scene.terrain.road.half_width {
            self.queue(edge, lane, 40.0 / bustle, 0.07);
            lane -= 3.2;
        }
        let cyclist = |dice: &mut Dice| people::two_wheeler(true, dice);
        for spot in self.spots(edge.span, [-3.0, -2.2], 120.0 / bustle) {
            self.put(PERSON, edge, spot, 0.0, cyclist);
        }
        self.crowd(edge, [-4.0, -2.2], 150.0 / bustle);
    }

    fn sidewalk(&mut self, edge: &Edge, frontage: &Frontage, bustle: f32) {
        let Frontage {
            strip, boundary, ..
        } = *frontage;
        let walk = [strip + 0.3, boundary - 0.3];
        self.crowd(edge, walk, 30.0 / bustle);
        self.crowd(edge, [boundary - 0.3, boundary + 1.5], 60.0 / bustle);
        self.scatter(CLUTTER, edge, [edge.span, walk], 22.0, clutter::street);
        for spot in self.spots(edge.span.map(|end| 0.5 * end), walk, 50.0 / bustle) {
            self.huddle(edge, spot);
        }
        let bicycle = |dice: &mut Dice| people::two_wheeler(false, dice);
        for spot in self.spots(edge.span, [boundary - 0.45, boundary - 0.2], 40.0 / bustle) {
            self.put(BICYCLE, edge, spot, 0.0, bicycle);
        }
        for spot in self.spots(edge.span, [0.25, boundary], 13.0) {
            let yaw = self.dice.normal(0.5);
            self.put(POLE, edge, spot, yaw, poles::any);
        }
        if self.dice.chance(if strip > 0.0 { 0.8 } else { 0.25 }) {
            let (step, seed) = (self.dice.between(7.0, 16.0), self.dice.seed());
            let has_beds = self.dice.chance(0.4);
            let mut along = edge.span[0] + self.dice.between(0.0, step);
            while along < edge.span[1] {
                // The trees of an avenue are much alike.
                let mut kind = Dice::new(seed + u64::from(self.dice.count(0, 2)));
                let (spot, yaw) = ([along, (strip / 2.0).max(0.6)], self.dice.angle());
                if has_beds {
                    let size = [
                        self.dice.between(1.5, 5.0),
                        strip.max(1.6),
                        self.dice.between(0.25, 0.8),
                    ];
                    self.put(VEGETATION, edge, spot, 0.0, |dice: &mut Dice| {
                        plants::bed(size, dice)
                    });
                }
                self.put(VEGETATION, edge, spot, yaw, |_: &mut Dice| {
                    plants::tree(&mut kind)
                });
                along += step;
            }
        }
        if strip > 1.5 && !frontage.has_bays && self.dice.chance(0.4) {
            self.undergrowth(edge, [edge.span, [0.6, strip - 0.6]], 5.0);
        }
    }

    /// Things, bicycles and people close together, as before a shop or at a bus stop.
    fn huddle(&mut self, edge: &Edge, [along, out]: [f32; 2]) {
        let mut along = along;
        for _ in 0..self.dice.count(2, 7) {
            let (label, make) = self.dice.weighted::<(u8, fn(&mut Dice) -> _)>(&[
                (8, (CLUTTER, clutter::street)),
                (2, (CLUTTER, clutter::furniture)),
                (
                    5,
                    (PERSON, |dice| people::walking(people::height(dice), dice)),
                ),
                (3, (BICYCLE, |dice| people::two_wheeler(false, dice))),
                (1, (POLE, poles::any)),
            ]);
            let (spot, yaw) = ([along, out + self.dice.within(0.6)], self.dice.angle());
            self.put(label, edge, spot, yaw, make);
            along += self.dice.between(0.55, 1.1);
        }
    }

    fn lots(&mut self, edge: &Edge, frontage: &Frontage) {
        let mut from = edge.span[0] - self.dice.between(0.0, 3.0);
        while from < edge.span[1] {
            let to = from + self.dice.between(10.0, 24.0);
            let front = frontage.boundary + frontage.setback * self.dice.between(0.7, 1.3);
            if !frontage.is_urban {
                self.house_lot(edge, [from, to], frontage.boundary, front);
            } else if self.dice.chance(0.9) {
                let (storeys, front) = (
                    self.dice.count(2, 7),
                    front + self.dice.maybe(0.5, 0.0, 0.8),
                );
                self.building(edge, [from, to], front, storeys);
                if frontage.setback > 0.0 {
                    self.garden(edge, [from, to - 2.0], [frontage.boundary, front]);
                }
            } else {
                self.bays(edge, [from, to], front + 3.5, 0.6);
                self.building(edge, [from, to], front + 15.0, 3);
            }
            from = to;
        }
    }

    /// Near a junction the building is shortened until it keeps off the other sidewalk.
    pub fn building(&mut self, edge: &Edge, mut along: Span, front: f32, storeys: u32) {
        for (end, step) in [(0, 1.0), (1, -1.0)] {
            while along[1] - along[0] > 5.0 && !self.owns(edge, [along[end], front.min(8.0)]) {
                along[end] += step;
            }
        }
        let (width, middle) = (along[1] - along[0], (along[0] + along[1]) / 2.0);
        if width > 5.0 && self.owns(edge, [middle, front.min(8.0)]) {
            let yaw = self.heading(edge, [middle, front]);
            let placement = self.scene.upright(self.point(edge, [middle, front]), yaw);
            let solids = buildings::building(width, storeys, &mut self.dice);
            self.scene.add(BUILDING, placement, solids);
        }
    }

    /// A house with gardens before and behind it, and a driveway at its side.
    fn house_lot(&mut self, edge: &Edge, [from, to]: Span, boundary: f32, front: f32) {
        let driveway = to - self.dice.between(2.8, 5.5);
        let front = if self.dice.chance(0.15) {
            boundary + 0.2
        } else {
            front
        };
        let (storeys, gap) = (self.dice.count(1, 3), self.dice.maybe(0.7, 0.5, 3.0));
        if self.dice.chance(0.9) {
            self.building(edge, [from + gap, driveway], front, storeys);
        }
        if front > boundary + 1.0 {
            self.garden(edge, [from, driveway], [boundary, front]);
        }
        self.bays(edge, [driveway, to], boundary + 3.0, 0.35);
        if self.dice.chance(0.55) {
            let spot = [
                (driveway + to) / 2.0,
                front.max(boundary + 5.5) + self.dice.between(0.0, 4.0),
            ];
            self.put(BUILDING, edge, spot, 0.0, |dice: &mut Dice| {
                buildings::garage(to - driveway, dice)
            });
        }
        if self.dice.chance(0.1) {
            let carport = |_: &mut Dice| buildings::deck([to - driveway, 5.0], 2.3, 3.0);
            self.put(
                BUILDING,
                edge,
                [(driveway + to) / 2.0, boundary + 0.6],
                0.0,
                carport,
            );
        }
        if self.dice.chance(0.25) {
            let gate = Barrier::garden(&mut self.dice);
            self.fence(edge, [[driveway, boundary], [to, boundary]], gate);
        }
        let between_neighbors = [[to, boundary + 0.2], [to, front + 8.0]];
        match self.dice.count(0, 3) {
            0 => self.hedge(edge, between_neighbors),
            1 => {
                let barrier = Barrier::garden(&mut self.dice);
                self.fence(edge, between_neighbors, barrier);
            }
            _ => {}
        }
        let yard = [[from, to], [front + 10.0, front + 28.0]];
        self.scatter(VEGETATION, edge, yard, 10.0, plants::tree);
        self.scatter(VEGETATION, edge, yard, 8.0, |dice: &mut Dice| {
            plants::bush(3.0, dice)
        });
        self.building(edge, [from + 3.0, to], front + 30.0, 2);
    }

    fn garden(&mut self, edge: &Edge, along: Span, [boundary, front]: Span) {
        let border = |inset: f32| along.map(|along| [along, boundary + inset]);
        if self.dice.chance(0.55) {
            let barrier = Barrier::garden(&mut self.dice);
            self.fence(edge, border(0.0), barrier);
        }
        if self.dice.chance(0.5) {
            let inset = self.dice.between(-0.2, 0.35);
            self.hedge(edge, border(inset));
        }
        if self.dice.chance(0.2) {
            let width = self.dice.between(1.0, 2.5);
            self.weeds(edge, border(0.3 + width / 2.0), width);
        }
        let bed = [along, [boundary + 0.7, front.max(boundary + 1.2) - 0.4]];
        let spacing = self.dice.scale(1.5, 9.0);
        self.scatter(VEGETATION, edge, bed, spacing, |dice: &mut Dice| {
            plants::bush(dice.scale(0.5, 3.5), dice)
        });
        self.scatter(VEGETATION, edge, bed, 14.0, plants::tree);
        let (row, spacing) = ([boundary + 0.5, boundary + 1.6], self.dice.scale(2.0, 60.0));
        self.scatter(VEGETATION, edge, [along, row], spacing, plants::topiary);
        self.undergrowth(edge, bed, 3.0 * spacing);
        self.scatter(CLUTTER, edge, bed, 25.0, clutter::street);
    }

    pub fn car_park(&mut self) {
        self.pave(3.2, 0.4);
        let depths = [0, 1].map(|side| {
            let depth = 5.2 + 16.5 * self.dice.count(0, 2) as f32;
            let (lawn, verge) = (self.grass(0.15), &mut self.scene.terrain.verges[side]);
            verge.strip(depth, 0.0, Cover::default());
            verge.curb(0.12);
            verge.strip(5.0, self.dice.within(0.8), lawn);
            depth
        });
        if self.dice.chance(0.2) {
            let deck = buildings::deck([70.0, 49.0], self.dice.between(2.7, 3.5), 10.0);
            let corner =
                self.scene.resting([0.0; 2], 0.0) * Placement::translation(0.0, -24.5, 0.0);
            self.scene.add(BUILDING, corner, deck);
        }
        let taken = self.dice.between(0.15, 0.9);
        for edge in self.edges() {
            let (depth, span) = (depths[edge.side], edge.span.map(|end| 0.6 * end));
            for row in [2.6, 7.8, 19.1, 24.3, 35.6]
                .into_iter()
                .filter(|&row| row < depth)
            {
                self.bays(&edge, span, row, taken);
            }
            self.scatter(POLE, &edge, [span, [5.0, 5.4]], 16.0, poles::any);
            self.scatter(VEGETATION, &edge, [span, [5.0, 5.4]], 30.0, plants::tree);
            self.crowd(&edge, [-2.5, 0.0], 20.0);
            let frontage = Frontage {
                strip: 0.0,
                has_bays: false,
                boundary: depth + 0.5,
                terrace: 0.0,
                setback: self.dice.between(1.5, 8.0),
                is_urban: true,
                is_built: true,
            };
            if self.dice.chance(0.6) {
                self.lots(&edge, &frontage);
            } else {
                self.wilds(&edge, frontage.boundary);
            }
        }
    }
}
