//! Finds a model by its name or its path.

use super::capped::read_bytes;
use crate::method::error::{Error, ErrorKind};
use crate::method::model::{BUILT_IN, MAX_BYTES, Model};
use anyhow::Context;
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
    let parse = |bytes: Vec<u8>| {
        Model::from_bytes(&bytes).with_context(|| format!("cannot load the model {name_or_path}"))
    };
    let model = read_bytes(path, MAX_BYTES).and_then(parse);
    model.map_err(|error| ErrorKind::BadModel.wrap(error))
}
