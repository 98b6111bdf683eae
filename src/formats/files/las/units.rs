//! The unit of a LAS file's coordinates. Surveys in the United States are often in feet.

use anyhow::{Result, ensure};
use las::Header;

const DEGREES: &str = "its coordinates are longitude and latitude; project them first, as to UTM";

/// Meters per unit of x and y, and of z.
pub fn of(header: &Header) -> Result<[f64; 2]> {
    let (level, upward) = match header.get_wkt_crs_bytes().map(String::from_utf8_lossy) {
        Some(text) if text.contains('[') => in_text(&text.to_ascii_uppercase())?,
        _ => in_keys(header)?,
    };
    let level = level.unwrap_or(1.0);
    Ok([level, upward.unwrap_or(level)])
}

/// In well-known text, the last unit of each system is that of its axes.
fn in_text(text: &str) -> Result<(Option<f64>, Option<f64>)> {
    let (level, upward) = text.split_at(
        ["VERT_CS[", "VERTCRS[", "VERTCS["]
            .iter()
            .find_map(|it| text.find(it))
            .unwrap_or(text.len()),
    );
    let is_projected = ["PROJCS[", "PROJCRS["].iter().any(|it| level.contains(it));
    ensure!(
        is_projected || !["GEOGCS[", "GEOGCRS["].iter().any(|it| level.contains(it)),
        DEGREES
    );
    let unit = |system: &str| {
        let (_, unit) = system.rsplit_once("UNIT[")?;
        let factor: f64 = unit.split([',', ']']).nth(1)?.trim().parse().ok()?;
        (0.1..10.0).contains(&factor).then_some(factor)
    };
    Ok((unit(level), unit(upward)))
}

/// GeoTIFF's keys are four words each: a number, a place, a count and a value.
fn in_keys(header: &Header) -> Result<(Option<f64>, Option<f64>)> {
    const MODEL: u16 = 1024;
    const LINEAR_UNIT: u16 = 3076;
    const VERTICAL_UNIT: u16 = 4099;
    let directory = header
        .all_vlrs()
        .find(|it| it.is_geotiff_crs() && it.record_id == 34735);
    let keys = directory.map_or(&[][..], |it| it.data.as_chunks::<8>().0);
    let value = |wanted: u16| {
        let key = keys
            .iter()
            .skip(1)
            .find(|key| key[..2] == wanted.to_le_bytes())?;
        Some(u16::from_le_bytes([key[6], key[7]]))
    };
    ensure!(value(MODEL) != Some(2), DEGREES);
    let unit = |key| match value(key)? {
        9001 => Some(1.0),
        9002 => Some(0.3048),
        // The US survey foot.
        9003 => Some(1200.0 / 3937.0),
        _ => None,
    };
    Ok((unit(LINEAR_UNIT), unit(VERTICAL_UNIT)))
}
