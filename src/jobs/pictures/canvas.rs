//! A drawing area that becomes a PNG file, with a font that is built in.

use crate::formats::capped::open_file;
use crate::formats::files::refuse_read_only;
use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::io::BufReader;
use std::path::Path;
use std::sync::LazyLock;

pub type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

/// The family that plotters asks for unless told otherwise.
pub const FONT: &str = "sans-serif";

/// Written into each picture, so that a later run knows which it may replace.
const SIGNATURE: [&str; 2] = ["Software", "spinlabel"];

static HAS_FONT: LazyLock<bool> = LazyLock::new(|| {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular()).is_ok()
});

/// Lets `draw` paint on a white area of this width and height.
pub fn png(size: (u32, u32), draw: impl FnOnce(&Area) -> Result<()>) -> Result<Vec<u8>> {
    ensure!(*HAS_FONT, "the built-in font is damaged");
    let mut pixels = vec![u8::MAX; 3 * size.0 as usize * size.1 as usize];
    draw(&BitMapBackend::with_buffer(&mut pixels, size).into_drawing_area())?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
    encoder.set_color(png::ColorType::Rgb);
    // Filters only blur the repeats in pictures with few colors.
    encoder.set_filter(png::Filter::NoFilter);
    encoder.add_text_chunk(SIGNATURE[0].into(), SIGNATURE[1].into())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

/// Fails if a picture whose name the user did not choose would replace a file of theirs.
pub fn refuse_foreign(path: &Path) -> Result<()> {
    let is_signed = |file| {
        png::Decoder::new(BufReader::new(file))
            .read_info()
            .is_ok_and(|picture| {
                let mut texts = picture.info().uncompressed_latin1_text.iter();
                texts.any(|it| [&it.keyword, &it.text] == SIGNATURE)
            })
    };
    ensure!(
        !path.exists() || open_file(path).is_ok_and(is_signed),
        "{} exists and was not drawn by spinlabel; move it, or choose another folder",
        path.display()
    );
    refuse_read_only(path)
}

/// A style for text whose position is given by its middle height and by `anchor`.
pub fn text(size: u32, color: &RGBColor, anchor: HPos) -> TextStyle<'static> {
    let style = (FONT, size).into_font().color(color);
    style.pos(Pos::new(anchor, VPos::Center))
}
