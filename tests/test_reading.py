"""Write-then-read for every format, and the published layouts."""

import itertools
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.recfunctions import repack_fields
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud
from scipy.spatial.transform import Rotation

from growfields.datasets.synthetic import synthetic_plant
from growfields.io.series import list_plants, read_series
from growfields.prepare.clean import clean
from growfields.scans import ScanError
from growfields.traits.tables import trait_table

PLANT = synthetic_plant("tomato", days=[4, 6, 9], points=900)
LAST = PLANT[2]
quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)


def records(points, organs, label="label", kind="i4"):
    dtype = [*((axis, "f8") for axis in "xyz"), (label, kind)]
    return np.rec.fromarrays([*points.T, organs], dtype=dtype)


def write_ply(path, points, organs, **form):
    vertices = PlyElement.describe(records(points, organs, "scalar_Leaf_ID", "f4"), "vertex")
    faces = PlyElement.describe(np.array([([0, 1, 2],)], [("vertex_indices", "i4", 3)]), "face")
    PlyData([vertices, faces], comments=["by Zoe"], obj_info=["a scan"], **form).write(path)


def write_pcd(path, points, organs, encoding):
    types = [np.float64] * 3 + [np.int32]
    cloud = PointCloud.from_points([*points.T, organs], ["x", "y", "z", "label"], types)
    cloud.save(path, encoding)


def write_las(path, points, organs, **fields):
    las = laspy.create(point_format=6)
    las.header.scales, las.header.offsets = [1e-6] * 3, points.min(axis=0).round()
    las.add_extra_dim(laspy.ExtraBytesParams("organ", "u2", no_data=[9999]))
    las.x, las.y, las.z = points.T
    las.organ = np.where(organs < 0, 9999, organs)
    for name, value in fields.items():
        setattr(las, name, value)
    las.write(path)


def write_apart(path, points, organs):
    np.savetxt(path, points)
    np.savetxt(path.with_name(f"{path.stem}_labels.txt"), organs, "%d")


WRITERS = {
    "spaces.txt": lambda path, *scan: np.savetxt(path, np.column_stack(scan)),
    "pandas.csv": lambda path, *scan: pd.DataFrame(records(*scan)).to_csv(path),
    "nameless.csv": lambda path, *scan: pd.DataFrame(np.column_stack(scan)).to_csv(path),
    "apart.xyz": write_apart,
    "text.ply": lambda *arguments: write_ply(*arguments, text=True),
    "little.ply": lambda *arguments: write_ply(*arguments, byte_order="<"),
    "big.ply": lambda *arguments: write_ply(*arguments, byte_order=">"),
    "text.pcd": lambda *arguments: write_pcd(*arguments, Encoding.ASCII),
    "binary.pcd": lambda *arguments: write_pcd(*arguments, Encoding.BINARY),
    "packed.pcd": lambda *arguments: write_pcd(*arguments, Encoding.BINARY_COMPRESSED),
    "plain.las": write_las,
    "packed.laz": write_las,
    "plain.npy": lambda path, *scan: np.save(path, np.column_stack(scan)),
    "named.npy": lambda path, *scan: np.save(path, records(*scan)),
    "named.npz": lambda path, xyz, ids: np.savez(path, normals=xyz * 0, points=xyz, labels=ids),
    "nameless.npz": np.savez_compressed,
}


@st.composite
def clouds(draw):
    "Some points of the plant, perhaps far from the origin, with some labels missing."
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    scan = LAST.select(rng.permutation(len(LAST))[: draw(st.integers(30, 900))])
    missing = rng.random(len(scan)) < draw(st.sampled_from([0, 0.2]))
    offset = draw(st.sampled_from([(0, 0, 0), (4e8, 5.6e9, -3e4)]))
    return scan.points + offset, np.where(missing, -1, scan.organs)


def assert_same(scan, points, organs):
    np.testing.assert_allclose(scan.points, points, rtol=0, atol=1e-5)
    assert scan.organs.tolist() == np.asarray(organs).tolist()


@pytest.mark.parametrize("name", WRITERS)
@quick
@given(cloud=clouds())
def test_write_then_read(name, cloud):
    with TemporaryDirectory() as folder:
        WRITERS[name](Path(folder, f"day3_{name}"), *cloud)
        (scan,) = read_series(folder)
    assert_same(scan, *cloud)
    assert scan.day == 3


