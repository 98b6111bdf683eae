"""Objects and the grid, as ROS's own message types read them."""

import subprocess

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message
from robot import CLI, LATCHED
from rosbags.rosbag2 import Reader
from samples import rows_of
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray


def street(folder):
    """A cloud of the demo's drive, with cars in it."""
    subprocess.run([CLI, "demo", "-o", folder], check=True, capture_output=True)
    with Reader(folder / "drive") as reader:
        data = next(it for topic, _, it in reader.messages() if topic.topic == "/velodyne_points")
    return deserialize_message(bytes(data), PointCloud2)


def test_objects_tracks_markers_and_the_grid_agree(robot, tmp_path):
    robot.start(pose_topic="", grid_size=30.0, instances=True)
    markers = robot.listen("spinlabel/markers", MarkerArray)
    outputs = [
        robot.listen("spinlabel/objects", Detection3DArray),
        robot.listen("spinlabel/tracks"),
        robot.listen("spinlabel/labeled"),
        robot.listen("spinlabel/grid", OccupancyGrid, LATCHED),
    ]
    sent, lidar = street(tmp_path), robot.publisher("velodyne_points")
    robot.wait(lambda: markers, lambda: lidar.publish(sent))
    objects, tracks, labeled, grid = robot.exchange(lidar, sent, *outputs)
    assert objects.header == tracks.header == grid.header == sent.header

    tracks, points = rows_of(tracks), rows_of(labeled)
    assert set(tracks["id"]) == set(points["instance"]) - {0} and len(tracks) > 0
    for track, it in zip(tracks, objects.detections, strict=True):
        center, size = it.bbox.center.position, it.bbox.size
        assert it.id == str(track["id"]) and 0 < it.results[0].hypothesis.score <= 1
        assert it.results[0].hypothesis.class_id in ("vehicle", "person", "bicycle")
        said = [center.x, center.y, center.z, size.x, size.y, size.z]
        fields = ["x", "y", "z", "length", "width", "height"]
        np.testing.assert_allclose(said, track[fields].tolist(), atol=1e-4)
        own = points[points["instance"] == track["id"]]
        assert np.hypot(own["x"].mean() - center.x, own["y"].mean() - center.y) < size.x

    clear, *shown = markers[-1].markers
    assert clear.action == Marker.DELETEALL
    assert [it.text for it in shown if it.ns == "ids"] == [it.id for it in objects.detections]
    assert {len(it.points) for it in shown if it.ns == "boxes"} == {24}
    assert (grid.info.width, grid.info.height) == (300, 300)
    assert set(grid.data) == {-1, 0, 100}
