//! r2r knows one wildcard in parameter files, `/**` alone. It skips a section such as
//! `/**/spinlabel` without a word, and the node would run on defaults.

use std::fs;

use anyhow::{Result, bail};
use serde_yaml_ng::Value;

/// Fails if a parameter file has a section that is meant for this node and would be skipped.
pub fn refuse_skipped(full_name: &str, arguments: &[String]) -> Result<()> {
    let node: Vec<&str> = tokens(full_name).collect();
    for pair in arguments.windows(2).filter(|it| it[0] == "--params-file") {
        // rcl has read the file already, and is the judge of its syntax.
        let text = fs::read_to_string(&pair[1]).unwrap_or_default();
        let root = serde_yaml_ng::from_str(text.trim_start_matches('\u{feff}'));
        if let Some(section) = skipped(&root.unwrap_or_default(), &[], &node) {
            bail!(
                "cannot read the section `/{section}` of {}. Name it `/**` or `{full_name}`",
                pair[1]
            );
        }
    }
    Ok(())
}

fn tokens(name: &str) -> impl Iterator<Item = &str> {
    name.split('/').filter(|token| !token.is_empty())
}

fn skipped(value: &Value, section: &[&str], node: &[&str]) -> Option<String> {
    value.as_mapping()?.iter().find_map(|(key, inner)| {
        let key = key.as_str()?;
        if key == "ros__parameters" {
            let is_read = section == ["**"] || section == node;
            return (!is_read && matches(section, node)).then(|| section.join("/"));
        }
        let nested: Vec<&str> = section.iter().copied().chain(tokens(key)).collect();
        skipped(inner, &nested, node)
    })
}

fn matches(pattern: &[&str], name: &[&str]) -> bool {
    match (pattern, name) {
        (["**", rest @ ..], _) => (0..=name.len()).any(|skip| matches(rest, &name[skip..])),
        ([first, rest @ ..], [token, tail @ ..]) => {
            (*first == "*" || first == token) && matches(rest, tail)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_skipped_sections_for_this_node_are_found() {
        let found = |section: &str| {
            let text = format!("{section}\n    ros__parameters: {{threads: 2}}");
            let root = serde_yaml_ng::from_str(&text).unwrap();
            skipped(&root, &[], &["front", "me"])
        };
        for fine in ["/**:", "me:", "/front/me:", "/**/you:", "/rear/**:", "/*:"] {
            assert_eq!(found(fine), None, "{fine}");
        }
        assert_eq!(found("/**:\n  me:").unwrap(), "**/me");
        assert_eq!(found("/front/*:").unwrap(), "front/*");
    }
}
