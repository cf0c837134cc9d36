"""The command line, as a user meets it. One small fit is shared."""

import shutil
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from growfields import __version__, job
from growfields.cli.main import main
from growfields.core import GrowField
from growfields.datasets import synthetic_plant
from growfields.io.series import read_series
from growfields.viz.exports import leaf_meshes, to_open3d

USUAL = {"model.growfield", "report.html", "traits.csv", "traits_plant.csv", "traits_leaves.csv"}
USUAL |= {"traits_long.csv", "fit_errors.csv", ".growfields.sha256"}


def run(*arguments):
    "The exit status, and all that was printed."
    printed, handler = StringIO(), signal.getsignal(signal.SIGTERM)
    with redirect_stdout(printed), redirect_stderr(printed), pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    signal.signal(signal.SIGTERM, handler)
    return end.value.code, printed.getvalue()


def modules_after(*arguments):
    "The packages that a fresh process has loaded after a command, and what it printed."
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from growfields.cli.main import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(printed.splitlines()[-1].split()), printed


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    "Three scans in metres. In the last, two leaves have each other's ids."
    folder = tmp_path_factory.mktemp("scans")
    for scan in synthetic_plant("maize", days=[0, 0.5, 1], leaves=3, points=900):
        organs = np.array([0, 2, 1, 3])[scan.organs] if scan.day == 1 else scan.organs
        np.savetxt(folder / f"pot7_day{scan.day:g}.txt", np.c_[scan.points / 1000, organs], "%g")
    return folder


@pytest.fixture(scope="module")
def fitted(scans, tmp_path_factory):
    "The folder and the printout of a fit with every extra."
    folder = tmp_path_factory.mktemp("fitted")
    (folder / "warmth.csv").write_text("day;temperature_c\n0;20,5\n1;22\n")
    status, printed = run(
        *("fit", scans, "-o", folder / "out", "--unit", "m", "--preset", "draft", "--seed", 3),
        *("--max-points", 800, "--forecast", 0.5, "--export-days", "0.25,1.5"),
        *("--export", "points,meshes,trajectories,gif,figures"),
        *("--temperatures", folder / "warmth.csv", "--base-temperature", 10),
    )
    assert status == 0, printed
    return folder / "out", printed


@pytest.fixture(scope="module")
def results(fitted):
    return job.Results.of(GrowField.load(fitted[0] / "model.growfield"))


@pytest.fixture
def rerun(fitted, results, tmp_path, monkeypatch):
    "A copy of the fit's folder. Further fits reuse its results, and record their settings."
    saved, calls = results.model, []

    def fit(model, series, **options):
        calls.append((model.settings, options))
        vars(model).update(vars(saved))
        return model

    monkeypatch.setattr(GrowField, "fit", fit)
    monkeypatch.setattr(job.Results, "of", lambda *_: results)
    monkeypatch.setattr(job, "write_report", lambda _, path, *__: path.write_text("again"))
    return shutil.copytree(fitted[0], tmp_path / "out"), calls


def test_help_and_version_load_nothing_heavy():
    for arguments, expected in [(["--version"], __version__), (["fit", "--help"], "--unit")]:
        modules, printed = modules_after(*arguments)
        assert expected in printed and not modules & {"torch", "pandas", "plotly", "numpy"}


def test_fit_writes_every_output(fitted, results):
    out, printed = fitted
    extras = {"points", "meshes", "trajectories.csv", "growth.gif", "id_mapping.csv", "doubts.csv"}
    assert {path.name for path in out.iterdir()} == USUAL | extras | {"figures"}
    assert {path.suffix for path in (out / "figures").iterdir()} == {".pdf", ".svg"}
    assert "in m (as given)" in printed and "Thinned 3 scan(s) to at most 800" in printed
    model = results.model
    assert (model.preset, model.seed) == ("draft", 3) and max(map(len, model.series)) <= 800
    traits = pd.read_csv(out / "traits.csv")
    assert set(traits.plant) == {"pot7"} and set(traits.source[traits.day > 1]) == {"forecast"}
    assert set(traits.thermal_time_cd[traits.day == 1]) == {10.5}
    expected = model.traits(days=[0.5]).area_mm2
    assert np.allclose(traits.area_mm2[traits.day == 0.5], expected, equal_nan=True)


def test_fit_reports_relinked_ids(fitted):
    mapping = pd.read_csv(fitted[0] / "id_mapping.csv").query("given_id != new_id")
    assert mapping.to_numpy().tolist() == [[1, 1, 2], [1, 2, 1]]
    assert "Changed organ ids in 1 of 3 scans" in fitted[1]


def test_exports_match_the_model(fitted):
    out, _ = fitted
    model, exported = GrowField.load(out / "model.growfield"), read_series(out / "points")
    assert exported.days.tolist() == [0.25, 1.5]
    assert np.allclose(exported[0].points, model.at(0.25).points, atol=1e-3)
    assert set(pd.read_csv(out / "trajectories.csv").day) == {0.25, 1.5}
    with Image.open(out / "growth.gif") as gif:
        assert gif.n_frames > 30


