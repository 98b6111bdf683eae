//! How users ask: the command line, the ROS 2 node, and Python. None knows another.

pub mod cli;
#[cfg(feature = "ros")]
pub mod node;
#[cfg(feature = "python")]
mod python;

/// The wheel holds two shells: the Python API and the command.
#[cfg(feature = "python")]
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::shells::python::Labeler;
    #[pymodule_export]
    use crate::shells::python::is_bag;
    #[pymodule_export]
    use crate::shells::python::label_bag;
    #[pymodule_export]
    const MAX_POINTS: usize = crate::robot::sweep::MAX_POINTS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyo3::pyfunction]
    fn run(py: pyo3::Python, args: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| crate::shells::cli::run(args))
    }
}
