"""Velodyne packets, held to the independent decoder `velodyne-decoder`, and Livox's messages."""

import os
import struct
from pathlib import Path

import dpkt
import numpy as np
import pytest
import velodyne_decoder as peer
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

FILES = Path(os.environ.get("SPINLABEL_DATA", "../shared/data"), "files")
# Product byte, banks of lasers, and microseconds from one azimuth to the next.
MODELS = {
    "VLP16": (0x22, 1, 110.592),
    "PuckHiRes": (0x24, 1, 110.592),
    "HDL32E": (0x21, 1, 46.08),
    "VLP32C": (0x28, 1, 55.296),
    "HDL64E_S2": (0x07, 2, 48.0),
    "HDL64E_S3": (0x22, 2, 57.6),
    "VLS128": (0xA1, 4, 160 / 3),
}
BLOCK = np.dtype([("flag", "<u2"), ("azimuth", "<u2"), ("returns", "<u2, u1", 32)])
# The lidar's clock passes the hour within the first turn.
START = 1_700_002_800 - 0.004


def packets(model="VLP16", count=60, is_dual=False):
    """Each with its time, at 600 rpm."""
    product, banks, period = MODELS[model]
    rng, made, block = np.random.default_rng(0), [], np.arange(12)
    firings = 12 // (banks << is_dual)
    for number in range(count):
        blocks, first = np.zeros(12, BLOCK), number * firings
        is_paired = is_dual and banks != 2
        blocks["flag"] = 0xEEFF - 0x1100 * ((block >> is_paired) % banks)
        firing = first + block // (banks << is_dual)
        blocks["azimuth"] = np.round(35_000 + 0.36 * period * firing) % 36_000
        steps = rng.integers(500, 12_000, (12, 32)) * (rng.random((12, 32)) < 0.9)
        # Many second returns are the first again.
        steps[:, :12] = steps[0, :12]
        blocks["returns"]["f0"], blocks["returns"]["f1"] = steps, 40
        time = START + first * period * 1e-6
        tail = struct.pack("<IBB", round(time % 3600 * 1e6), 0x39 if is_dual else 0x37, product)
        made.append((time, blocks.tobytes() + tail))
    return made


def frame(payload, sender=201, port=2368):
    udp = dpkt.udp.UDP(sport=port, dport=port, ulen=8 + len(payload), data=payload)
    ip = dpkt.ip.IP(src=bytes([192, 168, 1, sender]), dst=b"\xff" * 4, p=17, data=udp)
    return bytes(dpkt.ethernet.Ethernet(data=ip))


def capture(path, frames):
    with path.open("wb") as file:
        writer = (dpkt.pcapng if path.suffix == ".pcapng" else dpkt.pcap).Writer(file, 65535)
        for time, data in frames:
            writer.writepkt(data, time)
    return path


def framed(sent, **where):
    return [(time, frame(data, **where)) for time, data in sent]


def decoded(spinlabel, folder, recording, *options):
    """The stamp and the points of each."""
    output = folder / f"out{len(os.listdir(folder))}"
    spinlabel.label(recording, output, "--labeled-only", *options)
    found = []
    with AnyReader([output]) as reader:
        for topic, _, data in reader.messages():
            cloud = reader.deserialize(data, topic.msgtype)
            layout = {
                "names": [it.name for it in cloud.fields],
                "formats": [
                    {2: "u1", 4: "u2", 6: "u4", 7: "f4"}[it.datatype] for it in cloud.fields
                ],
                "offsets": [it.offset for it in cloud.fields],
                "itemsize": cloud.point_step,
            }
            stamp = cloud.header.stamp.sec + 1e-9 * cloud.header.stamp.nanosec
            found.append((stamp, np.frombuffer(cloud.data, layout)))
    return found


@pytest.fixture
def decode(spinlabel, tmp_path):
    return lambda *arguments: decoded(spinlabel, tmp_path, *arguments)


def joined(found):
    return np.concatenate([points for _, points in found])


def assert_as_peer(ours, sent, config):
    config.min_range, config.max_range = 0, 1000
    sent = peer.PacketVector([peer.VelodynePacket(*it) for it in sent])
    _, theirs = peer.ScanDecoder(config).decode(sent, as_pcl_structs=True)
    assert len(ours) == len(theirs) > 0
    apart = np.linalg.norm([ours[axis] - theirs[axis] for axis in "xyz"], axis=0)
    np.testing.assert_array_equal(ours["ring"], theirs["ring"])
    return apart, theirs


