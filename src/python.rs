//! `spinlabel._native`: the engine, the bag tool and the command line, for `python/spinlabel`.
//!
//! Everything here converts arguments and results, and does its work without the GIL.

use crate::{
    bag::{self, LabelOptions, Storage, WriteOptions},
    cloud::{Cloud, Datatype, Header, Stamp},
    engine::{Engine, Settings},
    model::UNLABELED,
    register::Pose,
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::{exceptions::PyValueError, prelude::*};
use serde_json::{Map, Value};
use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    sync::Mutex,
    time::{Duration, Instant},
};

const FRAME: &str = "lidar";
/// Taking the GIL can mean a wait, so a bag looks for Ctrl-C and reports progress only this often.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Labeler, is_bag, label_bag, run};
    #[pymodule_export]
    const MAX_POINTS: usize = crate::cloud::MAX_POINTS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

#[pyclass(frozen, module = "spinlabel._native")]
struct Labeler {
    /// Names and colors by label.
    #[pyo3(get)]
    classes: Vec<(String, (u8, u8, u8))>,
    drive: Mutex<Drive>,
}

/// Labels, confidences, the source of the up-vector, and notices.
type Outcome<L, C> = (L, C, String, Vec<String>);
type Array<T> = Py<PyArray1<T>>;
/// The upper three rows of a 4 x 4 matrix.
type Matrix = [[f64; 4]; 3];

#[pymethods]
impl Labeler {
    #[new]
    fn new(py: Python, config: Option<PathBuf>, changes: &str) -> PyResult<Self> {
        let engine = detached(py, || {
            // An array has no point times, and its pose is the lidar's own.
            Engine::new(Settings {
                deskew: false,
                fixed_frame: String::new(),
                ins_frame: String::new(),
                ..settings(config, changes)?
            })
        })?;
        let classes = &engine.model().classes;
        let class = |label| (classes.name(label).into(), classes.color(label).into());
        Ok(Self {
            classes: (UNLABELED..=classes.count() as u8).map(class).collect(),
            drive: Mutex::new(Drive {
                engine,
                stamp: 0,
                has_poses: false,
            }),
        })
    }

    /// Labels rows of `step` bytes that each begin with `columns` numbers of `size` bytes.
    fn label(
        &self,
        py: Python,
        rows: PyReadonlyArray1<u8>,
        layout: (u32, usize, usize, bool),
        pose: Option<Matrix>,
    ) -> PyResult<Outcome<Array<u8>, Array<f32>>> {
        let (data, (step, columns, size, is_bigendian)) = (rows.as_slice()?, layout);
        let datatype = match size {
            4 => Datatype::F32,
            _ => Datatype::F64,
        };
        let fields = ["x", "y", "z", "intensity"].map(|name| (name, datatype));
        let cloud = Cloud {
            width: (data.len() / step.max(1) as usize).try_into()?,
            point_step: step,
            is_bigendian,
            ..Cloud::packed(&fields[..columns.min(fields.len())], Vec::new())
        };
        let (labels, confidences, up_source, notices) = detached(py, || {
            let drive = self.drive.lock();
            let mut drive = drive.map_err(|_| anyhow!("this labeler has crashed before"))?;
            drive.label(cloud, data, pose)
        })?;
        let labels = labels.into_pyarray(py).unbind();
        let confidences = confidences.into_pyarray(py).unbind();
        Ok((labels, confidences, up_source, notices))
    }
}

/// Gives arrays to the engine as a lidar and its INS would: one scan each period.
struct Drive {
    engine: Engine,
    stamp: Stamp,
    has_poses: bool,
}

impl Drive {
    fn label(
        &mut self,
        mut cloud: Cloud,
        data: &[u8],
        pose: Option<Matrix>,
    ) -> Result<Outcome<Vec<u8>, Vec<f32>>> {
        let engine = &mut self.engine;
        self.stamp += (engine.settings().scan_period * 1e9) as Stamp;
        cloud.header = header(self.stamp, FRAME);
        match pose {
            Some(matrix) => engine.push_pose(pose_message(self.stamp, matrix)?),
            // The engine would carry the last pose forward.
            None if self.has_poses => {
                *engine = Engine::with_model(engine.settings().clone(), engine.model().clone())?
            }
            None => {}
        }
        self.has_poses = pose.is_some();
        let labels = engine.label_borrowed(&cloud, data)?;
        let (label, confidence) = (labels.label.clone(), labels.confidence.clone());
        let status = engine.status();
        let notices = status.notices.iter().map(ToString::to_string).collect();
        Ok((label, confidence, status.up_source.to_string(), notices))
    }
}

