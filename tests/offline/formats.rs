//! PCD, PLY and `.bin`, byte for byte.

use crate::assert_says;
use anyhow::Result;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use spinlabel::cloud::Datatype::*;
use spinlabel::cloud::{Cloud, Datatype};
use spinlabel::internals::formats::files::{
    CloudFile, Storage, Style, {self},
};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Cloud> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(name), bytes)?;
    files::read_cloud(&folder.path().join(name))
}

pub fn encode(name: &str, cloud: &Cloud, storage: Storage) -> Result<Vec<u8>> {
    let (folder, mut style) = (tempfile::tempdir()?, Style::default());
    style.storage = storage;
    files::write_styled(&folder.path().join(name), cloud, &style)?;
    Ok(std::fs::read(folder.path().join(name))?)
}

/// Any bits but NaN's, with runs and repeats for the compressor to find.
fn random_cloud(rng: &mut Pcg64, types: &[Datatype]) -> Cloud {
    let names: Vec<_> = (0..rng.random_range(1..8))
        .map(|i| format!("f{i}"))
        .collect();
    let any_type = |name| (name, types[rng.random_range(..types.len())]);
    let fields: Vec<_> = names.iter().map(String::as_str).map(any_type).collect();
    let step: usize = fields.iter().map(|(_, datatype)| datatype.size()).sum();
    let variety = [1, 2, 16, 256][rng.random_range(..4usize)];
    let bytes =
        (0..step * rng.random_range(..900usize)).map(|_| rng.random_range(0..variety) as u8);
    let not_nan = |byte: u8| if byte & 0x7f == 0x7f { byte - 1 } else { byte };
    Cloud::packed(&fields, bytes.map(not_nan).collect())
}

#[test]
fn every_value_survives_every_format() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let types = [I8, U8, I16, U16, I32, U32, F32, F64, I64, U64];
    for _ in 0..60 {
        for (name, storage, types) in [
            ("a.pcd", Storage::Ascii, &types[..]),
            ("a.pcd", Storage::Binary, &types[..]),
            ("a.PCD", Storage::Compressed, &types[..]),
            ("a.ply", Storage::Ascii, &types[..8]),
            ("a.ply", Storage::Binary, &types[..8]),
        ] {
            let cloud = random_cloud(rng, types);
            let copy = read(name, encode(name, &cloud, storage).unwrap()).unwrap();
            assert!(copy == cloud, "{name} {storage:?} {:?}", cloud.fields);
        }
    }
}

#[test]
fn pcd_agrees_with_another_implementation() {
    let rng = &mut Pcg64::seed_from_u64(2);
    for _ in 0..20 {
        let cloud = random_cloud(rng, &[U8, I16, U32, F32, F64]);
        let ours = encode("a.pcd", &cloud, Storage::Compressed).unwrap();
        let reader = pcd_rs::DynReader::from_bytes(&ours).unwrap();
        let mut theirs = std::io::Cursor::new(Vec::new());
        let init = pcd_rs::WriterInit {
            width: cloud.width.into(),
            height: 1,
            viewpoint: Default::default(),
            data_kind: pcd_rs::DataKind::BinaryCompressed,
            schema: Some(reader.meta().field_defs.clone()),
            version: None,
        };
        let mut writer: pcd_rs::DynWriter<_> = init.build_from_writer(&mut theirs).unwrap();
        reader.for_each(|point| writer.push(&point.unwrap()).unwrap());
        writer.finish().unwrap();
        assert!(read("a.pcd", theirs.into_inner()).unwrap() == cloud);
    }
}

const PCD: &str = "VERSION .7\nFIELDS x y z _ pair ring\nSIZE 8 4 4 1 1 2\nTYPE F F F U I U\n\
    COUNT 1 1 1 1 2 1\nWIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 0 1 0 0\nPOINTS 2\nDATA ascii\n\
    5670746.123456789 nan 3 0 -1 1 7\n4 5 6 0 2 3 8\n";

const PLY: &str = "ply\nformat ascii 1.0\ncomment EPSG:32632\nelement vertex 2\nproperty double x\n\
    property float y\nproperty float z\nproperty uchar scalar_Ring_(#1)\nelement face 1\n\
    property list uchar int vertex_indices\nend_header\n1.5 nan 3 7\n4 5 6 8\n3 0 1 0\n";

#[test]
fn text_may_be_saved_in_many_ways() {
    for (name, text) in [("a.pcd", PCD), ("a.ply", PLY)] {
        let cloud = read(name, text).unwrap();
        for variant in [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', " \n\n"),
            text.replace('\n', "\r"),
            text.replace("TYPE F F F", "type f f f"),
            text.replace(' ', "\t").replace("nan", "NaN"),
            text.replace(" 7\n", " 7.0\n").replace(" 8\n", " +8e0\n"),
            text.replace("DATA ascii", "data ASCII").trim_end().into(),
        ] {
            assert_eq!(read(name, &variant).unwrap(), cloud, "{variant:?}");
        }
    }
}

#[test]
fn a_copy_keeps_shape_viewpoint_and_comments() {
    let folder = tempfile::tempdir().unwrap();
    let copy = |name, text| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        let CloudFile { cloud, style } = CloudFile::read(&path, None).unwrap();
        files::write_styled(&path, &cloud, &style).unwrap();
        std::fs::read_to_string(path).unwrap()
    };
    let pcd = copy("a.pcd", PCD);
    assert!(
        pcd.contains("COUNT 1 1 1 2 1\nWIDTH 1\nHEIGHT 2\nVIEWPOINT 1 2 3 0 1 0 0\n"),
        "{pcd}"
    );
    assert!(
        pcd.ends_with("5670746.123456789 nan 3.0 -1 1 7\n4.0 5.0 6.0 2 3 8\n"),
        "{pcd}"
    );
    assert!(copy("a.ply", PLY).contains("comment EPSG:32632\n"));
}

