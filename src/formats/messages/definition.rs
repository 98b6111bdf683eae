//! Message definitions in the `ros2msg` form that MCAP files carry.

use super::Kind;

/// The fields of each type that is written, and of the types that those contain.
const TYPES: [(&str, &str); 15] = [
    (
        "sensor_msgs/PointCloud2",
        "std_msgs/Header header, uint32 height, uint32 width, sensor_msgs/PointField[] fields, \
         bool is_bigendian, uint32 point_step, uint32 row_step, uint8[] data, bool is_dense",
    ),
    (
        "sensor_msgs/PointField",
        "uint8 INT8=1, uint8 UINT8=2, uint8 INT16=3, uint8 UINT16=4, uint8 INT32=5, \
         uint8 UINT32=6, uint8 FLOAT32=7, uint8 FLOAT64=8, \
         string name, uint32 offset, uint8 datatype, uint32 count",
    ),
    (
        "nav_msgs/Odometry",
        "std_msgs/Header header, string child_frame_id, \
         geometry_msgs/PoseWithCovariance pose, geometry_msgs/TwistWithCovariance twist",
    ),
    (
        "tf2_msgs/TFMessage",
        "geometry_msgs/TransformStamped[] transforms",
    ),
    (
        "geometry_msgs/TransformStamped",
        "std_msgs/Header header, string child_frame_id, geometry_msgs/Transform transform",
    ),
    (
        "geometry_msgs/Transform",
        "geometry_msgs/Vector3 translation, geometry_msgs/Quaternion rotation",
    ),
    (
        "geometry_msgs/PoseWithCovariance",
        "geometry_msgs/Pose pose, float64[36] covariance",
    ),
    (
        "geometry_msgs/Pose",
        "geometry_msgs/Point position, geometry_msgs/Quaternion orientation",
    ),
    (
        "geometry_msgs/TwistWithCovariance",
        "geometry_msgs/Twist twist, float64[36] covariance",
    ),
    (
        "geometry_msgs/Twist",
        "geometry_msgs/Vector3 linear, geometry_msgs/Vector3 angular",
    ),
    ("geometry_msgs/Point", "float64 x, float64 y, float64 z"),
    ("geometry_msgs/Vector3", "float64 x, float64 y, float64 z"),
    (
        "geometry_msgs/Quaternion",
        "float64 x 0, float64 y 0, float64 z 0, float64 w 1",
    ),
    (
        "std_msgs/Header",
        "builtin_interfaces/Time stamp, string frame_id",
    ),
    ("builtin_interfaces/Time", "int32 sec, uint32 nanosec"),
];

/// The definition of a cloud, odometry or tf message, followed by those of its parts.
/// It is empty for the kinds that are never encoded.
pub fn definition(kind: Kind) -> String {
    let root = TYPES.iter().find(|(name, _)| Kind::of(name) == Some(kind));
    let mut needed = Vec::from_iter(root);
    let mut text = String::new();
    let mut written = 0;
    while let Some(&(name, fields)) = needed.get(written) {
        if written > 0 {
            text += &format!("{}\nMSG: {name}\n", "=".repeat(80));
        }
        for field in fields.split(", ") {
            text += &format!("{field}\n");
            let field_type = field.split([' ', '[']).next();
            let part = TYPES.iter().find(|(name, _)| Some(*name) == field_type);
            needed.extend(part.filter(|part| !needed.contains(part)));
        }
        written += 1;
    }
    text
}
