"""From unlabelled scans to growth curves, as a user meets it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from plyfile import PlyData
from safetensors.torch import save_file
from scipy.spatial.transform import Rotation
from test_cli import run

from growfields import GrowField, PlantSeries, Scan, read_series, segment
from growfields.benchmarks import segmentation
from growfields.datasets import synthetic_plant, trackplant3d
from growfields.datasets.props import stake, with_props
from growfields.evaluation.split import TEST_PLANTS, UNTUNED_PLANTS
from growfields.geometry import ground
from growfields.prepare.segmenting import series as over_time
from growfields.prepare.segmenting.examples import potted
from growfields.prepare.segmenting.network import load_segmenter
from growfields.prepare.segmenting.scan import node_organs, predict
from growfields.scans import ScanError
from growfields.traits.tables import trait_tables
from growfields.viz.exports import write_labels


def scores(truth, found):
    return segmentation.summarise_labels(pd.DataFrame([segmentation.label_scores(truth, found)]))


@pytest.fixture(scope="module")
def plant():
    return synthetic_plant("tomato", days=[5, 6, 7], leaves=4, points=3000, noise=0.05, seed=5)


@pytest.fixture(scope="module")
def folder(plant, tmp_path_factory):
    "The plant in a pot, as bare coordinates."
    folder = tmp_path_factory.mktemp("bare")
    for scan in plant:
        np.savetxt(folder / f"day{scan.day:g}.xyz", potted(scan, np.random.default_rng(1)).points)
    return folder


def test_labels_do_not_depend_on_pose_scale_or_given_labels(plant):
    turn, scan = Rotation.from_rotvec([2, -1, 0.5]), plant[2]
    moved = Scan(turn.apply(scan.points) / 1000 + 5000, np.arange(len(scan)) % 3)
    first, second = (segment(PlantSeries([one]))[0] for one in (scan, moved))
    assert np.array_equal(second.points, moved.points)
    assert (first.organs == second.organs).mean() > 0.99


@pytest.mark.parametrize("points", [700, 150_000])
def test_any_density_is_labelled_in_full(points):
    truth = synthetic_plant("maize", days=[6], leaves=4, points=points, random_pose=True)
    found = segment(truth)
    assert np.array_equal(found[0].points, truth[0].points)
    assert scores(truth, found)["leaf WCov"] > 90


def test_stray_and_repeated_points_do_no_harm(plant):
    scan, strays = plant[2], np.random.default_rng(0).uniform(300, 900, (40, 3))
    found = segment(PlantSeries([Scan(np.r_[scan.points, scan.points, strays])]))[0]
    assert (found.organs[-40:] == -1).all()
    assert scores(plant[2:], [found.select(np.arange(len(scan)))])["mWCov"] > 90


def test_soil_goes_before_a_large_scan_is_thinned(plant, tmp_path):
    np.save(tmp_path / "day1.npy", potted(plant[2], np.random.default_rng(1), 40_000).points)
    series = read_series(tmp_path, max_points=4000)
    assert 0.95 * 3000 < len(series[0]) < 1.05 * 3000 and "soil" in series.notes[-1]


def test_a_large_scan_is_searched_for_soil_once(plant, monkeypatch):
    scan, sizes = Scan(potted(plant[2], np.random.default_rng(1), 40_000).points), []

    def counted(points, find_soil=ground.find_soil):
        sizes.append(len(points))
        return find_soil(points)

    monkeypatch.setattr(ground, "find_soil", counted)
    found = segment(PlantSeries([scan]))[0]
    assert sizes == [len(scan)] and (found.organs[3000:] == -1).mean() > 0.995


def test_neighbouring_scans_repair_a_merged_leaf(plant):
    found = predict(plant[1], load_segmenter())
    organs = node_organs(found)
    bridge = np.column_stack([np.flatnonzero(organs == leaf)[:9] for leaf in (1, 2)])
    pairs = np.r_[found.pairs, np.tile(bridge, (99, 1))]
    misled = replace(found, pairs=pairs, together=np.r_[found.together, [0.8] * 891])
    assert node_organs(misled).max() == organs.max() - 1
    assert np.array_equal(over_time._choose([plant[1], misled, plant[2]])[1].organs, organs)


@pytest.mark.parametrize(
    "shape, message",
    [
        (lambda box: box, "does not look like a plant"),
        (lambda box: box * [1, 1, 0], "does not look like a plant"),
        (lambda box: box * [1, 0, 0], "does not look like a plant"),
        (lambda box: box / np.linalg.norm(box, axis=1)[:, None], "does not look like a plant"),
        (lambda box: box[:100], "too sparse"),
        (lambda box: box[:0], "too sparse"),
        (lambda box: 0 * box, "too sparse"),
    ],
)
def test_what_is_no_plant_is_refused_by_name(shape, message):
    points = 50 * shape(np.random.default_rng(0).uniform(-1, 1, (2000, 3)))
    with pytest.raises(ScanError, match=f"day3.ply.*{message}"):
        segment(PlantSeries([Scan(points, name="day3.ply")]))


def test_a_bad_scan_among_labelled_ones_is_left_bare(plant):
    found = segment(plant.with_scans([plant[0], Scan(plant[1].points[:50], None, 6), plant[2]]))
    assert not found[1].organ_ids and "too sparse" in found.notes[-1]


def test_doubtful_organs_are_flagged(plant):
    unsure = [replace(s, values={"confidence": np.where(s.organs == 2, 0.4, 0.9)}) for s in plant]
    organs, whole = trait_tables(plant.with_scans(unsure[:1]))
    assert organs.organ[organs.flag.str.contains("doubtful")].tolist() == [2]
    assert "1 organ(s) with a doubtful" in whole.flag[0]


def test_fit_on_bare_scans_gives_the_growth_curve_and_says_how(plant, folder, tmp_path):
    status, printed = run("fit", folder, "-o", tmp_path, "--preset", "draft")
    assert status == 0 and "Labelled 3 of 3 scans automatically" in printed
    assert "Automatic labels." in (tmp_path / "report.html").read_text("utf-8")
    found = pd.read_csv(tmp_path / "traits.csv").query("source == 'measured'")
    truth = plant.truth.traits().groupby("day").area_mm2.sum()
    assert np.allclose(found.groupby("day").area_mm2.sum(), truth, rtol=0.06)
    saved = GrowField.load(tmp_path / "model.growfield").traits(plant.days)
    assert found.confidence.between(0.3, 1).all()
    assert np.allclose(saved.confidence.dropna(), found.confidence, atol=1e-3)


def test_labels_are_exported_corrected_read_back_and_learned_from(plant, folder, tmp_path):
    labels, weights = tmp_path / "labels", tmp_path / "mine.safetensors"
    assert run("segment", folder, "-o", labels)[0] == 0
    file = PlyData.read(labels / "day_7.ply", mmap=False)
    organs = file["vertex"]["scalar_organ"]
    assert (organs[3000:] == -1).mean() > 0.995 and (organs[:3000] >= 0).mean() > 0.98
    organs[:3000] = plant[2].organs
    file.write(labels / "day_7.ply")
    assert np.array_equal(read_series(labels)[2].organs, organs)

    status, printed = run("segment", folder, "-o", labels)
    assert status == 1 and "may hold your corrections" in printed
    assert np.array_equal(read_series(labels)[2].organs, organs)

    assert run("train-segmenter", labels, "-o", weights, "--steps", 4)[0] == 0
    tuned = segment(plant[2:], weights)
    assert "mine.safetensors" in tuned.notes[0] and scores(plant[2:], tuned)["mWCov"] > 88
    status, printed = run("check", folder, "--segmenter", labels / "manifest.csv")
    assert status == 1 and "not a segmenter's weights" in printed


def test_training_sees_no_test_plant(plant, monkeypatch):
    monkeypatch.setattr(segmentation, "trackplant3d", lambda name: PlantSeries(plant, name))
    names = {one.name for one in segmentation.training_plants()}
    assert len(names) == 27 and names.isdisjoint(TEST_PLANTS + UNTUNED_PLANTS)
    assert not any("tobacco" in one.name for one in segmentation.training_plants(["tobacco"]))


@pytest.mark.parametrize("name", ["sorghum_highlight_plant2", "tobacco_control_plant1"])
def test_real_plants_score_as_the_results_page_says(real_scans, name):
    records = pd.read_csv(Path(__file__).parents[1] / "nbs/results/records/segmentation.csv")
    recorded, truth = (
        segmentation.summarise_labels(records[records.plant == name]),
        trackplant3d(name),
    )
    assert (scores(truth, segment(truth)) - recorded)[["mWCov", "IoU"]].abs().max() < 1


def test_a_name_stays_text_in_the_manifest(tmp_path):
    write_labels(PlantSeries(synthetic_plant(days=2, points=300), "=1+1"), tmp_path)
    assert "day_0.ply,0,'=1+1" in (tmp_path / "manifest.csv").read_text()


def test_a_potted_rosette_from_above_has_leaves_and_no_stem():
    record = segmentation.simulated_record("rosette", seed=7)
    assert record["stems"] == 0 and abs(record["leaves"] - record["true_leaves"]) <= 1
    assert record["area"] == pytest.approx(record["seen_area"], rel=0.05)


def test_most_stakes_are_not_stem(plant):
    removed = 0
    for seed in range(8):
        scan = with_props(plant[2], stake(90, 700, np.random.default_rng(seed)))
        ignored = segment(PlantSeries([Scan(scan.points)]))[0].organs == -1
        removed += ignored[3000:].mean() > 0.9
        assert ignored[:3000].mean() < 0.02
    assert removed >= 6


def test_fruit_is_not_leaf_and_leaflets_count_as_one_leaf():
    true = synthetic_plant("branching", days=[8, 9], leaves=6, points=6000, seed=4)
    found = segment(true)
    is_fruit, called = (np.isin(one[1].organs, one.organs_of("fruit")) for one in (true, found))
    assert (is_fruit & called).sum() > 0.7 * (is_fruit | called).sum()
    assert len(found.organs_of("leaflet")) >= 9 and "simulated plants only" in found.notes[-1]
    counts = trait_tables(found)[1].leaf_count
    assert abs(counts.iloc[-1] - 6) <= 1


def test_tillers_are_stems_of_their_own():
    found = segment(synthetic_plant("cereal", days=[0], points=6000))
    assert [found.parent(stem) for stem in found.organs_of("stem")] == [None, 0, 0, 0]


def test_weights_that_know_three_classes_still_load(plant, tmp_path):
    weights = load_segmenter().state_dict()
    for name in ("head.1.weight", "head.1.bias"):
        weights[name] = torch.cat([weights[name][:3], weights[name][5:]])
    save_file(weights, tmp_path / "old.safetensors")
    assert scores(plant[2:], segment(plant[2:], tmp_path / "old.safetensors"))["leaf WCov"] > 90


@pytest.mark.parametrize("name", ["broadleaf_seedling.ply", "poplar.txt"])
def test_no_leaf_is_taken_for_soil_or_for_a_second_plant(other_scans, name):
    [scan] = segment(read_series(other_scans / "unlabelled" / name, unit="m"))
    assert np.mean(scan.organs == -1) < 0.05
