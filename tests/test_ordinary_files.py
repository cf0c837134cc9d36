"""Scans as scanners, apps and Windows save them: read rightly, or refused with the cause."""

import gzip
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import pandas as pd
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding
from test_reading import assert_same, on_soil, quick, records, save, write_las, write_pcd

from growfields.datasets import synthetic_plant, trackplant3d
from growfields.datasets.public import cached_plants
from growfields.io.series import read_series
from growfields.prepare.pipeline import prepare_series
from growfields.scans import ASSUMED_UNIT, Scan, ScanError
from growfields.traits.tables import plant_table, trait_table

PLANT = synthetic_plant("tomato", days=[4, 6, 9], points=2000)
LAST = PLANT[2]
RNG = np.random.default_rng(0)
BANDS = np.digitize(LAST.points[:, 2], np.linspace(0, LAST.points[:, 2].max(), 16))
NOT_LABELS = {
    "camera number": ("", RNG.integers(0, 4, len(LAST))),
    "noisy intensity": ("", RNG.integers(0, 16, len(LAST))),
    "smooth intensity": ("", BANDS),
    "zeros": ("", 0 * BANDS),
    "shuffled labels": ("label", RNG.permutation(LAST.organs)),
    **{name: (name, 0 * BANDS) for name in ("quality", "flags", "curvature", "f_rest_44")},
    **{name: (name, BANDS // 4) for name in ("ring", "scalar_ScanAngleRank")},
}


@pytest.mark.parametrize("kind", NOT_LABELS)
def test_columns_that_are_not_labels(tmp_path, kind):
    name, values = NOT_LABELS[kind]
    save(tmp_path / "day1.txt", LAST.points, values, header=name and f"x y z {name}")
    series = read_series(tmp_path)
    assert series.organ_ids == [] and f"no labels in column(s) {name or 4}" in series.notes[1]


@settings(quick, max_examples=60)
@given(
    others=st.lists(st.sampled_from(list(NOT_LABELS)), max_size=2, unique=True),
    place=st.integers(0, 2),
    heading=st.sampled_from([None, "label", "Blatt", "scalar_Original_cloud_index", "Leaf ID"]),
)
def test_labels_are_found_among_any_other_columns(others, place, heading):
    columns = [(NOT_LABELS[kind][0] or kind, NOT_LABELS[kind][1]) for kind in others]
    columns = [(name.replace("label", "label_2"), values) for name, values in columns]
    columns.insert(place, (heading, LAST.organs))
    names, values = zip(*columns)
    header = ",".join(["x", "y", "z", *names]) if heading else ""
    with TemporaryDirectory() as folder:
        save(Path(folder, "day1.csv"), LAST.points, *values, header=header, delimiter=",")
        try:
            assert_same(read_series(folder)[0], LAST.points, LAST.organs)
        except ScanError as refusal:  # a few broad bands with no heading could be organs too
            assert heading is None and "--label-column" in str(refusal)


def test_las_classes_are_not_organs_and_ground_is_ground(tmp_path):
    points, labels = on_soil(LAST)
    classes = np.where(labels == 0, 2, 3 + (points[:, 2] > 40))
    write_las(tmp_path / "day1.las", points / 1000, labels * 0 - 1, classification=classes)
    (scan,) = read_series(tmp_path)
    assert scan.organ_ids == []
    np.testing.assert_allclose(scan.points, LAST.points, atol=1e-3)
    write_las(tmp_path / "day1.las", LAST.points, LAST.organs * 0 - 1, classification=LAST.organs)
    assert_same(read_series(tmp_path)[0], LAST.points, LAST.organs)


@pytest.mark.parametrize(
    ("keys", "millimetres"),
    [({}, 1000), ({3072: 32632}, 1000), ({3072: 2263}, 304.8), ({3076: 9003}, 304.8)],
)
def test_the_unit_of_a_las_file(tmp_path, keys, millimetres):
    directory = laspy.vlrs.known.GeoKeyDirectoryVlr()
    entry = laspy.vlrs.known.GeoKeyEntryStruct
    directory.geo_keys = [entry(key, 0, 1, value) for key, value in keys.items()]
    directory.geo_keys_header.number_of_keys = len(keys)
    write_las(tmp_path / "day1.las", LAST.points / millimetres, LAST.organs, vlrs=[directory])
    np.testing.assert_allclose(read_series(tmp_path)[0].points, LAST.points, atol=2e-3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("header", "millimetres"),
    [
        ("# coordinates in cm", 10),
        ("# x y z in centimetres", 10),
        ("Xcm Ycm Zcm label", 10),
        ("x(µm) y(µm) z(µm) label", 0.001),
        ("# voxel size 2 cm\nx y z label", 1),
    ],
)
def test_stated_units(tmp_path, header, millimetres, encoding):
    columns = LAST.points / millimetres, LAST.organs
    save(tmp_path / "day1.txt", *columns, header=header, encoding=encoding)
    assert_same(read_series(tmp_path)[0], LAST.points, LAST.organs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_unicode_minus(tmp_path, encoding):
    save(path := tmp_path / "day1.txt", LAST.points, LAST.organs)
    path.write_text(path.read_text().replace("-", "−").replace("e−", "e-"), encoding)
    assert_same(read_series(tmp_path)[0], LAST.points, LAST.organs)


@pytest.mark.parametrize("cell", ["", "n/a", "#DIV/0!", "about 3"])
@pytest.mark.parametrize("header", ["", "x\ty\tz\tlabel\n"])
def test_a_damaged_first_row_is_no_title_when_labels_are_words(tmp_path, cell, header):
    rows = "".join(f"{x}\t{y}\t{z}\tstem\n" for x, y, z in LAST.points.round(3))
    (tmp_path / "day1.tsv").write_text(f"{header}{cell}\t2.5\t3.5\tstem\n{rows}")
    with pytest.raises(ScanError, match=f"day1.tsv, line {2 if header else 1}: "):
        read_series(tmp_path)


@pytest.mark.parametrize("text", [False, True])
def test_ply_with_lists_and_an_earlier_element(tmp_path, text):
    plain = records(LAST.points, LAST.organs)
    vertices = np.empty(len(plain), [*plain.dtype.descr, ("view_indices", "O")])
    for name in plain.dtype.names:
        vertices[name] = plain[name]
    vertices["view_indices"] = [np.arange(1 + row % 3) for row in range(len(plain))]
    camera = PlyElement.describe(np.ones(1, [("focal", "f4")]), "camera")
    for day, elements in enumerate([[vertices], [camera, plain]]):
        *earlier, own = elements
        ply = PlyData([*earlier, PlyElement.describe(own, "vertex")], text=text)
        ply.write(tmp_path / f"day{day}.ply")
    for scan in read_series(tmp_path):
        assert_same(scan, LAST.points, LAST.organs)


@pytest.mark.parametrize("encoding", [Encoding.ASCII, Encoding.BINARY])
def test_an_old_pcd(tmp_path, encoding):
    write_pcd(path := tmp_path / "day1.pcd", LAST.points, LAST.organs, encoding)
    path.write_bytes(path.read_bytes().replace(b"VERSION 0.7", b"VERSION .5"))
    assert_same(read_series(tmp_path)[0], LAST.points, LAST.organs)


def test_every_day_is_read_or_named(tmp_path):
    for day in (2, 4):
        save(tmp_path / f"day{day}.txt", LAST.points, LAST.organs)
    text = (tmp_path / "day2.txt").read_bytes()
    (tmp_path / "day10.txt.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(tmp_path / "day12.zip", "w") as archive:
        archive.writestr("export/cloud.txt", text)
        archive.writestr("export/texture.jpg", b"")
    table = pd.DataFrame(records(LAST.points, LAST.organs))
    table.to_excel(tmp_path / "day14.xlsx", index=False)
    for name in ("day8.e57", "day9.mystery", "weather.csv"):
        (tmp_path / name).write_text("something else")
    series = read_series(tmp_path)
    assert series.days.tolist() == [2, 4, 10, 12, 14]
    for scan in series:
        assert_same(scan, LAST.points, LAST.organs)
    assert [(doubt.scan, doubt.day) for doubt in series.doubts] == [("day8.e57", 8)]
    assert "Not used: weather.csv, day9.mystery." in series.notes


def test_errors_in_a_compressed_file_name_it(tmp_path):
    (tmp_path / "day1.txt.gz").write_bytes(gzip.compress(b"1 2 3\n4 5 6\n7 x 9\n"))
    with pytest.raises(ScanError, match="day1.txt.gz, line 3"):
        read_series(tmp_path)


def modelled_plant():
    "A stem, and two flat leaves of four vertices each: 1,000 and 500 mm²."
    stem = trimesh.creation.cylinder(1.5, segment=[[0, 0, 0], [0, 0, 60]])
    parts = {"stem": stem}
    for number, length in enumerate([50, -25], 1):
        corners = [[0, -10, 0], [length, -10, 0], [length, 10, 0], [0, 10, 0]]
        blade = np.array(corners) + [np.sign(length), 0, 25 * number]
        parts[f"leaf_{number}"] = trimesh.Trimesh(blade, [[0, 1, 2], [0, 2, 3]])
    return parts


@pytest.mark.parametrize("suffix", ["obj", "glb", "stl", "ply"])
def test_meshes_are_sampled_by_area(tmp_path, suffix):
    parts, scale = modelled_plant(), 0.001 if suffix == "glb" else 1
    if suffix in ("obj", "glb"):
        trimesh.Scene(parts).scaled(scale).export(tmp_path / f"day1.{suffix}")
    else:
        for name, mesh in parts.items():
            mesh.export(tmp_path / f"day1_{name}.{suffix}")
    areas = trait_table(read_series(tmp_path)).set_index("organ").area_mm2
    assert areas[[1, 2]].tolist() == pytest.approx([1000, 500], rel=0.04)


def test_tomatowur_as_published(tmp_path):
    name, organs = "Harvest_01_PotNr_80", LAST.organs
    header = "semantic,leaf_stem_instances,leaf_instances,stem_instances"
    labels = np.where(organs == 0, 2, 1), organs + 1, organs, organs == 0
    for own in (name, "Harvest_02_PotNr_27"):
        save(
            tmp_path / f"point_clouds/{own}.csv", LAST.points / 1000, header="x,y,z", delimiter=","
        )
        listing = tmp_path / f"ann_versions/0-paper/annotations/{own}/{own}_labels.csv"
        save(listing, *labels, header=header, delimiter=",")
    for source in tmp_path, tmp_path / f"point_clouds/{name}.csv":
        assert_same(read_series(source, plant=name)[0], LAST.points, organs)


def write_series(folder, series, change):
    for scan in series:
        save(folder / f"day{scan.day:g}.txt", *change(scan))
    return folder


@pytest.mark.parametrize("name", ["tobacco_control_plant1", "tobacco_shade_plant2"])
def test_labels_that_count_from_one(real_scans, tmp_path, name):
    write_series(tmp_path, trackplant3d(name), lambda scan: (scan.points, scan.organs + 1))
    found, told = (plant_table(read_series(tmp_path, stem=stem)) for stem in (None, [1]))
    pd.testing.assert_frame_equal(found, told)


def test_noisy_leaves_are_not_soil(real_scans, tmp_path):
    plant = trackplant3d("tobacco_control_plant1")
    write_series(tmp_path, plant, lambda scan: (RNG.normal(scan.points, 1), scan.organs))
    for scan, clean in zip(read_series(tmp_path), plant):
        assert np.array_equal(scan.organs, clean.organs)


def test_every_real_plant_in_centimetres_is_refused(real_scans):
    for name in cached_plants():
        plant = trackplant3d(name)
        small = [Scan(scan.points / 10, scan.organs, scan.day) for scan in plant]
        with pytest.raises(ScanError, match="--unit cm"):
            prepare_series(plant.replace(scans=small, unit=ASSUMED_UNIT), relink=False)


def test_tall_maize_is_read_as_it_is(other_scans):
    series = read_series(other_scans / "tall_maize")
    assert len(series) == 39 and all(scan.organs.min() == 0 for scan in series)


@pytest.mark.parametrize("name", ["Plant_1", "Plant_2"])
def test_a_palm_modelled_organ_by_organ(other_scans, name):
    series = read_series(other_scans / "oil_palm" / name, unit="m", max_points=20_000)
    assert (series.name, len(series), series.days[-1]) == (name, 4, 50)
    assert series[0].organ_ids[:9] == list(range(9)) and "_whole.ply" in " ".join(series.notes)
