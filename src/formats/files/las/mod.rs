//! ASPRS LAS and its compressed form LAZ, by the `las` crate.
//!
//! A point's [`record`] and its [`extra`] bytes become a cloud's fields, under the names that
//! `laspy` gives them. The [`Original`] header goes along, so that writing it again loses nothing.

mod extra;
mod read;
mod record;
mod soundness;
mod units;
mod write;

use crate::formats::cloud::Cloud;
use crate::method::classes::{Classes, UNLABELED};
use extra::Extra;
pub use read::{declares_field, read};
pub use write::encode;

pub const CLASSIFICATION: &str = "classification";

/// What a LAS file says besides its points.
#[derive(Clone, Debug)]
pub struct Original {
    header: las::Header,
    extras: Vec<Extra>,
    /// Meters per unit of x and y, and of z.
    units: [f64; 2],
}

impl Original {
    /// The cloud that was read with it, converted unless it is in meters.
    pub fn in_meters(&self, cloud: &Cloud) -> Option<Cloud> {
        let [level, upward] = Some(self.units).filter(|&units| units != [1.0; 2])?;
        let mut cloud = cloud.clone();
        for point in cloud.data.chunks_exact_mut(cloud.point_step as usize) {
            for (bytes, unit) in point
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip([level, level, upward])
            {
                *bytes = (f64::from_le_bytes(*bytes) * unit).to_le_bytes();
            }
        }
        Some(cloud)
    }

    pub fn has_coordinate_system(&self) -> bool {
        self.header.has_crs_vlrs()
    }
}

/// The ASPRS code of a label. It has none for most things on a street, which stay "unclassified".
pub fn code(classes: &Classes, label: u8) -> u8 {
    match classes.name(label).to_ascii_lowercase().as_str() {
        _ if label == UNLABELED => 0,
        _ if classes.is_ground(label) => 2,
        "vegetation" => 5,
        "building" => 6,
        "noise" => 7,
        "water" => 9,
        _ => 1,
    }
}
