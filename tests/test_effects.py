"""Comparisons of users' tables, with the faults that used to mislead."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_cli import run

from growfields.batch.cautions import stage_caution
from growfields.batch.comparison import compare_groups
from growfields.batch.effects import Pair
from growfields.batch.report import write_comparison

DAYS = np.arange(2, 15, 2)


def grown(rates, plants=4, seed=0, days=DAYS):
    "Areas of `plants` plants for each treatment, which has its own relative rate."
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        (f"{treatment}{k}", treatment, k, day, size * np.exp(rate * day) * rng.lognormal(0, 0.02))
        for treatment, rate in rates.items()
        for k, size in enumerate(rng.lognormal(5, 0.05, plants))
        for day in days
    ).set_axis(["plant", "treatment", "rep", "day", "area"], axis=1)


def main_row(comparison):
    return comparison.effects.query("main and trait == 'area'").iloc[0]


def test_a_plant_that_died_early_moves_nothing_and_is_named():
    table = grown({"control": 0.2, "dry": 0.17})
    dead = grown({"dry": 0.5}, plants=1, days=[2, 4]).assign(plant="dead")
    before, after = compare_groups(table), compare_groups(pd.concat([table, dead]))
    figures = ["day", "ratio", "ratio_low", "difference_high", "p", "p_adjusted", "plants"]
    assert main_row(after)[figures].tolist() == main_row(before)[figures].tolist()
    assert main_row(after).day == 14 and "'dead' ends at day 4" in str(after)

    last = np.log(table[table.day == 14].set_index("treatment").area)
    test = stats.ttest_ind(last["dry"], last["control"], equal_var=False)
    assert main_row(after).p == pytest.approx(test.pvalue)


def test_without_a_control_all_pairs_are_compared():
    table = grown({"a": 0.2, "b": 0.2, "c": 0.1})
    assert compare_groups(table).layout.pairs == [("b", "a"), ("c", "a"), ("c", "b")]
    assert compare_groups(table, control="C").layout.pairs == [("a", "c"), ("b", "c")]


def test_trays_are_the_replicates_of_a_treatment_given_to_them():
    table = grown({"control": 0.2, "dry": 0.17}, plants=6)
    one_each = compare_groups(table.assign(chamber=table.treatment))
    assert one_each.effects.p.isna().all() and "Too few trays to tell" in str(one_each)

    table["tray"] = table.rep // 2
    row = main_row(compare_groups(table, tray="tray"))
    last = table[table.day == 14]
    trays = np.log(last.area).groupby([last.treatment, last.tray]).mean()
    assert row.p == pytest.approx(
        stats.ttest_ind(trays["dry"], trays["control"], equal_var=False)[1]
    )
    assert (row.plants, row.control_replicates) == (12, 3)


def test_a_genotype_cannot_pass_for_a_treatment():
    table = grown({"control": 0.2, "dry": 0.2}, plants=6)
    table["genotype"] = np.where(
        table.rep < np.where(table.treatment == "dry", 2, 4), "big", "small"
    )
    table["area"] *= np.where(table.genotype == "big", 3, 1)
    comparison = compare_groups(table)
    assert main_row(comparison).ratio_low < 1 < main_row(comparison).ratio_high < 1.2
    big, small = comparison.genotypes.query("time == 14 and treatment == 'dry'").estimate
    assert big / small == pytest.approx(3, rel=0.15)

    table["area"] *= np.where((table.genotype == "big") & (table.treatment == "dry"), 0.5, 1)
    comparison = compare_groups(table)
    assert "genotypes differ in their response" in str(comparison)
    each = comparison.effects.query("day == 14").set_index("genotype").ratio
    assert each[["big", "small", ""]].tolist() == pytest.approx([0.5, 1, 0.707], rel=0.12)


def test_a_head_start_is_no_effect_on_a_leaf_of_the_same_age():
    rng, rows = np.random.default_rng(0), []
    for treatment, emerges in [("control", 7), ("heat", 3)]:
        for pot, speed in enumerate(rng.lognormal(3, 0.05, 4)):
            for day in DAYS:
                rows.append((pot, treatment, day, 1, 2 * speed))
                if day > emerges:
                    rows.append((pot, treatment, day, 2, speed * (day - emerges)))
    table = pd.DataFrame(rows, columns=["pot", "treatment", "day", "leaf", "length"])
    effects = compare_groups(table).effects.query("rank == 2").set_index(["clock", "time"])
    assert effects.ratio_low["day", 8] > 4
    assert effects.ratio["leaf age"].between(0.9, 1.1).all()
    unseen = effects.loc["day", 6]  # no control has the leaf yet
    assert (unseen.plants, unseen.bounds) == (8, 4) and np.isnan(
        [unseen.ratio, unseen.ratio_high]
    ).all()


def test_leaves_compared_across_stages_are_noted():
    rows = [
        (pot, treatment, day, rank, (20 + pot) * (day + 5 - rank), count)
        for treatment, lead in [("control", 0), ("heat", 2)]
        for pot in range(3)
        for day in (0, 2, 4)
        for count in [2 + (day + lead) // 2]
        for rank in range(1, count + 1)
    ]
    table = pd.DataFrame(rows, columns=["pot", "treatment", "day", "leaf", "length", "leaves"])
    comparison = compare_groups(table)
    assert "a lead of 2 days" in stage_caution(
        Pair(comparison.layout, "heat", "control"), comparison.observations, None
    )
    notes = comparison.effects.query("trait == 'length' and rank == 1").note
    assert (notes == "the groups differ in stage").all() and len(notes) == 3


@pytest.mark.parametrize("rows", ["treatment == 'dry'", "day == 2", "rep == 0", "index == 0"])
def test_thin_tables_give_a_report_that_announces_nothing(rows, tmp_path):
    comparison = compare_groups(grown({"control": 0.2, "dry": 0.2}).query(rows), "area")
    write_comparison(comparison, tmp_path)
    assert not (pd.read_csv(tmp_path / "effects.csv").p_adjusted < 0.05).any()


def test_the_command_names_the_file_and_the_cause(tmp_path):
    table = grown({"control": 0.2, "dry": 0.17}).astype({"area": object})
    table.loc[3, "area"] = "dead"
    table.to_csv(path := tmp_path / "areas.csv", index=False)
    status, printed = run("compare", path, "-o", tmp_path / "out")
    assert status == 1 and "'dead' (" in printed and "areas.csv, line 5" in printed
    status, printed = run("compare", path, "-o", tmp_path)
    assert status == 1 and "holds the table" in printed


def test_statistics_are_loaded_only_to_compare():
    modules = "growfields.job, growfields.core, growfields.cli.main, growfields.batch.experiment"
    script = f"import sys, {modules}; assert 'statsmodels' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_water_deficit_in_1671_real_plants(other_scans, tmp_path):
    path = other_scans / "phenoarch/Phenoarch_Data_ZA17.csv"
    status, printed = run("compare", path, "-o", tmp_path)
    assert status == 0 and "WD against WW: lower LA_Estimated" in printed
    assert (tmp_path / "report.html").stat().st_size < 15e6

    table = pd.read_csv(path).query("Date == '2017-05-08'")  # day 25
    means = np.log(table.LA_Estimated).groupby([table.Scenario, table.geno]).mean()
    effects = pd.read_csv(tmp_path / "effects.csv")
    row = effects[effects.genotype.isna() & (effects.day == 25)].iloc[0]
    assert row.ratio == pytest.approx(np.exp((means["WD"] - means["WW"]).mean()), rel=0.002)
    assert pd.read_csv(tmp_path / "heritability.csv").heritability.between(0.5, 1).all()
    assert len(pd.read_csv(tmp_path / "statgenHTP.csv").dropna(subset=["row", "column"])) == 50405
