use super::{assert_near, column_places, for_each_scan, ring};
use crate::method::describe::block::fraction;
use crate::method::describe::context::Context;
use crate::method::describe::context::blobs::Blobs;
use crate::method::describe::context::open::Open;
use crate::method::describe::context::polls::{Bands, Tally};
use crate::method::describe::context::stacks::{ANKLE_HEIGHT, HEAD_HEIGHT, REACH, Stack};
use crate::method::describe::pyramid::{Center, Fine, Medium, Pyramid};
use crate::method::describe::sightlines::Bearing;
use crate::method::ids::{Id, Per};
use nalgebra::{Matrix2, Vector2};
use rand::RngExt;

/// Calls `check` with each scan's context, for random ground, open voxels and votes.
fn for_each_context(check: impl Fn(&Pyramid, &Per<Medium, f32>, &Context)) {
    let mut context = Context::default();
    context.tallies.resize_with(2, Tally::default);
    for_each_scan(|workers, _, pyramid, rng| {
        let is_ground = pyramid
            .coarse_of
            .iter()
            .map(|_| rng.random::<f32>().powi(3))
            .collect();
        let open = &mut context.open;
        open.voxels = pyramid
            .fine
            .keys
            .ids()
            .filter(|_| rng.random_bool(0.8))
            .collect();
        open.doubtful = open.voxels.ids().filter(|_| rng.random_bool(0.7)).collect();
        open.doubtful_voxels = open.doubtful.iter().map(|&id| open.voxels[id]).collect();
        for tally in &mut context.tallies {
            // Two outputs lead, so that neighbors often agree.
            let mut vote = |lane| rng.random::<f32>() * if lane == 3 { 1.0 } else { 0.1 };
            tally.voxels = open
                .voxels
                .iter()
                .map(|_| std::array::from_fn(&mut vote))
                .collect();
        }
        context.terrain.estimate(pyramid, &is_ground);
        context.survey(workers, pyramid);
        let all: Vec<_> = context.open.doubtful.ids().collect();
        context.tally(workers, pyramid, &all);
        check(pyramid, &is_ground, &context);
    });
}

#[test]
fn the_terrain_is_a_weighted_mean_of_the_cells_around() {
    for_each_context(|pyramid, is_ground, context| {
        let (medium, place) = (&pyramid.medium, column_places(&pyramid.medium));
        let coarse_place = |column| place(column).map(|it| it >> 1);
        for column in medium.columns.ids().skip(1) {
            let (mut near, mut wide, mut lowest) = (Vector2::zeros(), Vector2::zeros(), f32::MAX);
            for (cell, &Center { z, count, .. }) in medium.centers.entries() {
                let evidence = Vector2::new(z, 1.0) * is_ground[cell].powi(4) * count.min(4.0);
                let other = medium.column_of[cell];
                near += evidence
                    * *[4.0, 1.0]
                        .get(ring(place(column), place(other)))
                        .unwrap_or(&0.0);
                let distance = ring(coarse_place(column), coarse_place(other));
                wide += evidence * *[1.0, 1.0, 0.1].get(distance).unwrap_or(&0.0);
                if distance <= 1 {
                    lowest = lowest.min(pyramid.coarse.centers[pyramid.coarse_of[cell]].z);
                }
            }
            let (ground, wide) = (
                context.terrain.ground[column],
                (wide.x + 0.01 * lowest) / (wide.y + 0.01),
            );
            assert_near("wide", ground.wide, wide);
            assert_near("support", ground.support, near.y);
            assert_near("near", ground.near, (near.x + 0.5 * wide) / (near.y + 0.5));
        }
    });
}

/// The open voxels of a stack, each with its height above the ground.
fn members<'a>(
    pyramid: &'a Pyramid,
    context: &'a Context,
    stack: &'a Stack,
) -> impl Iterator<Item = (Id<Open>, Center, f32)> + Clone {
    let voxels = context.open.voxels.entries();
    let own = voxels.filter(|(_, voxel)| pyramid.fine.column_of[**voxel] == stack.fine);
    own.map(|(id, &voxel)| {
        (
            id,
            pyramid.fine.centers[voxel],
            pyramid.fine.centers[voxel].z - stack.ground.near,
        )
    })
}

fn stands(height: f32) -> bool {
    ANKLE_HEIGHT < height && height <= HEAD_HEIGHT
}

