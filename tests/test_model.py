"""Promises that hold for a whole fit."""

import subprocess
import sys
from dataclasses import replace
from inspect import signature
from pathlib import Path

import numpy as np
import pytest
import torch

from growfields.benchmarks.benchmark import fit_scores
from growfields.core import GrowField, PlantSeries, Scan
from growfields.datasets import synthetic_plant
from growfields.evaluation.scores import material_error
from growfields.evaluation.split import VALIDATION_PLANTS, benchmark_plant
from growfields.geometry.chamfer import chamfer_distance
from growfields.model.field.training import train_field
from growfields.model.fitting import assemble, prepare_fit
from growfields.model.settings import preset_settings
from growfields.model.storage import load_plant, save_plant
from growfields.prepare.register import register
from growfields.traits.tables import trait_table
from growfields.viz.animation import plot_growth
from growfields.viz.explorer import explore

DATA = Path(__file__).parent / "data"


def quick(series, **changes):
    return GrowField("draft", device="cpu", steps=40, dense_points=6000, **changes).fit(series)


@pytest.fixture(scope="module")
def series():
    return synthetic_plant("maize", days=[0, 1.5, 2, 5], points=1500)


@pytest.mark.parametrize(
    "path", sorted(DATA.glob("format_*.growfield")), ids=lambda path: path.stem
)
def test_a_model_of_every_released_format_opens_whole(path):
    model, answers = GrowField.load(path), np.load(path.with_suffix(".npz"))
    for day in model.series.days:
        np.testing.assert_allclose(model.at(day, "scan").points, answers[f"{day:g}"], atol=1e-3)
    tracked = model.track(answers["leaf"], 1, 0, [4], "scan")[0]
    np.testing.assert_allclose(tracked, answers["tracked"], atol=1e-3)
    assert set(model.traits([2, 3, 5]).source) == {"measured", "interpolated", "forecast"}


def test_the_seed_fixes_the_model_and_the_name_plays_no_part(series):
    renamed = PlantSeries(series, "maize_control_plant2")
    first, again, other = quick(series), quick(renamed), quick(series, seed=1)
    assert np.array_equal(first.at(3).points, again.at(3).points)
    assert not np.array_equal(first.at(3).points[:50], other.at(3).points[:50])


def test_a_georeferenced_plant_fits_as_well(series):
    offset = np.array([4.2e8, 5.3e9, 4e5])
    far = quick(series.with_scans(replace(scan, points=scan.points + offset) for scan in series))
    near = quick(series).at(5, "scan").points
    assert chamfer_distance(far.at(5, "scan").points - offset, near) < 1


def keep(scan, organ, count):
    "The scan with only `count` points of `organ`."
    return scan.select(
        np.delete(np.arange(len(scan)), np.flatnonzero(scan.organs == organ)[count:])
    )


