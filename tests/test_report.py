"""The report, played in a real browser with no network."""

import csv
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData
from test_kinds import (
    COMPOUND,
    FRUIT,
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
from growfields.report import report_figures, write_report
from growfields.results import Results
from growfields.scans import PlantSeries, QueryError
from growfields.traits.growth import leaf_table
from growfields.traits.tables import trait_tables
from growfields.viz.colours import PALETTE, organ_colour, palette_rows
from growfields.viz.curves import plot_curves
from growfields.viz.exports import trajectories, write_meshes, write_points
from growfields.viz.pictures import contact_sheet

NAME = '=1+1</title></script><img src=x onerror="window.ran=1"> & {{ 7*7 }} é'
VIEW = "document.getElementById('view')"
SHOWN = f"{VIEW}.layout.sliders[0].active"
CAMERA = f"{VIEW}._fullLayout.scene._scene.getCamera().eye"
COLOURS = f"Array.from({VIEW}._fullData[0].marker.color)"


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
    return folder


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )
        yield browser
        browser.close()


def test_seventeen_scans_make_under_15_mb(folder):
    assert (folder / "report.html").stat().st_size < 15e6


def test_names_stay_text_in_every_table(folder):
    tables = sorted(folder.glob("*.csv"))
    assert len(tables) == 6
    for table in tables:
        with table.open(encoding="utf-8-sig", newline="") as file:
            cells = {(row["plant"], row["treatment"]) for row in csv.DictReader(file)}
        assert cells == {(f"'{NAME}", "'@<i>dry</i>")}


def test_the_page_plays_offline(browser, folder):
    page = browser.new_page(offline=True, viewport={"width": 390, "height": 1000})
    errors, requests, address = [], [], (folder / "report.html").as_uri()
    page.on("console", lambda note: note.type == "error" and errors.append(note.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.set_default_timeout(90_000)
    page.goto(address)
    page.wait_for_function(f"{VIEW}._fullLayout?.scene?._scene?.glplot")

    assert page.inner_text("h1") == NAME and page.title() == f"{NAME}: growth report"
    assert page.locator("main img, main i").count() == 0 and page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("#errors tbody tr").count() == 4

    page.locator(".legendtoggle").nth(1).click()
    page.wait_for_function(f"{VIEW}.data[1].visible === true")

    # Turn the plant while it plays, and keep hold of it.
    grown, before = page.evaluate(SHOWN), page.evaluate(CAMERA)
    top = f"Math.max(...{VIEW}._fullData[0].z)"
    height = page.evaluate(top)
    page.locator(".updatemenu-button", has_text="Play").click()
    page.wait_for_function(f"{SHOWN} < {grown}")
    page.locator("#view").hover()
    box = page.locator("#view").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=2)
    turned = []
    for _ in range(2):
        page.wait_for_function(f"{SHOWN} > {page.evaluate(SHOWN)}")
        turned.append(page.evaluate(CAMERA))
    page.mouse.up()
    page.locator(".updatemenu-button", has_text="Pause").click()
    assert turned[0] != pytest.approx(before, abs=0.1)
    assert turned[1] == pytest.approx(turned[0], abs=0.05)
    assert page.evaluate(CAMERA) == pytest.approx(turned[0], abs=0.05)
    assert page.evaluate(top) < height and page.evaluate(f"{VIEW}.data[1].visible") is True

    by_organ = page.evaluate(COLOURS)
    page.locator("label", has_text="Fit error").click()
    page.wait_for_function(f"{VIEW}._fullData[0].marker.showscale")
    by_error = page.evaluate(COLOURS)
    assert len(by_error) == len(by_organ) and len(set(by_error)) > 10 > len(set(by_organ))

    slider = page.locator(".slider-rail-touch-rect")
    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 10}, force=True)
    page.wait_for_function(f"{VIEW}.layout.title.text.includes('Forecast')")
    assert set(page.evaluate(COLOURS)) == {0}  # a forecast has no fit error

    page.locator("label", has_text="Length").click()
    page.wait_for_selector("#curves >> text=Organ length (mm)")
    assert errors == [] and [url for url in requests if url[:5] not in ("data:", "blob:")] == [
        address
    ]


