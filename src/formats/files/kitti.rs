//! KITTI-style sequences: `velodyne/NNNNNN.bin` beside `labels/NNNNNN.label`.

use super::poses::{MAX_TEXT_BYTES, parse_pose, parse_time, read_lines};
use super::{cloud_paths, write_whole};
use crate::formats::capped::{cannot_read, read_bytes, read_text};
use crate::method::classes::Classes;
use crate::robot::stamp::Stamp;
use crate::robot::sweep::MAX_POINTS;
use anyhow::{Context, Result, ensure};
use nalgebra::Isometry3;
use std::path::{Path, PathBuf};

/// The time between frames where there is no `times.txt`.
const FRAME_PERIOD: Stamp = 100_000_000;

/// The scans of a sequence, of any other folder of clouds, or a single one.
pub struct Sequence {
    pub frames: Vec<Member>,
}

/// One scan of a sequence.
pub struct Member {
    pub path: PathBuf,
    /// Takes the lidar's frame into that of frame 0, which need not be level.
    /// Set by [`Sequence::open_with_poses`].
    pub pose: Option<Isometry3<f64>>,
    /// Set if the scans are those of one drive.
    pub stamp: Option<Stamp>,
}

impl Sequence {
    pub fn open(path: &Path) -> Result<Self> {
        let frame = |path| Member {
            path,
            pose: None,
            stamp: None,
        };
        let frames = cloud_paths(path)?.into_iter().map(frame).collect();
        Ok(Self { frames })
    }

    /// Also reads `poses.txt`, `calib.txt` and, if it is there, `times.txt`.
    /// Line N of these belongs to the file numbered N, so frames may be missing.
    pub fn open_with_poses(path: &Path) -> Result<Self> {
        let mut sequence = Self::open(path)?;
        let folder = sequence.folder(path);
        let poses_path = folder.join("poses.txt");
        ensure!(
            poses_path.is_file(),
            "earlier scans can only be used with poses, and there is no {}",
            poses_path.display()
        );
        let poses = read_lines(&poses_path, parse_pose)?;
        let lidar_to_camera = read_calibration(&folder.join("calib.txt"))?;
        sequence.read_times(&folder)?;
        for frame in &mut sequence.frames {
            let camera = frame.line_of(&poses, &poses_path)?;
            frame.pose = Some(lidar_to_camera.inverse() * camera * lidar_to_camera);
        }
        Ok(sequence)
    }

    /// With the poses and times that there are. Files that are not numbered are no drive, and get none.
    pub fn open_as_drive(path: &Path) -> Result<Self> {
        let mut sequence = Self::open(path)?;
        let folder = sequence.folder(path);
        if sequence.frames.len() > 1 && sequence.frames.iter().all(|frame| frame.number().is_ok()) {
            if folder.join("poses.txt").is_file() {
                return Self::open_with_poses(path);
            }
            sequence.read_times(&folder)?;
        }
        Ok(sequence)
    }

    /// Gives every file a stamp, as one drive's: from `times.txt`, from its number, or else from its place in the folder.
    pub fn stamp_all(&mut self, path: &Path) -> Result<()> {
        /// Larger numbers are times, in a unit that is not known.
        const MAX_FRAME: usize = 10_000_000;
        if (self.frames.iter()).all(|frame| frame.number().is_ok_and(|it| it < MAX_FRAME)) {
            return self.read_times(&self.folder(path));
        }
        (self.frames.iter_mut().zip(0..))
            .for_each(|(frame, place)| frame.stamp = Some(place * FRAME_PERIOD));
        Ok(())
    }

    /// Where its `poses.txt`, `calib.txt` and `times.txt` would be.
    pub fn folder(&self, path: &Path) -> PathBuf {
        sequence_folder(&self.frames[0].path).unwrap_or_else(|| path.into())
    }

    fn read_times(&mut self, folder: &Path) -> Result<()> {
        let path = folder.join("times.txt");
        let times = path
            .exists()
            .then(|| read_lines(&path, parse_time))
            .transpose()?;
        for frame in &mut self.frames {
            frame.stamp = Some(match &times {
                Some(times) => frame.line_of(times, &path)?,
                None => (frame.number()? as Stamp).saturating_mul(FRAME_PERIOD),
            });
        }
        Ok(())
    }
}