#[test]
fn errors_name_their_cause() {
    let pcd = |from, to| read("a.pcd", PCD.replace(from, to));
    assert_says(
        pcd("4 5 6", "4,5 5 6"),
        "line 12: `4,5` is not a value for `x`",
    );
    assert_says(pcd("3 8", "3 65536"), "`65536` is not a value for `ring`");
    assert_says(pcd("3 8", "3 8.5"), "`8.5` is not a value for `ring`");
    assert_says(pcd("3 8", "3"), "line 12: no value for `ring`");
    assert_says(pcd("3 8", "3 8 9"), "more values than fields");
    assert_says(pcd("POINTS 2", "POINTS 3"), "holds 2 of the 3 points");
    assert_says(pcd("POINTS 2", "POINTS 1"), "more than the 1 points");
    assert_says(pcd("POINTS 2", "POINTS 99999999999"), "the limit is");
    assert_says(pcd("1 1 1 1 2 1", "1 1 1 1 99999999999 1"), "bytes each");
    assert_says(
        pcd("POINTS 2\nDATA ascii", "POINTS 9\nDATA binary"),
        "cut off",
    );
    let line_of = |word| 1 + PCD.lines().position(|line| line.starts_with(word)).unwrap();
    assert_says(
        pcd("TYPE F", "TYPE X"),
        &format!("line {}: Invalid type", line_of("TYPE")),
    );
    assert_says(
        pcd("WIDTH 1", "WIDTH one"),
        &format!("line {}:", line_of("WIDTH")),
    );
    let ply = |from, to| read("a.ply", PLY.replace(from, to));
    assert_says(ply("float z", "float y"), "same name");
    assert_says(ply("float z", "list uchar float z"), "`z` is a list");
    assert_says(ply("element vertex", "element point"), "\"point\"");
    assert_says(read("a.pcd", PLY), "no `DATA` line");
    assert_says(read("a.bin", [1; 17]), "17 bytes");
    assert_says(read("a.bin", []), "empty");
}

#[test]
fn lists_among_the_vertex_properties_are_skipped() {
    let header = |format| {
        format!(
            "ply\rformat {format} 1.0\relement vertex 2\rproperty uchar x\r\
             property list ushort short view\rproperty uchar y\rend_header\r"
        )
    };
    for (format, body) in [
        ("ascii", &b"10 2 7 7 11\r12 0 13\r"[..]),
        (
            "binary_little_endian",
            &[10, 2, 0, 7, 0, 7, 0, 11, 12, 0, 0, 13],
        ),
        (
            "binary_big_endian",
            &[10, 0, 2, 0, 7, 0, 7, 11, 12, 0, 0, 13],
        ),
    ] {
        let file = [header(format).as_bytes(), body].concat();
        assert_eq!(read("a.ply", &file).unwrap().data, [10, 11, 12, 13]);
        assert!(read("a.ply", &file[..file.len() - 4]).is_err());
    }
}

#[test]
fn big_endian_ply() {
    let header = "ply\nformat binary_big_endian 1.0\nelement vertex 1\nproperty double x\n\
        property short y\nend_header\n";
    let file = [
        header.as_bytes(),
        &1.5f64.to_be_bytes(),
        &(-2i16).to_be_bytes(),
    ]
    .concat();
    let cloud = read("a.ply", file).unwrap();
    assert_eq!(
        ["x", "y"].map(|name| cloud.column(name).unwrap()),
        [[1.5], [-2.0]]
    );
}

#[test]
fn a_packed_color_survives_text_and_shows_in_ply() {
    // As a float, this is NaN.
    let color = [3, 2, 0x81, 0xff];
    let cloud = Cloud::packed(&[("rgb", F32)], color.into());
    assert_eq!(
        read("a.pcd", encode("a.pcd", &cloud, Storage::Ascii).unwrap())
            .unwrap()
            .data,
        color
    );
    let ply = read("a.ply", encode("a.ply", &cloud, Storage::Binary).unwrap()).unwrap();
    assert_eq!(
        ["red", "green", "blue"].map(|name| ply.column(name).unwrap()[0]),
        [129.0, 2.0, 3.0]
    );
}

#[test]
fn a_format_that_would_round_is_refused() {
    let far = read("a.pcd", PCD).unwrap();
    assert_says(
        encode("a.bin", &far, Storage::Binary),
        "cannot hold x = 5670746.123456789",
    );
    let stamped = Cloud::packed(&[("t", U64)], vec![1; 8]);
    assert_says(encode("a.ply", &stamped, Storage::Binary), "64-bit");
}

#[test]
fn a_bin_of_five_columns_is_not_read_as_four() {
    let points = (0..80u8).flat_map(|i| [f32::from(i) + 0.3, 1.5, -1.7, 20.0, f32::from(i % 32)]);
    let cloud = read(
        "sweep.pcd.bin",
        Vec::from_iter(points.flat_map(f32::to_le_bytes)),
    )
    .unwrap();
    assert_eq!((cloud.len(), cloud.column("ring").unwrap()[33]), (80, 1.0));
    let zeros = read("zeros.bin", [0; 160]).unwrap();
    assert_eq!(zeros.len(), 10);
}
