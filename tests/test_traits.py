import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from growfields.benchmarks.measurement import ANGLES, BLADES, RELIEFS, model_accuracy, scan_accuracy
from growfields.datasets import synthetic_plant, trackplant3d
from growfields.datasets.shapes import Blade
from growfields.scans import GrowFieldsError, PlantSeries, QueryError, Scan, ScanError
from growfields.traits.growth import leaf_table, phyllochron
from growfields.traits.leaves import measure_leaf
from growfields.traits.long import long_table
from growfields.traits.measured import SIZES
from growfields.traits.plants import shadow_area
from growfields.traits.tables import trait_table, trait_tables


@dataclass
class Biased:
    "A stand-in model that is a tenth too large."

    truth: object
    series: PlantSeries

    def at(self, day):
        scan = self.truth.at(day)
        return replace(scan, points=1.1 * scan.points)


@pytest.fixture(scope="module")
def plant():
    return synthetic_plant("maize", days=[0, 2, 4], leaves=3, points=2000)


def without(series, index, rows):
    "The series with one scan cut down to `rows(scan)`."
    scans = list(series)
    scans[index] = scans[index].select(rows(scans[index]))
    return series.with_scans(scans)


@pytest.fixture
def no_pivoting(monkeypatch):
    monkeypatch.setattr("growfields.benchmarks.measurement._pivoting_area", lambda points: np.nan)


def test_a_perfect_model_gives_the_true_traits(no_pivoting):
    errors = model_accuracy(lambda plant: plant.truth, [("maize", True)], days=8)["maize, basal"]
    assert errors.loc[["area_%", "length_%"]].max(axis=None) <= 2
    assert errors.loc[ANGLES].max(axis=None) <= 3
    assert errors.interpolated["peak_rate_%"] <= 5
    assert errors.interpolated["expansion_r_within_leaf"] > 0.95


def test_leaves_of_known_size(no_pivoting):
    table = scan_accuracy(counts=[300, 1500], seed=5)
    assert table.loc["all", "area_%"] <= 3 and table.loc["all", "length_%"] <= 2
    assert table.loc[[*BLADES, *RELIEFS], "area_%"].max() <= 4
    assert table.loc[list(BLADES), ANGLES].max(axis=None) <= 3
    assert table.loc["all"].filter(like="in_interval").min() >= 0.8


def test_half_the_error_of_ball_pivoting(plant):
    pytest.importorskip("open3d", reason="ball pivoting needs the mesh extra", exc_type=ImportError)
    errors = scan_accuracy(["flat", "strap"], [500]).loc["all"]
    assert errors["area_%"] <= errors["pivoting_area_%"] / 2
    ratio = (
        trait_table(plant[2], area_method="ball_pivoting").area_mm2 / trait_table(plant[2]).area_mm2
    )
    assert ratio.dropna().between(0.6, 0.999).all()


