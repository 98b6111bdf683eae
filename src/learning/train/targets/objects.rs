//! Rows for candidate objects. One is whole if it and a true object share most of their points.

use crate::learning::train::example::BACKGROUND;
use crate::learning::train::rows::{PARTIAL, Rows, Sampler};
use crate::method::classes::{Classes, UNLABELED};
use crate::method::describe::context::Context;
use crate::method::describe::context::stacks::Stack;
use crate::method::describe::objects::Candidate;
use crate::method::ids::Per;
use crate::method::passes::cascade::objects::{NEITHER, SOME_PERSON, SOME_VEHICLE, WHOLES};
use crate::method::passes::cascade::pass::Subjects;
use rustc_hash::FxHashMap;

pub const OUTPUTS: usize = NEITHER + 1;
/// Their shared points over all of either's.
const OVERLAP: f32 = 0.55;
/// Real scans have few objects, so each counts this many times.
const REAL_COPIES: usize = 3;

/// One of [`WHOLES`], and its instance.
type Thing = (usize, u32);

/// The points of a stack or a candidate that are not ground.
#[derive(Clone, Default)]
struct Census {
    things: Vec<(Thing, f32)>,
    others: f32,
    unknown: f32,
}

impl Census {
    fn count(&mut self, thing: Thing, points: f32) {
        match self.things.iter_mut().find(|(known, _)| *known == thing) {
            Some((_, count)) => *count += points,
            None => self.things.push((thing, points)),
        }
    }

    /// `None` where the labels do not tell.
    fn output(&self, sizes: &FxHashMap<Thing, f32>) -> Option<usize> {
        let of = |kinds: std::ops::Range<usize>| -> f32 {
            let things = self
                .things
                .iter()
                .filter(|((kind, _), _)| kinds.contains(kind));
            things.map(|(_, points)| points).sum()
        };
        let (vehicles, people) = (of(0..1), of(1..WHOLES.len()));
        let known = vehicles + people + self.others;
        if known <= self.unknown {
            return None;
        } else if vehicles.max(people) < 0.5 * known {
            return Some(NEITHER);
        }
        let &((kind, instance), shared) = self.things.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let is_whole = shared > OVERLAP * (known + sizes[&(kind, instance)] - shared);
        let some = if vehicles > people {
            SOME_VEHICLE
        } else {
            SOME_PERSON
        };
        (instance > 0).then_some(if is_whole { kind } else { some })
    }
}

pub fn sample(
    sampler: Sampler<Candidate>,
    subjects: &Subjects<Candidate>,
    context: &Context,
    classes: &Classes,
) -> Rows {
    let (candidates, pyramid) = (subjects.facts, subjects.pyramid);
    let mut post_of_voxel = vec![None; pyramid.fine.centers.len() + 2];
    for stack in candidates.posts.ids() {
        for open in candidates.voxels_of(stack) {
            post_of_voxel[context.open.voxels[open].index()] = Some(context.stacks.voxels[open]);
        }
    }
    let labels = WHOLES.map(|name| classes.label_of_name(name));
    let mut stacks: Per<Stack, Census> =
        candidates.posts.ids().map(|_| Census::default()).collect();
    let mut sizes = FxHashMap::default();
    for (voxel, point) in pyramid.voxel_of_point.iter().zip(&sampler.example.0) {
        let kind = labels.iter().position(|&label| label == Some(point.label));
        let thing = kind.map(|kind| (kind, point.instance));
        thing
            .into_iter()
            .for_each(|thing| *sizes.entry(thing).or_insert(0.0) += 1.0);
        let Some(stacked) = post_of_voxel[voxel.index()] else {
            continue;
        };
        let (census, is_low) = (
            &mut stacks[stacked.stack],
            !stacked.stands && !stacked.is_overhead,
        );
        match (thing, point.label) {
            (Some(thing), _) => census.count(thing, 1.0),
            (None, UNLABELED | BACKGROUND) if is_low => {}
            (None, UNLABELED) => census.unknown += 1.0,
            (None, label) => census.others += f32::from(!classes.is_ground(label)),
        }
    }

    let (mut chosen, mut targets) = (Vec::new(), Vec::new());
    for &id in subjects.ids {
        let mut census = Census::default();
        for part in candidates
            .stacks_of(&candidates.all[id])
            .iter()
            .map(|&stack| &stacks[stack])
        {
            part.things
                .iter()
                .for_each(|&(thing, points)| census.count(thing, points));
            (census.others, census.unknown) =
                (census.others + part.others, census.unknown + part.unknown);
        }
        let Some(output) = census.output(&sizes) else {
            continue;
        };
        for _ in 0..if sampler.example.is_real() {
            REAL_COPIES
        } else {
            1
        } {
            chosen.push(id);
            targets.extend((0..OUTPUTS + PARTIAL).map(|entry| f32::from(entry == output)));
        }
    }
    sampler.rows(subjects, &chosen, targets)
}
