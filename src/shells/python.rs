//! The labeler and the bag job, for `python/spinlabel`.
//!
//! Everything here converts arguments and results, and does its work without the GIL.

use crate::formats::bag::{
    Storage, WriteOptions, {self},
};
use crate::formats::cloud::Datatype;
use crate::formats::model_file::load_model;
use crate::jobs::label;
use crate::jobs::labeler::{
    Rows, {self},
};
use crate::jobs::setup::Setup;
use crate::jobs::source::Reading;
use crate::method::classes::UNLABELED;
use crate::method::error::ErrorKind;
use crate::method::model::Model;
use crate::robot::objects::Object;
use crate::robot::pose::Matrix;
use crate::robot::settings::Settings;
use anyhow::{Context, Result};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Taking the GIL can mean a wait, so a bag looks for Ctrl-C and reports progress only this often.
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// A parameter file, the node to read it for, and a JSON object of changes.
#[derive(FromPyObject)]
pub struct Options(Option<PathBuf>, Option<String>, String);

impl Options {
    fn setup(&self) -> Result<Setup> {
        let changes: Map<String, Value> = serde_json::from_str(&self.2)?;
        Setup::new(self.0.as_deref(), self.1.as_deref(), changes)
    }
}

#[pyclass(frozen, module = "spinlabel._native")]
pub struct Labeler {
    /// About the parameter file.
    #[pyo3(get)]
    warnings: Vec<String>,
    settings: Settings,
    model: Arc<Model>,
    /// The process whose threads it uses.
    #[pyo3(get)]
    process: u32,
    labeler: Option<Box<Mutex<labeler::Labeler>>>,
}

// Python aligns its objects no better, so what holds vectors must be boxed.
const _: () = assert!(align_of::<Labeler>() <= 8);

impl Labeler {
    fn start(settings: Settings, model: Arc<Model>, warnings: Vec<String>) -> Result<Self> {
        let labeler = labeler::Labeler::with_model(settings.clone(), model.clone())?;
        Ok(Self {
            warnings,
            settings,
            model,
            process: std::process::id(),
            labeler: Some(Box::new(Mutex::new(labeler))),
        })
    }

    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut labeler::Labeler) -> Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || {
            let labeler = self.labeler.as_ref().and_then(|it| it.lock().ok());
            work(&mut *labeler.context("this labeler has crashed before")?)
        })
    }
}

impl Drop for Labeler {
    fn drop(&mut self) {
        // A fork has none of the threads, and may have copied their locks closed.
        if self.process != std::process::id() {
            std::mem::forget(self.labeler.take());
        }
    }
}

/// Labels, confidences, the up-vector, its source, and notices.
type Outcome = (Array<u8>, Array<f32>, [f64; 3], String, Vec<String>);
/// As `spinlabel.Object` has them.
type ObjectFields = (
    u32,
    u8,
    f32,
    [f64; 3],
    [f64; 3],
    f64,
    [f64; 3],
    bool,
    Matrix,
);
type Color = (u8, u8, u8);
type Array<T> = Py<PyArray1<T>>;

#[pymethods]
impl Labeler {
    #[new]
    fn new(py: Python, options: Options) -> PyResult<Self> {
        detached(py, || {
            let Setup {
                settings, warnings, ..
            } = options.setup()?;
            let model = load_model(&settings.model)?.into();
            Self::start(settings, model, warnings)
        })
    }

    /// The settings as JSON, and the model's bytes.
    fn state(&self, py: Python) -> PyResult<(String, Vec<u8>)> {
        detached(py, || {
            Ok((
                serde_json::to_string(&self.settings)?,
                self.model.to_bytes()?,
            ))
        })
    }

    /// A labeler of that state, which has seen no scan.
    #[staticmethod]
    fn restore(py: Python, settings: &str, model: &[u8]) -> PyResult<Self> {
        detached(py, || {
            let model = Model::from_bytes(model)?.into();
            Self::start(serde_json::from_str(settings)?, model, Vec::new())
        })
    }

    /// By label: name, color, and whether it is ground.
    #[getter]
    fn classes(&self) -> Vec<(&str, Color, bool)> {
        let classes = &self.model.classes;
        let class = |label| {
            (
                classes.name(label),
                classes.color(label).into(),
                classes.is_ground(label),
            )
        };
        (UNLABELED..=classes.count() as u8).map(class).collect()
    }

