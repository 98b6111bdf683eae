import pickle
import subprocess
import sys

import numpy as np
import pytest
import spinlabel


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    """The demo's drive, which has a car ahead at 6 m/s."""
    folder = tmp_path_factory.mktemp("demo")
    for arguments in (["demo"], ["label", "demo/drive", "-o", "scans", "--format", "bin"]):
        command = [sys.executable, "-m", "spinlabel", *arguments]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    paths = sorted(folder.glob("scans/*.bin"))
    return [np.fromfile(path, np.float32).reshape(-1, 4) for path in paths]


def test_the_car_ahead_keeps_its_id_and_has_its_speed(scans):
    labeler, cars = spinlabel.Labeler(), []
    for points in scans:
        result = labeler.label(points)
        car = min(result.objects, key=lambda it: np.hypot(it.center[0] - 11, it.center[1]))
        own = result.instances == car.id
        assert labeler.names[car.label] == "vehicle" and (result.labels[own] == car.label).all()
        assert np.linalg.norm(points[own, :3].mean(axis=0) - car.center) < car.size[0]
        cars.append(car)
    assert len({car.id for car in cars}) == 1
    assert np.linalg.norm(cars[-1].velocity - [6, 0, 0]) < 1
    assert result.grid.cells.shape == (400, 400)
    assert set(np.unique(result.grid.cells)) == {-1, 0, 100}


def test_objects_of_an_earlier_scan_are_kept_on_request_or_refused(scans):
    lazy, eager = spinlabel.Labeler(), spinlabel.Labeler(instances=True)
    late, kept = ([it.label(points) for points in scans[:2]] for it in (lazy, eager))
    with pytest.raises(ValueError, match="instances=True"):
        _ = late[0].objects
    copy = pickle.loads(pickle.dumps(kept[0]))
    assert {it.id for it in copy.objects} == set(copy.instances) - {0} and copy.objects
