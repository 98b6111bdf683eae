//! ROS 2 parameter files: which sections a node gets, and the settings that they give.

use super::capped::read_text;
use crate::robot::settings::{ByName, Settings};
use anyhow::{Context, Result, bail, ensure};
use serde_yaml_ng::Value;
use std::path::Path;

const MAX_BYTES: usize = 1 << 20;
/// The YAML parser's time grows with the square of the nesting of brackets.
const MAX_BRACKETS: usize = 4096;
const NODE: &str = "spinlabel";
/// Parameters that ROS itself gives every node.
const BUILT_IN: [&str; 3] = [
    "use_sim_time",
    "qos_overrides",
    "start_type_description_service",
];

pub struct ParameterFile {
    /// In the file's order, in which later values override earlier ones.
    pub sections: Vec<Section>,
}

pub struct Section {
    /// The parts of a node's full name. `*` stands for one part, and `**` for any number.
    pub pattern: Vec<String>,
    /// Whether it is one name without a slash.
    is_bare: bool,
    parameters: Value,
}

impl ParameterFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, MAX_BYTES)?).with_context(|| cannot_use(path))
    }

    /// A plain map of settings counts as a section for every node.
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(
            text.matches(['[', '{']).count() <= MAX_BRACKETS,
            "it has more than {MAX_BRACKETS} brackets"
        );
        let root: Value = serde_yaml_ng::from_str(text.trim_start_matches('\u{feff}'))?;
        ensure!(!root.is_null(), "it is empty");
        let mut sections = Vec::new();
        let stray = find_sections(&[], &root, &mut sections);
        if sections.is_empty() {
            sections.push(Section {
                pattern: vec!["**".into()],
                is_bare: false,
                parameters: root.clone(),
            });
        } else if let Some(name) = stray {
            bail!("`{name}` is not indented under `ros__parameters`");
        }
        Ok(Self { sections })
    }

    /// The settings of the node with this full name, and what the user should know about them.
    ///
    /// Without a name, it is the one node that the file names, or the one called `spinlabel`.
    pub fn settings(&self, node: Option<&str>) -> Result<(Settings, Vec<String>)> {
        let node = node.map_or_else(|| self.own_node(), |node| Ok(node.into()))?;
        let (mut settings, mut warnings) = (Settings::default(), Vec::new());
        let (known, mut is_met) = (settings.values(), false);
        for section in self
            .sections
            .iter()
            .filter(|section| section.matches(&node))
        {
            is_met = true;
            let parameters: Option<serde_json::Map<_, _>> =
                serde_yaml_ng::from_value(section.parameters.clone())
                    .context("expected lines of `name: value`")?;
            for (name, value) in parameters.unwrap_or_default() {
                if known.contains_key(&name) {
                    settings.set(&name, value)?;
                } else {
                    warnings.extend(unknown_parameter(&name));
                }
            }
        }
        if !is_met {
            warnings.push(format!("no section of the parameter file is for the node {node}, so the defaults hold; name the node with --node"));
        }
        Ok((settings, warnings))
    }

    fn own_node(&self) -> Result<String> {
        let named = self
            .sections
            .iter()
            .filter(|section| !section.has_wildcards());
        let mut names: Vec<_> = named.map(Section::name).collect();
        names.sort();
        names.dedup();
        let all = names.join(", ");
        if names.len() > 1 {
            names.retain(|name| name.rsplit('/').next() == Some(NODE));
            ensure!(
                names.len() == 1,
                "it has parameters for the nodes {all}; choose one with --node"
            );
        }
        Ok(names.pop().unwrap_or(format!("/{NODE}")))
    }
}

impl Section {
    pub fn name(&self) -> String {
        format!("/{}", self.pattern.join("/"))
    }

    pub fn has_wildcards(&self) -> bool {
        self.pattern.iter().any(|part| part == "*" || part == "**")
    }

    /// Whether it is for the node with this full name. The node also takes a section under its
    /// bare name, whatever its namespace.
    pub fn matches(&self, node: &str) -> bool {
        let name: Vec<&str> = parts(node).collect();
        // Whether the pattern so far can stand for each number of the name's parts.
        let mut covers: Vec<bool> = (0..=name.len()).map(|count| count == 0).collect();
        for part in &self.pattern {
            let reaches = |count: usize| match (part.as_str(), count.checked_sub(1)) {
                ("**", _) => covers[..=count].contains(&true),
                (part, Some(last)) => covers[last] && (part == "*" || part == name[last]),
                (_, None) => false,
            };
            covers = (0..=name.len()).map(reaches).collect();
        }
        covers[name.len()]
            || self.is_bare && self.pattern.last().map(String::as_str) == name.last().copied()
    }
}

/// The warning about a name that is no setting. A section for `/**` may well hold the parameters
/// of other nodes too.
pub fn unknown_parameter(name: &str) -> Option<String> {
    let is_built_in = BUILT_IN.iter().any(|prefix| name.starts_with(prefix));
    (!is_built_in).then(|| format!("ignoring the unknown parameter `{name}`"))
}

pub fn cannot_use(path: &Path) -> String {
    format!("cannot use the settings in {}", path.display())
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').filter(|part| !part.is_empty())
}

/// Namespaces may nest above a node's name. Returns a name whose value is in no section.
fn find_sections<'a>(
    above: &[&'a str],
    value: &'a Value,
    sections: &mut Vec<Section>,
) -> Option<&'a str> {
    let mut stray = None;
    for (key, inner) in value.as_mapping().into_iter().flatten() {
        let key = key.as_str().unwrap_or_default();
        if key == "ros__parameters" {
            let keys = if above.is_empty() { &["**"] } else { above };
            sections.push(Section {
                pattern: keys
                    .iter()
                    .flat_map(|key| parts(key))
                    .map(Into::into)
                    .collect(),
                is_bare: matches!(above, [name] if !name.contains('/')),
                parameters: inner.clone(),
            });
        } else if inner.is_mapping() {
            stray = find_sections(&[above, &[key]].concat(), inner, sections).or(stray);
        } else {
            stray = Some(key);
        }
    }
    stray
}
