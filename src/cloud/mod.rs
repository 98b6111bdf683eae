//! Point clouds as `sensor_msgs/PointCloud2` lays them out.

/// Nanoseconds on the clock that stamped the message.
pub type Stamp = i64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub stamp: Stamp,
    pub frame_id: String,
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: u32,
    pub datatype: Datatype,
    pub count: u32,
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
