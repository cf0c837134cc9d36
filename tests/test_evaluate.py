"""The committed records are real, and the command makes more."""

from pathlib import Path

import pandas as pd
import pytest

from growfields.cli.main import main
from growfields.evaluation.records import Run, read_records
from growfields.evaluation.runs import perform, still_to_do
from growfields.evaluation.tables import standard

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


def test_no_record_was_made_with_outdated_settings():
    records = standard(read_records(RECORDS))
    runs = [Run(one["method"], one["trial"], one["plant"], one["seed"]) for one in records]
    assert runs and still_to_do(runs, RECORDS) == []


def evaluate(*arguments):
    with pytest.raises(SystemExit) as end:
        main(["evaluate", "--workers", "0", "-o", "out", *arguments])
    return end.value.code


def test_a_users_method_is_scored_once(real_scans, tmp_path, monkeypatch, capsys):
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
