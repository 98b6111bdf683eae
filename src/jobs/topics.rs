//! The node's outputs as messages. A bag gets them here too.

use super::outputs::{Labeled, Part, encode_labeled};
use crate::formats::cloud::Cloud;
use crate::formats::messages::surroundings::{self, DETECTIONS, MARKERS, OCCUPANCY_GRID};
use crate::formats::messages::{Kind, encode_cloud};
use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Obstacles,
    Grid,
    Objects,
    Tracks,
    Labeled,
    Ground,
    Markers,
    Autoware,
    Registered,
}

impl Output {
    /// With their names, the most urgent first.
    pub const ALL: [(&str, Self); 9] = [
        ("obstacles", Self::Obstacles),
        ("grid", Self::Grid),
        ("objects", Self::Objects),
        ("tracks", Self::Tracks),
        ("labeled", Self::Labeled),
        ("ground", Self::Ground),
        ("markers", Self::Markers),
        ("autoware", Self::Autoware),
        ("registered", Self::Registered),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Self::Grid => OCCUPANCY_GRID,
            Self::Objects => DETECTIONS,
            Self::Markers => MARKERS,
            _ => Kind::PointCloud2.type_name(),
        }
    }

    /// Replaces what `cdr` held.
    pub fn encode(self, scan: &mut Labeled, cdr: &mut Vec<u8>) {
        let header = scan.frame();
        match self {
            Self::Obstacles => encode_labeled(scan, Part::Obstacles, cdr),
            Self::Labeled => encode_labeled(scan, Part::All, cdr),
            Self::Ground => encode_labeled(scan, Part::Ground, cdr),
            Self::Autoware => encode_cloud(&scan.autoware(), cdr),
            Self::Registered => encode_cloud(&scan.registered(), cdr),
            Self::Grid => surroundings::encode_grid(&header, &scan.grid(), cdr),
            Self::Objects => {
                surroundings::encode_detections(&header, &scan.objects(), scan.classes(), cdr)
            }
            Self::Markers => {
                surroundings::encode_markers(&header, &scan.objects(), scan.classes(), cdr)
            }
            Self::Tracks => encode_cloud(
                &Cloud {
                    header,
                    ..Cloud::of_objects(&scan.objects())
                },
                cdr,
            ),
        }
    }
}

impl std::str::FromStr for Output {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL
            .into_iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        let names = Self::ALL.map(|(name, _)| name).join(", ");
        found
            .map(|(_, output)| output)
            .with_context(|| format!("there is no output `{name}`; there are {names}"))
    }
}
