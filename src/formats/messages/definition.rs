//! Message definitions in the `ros2msg` form that MCAP files carry.

/// The fields of each type that is written, and of the types that those contain.
const TYPES: &[(&str, &str)] = &[
    (
        "vision_msgs/Detection3DArray",
        "std_msgs/Header header, vision_msgs/Detection3D[] detections",
    ),
    (
        "vision_msgs/Detection3D",
        "std_msgs/Header header, vision_msgs/ObjectHypothesisWithPose[] results, \
         vision_msgs/BoundingBox3D bbox, string id",
    ),
    (
        "vision_msgs/ObjectHypothesisWithPose",
        "vision_msgs/ObjectHypothesis hypothesis, geometry_msgs/PoseWithCovariance pose",
    ),
    (
        "vision_msgs/ObjectHypothesis",
        "string class_id, float64 score",
    ),
    (
        "vision_msgs/BoundingBox3D",
        "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
    ),
    (
        "nav_msgs/OccupancyGrid",
        "std_msgs/Header header, nav_msgs/MapMetaData info, int8[] data",
    ),
    (
        "nav_msgs/MapMetaData",
        "builtin_interfaces/Time map_load_time, float32 resolution, uint32 width, uint32 height, \
         geometry_msgs/Pose origin",
    ),
    (
        "visualization_msgs/MarkerArray",
        "visualization_msgs/Marker[] markers",
    ),
    (
        "visualization_msgs/Marker",
        "std_msgs/Header header, string ns, int32 id, int32 type, int32 action, \
         geometry_msgs/Pose pose, geometry_msgs/Vector3 scale, std_msgs/ColorRGBA color, \
         builtin_interfaces/Duration lifetime, bool frame_locked, geometry_msgs/Point[] points, \
         std_msgs/ColorRGBA[] colors, string texture_resource, sensor_msgs/CompressedImage texture, \
         visualization_msgs/UVCoordinate[] uv_coordinates, string text, string mesh_resource, \
         visualization_msgs/MeshFile mesh_file, bool mesh_use_embedded_materials",
    ),
    ("visualization_msgs/UVCoordinate", "float32 u, float32 v"),
    (
        "visualization_msgs/MeshFile",
        "string filename, uint8[] data",
    ),
    (
        "sensor_msgs/CompressedImage",
        "std_msgs/Header header, string format, uint8[] data",
    ),
    (
        "velodyne_msgs/VelodyneScan",
        "std_msgs/Header header, velodyne_msgs/VelodynePacket[] packets",
    ),
    (
        "velodyne_msgs/VelodynePacket",
        "builtin_interfaces/Time stamp, uint8[1206] data",
    ),
    (
        "std_msgs/ColorRGBA",
        "float32 r, float32 g, float32 b, float32 a",
    ),
    ("builtin_interfaces/Duration", "int32 sec, uint32 nanosec"),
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

/// The definition of a type that is written, followed by those of its parts.
pub fn definition(type_name: &str) -> Option<String> {
    let short = type_name.replace("/msg/", "/");
    let mut needed = vec![TYPES.iter().find(|(name, _)| *name == short)?];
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
    Some(text)
}
