//! The vertices of a PLY file.
//!
//! `ply-rs-bw` parses the header's lines. Its point reader is not used: it takes no `nan`, which
//! lidars write for a miss, and passes each value by name, where binary points need only a copy.

use super::table::List;
use super::{CloudFile, Encoded, Storage, Style, Viewpoint, table};
use crate::formats::cloud::{Cloud, Datatype, Field};
use anyhow::{Context, Result, bail, ensure};
use byteorder::{BE, LE, ReadBytesExt};
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, PropertyType, ScalarType};
use std::io::{self, BufRead, Read, Write};

/// Opens the comment that stands for PCD's line of that name.
const VIEWPOINT: &str = "viewpoint ";

const TYPES: [(ScalarType, Datatype, &str); 8] = [
    (ScalarType::Char, Datatype::I8, "char"),
    (ScalarType::UChar, Datatype::U8, "uchar"),
    (ScalarType::Short, Datatype::I16, "short"),
    (ScalarType::UShort, Datatype::U16, "ushort"),
    (ScalarType::Int, Datatype::I32, "int"),
    (ScalarType::UInt, Datatype::U32, "uint"),
    (ScalarType::Float, Datatype::F32, "float"),
    (ScalarType::Double, Datatype::F64, "double"),
];

pub fn read(mut input: impl BufRead) -> Result<CloudFile> {
    let text = table::read_header(&mut input, "end_header")?;
    let header = parse_header(&text.lines)?;
    let mut elements = header
        .elements
        .values()
        .filter(|e| e.count > 0 || e.name == "vertex");
    let vertices = elements.next().filter(|first| first.name == "vertex");
    let vertices = vertices.with_context(|| {
        let names: Vec<_> = header.elements.keys().collect();
        format!("its first element must be `vertex`, but it holds {names:?}")
    })?;
    let (mut cloud, lists) = layout(vertices)?;
    let viewpoint = |comment: &String| Viewpoint::parse(comment.strip_prefix(VIEWPOINT)?);
    let mut style = Style {
        viewpoint: header
            .comments
            .iter()
            .find_map(viewpoint)
            .unwrap_or_default(),
        comments: header
            .comments
            .iter()
            .filter(|it| viewpoint(it).is_none())
            .cloned()
            .collect(),
        unread: unread(&header, vertices),
        ..Style::default()
    };
    if header.encoding == Encoding::Ascii {
        style.storage = Storage::Ascii;
        let mut lines = table::Lines::after(&text, input);
        cloud.data = lines.read_points(&cloud, &lists)?;
        ensure!(
            elements.next().is_some() || lines.read()?.is_none(),
            "line {}: it holds more than the {} points that it declares",
            lines.number,
            cloud.width
        );
    } else if lists.is_empty() {
        cloud.data = table::read_bytes(input, table::data_bytes(&cloud))?;
    } else {
        cloud.data = read_around_lists(input, &cloud, &lists, header.encoding)?;
    }
    if header.encoding == Encoding::BinaryBigEndian {
        table::swap_bytes(&mut cloud.data, &cloud.fields);
    }
    Ok(CloudFile { cloud, style })
}

fn parse_header(lines: &[String]) -> Result<Header> {
    let is_property = |line: &str| line.starts_with("property");
    let (parser, mut text) = (Parser::<DefaultElement>::new(), String::new());
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
        // CloudCompare writes names such as `scalar_Roughness_(0.5)`, which the parser refuses.
        let simple = if is_property(line) {
            plain(line)
        } else {
            line.clone()
        };
        let is_known = parser.read_header_line(&simple).is_ok();
        ensure!(
            is_known,
            "line {number} has no meaning in a PLY header: `{line:.60}`"
        );
        text += &(simple + "\n");
    }
    let header = parser.read_ply_header(&mut text.as_bytes());
    let header = header.context("bad PLY header")?;
    // The parser keeps one of two properties with the same name, which would shift all the others.
    let properties: usize = header.elements.values().map(|e| e.properties.len()).sum();
    let declared = lines.iter().filter(|line| is_property(line)).count();
    ensure!(properties == declared, "two properties have the same name");
    Ok(header)
}

/// With `_` for each character that PLY readers may refuse in a name.
fn plain(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_- \t".contains(c);
    text.replace(|c| !is_plain(c), "_")
}

fn layout(vertices: &ElementDef) -> Result<(Cloud, Vec<List>)> {
    let datatype = |scalar: &ScalarType| {
        let known = TYPES.iter().find(|(known, ..)| known == scalar);
        known.expect("all of PLY's types are listed").1
    };
    let (mut columns, mut lists) = (Vec::new(), Vec::new());
    for (name, property) in &vertices.properties {
        match &property.data_type {
            PropertyType::Scalar(scalar) => columns.push((name.as_str(), datatype(scalar), 1)),
            PropertyType::List(length, item) => {
                let is_axis = ["x", "y", "z"].contains(&name.to_lowercase().as_str());
                ensure!(!is_axis, "the coordinate `{name}` is a list");
                lists.push(List {
                    place: columns.len(),
                    length: datatype(length),
                    item: datatype(item),
                });
            }
        }
    }
    Ok((table::layout(columns, vertices.count as u64)?, lists))
}