@settings(quick, max_examples=150)
@given(
    cloud=clouds(),
    marks=st.sampled_from([" .", "\t.", ",.", ";.", ", .", "  .", ";,", "\t,", " ,"]),
    parts=st.sampled_from(["l", "lc", "cl", "cln", "lcn", "nl", "fl", "lf"]),
    header=st.sampled_from([None, "", "//", "# "]),
    title=st.sampled_from(["", "Scan 12 of 2024, tray 3\n\n", "# exported 2024-05-01\n"]),
    count=st.booleans(),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_text_as_people_save_it(cloud, marks, parts, header, title, count, end, encoding):
    (points, organs), rng = cloud, np.random.default_rng(0)
    blocks = {
        "p": ("X Y Z", np.char.mod("%.6f", points)),
        "l": ("label", np.char.mod("%.6f", np.where(organs < 0, np.nan, organs))[:, None]),
        "c": ("R G B", np.char.mod("%d", rng.integers(0, 256, points.shape))),
        "f": ("Rf Gf Bf", np.char.mod("%.4f", rng.random(points.shape))),
        "n": ("Nx Ny Nz", np.char.mod("%.4f", rng.uniform(-1, 1, points.shape))),
    }
    names, cells = zip(*(blocks[part] for part in "p" + parts))
    lines = [] if header is None else [header + " ".join(names).replace(" ", marks[:-1])]
    lines += [str(len(points))] * count
    lines += [marks[:-1].join(cell.replace(".", marks[-1]) for cell in r) for r in np.hstack(cells)]
    with TemporaryDirectory() as folder:
        Path(folder, "day1.asc").write_bytes((title + end.join(lines) + end).encode(encoding))
        assert_same(read_series(folder)[0], points, organs)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0, 0.02, 0.5])
def test_a_cut_file_is_named(tmp_path, name, share):
    WRITERS[name](path := tmp_path / f"day3_{name}", LAST.points, LAST.organs)
    whole = path.read_bytes()
    end = int(len(whole) * share)
    if share and path.suffix in (".txt", ".csv", ".xyz"):
        end = whole.index(b"\n", end) + 9  # a cut at the very end of a row cannot be seen
    path.write_bytes(whole[:end])
    with pytest.raises(ScanError, match=name) as refusal:
        read_series(tmp_path)
    if share == 0.5 and (path.suffix in (".txt", ".csv", ".xyz") or name.startswith("text")):
        assert ", line " in str(refusal.value)


def test_headers_that_claim_too_much(tmp_path):
    write_pcd(pcd := tmp_path / "a.pcd", LAST.points, LAST.organs, Encoding.BINARY)
    pcd.write_bytes(pcd.read_bytes().replace(b" 900\n", b" 9000000000\n"))
    write_las(las := tmp_path / "a.las", LAST.points, LAST.organs)
    whole = las.read_bytes()
    las.write_bytes(whole[:247] + (9 * 10**9).to_bytes(8, "little") + whole[255:])
    with (npy := tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (9 * 10**9, 4)}
        np.lib.format.write_array_header_1_0(file, header)
    for path, cause in [(pcd, "past the limit"), (las, "past the limit"), (npy, "cannot be read")]:
        with pytest.raises(ScanError, match=f"{path.name}.*{cause}"):
            read_series(path)


def save(path, *columns, **form):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack(columns), "%.10g", comments="", **form)


def on_soil(scan):
    "Points with 400 of soil in front, and labels in which the soil is 0 and the stem 1."
    soil = np.random.default_rng(0).uniform((-40, -40, -1), (40, 40, 0), (400, 3))
    return np.r_[soil, scan.points], np.r_[np.zeros(400, int), scan.organs + 1]


