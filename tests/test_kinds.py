"""Plants that are not seedlings: branches, tillers, compound leaves, fruit and rosettes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from growfields import GrowField, PlantSeries, Scan, leaf_table, long_table, trait_tables
from growfields.datasets.shapes import Blade
from growfields.geometry.chamfer import chamfer_distance
from growfields.geometry.poses import UP, shortest_turn, unit

MAIN, BRANCH, TILLER, FRUIT = 5, 2, 9, 1
LOW_LEAF, TILLER_LEAF, COMPOUND, LEFT, RIGHT = 0, 7, 8, 3, 4
KINDS = {LOW_LEAF: "leaf", FRUIT: "fruit", LEFT: "leaflet", RIGHT: "leaflet"}
KINDS |= dict.fromkeys([MAIN, BRANCH, TILLER], "stem")
PARENTS = {BRANCH: MAIN, FRUIT: BRANCH, LEFT: COMPOUND, RIGHT: COMPOUND, TILLER_LEAF: TILLER}


def size(day):
    return 1 + 0.1 * day


def blade(length, azimuth):
    return Blade(length, length / 3, (0.5, 0.7), pitch=1.1, arch=0.4, azimuth=azimuth)


def bush(day):
    "Each organ's points. All grows evenly, and the branch sways. The fruit sets on day 2."
    rng = np.random.default_rng(round(10 * day))

    def tube(start, direction, length):
        around = rng.uniform(0, 2 * np.pi, 900)
        upright = np.c_[np.cos(around), np.sin(around), rng.uniform(0, length, 900)]
        return start + upright @ shortest_turn(UP, unit(np.array(direction, float))).T

    def leaf(base, length, azimuth):
        shape = blade(length, azimuth)
        return base + shape.place(*shape.draw(700, rng))

    sway = unit(np.array([1, 0.5 * (-1) ** (day // 2), 0.7]))
    rachis = unit(np.array([-1, 0, 0.5]))
    organs = {
        MAIN: tube([0, 0, 0], UP, 100),
        LOW_LEAF: leaf([0, 1, 30], 40, np.pi / 2),
        BRANCH: tube([0, 0, 55], sway, 50),
        COMPOUND: tube([0, 0, 80], rachis, 40),
        LEFT: leaf([0, 1, 80] + 30 * rachis, 24, np.pi / 2),
        RIGHT: leaf([0, -1, 80] + 38 * rachis, 24, -np.pi / 2),
        TILLER: tube([0, -25, 0], [0, -0.2, 1], 50),
        TILLER_LEAF: leaf([0, -34, 40], 30, -np.pi / 2),
    }
    if day >= 2:
        organs[FRUIT] = [0, 0, 46] + 45 * sway + 8 * unit(rng.normal(size=(700, 3)))
    return {organ: size(day) * points for organ, points in organs.items()}


def scan(day):
    organs = bush(day)
    labels = np.repeat(list(organs), [len(points) for points in organs.values()])
    return Scan(np.vstack(list(organs.values())), labels, day)


@pytest.fixture(scope="module")
def series():
    return PlantSeries(map(scan, [0, 2, 4, 6]), kinds=KINDS, parents=PARENTS)


@pytest.fixture(scope="module", params=["frames", "draft"])
def model(series, request):
    return GrowField(request.param, steps=40, dense_points=6000).fit(series, progress=False)


def test_each_kind_has_its_own_measurements(series):
    organs, whole = trait_tables(series[1:])
    assert set(organs.flag) == set(whole.flag) == {""}
    rows = organs[organs.day == 4].set_index("organ")
    assert rows.kind.to_dict() == KINDS | {COMPOUND: "leaf", TILLER_LEAF: "leaf"}
    assert rows.parent.dropna().to_dict() == PARENTS | {LOW_LEAF: MAIN, COMPOUND: MAIN}
    lengths = {MAIN: 100, BRANCH: 50, COMPOUND: 40, TILLER: 50, FRUIT: 16, LEFT: 24, LOW_LEAF: 40}
    for organ, length in lengths.items():
        assert rows.length_mm[organ] == pytest.approx(size(4) * length, rel=0.05), organ
    assert rows.width_mm[FRUIT] == pytest.approx(size(4) * 16, rel=0.02)
    assert set(rows.area_mm2.dropna().index) == {LOW_LEAF, LEFT, RIGHT, TILLER_LEAF}
    assert rows["rank"].dropna().to_dict() == {LOW_LEAF: 1, COMPOUND: 2, TILLER_LEAF: 1}
    assert rows.internode_mm[COMPOUND] == pytest.approx(size(4) * 50, rel=0.05)
    assert rows.insertion_angle_deg[COMPOUND] == pytest.approx(np.degrees(np.arctan(2)), abs=4)

    day = whole.set_index("day").loc[4]
    area = sum(blade(size(4) * length, 0).area for length in (40, 24, 24, 30))
    assert day.leaf_count == 3 and day.leaf_area_mm2 == pytest.approx(area, rel=0.03)
    assert day.stem_length_mm == rows.length_mm[MAIN]
    long = long_table(organs, plant="bush")
    assert set(long.query("organ == @FRUIT and variable == 'width_mm'").trait) == {"Fruit width"}


def test_a_compound_leaf_has_the_area_of_its_leaflets():
    still = [replace(scan(2), day=day) for day in range(5)]
    leaves = leaf_table(PlantSeries(still, kinds=KINDS, parents=PARENTS)).set_index("organ")
    assert set(leaves.index) == {LOW_LEAF, COMPOUND, TILLER_LEAF}
    area = 2 * blade(size(2) * 24, 0).area
    assert leaves.final_area_mm2[COMPOUND] == pytest.approx(area, rel=0.03)


def test_every_organ_is_fitted(model, series):
    fitted = model.at(6, "scan")
    for organ in series.organ_ids:
        assert chamfer_distance(fitted.organ(organ), series[-1].organ(organ)) < 2, organ
    carried = model.track(series[1].organ(FRUIT), FRUIT, 2, [6], "scan")[0]
    assert chamfer_distance(carried, series[-1].organ(FRUIT)) < 2.3  # sampling alone: 1.9


@pytest.mark.parametrize("day", [1, 3, 5, 8])
def test_organs_stay_on_their_parents(model, series, day):
    plant = model.at(day)
    assert plant.organ_ids == series.organ_ids
    for organ in set(series.organ_ids) - {MAIN, TILLER}:
        parent = KDTree(plant.organ(series.parent(organ)))
        assert parent.query(plant.organ(organ))[0].min() < 2.5, organ  # mm: two spacings


def test_kinds_are_saved(model, tmp_path):
    model.save(tmp_path / "bush.growfield")
    loaded = GrowField.load(tmp_path / "bush.growfield")
    assert (loaded.series.kinds, loaded.series.parents) == (KINDS, PARENTS)
    assert np.array_equal(loaded.at(7).points, model.at(7).points)


@pytest.mark.parametrize("missing_from", [[0, 2], [4, 6], [0, 2, 4, 6]])
def test_a_parent_may_be_missing(series, missing_from):
    scans = [s.select(s.organs != COMPOUND) if s.day in missing_from else s for s in series]
    model = GrowField("frames", dense_points=0, keep_scans=True).fit(series.with_scans(scans))
    leaflet = model.plant.poses[0](bush(3)[LEFT])
    assert chamfer_distance(model.at(3).organ(LEFT), leaflet) < 2
    assert (trait_tables(model)[1].leaf_count == 3).all() and len(leaf_table(model)) == 3


def test_a_rosette_has_no_stem_and_leaf_0_is_a_leaf():
    def rosette(day):
        rng = np.random.default_rng(day)
        blades = [blade(30 * size(day), 2.4 * rank) for rank in range(5)]
        points = [shape.place(*shape.draw(500, rng)) for shape in blades]
        return Scan(np.vstack(points), np.repeat(range(5), 500), day)

    series = PlantSeries(map(rosette, [0, 2, 4]), kinds={0: "leaf"})
    organs, whole = trait_tables(GrowField("frames").fit(series), [3])
    assert whole.leaf_count.item() == 5 and whole.stem_length_mm.isna().all()
    assert organs.area_mm2.to_numpy() == pytest.approx(blade(30 * size(3), 0).area, rel=0.04)
    assert organs.parent.isna().all() and "guessed upright" in whole.flag.item()
