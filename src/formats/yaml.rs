//! YAML that other programs wrote.

use anyhow::{Result, ensure};

/// rosbag2 nests 8 deep. The parser's time grows with the square of the depth.
const MAX_NESTING: usize = 64;

pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => continue,
        }
        ensure!(
            depth <= MAX_NESTING,
            "it nests more than {MAX_NESTING} deep"
        );
    }
    Ok(serde_yaml_ng::from_str(text)?)
}
