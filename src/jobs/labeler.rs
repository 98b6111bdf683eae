//! The Rust API for plain points.

use super::engine::bad_cloud;
use crate::formats::cloud::{Cloud, Datatype};
use crate::formats::model_file::load_model;
use crate::method::classes::Classes;
use crate::method::error::{Error, ErrorKind};
use crate::method::model::Model;
use crate::robot::engine::{Engine, Frame, Notice, UpSource};
use crate::robot::grid::Grid;
use crate::robot::objects::Object;
use crate::robot::pose::{Convention, Matrix, Pose, from_matrix};
use crate::robot::settings::Settings;
use crate::robot::stamp::{Header, Stamp, after};
use crate::robot::sweep::Sweep;
use anyhow::{Context, ensure};
use std::sync::Arc;

const FRAME: &str = "lidar";

/// Labels scans one after another, reusing its memory.
///
/// For `history`, objects and the grid, calls count as consecutive scans of one drive, `scan_period` apart.
pub struct Labeler {
    engine: Engine,
    stamp: Stamp,
    has_poses: bool,
}

/// What a [`Labeler`] says of one scan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabeledPoints {
    /// A class's number for each point; 0 for one that is NaN, infinite, all zero or out of reach.
    pub labels: Vec<u8>,
    /// The probability that each label is right; 0 for an unlabeled point.
    pub confidences: Vec<f32>,
    /// The unit vector, in the points' frame, that was taken for up.
    pub up: [f64; 3],
    pub up_source: UpSource,
    /// What was wrong and was worked around, such as a pose that contradicts the ground.
    pub notices: Vec<Notice>,
}

/// `f32` or `f64`.
pub trait Coordinate: sealed::Number {}

impl Coordinate for f32 {}
impl Coordinate for f64 {}

mod sealed {
    use super::Datatype;

    pub trait Number: bytemuck::Pod {
        const DATATYPE: Datatype;
    }

    impl Number for f32 {
        const DATATYPE: Datatype = Datatype::F32;
    }

    impl Number for f64 {
        const DATATYPE: Datatype = Datatype::F64;
    }
}

/// Points in memory, each of which begins with x, y, z and perhaps intensity.
pub struct Rows<'a> {
    pub bytes: &'a [u8],
    /// Bytes from one point to the next.
    pub step: usize,
    pub columns: usize,
    pub datatype: Datatype,
    pub is_bigendian: bool,
}

impl<'a> Rows<'a> {
    fn of<T: Coordinate, const N: usize>(points: &'a [[T; N]]) -> Self {
        const { assert!(N >= 3, "a point has x, y and z") };
        Self {
            bytes: bytemuck::cast_slice(points.as_flattened()),
            step: size_of::<[T; N]>(),
            columns: N,
            datatype: T::DATATYPE,
            is_bigendian: cfg!(target_endian = "big"),
        }
    }
}

