//! What PCD and PLY share: a text header, then one row of values per point, as text or bytes.

use crate::formats::cloud::{Cloud, Datatype, Field, Layout, MAX_BYTES};
use crate::robot::sweep::MAX_POINTS;
use anyhow::{Context, Result, bail, ensure};
use std::borrow::Cow;
use std::io::{BufRead, Read, Write};
use std::str::SplitAsciiWhitespace;

/// The most bytes in one point. PCL's largest descriptor takes 8 KiB.
const MAX_POINT_BYTES: u64 = 16 << 10;
/// The longest header, and the longest line of text after it.
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// The lines above the points, each trimmed.
pub struct Header {
    pub lines: Vec<String>,
    line_end: u8,
}

/// Reads a header up to the line that opens with `last_word`.
pub fn read_header(input: &mut impl BufRead, last_word: &str) -> Result<Header> {
    // The first line settles this: binary points may well begin with a line feed.
    let mut end = input
        .fill_buf()?
        .iter()
        .skip_while(|byte| !b"\r\n".contains(byte));
    let line_end = match end.find(|&&byte| byte != b'\r') {
        Some(b'\n') | None => b'\n',
        Some(_) => b'\r',
    };
    let mut lines = Vec::new();
    for line in input.take(MAX_TEXT_BYTES).split(line_end) {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let line = line.trim_start_matches('\u{feff}').trim();
        lines.push(line.to_owned());
        if keyword(line).eq_ignore_ascii_case(last_word) {
            return Ok(Header { lines, line_end });
        }
    }
    bail!("its header has no `{last_word}` line: the file is cut off, or in another format")
}

/// The first word of a header's line.
pub fn keyword(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

/// Values of a point that vary in number, and are skipped.
#[derive(Clone, Copy)]
pub struct List {
    /// How many fields come before it.
    pub place: usize,
    pub length: Datatype,
    pub item: Datatype,
}

pub fn check_count(points: u64) -> Result<()> {
    ensure!(
        points <= MAX_POINTS as u64,
        "it declares {points} points, and the limit is {MAX_POINTS}"
    );
    Ok(())
}

/// A cloud without data yet, whose fields (name, type, count) follow one another without gaps.
pub fn layout<'a>(
    columns: impl IntoIterator<Item = (&'a str, Datatype, u64)>,
    points: u64,
) -> Result<Cloud> {
    check_count(points)?;
    let mut cloud = Cloud::default();
    for (name, datatype, count) in columns {
        let size = count.saturating_mul(datatype.size() as u64);
        ensure!(
            size <= MAX_POINT_BYTES - u64::from(cloud.point_step),
            "its points take more than {MAX_POINT_BYTES} bytes each"
        );
        cloud.fields.push(Field {
            name: name.into(),
            offset: cloud.point_step,
            datatype,
            count: count as u32,
        });
        cloud.point_step += size as u32;
    }
    ensure!(cloud.point_step > 0, "its points have no fields");
    let size = points * u64::from(cloud.point_step);
    ensure!(size <= MAX_BYTES, "its points take more than 16 GiB");
    (cloud.height, cloud.width, cloud.row_step) =
        (1, points as u32, size.try_into().unwrap_or(u32::MAX));
    Ok(cloud)
}

/// Of points without padding.
pub fn data_bytes(cloud: &Cloud) -> u64 {
    cloud.len() as u64 * u64::from(cloud.point_step)
}

/// Reads `size` bytes. Memory follows what the file holds, not what it declares.
pub fn read_bytes(input: impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(16 << 20) as usize);
    input.take(size).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 == size,
        "it is cut off: it holds {} of the {size} bytes of points that it declares",
        bytes.len()
    );
    Ok(bytes)
}

/// Lines of text that are not blank.
pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    line_end: u8,
    /// The number of the last line that was read, counted from the top of the file.
    pub number: usize,
}

impl<R: BufRead> Lines<R> {
    pub fn after(header: &Header, input: R) -> Self {
        Self {
            input,
            line: Vec::new(),
            line_end: header.line_end,
            number: header.lines.len(),
        }
    }

    pub fn read(&mut self) -> Result<Option<&str>> {
        loop {
            self.number += 1;
            self.line.clear();
            let size = (&mut self.input)
                .take(MAX_TEXT_BYTES)
                .read_until(self.line_end, &mut self.line)? as u64;
            ensure!(size < MAX_TEXT_BYTES, "line {} is too long", self.number);
            if size == 0 {
                return Ok(None);
            } else if !self.line.trim_ascii().is_empty() {
                let line = str::from_utf8(&self.line).map(Some);
                return line.with_context(|| format!("line {}", self.number));
            }
        }
    }

    /// Reads the data of a cloud from [`layout`], one point per line.
    pub fn read_points(&mut self, cloud: &Cloud, lists: &[List]) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        for point in 0..cloud.width {
            let line = self.read()?.with_context(|| cut_off(point, cloud))?;
            let parsed = parse_point(line, &cloud.fields, lists, &mut data);
            parsed.with_context(|| format!("line {}", self.number))?;
        }
        Ok(data)
    }
}

pub fn cut_off(points: u32, cloud: &Cloud) -> String {
    let declared = cloud.width;
    format!("it is cut off: it holds {points} of the {declared} points that it declares")
}

