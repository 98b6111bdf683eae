import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spinlabel
from programs import run
from recordings import street
from spinlabel._arrays import as_rows

pytestmark = pytest.mark.filterwarnings("error")

RECORDS = street(3)
POINTS = np.stack([RECORDS[name] for name in ["x", "y", "z", "intensity"]], axis=1)
IS_MISS = np.isnan(POINTS[:, 0])
IS_ROAD = (POINTS[:, 2] < -1.6) & (np.abs(POINTS[:, 1]) < 7)


def label(points, pose=None, **settings):
    return spinlabel.Labeler(**settings).label(points, pose)


def rolled(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[1, 0, 0, 5], [0, cos, -sin, 6], [0, sin, cos, 1.7], [0, 0, 0, 1]])


def test_a_street_gets_its_classes():
    labeler = spinlabel.Labeler()
    labels, confidences, up_source = labeler.label(POINTS)
    assert (labels.dtype, confidences.dtype, up_source) == (np.uint8, np.float32, "scan")
    assert labeler.names[:3] == ("unlabeled", "ground", "vehicle")
    assert labeler.colors[labels].shape == (len(POINTS), 3)
    assert labeler.colors[0].tolist() == [128, 128, 128]
    assert np.mean(labels[IS_ROAD] == 1) > 0.95
    assert np.mean(labels[POINTS[:, 2] > -1] == 1) < 0.01
    assert IS_MISS.any() and not labels[IS_MISS].any() and not confidences[IS_MISS].any()
    assert ((confidences[~IS_MISS] > 0) & (confidences[~IS_MISS] <= 1)).all()


def test_labels_are_those_of_the_command_line(tmp_path):
    POINTS.tofile(tmp_path / "scan.bin")
    assert run("spinlabel", "label", tmp_path / "scan.bin", "-o", tmp_path / "out.label")[0] == 0
    ids = np.array([0, 40, 10, 50, 70, 51, 80, 30])
    assert (np.fromfile(tmp_path / "out.label", "<u4") == ids[label(POINTS).labels]).all()


def read_only(points):
    return np.frombuffer(points.tobytes(), points.dtype).reshape(points.shape)


LAYOUTS = {
    "first columns": lambda p: p[:, :3],
    "last columns": lambda p: np.hstack([p, p[:, :3]])[:, 4:],
    "middle columns": lambda p: np.hstack([p, p, p])[:, 4:7],
    "wide": lambda p: np.tile(p, 20),
    "column-major": np.asfortranarray,
    "every other row": lambda p: np.repeat(p, 2, axis=0)[::2],
    "every other column": lambda p: np.repeat(p, 2, axis=1)[:, ::2],
    "backward rows": lambda p: p[::-1].copy()[::-1],
    "backward columns": lambda p: p[:, ::-1].copy()[:, ::-1],
    "unaligned": lambda p: np.ndarray(p.shape, p.dtype, np.frombuffer(b"." + p.tobytes(), "u1"), 1),
    "read-only": lambda p: read_only(p)[:, :3],
    "list": lambda p: p.tolist(),
}


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
def test_the_layout_makes_no_difference(dtype):
    expected = label(POINTS)
    for name, arrange in LAYOUTS.items():
        result = label(arrange(POINTS.astype(dtype)))
        assert (result.labels == expected.labels).all(), name
        assert (result.confidences == expected.confidences).all(), name


def test_rows_are_not_copied():
    of_records = np.ndarray((len(RECORDS), 3), "<f4", RECORDS, strides=(RECORDS.itemsize, 4))
    for points in [POINTS, POINTS[:, :3], POINTS[9:, :3], of_records]:
        assert np.shares_memory(as_rows(points)[0], points)
    assert (label(of_records).labels == label(POINTS).labels).all()


def test_float64_keeps_its_precision_in_utm():
    labels = label(POINTS[:, :3] + np.array([500_000.0, 5_400_000.0, 300.0])).labels
    assert np.mean(labels[IS_ROAD] == 1) > 0.95


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_scans(count):
    for points in [POINTS[:count], POINTS[:count, :3], np.ones((count, 3), int)]:
        assert label(points).labels.shape == (count,)


def test_results_outlive_the_next_call():
    labeler = spinlabel.Labeler()
    first = labeler.label(POINTS)
    labeler.label(np.zeros_like(POINTS))
    assert (first.labels == label(POINTS).labels).all()


