//! r2r knows one wildcard in parameter files, `/**` alone. It skips a section such as
//! `/**/spinlabel` without a word, and the node would run on defaults.

use crate::formats::parameter_file::ParameterFile;
use anyhow::{Result, bail};

/// Fails if a parameter file has a section that is meant for this node and would be skipped.
pub fn refuse_skipped(full_name: &str, arguments: &[String]) -> Result<()> {
    for pair in arguments.windows(2).filter(|it| it[0] == "--params-file") {
        // rcl has read the file already, and is the judge of its syntax.
        let file = ParameterFile::read(pair[1].as_ref()).ok();
        if let Some(section) = file.and_then(|file| skipped(&file, full_name)) {
            bail!(
                "cannot read the section `{section}` of {}. Name it `/**` or `{full_name}`",
                pair[1]
            );
        }
    }
    Ok(())
}

fn skipped(file: &ParameterFile, node: &str) -> Option<String> {
    let mut unread = file
        .sections
        .iter()
        .filter(|it| it.has_wildcards() && it.pattern != ["**"]);
    unread.find(|it| it.matches(node)).map(|it| it.name())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_skipped_sections_for_this_node_are_found() {
        let found = |section: &str| {
            let text = format!("{section}\n    ros__parameters: {{threads: 2}}");
            skipped(&ParameterFile::parse(&text).unwrap(), "/front/me")
        };
        for fine in ["/**:", "me:", "/front/me:", "/**/you:", "/rear/**:", "/*:"] {
            assert_eq!(found(fine), None, "{fine}");
        }
        assert_eq!(found("/**:\n  me:").unwrap(), "/**/me");
        assert_eq!(found("/front/*:").unwrap(), "/front/*");
    }
}
