"""The report, played in a real browser with no network."""

import csv
import shutil

import pytest

from growfields.core import GrowField
from growfields.datasets import synthetic_plant
from growfields.report import write_report
from growfields.results import Results
from growfields.scans import PlantSeries
from growfields.traits.growth import leaf_table
from growfields.traits.tables import trait_tables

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
    results, folder = (
        Results(model, *tables, forecast=1, clock=None),
        tmp_path_factory.mktemp("out"),
    )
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
    assert len(page.locator("#view .modebar-btn").all()) == 5 < len(buttons)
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