impl Labeler {
    /// Loads the model that the settings name. Those about topics, frames and deskewing do not apply.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let model = load_model(&settings.model)?.into();
        Self::with_model(settings, model)
    }

    pub(crate) fn with_model(settings: Settings, model: Arc<Model>) -> Result<Self, Error> {
        // Plain points have no times, and their pose is the lidar's own.
        let settings = Settings {
            deskew: false,
            fixed_frame: String::new(),
            ins_frame: String::new(),
            pose_convention: match settings.pose_convention {
                Convention::Auto => Convention::Enu,
                given => given,
            },
            ..settings
        };
        let engine =
            Engine::new(settings, model).map_err(|error| ErrorKind::Settings.wrap(error))?;
        Ok(Self {
            engine,
            stamp: 0,
            has_poses: false,
        })
    }

    pub fn classes(&self) -> &Classes {
        self.engine.classes()
    }

    /// Labels one scan, which is leveled by its own ground.
    ///
    /// Each point is x, y and z in meters in the lidar's frame. A model trained with intensity
    /// reads that from a fourth value; any others are ignored.
    pub fn label<T: Coordinate, const N: usize>(
        &mut self,
        points: &[[T; N]],
    ) -> Result<LabeledPoints, Error> {
        self.label_rows(Rows::of(points), None)
    }

    /// As [`label`](Self::label), leveled by a pose that takes the points to a fixed frame whose z is up.
    pub fn label_at<T: Coordinate, const N: usize>(
        &mut self,
        points: &[[T; N]],
        pose: &Matrix,
    ) -> Result<LabeledPoints, Error> {
        self.label_rows(Rows::of(points), Some(pose))
    }

    /// The latest scan's vehicles, people and bicycles, and whatever else plainly moves, in the
    /// points' frame. They are followed through the scans for which they are asked.
    pub fn objects(&mut self) -> Vec<Object> {
        self.engine.objects(Frame::Cloud)
    }

    /// For each point of the latest scan, the id of its object, or 0.
    pub fn instances(&mut self) -> Vec<u32> {
        self.engine.instances()
    }

    /// Where the robot can drive, by the latest scan and the earlier ones for which that was asked.
    /// It is in the poses' frame, or without them in the points'.
    pub fn grid(&mut self) -> Grid {
        self.engine.grid(Frame::Fixed)
    }

    pub(crate) fn label_rows(
        &mut self,
        rows: Rows,
        pose: Option<&Matrix>,
    ) -> Result<LabeledPoints, Error> {
        let stamp = after(self.stamp, self.engine.settings().scan_period);
        let pose = pose.map(|matrix| pose_message(stamp, matrix)).transpose();
        match &pose.map_err(|error| ErrorKind::BadPose.wrap(error))? {
            Some(pose) => {
                self.engine.push_pose(pose);
                self.has_poses = true;
            }
            // The engine would carry the last pose forward.
            None if std::mem::take(&mut self.has_poses) => self.engine.restart(),
            None => {}
        }
        self.stamp = stamp;

        let fields = ["x", "y", "z", "intensity"].map(|name| (name, rows.datatype));
        let outline = Cloud {
            width: (rows.bytes.len() / rows.step.max(1))
                .try_into()
                .unwrap_or(u32::MAX),
            point_step: rows.step as u32,
            is_bigendian: rows.is_bigendian,
            ..Cloud::packed(&fields[..rows.columns.min(fields.len())], Vec::new())
        };
        let sweep = Sweep {
            header: &header(stamp, FRAME),
            points: &(&outline, rows.bytes),
            place: None,
        };
        self.engine.label(sweep).map_err(bad_cloud)?;

        let (labels, status) = (self.engine.labels(), self.engine.status());
        Ok(LabeledPoints {
            labels: labels.label.clone(),
            confidences: labels.confidence.clone(),
            up: status.up,
            up_source: status.up_source,
            notices: status.notices,
        })
    }
}

fn header(stamp: Stamp, frame: &str) -> Header {
    let frame_id = frame.into();
    Header { stamp, frame_id }
}

fn pose_message(stamp: Stamp, &[x, y, z, last]: &Matrix) -> anyhow::Result<Pose> {
    let is_plain = |(value, plain): (&f64, f64)| (value - plain).abs() < 1e-4;
    ensure!(
        last.iter().zip([0.0, 0.0, 0.0, 1.0]).all(is_plain),
        "the pose's last row must be 0 0 0 1, not {last:?}; is it transposed?"
    );
    let rows = [x, y, z];
    let pose = from_matrix(rows)
        .with_context(|| format!("the pose is not a rotation and a translation: {rows:?}"))?;
    Ok(Pose {
        header: header(stamp, "world"),
        child_frame: Some(FRAME.into()),
        position: Some(pose.translation.into()),
        orientation: pose.rotation.coords.into(),
        orientation_valid: true,
        acceleration: None,
    })
}
