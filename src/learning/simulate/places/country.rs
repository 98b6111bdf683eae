//! Highways, country roads and trails.

use super::site::{Edge, Site};
use crate::learning::simulate::dice::Dice;
use crate::learning::simulate::props::barriers::Barrier;
use crate::learning::simulate::props::{clutter, plants, poles};
use crate::learning::simulate::terrain::Verge;
use crate::learning::simulate::{CLUTTER, POLE, VEGETATION};

impl Site {
    pub fn highway(&mut self) {
        let half_width = self.dice.between(4.0, 12.0);
        self.pave(half_width, 0.0);
        self.scene.terrain.road.curvature *= 0.4;
        let margins = [0, 1].map(|side| self.open_verge(side));
        let gap = self.dice.scale(15.0, 120.0);
        for edge in self.edges() {
            let line = |out: f32| edge.span.map(|along| [along, out]);
            for lane in 0..(half_width / 3.6) as u32 {
                self.queue(&edge, -2.2 - 3.5 * lane as f32, gap, 0.15);
            }
            if self.dice.chance(0.7) {
                let (rail, out) = (self.road_barrier(), self.dice.between(0.3, 1.3));
                self.fence(&edge, line(out), rail);
            }
            if half_width > 7.5 && edge.side == 0 {
                let rail = self.road_barrier();
                self.fence(&edge, line(-half_width), rail);
                if self.dice.chance(0.4) {
                    self.undergrowth(&edge, [edge.span, [-half_width, 0.5 - half_width]], 1.0);
                }
            }
            if self.dice.chance(0.15) {
                let noise_barrier = Barrier::wall(self.dice.between(2.0, 4.0), &mut self.dice);
                self.fence(&edge, line(margins[edge.side]), noise_barrier);
            }
            self.roadside(&edge, margins[edge.side]);
        }
    }

    fn road_barrier(&mut self) -> Barrier {
        match self.dice.chance(0.8) {
            true => Barrier::guardrail(&mut self.dice),
            false => Barrier::wall(self.dice.between(0.8, 1.1), &mut self.dice),
        }
    }

    pub fn country(&mut self) {
        let half_width = self.dice.between(2.0, 4.5);
        self.pave(half_width, 0.3);
        let margins = [0, 1].map(|side| self.open_verge(side));
        for edge in self.edges() {
            let margin = margins[edge.side];
            let stretch = [
                self.dice.between(-90.0, 10.0),
                self.dice.between(10.0, 90.0),
            ];
            let line = |out: f32| stretch.map(|along| [along, out]);
            match self.dice.count(0, 9) {
                0 => {
                    let rail = self.road_barrier();
                    self.fence(&edge, line(0.6), rail);
                }
                1..=2 => {
                    let mesh = Barrier::mesh(&mut self.dice);
                    self.fence(&edge, line(margin), mesh);
                }
                3 => self.hedge(&edge, line(margin)),
                _ => {}
            }
            if self.dice.chance(0.3) {
                let (along, out) = (
                    self.dice.within(40.0),
                    margin + self.dice.between(4.0, 25.0),
                );
                self.building(&edge, [along, along + 14.0], out, 2);
            }
            self.queue(&edge, -1.5, 70.0, 0.06);
            self.crowd(&edge, [-0.8, 0.5], 90.0);
            self.roadside(&edge, margin);
        }
    }

    pub fn off_road(&mut self) {
        let road = &mut self.scene.terrain.road;
        road.half_width = self.dice.scale(0.8, 6.0);
        road.bumps = self.dice.between(0.01, 0.09);
        let margins = [0, 1].map(|side| self.open_verge(side));
        for edge in self.edges() {
            self.scatter(
                CLUTTER,
                &edge,
                [edge.span, [-1.0, 1.0]],
                15.0,
                clutter::small,
            );
            self.crowd(&edge, [-1.0, 4.0], 40.0);
            self.queue(&edge, 1.0, 200.0, 0.1);
            self.wilds(&edge, margins[edge.side]);
        }
    }

    /// A grass shoulder, perhaps a ditch, and a bank. Returns where plants may begin.
    fn open_verge(&mut self, side: usize) -> f32 {
        let (mown, rough) = (self.grass(0.16), self.grass(0.3));
        let (dice, mut verge) = (&mut self.dice, Verge::default());
        verge.curb(dice.maybe(0.3, 0.05, 0.14));
        verge.strip(dice.scale(0.6, 4.0), dice.between(-0.12, 0.06), mown);
        if dice.chance(0.4) {
            let (width, depth) = (dice.between(1.0, 2.5), dice.between(0.15, 0.45));
            verge.strip(width, -depth * width, rough);
            verge.strip(width, depth * width, rough);
        }
        let margin = verge.width() + dice.maybe(0.45, 0.5, 9.0);
        let (width, grade) = (dice.scale(2.5, 14.0), dice.maybe(0.6, -0.4, 0.55));
        verge.strip(1.0, grade / 2.0, rough);
        verge.strip(width, grade * width, rough);
        verge.strip(30.0, dice.normal(1.0), rough);
        self.scene.terrain.verges[side] = verge;
        margin
    }

    fn roadside(&mut self, edge: &Edge, margin: f32) {
        self.scatter(POLE, edge, [edge.span, [0.5, 0.9]], 25.0, poles::post);
        self.scatter(POLE, edge, [edge.span, [0.8, 3.5]], 35.0, poles::any);
        self.wilds(edge, margin + 0.8);
    }

    /// Meadow, scrub or woods, from `margin` outward, in stretches.
    pub fn wilds(&mut self, edge: &Edge, margin: f32) {
        let split = self.dice.between(edge.span[0], edge.span[1]);
        for along in [[edge.span[0], split], [split, edge.span[1]]] {
            let area = |from: f32, to: f32| [along, [margin + from, margin + to]];
            let shrub = |dice: &mut Dice| plants::bush(dice.scale(0.8, 4.5), dice);
            // The spacing of trees, of bushes and of the thicket along the margin.
            let [trees, bushes, thicket] = self.dice.weighted(&[
                (3, [14.0, 14.0, 40.0]),
                (2, [5.0, 3.0, 6.0]),
                (4, [2.5, 3.0, 1.1]),
                (1, [1.2, 8.0, 20.0]),
            ]);
            self.scatter(VEGETATION, edge, area(0.5, 22.0), trees, plants::tree);
            self.scatter(VEGETATION, edge, area(2.0, 18.0), bushes, shrub);
            self.scatter(VEGETATION, edge, area(1.0, 3.5), thicket, shrub);
            self.undergrowth(edge, area(-0.3, 3.0), 1.5 * thicket);
            if self.dice.chance(if thicket < 10.0 { 0.6 } else { 0.15 }) {
                let width = self.dice.between(1.0, 3.0);
                self.weeds(
                    edge,
                    along.map(|along| [along, margin - 0.5 + width / 2.0]),
                    width,
                );
            }
            self.undergrowth(edge, area(0.0, 16.0), bushes);
            self.scatter(VEGETATION, edge, area(22.0, 50.0), 8.0, plants::tree);
        }
    }
}