fn parse_point(line: &str, fields: &[Field], lists: &[List], data: &mut Vec<u8>) -> Result<()> {
    let (mut words, mut done) = (line.split_ascii_whitespace(), 0);
    for list in lists {
        parse_fields(&mut words, &fields[done..list.place], data)?;
        done = list.place;
        let length = words.next().and_then(|word| word.parse().ok());
        let is_whole = length.is_some_and(|length| words.by_ref().take(length).count() == length);
        ensure!(is_whole, "a list does not have the length that it declares");
    }
    parse_fields(&mut words, &fields[done..], data)?;
    ensure!(words.next().is_none(), "more values than fields");
    Ok(())
}

fn parse_fields(
    words: &mut SplitAsciiWhitespace,
    fields: &[Field],
    data: &mut Vec<u8>,
) -> Result<()> {
    for field in fields {
        let (name, datatype) = (&field.name, field.datatype);
        for _ in 0..field.count {
            let word = words
                .next()
                .with_context(|| format!("no value for `{name}`"))?;
            parse_value(word, datatype, data).with_context(|| {
                format!("`{word:.40}` is not a value for `{name}`, of type {datatype:?}")
            })?;
        }
    }
    Ok(())
}

/// Runs `$integer` or `$float` with `$T` as the Rust type of a [`Datatype`].
macro_rules! with_type {
    ($datatype:expr, $T:ident, $integer:expr, $float:expr) => {
        with_type!(@ $datatype, $T, I8 i8 $integer, U8 u8 $integer, I16 i16 $integer,
            U16 u16 $integer, I32 i32 $integer, U32 u32 $integer, I64 i64 $integer,
            U64 u64 $integer, F32 f32 $float, F64 f64 $float)
    };
    (@ $datatype:expr, $T:ident, $($variant:ident $type:ident $body:expr),*) => {
        match $datatype {
            $(Datatype::$variant => {
                type $T = $type;
                $body
            })*
        }
    };
}

fn parse_value(word: &str, datatype: Datatype, data: &mut Vec<u8>) -> Option<()> {
    // NumPy writes the integer 3 as `3.0` or `3e+00`.
    let whole_float = || {
        let value: f64 = word.parse().ok()?;
        (value.fract() == 0.0 && value.abs() < 2f64.powi(53)).then_some(value as i128)
    };
    with_type!(
        datatype,
        T,
        {
            let value: i128 = word.parse().ok().or_else(whole_float)?;
            data.extend(T::try_from(value).ok()?.to_le_bytes())
        },
        data.extend(word.parse::<T>().ok()?.to_le_bytes())
    );
    Some(())
}

/// The bytes that a field takes in each point.
pub fn size(field: &Field) -> usize {
    field.bytes().len()
}

/// The given fields of each point, little-endian and without gaps.
pub fn pack<'a>(cloud: &'a Cloud, fields: &[Field]) -> Result<Cow<'a, [u8]>> {
    // Neighboring fields are copied as one.
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    for field in fields {
        match spans.last_mut() {
            Some(last) if last.end == field.bytes().start => last.end = field.bytes().end,
            _ => spans.push(field.bytes()),
        }
    }
    let points = Layout::check(cloud)?.points();
    let is_packed = matches!(&spans[..], [only] if *only == (0..cloud.point_step as usize));
    if is_packed && !cloud.is_bigendian && cloud.data.len() as u64 == data_bytes(cloud) {
        return Ok(Cow::Borrowed(&cloud.data));
    }
    let mut data = Vec::with_capacity(cloud.len() * fields.iter().map(size).sum::<usize>());
    for point in points {
        spans
            .iter()
            .for_each(|span| data.extend(&point[span.clone()]));
    }
    if cloud.is_bigendian {
        swap_bytes(&mut data, fields);
    }
    Ok(data.into())
}

/// The type of each value of packed points, without end.
fn value_types(fields: &[Field]) -> impl Iterator<Item = Datatype> {
    let repeat = |field: &Field| std::iter::repeat_n(field.datatype, field.count.max(1) as usize);
    fields.iter().flat_map(repeat).cycle()
}

/// Changes the byte order of packed points.
pub fn swap_bytes(mut data: &mut [u8], fields: &[Field]) {
    for datatype in value_types(fields) {
        let Some(value) = data.split_off_mut(..datatype.size()) else {
            return;
        };
        value.reverse();
    }
}

/// Appends packed points as text, with the fewest digits that read back as the same values.
pub fn write_text(mut data: &[u8], fields: &[Field], text: &mut Vec<u8>) -> Result<()> {
    let columns: u32 = fields.iter().map(|field| field.count.max(1)).sum();
    for (datatype, column) in value_types(fields).zip((1..=columns).cycle()) {
        let Some(bytes) = data.split_off(..datatype.size()) else {
            break;
        };
        with_type!(
            datatype,
            T,
            write!(text, "{}", T::from_le_bytes(bytes.try_into()?))?,
            match T::from_le_bytes(bytes.try_into()?) {
                value if value.is_nan() => text.extend(b"nan"),
                value => write!(text, "{value:?}")?,
            }
        );
        text.push(if column == columns { b'\n' } else { b' ' });
    }
    Ok(())
}

/// Fails for a name that would end a header's word or line, or start a comment.
pub fn check_name(name: &str) -> Result<()> {
    let is_word = !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || c == '#');
    ensure!(is_word, "a header cannot hold the field name {name:?}");
    Ok(())
}