def test_the_view_outlives_every_button_and_a_resize(browser, folder):
    page, errors = browser.new_page(offline=True, viewport={"width": 900, "height": 1000}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto((folder / "report.html").as_uri())
    page.wait_for_function(f"{VIEW}._fullLayout?.scene?._scene?.glplot")
    slider = page.locator(".slider-rail-touch-rect")

    def scrub():
        "To the other end of the slider, where the plant must have another height."
        top = f"Math.max(...{VIEW}._fullData[0].z)"
        height, share = page.evaluate(top), 0.1 if page.evaluate(SHOWN) > 20 else 0.9
        slider.click(position={"x": share * slider.bounding_box()["width"], "y": 10}, force=True)
        page.wait_for_function(f"{top} != {height}")

    buttons = page.locator(".modebar-btn").all()
    assert len(page.locator("#view .modebar-btn").all()) == 5
    for index, button in enumerate(buttons):
        button.scroll_into_view_if_needed()
        button.click(force=True)
        if index < 5:
            scrub()
    for width in (600, 1100):
        page.set_viewport_size({"width": width, "height": 1000})
        page.wait_for_function(f"{VIEW}._fullLayout.width == {VIEW}.clientWidth")
        scrub()

    page.locator("#view .modebar-btn").nth(2).click(force=True)  # turntable
    page.locator("#view").hover()
    before, box = page.evaluate(CAMERA), page.locator("#view").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    page.wait_for_function(f"Math.abs({CAMERA}.x - {before['x']}) > 0.1")
    scrub()  # meanwhile the camera coasts to a stop
    turned = page.evaluate(CAMERA)
    scrub()
    assert turned != pytest.approx(before, abs=0.1)
    assert page.evaluate(CAMERA) == pytest.approx(turned, abs=0.15)
    page.locator("#view .modebar-btn").nth(3).click(force=True)  # reset
    page.wait_for_function(f"Math.abs({CAMERA}.x - {turned['x']}) > 0.1")

    page.locator(".updatemenu-button", has_text="Play").click()
    page.locator("#view .modebar-btn").nth(0).click(force=True)
    page.set_viewport_size({"width": 800, "height": 1000})
    page.wait_for_function(f"{VIEW}._fullLayout.width == {VIEW}.clientWidth")
    page.locator(".updatemenu-button", has_text="Pause").click()
    scrub()
    assert errors == []


def opened(browser, model, folder):
    "The page of the model's report, once its 3D view is drawn, and a list of its script's errors."
    write_report(model, folder / "report.html")
    page, errors = browser.new_page(offline=True, viewport={"width": 1000, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto((folder / "report.html").as_uri())
    page.wait_for_function(f"{VIEW}._fullLayout?.scene?._scene?.glplot")
    return page, errors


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
    assert not page.locator(".updatemenu-button, .slider-container, input").count()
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
    assert page.locator("#curves .point").count() and page.locator(".updatemenu-button").count()
    page.locator("#limits").evaluate("notice => notice.remove()")
    assert "fit error" not in page.inner_text("main").lower()
    page.locator("label", has_text="Growth rate").first.click()
    page.wait_for_function(f"{VIEW}._fullData[0].marker.showscale")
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
    tags = page.evaluate(f"{VIEW}.data[3].text")
    assert tags == ["0", "Fruit 1", "Stem 2", "3", "4", "7", "8", "Stem 9"]
    page.locator("label", has_text="Width").click()
    page.wait_for_selector("#curves >> text=Organ width (mm)")
    assert "Fruit 1" in page.locator("#curves .legendtext").all_text_contents() and errors == []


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
    assert set(points["scalar_organ"][np.isfinite(points["scalar_expansion_per_day"])]) == set(
        meshed
    )
    tips = trajectories(bush, [2, 4], points=50).query("id == -1")
    assert set(tips.organ) == set(bush.series.organ_ids) - {MAIN}

    explorer = bush.explore(points=500, frames=5)
    assert explorer.leaf.description == "Organ" and explorer.leaf.label == "Leaf 0"
    explorer.frame.value, explorer.trait.value = "Canonical", "length_mm"
    for organ in (COMPOUND, FRUIT):
        explorer.leaf.value = organ
        assert explorer.curve.data[1].name == bush.series.organ_name(organ)
        assert np.ptp(explorer.view.data[0].z) == pytest.approx(2, abs=0.4)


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
    modules = "viz.explorer viz.exports viz.pictures report check".split()
    imports = ", ".join(f"growfields.{module}" for module in modules)
    script = f"import sys, {imports}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