AWKWARD = {
    "two scans": lambda scans: scans[:2],
    "a dozen points": lambda scans: [keep(scan, 2, 12) for scan in scans],
    "one point": lambda scans: [
        keep(scans[0], 2, 1),
        keep(scans[1], 1, 2),
        scans[2],
        keep(scans[3], 1, 1),
    ],
    "no stem": lambda scans: [keep(scan, 0, 0) for scan in scans],
    "a stem missed": lambda scans: [keep(scans[0], 0, 0), *scans[1:3], keep(scans[3], 0, 0)],
    "a stem of a point": lambda scans: [keep(scan, 0, 1) for scan in scans],
    "only a stem": lambda scans: [scan.select(scan.organs == 0) for scan in scans],
    "one leaf": lambda scans: [scan.select(scan.organs == 1) for scan in scans],
    "repeated points": lambda scans: [scan.select(np.arange(15000) // 10) for scan in scans],
    "minutes apart": lambda scans: [scans[0], replace(scans[1], day=0.002), *scans[2:]],
    "no growth": lambda scans: [replace(scans[2], day=day) for day in (0, 1, 2)],
    "large ids": lambda scans: [Scan(s.points, s.organs * 1000, s.day + 9000) for s in scans],
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_series_fit(series, change):
    awkward = series.with_scans(change(list(series)))
    model = quick(awkward)
    for day in np.linspace(*model.day_range, 9):
        points = model.at(day).points
        assert len(points) and np.abs(points).max() < 2000
    last = awkward[-1]
    fitted = model.at(last.day, "scan")
    for organ in [organ for organ in last.organ_ids if len(last.organ(organ)) > 50]:
        assert chamfer_distance(fitted.organ(organ), last.organ(organ)) < 5
        start = model.plant.fitted[organ].days[0]
        assert np.isfinite(model.track(last.organ(organ), organ, last.day, start, "scan")).all()
    assert len(model.traits())


def test_tissue_is_followed_to_two_per_cent():
    plant = synthetic_plant("maize", days=5, points=6000, seed=4, noise=0.05, random_pose=True)
    assert material_error(GrowField("draft", dense_points=0).fit(plant), plant) < 2


def test_frames_alone_need_no_torch(tmp_path):
    script = """
import sys
from growfields import GrowField
from growfields.datasets import synthetic_plant
series = synthetic_plant(days=3, points=800)
GrowField("frames").fit(series).save(sys.argv[1])
model = GrowField.load(sys.argv[1])
leaf = model.at(0.5).organ(1)
assert abs(model.track(leaf, 1, 0.5, [1.5])[0] - model.at(1.5).organ(1)[: len(leaf)]).mean() < 0.01
assert len(model.traits()) and "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "model.growfield"], check=True)


def test_codes_go_with_organs_in_any_order(series, tmp_path):
    settings = preset_settings("draft", steps=40, dense_points=0)
    prepared = prepare_fit(*register(series), settings)
    backwards = dict(reversed(prepared.examples.items()))
    plant = assemble(prepared, train_field(backwards, settings, 0, torch.device("cpu")))
    misses = [
        chamfer_distance(one.at(5).points, prepared.series[-1].points)
        for one in (plant, assemble(prepared))
    ]
    assert misses[0] < misses[1]
    save_plant(plant, {}, tmp_path / "model.growfield")
    assert np.array_equal(
        load_plant(tmp_path / "model.growfield")[0].at(3).points, plant.at(3).points
    )


def test_fitting_loads_only_what_it_needs():
    script = """
import sys
from growfields.core import GrowField
from growfields.datasets import synthetic_plant
GrowField("draft", steps=2).fit(synthetic_plant(days=2, points=500))
print(*sys.modules)"""
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "plotly", "open3d", "nbdev", "fastcore"} & set(loaded.stdout.split())


@pytest.mark.parametrize("name, most", list(zip(VALIDATION_PLANTS, [1.7, 0.6, 0.65, 0.23])))
def test_real_plants(real_scans, name, most):
    scores = fit_scores(benchmark_plant(name), preset="draft")
    assert scores["dense_cd"] < scores["strict_cd"] < most
    assert scores["epe"] < 2 and scores["flips"] == 0


def test_the_field_learns_what_frames_cannot(monkeypatch):
    "A blade whose widest part moves from its base to its tip keeps its length, width and pose."
    rng = np.random.default_rng(0)

    def blade(day):
        along, across = rng.random(12_000), rng.uniform(-1, 1, 12_000)
        outline = np.sin(np.pi * along ** (0.45 * 1.5**day))
        return np.c_[50 * along, 12 * across, 30 + 10 * along][np.abs(across) < outline]

    def scan(day):
        stem, leaf = rng.normal(np.linspace([0, 0, 0], [0, 0, 30], 500), 0.4), blade(day)[:2000]
        return Scan(np.r_[stem, leaf], [0] * 500 + [1] * 2000, day)

    series = PlantSeries(map(scan, [0, 1, 3, 4]))

    def misses():
        model = GrowField("draft", device="cpu", dense_points=0).fit(series, progress=False)
        carried = model.track(series[0].organ(1), 1, 0, [4], "scan")[0]
        unseen = model.plant.poses[0](blade(2))  # the pot has not moved
        between = chamfer_distance(model.at(2).organ(1), unseen)
        true_area = len(blade(2)) / 12_000 * 24 * np.hypot(50, 10)
        area = model.traits([2]).area_mm2[1] / true_area
        return chamfer_distance(carried, series[3].organ(1)), between, area

    last_day, between, area = misses()
    monkeypatch.setattr("growfields.model.field.training.run_steps", lambda *_: None)  # untrained
    still_last_day, still_between, _ = misses()
    assert last_day < still_last_day / 5 and between < still_between / 2
    assert area == pytest.approx(1, abs=0.05)


def test_traits_between_the_scans_of_a_real_fit():
    plant = synthetic_plant("maize", days=[0, 2, 4, 6], points=4000, noise=0.05, seed=7)
    model = GrowField("draft", device="cpu", dense_points=6000).fit(plant, progress=False)
    both = model.traits([1, 3, 5]).merge(plant.truth.traits([1, 3, 5]), on=["organ", "day"])
    both = both[both.flag == ""]  # not buds, which no scan has seen yet
    assert len(both) >= 7 and set(both.source) == {"interpolated"}
    for size in ("area_mm2", "length_mm", "width_mm"):
        assert (both[f"{size}_x"] / both[f"{size}_y"] - 1).abs().mean() < 0.04, size


def test_the_front_repeats_the_options_of_what_it_calls():
    def options(function):
        return {p.name: p.default for p in list(signature(function).parameters.values())[1:]}

    pairs = [(GrowField.plot, plot_growth), (GrowField.explore, explore)]
    for method, function in [*pairs, (GrowField.traits, trait_table)]:
        assert options(method) == options(function)