def test_open3d_reads_and_matches_the_meshes(fitted):
    open3d = pytest.importorskip("open3d", reason="needs the mesh extra", exc_type=ImportError)
    scan = GrowField.load(fitted[0] / "model.growfield").at(0.25)
    mesh = open3d.io.read_triangle_mesh(str(fitted[0] / "meshes/day_0.25.ply"))
    area = to_open3d(*leaf_meshes(scan)).get_surface_area()
    assert area > 100 and mesh.get_surface_area() == pytest.approx(area, rel=1e-4)
    assert np.array_equal(to_open3d(scan).points, scan.points) and to_open3d(scan).has_colors()


def test_a_rerun_leaves_nothing_stale(scans, rerun):
    out, calls = rerun
    (out / "points/mine.txt").write_text("keep me")
    assert run("fit", scans, "-o", out, "--unit", "m", "--keep-ids")[0] == 0
    assert {path.name for path in out.rglob("*")} - {"id_mapping.csv", "doubts.csv"} == USUAL | {
        "points",
        "mine.txt",
    }
    assert calls[0][0].relink is False


def test_corrections_are_obeyed(scans, rerun, tmp_path):
    (tmp_path / "ids.csv").write_text("day,given_id,new_id\n0.5,1,-1\n")
    options = scans, "--unit", "m", "--corrections", tmp_path / "ids.csv"
    assert "Ids would change on day 0.5: 1 to -1." in run("check", *options)[1]
    assert run("fit", *options, "-o", rerun[0])[0] == 0
    assert rerun[1][0][1]["corrections"] == tmp_path / "ids.csv"


@pytest.mark.parametrize("fault", ["interrupt", "terminate", "full disk"])
def test_a_stopped_run_leaves_earlier_output_intact(scans, rerun, monkeypatch, fault):
    def stop(*_):
        if fault == "full disk":
            raise OSError(28, "No space left on device")
        signal.raise_signal(signal.SIGINT if fault == "interrupt" else signal.SIGTERM)

    out, _ = rerun
    before = contents(out)
    monkeypatch.setattr(job.Results, "of", stop)  # after the new model is written
    status, printed = run("fit", scans, "-o", out, "--unit", "m")
    expected = (1, "No space left") if fault == "full disk" else (130, "Interrupted")
    assert status == expected[0] and expected[1] in printed and contents(out) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "{out}/traits.csv"], "Cannot write to"),
        (["--device", "cuda:99"], "no device"),
        (["--unit", "furlong"], "is unknown"),
        (["--forecast", "9"], "Choose from 0 to 1,"),
        (["--export", "stl"], "no export 'stl'"),
        (["--temperatures", "{out}/none.csv", "--base-temperature", "8"], "no such file"),
        (["--base-temperature", "8"], "needs both"),
        (["--keep-ids", "--corrections", "ids.csv"], "Choose one"),
        (["--days", "0,x"], "not a list of numbers"),
        (["--preset", "best"], "draft"),
    ],
)
def test_mistakes_are_named_before_fitting(scans, rerun, options, cause):
    out, calls = rerun
    status, printed = run("fit", scans, "-o", out, *(word.format(out=out) for word in options))
    assert status != 0 and cause in " ".join(printed.replace("│", "").split()) and not calls


def test_demo_needs_no_files(rerun):
    status, printed = run("demo", "-o", rerun[0], "--kind", "tomato", "--preset", "draft")
    assert status == 0 and "report.html" in printed and len(rerun[1]) == 1


def test_check_describes_the_scans_without_torch(scans, tmp_path):
    modules, printed = modules_after("check", scans, "--unit", "m", "-o", tmp_path)
    assert "torch" not in modules and "These scans can be fitted" in printed
    assert "0.5 900 pot7_day0.5.txt 0 1 2" in " ".join(printed.split())
    assert "Ids would change on day 1: 1 to 2, 2 to 1." in printed
    with Image.open(tmp_path / "contact_sheet.png") as sheet:
        assert sheet.size == (780, 260) and len(sheet.getcolors(10**6)) > 100


def test_check_refuses_what_fit_refuses(scans, tmp_path):
    status, printed = run("check", scans, "-o", tmp_path / "sheet.png")
    assert status == 1 and "--unit m" in printed and (tmp_path / "sheet.png").is_file()
    status, refusal = run("fit", scans, "-o", tmp_path / "out")
    assert status == 1 and refusal.split("Error: ")[1] in printed


@pytest.mark.parametrize("pattern", ["*.txt", "*day0.txt"])
def test_measure_gives_the_tables_of_fit_without_torch(scans, fitted, tmp_path, pattern):
    modules, printed = modules_after("measure", scans / pattern, "--unit", "m", "-o", tmp_path)
    assert "torch" not in modules and "Measured" in printed
    assert USUAL - {"fit_errors.csv"} <= {file.name for file in tmp_path.iterdir()}
    ours, theirs = (pd.read_csv(folder / "traits.csv") for folder in (tmp_path, fitted[0]))
    both = ours.merge(theirs, on=["organ", "day", "source"])
    assert len(both) == len(ours) and ours.day.nunique() == (9 if pattern == "*.txt" else 1)
    np.testing.assert_allclose(both.area_mm2_x, both.area_mm2_y, rtol=0.1)
    assert GrowField.load(tmp_path / "model.growfield").preset == "frames"


def test_one_scan_cannot_be_forecast(scans, tmp_path):
    status, printed = run(
        "measure", scans / "*day0.txt", "--unit", "m", "--forecast", 1, "-o", tmp_path
    )
    assert status == 1 and "only one scan" in printed