    /// Labels rows of `step` bytes that each begin with `columns` numbers of `size` bytes.
    fn label(
        &self,
        py: Python,
        rows: PyReadonlyArray1<u8>,
        layout: (usize, usize, usize, bool),
        pose: Option<Matrix>,
    ) -> PyResult<Outcome> {
        let (bytes, (step, columns, size, is_bigendian)) = (rows.as_slice()?, layout);
        let datatype = match size {
            4 => Datatype::F32,
            _ => Datatype::F64,
        };
        let rows = Rows {
            bytes,
            step,
            columns,
            datatype,
            is_bigendian,
        };
        let labeled = self.with(py, |labeler| Ok(labeler.label_rows(rows, pose.as_ref())?))?;
        Ok((
            labeled.labels.into_pyarray(py).unbind(),
            labeled.confidences.into_pyarray(py).unbind(),
            labeled.up,
            labeled.up_source.to_string(),
            labeled.notices.iter().map(ToString::to_string).collect(),
        ))
    }

    /// Whether every scan's objects are wanted.
    #[getter]
    fn tracks(&self) -> bool {
        self.settings.instances
    }

    /// The latest scan's objects, and each point's id.
    fn objects(&self, py: Python) -> PyResult<(Vec<ObjectFields>, Array<u32>)> {
        let (objects, instances) =
            self.with(py, |labeler| Ok((labeler.objects(), labeler.instances())))?;
        let fields = |it: &Object| {
            (
                it.id,
                it.label,
                it.score,
                it.center(),
                it.size,
                it.yaw(),
                it.velocity,
                it.is_seen,
                it.pose,
            )
        };
        Ok((
            objects.iter().map(fields).collect(),
            instances.into_pyarray(py).unbind(),
        ))
    }

    /// The cells, their number along a side and their width, and the grid's pose.
    fn grid(&self, py: Python) -> PyResult<(Array<i8>, usize, f64, Matrix)> {
        let grid = self.with(py, |labeler| Ok(labeler.grid()))?;
        Ok((
            grid.cells.into_pyarray(py).unbind(),
            grid.side,
            grid.resolution,
            grid.origin,
        ))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct BagOptions {
    cloud_topic: Option<String>,
    pose_topic: Option<String>,
    calibration: Option<PathBuf>,
    outputs: Vec<String>,
    labeled_topic: Option<String>,
    labeled_only: bool,
    storage: Option<String>,
    force: bool,
}

impl BagOptions {
    fn parse(self) -> Result<label::bag::Options> {
        let parse = |name: String| {
            let found =
                (Storage::ALL.into_iter()).find(|(known, _)| known.eq_ignore_ascii_case(&name));
            let storage = found.map(|(_, storage)| storage);
            storage.with_context(|| format!("`{name}` is not mcap, mcap-zstd or sqlite3"))
        };
        Ok(label::bag::Options {
            reading: Reading {
                cloud_topic: self.cloud_topic,
                pose_topic: self.pose_topic,
                calibration: self.calibration,
                ..Reading::default()
            },
            outputs: self
                .outputs
                .iter()
                .map(|name| name.parse())
                .collect::<Result<_>>()?,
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
pub fn label_bag(
    py: Python,
    input: PathBuf,
    output: PathBuf,
    options: Options,
    bag_options: BagOptions,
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
        let (setup, options) = (options.setup()?, bag_options.parse()?);
        let mut report = label::bag::label(&input, &output, &setup, &options, &mut watch)?;
        report.warnings.extend(setup.warnings);
        Ok(serde_json::to_string(&report)?)
    })
}

#[pyfunction]
pub fn is_bag(path: PathBuf) -> bool {
    bag::is_bag(&path)
}

/// Runs `work` without the GIL. The system's errors become `OSError`, and ours `ValueError`.
fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(work).map_err(|error| {
        error.downcast::<PyErr>().unwrap_or_else(|error| {
            let message = format!("{error:#}");
            match ErrorKind::of(&error) {
                Some(ErrorKind::Io(kind)) => io::Error::new(kind, message).into(),
                _ => PyValueError::new_err(message),
            }
        })
    })
}