@pytest.mark.parametrize("name", ["M01_{}_a.txt", "renamed_{}.txt"])
@pytest.mark.parametrize("tip_column", [False, True])
def test_pheno4d(tmp_path, name, tip_column):
    for scan, date in zip(PLANT, ["0330", "0401", "0404"]):
        points, collar = on_soil(scan)
        # Tip labels have no stem: it is shared out among the leaves.
        tip = np.where(collar == 1, 1 + (points[:, 2] > 10), np.maximum(collar - 1, 0))
        save(tmp_path / name.format(date), points, *[collar, tip][: 1 + tip_column])
    save(tmp_path / name.format("0331").replace("_a.", "."), points)
    series = read_series(tmp_path)
    assert series.days.tolist() == [0, 1, 2, 5] and series[1].organ_ids == []
    assert_same(series[3], points, collar - 1)
    assert_same(series[0], on_soil(PLANT[0])[0], on_soil(PLANT[0])[1] - 1)
    assert "0 is soil" in series.notes[1] and "1 scan(s)" in series.notes[2]
    assert read_series(tmp_path, ignore=[])[3].organs.tolist() == collar.tolist()
    assert read_series(tmp_path, max_points=500)[3].organs.min() == 0


def test_pheno4d_scan_with_soil_and_stem_swapped(tmp_path):
    points, labels = on_soil(LAST)
    save(tmp_path / "T02_0325_a.txt", points, np.where(labels < 2, 1 - labels, labels))
    assert_same(read_series(tmp_path)[0], points, labels - 1)


def test_soil_is_found_under_fresh_numbers(tmp_path):
    for scan in PLANT:
        points, labels = on_soil(scan)
        save(tmp_path / f"d{scan.day:g}.txt", points[:, [2, 0, 1]], (labels + scan.day) % 11)
    for scan in read_series(tmp_path):
        assert np.flatnonzero(scan.organs == -1).tolist() == list(range(400))


def test_last_straw(tmp_path):
    points, labels = on_soil(LAST)
    classes = np.select([labels == 0, labels == 1, labels == labels.max()], [8, 2, 9], 1)
    instances = np.where(labels == 1, 40 + (points[:, 2] > 10), np.maximum(labels - 1, 0))
    colours, header = np.full((len(points), 3), 90), "//X Y Z R G B class instance"
    save(tmp_path / "A2_20220531_a.xyz", points, colours, classes, instances, header=header)
    save(tmp_path / "A2_20220602.xyz", points, colours, header=header[:13])
    series = read_series(tmp_path)
    assert (series.name, series.days.tolist(), series[1].organ_ids) == ("A2", [0, 2], [])
    assert_same(series[0], points, labels - 1)


def test_classes_beside_instances(tmp_path):
    points, labels = on_soil(LAST)
    frame = pd.DataFrame(points, columns=[*"xyz"]).assign(instanceLabel=np.maximum(labels - 1, 0))
    for classes in np.minimum(labels, 2) + 5, np.array(["soil", "stem", "leaf"])[labels.clip(0, 2)]:
        frame.assign(semanticLabel=classes).to_csv(tmp_path / "day1.csv", index=False)
        assert_same(read_series(tmp_path)[0], points, labels - 1)


def test_words_as_labels(tmp_path):
    words = [f"leaf {organ}" if organ else "Stem" for organ in LAST.organs]
    pd.DataFrame(LAST.points, columns=[*"xyz"]).assign(part=words).to_csv(tmp_path / "day1.csv")
    assert_same(read_series(tmp_path)[0], LAST.points, LAST.organs)


def test_tomatowur(tmp_path):
    header, organs = "semantic,leaf_stem_instances,leaf_instances,stem_instances", LAST.organs
    save(tmp_path / "PotNr_80.csv", LAST.points / 1000, header="x,y,z", delimiter=",")
    columns = np.where(organs == 0, 2, 1), organs + 1, organs, organs == 0
    save(tmp_path / "PotNr_80_labels.csv", *columns, header=header, delimiter=",")
    assert_same(read_series(tmp_path, unit="m")[0], LAST.points, organs)


def test_soybean_mvs(tmp_path):
    for scan, date in zip(PLANT, [20180629, 20180702, 20180706]):
        for organ in scan.organ_ids:
            name = f"leaf_{organ}.txt" if organ else "mainstem_1.txt"
            points = scan.organ(organ)
            save(tmp_path / f"{date}_HN48/Annotations" / name, points, points * 0 + 80)
    series = read_series(tmp_path)
    assert (series.name, series.days.tolist()) == ("HN48", [0, 3, 7])
    for organ in LAST.organ_ids:
        np.testing.assert_allclose(series[2].organ(organ), LAST.organ(organ), atol=1e-6)


