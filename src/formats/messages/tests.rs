use super::*;
use crate::formats::cloud::{Datatype, Field};
use crate::robot::stamp::Header;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

// One cloud as the Python package `rosbags` serializes it.
const CDR: &str = "000100000300000004000000030000006f730000010000000200000001000000020000007800\
    00000100000004000000010000000000000003000000060000000600000001020304050601";
const CDR_BIG_ENDIAN: &str = "000000000000000300000004000000036f7300000000000100000002000000010000\
    0002780000000000000104000000000000010000000000000003000000060000000601020304050601";
const ROS1: &str = "090000000300000004000000020000006f73010000000200000001000000010000007801\
    00000004010000000003000000060000000600000001020304050601";

fn unhex(text: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&text[at..at + 2], 16).unwrap();
    (0..text.len()).step_by(2).map(byte).collect()
}

fn header() -> Header {
    Header {
        stamp: 3_000_000_004,
        frame_id: "os".into(),
    }
}

fn cloud() -> Cloud {
    Cloud {
        header: header(),
        height: 1,
        width: 2,
        fields: vec![Field {
            name: "x".into(),
            offset: 1,
            datatype: Datatype::U16,
            count: 1,
        }],
        is_bigendian: false,
        point_step: 3,
        row_step: 6,
        data: vec![1, 2, 3, 4, 5, 6],
        is_dense: true,
    }
}

fn odometry() -> Pose {
    Pose {
        header: Header {
            stamp: -1_500_000_000,
            frame_id: "odom".into(),
        },
        child_frame: Some("base_link".into()),
        position: Some([707_661.001, 5_670_746.002, 1077.0]),
        orientation: [0.1, 0.2, 0.3, 0.9],
        orientation_valid: true,
        acceleration: None,
    }
}

fn transforms() -> Vec<Transform> {
    let transform = |child: &str| Transform {
        header: header(),
        child_frame: child.into(),
        translation: [1.0, 2.0, 3.0],
        rotation: [0.1, 0.2, 0.3, 0.9],
    };
    vec![transform("a"), transform("velodyne")]
}

fn encoded<T: ?Sized>(encode: fn(&T, &mut Vec<u8>), value: &T) -> Vec<u8> {
    let mut buffer = b"stale".to_vec();
    encode(value, &mut buffer);
    buffer
}

