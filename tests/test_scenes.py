"""Trays, scales, and kinds of organ in users' files."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plyfile import PlyData, PlyElement
from pypcd4 import PointCloud
from scipy.spatial.transform import Rotation

from growfields import Cluster, link_organs, read_series, run_batch, split_plants
from growfields.benchmarks.linking import season_benchmark, shuffle_labels
from growfields.datasets import synthetic_plant
from growfields.datasets.props import soil, tag, tray, with_props
from growfields.geometry.poses import turn_about_z
from growfields.prepare.pipeline import prepare_series
from growfields.scans import PlantSeries, Scan, ScanError

PLANTS = [synthetic_plant("tomato", days=[3, 5, 7], points=1000, seed=seed) for seed in range(5)]
PLACES = {"A1": (0, 0), "A2": (120, 0), "A3": (240, 0), "B1": (0, -120), "B3": (240, -120)}
TRAY = tray(PLANTS, list(PLACES.values()), radius=60, soil_points=1200)


def owners(plants):
    "By place, the true plant that most of the points are of, in each scan."
    return {
        plant.metadata["place"]: [int(np.median(scan.values["plant"])) for scan in plant]
        for plant in plants
    }


def test_plants_keep_their_names_when_the_tray_is_turned_in_a_scanner_with_y_up():
    scans = [*TRAY[:2], replace(TRAY[2], points=TRAY[2].points @ turn_about_z(2.0) + 50)]
    y_up = Rotation.from_euler("x", -90, degrees=True)
    plants = split_plants(TRAY.with_scans(replace(s, points=y_up.apply(s.points)) for s in scans))
    assert owners(plants) == {place: [index] * 3 for index, place in enumerate(PLACES)}
    assert plants[0].up == "y" and plants[0].name == "tray_A1"
    assert [(doubt.day, doubt.cause) for doubt in plants[0].doubts] == [(7, "the tray was turned")]


def test_a_late_plant_and_a_dead_one_keep_their_places_and_a_tag_gets_none():
    label = tag(60, 400, np.random.default_rng(0)) * [0.3, 0.3, 1] + [120, -120, 0]
    scans = []
    for scan, absent in zip(TRAY, [1, None, 3]):
        scan = scan.select(scan.values["plant"] != absent)
        owner = np.r_[scan.values["plant"], [-1] * len(label)]
        scans.append(Scan(np.r_[scan.points, label], None, scan.day, values={"plant": owner}))
    plants = split_plants(PlantSeries(scans))
    assert owners(plants) == {
        "A1": [0] * 3,
        "A2": [1] * 2,
        "A3": [2] * 3,
        "B1": [3] * 2,
        "B3": [4] * 3,
    }
    assert [doubt.day for plant in plants for doubt in plant.doubts] == [3, 7]


def test_a_labelled_tray_keeps_its_labels():
    labelled = TRAY.with_scans(replace(scan, organs=scan.values["organ"]) for scan in TRAY)
    for found, true in zip(split_plants(labelled), PLANTS, strict=True):
        assert np.array_equal(found[2].organs, true[2].organs)


def test_a_tray_that_was_thinned_as_it_was_read_is_still_refused(tmp_path):
    middle = tray(PLANTS[:3], [(-110, 0), (0, 0), (110, 0)], radius=90)
    np.save(tmp_path / "day3.npy", middle[0].points)
    with pytest.raises(ScanError, match="show 3 plants.*batch"):
        prepare_series(read_series(tmp_path, max_points=8000))


def test_scans_are_scaled_by_a_manifest_or_by_their_pot(tmp_path):
    pot, factors = soil(50, 6000, np.random.default_rng(0), pot=True), [0.01, 0.013, 0.008]
    for seed, (scan, factor) in enumerate(zip(PLANTS[0], factors)):
        potted = with_props(scan, pot)
        points = factor * Rotation.random(random_state=seed).apply(potted.points)
        np.savetxt(tmp_path / f"day{scan.day:g}.txt", np.c_[points, potted.organs])
    by_pot = read_series(tmp_path, pot_diameter=100)
    listing = {"file": [scan.name for scan in by_pot], "scale": np.reciprocal(factors)}
    pd.DataFrame(listing).to_csv(tmp_path / "scans.csv", index=False)
    for series, tolerance in [(by_pot, 0.02), (read_series(tmp_path), 1e-6)]:
        for scan, true in zip(series, PLANTS[0]):
            assert scan.organ(1).var(0).sum() ** 0.5 == pytest.approx(
                true.organ(1).var(0).sum() ** 0.5, rel=tolerance
            )
    with pytest.raises(ScanError, match="diameter in mm"):
        read_series(tmp_path, pot_diameter=0.1)


BRANCHING = synthetic_plant("branching", days=[8, 9], points=3000)


def family(series):
    "The kind of each point's organ and of its parent, and how many organs there are."
    parents = {one: series.parent(one) for one in series.organ_ids}
    kinds = {one: (series.kind(one), up is None or series.kind(up)) for one, up in parents.items()}
    return [kinds[organ] for organ in series[-1].organs], len(kinds)


def path_name(organ):
    parent, kind = BRANCHING.parent(organ), BRANCHING.kind(organ)
    if parent is None:
        return "stem"
    own = f"{'branch' if kind == 'stem' else kind}_{organ}"
    return own if parent == BRANCHING.main_stem else f"{path_name(parent)}_{own}"


@pytest.mark.parametrize("way", ["names", "columns"])
def test_kinds_and_parents_come_from_files(tmp_path, way):
    for scan in BRANCHING:
        table = pd.DataFrame(scan.points, columns=list("xyz")).assign(organ=scan.organs)
        if way == "names":
            table["organ"] = table.organ.map(path_name)
        else:
            table["kind"], table["parent"] = (
                table.organ.map(f) for f in (BRANCHING.kind, BRANCHING.parent)
            )
        table.to_csv(tmp_path / f"day{scan.day:g}.csv", index=False)
    assert {"fruit", "leaflet"} <= set(BRANCHING.kinds.values())
    assert family(read_series(tmp_path)) == family(BRANCHING)


def test_leaves_are_linked_beside_a_class_of_fruit(tmp_path):
    plant = synthetic_plant("tomato", days=[5, 6, 7], points=1500)
    for scan, true in zip(shuffle_labels(plant), plant):
        ball = np.random.default_rng(0).normal((15, 15, 20), 2, (200, 3))
        table = pd.DataFrame(np.r_[scan.points, ball], columns=list("xyz"))
        table["class"] = [*np.where(true.organs == 0, "stem", "leaf"), *["fruit"] * 200]
        table["instance"] = np.r_[scan.organs + 1, [1] * 200]
        table.to_csv(tmp_path / f"day{scan.day:g}.csv", index=False)
    linked = link_organs(read_series(tmp_path))
    assert linked.organs_of("fruit") == [101]
    pairs = {pair for a, b in zip(linked, plant) for pair in zip(a.organs, b.organs)}
    assert len(pairs) == len(plant.organ_ids)


def test_colours_are_read_and_survive_preparation(tmp_path):
    first, second = PLANTS[0][:2]
    rows = np.rec.fromarrays(
        [*first.points.T, *np.full((3, len(first)), [[9], [200], [30]]), first.organs],
        formats="f8,f8,f8,u1,u1,u1,i4",
        names="x,y,z,red,green,blue,label",
    )
    PlyData([PlyElement.describe(rows, "vertex")]).write(tmp_path / "day3.ply")
    packed = PointCloud.encode_rgb(np.tile(np.uint8([9, 200, 30]), (len(second), 1)))
    cloud = PointCloud.from_xyzrgbl_points(np.c_[second.points, packed, second.organs])
    cloud.save(tmp_path / "day5.pcd")
    for scan in prepare_series(read_series(tmp_path))[0].without_labels():
        assert [scan.values[key].mean() for key in ("red", "green", "blue")] == [9, 200, 30]


def test_the_leaves_of_a_whole_season_keep_their_order(other_scans):
    season = read_series(other_scans / "tall_maize")
    scores = season_benchmark(season, [0]).iloc[0]
    assert scores.older_above_younger <= 0.04 and 17 <= scores.ids <= 21


def test_batch_splits_a_tray_once_and_gives_each_place_its_genotype(tmp_path):
    for scan in tray(PLANTS[:2], [(0, 0), (120, 0)], soil_points=1200)[1:]:
        np.savetxt(tmp_path / f"day{scan.day:g}.txt", np.c_[scan.points, scan.values["organ"]])
    rows = ["file,place,genotype", "day5.txt,,", "day7.txt,,", ",A1,wild", ",A2,dwarf"]
    (tmp_path / "layout.csv").write_text("\n".join(rows))
    for status in ("fitted", "unchanged"):
        options = {"preset": "frames", "progress": False}
        plants = run_batch(tmp_path, tmp_path / "out", Cluster(workers=0), **options).plants
        assert plants.status.tolist() == [status] * 2
    assert dict(zip(plants.place, plants.genotype)) == {"A1": "wild", "A2": "dwarf"}
