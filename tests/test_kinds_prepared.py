"""A series that states kinds or parents keeps its ids, and is prepared as its seedling would be."""

from dataclasses import replace

import numpy as np
import pytest

from growfields import link_organs, segment
from growfields.datasets import synthetic_plant
from growfields.geometry.poses import unit
from growfields.prepare.pipeline import prepare_series
from growfields.prepare.register import register
from growfields.scans import ASSUMED_UNIT, LEFT_OUT, GrowFieldsError, Scan, ScanError

MAIN, BRANCH, TILLER, FRUIT = 9, 20, 21, 22
SEEDLING = synthetic_plant("tomato", days=[4, 5, 6, 7, 8], points=2500, random_pose=True)


def rod(start, end, rng):
    return np.linspace(start, end, 400) + 0.7 * unit(rng.normal(size=(400, 3)))


def renumbered(seedling):
    "Its stem as organ 9, and its first leaf as organ 0."
    ids = np.array([MAIN, 0, 2, 3, 4, 5, 6])
    scans = [replace(scan, organs=ids[scan.organs]) for scan in seedling]
    return seedling.replace(scans=scans, kinds={MAIN: "stem", 0: "leaf"})


def bushy():
    "With a tiller, and a branch that hangs a large fruit by the foot until it is picked on day 7."
    rng, plant, scans = np.random.default_rng(0), renumbered(SEEDLING), []
    for scan, pose in zip(plant, SEEDLING.truth.poses):
        parts = {
            BRANCH: rod([0, 0, 3], [20, 0, 0], rng),
            TILLER: rod([-2, 0, 0], [-25, 0, 30], rng),
        }
        if scan.day < 7:
            parts[FRUIT] = [35, 0, -10] + 25 * unit(rng.normal(size=(3000, 3)))
        points = np.vstack([scan.points, *map(pose.inverse(), parts.values())])
        organs = np.repeat(list(parts), [len(part) for part in parts.values()])
        scans.append(Scan(points, np.r_[scan.organs, organs], scan.day))
    kinds = plant.kinds | {BRANCH: "stem", TILLER: "stem", FRUIT: "fruit"}
    return plant.replace(scans=scans, kinds=kinds, parents={BRANCH: MAIN, FRUIT: BRANCH})


def rosette():
    scans = [scan.select(scan.organs != MAIN) for scan in renumbered(SEEDLING)]
    return SEEDLING.replace(scans=scans, kinds={0: "leaf"})


def only(plant, *organs):
    return plant.with_scans(scan.select(np.isin(scan.organs, organs)) for scan in plant)


def same_ids(first, second):
    "Whether each point has one id in both series, in whatever order they list their points."

    def ids(scan):
        return scan.organs[np.lexsort(scan.points.T)]

    return all(np.array_equal(ids(a), ids(b)) for a, b in zip(first, second, strict=True))


PLANTS = {
    "renumbered": renumbered(SEEDLING),
    "bushy": bushy(),
    "rosette": rosette(),
    "compound": SEEDLING.replace(kinds={3: "leaflet"}, parents={3: 2}),
    "fruit alone": only(bushy()[:3], FRUIT),
    "stems alone": only(bushy(), MAIN, BRANCH, TILLER),
}


@pytest.mark.parametrize("name", PLANTS)
def test_ids_kinds_and_parents_come_through(name):
    plant = PLANTS[name].replace(unit=ASSUMED_UNIT)
    assert link_organs(plant) is plant
    prepared, links = prepare_series(plant)
    assert same_ids(prepared, plant) and links == [] and prepared.doubts == ()
    thinned = prepare_series(plant, max_points=1000)[0]
    for series in (prepared, thinned, register(prepared)[0]):
        assert (series.kinds, series.parents) == (plant.kinds, plant.parents)
        assert [scan.organ_ids for scan in series] == [scan.organ_ids for scan in plant]


@pytest.mark.parametrize("name", ["renumbered", "bushy", "compound"])
def test_only_the_main_stem_and_leaves_say_which_way_is_up(name):
    for found, expected in zip(register(PLANTS[name])[1], register(SEEDLING)[1]):
        np.testing.assert_allclose(found.rotation, expected.rotation, atol=1e-9)
        np.testing.assert_allclose(found.translation, expected.translation, atol=1e-6)


def test_a_rosette_stands_upright():
    for found, true in zip(register(PLANTS["rosette"])[1], SEEDLING.truth.poses):
        assert found.rotation[2] @ true.rotation[2] > np.cos(np.radians(15))


def test_bad_scans_of_a_bushy_plant_are_repaired_or_left_out_whole():
    plant = PLANTS["bushy"]

    def prepared_with(scan):
        given = plant.with_scans([*plant[:2], scan, *plant[3:]])
        prepared = prepare_series(given)[0]
        return prepared, list(prepared.mirrored_days)

    for factors, days in [(0.1, []), ([-1, 1, 1], [6])]:
        repaired, mirrored = prepared_with(replace(plant[2], points=plant[2].points * factors))
        assert same_ids(repaired, plant) and mirrored == days
        np.testing.assert_allclose(np.sort(repaired[2].points, 0), np.sort(plant[2].points, 0))
        assert prepare_series(repaired)[0].mirrored_days == ()
    enlarged, _ = prepared_with(replace(plant[2], points=plant[2].points * 1.3))
    assert 6 not in enlarged.days and enlarged.doubts[0].cause.startswith(LEFT_OUT)


def test_corrections_never_move_a_kind_or_a_parent():
    plant = PLANTS["bushy"]
    corrected = link_organs(plant, [(6, 0, 2), (6, FRUIT, -1)])
    assert np.array_equal(corrected[2].organ(2), plant[2].organ(0))
    assert np.array_equal(corrected[2].organ(0), plant[2].organ(2))
    assert FRUIT not in corrected[2].organ_ids and corrected.kinds == plant.kinds
    assert same_ids(corrected[3:], plant[3:])
    for rows in [[(6, FRUIT, 30)], [(6, 2, FRUIT)], [(6, MAIN, TILLER)], [(6, 2, 2), (6, 2, 3)]]:
        with pytest.raises(GrowFieldsError, match="states kinds or parents"):
            prepare_series(plant, rows)


def test_a_scan_without_labels_is_refused_or_left_out():
    plant = PLANTS["bushy"]
    partly = plant.with_scans([plant[0], plant.without_labels()[1], *plant[2:]])
    for step in (prepare_series, segment):
        with pytest.raises(ScanError, match="day 5 has no labels.*states kinds"):
            step(partly)
    prepared, _ = prepare_series(partly, segment=False)
    assert 5 not in prepared.days and prepared.kinds == plant.kinds


def test_new_labels_drop_the_kinds_of_the_old():
    relabelled, _ = prepare_series(PLANTS["renumbered"][3:], relabel=True)
    assert relabelled.kinds == {} and relabelled.main_stem == 0


def test_one_label_for_many_leaves_is_refused_unless_it_is_a_stem():
    maize = synthetic_plant("maize", days=[7, 8, 9], points=2000)
    classes = maize.with_scans(replace(scan, organs=scan.organs.clip(max=1)) for scan in maize)
    with pytest.raises(ScanError, match="class labels"):
        prepare_series(classes.replace(kinds={1: "leaf"}))
    assert len(prepare_series(classes.replace(kinds={1: "stem"}))[0]) == 3
