"""The viewer's controls, in a report, in Chromium and in Firefox."""

import csv
import re
import subprocess
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from growfields.core import GrowField
from growfields.datasets import synthetic_plant
from growfields.report import write_report
from growfields.results import Results
from growfields.viz.colours import PALETTE, palette_rows

PLOT = "document.querySelector('#view .js-plotly-plot')"
MESH = f"{PLOT}.data[0]"
DISTANCE = "(c => Math.hypot(...[...'xyz'].map(k => c.eye[k] - c.center[k])))"
CAMERA = f"{PLOT}._fullLayout.scene._scene.getCamera()"  # the one that draws, not the one asked for
CURVES = "document.getElementById('curves')"
DAYS = [0, 1.25, 3, 5]
HALF_HIDDEN = 2  # a leaf, in the third scan


@pytest.fixture(scope="module")
def results():
    plant = synthetic_plant("tomato", days=DAYS, leaves=4, points=3000)
    scans, third = list(plant), plant[2]
    outward = np.hypot(*third.points[:, :2].T)
    outer = (third.organs == HALF_HIDDEN) & (
        outward > np.median(outward[third.organs == HALF_HIDDEN])
    )
    scans[2] = third.select(~outer)
    last = scans[3]
    scans[3] = replace(last, values={"confidence": np.where(last.organs == 3, 0.56, 1.0)})
    series = plant.with_scans(scans).replace(name="pot 7", start=datetime(2024, 3, 5, 9))
    return Results.of(GrowField("draft", steps=20).fit(series, progress=False), forecast=1)


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    path = tmp_path_factory.mktemp("viewer") / "report.html"
    write_report(results, path)
    return path


