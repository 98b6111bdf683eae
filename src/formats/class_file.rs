//! Classes as a user writes them in YAML.

use super::capped::read_text;
use crate::method::classes::{Class, Classes, is_named_ground};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_yaml_ng::Value;
use std::path::Path;

const MAX_BYTES: usize = 1 << 20;

pub fn read_classes(path: &Path) -> Result<Classes> {
    let text = read_text(path, MAX_BYTES)?;
    parse_classes(&text).with_context(|| format!("cannot use the classes in {}", path.display()))
}

pub fn parse_classes(text: &str) -> Result<Classes> {
    let file: Value = serde_yaml_ng::from_str(text)?;
    let [classes, obstacles, background] = entries(&file, ["classes", "obstacles", "background"])?;
    let classes = classes.as_sequence().context("`classes` must be a list")?;
    let class = |(index, value)| class(value).with_context(|| format!("in class {}", index + 1));
    let classes = classes
        .iter()
        .enumerate()
        .map(class)
        .collect::<Result<_>>()?;
    Classes::new(
        classes,
        numbers(obstacles).context("in `obstacles`")?,
        numbers(background).context("in `background`")?,
    )
}

fn class(value: &Value) -> Result<Class> {
    let [name, color, ids, ground] = entries(value, ["name", "color", "ids", "ground"])?;
    let name = name
        .as_str()
        .context("`name` must be given, as text")?
        .trim()
        .to_owned();
    let color = match color
        .as_str()
        .and_then(|text| text.strip_prefix('#'))
        .filter(|hex| hex.len() == 6)
    {
        Some(hex) => u32::from_str_radix(hex, 16)
            .ok()
            .map(|rgb| rgb.to_be_bytes()[1..].to_vec()),
        None => numbers(color).ok(),
    };
    let color = color.and_then(|color| color.try_into().ok());
    let color = color
        .context("`color` must be [red, green, blue] from 0 to 255, or \"#rrggbb\" in quotes")?;
    Ok(Class {
        ground: flag(ground)
            .context("in `ground`")?
            .unwrap_or(is_named_ground(&name)),
        name,
        color,
        ids: numbers(ids).context("in `ids`")?,
    })
}

/// The values of `keys` in any letter case; null for an absent one.
fn entries<'a, const N: usize>(value: &'a Value, keys: [&str; N]) -> Result<[&'a Value; N]> {
    let expected = || format!("expected the keys {}", keys.join(", "));
    let mut values = [&Value::Null; N];
    for (key, value) in value.as_mapping().with_context(expected)? {
        let key = key.as_str().with_context(expected)?;
        let index = keys
            .iter()
            .position(|known| known.eq_ignore_ascii_case(key));
        let index = index.with_context(|| format!("unknown key `{key}`; {}", expected()))?;
        ensure!(values[index].is_null(), "`{key}` is given twice");
        values[index] = value;
    }
    Ok(values)
}

/// True or false, in any of YAML's spellings, or neither.
fn flag(value: &Value) -> Result<Option<bool>> {
    let word = serde_yaml_ng::to_string(value)?.to_lowercase();
    match word.trim().trim_matches(['\'', '"']) {
        "null" => Ok(None),
        "true" | "yes" | "on" | "1" => Ok(Some(true)),
        "false" | "no" | "off" | "0" => Ok(Some(false)),
        _ => bail!("expected true or false"),
    }
}

/// A list of whole numbers, a single one, or none.
fn numbers<T: TryFrom<i64>>(value: &Value) -> Result<Vec<T>> {
    let number = |value: &Value| {
        let number = match value {
            Value::Number(number) => number.as_f64(),
            Value::String(text) => text.trim().parse().ok(),
            _ => bail!("expected a number or a list of numbers"),
        };
        let whole = number.filter(|number| number.fract() == 0.0);
        let text = || serde_yaml_ng::to_string(value).unwrap_or_default();
        whole
            .and_then(|whole| T::try_from(whole as i64).ok())
            .ok_or_else(|| anyhow!("{} is no whole number from 0 to 65535", text().trim()))
    };
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Sequence(values) => values.iter().map(number).collect(),
        single => Ok(vec![number(single)?]),
    }
}
