"""The committed records are real, and the command makes more."""

import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import growfields
from growfields.benchmarks.benchmark import benchmark_code, score_plants
from growfields.cli.main import main
from growfields.datasets import trackplant3d
from growfields.evaluation.fingerprint import modules_behind, read_module
from growfields.evaluation.plan import TABLES
from growfields.evaluation.records import Run, read_lines, read_records, write_lines
from growfields.evaluation.runs import perform
from growfields.evaluation.tables import describe, standard
from growfields.evaluation.tips import tip_table

RECORDS = Path(__file__).parents[1] / "nbs/results/records"
PLANT = "sorghum_highlight_plant2"
OWN_METHOD = """
import numpy as np
from growfields.evaluation.motion import Motion

class Still(Motion):
    def track(self, points, organ, start, days):
        return np.array([points for _ in days])
"""


def test_a_record_comes_out_the_same_again(real_scans):
    run = Run("draft", "fit", PLANT)
    (record,) = filter(run.matches, read_records(RECORDS))
    again = perform(run, "cpu")["scores"]  # another processor rounds otherwise
    assert again["cd"] == pytest.approx(record["scores"]["cd"], rel=0.05)
    assert again["epe"] == pytest.approx(record["scores"]["epe"], rel=0.25)


def test_a_table_shows_stale_rows_and_says_so():
    records = [one | {"code": "earlier"} for one in standard(read_records(RECORDS))]
    page = describe(TABLES["1"], records)
    (row,) = [line for line in page.splitlines() if line.startswith("| COAP ")]
    assert "| earlier " in row and " / " in row and "today's |" not in page


def test_the_rule_for_tips_gives_all_but_one_of_the_shipped_ones(real_scans):
    shipped, found = pd.read_csv(files("growfields") / "assets/leaf_tips.csv"), tip_table()
    both = shipped.merge(found, "outer", ["sequence", "day", "organ"])
    ((*leaf, one, other),) = both[both.row_x != both.row_y].itertuples(index=False)
    assert len(both) == 375 and leaf == ["maize_control_plant3", 0, 2]
    points = trackplant3d(leaf[0])[0].points
    assert np.linalg.norm(points[one] - points[other]) == pytest.approx(8.9, abs=0.05)


def test_no_imports_run_in_a_circle():
    package = Path(growfields.__file__).parent
    paths = [*package.glob("evaluation/**/[!_]*.py"), *package.glob("benchmarks/[!_]*.py")]
    ours = [".".join(path.relative_to(package.parent).with_suffix("").parts) for path in paths]
    TopologicalSorter({name: read_module(name)[1] for name in ours}).prepare()  # raises on one
    baselines = [name for name in ours if ".baselines." in name]
    for name in set(modules_behind(*baselines)) - set(baselines):
        assert read_module(name)[1].isdisjoint(baselines), name
    assert len(baselines) > 3


@pytest.fixture
def edited(tmp_path):
    "Edits a copy of the package, and says which methods' fingerprints that changed."
    copy = tmp_path / "growfields"
    shutil.copytree(Path(growfields.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    script = (
        "from growfields.evaluation.fingerprint import fingerprint\n"
        "for method in ['motion', 'baselines.implicit']:\n"
        "    print(fingerprint(f'growfields.evaluation.{method}', 'growfields.evaluation.trials'))"
    )

    def codes():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()

    history = [codes()]

    def edit(pattern, change):
        paths = list(copy.glob(pattern))
        assert paths, pattern
        for path in paths:
            path.write_bytes(change(path.read_bytes()))
        history.append(codes())
        return [name for name, old, new in zip(["ours", "ndf"], *history[-2:]) if old != new]

    return edit


def test_the_fingerprint_follows_the_code_behind_a_score_and_no_other(edited):
    def windows(text):
        return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def statement(text):
        return text + b"\nADDED = 1\n"

    assert edited("**/*.py", lambda text: windows(text + b"\n# A note\n'More words.'\n")) == []
    assert edited("assets/*.csv", windows) == []
    for shown in ("cli/*.py", "report.py", "viz/*.py", "evaluation/tables.py", "assets/published*"):
        assert edited(shown, statement) == [], shown
    assert edited("evaluation/baselines/flows.py", statement) == ["ndf"]
    assert edited("geometry/chamfer.py", statement) == ["ours", "ndf"]
    assert edited("assets/leaf_tips.csv", statement) == ["ours", "ndf"]


def test_a_stale_benchmark_record_is_made_again_and_replaced(tmp_path):
    file, options = tmp_path / "records.jsonl", {"steps": 1, "dense_points": 0}
    old = {"plant": "maize_even_1", "measure": "material", "options": options, "scores": {}}
    write_lines(file, [old | {"code": benchmark_code()}])
    assert next(score_plants(["maize_even_1"], "material", file, **options))["scores"] == {}
    write_lines(file, [old])
    made = list(score_plants(["maize_even_1"], "material", file, **options))
    assert made == read_lines(file) and 0 < made[0]["scores"]["frames_alone_%"] < 5


def evaluate(*arguments):
    with pytest.raises(SystemExit) as end:
        main(["evaluate", "--workers", "0", "-o", "out", *arguments])
    return end.value.code


def test_a_users_method_is_scored_again_only_when_its_code_changes(
    real_scans, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("my_method.py").write_text(OWN_METHOD)
    arguments = ["--table", "1,3", "--method", "my_method:Still", "--plant", PLANT]
    assert evaluate(*arguments) == 0 and "| my_method:Still " in capsys.readouterr().out
    between, fit = read_records("out")
    assert fit["scores"]["cd"] > 10 and between["scores"]["ratio"] > 0.9
    table = pd.read_csv("out/table_1.csv").query("source == 'here'")
    assert table.cd.tolist() == [fit["scores"]["cd"]]

    (file,) = Path("out").glob("*.jsonl")
    written = file.stat().st_mtime_ns
    assert evaluate(*arguments) == 0 and file.stat().st_mtime_ns == written

    def command(*more):
        "In a process of its own, since a process reads the code once."
        script = "from growfields.cli.main import main; main()"
        words = ["evaluate", "--workers", "0", "-o", "out", *arguments[2:], "--table", "1", *more]
        return subprocess.check_output([sys.executable, "-Xutf8", "-c", script, *words]).decode()

    Path("my_method.py").write_text(OWN_METHOD.replace("[points for", "[points + 500 for"))
    assert "| earlier " in command("--no-run") and read_records("out") == [between, fit]
    assert "earlier" not in command().lower()
    unasked, again = read_records("out")
    assert unasked == between and again["scores"]["cd"] > 2 * fit["scores"]["cd"]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--table", "8"], "no table '8'"),
        (["--table", "1", "--method", "dfp"], "no method 'dfp'"),
        (["--table", "1", "--method", "coap", "--set", "step=3"], "coap has no setting 'step'"),
        (["--table", "1", "--method", "draft", "--seed", "0", "--plant", "oak"], "oak"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert evaluate(*arguments) == 1 and cause in capsys.readouterr().err
