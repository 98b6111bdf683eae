//! A cloud with very many voxels, in overlapping tiles. A voxel can take a kilobyte on its way
//! through the passes, so this is what keeps memory in proportion to the points.

use super::{Cascade, Workspace};
use crate::method::classes::Classes;
use crate::method::describe::pyramid::key::Key;
use crate::method::passes::belief::Belief;
use crate::method::scan::Scan;
use crate::method::stopwatch::Stopwatch;
use crate::method::workers::Workers;
use std::ops::Range;

/// In voxel widths: as far as the coarsest spin image reaches.
const MARGIN: f32 = 12.0;
const TILE_VOXELS: usize = 40_000;
/// The floor is fitted to points this near the sensor, in meters.
const FLOOR_REACH: f32 = 27.0;

/// Several times what any one lidar fills.
pub fn max_voxels(scan: &Scan) -> usize {
    (scan.len() / 16).max(150_000)
}

struct Tile {
    /// The space whose points it labels.
    core: [Range<f32>; 3],
    /// The points there and in the margin.
    points: Vec<u32>,
}

pub fn infer(
    cascade: &Cascade,
    workers: &Workers,
    classes: &Classes,
    scan: &Scan,
    workspace: &mut Workspace,
    belief: &mut Belief,
    stopwatch: &mut Stopwatch,
) {
    let (tuning, limit) = (&cascade.tuning, (scan.len() / 16).max(TILE_VOXELS));
    let width = tuning.voxel_width;
    // A voxel that a tile's border cuts becomes two sites.
    let most_sites = (workspace.pyramid.fine.keys.len() * 9 / 8).min(scan.len());
    // Its buffers have grown to the whole cloud.
    *workspace = Workspace::default();

    let whole = Tile::within(scan, Key::reach(width));
    let points_inside = whole.points.len() as f32;
    let near = Tile::within(scan, [FLOOR_REACH, f32::INFINITY]).points;
    let near: Vec<_> = near
        .iter()
        .copied()
        .step_by(near.len() / limit + 1)
        .collect();
    workspace
        .pyramid
        .build(workers, &scan.select(&near), width, false);
    let floor = workspace.pyramid.floor.clone();

    *belief = Belief {
        sites: Vec::with_capacity(most_sites),
        probabilities: Vec::with_capacity(most_sites * cascade.outputs.groups()),
        rulings: Vec::with_capacity(most_sites),
        ..Belief::begin_mosaic(scan.len())
    };
    let (mut tiles, mut local) = (
        Vec::from_iter(whole.halves(scan, MARGIN * width)),
        Belief::default(),
    );
    while let Some(tile) = tiles.pop() {
        let pyramid = &mut workspace.pyramid;
        let points = scan.select(&tile.points);
        let voxels = tuning.voxelize(workers, &points, pyramid);
        // Halves of a smaller tile would be nearly all margin.
        let is_wide = |span: &Range<f32>| span.end - span.start > 2.0 * MARGIN * width;
        if voxels > limit && tile.core.iter().any(is_wide) {
            *pyramid = Default::default();
            tiles.extend(tile.halves(scan, MARGIN * width));
            continue;
        }
        tuning.stack(workers, pyramid);
        (pyramid.floor, pyramid.points_inside) = (floor.clone(), points_inside);
        stopwatch.lap("voxelize");
        cascade.classify(workers, classes, &points, workspace, &mut local, stopwatch);
        let points = tile.points.iter().map(|&point| point as usize).enumerate();
        belief.adopt_sites(
            &local,
            points.filter(|&(_, point)| tile.holds(scan.point(point))),
            |_| {},
        );
    }
    *workspace = Workspace::default();
    belief.finish_mosaic();
}

impl Tile {
    fn within(scan: &Scan, [aside, above]: [f32; 2]) -> Self {
        let mut tile = Self {
            core: [aside, aside, above].map(|reach| -reach..reach),
            points: Vec::new(),
        };
        let all = 0..scan.len() as u32;
        tile.points = all
            .filter(|&i| tile.holds(scan.point(i as usize)))
            .collect();
        tile
    }

    fn holds(&self, point: [f32; 3]) -> bool {
        (self.core.iter().zip(point)).all(|(span, value)| span.contains(&value))
    }

    /// Cut across the longest side of the points in its core.
    fn halves(self, scan: &Scan, margin: f32) -> impl Iterator<Item = Self> {
        let (mut low, mut high) = ([f32::MAX; 3], [f32::MIN; 3]);
        let points = self.points.iter().map(|&i| scan.point(i as usize));
        for point in points.filter(|&point| self.holds(point)) {
            low = [0, 1, 2].map(|axis| low[axis].min(point[axis]));
            high = [0, 1, 2].map(|axis| high[axis].max(point[axis]));
        }
        let side = |axis: &usize| high[*axis] - low[*axis];
        let axis = (0..3)
            .max_by(|a, b| side(a).total_cmp(&side(b)))
            .unwrap_or(0);
        let middle = low[axis].midpoint(high[axis]).max(low[axis].next_up());
        let halves = [low[axis]..middle, middle..high[axis].next_up()];
        halves
            .into_iter()
            .filter(|span| !span.is_empty())
            .map(move |span| {
                let mut core = [0, 1, 2].map(|axis| low[axis]..high[axis].next_up());
                core[axis] = span;
                let wider = core
                    .clone()
                    .map(|span| span.start - margin..span.end + margin);
                let is_near = |&i: &u32| {
                    (wider.iter().zip(scan.point(i as usize)))
                        .all(|(span, value)| span.contains(&value))
                };
                let points = self.points.iter().copied().filter(is_near).collect();
                Self { core, points }
            })
    }
}
