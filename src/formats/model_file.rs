//! Finds a model by its name or its path.

use super::capped::{open_file, read_bytes};
use crate::method::error::{Error, ErrorKind};
use crate::method::model::{BUILT_IN, MAX_BYTES, Model};
use anyhow::Context;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Opens a built-in model by its name, or else a model file by its path.
pub fn load_model(name_or_path: &str) -> Result<Model, Error> {
    if let Some(model) = Model::built_in(name_or_path) {
        return Ok(model);
    }
    let path = Path::new(name_or_path);
    if !path.exists() {
        let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
        let message = format!(
            "`{name_or_path}` is neither a model file nor a built-in model ({})",
            names.join(", ")
        );
        return Err(Error::new(ErrorKind::UnknownModel, message));
    }
    read_model_file(path).map_err(|error| ErrorKind::BadModel.wrap(error))
}

pub fn read_model_file(path: &Path) -> anyhow::Result<Model> {
    let model = Model::from_bytes(&read_bytes(path, MAX_BYTES)?);
    model.with_context(|| format!("cannot load the model {}", path.display()))
}

/// Whether there is a file that opens as a model does.
pub fn is_model_file(path: &Path) -> bool {
    let mut start = [0; 16];
    let read = |mut file: File| file.read_exact(&mut start).is_ok();
    open_file(path).is_ok_and(read) && Model::has_magic(&start)
}