def test_a_pose_levels_its_own_scan_only():
    pose = rolled(70)
    tilted = POINTS[:, :3] @ pose[:3, :3]
    labeler = spinlabel.Labeler()
    for given in [pose, pose[:3].astype(np.float32)]:
        result = labeler.label(tilted, given)
        assert result.up_source == "ins"
        assert np.mean(result.labels[IS_ROAD] == 1) > 0.95
    result = labeler.label(POINTS)
    assert result.up_source == "scan"
    assert (result.labels == label(POINTS).labels).all()


def test_a_pose_that_contradicts_the_ground_is_overruled_with_a_warning():
    with pytest.warns(RuntimeWarning, match="contradicts the ground"):
        assert label(POINTS, rolled(180)).up_source == "scan"


def test_history_uses_earlier_scans():
    def last(history):
        labeler = spinlabel.Labeler(history=history, scan_matching=False)
        labeler.label(POINTS[::2], rolled(0))
        return labeler.label(POINTS[1::2], rolled(0)).confidences

    assert (last(0) != last(2)).any()


def test_keywords_override_the_parameter_file(tmp_path):
    config = tmp_path / "robot.yaml"
    config.write_text("/**:\n  ros__parameters:\n    model: paper\n    fixed_frame: odom\n")
    assert len(spinlabel.Labeler(config=config).names) == 5
    box = {"body_min": np.full(3, -99), "body_max": (99, 99, 99)}
    labeler = spinlabel.Labeler("open", config=config, threads=np.int64(2), **box)
    assert len(labeler.names) == 11
    assert not labeler.label(POINTS).labels.any()


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: label(POINTS[:, :2]), ValueError, "N x 3"),
        (lambda: label(POINTS.ravel()), ValueError, "N x 3"),
        (lambda: label(POINTS.astype(complex)), TypeError, "real numbers"),
        (lambda: label(np.broadcast_to(POINTS[0], (10**10, 4))), ValueError, "limit"),
        (lambda: label(POINTS, np.eye(3)), ValueError, "4 x 4"),
        (lambda: label(POINTS, rolled(10).T), ValueError, "transposed"),
        (lambda: label(POINTS, np.diag([2, 2, 2, 1])), ValueError, "not a rotation"),
        (lambda: label(POINTS, np.diag([1, 1, -1, 1])), ValueError, "not a rotation"),
        (lambda: label(POINTS, np.full((3, 4), np.nan)), ValueError, "not a rotation"),
        (lambda: label(POINTS, model="nonesuch"), ValueError, "nonesuch"),
        (lambda: label(POINTS, model=__file__), ValueError, "cannot load the model"),
        (lambda: label(POINTS, config="nonesuch.yaml"), FileNotFoundError, "nonesuch.yaml"),
        (lambda: label(POINTS, threads=0), ValueError, "threads"),
        (lambda: label(POINTS, treads=2), ValueError, "no setting `treads`"),
    ],
)
def test_bad_input_raises_an_ordinary_exception(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_threads_can_share_a_labeler():
    labeler = spinlabel.Labeler()
    scans = [POINTS[start:] for start in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for scan, result in zip(scans, pool.map(labeler.label, scans), strict=True):
            assert (result.labels == label(scan).labels).all()


def test_the_gil_is_released():
    labeler = spinlabel.Labeler()
    labeler.label(POINTS)
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # Now another thread runs only when this one lets go.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(labeler.label(POINTS) and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_images_and_records_get_results_of_their_shape():
    expected = label(POINTS).labels
    image = POINTS[: len(POINTS) // 16 * 16].reshape(16, -1, 4)
    assert np.array_equal(label(image).labels, label(image.reshape(-1, 4)).labels.reshape(16, -1))
    assert np.array_equal(label(RECORDS).labels, expected)
    assert np.array_equal(label(RECORDS.reshape(1, -1)).labels, expected[None])
    for transposed in [POINTS.T, POINTS[:, :3].T, np.moveaxis(image, -1, 0)]:
        with pytest.raises(ValueError, match="first axis"):
            label(transposed)
    with pytest.raises(ValueError, match="fields x, y and z"):
        label(RECORDS[["x", "y"]])


def test_the_result_has_the_up_vector_that_was_used():
    tilt = rolled(20)[:3, :3]
    result = pickle.loads(pickle.dumps(label(POINTS[:, :3] @ tilt)))
    assert np.allclose(result.up, tilt[2], atol=0.01)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_labeler_with_threads_survives_fork_and_pickle():
    labeler = spinlabel.Labeler("open", threads=2, min_confidence=0.9)
    expected = labeler.label(POINTS).labels
    assert np.array_equal(pickle.loads(pickle.dumps(labeler)).label(POINTS).labels, expected)

    def check():
        assert np.array_equal(labeler.label(POINTS).labels, expected)

    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
