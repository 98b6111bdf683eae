//! Describes a bag, a cloud, a folder of them or a model.

use super::source::{default_topics, tf_topics};
use crate::formats::bag::{
    Bag, {self},
};
use crate::formats::capped::cannot_read;
use crate::formats::cloud::Cloud;
use crate::formats::files::{self, CloudFile, Columns, Format, kitti};
use crate::formats::messages::{Kind, Message};
use crate::formats::model_file::{is_model_file, read_model_file};
use crate::method::describe::blocks::Subject;
use crate::method::model::{Method, Model};
use crate::method::passes::cascade::pass::Classifier;
use crate::robot::settings::Settings;
use crate::robot::stamp::Header;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// The same facts for people and for programs.
pub struct Description {
    pub text: String,
    pub json: Value,
}

/// `settings` decide which of a bag's topics labeling would take.
pub fn describe(
    input: &Path,
    settings: &Settings,
    columns: Option<&Columns>,
) -> Result<Description> {
    if let Some(model) = (input.to_str())
        .and_then(Model::built_in)
        .filter(|_| !input.exists())
    {
        return Ok(describe_model(&model));
    }
    input.metadata().with_context(|| cannot_read(input))?;
    match Format::of(input) {
        _ if bag::is_bag(input) => describe_bag(&Bag::open(input)?, settings),
        _ if input.is_dir() => describe_folder(input, columns),
        Some(Format::Label) => Ok(describe_ids(&kitti::read_labels(input)?)),
        Some(format) if !is_model_file(input) => describe_file(input, format, columns),
        _ => Ok(describe_model(&read_model(input)?)),
    }
}

fn read_model(path: &Path) -> Result<Model> {
    ensure!(
        is_model_file(path),
        "{} is not a model, and is not named as a bag (.mcap, .db3, .bag) or a cloud \
         (.pcd, .ply, .las, .laz, .bin) is",
        path.display()
    );
    read_model_file(path)
}

fn describe_model(model: &Model) -> Description {
    let json = json!({ "kind": "model", "classes": model.classes, "uses_intensity": model.uses_intensity(), "passes": passes(model) });
    Description {
        text: model.to_string(),
        json,
    }
}

/// The blocks that each pass reads, with their cues.
fn passes(model: &Model) -> Vec<Value> {
    fn blocks<S: Subject>(classifier: &Classifier<S>) -> Value {
        let kinds = classifier.kinds().into_iter();
        kinds
            .map(|kind| json!({ "block": kind.name, "cues": kind.cues }))
            .collect()
    }
    let Method::Cascade(cascade) = &model.method else {
        return Vec::new();
    };
    let fine = cascade.refinements.iter().map(|it| blocks(&it.classifier));
    let last = cascade
        .specks
        .iter()
        .map(blocks)
        .chain(cascade.objects.iter().map(blocks));
    [blocks(&cascade.coarse)]
        .into_iter()
        .chain(fine)
        .chain(last)
        .collect()
}

fn describe_bag(bag: &Bag, settings: &Settings) -> Result<Description> {
    let times = bag.times().unwrap_or(0..=0);
    let (start, seconds) = (
        *times.start(),
        times.end().saturating_sub(*times.start()) as f64 / 1e9,
    );
    let (storage, files, count) = (bag.storage(), bag.files().count(), bag.count());
    let mut text = format!(
        "Bag: {storage}, {count} messages in {files} file(s), {seconds:.3} s from {:.3}\n{}\n",
        start as f64 / 1e9,
        bag.listing()
    );
    bag.damage
        .iter()
        .for_each(|damage| text += &format!("{damage}\n"));
    let [cloud_topic, pose_topic] = default_topics(bag, settings);
    let mut first_clouds = first_clouds(bag)?;
    let mut topics = Vec::new();
    for (index, topic) in bag.topics.iter().enumerate() {
        let type_name = topic
            .kind()
            .map_or(topic.type_name.as_str(), |kind| kind.type_name());
        let mut entry = json!({
            "name": topic.name, "type": type_name, "encoding": topic.encoding, "count": topic.count,
        });
        match first_clouds.remove(&index) {
            Some(Ok((Header { stamp, frame_id }, cloud))) => {
                let (name, stamp) = (topic.name.escape_debug(), stamp as f64 / 1e9);
                text += &format!("\nFirst cloud of {name}, in frame {frame_id:?} at {stamp:.3}: ");
                text += &cloud.text;
                (entry["frame_id"], entry["first"]) = (frame_id.into(), cloud.json);
            }
            Some(Err(error)) => text += &format!("\nFirst cloud of {}: {error:#}\n", topic.name),
            None => (),
        }
        topics.push(entry);
    }
    let tf: Vec<_> = tf_topics(bag)
        .into_iter()
        .map(|topic| &bag.topics[topic].name)
        .collect();
    let json = json!({
        "cloud_topic": cloud_topic, "pose_topic": pose_topic, "tf_topics": tf,
        "kind": "bag", "storage": storage, "files": files, "messages": count, "start_ns": start,
        "seconds": seconds, "damage": bag.damage, "topics": topics,
    });
    Ok(Description { text, json })
}