fn unread(header: &Header, vertices: &ElementDef) -> Vec<String> {
    let faces = header.elements.get("face").filter(|faces| faces.count > 0);
    let properties = vertices.properties.values();
    let lists = properties.filter(|property| matches!(property.data_type, PropertyType::List(..)));
    (faces.map(|_| "faces".into()).into_iter())
        .chain(lists.map(|list| format!("list `{}`", list.name)))
        .collect()
}

fn read_around_lists(
    mut input: impl BufRead,
    cloud: &Cloud,
    lists: &[List],
    encoding: Encoding,
) -> Result<Vec<u8>> {
    let (mut data, mut values) = (Vec::new(), vec![0; cloud.point_step as usize]);
    let mut read_point = |values: &mut [u8]| -> Result<()> {
        let mut done = 0;
        for list in lists {
            let end = (cloud.fields.get(list.place)).map_or(values.len(), |it| it.offset as usize);
            input.read_exact(&mut values[done..end])?;
            done = end;
            let length = match encoding {
                Encoding::BinaryBigEndian => input.read_uint::<BE>(list.length.size())?,
                _ => input.read_uint::<LE>(list.length.size())?,
            };
            let size = length.saturating_mul(list.item.size() as u64);
            let skipped = io::copy(&mut input.by_ref().take(size), &mut io::sink())?;
            ensure!(
                skipped == size,
                "a list of {length} values runs past its end"
            );
        }
        Ok(input.read_exact(&mut values[done..])?)
    };
    for point in 0..cloud.width {
        read_point(&mut values).with_context(|| table::cut_off(point, cloud))?;
        data.extend(&values);
    }
    Ok(data)
}

pub fn encode<'a>(cloud: &'a Cloud, style: &Style) -> Result<Encoded<'a>> {
    let encoding = match style.storage {
        Storage::Ascii => Encoding::Ascii,
        Storage::Binary => Encoding::BinaryLittleEndian,
        Storage::Compressed => bail!("only PCD files can be compressed"),
    };
    let mut file = format!("ply\nformat {encoding} 1.0\n").into_bytes();
    for comment in &style.comments {
        writeln!(file, "comment {comment}")?;
    }
    if style.viewpoint.pose().is_some() {
        writeln!(file, "comment {VIEWPOINT}{}", style.viewpoint)?;
    }
    writeln!(file, "element vertex {}", cloud.len())?;
    let properties = properties(cloud);
    for Field { name, datatype, .. } in &properties {
        table::check_name(name)?;
        let Some((.., type_name)) = TYPES.iter().find(|(_, known, _)| known == datatype) else {
            bail!("PLY has no type for `{name}`, a 64-bit integer; write a .pcd file");
        };
        writeln!(file, "property {type_name} {}", plain(name))?;
    }
    writeln!(file, "end_header")?;
    let data = table::pack(cloud, &properties)?;
    match encoding {
        Encoding::Ascii => table::write_text(&data, &properties, &mut file)?,
        _ => return Ok([file.into(), data]),
    }
    Ok([file.into(), Default::default()])
}

/// The fields as single values, with a packed color as the three bytes that PLY viewers know.
pub fn properties(cloud: &Cloud) -> Vec<Field> {
    let is_taken = |name: &str| cloud.fields.iter().any(|field| field.name == name);
    let mut properties = Vec::new();
    for field in &cloud.fields {
        let mut push = |name, datatype: Datatype, index: u32| {
            let offset = field.offset + index * datatype.size() as u32;
            properties.push(Field {
                name,
                offset,
                datatype,
                count: 1,
            });
        };
        if field.name.ends_with("rgb") && field.datatype.size() == 4 && field.count <= 1 {
            let mut prefix = field.name.trim_end_matches("rgb").to_owned();
            // A scan's own colors keep their names.
            while is_taken(&format!("{prefix}red")) {
                prefix += "label_";
            }
            for (channel, byte) in [("red", 2), ("green", 1), ("blue", 0)] {
                let byte = if cloud.is_bigendian { 3 - byte } else { byte };
                push(format!("{prefix}{channel}"), Datatype::U8, byte);
            }
        } else if field.count <= 1 {
            push(field.name.clone(), field.datatype, 0);
        } else {
            (0..field.count).for_each(|i| push(format!("{}_{i}", field.name), field.datatype, i));
        }
    }
    properties
}
