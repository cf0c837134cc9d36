from dataclasses import replace

import numpy as np
import pytest

from growfields.benchmarks.linking import (
    count_correct,
    false_alarms,
    link_benchmark,
    shuffle_labels,
    summarise_links,
)
from growfields.datasets import synthetic_plant
from growfields.datasets.public import trackplant3d
from growfields.evaluation.split import TEST_PLANTS, VALIDATION_PLANTS, tuning_plants
from growfields.prepare.link import link_organs, repair_ids
from growfields.prepare.mapping import Link, apply_links, write_links
from growfields.prepare.match import PAIR_WEIGHTS
from growfields.prepare.stem import STEM_WEIGHTS
from growfields.prepare.thin import thin
from growfields.prepare.weights import (
    fit_pair_weights,
    fit_stem_weights,
    leafy_plants,
    shedding_plants,
)
from growfields.scans import PlantSeries, Scan

KINDS = ["maize", "tomato"]


def same_ids(first, second):
    return all(np.array_equal(a.organs, b.organs) for a, b in zip(first, second, strict=True))


def relabelled(series, index, organs):
    scans = list(series)
    scans[index] = replace(scans[index], organs=organs)
    return series.with_scans(scans)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_ids_are_recovered_and_correct_ones_kept(kind, seed):
    plant = synthetic_plant(
        kind, days=[0, 1, 2, 4, 5, 6, 7, 9], seed=seed, shed=seed, noise=0.2, random_pose=True
    )
    plant = plant.with_scans(replace(scan, points=scan.points + [5e8, 5e9, 0]) for scan in plant)
    assert repair_ids(plant) == (plant, [])
    linked, mapping = repair_ids(shuffle_labels(plant, seed))
    assert same_ids(linked, plant) and "did not persist" in linked.notes[-1]
    assert len(mapping) == sum(len(scan.organ_ids) for scan in plant)


def test_points_their_order_and_ignored_rows_are_kept():
    plant, rng = synthetic_plant("tomato", days=[4, 5, 6]), np.random.default_rng(0)
    scans = [scan.select(rng.permutation(len(scan))) for scan in plant]
    plant = plant.with_scans(replace(s, organs=np.r_[[-1] * 99, s.organs[99:]]) for s in scans)
    linked = link_organs(shuffle_labels(plant))
    assert same_ids(linked, plant)
    assert all(np.array_equal(a.points, b.points) for a, b in zip(linked, plant))


@pytest.mark.parametrize("kind", KINDS)
def test_correct_ids_stay_whatever_their_numbers(kind):
    plant = synthetic_plant(kind, days=6, shed=2, random_pose=True)
    numbers = np.array([0, 907, 12, 5, 2**30, 1, 44])
    odd = plant.with_scans(replace(scan, organs=numbers[scan.organs]) for scan in plant)
    assert not false_alarms([odd])["relinked"].any()
    assert link_organs(odd) is odd


@pytest.mark.parametrize("missing", [0, 3])
def test_an_organ_missing_from_one_scan_is_no_fault(missing):
    plant = synthetic_plant("tomato", days=range(4, 10))
    gappy = relabelled(plant, 3, np.where(plant[3].organs == missing, -1, plant[3].organs))
    assert repair_ids(gappy) == (gappy, [])
    assert same_ids(link_organs(shuffle_labels(gappy)), gappy)


def test_a_stem_under_another_number_becomes_zero():
    plant = synthetic_plant("maize", days=[5, 6, 7])
    given = apply_links(plant, [Link(day, 0, 30) for day in plant.days])
    assert same_ids(repair_ids(given)[0], plant)


def test_ids_that_are_never_reused_are_linked():
    plant = synthetic_plant("tomato", days=6)
    given = plant.with_scans(
        replace(scan, organs=np.where(scan.organs, scan.organs + 10 * int(scan.day), 0))
        for scan in plant
    )
    assert same_ids(repair_ids(given)[0], plant)


