//! The model file: magic, format version, CRC-32 of the rest, then the model in bincode.

use super::Model;
use anyhow::{Context, Result, ensure};

const MAGIC: &[u8; 8] = b"SPINLABL";
const VERSION: u32 = 1;
pub(super) const MAX_BYTES: usize = 256 << 20;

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
            "it has format version {version}, and this spinlabel reads up to {VERSION}; upgrade spinlabel"
        );
        let is_intact = version > 0 && crc32fast::hash(body) == u32::from_le_bytes(*checksum);
        ensure!(
            is_intact,
            "it is damaged or cut off: its checksum does not match"
        );
        let (model, length): (Self, _) =
            bincode::serde::decode_from_slice(body, encoding()).context("it is damaged")?;
        ensure!(
            length == body.len(),
            "it is damaged: bytes follow the model"
        );
        model.check().context("it is damaged")?;
        Ok(model)
    }
}

fn encoding() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<MAX_BYTES>()
}