@pytest.fixture
def page(each_browser, report):
    page, errors = each_browser.new_page(viewport={"width": 1100, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.set_default_timeout(120_000)
    page.goto(report.as_uri())
    page.wait_for_selector("#chamfer_mm2 .main-svg")
    yield page
    page.close()
    assert errors == []


def camera(page):
    "Its eye and centre, once the page has drawn what it was asked to."
    page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
    found = page.evaluate(CAMERA)
    return np.array([[found[place][axis] for axis in "xyz"] for place in ("eye", "center")])


def distance(page):
    return np.linalg.norm(np.subtract(*camera(page)))


def drag(page, across, down):
    page.locator(".stage").hover()
    box = page.locator(".stage").bounding_box()
    page.mouse.down()
    page.mouse.move(
        box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down, steps=2
    )
    page.mouse.up()


def go_to(page, key):
    slider = page.get_by_label("Time", exact=True)
    slider.press(key)
    page.wait_for_selector(f"#view[data-drawn='{slider.input_value()}']")


def pixels_of(page, organ, folder):
    "(N, 2) columns and rows of the stage's pixels that have the organ's hue."
    page.locator(".stage").screenshot(path=folder / "stage.png")
    picture = np.array(Image.open(folder / "stage.png").convert("HSV")).astype(int)
    hue = (
        Image.fromarray(PALETTE[None, None, palette_rows(organ)]).convert("HSV").getpixel((0, 0))[0]
    )
    return np.argwhere((abs(picture[..., 0] - hue) < 5) & (picture[..., 1] > 70))[:, ::-1]


def test_the_plant_fills_the_view_and_a_click_picks_a_leaf_everywhere(page, tmp_path):
    leaves = {organ: pixels_of(page, organ, tmp_path) for organ in (1, 2, 3, 4)}
    assert (
        np.ptp(np.vstack(list(leaves.values())), axis=0).max()
        > 0.5 * page.locator(".stage").bounding_box()["height"]
    )

    def is_picked(organ):
        page.wait_for_function(f"document.querySelector('.picked').value == 'Leaf {organ}'")
        page.wait_for_function(f"{CURVES}.data.every(t => (t.opacity == 1) == (t.meta == {organ}))")
        pressed = page.locator("[data-organ][aria-pressed=true]")
        assert set(pressed.all_text_contents()) == {f"Leaf {organ}"}
        assert page.locator("#leaves").locator(pressed).count() == 1
        lit = f"[...new Set({MESH}.customdata.filter((_, k) => {MESH}.intensity[k]))]"
        assert page.evaluate(lit) == [organ]

    x, y = np.median(leaves[2], axis=0)
    page.locator(".stage").click(position={"x": x, "y": y})
    is_picked(2)
    assert len(pixels_of(page, 3, tmp_path)) == 0 < len(leaves[3])
    page.locator("#leaves").get_by_role("button", name="Leaf 3").click()
    is_picked(3)
    dot = page.locator("#curves .trace:has(.point)").first.locator(".point").first
    dot.hover(force=True)
    page.wait_for_selector("#curves .hovertext")
    dot.click(force=True)
    is_picked(1)
    page.locator(".stage").click(position={"x": 5, "y": 5})
    page.wait_for_function(f"{CURVES}.data.every(trace => trace.opacity == 1)")
    assert not page.locator("[data-organ][aria-pressed=true]").count()


def test_the_camera_turns_zooms_and_pans_and_outlives_play_and_a_resize(page):
    home, far = camera(page), distance(page)
    drag(page, 120, 0)
    assert abs(camera(page) - home)[0].max() > 0.3 and distance(page) == pytest.approx(far)
    page.locator("#view").get_by_label("Zoom in").click()
    assert distance(page) == pytest.approx(far / 1.25)
    page.locator(".stage").focus()
    page.locator(".stage").hover()
    page.mouse.wheel(0, -60)
    page.wait_for_function(f"{DISTANCE}({CAMERA}) < {far / 1.3}")
    page.keyboard.down("Shift")
    drag(page, 0, 60)
    page.keyboard.up("Shift")
    moved = camera(page)
    assert moved[1, 2] > home[1, 2] + 0.02

    grown = page.evaluate(f"Math.max(...{MESH}.z)")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(f"Math.max(...{MESH}.z) < {0.9 * grown}")
    assert camera(page) == pytest.approx(moved)
    page.locator(".stage").press("ArrowLeft")  # while it plays
    turned = camera(page)
    page.get_by_role("button", name="Play").wait_for()  # it has played to the end
    assert "forecast" in page.inner_text(".moment")
    assert camera(page) == pytest.approx(turned) and turned != pytest.approx(moved, abs=0.05)

    page.set_viewport_size({"width": 1300, "height": 900})
    page.wait_for_function(f"{PLOT}._fullLayout.width == {PLOT}.parentNode.clientWidth")
    go_to(page, "Home")
    assert page.evaluate(f"Math.max(...{MESH}.z)") < 0.9 * grown
    page.locator("#view").get_by_label("Reset the view").click()
    assert camera(page) == pytest.approx(home, abs=0.05)


def test_the_keyboard_reaches_every_control(page):
    page.locator("[name=paint]:checked").focus()
    reached = []
    for _ in range(10):
        page.keyboard.press("Tab")
        reached.append(
            page.evaluate(
                "(e => e.ariaLabel ?? (e.labels?.[0] ?? e).textContent)(document.activeElement)"
            )
        )
    assert reached[0].startswith("The plant in 3D") and reached[1:] == [
        *("Zoom in", "Zoom out", "Reset the view", "Play", "Time"),
        *("Scans", "Trails", "Labels", "Save picture"),
    ]
    stage, home, far = page.locator(".stage"), camera(page), distance(page)
    stage.press("ArrowDown")
    assert camera(page)[0, 2] > home[0, 2] + 0.05
    stage.press("Shift+ArrowLeft")
    assert abs(camera(page) - home)[1].max() > 0.02
    stage.press("-")
    assert distance(page) == pytest.approx(1.25 * far)
    stage.press("0")
    assert camera(page) == pytest.approx(home)
    stage.press("n")
    stage.press("n")
    page.wait_for_selector(".picked >> text=Leaf 1")
    stage.press("Escape")
    stage.press(" ")
    page.get_by_role("button", name="Pause").wait_for()
    assert not page.locator("[data-organ][aria-pressed=true]").count()


def test_the_slider_has_dates_and_marks_and_shows_what_was_inferred(page):
    assert page.inner_text(".moment") == "10 Mar 2024, 09:00 · day 5 scanned"
    marks = page.locator(".rail i").evaluate_all(
        "marks => marks.map(m => parseFloat(m.style.left))"
    )
    assert marks == pytest.approx(np.array(DAYS) / 6 * 100, abs=2)
    cursor = page.locator("#cursor").bounding_box()["x"]
    go_to(page, "ArrowLeft")
    assert page.inner_text(".moment") == "10 Mar 2024, 06:36 · day 4.9 between scans"
    assert page.locator("#cursor").bounding_box()["x"] < cursor

    page.locator("label", has_text="Seen or inferred").click()
    page.wait_for_selector(".key >> text=Orange: inferred")
    share = f"(m => m.intensity.filter(level => level == 3).length / m.x.length)({MESH})"
    assert page.evaluate(share) < 0.1
    go_to(page, "End")
    assert page.evaluate(share) == 1

    page.get_by_label("Scans", exact=True).check()
    page.wait_for_function(f"{PLOT}._fullData[1].visible && {PLOT}._fullData[1].x.length > 1000")
    assert page.evaluate(f"new Set({PLOT}.data[1].marker.color).size") == 5  # one for each organ
    assert page.locator(".tags span").all_text_contents() == ["1", "2", "3", "4"]
    page.get_by_label("Labels", exact=True).uncheck()
    page.wait_for_function("!document.querySelector('.tags span')")


def test_a_phone_fits_the_page_and_two_fingers_zoom(page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(f"{PLOT}._fullLayout.width < 390 && {CURVES}._fullLayout.width < 390")
    page.wait_for_function("document.documentElement.scrollWidth <= 390")
    columns = np.hstack([pixels_of(page, organ, tmp_path)[:, 0] for organ in (1, 2, 3, 4)])
    assert 0 < columns.min() and columns.max() < 350 and np.ptp(columns) > 180
    far = distance(page)
    page.locator(".stage").evaluate(
        """stage => {
            stage.setPointerCapture = () => {};  // only real fingers can be captured
            const moves = [["down", 7, 150], ["down", 8, 200], ["move", 8, 250]];
            for (const [type, pointerId, clientX] of moves)
                stage.dispatchEvent(new PointerEvent(`pointer${type}`, { pointerId, clientX }));
        }"""
    )
    assert distance(page) == pytest.approx(far / 2, rel=0.02) and not page.inner_text(".picked")


def saved(page, button):
    "The name and the content of the file that `button` saves."
    browser = page.context.browser
    if browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, download.value.path().read_bytes()
    before = set(browser.downloads.iterdir())
    button.click()
    for _ in range(600):
        page.wait_for_timeout(200)
        new = list(set(browser.downloads.iterdir()) - before)
        if len(new) == 1 and new[0].suffix != ".part" and new[0].stat().st_size:
            return new[0].name, new[0].read_bytes()
    raise AssertionError("Nothing was saved.")


def test_tables_and_figures_save_under_their_own_names(page, results, tmp_path):
    name, content = saved(page, page.locator("[data-file='leaves.csv']"))
    rows = list(csv.DictReader(content.decode().splitlines()))
    last = results.organs.query("day == 5 and kind == 'leaf'")
    assert name == "pot_7_leaves.csv"
    assert [float(row["area_mm2"]) for row in rows] == pytest.approx(last.area_mm2.tolist())
    assert ["automatic label" in row["doubts"] for row in rows] == [False, False, True, False]
    assert "automatic label" in page.locator("#leaves tbody tr").nth(2).inner_text()

    page.locator("label", has_text="Length").click()
    name, content = saved(page, page.get_by_text("Save figure").first)
    svg = ElementTree.fromstring(content)
    assert name == "pot_7_length_mm.svg" and svg.get("width") == "85mm" and svg.get("viewBox")
    assert {"Leaf 4", "Organ length (mm)"} <= set(svg.itertext())

    name, content = saved(page, page.get_by_text("Save picture"))
    (tmp_path / name).write_bytes(content)
    picture = np.array(Image.open(tmp_path / "pot_7_day_5.png").convert("HSV"))
    assert picture.shape[1] == pytest.approx(2008, abs=2) and (picture[..., 1] > 70).mean() > 0.02


def test_the_report_prints_whole_on_a4(page, each_browser, tmp_path):
    if each_browser.browser_type.name == "firefox":
        pytest.skip("Playwright prints only with Chromium")
    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    for words in (
        "Organ length",
        "Relative growth rate",
        "Total leaf area",
        "Note",
        "Worst day",
        "steps = 20",
    ):
        assert words in " ".join(text.split())
    assert not re.search("Save figure|Download|Play", text)
    images = subprocess.check_output(["pdfimages", "-list", tmp_path / "report.pdf"], text=True)
    assert re.search(r"image +1200 ", images)  # the plant, on four days
    page.wait_for_function("chamfer_mm2._fullLayout.width == chamfer_mm2.clientWidth")

    page.set_viewport_size({"width": 680, "height": 900})
    page.emulate_media(media="print")
    assert page.locator("table").evaluate_all("all => all.every(t => t.offsetWidth <= 680)")


def test_forty_scans_of_twenty_leaves_make_under_15_mb(tmp_path):
    series = synthetic_plant("tomato", days=40, leaves=20, points=5000)
    write_report(GrowField("draft", steps=5).fit(series, progress=False), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 15e6
