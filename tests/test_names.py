"""Times, plants, manifests and other tables: read rightly, or refused with the cause."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_cli import run
from test_reading import quick, save

from growfields.batch.experiment import Cluster, run_batch
from growfields.batch.plants import find_plants
from growfields.datasets import synthetic_plant
from growfields.io.folders import find_scans
from growfields.io.series import list_plants, read_series
from growfields.io.times import read_times
from growfields.results import read_temperatures
from growfields.scans import GrowFieldsError, ScanError

PLANT = synthetic_plant("maize", days=[3, 5], leaves=2, points=500)
DAY_FORMS = "day{} D{:02} Day_{} d{} {}DAS dap-{} {}d".split()
DATE_FORMS = "%Y-%m-%d %Y%m%d %d.%m.%Y %m-%d-%Y %y%m%d %m%d %d%m %m-%d %d-%m %d%b %b_%d DOY%j"
PREFIXES = ["", "maize_", "M01_", "plant3_", "pot12-", "WT_rep2_", "B73 dry "]
gaps = st.lists(st.integers(1, 12), min_size=1, max_size=5).map(lambda g: np.cumsum([0, *g]))


@settings(quick, max_examples=400)
@given(
    days=gaps,
    start=st.dates(datetime(2021, 1, 1).date(), datetime(2026, 12, 1).date()),
    form=st.sampled_from(DATE_FORMS.split()),
    prefix=st.sampled_from(PREFIXES),
)
def test_dates_are_read_rightly_or_the_right_flag_is_given(days, start, form, prefix):
    prefix = "" if prefix == "M01_" and form[:2] == "%d" else prefix  # Pheno4D's are month first
    names = [prefix + (start + timedelta(int(day))).strftime(form) for day in days]
    try:
        found = [read_times(names, year=start.year).days]
    except ScanError as refusal:
        flags = re.findall(r'--time-format "(.+?)"', str(refusal))
        assert flags, refusal
        found = [read_times(names, flag, start.year).days for flag in flags]
    assert days.tolist() in [option.tolist() for option in found], names


@settings(quick, max_examples=150)
@given(
    plants=st.dictionaries(
        st.sampled_from(["plantA", "plantB", "pot1", "pot2", "A1", "water_log_3", "dry/p1"]),
        gaps,
        min_size=1,
        max_size=3,
    ),
    first=st.integers(0, 30),
    form=st.sampled_from(DAY_FORMS),
    joint=st.sampled_from(["_", " ", "/"]),
)
def test_no_plant_is_merged_split_or_dropped(plants, first, form, joint):
    with TemporaryDirectory() as folder:
        owners = {}
        for plant, days in plants.items():
            for day in (days + first).tolist():
                file = Path(folder, f"{plant}{joint}{form.format(day)}.ply")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
                owners[file] = plant, day
        found = [(p.name, scan) for p in find_plants(folder) for scan in p.scans]
        listed = [(entry.plant, entry) for entry in find_scans(list(owners))[0]]
    for pairs in found, listed:
        assert sorted(scan.files[0] for _, scan in pairs) == sorted(owners)
        assert all(scan.day == owners[scan.files[0]][1] for _, scan in pairs)
        matched = {(name, owners[scan.files[0]][0]) for name, scan in pairs}
        assert len(matched) == len({name for name, _ in pairs}) == len(plants)


def test_both_readings_come_with_their_flags(other_scans):
    with pytest.raises(ScanError, match='"%m-%d" for days 0, 1, 3, 5.*"%d-%m" for days 0, 31'):
        read_series(other_scans / "raw_tomato")


@pytest.fixture
def folder(tmp_path):
    "Four scans whose names give other days than the manifests do."
    for index in range(4):
        scan = PLANT[index % 2]
        save(tmp_path / f"day{index}.txt", scan.points, scan.organs)
    return tmp_path


def manifest(**columns):
    return pd.DataFrame(
        {"file": [f"day{i}.txt" for i in range(4)], "day": [10, 12, 15, 19]} | columns
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda table, folder: table.to_csv(folder / "metadata.csv"),
        lambda table, folder: table.to_csv(folder / "scan_log.csv", index=False),
        lambda table, folder: table.to_excel(folder / "Trial 2024.xlsx", index=False, startrow=2),
        lambda table, folder: table.to_csv(folder / "a.txt", sep="\t", encoding="utf-16"),
        lambda table, folder: table.to_csv(folder / "a.csv", sep=";", encoding="cp1252"),
    ],
)
def test_a_manifest_however_it_is_saved(folder, write):
    write(manifest(organism="maïs", x=3, y=4, Treatment="sécheresse"), folder)
    series = read_series(folder)
    assert series.days.tolist() == [10, 12, 15, 19]
    expected = {"treatment": "sécheresse", "organism": "maïs", "x": "3", "y": "4"}
    assert series.metadata == expected and "organism, x, y" in " ".join(series.notes)


def test_dates_in_a_workbook(folder):
    dates = pd.to_datetime(["2024-05-01", "2024-05-02", "2024-05-03", "2024-05-07"])
    manifest(Date=dates).drop(columns="day").to_excel(folder / "scans.xlsx", index=False)
    series = read_series(folder)
    assert series.days.tolist() == [0, 1, 2, 6] and series.start == datetime(2024, 5, 1)


@pytest.mark.parametrize("plant", ["Plant", "Pot", "Sample", "ID", "Plant No"])
@pytest.mark.parametrize("treatment", ["Treatments", "Treatment group", "Trt", "Group"])
def test_headings_in_peoples_own_words(folder, plant, treatment):
    columns = {plant: [1, 1, 2, 2], treatment: ["Drought", "drought", "DROUGHT ", "drought"]}
    manifest(**columns).to_csv(folder / "plants.csv", index=False)
    found = [(one.name, one.treatment, len(one.scans)) for one in find_plants(folder)]
    assert found == [("1", "Drought", 2), ("2", "Drought", 2)]


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"plant": 1, "treatment": ["dry", "wet"] * 2}, ["dry_1", "wet_1"]),
        ({"plant": "maize", "pot": [4, 4, 7, 7]}, ["4_maize", "7_maize"]),
        ({"genotype": ["Aa", "Aa", "aa", "aa"]}, ["Aa", "aa"]),
        ({"plant": "one", "ID": [1, 2, 3, 4]}, ["one"]),
    ],
)
def test_what_tells_plants_apart(folder, columns, names):
    manifest(**columns).to_csv(folder / "plants.csv", index=False)
    assert list_plants(folder) == names


def test_a_scan_that_the_manifest_omits_is_named(folder):
    manifest()[:3].to_csv(folder / "plants.csv", index=False)
    for source in folder, folder / "plants.csv":
        assert "Not used: day3.txt." in read_series(source).notes
        assert "Not used: day3.txt." in find_plants(source)[0].notes


def test_further_columns_dates_and_doubts_reach_every_table(folder, tmp_path_factory):
    out, warmth = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("warmth") / "bay.csv"
    warmth.write_text("Date;Tmin;Tmax\n" + "".join(f"2024-05-{d:02};15;25\n" for d in range(1, 9)))
    save(folder / "day3.txt", PLANT[1].points / 10, PLANT[1].organs)
    columns = {"plant": [*"aabb"], "date": ["2024-05-02", "2024-05-04"] * 2, "day": [3, 5] * 2}
    columns |= {"Bench, row": ["=A", "=A", "B", "B"], "height_mm": [31, 52, 30, 55]}
    manifest(**columns).to_csv(folder / "plants.csv", index=False)
    status, printed = run(
        *("batch", folder, "-o", out, "--workers", 0, "--preset", "draft"),
        *("--temperatures", warmth, "--base-temperature", 10),
    )
    assert status == 0 and "Doubts about b:\n  Day 5 (day3.txt): scan repaired" in printed
    whole = pd.read_csv(out / "traits_plant.csv").query("source == 'measured'")
    assert whole["Bench, row"].tolist() == ["'=A", "'=A", "B", "B"]
    assert whole.manifest_height_mm.tolist() == [31, 52, 30, 55]
    assert whole.thermal_time_cd.tolist() == [10, 30] * 2
    assert whole.flag.fillna("").str.contains("another unit").tolist() == [0, 0, 0, 1]
    summary = pd.read_csv(out / "summary.csv")
    assert summary.doubts[1] == summary.doubts[0] + 1 and summary["Bench, row"][1] == "B"
    for page in "report.html", "plants/b/report.html":
        assert "in another unit" in (out / page).read_text("utf-8")


def test_corrections_for_no_plant_are_refused(folder, tmp_path_factory):
    manifest(plant=[*"aabb"]).to_csv(folder / "plants.csv", index=False)
    corrections = tmp_path_factory.mktemp("corrections")
    (corrections / "plant_a.csv").write_text("day,given_id,new_id\n")
    with pytest.raises(GrowFieldsError, match="plant_a.csv is named after no plant.*a, b"):
        run_batch(folder, corrections.parent / "unused", Cluster(0), corrections=corrections)


@pytest.mark.parametrize(
    "header",
    ["day,Tmin,Tmax", "Day,min c,max c", "DAP,T min (°C),T max (°C)\nd,°C,°C", "day,RH,Temp °C"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_temperatures_as_loggers_save_them(tmp_path, header, encoding):
    values = "70,20" if "RH" in header else "15,25"
    (path := tmp_path / "bay.csv").write_text(f"{header}\n0,{values}\n1,{values}\n", encoding)
    assert read_temperatures(path, 10)([1, 2]).tolist() == [10, 20]