fn header(stamp: Stamp, frame: &str) -> Header {
    let frame_id = frame.into();
    Header { stamp, frame_id }
}

fn pose_message(stamp: Stamp, rows: Matrix) -> Result<Pose> {
    let rotation = Matrix3::from_fn(|row, column| rows[row][column]);
    ensure!(
        rows.as_flattened().iter().all(|value| value.is_finite())
            && rotation.is_orthogonal(1e-2)
            && rotation.determinant() > 0.0,
        "the pose is not a rotation and a translation: {rows:?}"
    );
    let rotation = UnitQuaternion::from(Rotation3::from_matrix_unchecked(rotation));
    Ok(Pose {
        header: header(stamp, "world"),
        child_frame: Some(FRAME.into()),
        position: Some(rows.map(|row| row[3])),
        orientation: rotation.coords.into(),
        orientation_valid: true,
        acceleration: None,
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct BagOptions {
    cloud_topic: Option<String>,
    pose_topic: Option<String>,
    labeled_topic: Option<String>,
    labeled_only: bool,
    storage: Option<String>,
    force: bool,
}

impl BagOptions {
    fn parse(self) -> Result<LabelOptions> {
        let parse = |name: String| {
            let storage = Storage::from_str(&name, true).ok();
            storage.with_context(|| format!("`{name}` is not mcap, mcap-zstd or sqlite3"))
        };
        Ok(LabelOptions {
            cloud_topic: self.cloud_topic,
            pose_topic: self.pose_topic,
            labeled_topic: self.labeled_topic,
            labeled_only: self.labeled_only,
            write: WriteOptions {
                storage: self.storage.map(parse).transpose()?,
                replace: self.force,
            },
        })
    }
}

/// Returns the report as JSON.
#[pyfunction]
fn label_bag(
    py: Python,
    input: PathBuf,
    output: PathBuf,
    config: Option<PathBuf>,
    changes: &str,
    options: BagOptions,
    progress: Option<Py<PyAny>>,
) -> PyResult<String> {
    let mut due = Instant::now();
    let mut watch = |done, total| {
        if Instant::now() < due && (done != total || total == 0) {
            return Ok(());
        }
        due = Instant::now() + PROGRESS_PERIOD;
        Python::attach(|py| {
            py.check_signals()?;
            if let Some(progress) = &progress {
                progress.call1(py, (done, total))?;
            }
            Ok(())
        })
    };
    detached(py, || {
        let (settings, options) = (settings(config.clone(), changes)?, options.parse()?);
        crate::files::refuse_overwrite(
            &output,
            config.into_iter().chain([(&settings.model).into()]),
        )?;
        let mut report = bag::label(&input, &output, settings, &options, &mut watch)?;
        // The caller has the path, and JSON cannot hold every one.
        report.output.clear();
        Ok(serde_json::to_string(&report)?)
    })
}

#[pyfunction]
fn is_bag(path: PathBuf) -> bool {
    bag::is_bag(&path)
}

#[pyfunction]
fn run(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| crate::cli::run(args))
}

/// The defaults, overridden by a parameter file and then by a JSON object.
fn settings(config: Option<PathBuf>, changes: &str) -> Result<Settings> {
    let from_file = config.map(Settings::from_file).transpose()?;
    let mut settings = from_file.unwrap_or_default();
    for (name, value) in serde_json::from_str::<Map<String, Value>>(changes)? {
        settings.set(&name, value)?;
    }
    Ok(settings)
}

/// Runs `work` without the GIL. The system's errors become `OSError`, and ours `ValueError`.
fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(|error| {
        error.downcast::<PyErr>().unwrap_or_else(|error| {
            let message = format!("{error:#}");
            let causes = error.chain().filter_map(|cause| cause.downcast_ref());
            match causes
                .last()
                .filter(|&e| io::Error::raw_os_error(e).is_some())
            {
                Some(cause) => io::Error::new(cause.kind(), message).into(),
                None => PyValueError::new_err(message),
            }
        })
    })
}
