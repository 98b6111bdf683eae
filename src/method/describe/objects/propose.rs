//! Which sets of stacks are candidates.

use super::extent::Extent;
use super::{Candidate, Candidates, Origin, Post};
use crate::method::describe::context::Context;
use crate::method::describe::context::blobs::Blobs;
use crate::method::describe::context::stacks::{Footprint, Stack};
use crate::method::ids::{Id, Per};

/// With fewer points, nothing is judged as a whole.
const MIN_POINTS: f32 = 9.0;
/// The boxes that the parts of one vehicle fit, in meters, and the widest gaps between them.
const CAR: ([f32; 2], f32) = ([5.3, 2.2], 2.0);
const TRUCK: ([f32; 2], f32) = ([14.0, 3.2], 1.5);
/// A row of cars is cut in two at most this many times over.
const MAX_CUTS: u32 = 3;
/// A guardrail or a low hedge, which may join the cars of a row, ends below this many meters.
const RAIL_HEIGHT: f32 = 0.7;
/// Two people's middles are at least this far apart.
const ELBOW_ROOM: f32 = 0.5;
/// A larger cluster is no group of people.
const MAX_GROUP: usize = 120;

/// Stacks that touch, and what they add up to.
struct Group<'a> {
    stacks: &'a [Id<Stack>],
    points: f32,
    vehicle: f32,
    person: f32,
    top: f32,
}

fn cluster_kind(post: &Post) -> Option<Origin> {
    let votes = &post.votes;
    if votes.person > 0.2 * votes.all && votes.person > votes.vehicle {
        Some(Origin::PersonCluster)
    } else {
        (votes.vehicle > 0.3 * votes.all).then_some(Origin::VehicleCluster)
    }
}

impl Candidates {
    #[inline(always)]
    pub(super) fn propose(&mut self, context: &Context) {
        let footprints = &context.stacks.footprints;
        let is_standing = |stack: Id<Stack>| context.stacks.stacks[stack].standing > 0.0;
        let kind = |(stack, post)| cluster_kind(post).filter(|_| is_standing(stack));
        let kinds: Per<Stack, _> = self.posts.entries().map(kind).collect();
        let links = context.stacks.links.iter().copied();
        self.clusters.connect(
            footprints,
            links.filter(|&[a, b]| kinds[a].is_some() && kinds[a] == kinds[b]),
        );
        self.all.clear();
        self.members.clear();

        let clustered = by_blob(&self.clusters, |stack| kinds[stack].is_some());
        let clusters = groups(&clustered, &self.clusters, &self.posts);
        let (vehicles, people): (Vec<_>, Vec<_>) = clusters
            .into_iter()
            .partition(|it| kinds[it.stacks[0]] == Some(Origin::VehicleCluster));
        vehicles
            .iter()
            .for_each(|it| self.add(Origin::VehicleCluster, it.stacks.iter().copied()));
        vehicles
            .iter()
            .for_each(|it| self.part_row(it.stacks, footprints));
        self.join(vehicles, footprints);
        for group in people {
            self.add(Origin::PersonCluster, group.stacks.iter().copied());
            self.split(&group, footprints);
        }

        let is_small = |stack| is_standing(stack) && context.objects.of(stack).length < 8.0;
        let standing = by_blob(&context.objects, is_small);
        for group in groups(&standing, &context.objects, &self.posts) {
            let first = group.stacks[0];
            let is_cluster = kinds[first].is_some()
                && (group.stacks.iter())
                    .all(|&stack| self.clusters.blob_of[stack] == self.clusters.blob_of[first]);
            if !is_cluster && group.top > 0.6 && group.vehicle + group.person > 0.015 * group.points
            {
                self.add(Origin::Alone, group.stacks.iter().copied());
                if group.person > 0.1 * group.points {
                    self.split(&group, footprints);
                }
            }
        }
    }

    fn add(&mut self, origin: Origin, stacks: impl Iterator<Item = Id<Stack>> + Clone) {
        if stacks
            .clone()
            .map(|stack| self.posts[stack].votes.all)
            .sum::<f32>()
            >= MIN_POINTS
        {
            let start = self.members.len();
            self.members.extend(stacks);
            let members = start..self.members.len();
            self.all.push(Candidate { origin, members });
        }
    }