impl Member {
    fn number(&self) -> Result<usize> {
        let stem = self.path.file_stem().and_then(|stem| stem.to_str());
        (stem.and_then(|stem| stem.parse().ok()))
            .with_context(|| format!("{} is not named by a frame number", self.path.display()))
    }

    fn line_of<T: Copy>(&self, lines: &[T], file: &Path) -> Result<T> {
        let lacks = || format!("{} has no line for {}", file.display(), self.path.display());
        lines.get(self.number()?).copied().with_context(lacks)
    }
}

/// The folder above a scan's `velodyne` folder.
fn sequence_folder(scan: &Path) -> Option<PathBuf> {
    let in_velodyne = |scan: PathBuf| {
        let folder = scan
            .parent()
            .filter(|folder| folder.ends_with("velodyne"))?;
        Some(folder.parent()?.into())
    };
    in_velodyne(std::path::absolute(scan).ok()?).or_else(|| in_velodyne(super::resolve(scan)))
}

/// Where a sequence keeps the true labels of a scan.
pub(super) fn sequence_label_path(scan: &Path) -> Option<PathBuf> {
    let labels = sequence_folder(scan)?.join("labels");
    Some(labels.join(scan.file_name()?).with_extension("label"))
}

/// Whether this is an existing file in some sequence's `labels` folder.
pub fn is_truth(path: &Path) -> bool {
    let path = super::resolve(path);
    let is_labels =
        |folder: &Path| folder.ends_with("labels") && folder.with_file_name("velodyne").is_dir();
    path.is_file() && path.parent().is_some_and(is_labels)
}

/// A scan's `.label` file, in its sequence or beside it.
pub fn label_path(scan: &Path) -> Option<PathBuf> {
    let places = sequence_label_path(scan).into_iter();
    places
        .chain([scan.with_extension("label")])
        .find(|labels| labels.is_file())
}

/// The class id of each point in a `.label` file. The upper 16 bits, an instance, are dropped.
pub fn read_labels(path: &Path) -> Result<Vec<u16>> {
    Ok(read_words(path)?
        .into_iter()
        .map(|word| word as u16)
        .collect())
}

pub(super) fn read_words(path: &Path) -> Result<Vec<u32>> {
    let bytes = read_bytes(path, 4 * MAX_POINTS)?;
    let (words, rest) = bytes.as_chunks::<4>();
    ensure!(
        rest.is_empty(),
        "{}: it is cut off: labels take 4 bytes each",
        cannot_read(path)
    );
    Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

/// Writes each label as its class's id, with its instance above that if there are `instances`.
pub fn write_labels(
    path: &Path,
    labels: &[u8],
    instances: &[u32],
    classes: &Classes,
) -> Result<()> {
    let ids: [_; 256] = std::array::from_fn(|i| u32::from(classes.id(i as u8)));
    let instances = instances.iter().chain(std::iter::repeat(&0));
    // Past 65,535 the numbers start again from 1.
    let upper = |instance: u32| {
        instance
            .checked_sub(1)
            .map_or(0, |it| (it % 0xffff + 1) << 16)
    };
    let word = |(&label, &instance): (&u8, &u32)| {
        (ids[usize::from(label)] | upper(instance)).to_le_bytes()
    };
    let words: Vec<[u8; 4]> = labels.iter().zip(instances).map(word).collect();
    write_whole(path, words.as_flattened())
}

fn read_calibration(path: &Path) -> Result<Isometry3<f64>> {
    let text = read_text(path, MAX_TEXT_BYTES)?;
    let entries = text.lines().filter_map(|line| line.split_once(':'));
    let mut entries = entries.filter(|(key, _)| key.trim().eq_ignore_ascii_case("Tr"));
    let (_, matrix) = entries.next().with_context(|| {
        let path = path.display();
        format!("{path} has no `Tr:` line, the lidar's pose in the frame that poses.txt follows")
    })?;
    parse_pose(matrix).with_context(|| format!("{}, `Tr:`", path.display()))
}
