//! Point clouds as `sensor_msgs/PointCloud2` lays them out.

mod decode;
mod encode;
mod layout;
mod narrow;
mod times;
mod tracks;

use crate::method::scan::Scan;
use crate::robot::stamp::Header;
pub use decode::Described;
pub use encode::{INSTANCE, Palette};
pub use layout::{Layout, MAX_BYTES, read_value};

/// The type of a field, numbered as `sensor_msgs/PointField` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datatype {
    I8 = 1,
    U8 = 2,
    I16 = 3,
    U16 = 4,
    I32 = 5,
    U32 = 6,
    F32 = 7,
    F64 = 8,
    I64 = 9,
    U64 = 10,
}

impl Datatype {
    /// Bytes per value.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

/// One quantity of a point, and where its bytes lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: u32,
    pub datatype: Datatype,
    pub count: u32,
}

impl Field {
    /// The field's bytes within a point. Some writers leave `count` at 0 and mean 1.
    pub fn bytes(&self) -> std::ops::Range<usize> {
        let start = self.offset as usize;
        start..start + self.datatype.size() * self.count.max(1) as usize
    }
}

/// A cloud as its source sent it; nothing is checked until it is decoded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cloud {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    pub fields: Vec<Field>,
    pub is_bigendian: bool,
    pub point_step: u32,
    pub row_step: u32,
    pub data: Vec<u8>,
    pub is_dense: bool,
}

impl Cloud {
    /// One little-endian row of points that hold `fields` in order, with no padding.
    pub fn packed(fields: &[(&str, Datatype)], data: Vec<u8>) -> Self {
        let mut point_step = 0;
        let place = |&(name, datatype): &(&str, Datatype)| {
            let offset = point_step;
            point_step += datatype.size() as u32;
            Field {
                name: name.into(),
                offset,
                datatype,
                count: 1,
            }
        };
        let fields = fields.iter().map(place).collect();
        let width = data.len().checked_div(point_step as usize).unwrap_or(0) as u32;
        Self {
            height: 1,
            width,
            fields,
            point_step,
            row_step: width.saturating_mul(point_step),
            data,
            ..Self::default()
        }
    }

    /// The scan's x, y and z, and its intensity if it has one.
    pub fn from_scan(scan: &Scan) -> Self {
        let fields = ["x", "y", "z", "intensity"].map(|name| (name, Datatype::F32));
        let fields = &fields[..if scan.intensity.is_empty() { 3 } else { 4 }];
        let mut data = Vec::with_capacity(scan.len() * fields.len() * 4);
        for (index, point) in scan.points().enumerate() {
            for value in point.iter().chain(scan.intensity.get(index)) {
                data.extend(value.to_le_bytes());
            }
        }
        Self::packed(fields, data)
    }

    /// The number of points, misses included.
    pub fn len(&self) -> usize {
        self.width as usize * self.height as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The field of that name, in any letter case.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let mut fields = self.fields.iter();
        let exact = fields.clone().find(|field| field.name == name);
        exact.or_else(|| fields.find(|field| field.name.eq_ignore_ascii_case(name)))
    }
}