    /// Proposes the cars that a cluster may be a row of, with its low stacks and without.
    fn part_row(&mut self, stacks: &[Id<Stack>], footprints: &Per<Stack, Footprint>) {
        if Extent::of(stacks.iter().map(|&stack| footprints[stack].place)).fits(CAR.0) {
            return;
        }
        self.part(stacks, footprints, MAX_CUTS);
        let is_tall = |&stack: &Id<Stack>| self.posts[stack].top > RAIL_HEIGHT;
        let tall: Vec<_> = stacks.iter().copied().filter(is_tall).collect();
        if (1..stacks.len() * 19 / 20).contains(&tall.len()) {
            self.part(&tall, footprints, MAX_CUTS);
        }
    }

    /// Cuts what is too large for a car at its widest gap, and proposes the pieces that are not.
    fn part(&mut self, stacks: &[Id<Stack>], footprints: &Per<Stack, Footprint>, cuts: u32) {
        let extent = Extent::of(stacks.iter().map(|&stack| footprints[stack].place));
        if extent.fits(CAR.0) || cuts == 0 {
            if cuts < MAX_CUTS {
                self.add(Origin::Split, stacks.iter().copied());
            }
            return;
        }
        let along = |[cos, sin]: [f32; 2], stack: Id<Stack>| {
            let [x, y] = footprints[stack].place;
            x * cos + y * sin
        };
        let widest_gap = |axis: [f32; 2]| {
            let mut places: Vec<f32> = stacks.iter().map(|&stack| along(axis, stack)).collect();
            places.sort_by(f32::total_cmp);
            let inner = places[0] + 1.0..places[places.len() - 1] - 1.0;
            let gaps = places
                .windows(2)
                .map(|pair| (pair[1] - pair[0], pair[0].midpoint(pair[1]), axis));
            gaps.filter(|(_, middle, _)| inner.contains(middle))
                .max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let gaps = extent.axes().into_iter().filter_map(widest_gap);
        if let Some((0.2.., middle, axis)) = gaps.max_by(|a, b| a.0.total_cmp(&b.0)) {
            let halves: (Vec<_>, Vec<_>) = stacks
                .iter()
                .partition(|&&stack| along(axis, stack) < middle);
            self.part(&halves.0, footprints, cuts - 1);
            self.part(&halves.1, footprints, cuts - 1);
        }
    }

    /// Each part, largest first, takes the nearest others for as long as they fit one vehicle.
    #[inline(always)]
    fn join(&mut self, mut parts: Vec<Group>, footprints: &Per<Stack, Footprint>) {
        const MAX_PARTS: usize = 600;
        parts.sort_by_key(|part| std::cmp::Reverse(part.stacks.len()));
        parts.truncate(MAX_PARTS);
        let extent =
            |part: &Group| Extent::of(part.stacks.iter().map(|&stack| footprints[stack].place));
        let extents: Vec<Extent> = parts.iter().map(extent).collect();
        let middles: Vec<[f32; 2]> = extents.iter().map(Extent::middle).collect();
        let (mut is_taken, mut near, mut joined) =
            (vec![false; parts.len()], Vec::new(), Vec::new());
        for (first, part) in parts.iter().enumerate() {
            if is_taken[first] {
                continue;
            }
            let (size, max_gap) = if part.top > 2.5 { TRUCK } else { CAR };
            let is_near = |&other: &usize| {
                !is_taken[other]
                    && squared_distance(middles[first], middles[other]) < 0.6 * size[0] * size[0]
            };
            near.clear();
            near.extend(
                (first + 1..parts.len())
                    .filter(is_near)
                    .map(|other| (extents[first].gap(&extents[other]), other)),
            );
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut whole = extents[first];
            joined.clear();
            for &(_, other) in &near {
                let wider = whole.joined(&extents[other]);
                if wider.fits(size) && whole.gap(&extents[other]) < max_gap {
                    (whole, is_taken[other]) = (wider, true);
                    joined.extend(parts[other].stacks);
                }
            }
            if !joined.is_empty() {
                self.add(Origin::Joined, part.stacks.iter().chain(&joined).copied());
            }
        }
    }

    /// Gives each stack to the nearest of the places where upper bodies are densest.
    fn split(&mut self, group: &Group, footprints: &Per<Stack, Footprint>) {
        if !(2..=MAX_GROUP).contains(&group.stacks.len()) || group.top < 1.1 {
            return;
        }
        let torso = |&stack: &Id<Stack>| {
            let (mut sum, mut mass) = ([0.0; 2], 0.0);
            for &other in group.stacks {
                let (place, upper) = (footprints[other].place, self.posts[other].upper);
                if squared_distance(place, footprints[stack].place) < 0.3 * 0.3 {
                    (sum, mass) = (
                        [sum[0] + upper * place[0], sum[1] + upper * place[1]],
                        mass + upper,
                    );
                }
            }
            (mass, sum.map(|sum| sum / mass.max(1.0)))
        };
        let mut torsos: Vec<(f32, [f32; 2])> = group.stacks.iter().map(torso).collect();
        torsos.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut middles: Vec<[f32; 2]> = Vec::new();
        for &(_, place) in torsos
            .iter()
            .filter(|(mass, _)| *mass > 2.0 + 0.12 * torsos[0].0)
        {
            if middles
                .iter()
                .all(|&other| squared_distance(place, other) > ELBOW_ROOM * ELBOW_ROOM)
            {
                middles.push(place);
            }
        }
        // With one middle, this cuts a person loose from whatever they stand beside.
        let nearest = |stack: Id<Stack>| {
            let distances = middles
                .iter()
                .map(|&it| squared_distance(it, footprints[stack].place))
                .zip(0..);
            distances
                .filter(|(squared, _)| *squared < 0.55 * 0.55)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, index)| index)
        };
        let owners: Vec<Option<usize>> = group.stacks.iter().map(|&stack| nearest(stack)).collect();
        for index in
            (0..middles.len()).filter(|&index| owners.iter().any(|&owner| owner != Some(index)))
        {
            let own = group
                .stacks
                .iter()
                .zip(&owners)
                .filter(|(_, owner)| **owner == Some(index));
            self.add(Origin::Split, own.map(|(&stack, _)| stack));
        }
    }
}