/// A ROS 1 message of a header and then only `float64`s.
fn ros1_pose(kind: Kind, numbers: &[f64]) -> Pose {
    let mut bytes = unhex(ROS1)[..18].to_vec();
    bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    match decode(kind, Encoding::Ros1, &bytes).unwrap() {
        Message::Pose(pose) => pose,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_cloud_reads_the_same_from_every_encoding() {
    let encodings = [
        (Encoding::Cdr, CDR),
        (Encoding::Cdr, CDR_BIG_ENDIAN),
        (Encoding::Ros1, ROS1),
    ];
    for (encoding, hex) in encodings {
        let borrowed = decode_into(Kind::PointCloud2, encoding, &unhex(hex), None, vec![9; 99]);
        let owned = CloudInPlace::decode(encoding, unhex(hex)).unwrap();
        let (outline, points) = crate::formats::cloud::Described::parts(&owned);
        assert_eq!(borrowed.unwrap(), Message::Cloud(cloud()));
        assert_eq!(
            Cloud {
                data: points.into(),
                ..outline.clone()
            },
            cloud()
        );
    }
}

#[test]
fn a_cloud_is_written_as_another_implementation_writes_it() {
    assert_eq!(encoded(encode_cloud, &cloud()), unhex(CDR));
}

#[test]
fn odometry_and_transforms_survive_a_round_trip() {
    let bytes = encoded(encode_odometry, &odometry());
    let read = decode(Kind::Odometry, Encoding::Cdr, &bytes);
    assert_eq!(read.unwrap(), Message::Pose(odometry()));

    let bytes = encoded(encode_transforms, &transforms()[..]);
    let read = decode(Kind::TfMessage, Encoding::Cdr, &bytes);
    assert_eq!(read.unwrap(), Message::Transforms(transforms()));
}

#[test]
fn each_pose_type_gives_what_it_has() {
    let mut numbers: Vec<f64> = (0..43).map(f64::from).collect();
    for kind in [Kind::PoseStamped, Kind::PoseWithCovarianceStamped] {
        let pose = ros1_pose(kind, &numbers);
        assert_eq!(pose.position, Some([0.0, 1.0, 2.0]));
        assert_eq!(pose.orientation, [3.0, 4.0, 5.0, 6.0]);
    }
    let attitude = ros1_pose(Kind::QuaternionStamped, &numbers);
    assert_eq!(attitude.position, None);
    assert_eq!(attitude.orientation, [0.0, 1.0, 2.0, 3.0]);

    let imu = ros1_pose(Kind::Imu, &numbers);
    assert!(imu.orientation_valid);
    assert_eq!(imu.acceleration, Some([25.0, 26.0, 27.0]));
    (numbers[4], numbers[28]) = (-1.0, -1.0);
    let unmeasured = ros1_pose(Kind::Imu, &numbers);
    assert!(!unmeasured.orientation_valid);
    assert_eq!(unmeasured.acceleration, None);
}

#[test]
fn type_names_are_read_in_both_spellings() {
    for kind in Kind::ALL {
        assert_eq!(Kind::of(kind.type_name()), Some(kind));
        assert_eq!(Kind::of(&kind.type_name().replace("/msg", "")), Some(kind));
    }
    assert_eq!(Kind::of("tf/tfMessage"), Some(Kind::TfMessage));
    assert_eq!(Kind::of("my_msgs/msg/Imu"), None);
    assert_eq!(Kind::of("Imu"), None);
}

#[test]
fn a_definition_holds_each_of_its_parts_once() {
    for (kind, parts) in [
        (Kind::PointCloud2, 3),
        (Kind::Odometry, 9),
        (Kind::TfMessage, 6),
    ] {
        assert_eq!(
            definition(kind.type_name())
                .unwrap()
                .matches("\nMSG: ")
                .count(),
            parts
        );
    }
}

#[test]
fn a_cut_or_inflated_cloud_is_refused_with_the_cause() {
    let refusal = |bytes: &[u8]| {
        let error = decode(Kind::PointCloud2, Encoding::Cdr, bytes).unwrap_err();
        format!("{error:#}")
    };
    let mut bytes = unhex(CDR);
    for size in 4..bytes.len() {
        assert!(refusal(&bytes[..size]).contains("cut short"));
    }
    bytes[28..32].fill(255);
    assert!(refusal(&bytes).contains("4294967295 fields"));
}

#[test]
fn damaged_bytes_decode_or_fail_without_a_panic() {
    let originals = [
        unhex(CDR),
        unhex(CDR_BIG_ENDIAN),
        unhex(ROS1),
        encoded(encode_odometry, &odometry()),
        encoded(encode_transforms, &transforms()[..]),
    ];
    let mut random = Pcg64::seed_from_u64(1);
    let mut clouds = 0;
    for mut bytes in originals.into_iter().cycle().take(2000) {
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..bytes.len());
            bytes[at] = random.random();
        }
        for kind in Kind::ALL {
            for encoding in [Encoding::Cdr, Encoding::Ros1] {
                if let Ok(Message::Cloud(cloud)) = decode(kind, encoding, &bytes) {
                    // A Livox point of 19 bytes takes 22 in its cloud.
                    assert!(
                        cloud.data.len()
                            < bytes.len() + usize::from(kind == Kind::LivoxScan) * bytes.len() / 6
                    );
                    clouds += 1;
                }
            }
        }
    }
    assert!(clouds > 100);
}

#[test]
fn any_pose_can_say_by_its_covariance_that_it_has_no_orientation() {
    let is_valid = |entries: &[(usize, f64)]| {
        let mut numbers = [0.0; 7 + 36];
        numbers[6] = 1.0;
        entries
            .iter()
            .for_each(|&(index, value)| numbers[7 + index] = value);
        // A header without a frame, then the pose and its covariance.
        let bytes = [&[0; 16], numbers.map(f64::to_le_bytes).as_flattened()].concat();
        match decode(Kind::PoseWithCovarianceStamped, Encoding::Ros1, &bytes).unwrap() {
            Message::Pose(pose) => pose.orientation_valid,
            _ => unreachable!(),
        }
    };
    assert!(is_valid(&[]) && is_valid(&[(0, -1.0), (21, 0.01)]));
    assert!(!is_valid(&[(0, -1.0)]) && !is_valid(&[(21, -1.0)]));
}
