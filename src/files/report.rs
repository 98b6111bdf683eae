//! Writes labeled scans to files, and keeps count.

use super::{Format, LabelOptions, Storage, Style, kitti, whole::WriteFailed, write_styled};
use crate::{engine::Labeled, model::Classes};
use anyhow::Result;
use std::{
    fmt,
    path::{Path, PathBuf},
};

#[derive(Debug, serde::Serialize)]
pub struct Report {
    pub output: PathBuf,
    pub scans: usize,
    /// For each label from 0 on, its name and its number of points.
    pub points: Vec<(String, u64)>,
    /// For each scan that could not be labeled, why not.
    pub failures: Vec<String>,
}

impl Report {
    pub(crate) fn new(output: &Path, classes: &Classes) -> Self {
        let names = (0..=classes.count()).map(|label| classes.name(label as u8).into());
        Self {
            output: output.into(),
            scans: 0,
            points: names.zip(std::iter::repeat(0)).collect(),
            failures: Vec::new(),
        }
    }

    /// Writes a scan in the style of its input, or notes why that failed. Only a fault of the
    /// disk is an error, since the next scan would meet it too.
    pub(crate) fn write(
        &mut self,
        path: &Path,
        scan: Result<(Labeled, Style)>,
        options: &LabelOptions,
    ) -> Result<()> {
        match scan
            .and_then(|(labeled, style)| write(path, &labeled, style, options).map(|()| labeled))
        {
            Ok(labeled) => {
                self.scans += 1;
                for &label in &labeled.labels().label {
                    self.points[usize::from(label)].1 += 1;
                }
            }
            Err(error) if error.is::<WriteFailed>() => return Err(error),
            Err(error) => self.failures.push(format!("{error:#}")),
        }
        Ok(())
    }
}

fn write(path: &Path, labeled: &Labeled, mut style: Style, options: &LabelOptions) -> Result<()> {
    let format = Format::of(path);
    if format != Some(Format::Label) {
        if style.faces > 0 {
            tracing::warn!(
                "{} gets its input's vertices without the faces",
                path.display()
            );
        }
        let is_possible = style.storage != Storage::Compressed || format == Some(Format::Pcd);
        style.storage = options
            .encoding
            .or(is_possible.then_some(style.storage))
            .unwrap_or_default();
        write_styled(path, &labeled.cloud(), &style)?;
    }
    match label_file(path) {
        Some(path) => kitti::write_labels(&path, &labeled.labels().label, labeled.classes()),
        None => Ok(()),
    }
}

/// Every file that writing a scan to `output` makes.
pub(crate) fn written_with(output: &Path) -> impl Iterator<Item = PathBuf> {
    label_file(output).into_iter().chain([output.into()])
}

/// Where the labels go for an output that has no field for them.
fn label_file(output: &Path) -> Option<PathBuf> {
    match Format::of(output)? {
        Format::Bin => Some(output.with_extension("label")),
        Format::Label => Some(output.into()),
        Format::Pcd | Format::Ply => None,
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let total: u64 = self.points.iter().map(|(_, count)| count).sum();
        let (scans, output) = (self.scans, self.output.display());
        let plural = if scans == 1 { "" } else { "s" };
        write!(
            f,
            "Labeled {total} points of {scans} scan{plural}, and wrote {output}"
        )?;
        for (name, count) in &self.points {
            let percent = 100.0 * *count as f64 / total.max(1) as f64;
            write!(f, "\n  {name:12} {percent:5.1} %")?;
        }
        Ok(())
    }
}
