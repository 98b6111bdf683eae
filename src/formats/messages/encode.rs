//! Messages to little-endian CDR. Each function replaces what its buffer held.

use super::NANOSECONDS;
use super::reader::CDR_PREAMBLE;
use crate::formats::cloud::Cloud;
use crate::formats::velodyne::PACKET_BYTES;
use crate::robot::pose::{Matrix, Pose, Transform, from_matrix};
use crate::robot::stamp::{Header, Stamp};

/// Writes a `sensor_msgs/msg/PointCloud2`.
pub fn encode_cloud(cloud: &Cloud, buffer: &mut Vec<u8>) {
    encode_outline(cloud, cloud.data.len(), buffer);
    // One more byte after the points must not double the buffer.
    buffer.reserve(cloud.data.len() + 1);
    buffer.extend_from_slice(&cloud.data);
    buffer.push(cloud.is_dense.into());
}

/// As [`encode_cloud`], for points that go straight into the message. `write` puts them into the
/// buffer from an offset on, and returns their description, which has the fields of `outline`.
pub fn encode_cloud_in_place(
    outline: &Cloud,
    write: impl FnOnce(&mut Vec<u8>, usize) -> Cloud,
    buffer: &mut Vec<u8>,
) {
    // The outline's length is known before the number of points is.
    let mut head = Vec::new();
    encode_outline(outline, 0, &mut head);
    let outline = write(buffer, head.len());
    encode_outline(&outline, buffer.len() - head.len(), &mut head);
    buffer[..head.len()].copy_from_slice(&head);
    buffer.push(outline.is_dense.into());
}

/// All that comes before a cloud's points, which take this many bytes.
fn encode_outline(cloud: &Cloud, bytes: usize, buffer: &mut Vec<u8>) {
    let mut writer = Writer::new(buffer);
    writer.header(&cloud.header);
    writer.u32s(&[cloud.height, cloud.width, cloud.fields.len() as u32]);
    for field in &cloud.fields {
        writer.string(&field.name);
        writer.u32s(&[field.offset]);
        writer.bytes(&[field.datatype as u8]);
        writer.u32s(&[field.count]);
    }
    writer.bytes(&[cloud.is_bigendian.into()]);
    writer.u32s(&[cloud.point_step, cloud.row_step, bytes as u32]);
}

/// Writes a `nav_msgs/msg/Odometry` whose twist and covariances are zero.
pub fn encode_odometry(pose: &Pose, buffer: &mut Vec<u8>) {
    let mut writer = Writer::new(buffer);
    writer.header(&pose.header);
    writer.string(pose.child_frame.as_deref().unwrap_or_default());
    writer.f64s(&pose.position.unwrap_or_default());
    writer.f64s(&pose.orientation);
    writer.f64s(&[0.0; 36 + 6 + 36]);
}

/// Writes a `velodyne_msgs/msg/VelodyneScan`.
pub fn encode_packets(
    header: &Header,
    packets: &[(Stamp, [u8; PACKET_BYTES])],
    buffer: &mut Vec<u8>,
) {
    let mut writer = Writer::new(buffer);
    writer.header(header);
    writer.u32s(&[packets.len() as u32]);
    for (stamp, bytes) in packets {
        writer.time(*stamp);
        writer.bytes(bytes);
    }
}

/// Writes a `tf2_msgs/msg/TFMessage`.
pub fn encode_transforms(transforms: &[Transform], buffer: &mut Vec<u8>) {
    let mut writer = Writer::new(buffer);
    writer.u32s(&[transforms.len() as u32]);
    for transform in transforms {
        writer.header(&transform.header);
        writer.string(&transform.child_frame);
        writer.f64s(&transform.translation);
        writer.f64s(&transform.rotation);
    }
}

pub(super) struct Writer<'a>(&'a mut Vec<u8>);

impl<'a> Writer<'a> {
    pub fn new(buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        buffer.extend(CDR_PREAMBLE);
        Self(buffer)
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn numbers<const SIZE: usize>(&mut self, numbers: impl Iterator<Item = [u8; SIZE]>) {
        let aligned = (self.0.len() - CDR_PREAMBLE.len()).next_multiple_of(SIZE);
        self.0.resize(CDR_PREAMBLE.len() + aligned, 0);
        self.0.extend(numbers.flatten());
    }

    pub fn u32s(&mut self, values: &[u32]) {
        self.numbers(values.iter().map(|value| value.to_le_bytes()));
    }

    pub fn f64s(&mut self, values: &[f64]) {
        self.numbers(values.iter().map(|value| value.to_le_bytes()));
    }

    pub fn string(&mut self, text: &str) {
        self.u32s(&[text.len() as u32 + 1]);
        self.bytes(text.as_bytes());
        self.bytes(&[0]);
    }

    pub fn f32s(&mut self, values: &[f32]) {
        self.numbers(values.iter().map(|value| value.to_le_bytes()));
    }

    /// A time or a duration.
    pub fn time(&mut self, time: Stamp) {
        self.u32s(&[
            time.div_euclid(NANOSECONDS) as u32,
            time.rem_euclid(NANOSECONDS) as u32,
        ]);
    }

    pub fn pose(&mut self, &[x, y, z, _]: &Matrix) {
        let pose = from_matrix([x, y, z]).unwrap_or_default();
        self.f64s(pose.translation.vector.as_slice());
        self.f64s(pose.rotation.coords.as_slice());
    }

    pub fn header(&mut self, header: &Header) {
        self.time(header.stamp);
        self.string(&header.frame_id);
    }
}