#[inline(always)]
fn squared_distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

/// The stacks that are wanted, blob after blob.
fn by_blob(blobs: &Blobs, is_wanted: impl Fn(Id<Stack>) -> bool) -> Vec<Id<Stack>> {
    let wanted: Vec<_> = blobs
        .blob_of
        .ids()
        .filter(|&stack| is_wanted(stack))
        .collect();
    let mut starts = vec![0; blobs.blob_of.len() + 1];
    wanted
        .iter()
        .for_each(|&stack| starts[blobs.blob_of[stack].index() + 1] += 1);
    (1..starts.len()).for_each(|blob| starts[blob] += starts[blob - 1]);
    let mut sorted = wanted.clone();
    for stack in wanted {
        let start = &mut starts[blobs.blob_of[stack].index()];
        sorted[*start] = stack;
        *start += 1;
    }
    sorted
}

fn groups<'a>(sorted: &'a [Id<Stack>], blobs: &Blobs, posts: &Per<Stack, Post>) -> Vec<Group<'a>> {
    let group = |stacks: &'a [Id<Stack>]| {
        let mut group = Group {
            stacks,
            points: 0.0,
            vehicle: 0.0,
            person: 0.0,
            top: 0.0,
        };
        for Post { votes, top, .. } in stacks.iter().map(|&stack| &posts[stack]) {
            group.points += votes.all;
            group.vehicle += votes.vehicle;
            group.person += votes.person;
            group.top = group.top.max(*top);
        }
        group
    };
    sorted
        .chunk_by(|&a, &b| blobs.blob_of[a] == blobs.blob_of[b])
        .map(group)
        .collect()
}
