//! A labeled cloud in the form that the tools of each file format expect.

use super::plan::label_file;
use crate::formats::cloud::{Cloud, Datatype, Field, INSTANCE};
use crate::formats::files::{Format, Storage, Style, kitti, las, write_styled};
use crate::method::classes::Classes;
use anyhow::Result;
use std::path::Path;

pub struct LabeledFile<'a> {
    /// With its labels among its fields. A `.label` file needs none.
    pub cloud: Option<Cloud>,
    pub labels: &'a [u8],
    pub instances: Option<&'a [u32]>,
    pub classes: &'a Classes,
}

impl LabeledFile<'_> {
    /// By default it is stored as the `style` of its input has it.
    pub fn write(self, path: &Path, style: &mut Style, encoding: Option<Storage>) -> Result<()> {
        let format = Format::of(path);
        if let Some(mut cloud) = self.cloud {
            let is_las = matches!(format, Some(Format::Las | Format::Laz));
            let has_system = style
                .las
                .as_ref()
                .is_some_and(|it| it.has_coordinate_system());
            style
                .unread
                .extend((has_system && !is_las).then(|| "coordinate system".into()));
            if !style.unread.is_empty() {
                let (path, unread) = (path.display(), style.unread.join(" and "));
                tracing::warn!("{path} gets its input's vertices without the {unread}");
            }
            let is_possible = style.storage != Storage::Compressed || format == Some(Format::Pcd);
            let own = is_possible.then_some(style.storage);
            style.storage = encoding.or(own).unwrap_or_default();
            if is_las {
                classify(&mut cloud, self.labels, self.classes);
            } else if format == Some(Format::Ply) {
                suit_ply_editors(&mut cloud, self.instances.is_some());
            }
            write_styled(path, &cloud, style)?;
        }
        match label_file(path) {
            Some(path) => kitti::write_labels(
                &path,
                self.labels,
                self.instances.unwrap_or_default(),
                self.classes,
            ),
            None => Ok(()),
        }
    }
}

/// Adds the ASPRS codes, and keeps the input's own under another name.
fn classify(cloud: &mut Cloud, labels: &[u8], classes: &Classes) {
    while let Some(own) = place(cloud, las::CLASSIFICATION) {
        make_way(cloud, own, 0);
    }
    let codes: [u8; 256] = std::array::from_fn(|label| las::code(classes, label as u8));
    // They go into the last byte of `rgb`, which no color uses.
    let offset = cloud.field("rgb").expect("the cloud is labeled").offset + 3;
    let points = cloud.data.chunks_exact_mut(cloud.point_step as usize);
    (points.zip(labels))
        .for_each(|(point, &label)| point[offset as usize] = codes[usize::from(label)]);
    cloud.fields.push(Field {
        name: las::CLASSIFICATION.into(),
        offset,
        datatype: Datatype::U8,
        count: 1,
    });
}

fn place(cloud: &Cloud, name: &str) -> Option<usize> {
    (cloud.fields.iter()).position(|field| field.name.eq_ignore_ascii_case(name))
}

/// Renames a cloud's own labels and colors, which labeling would replace.
pub fn keep_own_fields(cloud: &mut Cloud, with_instances: bool) {
    for index in 0..cloud.fields.len() {
        let field = &cloud.fields[index];
        if field.is_replaced() || with_instances && field.name.eq_ignore_ascii_case(INSTANCE) {
            make_way(cloud, index, 0);
        }
    }
}

/// Open3D skips unsigned 32-bit properties, and CloudCompare keeps only those named `scalar_...`.
fn suit_ply_editors(cloud: &mut Cloud, with_instances: bool) {
    const PREFIX: &str = "scalar_";
    let added = [
        ("label", Datatype::I32),
        ("confidence", Datatype::F32),
        (INSTANCE, Datatype::I32),
    ];
    for &(name, datatype) in &added[..2 + usize::from(with_instances)] {
        let twin = format!("{PREFIX}{name}");
        while let Some(own) = place(cloud, &twin) {
            make_way(cloud, own, PREFIX.len());
        }
        let added = place(cloud, name).expect("the cloud is labeled");
        cloud.fields[added].datatype = datatype;
        cloud.fields.push(Field {
            name: twin,
            ..cloud.fields[added]
        });
    }
}

/// Inserts `input_` into a field's name until no field has that name.
fn make_way(cloud: &mut Cloud, field: usize, at: usize) {
    let mut name = cloud.fields[field].name.clone();
    while cloud.field(&name).is_some() {
        name.insert_str(at, "input_");
    }
    cloud.fields[field].name = name;
}
