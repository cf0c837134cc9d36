"""Sizes and rates that draw on a leaf's whole series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

from growfields import (
    GrowField,
    leaf_table,
    local_expansion,
    read_series,
    trait_table,
    trait_tables,
)
from growfields.benchmarks.curves import DAYS, curve_scores, logistic, scanned
from growfields.datasets import synthetic_plant, trackplant3d
from growfields.datasets.scanner import as_shell, as_voxels, seen_from
from growfields.evaluation.scores import material_error
from growfields.geometry.chamfer import chamfer_distance
from growfields.traits.curves import fit_curves
from growfields.traits.evidence import Readings, weigh
from growfields.traits.measured import SIZES


@pytest.fixture(scope="module")
def plant():
    return synthetic_plant("maize", days=8, leaves=3, points=4000, noise=0.05)


@pytest.fixture(scope="module")
def model(plant):
    return GrowField("frames", dense_points=3000).fit(plant)


def with_scan(plant, index, scan):
    return plant.with_scans([*plant[:index], scan, *plant[index + 1 :]])


def test_clean_leaves_keep_their_areas(plant):
    both = trait_table(plant).merge(plant.truth.traits(), on=["organ", "day"])
    assert (both.area_mm2_x / both.area_mm2_y - 1).abs().mean() < 0.015
    assert set(both.flag) == {""} and both.seen_share.min() > 0.9


def test_sizes_rates_and_peaks_are_one_curve(model):
    days = np.linspace(2, 7, 51)
    leaf, life = model.traits(days).query("organ == 2"), leaf_table(model).set_index("organ").loc[2]
    for size, rate in [
        ("area_mm2", "growth_rate_mm2_per_day"),
        ("length_mm", "elongation_mm_per_day"),
    ]:
        slopes = np.gradient(leaf[size], leaf.day, edge_order=2)
        np.testing.assert_allclose(slopes, leaf[rate], atol=0.01 * leaf[rate].max())
    assert life.peak_rate_mm2_per_day == pytest.approx(leaf.growth_rate_mm2_per_day.max(), rel=0.01)


def test_a_row_does_not_depend_on_the_other_days_asked_for(model):
    columns = model.traits([2.5]).filter(regex="area|length|width|rate|elongation").columns
    alone, among = (
        model.traits(days).query("day == 2.5 and organ < 3") for days in ([2.5], [0, 2.5, 9])
    )
    np.testing.assert_allclose(
        alone[columns].drop(columns="scan_area_mm2"), among[columns].drop(columns="scan_area_mm2")
    )


@pytest.mark.parametrize("part", ["tip", "base", "side"])
def test_a_hidden_part_is_filled_in_and_flagged(plant, part):
    scan, blade = plant[4], plant.truth.blade(1, 4)
    along, across = blade.locate(scan.organ(1))
    place = {"tip": along, "base": -along, "side": across}[part]
    keep = np.ones(len(scan), bool)
    keep[scan.organs == 1] = place < np.quantile(place, 2 / 3)
    organs, whole = trait_tables(with_scan(plant, 4, scan.select(keep)), [4])
    row = organs.set_index("organ").loc[1]
    assert row.area_mm2 == pytest.approx(blade.area, rel=0.02) and "partly hidden" in row.flag
    assert row.seen_share == pytest.approx(2 / 3, abs=0.05)
    assert whole.leaf_area_mm2.item() == pytest.approx(
        plant.truth.traits(4).area_mm2.sum(), rel=0.02
    )


def test_a_label_that_takes_in_a_neighbour_spoils_no_other_day(plant):
    scan = plant[4]
    taken = (scan.organs == 0) & (scan.points[:, 2] < plant.truth.blade(1, 4).base[2])
    spoilt = with_scan(plant, 4, replace(scan, organs=np.where(taken, 1, scan.organs)))
    table = (
        GrowField("frames", keep_scans=True, relink=False, dense_points=0)
        .fit(spoilt)
        .traits(plant.days)
    )
    leaf = table.query("organ == 1 and day != 4")
    true = [plant.truth.blade(1, day).area for day in leaf.day]
    assert leaf.area_mm2.to_numpy() == pytest.approx(true, rel=0.03)


def test_senescence_survives():
    rng = np.random.default_rng(0)
    areas = logistic(rng, latest_peak=3)[0](DAYS) * np.exp(-0.1 * (DAYS - 6).clip(0))
    table = trait_table(scanned(areas, rng)).query("organ > 0").set_index("day")
    lost = 1 - table.area_mm2[10].to_numpy() / table.area_mm2[6].to_numpy()
    assert lost.mean() > 0.7 * (1 - areas[:, 10] / areas[:, 6]).mean()


def test_half_a_leaf_scanned_ten_times_more_thinly():
    dense = synthetic_plant("tomato", days=[0, 9], points=20_000)
    scan, rng = dense[1], np.random.default_rng(0)
    keep = np.ones(len(scan), bool)
    for leaf in (2, 3, 4):
        along, _ = dense.truth.blade(leaf, 9).locate(scan.organ(leaf))
        keep[scan.organs == leaf] = (along < 0.5) | (rng.random(len(along)) < 0.1)
    found = trait_table(scan.select(keep)).set_index("organ").area_mm2[[2, 3, 4]]
    assert (found / dense.truth.traits(9).set_index("organ").area_mm2 - 1).abs().mean() < 0.03


SCANNERS = {
    "three views": (
        lambda s: seen_from(s, [[500, 0, 400], [-250, 430, 400], [-250, -430, 400]], 0.1),
        0.02,
    ),
    "voxels": (lambda s: as_voxels(s, 1.5), 0.05),
    "shell": (lambda s: as_shell(s, 2), 0.25),  # its rounded edges count as blade
}


@pytest.mark.parametrize("scanner, most", SCANNERS.values(), ids=SCANNERS)
def test_every_kind_of_scan_gives_one_side_within_its_interval(scanner, most):
    dense = synthetic_plant("tomato", days=[0, 9], points=100_000)
    true = dense.truth.traits(9).set_index("organ").area_mm2
    found = trait_table(scanner(dense[1])).set_index("organ").loc[true.index]
    assert (found.area_mm2 / true - 1).abs().mean() < most
    assert true.between(found.area_mm2_low, found.area_mm2_high).all()


def test_the_order_of_rows_changes_nothing(plant):
    rng = np.random.default_rng(0)
    bare = plant[5:].without_labels()
    shuffled = bare.with_scans(scan.select(rng.permutation(len(scan))) for scan in bare)
    pd.testing.assert_frame_equal(trait_table(shuffled)[SIZES], trait_table(bare)[SIZES])


def test_a_real_plant(real_scans):
    scores = curve_scores(trackplant3d("sorghum_control_plant3"))
    assert scores["odd_even_%"] < 5 and scores["third_cut_%"] < 3 and scores["shuffled_%"] == 0
    table = trait_table(trackplant3d("maize_control_plant1"))
    assert table.query("organ == 3 and day == 8").growth_rate_mm2_per_day.item() > 100
    assert not (table.elongation_mm_per_day == 0).any()


def test_intervals_hold_the_measured_areas_of_a_phone_scan(other_scans):
    folder = other_scans / "phone_maize"
    measured = pd.read_csv(folder / "leaf_area.csv").query("plant == 9")
    true = 100 * measured.groupby("organ").area_cm2.mean()
    found = trait_table(read_series(folder / "labelled/plant9.txt", unit="m")).set_index("organ")
    assert (
        true.between(found.area_mm2_low[true.index], found.area_mm2_high[true.index]).mean() >= 0.75
    )


@pytest.mark.parametrize("up", ["z", "-z", "y"])
def test_a_stated_vertical_gives_the_height_of_a_leaning_plant(plant, up, tmp_path):
    leaning = Rotation.from_euler("x", 40, degrees=True)
    scanner = Rotation.from_euler("x", {"z": 0, "-z": 180, "y": -90}[up], degrees=True)
    for scan in plant[5:]:
        points = (scanner * leaning).apply(scan.points)
        np.savetxt(tmp_path / f"day{scan.day:g}.txt", np.c_[points, scan.organs], "%g")
    series = read_series(tmp_path, up=up)
    true = leaning.apply(plant[-1].points)[:, 2].max()
    for scans in (series, series[-1:]):
        assert trait_tables(scans)[1].height_mm.iloc[-1] == pytest.approx(true, abs=2)
    assert trait_tables(series.replace(up=""))[1].height_mm.iloc[-1] != pytest.approx(true, abs=2)


def test_a_long_series_of_noisy_scans():
    rng, days = np.random.default_rng(0), np.linspace(0, 12, 400)
    true = 900 / (1 + np.exp(4 - 0.8 * days))
    readings = Readings(days, np.log(true) + rng.normal(0, 0.04, 400), np.zeros(400))
    [curve] = fit_curves([weigh(readings, days)])
    assert np.abs(curve.logs(days).mean(axis=0) - np.log(true)).mean() < 0.01


def model_length(model, leaf, day):
    return model.plant.organ(leaf).timeline.frame(day).spine.length


@pytest.mark.parametrize("days, end", [([4], 1), ([4], -1), ([3, 4], 1)], ids=str)
def test_a_hidden_end_does_not_shrink_the_model(plant, model, days, end):
    def without_end(scan):
        reach = end * np.linalg.norm(scan.points - plant.truth.blade(2, scan.day).base, axis=1)
        return scan.select((scan.organs != 2) | (reach < np.quantile(reach[scan.organs == 2], 0.6)))

    cut = plant.with_scans(without_end(scan) if scan.day in days else scan for scan in plant)
    mended = GrowField("frames", dense_points=3000).fit(cut)
    assert model_length(mended, 2, 4) == pytest.approx(model_length(model, 2, 4), rel=0.08)
    assert chamfer_distance(mended.at(4, "scan").organ(2), plant[4].organ(2)) < 3


def test_a_wilt_shrinks_the_model():
    wilted = synthetic_plant("maize", days=6, leaves=3, points=3000, noise=0.05, wilt=3)
    model, as_seen = (GrowField("frames", mend=mend).fit(wilted) for mend in (True, False))
    for leaf in (1, 2):
        assert model_length(model, leaf, 3) == model_length(as_seen, leaf, 3)
        assert model_length(model, leaf, 3) < 1.02 * wilted.truth.blade(leaf, 3).arc[-1]


@pytest.mark.parametrize(
    "growth", [{"basal_growth": "only"}, {"basal_growth": True, "marks": True}], ids=str
)
def test_growth_at_the_base_is_found_mapped_and_saved(growth, tmp_path):
    plant = synthetic_plant("maize", days=[0, 2, 4, 6, 8], points=6000, seed=7, **growth)
    fitted = GrowField("frames", dense_points=6000).fit(plant)
    fitted.save(tmp_path / "model.growfield")
    model = GrowField.load(tmp_path / "model.growfield")
    assert np.array_equal(model.at(5).points, fitted.at(5).points)
    assert material_error(model, plant) < 5

    mapped = local_expansion(model, 3)
    reach = np.linalg.norm(
        mapped.organ(2) - model.plant.organ(2).timeline.frame(3).spine.base, axis=1
    )
    rates = mapped.values["expansion_per_day"][mapped.organs == 2]
    assert np.corrcoef(reach, rates)[0, 1] < -0.5
    assert np.isnan(local_expansion(model, 9).values["expansion_per_day"]).all()


def test_no_map_where_the_scans_cannot_tell(model):
    assert not model.mapped_leaves
    assert np.isnan(local_expansion(model, 4.5).values["expansion_per_day"]).all()


def test_forecast_rates_have_intervals_that_hold_the_truth(plant, model):
    found = model.traits(8).set_index("organ").loc[[2, 3]]
    before, after = (plant.truth.traits(day).set_index("organ").area_mm2 for day in (7.95, 8.05))
    rates = (after - before)[found.index] / 0.1
    assert rates.between(
        found.growth_rate_mm2_per_day_low, found.growth_rate_mm2_per_day_high
    ).all()
