//! The errors that a caller can tell apart.

use std::{fmt, io};

/// What went wrong, and a message that names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown or out of its range, or a parameter file is malformed.
    Settings,
    /// The name is neither a built-in model's nor a file's.
    UnknownModel,
    /// The file is no model, or is damaged.
    BadModel,
    /// The model is from a later release.
    NewerModel,
    /// The points cannot be read, or are past a limit.
    BadCloud,
    /// The model was trained with intensity, and the points have none.
    NoIntensity,
    /// The matrix is not a rotation and a translation.
    BadPose,
    /// The system refused to read a file.
    Io(io::ErrorKind),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    /// The kind that the error or one of its causes has.
    pub(crate) fn of(error: &anyhow::Error) -> Option<Self> {
        let system = |cause: &io::Error| cause.raw_os_error().map(|_| Self::Io(cause.kind()));
        let own = error.downcast_ref().map(Error::kind);
        own.or_else(|| {
            error
                .chain()
                .find_map(|cause| system(cause.downcast_ref()?))
        })
    }

    /// Gives an error this kind, unless it has one, and keeps all that it says.
    pub(crate) fn wrap(self, error: anyhow::Error) -> Error {
        Error::new(Self::of(&error).unwrap_or(self), format!("{error:#}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