def test_version_2_and_its_tips(tmp_path):
    tip = np.isin(np.arange(len(LAST)), [5, 700])
    dtype = [*((n, "f4") for n in "x y z nx ny nz".split()), ("organ_label", "i4")]
    columns = [*LAST.points.T, *np.ones((3, len(LAST))), LAST.organs, tip]
    vertices = np.rec.fromarrays(columns, dtype=[*dtype, ("is_leaf_tip", "u1")])
    (ply := tmp_path / "v2/gt_corrected_v2/tomato/7_tomato_plant1_D04.ply").parent.mkdir(
        parents=True
    )
    PlyData([PlyElement.describe(repack_fields(vertices), "vertex")]).write(ply)
    save(tmp_path / "v1/gt/tomato/7_tomato_plant1_D04.txt", LAST.points, LAST.organs)
    listing = tmp_path / "v1/keypoints/leaf_tips/tomato/7_tomato_plant1_D04.txt"
    save(listing, [5, 700], LAST.points[tip], delimiter=",")
    for version in "v1", "v2":
        series = read_series(tmp_path / version)
        assert series.name == "tomato_plant1" and series[0].values["tip"].tolist() == tip.tolist()
        assert_same(series[0], LAST.points, LAST.organs)
        assert read_series(tmp_path / version, max_points=99)[0].values["tip"].sum() == 2


def test_units_that_files_state(tmp_path):
    metres = LAST.points / 1000 + (400_000, 5_600_000, 80)
    system = laspy.vlrs.known.WktCoordinateSystemVlr(
        'PROJCS["UTM",GEOGCS["WGS 84",UNIT["degree",0.017]],UNIT["metre",1]]'
    )
    write_las(tmp_path / "day1.las", metres, LAST.organs, vlrs=[system])
    save(tmp_path / "day2.txt", metres - metres[0], LAST.organs, header="x (m) y (m) z (m) label")
    save(tmp_path / "day3.txt", LAST.points / 10, LAST.organs, header="x y z label\ncm cm cm -")
    save(tmp_path / "day4.txt", LAST.points / 10, LAST.organs, header="# Units: centimetres")
    for scan in read_series(tmp_path):
        np.testing.assert_allclose(np.ptp(scan.points, 0), np.ptp(LAST.points, 0), atol=2e-3)
    np.save(tmp_path / "day5.npy", metres.astype("f4"))
    with pytest.raises(ScanError, match="day5.npy.*32-bit"):
        read_series(tmp_path / "day5.npy", unit="m")


def test_gaps_and_padding_in_a_pcd(tmp_path):
    dtype = [("xyz", "f4", 3), ("pad", "u1", 4), ("label", "u4"), ("more", "u1", 4)]
    rows = np.zeros(4, dtype)
    rows["xyz"], rows["label"] = (
        [[1, 2, 3], [np.nan] * 3, [4, 5, 6], [7, 8, 9]],
        [1, 0, 2, 2**32 - 1],
    )
    header = (
        "VERSION 0.7\nFIELDS x y z _ label _\nSIZE 4 4 4 1 4 1\nTYPE F F F U U U\n"
        "COUNT 1 1 1 4 1 4\nWIDTH 2\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 4\nDATA binary\n"
    )
    (tmp_path / "day1.pcd").write_bytes(header.encode() + rows.tobytes())
    assert_same(read_series(tmp_path)[0], [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [1, 2, -1])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 nan 3 0", "NaN or infinite"),
        ("1 2x 3 0", "not a number"),
        ("1 2 3 0.5", "not an organ id"),
        ("1 2 3", "3 value"),
    ],
)
@pytest.mark.parametrize("line", [1, 700])
def test_a_bad_row_gives_its_line(tmp_path, row, cause, line):
    save(path := tmp_path / "day1.txt", LAST.points, LAST.organs)
    lines = path.read_text().splitlines()
    path.write_text("\n".join(["", *lines[: line - 1], row, *lines[line:]]))
    with pytest.raises(ScanError, match=f"day1.txt, line {line + 1}: .*{cause}"):
        read_series(tmp_path)


