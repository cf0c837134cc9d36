"""The report, played in a real browser with no network."""

import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData
from test_kinds import (
    KINDS,
    LEFT,
    LOW_LEAF,
    MAIN,
    PARENTS,
    RIGHT,
    TILLER_LEAF,
    scan,
)

from growfields.core import GrowField
from growfields.datasets import synthetic_plant
from growfields.report import report_figures, write_figures, write_report
from growfields.results import Results
from growfields.scans import PlantSeries, QueryError
from growfields.traits.growth import leaf_table
from growfields.traits.tables import trait_tables
from growfields.viz.colours import PALETTE, organ_colour, palette_rows
from growfields.viz.curves import plot_curves
from growfields.viz.exports import trajectories, write_meshes, write_points
from growfields.viz.pages import write_plotly
from growfields.viz.pictures import contact_sheet

NAME = '=1+1</title></script><img src=x onerror="window.ran=1"> & {{ 7*7 }} é'
MESH = "document.querySelector('#view .js-plotly-plot').data[0]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    "The outputs for 17 scans, from a model with more points than the report shows."
    scans = synthetic_plant("maize", days=17, leaves=3, points=1300)
    series = PlantSeries(scans, NAME, notes=[NAME], metadata={"treatment": "@<i>dry</i>"})
    model = GrowField("draft", steps=5, dense_points=6000).fit(series, progress=False)
    tables = *trait_tables(model, range(18)), leaf_table(model), model.fit_errors()
    results = Results(model, *tables, forecast=1, clock=None)
    folder = tmp_path_factory.mktemp("out")
    results.write_tables(folder)
    write_report(results, folder / "report.html")
    write_report(results, folder / "plants/one/report.html", experiment="../..")
    return folder


def test_seventeen_scans_make_under_15_mb(folder):
    assert (folder / "report.html").stat().st_size < 15e6


def test_names_stay_text_in_every_table(folder):
    tables = sorted(folder.glob("*.csv"))
    assert len(tables) == 6
    for table in tables:
        with table.open(encoding="utf-8-sig", newline="") as file:
            cells = {(row["plant"], row["treatment"]) for row in csv.DictReader(file)}
        assert cells == {(f"'{NAME}", "'@<i>dry</i>")}


@pytest.fixture(autouse=True)
def closed_afterwards(request):
    "An open 3D view keeps the processor busy."
    yield
    if "browser" in request.fixturenames:
        for context in request.node.funcargs["browser"].contexts:
            context.close()


