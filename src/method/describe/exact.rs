//! The paper's spin images: neighbors from a kd-tree, counted about the up-vector.

use anyhow::{Result, anyhow};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use serde::{Deserialize, Serialize};

/// A spin image's bins along one of its axes, in meters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bins {
    pub start: f32,
    pub width: f32,
    pub count: u8,
}

impl Bins {
    fn index(&self, value: f32) -> Option<usize> {
        let position = (value - self.start) * (1.0 / self.width);
        (position >= 0.0 && position < f32::from(self.count)).then_some(position as usize)
    }

    fn reach(&self) -> f32 {
        (self.start + self.width * f32::from(self.count)).max(-self.start)
    }
}

/// The bins of horizontal distance (α) and of height difference (β).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpinShape {
    pub rings: Bins,
    pub layers: Bins,
}

impl SpinShape {
    pub const PAPER: Self = Self {
        rings: Bins {
            start: 0.0,
            width: 0.1,
            count: 20,
        },
        layers: Bins {
            start: -1.0,
            width: 0.1,
            count: 20,
        },
    };

    pub fn bins(&self) -> usize {
        usize::from(self.rings.count) * usize::from(self.layers.count)
    }
}

/// Finite points with z up, indexed for neighborhood queries.
pub struct Neighborhoods {
    points: Vec<[f32; 3]>,
    tree: ImmutableKdTree<f32, 3>,
}

impl Neighborhoods {
    pub fn new(points: Vec<[f32; 3]>) -> Result<Self> {
        let tree = ImmutableKdTree::new_from_slice(&points)
            .map_err(|error| anyhow!("cannot index the points: {error:?}"))?;
        Ok(Self { points, tree })
    }

    pub fn points(&self) -> &[[f32; 3]] {
        &self.points
    }

    /// The index of the nearest point. There must be one.
    pub fn nearest(&self, point: [f32; 3]) -> u32 {
        self.tree
            .query(&point)
            .nearest_one::<SquaredEuclidean<f32>>()
            .execute()
            .item
    }

    /// Counts the points around `center` into `image`, ring after ring.
    pub fn spin_image(&self, shape: &SpinShape, center: [f32; 3], image: &mut [f32]) {
        image.fill(0.0);
        let radius_squared = shape.rings.reach().powi(2) + shape.layers.reach().powi(2);
        let query = self
            .tree
            .query(&center)
            .within::<SquaredEuclidean<f32>>(radius_squared);
        query.unsorted().visit(|neighbor| {
            let point = self.points[neighbor.item as usize];
            let [dx, dy, dz] = std::array::from_fn(|axis| point[axis] - center[axis]);
            let ring = shape.rings.index((dx * dx + dy * dy).sqrt());
            if let (Some(ring), Some(layer)) = (ring, shape.layers.index(dz)) {
                image[ring * usize::from(shape.layers.count) + layer] += 1.0;
            }
        });
    }
}
