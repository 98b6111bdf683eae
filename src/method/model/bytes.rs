//! The model file: magic, format version, CRC-32 of the rest, then the model in bincode.
//!
//! The structs of a [`Model`] are the current format. To change one after a release, freeze a copy
//! of them as [`format1`] does, migrate from that, and raise the version.

use super::{Model, format1};
use crate::method::error::{Error, ErrorKind};
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

const MAGIC: &[u8; 8] = b"SPINLABL";
const VERSION: u32 = 2;
pub const MAX_BYTES: usize = 256 << 20;

impl Model {
    /// Whether the bytes open as a model file does.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = bincode::serde::encode_to_vec(self, encoding())?;
        Ok([
            MAGIC.as_slice(),
            &VERSION.to_le_bytes(),
            &crc32fast::hash(&body).to_le_bytes(),
            &body,
        ]
        .concat())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let rest = bytes
            .strip_prefix(MAGIC)
            .context("it is not a spinlabel model")?;
        let (version, rest) = rest.split_first_chunk().context("it is cut off")?;
        let (checksum, body) = rest.split_first_chunk().context("it is cut off")?;
        let version = u32::from_le_bytes(*version);
        ensure!(
            version <= VERSION,
            Error::new(
                ErrorKind::NewerModel,
                format!(
                    "it has format version {version}, and this spinlabel reads up to {VERSION}; upgrade spinlabel"
                )
            )
        );
        let is_intact = version > 0 && crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        ensure!(
            is_intact,
            "it is damaged or cut off: its checksum does not match"
        );
        let model = match version {
            1 => decode(body).and_then(format1::migrate),
            _ => decode(body),
        };
        let checked = model.and_then(|model: Self| model.check().map(|()| model));
        checked.map_err(|error| match ErrorKind::of(&error) {
            Some(ErrorKind::NewerModel) => error,
            _ => error.context("it is damaged"),
        })
    }
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let (model, length) = bincode::serde::decode_from_slice(body, encoding())?;
    ensure!(length == body.len(), "bytes follow the model");
    Ok(model)
}

fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_BYTES>()
}
