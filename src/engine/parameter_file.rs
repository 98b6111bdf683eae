//! Reads settings from a ROS 2 parameter file.

use super::Settings;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::{fs::File, io::Read, path::Path};

const MAX_BYTES: u64 = 1 << 20;
/// The YAML parser's time grows with the square of the nesting of brackets.
const MAX_BRACKETS: usize = 4096;
/// Parameters that ROS itself gives every node.
const BUILT_IN: [&str; 3] = [
    "use_sim_time",
    "qos_overrides",
    "start_type_description_service",
];

type Section<'a> = (&'a str, &'a Value);

impl Settings {
    /// The defaults, changed as a ROS 2 parameter file says.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let text = std::io::read_to_string(File::open(path)?.take(MAX_BYTES + 1))?;
            ensure!(
                text.len() as u64 <= MAX_BYTES,
                "it is larger than {MAX_BYTES} bytes"
            );
            Self::from_yaml(&text)
        };
        read().with_context(|| format!("cannot read settings from {}", path.display()))
    }

    /// Takes the parameters under `/**`, then those of the node `spinlabel` or of the only node
    /// there is. A plain map of settings works too.
    pub fn from_yaml(text: &str) -> Result<Self> {
        ensure!(
            text.matches(['[', '{']).count() <= MAX_BRACKETS,
            "it has more than {MAX_BRACKETS} brackets"
        );
        // Unlike a JSON map, a YAML one refuses a key that is given twice.
        let yaml: serde_yaml_ng::Value =
            serde_yaml_ng::from_str(text.trim_start_matches('\u{feff}'))?;
        let root = serde_json::to_value(yaml)?;
        ensure!(!root.is_null(), "it is empty");
        let mut settings = Self::default();
        for section in our_sections(&root)?
            .into_iter()
            .filter(|section| !section.is_null())
        {
            let section = section
                .as_object()
                .context("expected lines of `name: value`")?;
            for (name, value) in section {
                if !BUILT_IN.iter().any(|prefix| name.starts_with(prefix)) {
                    settings.set(name, value.clone())?;
                }
            }
        }
        Ok(settings)
    }
}

fn our_sections(root: &Value) -> Result<Vec<&Value>> {
    let mut sections = Vec::new();
    let stray = find_sections("**", root, &mut sections);
    if sections.is_empty() {
        return Ok(vec![root]);
    }
    if let Some(name) = stray {
        bail!("`{name}` is not indented under `ros__parameters`");
    }
    let (mut chosen, mut named): (Vec<_>, Vec<_>) = sections
        .into_iter()
        .partition(|(node, _)| node.ends_with('*'));
    let names: Vec<_> = named.iter().map(|(node, _)| *node).collect();
    if named.len() > 1 {
        named.retain(|(node, _)| node.rsplit('/').next() == Some("spinlabel"));
        ensure!(
            named.len() == 1,
            "it has parameters for the nodes {}, and exactly one must be named spinlabel",
            names.join(", ")
        );
    }
    chosen.extend(named);
    Ok(chosen
        .into_iter()
        .map(|(_, parameters)| parameters)
        .collect())
}

/// Namespaces may nest above a node's name. Returns a name whose value is in no section.
fn find_sections<'a>(
    node: &'a str,
    value: &'a Value,
    sections: &mut Vec<Section<'a>>,
) -> Option<&'a str> {
    let mut stray = None;
    for (key, inner) in value.as_object().into_iter().flatten() {
        if key == "ros__parameters" {
            sections.push((node, inner));
        } else if inner.is_object() {
            stray = find_sections(key, inner, sections).or(stray);
        } else {
            stray = Some(key.as_str());
        }
    }
    stray
}