#[test]
fn a_stack_sums_up_the_open_voxels_of_its_column() {
    for_each_context(|pyramid, _, context| {
        let (stacks, open, mut counted) = (&context.stacks, &context.open, 0);
        for (id, stack) in stacks.stacks.entries() {
            let (voxels, footprint) = (members(pyramid, context, stack), &stacks.footprints[id]);
            let (mut sums, mut standing, mut texture) = (Vector2::zeros(), 0.0, Vector2::zeros());
            for (voxel, center, height) in voxels.clone() {
                let (stacked, cell) = (stacks.voxels[voxel], pyramid.medium_of[open.voxels[voxel]]);
                assert_eq!(
                    (stacked.stack, stacked.stands, stacked.is_overhead),
                    (id, stands(height), height > HEAD_HEIGHT)
                );
                assert_eq!(
                    stack.ground.near,
                    context.terrain.ground[pyramid.medium.column_of[cell]].near
                );
                counted += 1;
                if stands(height) {
                    sums += Vector2::new(center.x, center.y) * center.count;
                    standing += center.count;
                    for (doubtful, _) in open.doubtful.entries().filter(|(_, it)| **it == voxel) {
                        let depth = fraction(open.shapes[doubtful].cues.depth);
                        texture += Vector2::new(depth, 1.0) * (center.count - 4.0).clamp(0.0, 16.0);
                    }
                }
            }
            let heights: Vec<f32> = voxels.map(|(.., height)| height).collect();
            let gap = heights.windows(2).find(|pair| pair[1] - pair[0] >= 1.0);
            assert_eq!((stack.bottom, stack.standing), (heights[0], standing));
            assert_eq!(
                footprint.top,
                gap.map_or(heights[heights.len() - 1], |pair| pair[0])
            );
            assert_near("x", footprint.place[0], sums.x / standing.max(1.0));
            assert_near("y", footprint.place[1], sums.y / standing.max(1.0));
            assert_near("depth", footprint.texture.depth, texture.x);
            assert_near("weight", footprint.texture.weight, texture.y);
        }
        assert_eq!(counted, open.voxels.len());
    });
}

#[test]
fn sightlines_are_the_extremes_of_three_sectors() {
    for_each_context(|pyramid, _, Context { stacks, .. }| {
        for &Stack { bearing, sight, .. } in &*stacks.stacks {
            let sectors = [255, 0, 1].map(|turn| bearing.sector.wrapping_add(turn));
            let beyond = sectors.map(|sector| {
                let seen = pyramid
                    .medium
                    .centers
                    .iter()
                    .map(Bearing::of)
                    .filter(|it| it.sector == sector);
                seen.fold(0.0, |farthest, it| it.range.max(farthest)) - bearing.range
            });
            let obstacles = stacks
                .stacks
                .iter()
                .filter(|it| it.standing > 2.0 && sectors.contains(&it.bearing.sector));
            let nearest = obstacles.fold(f32::MAX, |nearest, it| it.bearing.range.min(nearest));
            assert_eq!(
                Some(sight.least_beyond),
                beyond.into_iter().reduce(f32::min)
            );
            assert_eq!(Some(sight.most_beyond), beyond.into_iter().reduce(f32::max));
            assert_eq!(sight.behind_obstacle, bearing.range - nearest);
        }
    });
}