def visit(browser, path, width=1000):
    "The page, once its figures are drawn; its script's errors; and the files that it asked for."
    page = browser.new_page(offline=True, viewport={"width": width, "height": 900})
    errors, requests = [], []
    page.on("console", lambda note: note.type == "error" and errors.append(note.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.set_default_timeout(120_000)
    page.goto(path.as_uri())
    page.wait_for_selector("#view[data-drawn]")
    return page, errors, [url for url in requests if url[:5] not in ("data:", "blob:")]


def test_the_page_opens_offline_and_names_stay_text(browser, folder):
    page, errors, requests = visit(browser, folder / "report.html", width=390)
    assert page.inner_text("h1") == NAME and page.title() == f"{NAME}: growth report"
    assert page.locator("main img:not(.print-only), p i").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.locator("#errors tbody tr").count() == 4
    page.wait_for_selector("#chamfer_mm2 .main-svg")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    by_organ = page.evaluate(f"new Set({MESH}.intensity).size")
    page.locator("label", has_text="Fit error").click()
    page.wait_for_function(f"{MESH}.showscale")
    assert page.evaluate(f"new Set({MESH}.intensity).size") > max(by_organ, 10)
    page.get_by_label("Time", exact=True).press("End")
    page.wait_for_function(f"{MESH}.intensity.every(level => level == 0)")  # no error in a forecast
    assert "forecast" in page.inner_text(".moment")

    with page.expect_download() as saved:
        page.get_by_text("Every organ and day as CSV").click()
    assert saved.value.path().read_bytes() == (folder / "traits.csv").read_bytes()
    assert errors == [] and requests == [(folder / "report.html").as_uri()]


def test_a_plant_of_an_experiment_is_small_and_links_to_it(browser, folder):
    path = folder / "plants/one/report.html"
    write_plotly(folder)
    page, errors, requests = visit(browser, path)
    assert path.stat().st_size < 1e6 and errors == []
    assert requests == [path.as_uri(), (folder / "plotly.min.js").as_uri()]
    link = page.get_by_text("The experiment").evaluate("link => link.href")
    assert link == (folder / "report.html").as_uri()

    (folder / "plotly.min.js").unlink()
    page.reload()
    page.wait_for_selector(".notice >> text=plotly.min.js")


def opened(browser, model, folder):
    write_report(model, folder / "report.html")
    return visit(browser, folder / "report.html")[:2]


def table_rows(page, name):
    "The text of each cell without its small print, by the row's heading."
    rows = page.locator(f"#{name} tr").evaluate_all(
        """rows => rows.map(row => [...row.cloneNode(true).cells].map(cell => {
            cell.querySelector("small")?.remove();
            return cell.textContent.trim();
        }))"""
    )
    return {title: cells for title, *cells in rows}


def exported_fields(model, day, folder):
    write_points(model, day, folder / "points.ply")
    return set(PlyData.read(folder / "points.ply", mmap=False)["vertex"].data.dtype.names)


def test_one_scan_shows_sizes_and_no_growth(browser, tmp_path):
    series = synthetic_plant("maize", days=[4], leaves=3, points=2000)
    model = GrowField("frames").fit(series)
    page, errors = opened(browser, model, tmp_path)
    assert page.inner_text("#limits").startswith("One scan.") and errors == []
    assert page.locator(".js-plotly-plot").count() == 1
    assert not page.locator(".play:visible, .rail:visible, [name=trait]").count()
    leaves = table_rows(page, "leaves")
    assert leaves["Leaf"] == ["Area", "Length", "Width", "Angle", "Note"]
    true = series.truth.blade(1, 4).area
    assert float(leaves["Leaf 1"][0].replace(",", "")) == pytest.approx(true, rel=0.05)
    assert "from" not in page.inner_text(".tiles") and "Stem" in table_rows(page, "others")

    assert report_figures(Results.of(model)) == {}
    assert not any("per_day" in name for name in exported_fields(model, 4, tmp_path))
    for question in (lambda: model.plot(colour="growth"), model.explore):
        with pytest.raises(QueryError, match="one scan"):
            question()


def test_frames_alone_say_so_and_show_no_fit_error(browser, tmp_path):
    model = GrowField("frames").fit(synthetic_plant("tomato", days=3, leaves=3, points=1500))
    page, errors = opened(browser, model, tmp_path)
    assert page.inner_text("#limits").startswith("Frames alone.")
    page.wait_for_selector("#curves .point")
    assert page.locator(".play").is_visible() and "fit_errors.csv" not in Results.of(model).tables()
    page.locator("#limits").evaluate("notice => notice.remove()")
    assert "fit error" not in page.inner_text("main").lower()
    page.locator("label", has_text="Growth rate").first.click()
    page.wait_for_function(f"{MESH}.showscale")
    assert errors == []

    rates = {name for name in exported_fields(model, 1.5, tmp_path) if "per_day" in name}
    assert rates == {"scalar_relative_rate_per_day"}
    for colour in ("error", "expansion"):
        with pytest.raises(QueryError, match="frames alone"):
            model.plot(colour=colour)


@pytest.fixture(scope="module")
def bush():
    "A model of a plant with a branch, a tiller, a fruit and a compound leaf. Organ 0 is a leaf."
    series = PlantSeries(map(scan, [0, 2, 4]), kinds=KINDS, parents=PARENTS)
    return GrowField("draft", steps=5, dense_points=0).fit(series, progress=False)


def test_the_report_names_every_kind(browser, bush, tmp_path):
    page, errors = opened(browser, bush, tmp_path)
    leaves, others = table_rows(page, "leaves"), table_rows(page, "others")
    parents = {name: cells[0] for name, cells in (leaves | others).items() if cells[0] != "On"}
    assert parents == {
        "Leaf 0": "Stem",
        "Leaf 7": "Stem 9",
        "Leaf 8": "Stem",
        "Fruit 1": "Stem 2",
        "Stem 2": "Stem",
        "Leaflet 3": "Leaf 8",
        "Leaflet 4": "Leaf 8",
        "Stem": "the ground",
        "Stem 9": "the ground",
    }
    page.get_by_text("As a table").click()
    assert set(table_rows(page, "errors")) == {"Organ", *parents}
    leaflets = [
        float(others[name][others["Organ"].index("Area")]) for name in others if "let" in name
    ]
    assert float(leaves["Leaf 8"][leaves["Leaf"].index("Area")]) == pytest.approx(
        sum(leaflets), abs=1
    )
    tags = page.locator(".tags span").all_text_contents()
    assert tags == ["0", "Fruit 1", "Stem 2", "3", "4", "7", "8", "Stem 9"]
    page.locator("label", has_text="Width").click()
    page.wait_for_selector("#curves >> text=Organ width (mm)")
    assert "Fruit 1" in page.locator(".organs button").all_text_contents() and errors == []


def test_figures_and_exports_ask_the_series_for_kinds(bush, tmp_path):
    lines = [trace for trace in plot_curves(bush.traits(), "length_mm").data if trace.showlegend]
    assert [line.name for line in lines] == list(map(bush.series.organ_name, bush.series.organ_ids))
    assert [line.name for line in lines if line.line.color == organ_colour(0)] == ["Stem"]
    assert contact_sheet(bush.series).tobytes() != contact_sheet(list(bush.series)).tobytes()

    write_meshes(bush, 3, tmp_path / "meshes.ply")
    meshed = PlyData.read(tmp_path / "meshes.ply", mmap=False)["vertex"]["scalar_organ"]
    assert set(meshed) == {LOW_LEAF, TILLER_LEAF, LEFT, RIGHT}
    write_points(bush, 3, tmp_path / "points.ply")
    points = PlyData.read(tmp_path / "points.ply", mmap=False)["vertex"]
    brown = (np.c_[points["red"], points["green"], points["blue"]] == PALETTE[palette_rows(0)]).all(
        1
    )
    assert set(points["scalar_organ"][brown]) == {MAIN}
    assert set(points["scalar_organ"][np.isfinite(points["scalar_relative_rate_per_day"])]) == set(
        meshed
    )
    assert np.isnan(points["scalar_expansion_per_day"]).all()
    assert b"comment no map: the scans do not show" in (tmp_path / "points.ply").read_bytes()
    figure = bush.plot(colour="expansion", days=[3], points=300)
    assert not figure.data[0].showscale and not figure.data[0].intensity.any()
    assert figure.layout.annotations[0].text.startswith(
        "No map of leaf 0, 3, 4, 7: the scans do not"
    )
    tips = trajectories(bush, [2, 4], points=50).query("id == -1")
    assert set(tips.organ) == set(bush.series.organ_ids) - {MAIN}

    assert "Leaflet 3" in bush.explore(points=500, frames=5).page


def test_figures_for_a_manuscript(bush, tmp_path):
    results = Results.of(bush)
    write_figures(results, tmp_path)
    names = ["plant", *report_figures(results)]
    files = {f"{name}.{suffix}" for name in names for suffix in ("pdf", "svg")}
    assert {file.name for file in tmp_path.iterdir()} == files and len(names) == 10
    for name, texts in {
        "plant": ["Day 4", "Fruit 1", " mm"],
        "length_mm": ["Organ length (mm)", "Leaflet 3"],
        "chamfer_mm2": ["Chamfer distance (mm²)", "Stem 9"],
    }.items():
        svg = (tmp_path / f"{name}.svg").read_text("utf-8")
        assert all(f"{text}</text>" in svg for text in texts)


def test_a_plant_without_a_stem_has_only_leaves(browser, tmp_path):
    seedling = synthetic_plant("tomato", days=2, leaves=4, points=1500)
    scans = [one.select(one.organs > 0) for one in seedling]
    scans = [replace(one, organs=one.organs - 1) for one in scans]
    page, errors = opened(
        browser, GrowField("frames").fit(PlantSeries(scans, kinds={0: "leaf"})), tmp_path
    )
    leaves = table_rows(page, "leaves")
    assert leaves["Leaf 0"][0] == "the ground" and "from upright" in page.inner_text("#leaves")
    assert not page.locator("#others").count() and errors == []


def test_figures_reports_and_checks_need_no_torch():
    modules = "viz.explorer viz.manuscript viz.exports viz.pictures report check".split()
    imports = ", ".join(f"growfields.{module}" for module in modules)
    script = f"import sys, {imports}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
