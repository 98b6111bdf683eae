//! Small, sound files of every format, for `damage` to spoil.

use crate::formats::encode;
use spinlabel::cloud::Datatype::F32;
use spinlabel::cloud::{Cloud, Header};
use spinlabel::engine::{Pose, Transform};
use spinlabel::internals::formats::bag::{
    Topic, {self},
};
use spinlabel::internals::formats::files::Storage;
use spinlabel::internals::formats::messages::{
    Kind, {self},
};
use std::io::Write;

fn cloud() -> Cloud {
    let points = (0..40u8).flat_map(|i| [f32::from(i) * 0.3, 2.0, -1.7, 0.0]);
    let fields = ["x", "y", "z", "time"].map(|name| (name, F32));
    Cloud::packed(&fields, points.flat_map(f32::to_le_bytes).collect())
}

/// Topic, type and CDR of a mount, a pose and a cloud.
fn messages() -> [(&'static str, Kind, Vec<u8>); 3] {
    let header = |frame: &str| Header {
        stamp: 5,
        frame_id: frame.into(),
    };
    let level = [0.0, 0.0, 0.0, 1.0];
    let mut cdr = [Vec::new(), Vec::new(), Vec::new()];
    let mount = Transform {
        header: header("base"),
        child_frame: "lidar".into(),
        translation: [0.0; 3],
        rotation: level,
    };
    messages::encode_transforms(&[mount], &mut cdr[0]);
    let pose = Pose {
        header: header("odom"),
        child_frame: Some("base".into()),
        position: Some([1.0; 3]),
        orientation: level,
        orientation_valid: true,
        acceleration: None,
    };
    messages::encode_odometry(&pose, &mut cdr[1]);
    messages::encode_cloud(
        &Cloud {
            header: header("lidar"),
            ..cloud()
        },
        &mut cdr[2],
    );
    let [tf, pose, cloud] = cdr;
    [
        ("/tf_static", Kind::TfMessage, tf),
        ("/odom", Kind::Odometry, pose),
        ("/points", Kind::PointCloud2, cloud),
    ]
}

/// Without checksums, so that damage reaches the messages.
fn mcap(compression: Option<mcap::Compression>, is_chunked: bool) -> Vec<u8> {
    let options = mcap::WriteOptions::new()
        .compression(compression)
        .use_chunks(is_chunked);
    let options = options.calculate_chunk_crcs(false).chunk_size(Some(400));
    let mut writer = options.create(std::io::Cursor::new(Vec::new())).unwrap();
    for (log_time, (topic, kind, data)) in (0..).zip(messages()) {
        let schema = writer
            .add_schema(kind.type_name(), "ros2msg", b"int8 a")
            .unwrap();
        let qos = [(
            "offered_qos_profiles".into(),
            "- {history: keep_last, depth: 1}".into(),
        )];
        let channel_id = writer
            .add_channel(schema, topic, "cdr", &qos.into())
            .unwrap();
        let header = mcap::records::MessageHeader {
            channel_id,
            sequence: 0,
            log_time,
            publish_time: 0,
        };
        writer.write_to_known_channel(&header, &data).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

/// A rosbag2's `metadata.yaml` and its database, shrunk to small pages.
fn sqlite() -> [Vec<u8>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let options = bag::WriteOptions {
        storage: Some(bag::Storage::Sqlite3),
        replace: false,
    };
    let mut writer = bag::Writer::create(&folder.path().join("a"), &options).unwrap();
    for (topic, kind, data) in messages() {
        let id = writer.add(&Topic::new(topic, kind)).unwrap();
        writer.write(id, 7, &data).unwrap();
    }
    writer.finish().unwrap();
    let files = ["a/metadata.yaml", "a/a_0.db3"].map(|name| folder.path().join(name));
    let database = rusqlite::Connection::open(&files[1]).unwrap();
    database
        .execute_batch("PRAGMA page_size = 512; VACUUM")
        .unwrap();
    files.map(|file| std::fs::read(file).unwrap())
}

fn block(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn fields(pairs: &[(&str, &[u8])]) -> Vec<u8> {
    let field = |(name, value): &(&str, &[u8])| block(&[name.as_bytes(), b"=", value].concat());
    pairs.iter().flat_map(field).collect()
}

fn ros1(compression: &str) -> Vec<u8> {
    let record =
        |pairs: &[(&str, &[u8])], data: &[u8]| [block(&fields(pairs)), block(data)].concat();
    let word = |value: usize| (value as u32).to_le_bytes().to_vec();
    let (cloud, zero, one) = (cloud(), &word(0)[..], &word(1)[..]);
    let mut message = [
        vec![0; 12],
        block(b"lidar"),
        word(1),
        word(cloud.len()),
        word(4),
    ]
    .concat();
    for field in &cloud.fields {
        message.extend(
            [
                block(field.name.as_bytes()),
                word(field.offset as usize),
                vec![7],
                word(1),
            ]
            .concat(),
        );
    }
    message.extend(
        [
            vec![0],
            word(16),
            word(cloud.data.len()),
            block(&cloud.data),
            vec![0],
        ]
        .concat(),
    );
    let description = fields(&[("type", b"sensor_msgs/PointCloud2")]);
    let connection = record(
        &[("op", &[7]), ("conn", zero), ("topic", b"/points")],
        &description,
    );
    let message = record(&[("op", &[2]), ("conn", zero), ("time", &[0; 8])], &message);
    let mut records = [&connection[..], &message].concat();
    if compression == "bz2" {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(&records).unwrap();
        records = encoder.finish().unwrap();
    } else if compression == "lz4" {
        let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
        encoder.write_all(&records).unwrap();
        records = encoder.finish().unwrap();
    }
    let chunk = record(
        &[("op", &[5]), ("compression", compression.as_bytes())],
        &records,
    );
    let start = |index: usize| {
        let index = &(index as u64).to_le_bytes();
        let header = [
            ("op", &[3][..]),
            ("index_pos", index),
            ("conn_count", one),
            ("chunk_count", one),
        ];
        [b"#ROSBAG V2.0\n".to_vec(), record(&header, b"  ")].concat()
    };
    let chunk_at = &(start(0).len() as u64).to_le_bytes();
    let info = [
        ("op", &[6][..]),
        ("chunk_pos", chunk_at),
        ("start_time", &[0; 8]),
        ("end_time", &[0; 8]),
    ];
    [
        start(start(0).len() + chunk.len()),
        chunk,
        connection,
        record(&info, &[zero, one].concat()),
    ]
    .concat()
}

/// LAS 1.2, whose points are compressed one by one.
fn old_laz() -> Vec<u8> {
    let mut builder = las::Builder::from((1, 2));
    builder.point_format = las::point::Format::new(0x83).unwrap();
    let mut writer = las::Writer::new(
        std::io::Cursor::new(Vec::new()),
        builder.into_header().unwrap(),
    )
    .unwrap();
    for x in (0..40).map(f64::from) {
        let point = las::Point {
            x,
            gps_time: Some(x),
            color: Some(Default::default()),
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    writer.into_inner().unwrap().into_inner()
}

/// Of a VLP-16 with both returns.
fn packet(number: u16) -> [u8; 1206] {
    let mut bytes = [9; 1206];
    for (block, bytes) in (0..).zip(bytes.as_chunks_mut::<100>().0) {
        let [low, high] = (40 * (6 * number + block / 2)).to_le_bytes();
        bytes[..4].copy_from_slice(&[0xff, 0xee, low, high]);
    }
    bytes[1204..].copy_from_slice(&[0x39, 0x22]);
    bytes
}

fn frame(number: u16) -> Vec<u8> {
    let udp = etherparse::PacketBuilder::ethernet2([1; 6], [255; 6])
        .ipv4([192, 168, 1, 201], [255; 4], 9)
        .udp(2368, 2368);
    let mut frame = Vec::new();
    udp.write(&mut frame, &packet(number)).unwrap();
    frame
}

fn words(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn pcap() -> Vec<u8> {
    let record = |number: u16| [words(&[7, number.into(), 1248, 1248]), frame(number)].concat();
    [
        words(&[0xa1b2_c3d4, 0x4_0002, 0, 0, 65535, 1]),
        record(0),
        record(1),
    ]
    .concat()
}

fn pcapng() -> Vec<u8> {
    let record = |number: u16| {
        [
            words(&[6, 1280, 0, 7, number.into(), 1248, 1248]),
            frame(number),
            words(&[1280]),
        ]
        .concat()
    };
    let section = words(&[0x0a0d_0d0a, 28, 0x1a2b_3c4d, 1, !0, !0, 28]);
    [section, words(&[1, 20, 1, 65535, 20]), record(0), record(1)].concat()
}

/// Each file's name and content. `metadata.yaml` and the KITTI files have neighbors among them.
pub fn all() -> Vec<(&'static str, Vec<u8>)> {
    let file = |name, storage| (name, encode(name, &cloud(), storage).unwrap());
    let pack = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let [metadata, database] = sqlite();
    let [(.., tf), (.., pose), (.., cdr)] = messages();
    let mut packets = Vec::new();
    messages::encode_packets(
        &Header::default(),
        &[(0, packet(0)), (9, packet(1))],
        &mut packets,
    );
    let pose_line = "1 0 0 0 0 1 0 0 0 0 1 0.5e1\n";
    vec![
        file("ascii.pcd", Storage::Ascii),
        file("binary.pcd", Storage::Binary),
        file("compressed.pcd", Storage::Compressed),
        file("ascii.ply", Storage::Ascii),
        file("binary.ply", Storage::Binary),
        file("plain.las", Storage::Binary),
        file("layered.laz", Storage::Binary),
        ("pointwise.laz", old_laz()),
        ("tum.txt", "0.5 1 2 3 0 0 0 1\n".repeat(2).into()),
        ("lidar.pcap", pcap()),
        ("lidar.pcapng", pcapng()),
        ("packets.cdr", packets),
        ("kitti/velodyne/1.bin", cloud().data),
        ("kitti/labels/1.label", vec![0; 160]),
        ("kitti/poses.txt", pose_line.repeat(2).into()),
        ("kitti/calib.txt", format!("Tr: {pose_line}").into()),
        ("kitti/times.txt", "0\n1.0e-1\n".into()),
        ("tf.cdr", tf),
        ("pose.cdr", pose),
        ("cloud.cdr", cdr),
        ("chunked.mcap", mcap(None, true)),
        ("unchunked.mcap", mcap(None, false)),
        ("zstd.mcap", mcap(Some(mcap::Compression::Zstd), true)),
        ("lz4.mcap", mcap(Some(mcap::Compression::Lz4), true)),
        ("packed.mcap.zstd", pack(&mcap(None, true))),
        ("packed.db3.zstd", pack(&database)),
        ("a/a_0.db3", database),
        ("a/metadata.yaml", metadata),
        ("none.bag", ros1("none")),
        ("bz2.bag", ros1("bz2")),
        ("lz4.bag", ros1("lz4")),
    ]
}
