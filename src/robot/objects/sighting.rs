//! One thing as one scan shows it.

use super::Place;
use crate::method::classes::Classes;
use crate::method::describe::pyramid::Center;
use crate::method::level::Isometry;
use crate::method::passes::cascade::objects::WHOLES;
use crate::method::passes::{Labels, Voxel};
use crate::robot::stamp::Stamp;
use nalgebra::Point3;

/// The motion of fewer points, or of farther ones, is not plain.
const MIN_LOOSE_POINTS: f32 = 8.0;
const MAX_LOOSE_RANGE: f32 = 40.0;
const MAX_OUTLINE: usize = 96;

/// Indices into [`WHOLES`].
pub const VEHICLE: usize = 0;
pub const PERSON: usize = 1;

/// Places are in the poses' frame.
#[derive(Clone, Default)]
pub struct Sighting {
    /// Its number in that scan.
    pub thing: usize,
    pub stamp: Stamp,
    pub lidar: Place,
    /// Which of [`WHOLES`] the object pass took it for, and how surely.
    pub kind: Option<usize>,
    pub score: f32,
    /// Of most of its points.
    pub label: u8,
    /// The mean of its points, and some of its voxels.
    pub center: Place,
    pub outline: Vec<Place>,
    /// How far they reach from it.
    pub radius: f64,
    pub bottom: f64,
    pub top: f64,
}

impl Sighting {
    pub fn all(labels: &Labels, classes: &Classes, stamp: Stamp, pose: &Isometry) -> Vec<Self> {
        let kinds = WHOLES.map(|name| classes.label_of_name(name));
        let mut voxels: Vec<_> = labels.voxels().filter(|it| it.ruling.thing > 0).collect();
        voxels.sort_by_key(|voxel| voxel.ruling.thing);
        let (turn, lidar) = (pose.rotation.to_rotation_matrix(), pose.translation.vector);
        let sight = |voxels: &[Voxel]| {
            let ruling = voxels[0].ruling;
            let kind = kinds.iter().position(|&label| label == Some(ruling.label));
            let points: f32 = voxels
                .iter()
                .filter(|it| it.is_obstacle)
                .map(|it| it.center.count)
                .sum();
            let is_plain = points >= MIN_LOOSE_POINTS && voxels[0].center.range() < MAX_LOOSE_RANGE;
            if points == 0.0 || kind.is_none() && !is_plain {
                return None;
            }
            let mut it = Self {
                thing: ruling.thing as usize,
                stamp,
                lidar: lidar.xy(),
                kind,
                score: ruling.wholeness,
                bottom: f64::MAX,
                top: f64::MIN,
                ..Self::default()
            };
            // Boyer and Moore's majority vote.
            let (mut lead, stride) = (0.0, voxels.len().div_ceil(MAX_OUTLINE));
            for (index, voxel) in voxels.iter().enumerate() {
                let Center { x, y, z, count } = *voxel.center;
                let place = turn * Point3::new(x, y, z).cast() + lidar;
                (it.bottom, it.top) = (it.bottom.min(place.z), it.top.max(place.z));
                if voxel.is_obstacle {
                    it.center +=
                        (place.coords.xy() - it.lidar) * f64::from(count) / f64::from(points);
                    lead += if voxel.label == it.label {
                        count
                    } else {
                        -count
                    };
                    (it.label, lead) = if lead < 0.0 {
                        (voxel.label, -lead)
                    } else {
                        (it.label, lead)
                    };
                    if index % stride == 0 || it.outline.is_empty() {
                        it.outline.push(place.coords.xy());
                    }
                }
            }
            it.center += it.lidar;
            it.radius = it
                .outline
                .iter()
                .map(|place| (place - it.center).norm_squared())
                .fold(0.0, f64::max)
                .sqrt();
            Some(it)
        };
        voxels
            .chunk_by(|a, b| a.ruling.thing == b.ruling.thing)
            .filter_map(sight)
            .collect()
    }
}
