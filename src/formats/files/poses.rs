//! Text files with a pose on each line: KITTI's matrices, and TUM's times, positions and quaternions.

use crate::formats::capped::read_text;
use crate::robot::pose::from_matrix;
use crate::robot::stamp::{Stamp, seconds};
use anyhow::{Context, Result, bail, ensure};
use nalgebra::{Isometry3, Quaternion, UnitQuaternion, Vector3};
use std::path::Path;

/// Over a day of poses at 10 Hz.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// No pose is interpolated between two that are more seconds apart.
const MAX_GAP: f64 = 1.1;

/// A lidar's poses.
pub struct Trajectory {
    /// In the file's order. Only TUM's have stamps.
    lines: Vec<(Option<Stamp>, Isometry3<f64>)>,
}

impl Trajectory {
    pub fn read(path: &Path) -> Result<Self> {
        let lines = read_lines(path, parse_either)?;
        ensure!(!lines.is_empty(), "{} holds no pose", path.display());
        Ok(Self { lines })
    }

    pub fn has_stamps(&self) -> bool {
        self.lines.iter().all(|(stamp, _)| stamp.is_some())
    }

    /// How to find the poses of this many scans.
    pub fn for_scans(self, scans: u64) -> Result<Lookup> {
        let count = self.lines.len();
        if count as u64 == scans {
            return Ok(Lookup::ByOrder(
                self.lines.into_iter().map(|(_, pose)| pose).collect(),
            ));
        }
        ensure!(
            self.has_stamps(),
            "it has {count} poses for {scans} scans, and no times to match them by"
        );
        let mut timed: Vec<_> = self
            .lines
            .into_iter()
            .filter_map(|(stamp, pose)| Some((stamp?, pose)))
            .collect();
        timed.sort_by_key(|(stamp, _)| *stamp);
        Ok(Lookup::ByStamp(timed))
    }
}

pub enum Lookup {
    /// There is one for each scan. Odometry programs stamp them as they like, KISS-ICP by counting.
    ByOrder(Vec<Isometry3<f64>>),
    ByStamp(Vec<(Stamp, Isometry3<f64>)>),
}

impl Lookup {
    pub fn pose(&self, number: usize, stamp: Stamp) -> Option<Isometry3<f64>> {
        let timed = match self {
            Self::ByOrder(poses) => return poses.get(number).copied(),
            Self::ByStamp(timed) => timed,
        };
        // Times are often written with few decimals.
        let next = timed.partition_point(|(time, _)| seconds(*time, stamp) > 1e-3);
        let (later, to) = timed.get(next)?;
        if seconds(stamp, *later) <= 1e-3 {
            return Some(*to);
        }
        let (earlier, from) = timed[..next].last()?;
        let gap = Some(seconds(*earlier, *later)).filter(|&gap| gap <= MAX_GAP)?;
        from.try_lerp_slerp(to, seconds(*earlier, stamp) / gap, 1e-12)
    }
}

/// One line of a TUM file.
pub fn tum_line(stamp: Stamp, pose: &Isometry3<f64>) -> String {
    let (at, turn) = (pose.translation, pose.rotation);
    let (sign, nanoseconds) = (if stamp < 0 { "-" } else { "" }, stamp.unsigned_abs());
    format!(
        "{sign}{}.{:09} {:.6} {:.6} {:.6} {:.9} {:.9} {:.9} {:.9}\n",
        nanoseconds / 1_000_000_000,
        nanoseconds % 1_000_000_000,
        at.x,
        at.y,
        at.z,
        turn.i,
        turn.j,
        turn.k,
        turn.w
    )
}

/// One value per line. Blank lines and comments do not count as frames.
pub fn read_lines<T>(path: &Path, parse: fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let text = read_text(path, MAX_TEXT_BYTES)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    lines
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| {
            parse(line).with_context(|| format!("{}, line {number}", path.display()))
        })
        .collect()
}

fn parse_number(word: &str) -> Result<f64> {
    let number = word.parse().ok().filter(|number: &f64| number.is_finite());
    number.with_context(|| format!("`{:.40}` is not a number", word.escape_debug().to_string()))
}

fn parse_numbers(line: &str) -> Result<Vec<f64>> {
    let words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    words.take(17).map(parse_number).collect()
}

fn to_stamp(seconds: f64) -> Stamp {
    (seconds * 1e9).round() as Stamp
}

pub fn parse_time(line: &str) -> Result<Stamp> {
    parse_number(line).map(to_stamp)
}

/// A 3 x 4 or 4 x 4 matrix, row by row.
pub fn parse_pose(line: &str) -> Result<Isometry3<f64>> {
    let numbers = parse_numbers(line)?;
    ensure!(
        matches!(numbers.len(), 12 | 16),
        "a pose is the 12 numbers of a 3 x 4 matrix, not {}",
        numbers.len()
    );
    from_matrix(std::array::from_fn(|row| numbers.as_chunks().0[row]))
}

fn parse_either(line: &str) -> Result<(Option<Stamp>, Isometry3<f64>)> {
    match parse_numbers(line)?[..] {
        [time, x, y, z, i, j, k, w] => {
            let turn = Quaternion::new(w, i, j, k);
            ensure!(
                (turn.norm() - 1.0).abs() < 0.02,
                "its last four numbers are no unit quaternion"
            );
            let pose = Isometry3::from_parts(
                Vector3::new(x, y, z).into(),
                UnitQuaternion::new_normalize(turn),
            );
            Ok((Some(to_stamp(time)), pose))
        }
        ref numbers if matches!(numbers.len(), 12 | 16) => Ok((None, parse_pose(line)?)),
        ref numbers => bail!(
            "a pose is `time x y z qx qy qz qw` or the 12 numbers of a 3 x 4 matrix, not {} numbers",
            numbers.len()
        ),
    }
}
