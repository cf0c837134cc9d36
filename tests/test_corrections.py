"""The editor's file, from a model to the next fit. tests/site/test_editor.py makes it by hand."""

import json
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from growfields import Cluster, GrowField, PlantSeries, read_series, run_batch
from growfields.datasets import synthetic_plant
from growfields.editor import editor_data
from growfields.prepare.corrections import record_of
from growfields.scans import DoubtWarning


def first_point(shown):
    "The first point of a scan in the page, in the coordinates that a step would give."
    word = np.frombuffer(b64decode(shown["points"]), "<u4")[0]
    place = shown["low"] + shown["step"] * (word >> np.array([0, 10, 20]) & 1023)
    return (np.array(shown["rotation"]) @ place + shown["translation"]).tolist()


def test_a_mirrored_scan_can_be_corrected_from_a_saved_model(tmp_path):
    scans = list(synthetic_plant("tomato", days=range(4, 9), points=1500))
    scans[2] = replace(scans[2], points=scans[2].points * [-1, 1, 1] + [300, 0, 0])
    series = PlantSeries(scans)
    with pytest.warns(DoubtWarning, match="mirror"):
        GrowField("frames").fit(series, progress=False).save(tmp_path / "model.growfield")
    data = editor_data(GrowField.load(tmp_path / "model.growfield"))
    step = {"do": "confirm", "day": 6, "organs": [0], "at": [first_point(data["scans"][2])]}
    with pytest.warns(DoubtWarning, match="mirror"):
        model = GrowField("frames").fit(series, False, data["record"] | {"steps": [step]})
    assert editor_data(model)["earlier"] == ["confirmed the label of organ 0 on day 6."]
    centres = [scan.points.mean(axis=0) for scan in (model.at(6, frame="scan"), scans[2])]
    assert np.linalg.norm(np.subtract(*centres)) < 10


def test_batch_finds_a_file_by_the_plant_that_it_names(tmp_path):
    (tmp_path / "trial/pot1").mkdir(parents=True)
    for scan in synthetic_plant(days=3, leaves=2, points=400):
        np.savetxt(tmp_path / f"trial/pot1/day{scan.day:g}.txt", np.c_[scan.points, scan.organs])
    record = record_of(None, read_series(tmp_path / "trial/pot1"))
    record["steps"] = [{"do": "leave out", "day": 2}]
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/any name.json").write_text(json.dumps(record))
    options = {"corrections": tmp_path / "mine", "preset": "frames", "progress": False}
    experiment = run_batch(tmp_path / "trial", tmp_path / "out", Cluster(workers=0), **options)
    assert experiment.plants.last_day.tolist() == [1]
