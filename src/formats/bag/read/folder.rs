//! Which files make up a bag. `metadata.yaml` helps, but a killed recorder writes none.

use crate::formats::capped::read_text;
use crate::formats::files::{cloud_paths, list_folder};
use crate::formats::yaml;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_yaml_ng::Value;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const METADATA: &str = "metadata.yaml";
const MAX_METADATA_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// Each topic's QoS profiles, for files that do not hold them.
    pub qos: HashMap<String, String>,
    pub damage: Vec<String>,
}

/// Whether a path is named as a bag is, or is a folder that holds such a file.
pub fn is_bag(path: &Path) -> bool {
    let Ok(entries) = list_folder(path) else {
        // A capture is no part of a bag's folder.
        let is_capture = |end: &OsStr| {
            ["pcap", "pcapng"]
                .iter()
                .any(|it| end.eq_ignore_ascii_case(it))
        };
        return recording(path).is_some()
            || path.ends_with(METADATA)
            || path.extension().is_some_and(is_capture);
    };
    // A data set of clouds may have a `metadata.yaml` of its own.
    entries
        .iter()
        .any(|entry| recording(entry).is_some() && entry.is_file())
        || (path.join(METADATA).is_file() && cloud_paths(path).is_err())
}

/// What the files of one recording share: `drive` for `drive_12.mcap.zstd`.
pub fn recording(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let wrappers = [".zstd", ".zst", ".active"];
    let name = wrappers
        .iter()
        .find_map(|end| name.strip_suffix(end))
        .unwrap_or(&name);
    let stem = [".mcap", ".db3", ".bag"]
        .iter()
        .find_map(|end| name.strip_suffix(end))?;
    let split = stem
        .rsplit_once('_')
        .filter(|(_, number)| number.parse::<u32>().is_ok());
    Some(split.map_or(stem, |(shared, _)| shared).into())
}

pub fn list(path: &Path) -> Result<Listing> {
    let kind = path
        .metadata()
        .with_context(|| format!("cannot read {}", path.display()))?;
    if path.ends_with(METADATA) && kind.is_file() {
        return list(
            std::path::absolute(path)?
                .parent()
                .context("it has no folder")?,
        );
    } else if !kind.is_dir() {
        let files = vec![path.into()];
        return Ok(Listing {
            files,
            ..Listing::default()
        });
    }
    let mut listing = Listing::default();
    if path.join(METADATA).exists() {
        match from_metadata(path) {
            Ok(listed) => listing = listed,
            Err(error) => tracing::warn!("{error:#}; reading the bag's files without it"),
        }
    }
    if listing.files.is_empty() {
        listing.files = from_names(path)?;
        listing.damage.clear();
    }
    Ok(listing)
}

fn from_names(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = list_folder(folder)?;
    files.retain(|file| recording(file).is_some() && file.is_file());
    // Playing a compressed bag leaves a plain copy beside each file, which sorts first.
    files.dedup_by(|packed, plain| packed.with_extension("") == *plain);
    let recordings: BTreeSet<_> = files.iter().filter_map(|file| recording(file)).collect();
    let folder = folder.display();
    ensure!(
        !files.is_empty(),
        "{folder} holds no .mcap, .db3 or .bag file"
    );
    ensure!(
        recordings.len() == 1,
        "{folder} holds {} recordings, such as {}; give one at a time",
        recordings.len(),
        files[0].display()
    );
    Ok(files)
}

#[derive(Deserialize)]
struct Metadata {
    rosbag2_bagfile_information: Information,
}

#[derive(Deserialize)]
struct Information {
    relative_file_paths: Vec<String>,
    #[serde(default)]
    topics_with_message_count: Vec<CountedTopic>,
}

#[derive(Deserialize)]
struct CountedTopic {
    topic_metadata: TopicMetadata,
}

#[derive(Deserialize)]
struct TopicMetadata {
    name: String,
    #[serde(default)]
    offered_qos_profiles: Value,
}

fn from_metadata(folder: &Path) -> Result<Listing> {
    let path = folder.join(METADATA);
    let metadata: Metadata = yaml::parse(&read_text(&path, MAX_METADATA_BYTES)?)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let information = metadata.rosbag2_bagfile_information;
    let (mut listing, mut seen) = (Listing::default(), BTreeSet::new());
    for listed in &information.relative_file_paths {
        // Old versions put the folder's name first, and the folder may have been renamed since.
        let file = folder.join(listed.rsplit(['/', '\\']).next().unwrap_or(listed));
        let unpacked = file.with_extension("");
        let absolute = Some(listed.into()).filter(|path: &PathBuf| path.is_absolute());
        match [file, unpacked]
            .into_iter()
            .chain(absolute)
            .find(|file| file.is_file())
        {
            Some(file) => listing
                .files
                .extend(seen.insert(file.clone()).then_some(file)),
            None => listing.damage.push(format!(
                "{} lists {listed}, which is missing",
                path.display()
            )),
        }
    }
    for CountedTopic {
        topic_metadata: topic,
    } in information.topics_with_message_count
    {
        let qos = match topic.offered_qos_profiles {
            Value::String(text) => text,
            list @ Value::Sequence(_) => serde_yaml_ng::to_string(&list)?,
            _ => continue,
        };
        listing.qos.insert(topic.name, qos);
    }
    Ok(listing)
}
