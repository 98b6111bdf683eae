"""LAS and LAZ, written and read back by `laspy`."""

import laspy
import numpy as np
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct, WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from recordings import street

UTM = [407_661.0, 5_670_746.0, 312.0]
METERS = 'PROJCS["UTM 32N",GEOGCS["WGS 84",UNIT["degree",0.01745]],UNIT["metre",1]]'
FOOT = 1200 / 3937


def survey(point_format=6, unit=1.0):
    """A street with random values in every other field, and its true ground."""
    scan = street(0)
    points = np.stack([scan[axis] for axis in "xyz"], axis=1)[np.isfinite(scan["x"])]
    header = laspy.LasHeader(
        point_format=point_format, version="1.4" if point_format > 3 else "1.2"
    )
    header.scales, header.offsets = [0.001, 0.002, 0.0005], np.round(np.divide(UTM, unit))
    las, rng = laspy.LasData(header), np.random.default_rng(0)
    las.xyz = (points + UTM) / unit
    for dimension in list(las.point_format.standard_dimensions)[3:]:
        most = min(2**dimension.num_bits // 2 + 1, 30_000)
        las[dimension.name] = rng.integers(0, most, len(points))
    return las, points[:, 2] < -1.65


def labeled(spinlabel, folder, las, names=("in.laz", "out.laz")):
    las.write(folder / names[0])
    spinlabel.label(folder / names[0], folder / names[1])
    return laspy.read(folder / names[1])


@pytest.mark.parametrize("point_format", range(11))
def test_every_field_is_kept_and_the_classes_are_asprs_codes(spinlabel, tmp_path, point_format):
    las, is_ground = survey(point_format)
    scaled = {"scales": [0.01], "offsets": [-3.0], "description": "In dB"}
    las.add_extra_dims(
        [
            laspy.ExtraBytesParams("Pulse width", "i2", **scaled),
            laspy.ExtraBytesParams("label", "u4"),
            laspy.ExtraBytesParams("normal", "3f4"),
        ]
    )
    las["Pulse width"], las["label"] = np.linspace(-9, 9, len(las)), np.arange(len(las))
    las["normal"] = np.ones((len(las), 3)) * [1, 2, 3]
    # `lazrs` 0.8 garbles the waveform offsets of format 10 when it compresses them.
    compresses = point_format % 2 == 1 or point_format == 10
    names = ("in.las", "out.LAZ") if compresses else ("in.laz", "out.las")
    ours = labeled(spinlabel, tmp_path, las, names)

    assert (ours.point_format.id, ours.header.version) == (point_format, las.header.version)
    assert ours.header.are_points_compressed == compresses
    np.testing.assert_array_equal(
        [ours.header.scales, ours.header.offsets], [las.header.scales, las.header.offsets]
    )
    for name in las.point_format.dimension_names:
        kept = f"input_{name}" if name in ("classification", "label") else name
        np.testing.assert_array_equal(np.array(ours[kept]), np.array(las[name]), name)
    assert ours.point_format.dimension_by_name("Pulse width").description == "In dB"
    codes = np.array([0, 2, 1, 6, 5, 1, 1, 1, 1, 1, 7])
    np.testing.assert_array_equal(ours.classification, codes[ours["label"]])
    assert np.mean((ours.classification == 2) == is_ground) > 0.95
    assert ours["confidence"].min() > 0


def test_the_coordinate_system_and_other_records_are_kept(spinlabel, tmp_path):
    las, _ = survey()
    las.vlrs.append(laspy.VLR("surveyor", 7, "Notes", b"windy"))
    las.evlrs = VLRList(
        [laspy.VLR("surveyor", 8, "", bytes(70_000)), WktCoordinateSystemVlr(METERS)]
    )
    ours = labeled(spinlabel, tmp_path, las)
    assert ours.vlrs.get_by_id("surveyor")[0].record_data == b"windy"
    assert len(ours.evlrs[0].record_data) == 70_000 and ours.evlrs[1].string == METERS
    log = spinlabel.label(tmp_path / "in.laz", tmp_path / "out.ply")["log"]
    assert "without the coordinate system" in log


def geo_keys(values):
    record = GeoKeyDirectoryVlr()
    record.geo_keys = [GeoKeyEntryStruct(key, 0, 1, value) for key, value in values.items()]
    record.geo_keys_header.number_of_keys = len(values)
    return record


@pytest.mark.parametrize(
    "system",
    [
        WktCoordinateSystemVlr(METERS.replace('"metre",1', f'"US survey foot",{FOOT}')),
        geo_keys({1024: 1, 3076: 9003}),
    ],
)
def test_a_survey_in_feet_gets_the_labels_of_one_in_meters(spinlabel, tmp_path, system):
    (meters, _), (feet, _) = survey(), survey(unit=FOOT)
    feet.vlrs.append(system)
    expected, ours = (labeled(spinlabel, tmp_path, it) for it in (meters, feet))
    assert np.mean(ours["label"] == expected["label"]) > 0.98
    np.testing.assert_array_equal(ours.X, feet.X)


@pytest.mark.parametrize(
    "system",
    [WktCoordinateSystemVlr('GEOGCS["WGS 84",UNIT["degree",0.01745]]'), geo_keys({1024: 2})],
)
def test_degrees_are_refused(spinlabel, tmp_path, system):
    las, _ = survey()
    las.vlrs.append(system)
    las.write(tmp_path / "in.las")
    assert "project them first" in spinlabel.refusal(tmp_path / "in.las", tmp_path / "out.las")


def test_a_scan_of_another_format_keeps_its_fields(spinlabel, plain, tmp_path):
    spinlabel.label(plain, tmp_path, "--format", "laz", "--every", "7")
    ours, scan = laspy.read(tmp_path / "000007.laz"), street(7)
    scan = scan[np.isfinite(scan["x"])]
    np.testing.assert_allclose(ours.xyz, np.stack([scan[it] for it in "xyz"], axis=1), 0, 6e-5)
    for name in ("intensity", "ring", "time"):
        np.testing.assert_array_equal(ours[name], scan[name])
    assert set(ours.red[ours.classification == 2]) == {150 * 257}

    spinlabel.label(tmp_path / "000007.laz", tmp_path / "again.pcd")
    assert b" classification " in (tmp_path / "again.pcd").read_bytes()[:600]
