"""A bad scan never becomes growth, and every doubt reaches the user."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from test_cli import run
from test_reading import save

from growfields import read_series, segment
from growfields.benchmarks.faults import with_scan, without_patches
from growfields.check import check_series
from growfields.core import GrowField
from growfields.datasets import synthetic_plant, trackplant3d
from growfields.datasets.public import cached_plants
from growfields.prepare.pipeline import prepare_series
from growfields.scans import ASSUMED_UNIT, LEFT_OUT, DoubtWarning, ScanError
from growfields.traits.growth import leaf_table
from growfields.traits.measured import list_doubts
from growfields.traits.tables import trait_table, trait_tables

TOMATO = "tomato1_control2_plant2"


def quick(series, **changes):
    return GrowField("draft", steps=5, dense_points=0, **changes).fit(series, progress=False)


def test_clean_real_plants_are_whole_and_seldom_doubted(real_scans):
    tables = []
    for name in cached_plants():
        plant = trackplant3d(name, corrected=False).replace(unit=ASSUMED_UNIT)
        prepared, _ = prepare_series(plant)
        assert len(prepared) == len(plant), name
        assert not any("repaired" in doubt.cause for doubt in prepared.doubts), name
        tables.append(trait_table(prepared))
    assert pd.concat(tables).flag.ne("").mean() <= 0.05


def test_a_first_scan_in_centimetres_is_repaired_and_flagged(real_scans):
    plant = trackplant3d("maize_control_plant1")
    with pytest.warns(DoubtWarning, match="another unit"):
        organs, whole = trait_tables(
            with_scan(plant, replace(plant[0], points=plant[0].points / 10))
        )
    rates = trait_table(plant).relative_rate_per_day
    np.testing.assert_allclose(organs.relative_rate_per_day, rates, atol=0.02)
    assert organs.flag.str.contains("another unit").equals(organs.day == 0)
    assert whole.flag.str.contains("another unit").equals(whole.day == 0)


def test_scans_at_many_scales_are_refused(real_scans):
    plant, factors = trackplant3d(TOMATO), [1, 0.9, 1.2, 1, 1.3, 1.1]
    scaled = plant.with_scans(replace(s, points=f * s.points) for s, f in zip(plant, factors))
    with pytest.raises(ScanError, match="other scales.*--keep-scans"):
        trait_tables(scaled)
    kept, _ = prepare_series(scaled, keep_scans=True)
    assert len(kept) == 6 and trait_tables(kept)[1].flag.str.contains("doubtful scan").sum() >= 2


@pytest.mark.parametrize("cause", ["missing", "another plant"])
def test_a_bad_scan_is_left_out_by_name(real_scans, cause):
    plant = trackplant3d(TOMATO)
    stranger = replace(trackplant3d("tomato1_heat_plant1")[6], name=plant[3].name)
    bad = without_patches(plant[3], 0.7) if cause == "missing" else stranger
    with pytest.warns(DoubtWarning, match=rf"Day 6 \({plant[3].name}\): {LEFT_OUT}"):
        model = quick(with_scan(plant, bad))
    organs, whole = trait_tables(model, [2, 6])
    assert whole.leaf_area_mm2[1] == pytest.approx(894, rel=0.15)
    assert whole.flag.str.contains(LEFT_OUT).tolist() == [False, True]
    assert organs.flag.str.contains(LEFT_OUT).equals(organs.day == 6)


def test_a_mirrored_scan_keeps_its_ids_and_its_own_frame(real_scans):
    plant = trackplant3d(TOMATO)
    image = replace(plant[4], points=plant[4].points * [1, 1, -1])
    with pytest.warns(DoubtWarning, match="repaired: it is a mirror image"):
        model = quick(with_scan(plant, image))
    assert model.relinked == []
    for organ in image.organ_ids:
        centres = [scan.organ(organ).mean(axis=0) for scan in (image, model.at(8, "scan"))]
        assert np.linalg.norm(np.subtract(*centres)) < 5


def test_a_wilt_is_kept():
    plant = synthetic_plant("tomato", days=[12, 13, 14, 15], leaves=4, points=3000)
    points = plant[2].points.copy()
    for leaf in plant[2].organ_ids[1:]:
        own = plant[2].organ(leaf)
        base = own[np.linalg.norm(own[:, :2], axis=1).argmin()]
        points[plant[2].organs == leaf] = base + 0.85 * (own - base)
    prepared, _ = prepare_series(with_scan(plant, replace(plant[2], points=points)))
    assert len(prepared) == 4 and "leaves are all smaller" in prepared.doubts[0].cause


def test_a_leaf_that_the_last_scan_lacks_flags_the_totals():
    plant = synthetic_plant("tomato", days=[3, 5, 7], leaves=5, points=2500)
    series = with_scan(plant, plant[2].select(plant[2].organs != 2))
    assert trait_tables(series)[1].flag.str.contains("leaf 2: gone").tolist() == [0, 0, 1]
    assert "gone since an earlier scan (day 7)" in leaf_table(series).flag[1]


def test_jumps_and_swaps_in_real_labels(real_scans):
    def doubted(name, cause):
        return {(d.day, d.organ) for d in list_doubts(trackplant3d(name)) if cause in d.cause}

    assert (10, 1) in doubted("sorghum_highlight_plant3", "jumps")
    swapped = {(day, organ) for day in range(4, 15, 2) for organ in (2, 3)}
    assert doubted("sorghum_heat_plant3", "swapped") == swapped


def test_bare_tables_are_cleaned_as_a_fit_is(real_scans):
    series = read_series(real_scans / "gt", plant="tomato1_shade_plant1")[4:9]
    bare, fitted = trait_table(series), quick(series).traits(series.days)
    assert bare.query("organ == 3").length_mm.max() < 20
    np.testing.assert_allclose(bare.length_mm, fitted.length_mm, rtol=0.02)
    assert bare.flag.tolist() == fitted.flag.tolist()


def test_segment_and_fit_find_the_same_leaves(other_scans):
    folder, options = other_scans / "raw_tomato", {"time_format": "%m-%d"}
    whole, thinned = (
        read_series(folder, **options),
        read_series(folder, max_points=20_000, **options),
    )
    labelled = segment(whole)
    assert list(map(len, labelled)) == list(map(len, whole))
    for series in whole, thinned:
        checked = check_series(series).series
        assert [scan.organ_ids for scan in checked] == [scan.organ_ids for scan in labelled]


def test_the_commands_say_the_same(tmp_path):
    plant = synthetic_plant("maize", days=[3, 4, 5, 6], points=1500)
    for scan in with_scan(plant, without_patches(plant[2], 0.7)):
        save(tmp_path / f"scans/day{scan.day:g}.txt", scan.points, scan.organs)
    doubt = "Day 5 (day5.txt): scan left out: most of the plant is missing"
    for command in (["check"], ["fit", "--preset", "draft", "-o", tmp_path / "out"]):
        status, printed = run(*command, tmp_path / "scans")
        assert status == 0 and doubt in printed
        height, rest = printed.splitlines()[1].split(" ", 1)
        assert rest == "mm tall on day 6, with coordinates read in mm (assumed)."
        assert float(height) == pytest.approx(plant[3].points[:, 2].max(), rel=0.03)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert doubt in page and "read in mm (assumed)" in page
    saved = GrowField.load(tmp_path / "out/model.growfield")
    assert len(saved.doubts) == len(pd.read_csv(tmp_path / "out/doubts.csv")) > 0


@pytest.mark.parametrize(("folder", "unit"), [("oil_palm/Plant_2", "m"), ("tall_maize", "mm")])
def test_sound_scans_of_other_plants_are_left_alone(other_scans, folder, unit):
    series = read_series(other_scans / folder, unit=unit, max_points=20_000)[:16]
    prepared, _ = prepare_series(series)
    assert len(prepared) == len(series)
    assert not any("repaired" in doubt.cause for doubt in prepared.doubts)
