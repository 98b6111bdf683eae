//! Point-to-plane scan matching over a kd-tree, in x, y, z and yaw. Roll and pitch are held.

use crate::method::level::Rotation;
use crate::method::level::plane::{Plane, Point};
use crate::method::scan::Scan;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use nalgebra::{Matrix4, Rotation3, Vector4};
use rustc_hash::FxHashMap;
use std::num::NonZero;

const VOXEL: f32 = 0.4;
const REACH: f32 = 60.0;
const MAX_QUERIES: usize = 2000;
const NEIGHBORS: NonZero<usize> = NonZero::new(8).unwrap();
const MAX_ITERATIONS: usize = 30;
/// Residuals much larger than this, in meters, are taken to be of things that moved.
const FINEST_SCALE: f32 = 0.08;
/// Yaw is solved for as the arc at this many meters, which makes it comparable to a shift.
const LEVER: f32 = 10.0;
/// Motion along a direction shows only if this many matched surfaces face it.
pub(super) const MIN_FACING: f32 = 10.0;

/// The mean of each voxel's points, turned by `rotation`.
pub(super) fn thin(scan: &Scan, rotation: &Rotation) -> Vec<Point> {
    let mut slots = FxHashMap::default();
    let mut sums: Vec<Vector4<f32>> = Vec::new();
    let mut previous = (u32::MAX, 0);
    for point in scan
        .points()
        .filter(|point| point.iter().all(|value| value.abs() < REACH))
    {
        let [x, y, z] = point.map(|value| ((value + REACH) / VOXEL) as u32);
        let key = x << 20 | y << 10 | z;
        if key != previous.0 {
            previous = (key, *slots.entry(key).or_insert(sums.len()));
            sums.resize(slots.len(), Vector4::zeros());
        }
        sums[previous.1] += Point::from(point).push(1.0);
    }
    let rotation = rotation.cast::<f32>().to_rotation_matrix();
    sums.iter()
        .map(|sum| rotation * (sum.xyz() / sum.w))
        .collect()
}

/// No yaw, and this shift.
pub(super) struct Guess {
    pub shift: Point,
    /// About how many meters it may be wrong by.
    pub uncertainty: f32,
    /// How many matched surfaces must face a direction to overrule the guess there.
    pub min_facing: f32,
}

pub(super) struct Match {
    pub shift: Point,
    pub yaw: f32,
    /// Some horizontal motion left no trace in the scans, and is as it was guessed.
    pub is_degenerate: bool,
}

/// Finds the yaw, and then the shift, that lay `source` on `target`.
pub(super) fn align(source: &[Point], target: &[Point], guess: &Guess) -> Match {
    let Guess {
        shift,
        uncertainty,
        min_facing,
    } = *guess;
    let mut found = Match {
        shift,
        yaw: 0.0,
        is_degenerate: true,
    };
    let Some(mut surface) = Surface::new(target) else {
        return found;
    };
    let queries = source
        .iter()
        .step_by(source.len().div_ceil(MAX_QUERIES).max(1));
    let mut scale = uncertainty;
    for _ in 0..MAX_ITERATIONS {
        let turn = Rotation3::from_euler_angles(0.0, 0.0, found.yaw);
        let rows = queries.clone().filter_map(|point| {
            let turned = turn * point;
            let plane = surface.near(turned + found.shift, 2.0 * scale + VOXEL)?;
            let residual = plane.height((turned + found.shift).into());
            let gradient = plane.normal.push(turned.cross(&plane.normal).z / LEVER);
            Some(Row {
                gradient,
                residual,
                weight: (1.0 + (residual / scale).powi(2)).powi(-2),
            })
        });
        let so_far = (found.shift - shift).push(found.yaw * LEVER);
        let (step, is_degenerate) = solve(&rows.collect::<Vec<_>>(), so_far, min_facing);
        found = Match {
            shift: found.shift + step.xyz(),
            yaw: found.yaw + step.w / LEVER,
            is_degenerate,
        };
        if scale <= FINEST_SCALE && step.norm() < 1e-3 {
            break;
        }
        if step.norm() < 0.1 * scale {
            scale = (scale / 2.0).max(FINEST_SCALE);
        }
    }
    found
}

struct Row {
    gradient: Vector4<f32>,
    residual: f32,
    weight: f32,
}

/// One Gauss-Newton step. Along a direction that too few surfaces face, noise would decide it,
/// so there it undoes the correction `so_far` instead.
fn solve(rows: &[Row], so_far: Vector4<f32>, min_facing: f32) -> (Vector4<f32>, bool) {
    let hessian: Matrix4<f32> = rows
        .iter()
        .map(|row| row.gradient * row.gradient.transpose() * row.weight)
        .sum();
    let slope: Vector4<f32> = rows
        .iter()
        .map(|row| row.gradient * row.residual * row.weight)
        .sum();
    let Some(eigen) = hessian.try_symmetric_eigen(f32::EPSILON, 100) else {
        return (-so_far, true);
    };
    let (mut step, mut is_degenerate) = (Vector4::zeros(), false);
    for (direction, information) in eigen.eigenvectors.column_iter().zip(&eigen.eigenvalues) {
        let facing = rows
            .iter()
            .filter(|row| row.gradient.dot(&direction).abs() > 0.4);
        let facing: f32 = facing.map(|row| row.weight).sum();
        is_degenerate |= facing < MIN_FACING && direction.z.abs() < 0.7;
        if facing >= min_facing {
            step -= direction * (slope.dot(&direction) / information);
        } else {
            step -= direction * so_far.dot(&direction);
        }
    }
    (step, is_degenerate)
}

/// Points, with the plane around each worked out when it is first needed.
struct Surface<'a> {
    points: &'a [Point],
    tree: ImmutableKdTree<f32, 3>,
    planes: Vec<Option<Option<Plane>>>,
}

impl<'a> Surface<'a> {
    fn new(points: &'a [Point]) -> Option<Self> {
        if points.len() < NEIGHBORS.get() {
            return None;
        }
        let coordinates: Vec<[f32; 3]> = points.iter().map(|&point| point.into()).collect();
        let tree = ImmutableKdTree::new_from_slice(&coordinates).ok()?;
        Some(Self {
            points,
            tree,
            planes: vec![None; points.len()],
        })
    }

    fn near(&mut self, point: Point, reach: f32) -> Option<Plane> {
        let nearest = self
            .tree
            .query(point.as_ref())
            .nearest_one::<SquaredEuclidean<f32>>()
            .execute();
        if nearest.distance > reach * reach {
            return None;
        }
        let center = self.points[nearest.item as usize];
        *self.planes[nearest.item as usize].get_or_insert_with(|| {
            let around = self
                .tree
                .query(center.as_ref())
                .nearest_n::<SquaredEuclidean<f32>>(NEIGHBORS)
                .execute();
            let (plane, [across, narrow, _]) =
                Plane::fit(around.iter().map(|found| self.points[found.item as usize]))?;
            // One beam's trace is a line that moves with the lidar, and no surface.
            let is_flat = narrow > 0.3 * VOXEL && across < 0.2 * narrow;
            is_flat.then_some(Plane {
                offset: -plane.normal.dot(&center),
                ..plane
            })
        })
    }
}