def test_missing_open3d_names_the_extra(plant, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(GrowFieldsError, match=r"growfields\[mesh\]"):
        trait_table(plant[0], area_method="ball_pivoting")


@pytest.mark.parametrize("scanner", ["both faces", "uneven density", "scan lines", "hole"])
def test_area_survives_the_scanner(scanner):
    rng, blade = np.random.default_rng(0), Blade(80, 30, (0.5, 0.7), pitch=1, arch=1, fold=0.2)
    u, v = blade.draw(3000, rng)
    points = blade.place(u, v)
    points = {
        "both faces": np.r_[points[:1000] + [0, 0, 0.4], points[:1000] - [0, 0, 0.4]],
        "uneven density": points[rng.random(3000) < 0.15 + 0.85 * u],
        "scan lines": blade.place(u.round(2), v),
        "hole": points[np.hypot(4 * (u - 0.4), v) > 0.4],
    }[scanner]
    assert measure_leaf(points, np.zeros(3)).area == pytest.approx(blade.area, rel=0.03)


def test_shadow_agrees_with_counting_pixels():
    triangles = np.random.default_rng(0).random((12, 3, 2))
    pixels = np.mgrid[0:1:300j, 0:1:300j].reshape(2, -1).T
    covered = np.zeros(len(pixels), bool)
    for first, *others in triangles:
        weights = (pixels - first) @ np.linalg.inv(others - first)
        covered |= (weights.min(axis=1) >= 0) & (weights.sum(axis=1) <= 1)
    assert shadow_area(triangles) == pytest.approx(covered.mean(), rel=0.02)


def test_scans_pin_a_biased_model(plant):
    table = trait_table(Biased(plant.truth, plant.truth.series), days=[1.9999, 2, 2.0001, 3])
    near = table[table.day < 3].groupby("organ")[[*SIZES, "insertion_height_mm"]]
    assert (near.max() / near.min()).max(axis=None) < 1.002
    area = table.query("organ == 2 and day == 3").area_mm2.item()
    assert area == pytest.approx(plant.truth.blade(2, 3).area, rel=0.03)


def test_a_missed_leaf_is_interpolated_and_flagged(plant):
    series = without(plant.truth.series, 1, lambda scan: scan.organs != 1)
    rows = trait_table(Biased(plant.truth, series), days=[0, 2, 4]).query("organ == 1")
    assert rows.source.tolist() == ["measured", "interpolated", "measured"]
    assert rows.flag.iloc[1] == "missing from this day's scan"


def test_a_shed_leaf_has_no_later_rows():
    plant = synthetic_plant("tomato", days=[0, 2, 4], leaves=3, shed=1, points=1500)
    organs, whole = trait_tables(plant.truth, days=[1, 2, 4])
    assert organs.query("organ == 1").day.tolist() == [1, 2]
    assert whole.leaf_count.tolist() == [2, 2, 2]


@pytest.mark.parametrize("count", [1, 15])
def test_few_points_give_an_empty_cell_and_a_flag(plant, count):
    series = without(
        plant.truth.series, 1, lambda s: (s.organs != 2) | ((s.organs == 2).cumsum() <= count)
    )
    organs, whole = trait_tables(Biased(plant.truth, series), days=[2, 3, 4])
    rows = organs.query("organ == 2")
    assert rows.area_mm2.isna().tolist() == [True, True, False]
    assert rows.flag.str.contains("too few points").tolist() == [True, True, False]
    assert "leaves out 1" in whole.flag[0] and not whole.flag[2]


@pytest.mark.parametrize("kept", [[0], [1], [1, 2]])
def test_part_of_a_plant(plant, kept):
    series = plant.with_scans(scan.select(np.isin(scan.organs, kept)) for scan in plant)
    (organs, whole), leaves = trait_tables(series), leaf_table(series)
    assert organs.organ.unique().tolist() == kept and organs.length_mm.gt(10).all()
    assert len(leaves) == whole.leaf_count[2] == np.count_nonzero(kept)
    assert np.isnan(phyllochron(leaves)[0]) and len(long_table(organs, whole, leaves, plant="p"))


def test_mistakes_name_their_remedy(plant):
    with pytest.raises(ScanError, match="a.txt is too sparse to segment"):
        trait_table(Scan(plant[0].points[:99], name="a.txt"))
    for days in (["Monday"], [np.nan]):
        with pytest.raises(QueryError, match="Give numbers"):
            trait_table(plant.truth, days)
    with pytest.raises(QueryError, match="no area method"):
        trait_table(plant, area_method="hull")
    assert trait_table(plant.truth, days=[]).empty


def test_measuring_needs_no_torch_or_open3d():
    code = "import sys, growfields.traits.growth; assert not {'torch', 'open3d'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_mature_real_leaf_stays_the_same(real_scans):
    table = trait_table(trackplant3d("maize_control_plant1"))
    first = table[table["rank"] == 1].area_mm2
    assert first.std() / first.mean() < 0.04 and table.query("organ > 0").area_mm2.notna().all()