/// Checks that the blobs are the connected groups of the stacks that touch and are `alike`.
fn check_blobs(
    pyramid: &Pyramid,
    context: &Context,
    blobs: &Blobs,
    alike: impl Fn(Id<Stack>, Id<Stack>) -> bool,
) {
    let (stacks, footprints) = (&context.stacks.stacks, &context.stacks.footprints);
    let (column, place) = (column_places::<Fine>(&pyramid.fine), |id| {
        Vector2::from(footprints[id].place)
    });
    let touch = |a, b| {
        stacks[a].standing.min(stacks[b].standing) > 0.0
            && ring(column(stacks[a].fine), column(stacks[b].fine)) == 1
            && (place(a) - place(b)).norm_squared() < REACH * REACH
    };
    let mut left: Vec<_> = stacks.ids().collect();
    while let Some(seed) = left.pop() {
        let (mut group, mut next) = (vec![seed], 0);
        while let Some(&member) = group.get(next) {
            group.extend(left.extract_if(.., |&mut other| {
                touch(member, other) && alike(member, other)
            }));
            next += 1;
        }
        let is_in = |id| blobs.blob_of[id] == blobs.blob_of[seed];
        assert!(stacks.ids().all(|id| is_in(id) == group.contains(&id)));

        let (blob, count) = (blobs.of(seed), group.len() as f32);
        let sum = |value: &dyn Fn(Id<Stack>) -> f32| group.iter().map(|&id| value(id)).sum::<f32>();
        let mean = group.iter().map(|&id| place(id)).sum::<Vector2<f32>>() / count;
        let scatter: Matrix2<f32> = group
            .iter()
            .map(|&id| (place(id) - mean) * (place(id) - mean).transpose())
            .sum();
        let variances = (scatter / count).symmetric_eigenvalues();
        assert_near("length²", blob.length.powi(2), 12.0 * variances.max());
        assert_near("width²", blob.width.powi(2), 12.0 * variances.min());
        assert_eq!(
            blob.top,
            group
                .iter()
                .fold(0.0, |top, &id| footprints[id].top.max(top))
        );
        assert_eq!(blob.stacks, count);
        assert_near(
            "mean top",
            blob.mean_top,
            sum(&|id| footprints[id].top) / count,
        );
        assert_near(
            "behind",
            blob.behind,
            sum(&|id| footprints[id].behind) / count,
        );
        let weight = sum(&|id| footprints[id].texture.weight) + 4.0;
        assert_near(
            "facing",
            blob.texture.facing,
            sum(&|id| footprints[id].texture.facing) / weight,
        );
    }
}

#[test]
fn blobs_are_what_a_flood_fill_finds() {
    for_each_context(|pyramid, _, context| {
        check_blobs(pyramid, context, &context.objects, |_, _| true);
        let favorite = |stack| {
            let votes: Vec<f32> = context
                .tallies
                .iter()
                .flat_map(|it| it.standing[stack])
                .collect();
            (0..votes.len()).max_by(|&a, &b| votes[a].total_cmp(&votes[b]))
        };
        check_blobs(pyramid, context, &context.parts, |a, b| {
            favorite(a) == favorite(b)
        });
    });
}

#[test]
fn each_tally_is_a_sum_over_all_open_voxels() {
    for_each_context(|pyramid, _, context| {
        let (stacks, place) = (&context.stacks, column_places(&pyramid.fine));
        let asked = (context.open.doubtful.iter()).map(|&voxel| stacks.voxels[voxel].stack);
        for (tally, id) in context.tallies.iter().cycle().zip(asked.step_by(5)) {
            let stack = &stacks.stacks[id];
            // By band, or with those that stand in the first.
            let sum = |band: &dyn Fn(Id<Open>) -> Option<usize>| {
                let mut sums = Bands::default();
                for (voxel, votes) in tally.voxels.entries() {
                    let weight = pyramid.fine.centers[context.open.voxels[voxel]]
                        .count
                        .min(4.0);
                    if let Some(band) = band(voxel) {
                        (0..8).for_each(|lane| sums.0[band][lane] += weight * votes[lane]);
                    }
                }
                sums
            };
            let within = |level: u32, rings| {
                sum(&|voxel| {
                    let other = &stacks.voxels[voxel];
                    let [a, b] = [stack, &stacks.stacks[other.stack]]
                        .map(|it| place(it.fine).map(|it| it >> level));
                    (ring(a, b) <= rings).then_some(other.is_overhead.into())
                })
            };
            let in_blob = |blobs: &Blobs| {
                sum(&|voxel| {
                    let other = &stacks.voxels[voxel];
                    (other.stands && blobs.blob_of[other.stack] == blobs.blob_of[id]).then_some(0)
                })
            };
            let (at, none) = (context.polls.addresses[id], [0.0; 8]);
            for (what, actual, expected) in [
                ("column", tally.fine.own[at.fine], within(0, 0)),
                ("fine", tally.fine.around[at.fine], within(0, 1)),
                ("medium", tally.medium.around[at.medium], within(1, 1)),
                ("coarse", tally.coarse.around[at.coarse], within(2, 1)),
                (
                    "object",
                    Bands([tally.objects[context.objects.blob_of[id]], none]),
                    in_blob(&context.objects),
                ),
                (
                    "part",
                    Bands([tally.parts[context.parts.blob_of[id]], none]),
                    in_blob(&context.parts),
                ),
            ] {
                let pairs = actual
                    .0
                    .as_flattened()
                    .iter()
                    .zip(expected.0.as_flattened());
                pairs.for_each(|(&actual, &expected)| assert_near(what, actual, expected));
            }
        }
    });
}
