//! Definitions for message types that a bag names without describing, as Humble's sqlite3 does.
//! ROS plays such topics anyway, but Foxglove cannot show them.

use crate::formats::bag::topic::Definition;
use crate::formats::capped::read_text;
use crate::formats::messages;
use std::sync::Arc;

/// The built-in definition, or else one from the `.msg` files of a sourced ROS 2.
pub fn find(type_name: &str) -> Option<Arc<Definition>> {
    let text = messages::definition(type_name).or_else(|| installed(type_name))?;
    Definition::new("ros2msg", text.as_bytes())
}

/// The type's file, followed by that of each type it contains.
fn installed(type_name: &str) -> Option<String> {
    let (package, name) = type_name.split_once("/msg/")?;
    let mut types = vec![(package.to_owned(), name.to_owned())];
    let (mut text, mut written) = (String::new(), 0);
    while let Some((package, name)) = types.get(written).cloned() {
        if written > 0 {
            text += &format!("\n{}\nMSG: {package}/{name}\n", "=".repeat(80));
        }
        let file = read_msg(&package, &name)?;
        for line in file.lines() {
            let field_type = line.trim_start().split([' ', '\t', '[', '<', '#']).next()?;
            let (from, name) = field_type.split_once('/').unwrap_or((&package, field_type));
            let part = (from.to_owned(), name.to_owned());
            // Primitive types are lower-case.
            if name.starts_with(char::is_uppercase) && !types.contains(&part) {
                types.push(part);
            }
        }
        text += &file;
        written += 1;
    }
    Some(text)
}

fn read_msg(package: &str, name: &str) -> Option<String> {
    // The names come from the bag, and must not lead out of the installation.
    let is_word = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let prefixes =
        std::env::var_os("AMENT_PREFIX_PATH").filter(|_| is_word(package) && is_word(name))?;
    let file = format!("share/{package}/msg/{name}.msg");
    std::env::split_paths(&prefixes).find_map(|prefix| read_text(&prefix.join(&file), 1 << 20).ok())
}
