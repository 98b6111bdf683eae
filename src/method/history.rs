//! Improves labels with what earlier scans said about the same places.
//!
//! Only probabilities are carried over, never points, so a moving object leaves no trail. They
//! only choose among the classes of an obstacle: whether a point is ground stays this scan's call.

use super::classes::Classes;
use super::describe::pyramid::Center;
use super::passes::Labels;
use crate::method::classify::GROUP;
use crate::method::scan::Scan;
use crate::method::workers::Workers;
use nalgebra::{Isometry3, Point3};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The width of the cubes in which scans are compared, in meters.
const PLACE: f64 = 0.6;

/// One scan's summed probabilities by place.
#[derive(Default)]
struct Memory {
    rows: FxHashMap<[i32; 3], u32>,
    sums: Vec<[f32; GROUP]>,
}

pub struct History {
    depth: usize,
    memories: VecDeque<Memory>,
    spare: Memory,
}

impl History {
    /// Remembers `depth` scans.
    pub fn new(depth: usize) -> Self {
        Self {
            depth,
            memories: VecDeque::new(),
            spare: Memory::default(),
        }
    }

    pub fn clear(&mut self) {
        self.memories.clear();
    }

    /// Improves the labels of `scan` with the earlier scans, then remembers it.
    /// `pose` takes the scan into a frame that all scans share.
    pub fn refine(
        &mut self,
        classes: &Classes,
        scan: &Scan,
        pose: &Isometry3<f64>,
        labels: &mut Labels,
    ) {
        let belief = &mut labels.belief;
        let groups = belief.groups;
        let ground = belief.outputs.ground(classes);
        let mut memory = std::mem::take(&mut self.spare);
        memory.rows.clear();
        memory.sums.clear();
        let mut earlier = vec![0.0; groups * GROUP];
        let mut own_ground = earlier.clone();
        for (&Center { x, y, z, .. }, row) in belief
            .sites
            .iter()
            .zip(belief.probabilities.chunks_mut(groups))
        {
            let row = row.as_flattened_mut();
            let is_ground = ground.sum(row);
            if is_ground > 0.9 {
                continue;
            }
            let position = pose * Point3::new(x, y, z).cast::<f64>();
            let place: [i32; 3] = position
                .map(|coordinate| (coordinate / PLACE).floor() as i32)
                .into();
            for class in ground.indices() {
                own_ground[class] = std::mem::take(&mut row[class]);
            }
            memory.remember(place, row);

            earlier.fill(0.0);
            for sums in self
                .memories
                .iter()
                .filter_map(|memory| memory.recall(place, groups))
            {
                let total = sums.iter().sum::<f32>().max(1.0);
                earlier
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(mean, sum)| *mean += sum / total);
            }
            row.iter_mut()
                .zip(&earlier)
                .for_each(|(own, earlier)| *own += earlier);
            // After a veto, nothing may be left for the other classes.
            let scale = (1.0 - is_ground) / row.iter().sum::<f32>().max(1e-9);
            row.iter_mut().for_each(|probability| *probability *= scale);
            ground
                .indices()
                .for_each(|class| row[class] = own_ground[class]);
        }
        self.memories.push_back(memory);
        if self.memories.len() > self.depth {
            self.spare = self.memories.pop_front().unwrap_or_default();
        }
        labels.decide(&Workers::default(), classes, scan);
    }
}

impl Memory {
    fn remember(&mut self, place: [i32; 3], probabilities: &[f32]) {
        let next = self.sums.len();
        let start = *self.rows.entry(place).or_insert(next as u32) as usize;
        self.sums
            .resize(next.max(start + probabilities.len() / GROUP), [0.0; GROUP]);
        let sums = self.sums[start..].as_flattened_mut();
        sums.iter_mut()
            .zip(probabilities)
            .for_each(|(sum, probability)| *sum += probability);
    }

    fn recall(&self, place: [i32; 3], groups: usize) -> Option<&[f32]> {
        let start = *self.rows.get(&place)? as usize;
        Some(self.sums.get(start..start + groups)?.as_flattened())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::ids::Id;
    use crate::method::passes::outputs::Outputs;

    #[test]
    fn a_site_that_a_veto_has_emptied_stays_an_obstacle() {
        let (classes, scan) = (Classes::paper(), Scan::from_iter([[1.0, 1.0, 2.0]]));
        let mut labels = Labels::default();
        let belief = &mut labels.belief;
        (belief.sites, belief.site_of_point) = (vec![Center::default()], vec![Id::new(0)]);
        belief.outputs = Outputs::each(&classes);
        (belief.probabilities, belief.groups) = (vec![[0.0; GROUP]], 1);
        History::new(1).refine(&classes, &scan, &Isometry3::identity(), &mut labels);
        assert!(labels.label[0] > 1 && labels.confidence[0].is_finite());
    }
}
