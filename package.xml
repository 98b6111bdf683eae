<?xml version="1.0"?>
<package format="3">
  <name>spinlabel</name>
  <version>0.1.0</version>
  <description>
    Labels every point of a lidar scan in real time on one CPU core. The code is MIT OR Apache-2.0.
    The built-in models `default` and `paper` derive from non-commercial data and are CC-BY-NC-SA-4.0.
  </description>
  <!-- The format demands an address. This one is reserved and reaches nobody. -->
  <maintainer email="spinlabel@example.invalid">The spinlabel authors</maintainer>
  <license>MIT OR Apache-2.0</license>
  <license>CC-BY-NC-SA-4.0</license>

  <!-- Rust comes from rustup: the distributions' own is too old. -->
  <buildtool_depend>ament_cmake</buildtool_depend>
  <build_depend>libclang-dev</build_depend>

  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>diagnostic_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>rcl</depend>
  <depend>rcl_action</depend>
  <depend>rcl_interfaces</depend>
  <depend>rosgraph_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>tf2_msgs</depend>
  <depend>unique_identifier_msgs</depend>
  <depend>vision_msgs</depend>
  <depend>visualization_msgs</depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosbag2_storage_default_plugins</exec_depend>
  <exec_depend>rosbag2_storage_mcap</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>velodyne_driver</exec_depend>
  <exec_depend>velodyne_pointcloud</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