@pytest.mark.filterwarnings("error")
def test_a_bad_row_deep_in_a_large_file(tmp_path):
    (tmp_path / "day1.txt").write_text("1.5 2 3 0\n" * 300_000 + "1.5 oops 3 0\n")
    with pytest.raises(ScanError, match="line 300001: 'oops'"):
        read_series(tmp_path)


def test_a_manifest_of_two_plants(tmp_path):
    rows = ["Plant,File,Day,Genotype,Treatment,Unit"]
    for name, (index, scan) in itertools.product("AB", enumerate(PLANT)):
        save(tmp_path / f"scans/{name}{index}.txt", scan.points / 10, scan.organs)
        rows.append(f"{name},scans\\{name}{index}.txt,{scan.day + 0.5},B73,dry {name},cm")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    for source in tmp_path, tmp_path / "manifest.csv":
        assert list_plants(source) == ["A", "B"]
        series = read_series(source, plant="B")
        assert series.metadata == {"genotype": "B73", "treatment": "dry B"}
        assert (series.name, series.days.tolist()) == ("B", [4.5, 6.5, 9.5])
        assert_same(series[2], LAST.points, LAST.organs)


def test_lists_globs_and_mistakes(tmp_path):
    files = [tmp_path / name for name in ("late.txt", "early.txt")]
    for file, scan in zip(files, [LAST, PLANT[0]]):
        save(file, scan.points, scan.organs)
    assert read_series(files, days=[9, 4])[1].name == "late.txt"
    assert read_series(str(tmp_path / "*.txt"), days=[4, 9])[1].name == "late.txt"
    for source, options, cause in [
        (tmp_path, {}, "Cannot tell when"),
        (tmp_path / "nowhere", {}, "no such file or folder"),
        ([], {}, "empty"),
        (files, {"days": [1]}, "1 days for 2 scans"),
        (files, {"days": [1, 1]}, "same day"),
        (files, {"days": [1, 2], "unit": "furlong"}, "unit 'furlong' is unknown"),
        (files, {"days": [1, 2], "label_column": "leaf"}, "no labels in a column 'leaf'"),
        (files, {"days": [1, 2], "plant": "rye"}, "no plant is called 'rye'"),
        (files, {"days": [1, 2], "layout": "rye"}, "no layout 'rye'"),
        (files, {"time_format": "%Q"}, "cannot be used"),
    ]:
        with pytest.raises(ScanError, match=cause):
            read_series(source, **options)


def test_a_day_with_only_a_stem_file(tmp_path):
    for name, organ in [("d1_stem", 0), ("d2_stem", 0), ("d2_leaf1", 1)]:
        save(tmp_path / f"{name}.txt", LAST.organ(organ))
    assert [scan.organ_ids for scan in read_series(tmp_path)] == [[0], [0, 1]]


@pytest.fixture(scope="module")
def dense_plant():
    plant = synthetic_plant("maize", days=[7, 9], points=12_000)
    return plant, trait_table(plant[:]).set_index(["organ", "day"])[["area_mm2", "length_mm"]]


@settings(quick, max_examples=5)
@given(seed=st.integers(0, 999), unit=st.sampled_from([("m", 1000), ("cm", 10), ("in", 25.4)]))
def test_traits_survive_row_order_renumbering_motion_and_unit(dense_plant, seed, unit):
    (plant, expected), rng = dense_plant, np.random.default_rng(seed)
    renumber = np.r_[0, 1 + rng.permutation(20)]
    with TemporaryDirectory() as folder:
        for scan in plant:
            moved = Rotation.random(None, rng).apply(scan.points) + rng.uniform(-5e9, 5e9, 3)
            rows = rng.permutation(np.c_[moved / unit[1], renumber[scan.organs]])
            np.save(Path(folder, f"day{scan.day:g}.npy"), rows)
        table = trait_table(clean(read_series(folder, unit=unit[0], max_points=6000)))
    table["organ"] = np.argsort(renumber)[table["organ"]]
    found = table.set_index(["organ", "day"]).loc[expected.index, expected.columns]
    np.testing.assert_allclose(found, expected, rtol=0.05)