def calibration(path):
    rng = np.random.default_rng(1)
    ranges = {
        "vert_correction": (-0.43, 0.04),
        "rot_correction": (-0.15, 0.15),
        "vert_offset_correction": (0.12, 0.22),
        "horiz_offset_correction": (-0.03, 0.03),
        **{f"dist_correction{it}": (1.3, 1.5) for it in ("", "_x", "_y")},
    }
    lasers = [
        {"laser_id": number, **{key: float(rng.uniform(*it)) for key, it in ranges.items()}}
        for number in range(64)
    ]
    path.write_text(yaml.dump({"distance_resolution": 0.002, "num_lasers": 64, "lasers": lasers}))
    return path


@pytest.mark.parametrize("is_dual", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_each_model_decodes_as_the_peer_has_it(decode, tmp_path, model, is_dual):
    sent, config = packets(model, is_dual=is_dual), peer.Config(model=getattr(peer.Model, model))
    options = ["--calibration", calibration(tmp_path / "c.yaml")] if "64E" in model else []
    if options:
        config.calibration = peer.Calibration.read(str(options[1]))
    [(stamp, ours)] = decode(capture(tmp_path / "in.pcap", framed(sent)), *options)
    apart, theirs = assert_as_peer(ours, sent, config)
    # The peer takes a VLS-128 to stand still in its first packet, and to be of the later kind.
    known = slice(800 * (model == "VLS128"), None)
    assert apart[known].max() < 0.01
    assert stamp == pytest.approx(sent[-1][0], abs=2e-6) and ours["time"].max() < 0.0014
    assert np.ptp((ours["time"] - theirs["time"])[known]) < 2e-5
    assert options or (ours["intensity"] == 40).all()


@pytest.mark.skipif(not FILES.exists(), reason="there is no real data")
@pytest.mark.parametrize(
    "name", ["nebula-vlp16-packets-db3", "nebula-vlp32-packets-db3", "mrpt-vlp16-pcap"]
)
def test_real_recordings_decode_as_the_peer_has_them(decode, name):
    path = next((FILES / name).glob("*.pcap"), FILES / name)
    if path.is_file():
        with path.open("rb") as file:
            sent = [(time, data[42:]) for time, data in dpkt.pcap.Reader(file) if len(data) == 1248]
    else:
        with rosbag2.Reader(path) as reader:
            messages = [
                types().deserialize_cdr(data, it.msgtype) for it, _, data in reader.messages()
            ]
        sent = [(it.stamp.sec, it.data.tobytes()) for scan in messages for it in scan.packets]
    sent = [(time, part) for time, data in sent for part in without_jump(data)]
    assert assert_as_peer(joined(decode(path)), sent, peer.Config())[0].max() < 0.01


def without_jump(data):
    """A packet that spans the gap in a narrowed view, as two that do not.

    The peer takes that gap for the lidar's speed, and smears the packet's points by meters.
    """
    blocks = np.frombuffer(data[:1200], BLOCK)
    steps = np.diff(blocks["azimuth"].astype(int)) % 36_000
    if steps.max() < 1000:
        return [data]
    edge, parts = steps.argmax(), [blocks.copy(), blocks.copy()]
    for part, anchor, others in zip(
        parts, (edge, edge + 1), (range(edge + 1, 12), range(edge + 1)), strict=True
    ):
        for block in others:
            part["returns"][block] = 0
            part["azimuth"][block] = round(
                int(blocks["azimuth"][anchor]) + np.median(steps) * (block - anchor)
            )
    return [part.tobytes() + data[1200:] for part in parts]


def types(store=Stores.ROS2_HUMBLE):
    known = get_typestore(store)
    for name, fields in {
        "velodyne_msgs/msg/VelodynePacket": "builtin_interfaces/Time stamp;uint8[1206] data",
        "velodyne_msgs/msg/VelodyneScan": "std_msgs/Header header;VelodynePacket[] packets",
        "livox_ros_driver/msg/CustomPoint": "uint32 offset_time;float32 x;float32 y;float32 z;"
        "uint8 reflectivity;uint8 tag;uint8 line",
        "livox_ros_driver/msg/CustomMsg": "std_msgs/Header header;uint64 timebase;"
        "uint32 point_num;uint8 lidar_id;uint8[3] rsvd;CustomPoint[] points",
    }.items():
        known.register(get_types_from_msg(fields.replace(";", "\n"), name))
    return known


def bag(folder, version, kind, fields):
    """Of one message. `fields` gets a function that makes its parts."""
    known = types(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_HUMBLE)

    def make(name, *values):
        return known.types[name.replace("/", "/msg/")](*values)

    stamp = make("builtin_interfaces/Time", 100, 0)
    header = make("std_msgs/Header", *[7] * (version == 1), stamp, "lidar")
    message, path = (
        make(kind, header, *fields(make, stamp)),
        folder / ("in.bag" if version == 1 else "in"),
    )
    serialize = known.serialize_ros1 if version == 1 else known.serialize_cdr
    with rosbag1.Writer(path) if version == 1 else rosbag2.Writer(path, version=8) as writer:
        topic = writer.add_connection("/raw", message.__msgtype__, typestore=known)
        writer.write(topic, 10**11, serialize(message, message.__msgtype__))
    return path


@pytest.mark.parametrize("version", [1, 2])
def test_a_bag_of_packets_gives_the_points_of_their_capture(decode, tmp_path, version):
    def fields(make, stamp):
        arrays = [np.frombuffer(data, np.uint8) for _, data in packets()]
        return [[make("velodyne_msgs/VelodynePacket", stamp, it) for it in arrays]]

    [(stamp, ours)] = decode(bag(tmp_path, version, "velodyne_msgs/VelodyneScan", fields))
    expected = joined(decode(capture(tmp_path / "in.pcapng", framed(packets()))))
    assert (
        stamp == 100
        and (ours[["x", "y", "z", "label"]] == expected[["x", "y", "z", "label"]]).all()
    )


@pytest.mark.parametrize("version", [1, 2])
def test_livox_points_keep_their_fields(decode, tmp_path, version):
    def fields(make, _):
        points = [
            make("livox_ros_driver/CustomPoint", 10**6 * i, 2.5, i, -1, 9, 16, i) for i in range(3)
        ]
        return 10**11, 3, 0, np.zeros(3, np.uint8), points

    [(_, ours)] = decode(bag(tmp_path, version, "livox_ros_driver/CustomMsg", fields))
    said = ours[["x", "y", "z", "intensity", "tag", "line", "time"]].tolist()
    np.testing.assert_allclose(said, [[2.5, i, -1, 9, 16, i, 1e-3 * i] for i in range(3)], 1e-6)


def test_a_capture_is_cut_into_turns_and_only_lost_packets_are_missing(decode, tmp_path):
    sent = packets(count=190)
    whole = decode(capture(tmp_path / "whole.pcap", framed(sent)))
    assert [round(float(np.ptp(points["time"])), 2) for _, points in whole] == [0.1, 0.1, 0.05]

    time = sent[9][0]
    damaged = (sent[30][0], sent[30][1][:500] + bytes(4) + sent[30][1][504:])
    kept = framed([*sent[:10], sent[9], *sent[10:30], damaged, *sent[31:70], *sent[80:]])
    kept[5:5] = [(time, frame(bytes(512), port=8308)), (time, frame(bytes(1206), 7)), (time, b"?")]
    noisy = capture(tmp_path / "noisy.pcapng", kept)
    noisy.write_bytes(noisy.read_bytes()[:-700])
    expected = capture(tmp_path / "less.pcap", framed([*sent[:30], *sent[31:70], *sent[80:-1]]))
    ours, expected = decode(noisy), decode(expected)
    assert len(ours) == 3 and (joined(ours)["x"] == joined(expected)["x"]).all()


def test_two_lidars_and_a_missing_calibration_are_named(spinlabel, decode, tmp_path):
    both = sorted(framed(packets()) + framed(packets("HDL64E_S3"), sender=43))
    path, big = capture(tmp_path / "in.pcap", both), "/velodyne_192_168_1_43_2368"
    refusal = spinlabel.refusal(path, tmp_path / "no")
    assert big in refusal and "/velodyne_192_168_1_201_2368" in refusal
    assert "--calibration" in spinlabel.refusal(path, tmp_path / "no", "--cloud-topic", big)
    options = ["--cloud-topic", "velodyne_192_168_1_201_2368"]
    assert joined(decode(path, *options))["ring"].max() == 15
    options += ["--calibration", calibration(tmp_path / "c.yaml")]
    assert (
        "would replace the input"
        in spinlabel.run(
            "map", path, "-o", tmp_path / "m.pcd", "--trajectory", options[-1], *options
        ).stderr
    )
    assert "has 64 lasers, and the lidar 16" in spinlabel.refusal(path, tmp_path / "no", *options)