@pytest.mark.parametrize("shuffle", [False, True])
def test_split_and_merged_leaves_are_mended_and_the_mapping_replays(shuffle, tmp_path):
    plant = synthetic_plant("maize", seed=1)
    leaf = np.flatnonzero(plant[3].organs == 2)
    organs = plant[3].organs.copy()
    organs[leaf[plant[3].points[leaf, 2].argsort()[len(leaf) // 2 :]]] = 20
    faulty = apply_links(relabelled(plant, 3, organs), [Link(7, 3, 2)])
    faulty = shuffle_labels(faulty) if shuffle else faulty
    mended, mapping = repair_ids(faulty)
    assert mended.organ_ids == plant.organ_ids
    assert min((a.organs == b.organs).mean() for a, b in zip(mended, plant)) > 0.98
    write_links(tmp_path / "links.csv", mapping)
    assert same_ids(repair_ids(faulty, tmp_path / "links.csv")[0], mended)


def test_corrections_can_rotate_ids_and_set_an_organ_aside():
    plant = synthetic_plant("maize", days=[7, 8, 9])
    corrected = link_organs(plant, [(9, 1, 2), (9, 2, 3), (9, 4, -1)])
    assert np.array_equal(corrected[2].organs, np.array([0, 2, 3, 1, -1, 5])[plant[2].organs])
    assert same_ids(corrected[:2], plant[:2]) and "your corrections" in corrected.notes[-1]


@pytest.mark.parametrize("days, leaves, points", [(170, 5, 800), (6, 60, 20000)])
def test_long_series_and_leafy_plants(days, leaves, points):
    times = np.linspace(0, 9, days) if days > 100 else np.r_[0, 60 + np.arange(days)]
    plant = synthetic_plant("tomato", days=times, leaves=leaves, points=points)[1:]
    counts = count_correct(plant, link_organs(shuffle_labels(plant)))
    assert counts["identity"] == counts["ids"]


def test_degenerate_series_pass_through():
    rng, whole = np.random.default_rng(0), synthetic_plant("maize", days=[5, 6, 7], points=900)
    for series in [
        whole[:1],
        whole.with_scans(scan.select(np.r_[:3, np.flatnonzero(scan.organs)]) for scan in whole),
        whole.with_scans(scan.select(scan.organs == 0) for scan in whole),
        whole.with_scans(scan.select(scan.organs == 2) for scan in whole),
        whole.with_scans(replace(scan, organs=None) for scan in whole),
        relabelled(whole, 1, None),
        PlantSeries([Scan(np.zeros((2, 3)), [0, 1], day) for day in range(3)]),
        PlantSeries([Scan(rng.normal(size=(day, 3)), [0, 1, 1][:day], day) for day in range(4)]),
    ]:
        assert repair_ids(series) == (series, [])


def test_real_plants_halve_the_published_errors(real_scans):
    table = summarise_links(link_benchmark()).query("group == 'all'").set_index("species")
    for species, least in {"maize": 100, "sorghum": 91, "tobacco": 82, "tomato": 94}.items():
        assert table["ltta"][species] >= least


def test_correct_real_ids_are_kept(real_scans):
    assert [
        name for name in TEST_PLANTS + VALIDATION_PLANTS if repair_ids(trackplant3d(name))[1]
    ] == []


@pytest.mark.parametrize("name", ["tobacco_shade_plant3", "tomato1_control1_plant2"])
def test_the_data_sets_own_swaps_are_found(real_scans, name):
    assert same_ids(repair_ids(trackplant3d(name, corrected=False))[0], trackplant3d(name))


def test_a_sparse_scan_that_is_hard_to_stand_up_keeps_its_ids(real_scans):
    assert not repair_ids(thin(trackplant3d("tobacco_control_plant1"), 1500))[1]


def test_the_stems_weights_are_those_that_the_tuning_plants_give(real_scans):
    fitted = fit_stem_weights(
        [*map(trackplant3d, tuning_plants()), *shedding_plants(), *leafy_plants()]
    )
    assert fitted == pytest.approx(STEM_WEIGHTS, abs=0.5)


def test_refitted_pair_weights_link_nearly_as_well_as_the_shipped_ones(real_scans, monkeypatch):
    fitted = fit_pair_weights([*map(trackplant3d, tuning_plants()), *shedding_plants()])
    shipped = link_benchmark(tuning_plants()).identity.sum()
    for name, weight in fitted.items():
        monkeypatch.setitem(PAIR_WEIGHTS, name, weight)
    assert link_benchmark(tuning_plants()).identity.sum() > 0.97 * shipped