/// Reads only as far as the first message of each cloud topic.
fn first_clouds(bag: &Bag) -> Result<BTreeMap<usize, Result<(Header, Description)>>> {
    let has_clouds =
        |topic: &bag::Topic| topic.count > 0 && topic.kind().is_some_and(Kind::is_cloud);
    let wanted = bag.topics.iter().filter(|topic| has_clouds(topic)).count();
    let mut found = BTreeMap::new();
    let result = bag.read(|record| {
        let topic = &bag.topics[record.topic];
        if has_clouds(topic) && !found.contains_key(&record.topic) {
            let described = topic.decode(record.data).and_then(|message| match message {
                Message::Cloud(cloud) => Ok((cloud.header.clone(), describe_cloud(&cloud)?)),
                _ => unreachable!("the topic holds clouds"),
            });
            found.insert(record.topic, described);
        }
        ensure!(found.len() < wanted, "all are found");
        Ok(())
    });
    if found.len() < wanted {
        result.map(|()| found)
    } else {
        Ok(found)
    }
}

fn describe_folder(path: &Path, columns: Option<&Columns>) -> Result<Description> {
    let scans = files::cloud_paths(path)?;
    let labeled = scans
        .iter()
        .filter(|scan| kitti::label_path(scan).is_some())
        .count();
    let has_poses = kitti::Sequence::open_with_poses(path).is_ok();
    let format = Format::of(&scans[0]).context("it is no cloud")?;
    let first = describe_file(&scans[0], format, columns)?;
    let text = format!(
        "Folder: {} clouds, {labeled} with a .label file, {} usable poses\n\n{}\n{}",
        scans.len(),
        if has_poses { "with" } else { "without" },
        scans[0].display(),
        first.text
    );
    let json = json!({
        "kind": "folder", "clouds": scans.len(), "labeled": labeled, "has_poses": has_poses,
        "first": first.json,
    });
    Ok(Description { text, json })
}

fn describe_file(path: &Path, format: Format, columns: Option<&Columns>) -> Result<Description> {
    let CloudFile { cloud, style } = CloudFile::read(path, columns)?;
    let Description { text, mut json } = describe_cloud(&cloud)?;
    let (format, encoding) = (
        format.extension(),
        format!("{:?}", style.storage).to_lowercase(),
    );
    let mut text = format!("Cloud: {encoding} .{format}, {text}");
    (json["format"], json["encoding"]) = (format.into(), encoding.into());
    match files::read_truth(path, &cloud) {
        Ok(Some(ids)) => {
            let ids = describe_ids(&ids);
            text += &ids.text;
            json["ids"] = ids.json["ids"].clone();
        }
        Ok(None) => (),
        Err(error) => tracing::warn!("{error:#}"),
    }
    Ok(Description { text, json })
}

fn describe_cloud(cloud: &Cloud) -> Result<Description> {
    let (points, width, height) = (cloud.len(), cloud.width, cloud.height);
    let mut text = format!(
        "{points} points ({width} x {height}) of {} bytes\n",
        cloud.point_step
    );
    let mut fields = Vec::new();
    for field in &cloud.fields {
        let values = cloud.column(&field.name)?;
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let (min, max) = (
            finite.clone().reduce(f64::min),
            finite.clone().reduce(f64::max),
        );
        let missing = values.len() - finite.count();
        let datatype = format!("{:?}", field.datatype).to_lowercase();
        let count = if field.count > 1 {
            format!("[{}]", field.count)
        } else {
            String::new()
        };
        text += &format!(
            "  {:16} {:8}",
            field.name.escape_debug().to_string(),
            format!("{datatype}{count}")
        );
        if let (Some(min), Some(max)) = (min, max)
            && !field.name.contains("rgb")
        {
            let digits = if datatype.starts_with('f') { 3 } else { 0 };
            text += &format!(" {min:.digits$} to {max:.digits$}");
        }
        text += &if missing > 0 {
            format!(" ({missing} not finite)\n")
        } else {
            "\n".into()
        };
        fields.push(json!({
            "name": field.name, "type": datatype, "count": field.count, "offset": field.offset,
            "min": min, "max": max, "not_finite": missing,
        }));
    }
    for axis in ["x", "y", "z"]
        .into_iter()
        .filter(|axis| cloud.field(axis).is_none())
    {
        text += &format!("It cannot be labeled without a field `{axis}`.\n");
    }
    let json = json!({ "kind": "cloud", "points": points, "width": width, "height": height, "fields": fields });
    Ok(Description { text, json })
}

fn describe_ids(ids: &[u16]) -> Description {
    let mut counts = BTreeMap::new();
    ids.iter()
        .for_each(|id| *counts.entry(id).or_insert(0u64) += 1);
    let rows: String = counts
        .iter()
        .map(|(id, count)| format!("  {id:>5} {count:>9}\n"))
        .collect();
    Description {
        text: format!("Labels of {} points, by id:\n{rows}", ids.len()),
        json: json!({ "kind": "labels", "points": ids.len(), "ids": counts }),
    }
}
