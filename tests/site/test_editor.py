"""Correcting labels in the report, as a user does: with the mouse, in two browsers."""

import json
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import cdist

from growfields.cli.main import main
from growfields.datasets import synthetic_plant
from growfields.scans import Scan

NAME = "pot <b>7"
STAKE = np.linspace([0, 45, 0], [0, 45, 90], 300) + np.random.default_rng(0).normal(
    0, 0.4, (300, 3)
)


def growfields(*arguments):
    "Run a command. Returns its exit status."
    with pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return end.value.code


def with_mistakes(scan):
    "Leaves 2 and 3 merged on days 5 and 6, a stake as a leaf, and 1 and 2 swapped from day 7."
    ids = np.arange(9)
    if scan.day in (5, 6):
        ids[3] = 2
    if scan.day >= 7:
        ids[[1, 2]] = 2, 1
    points, organs = scan.points, ids[scan.organs]
    return Scan(np.r_[points, STAKE], np.r_[organs, [8] * len(STAKE)], scan.day)


@pytest.fixture(scope="module")
def plant():
    return synthetic_plant("maize", days=[4, 5, 6, 7, 8], points=3000)


@pytest.fixture(scope="module")
def folder(plant, tmp_path_factory):
    "Scans in metres, far from the origin and on their side: true and wrong, and their results."
    folder = tmp_path_factory.mktemp("editor")
    for labels, scans in {"true": plant, "wrong": map(with_mistakes, plant)}.items():
        (folder / labels / NAME).mkdir(parents=True)
        for scan in scans:
            rows = np.c_[scan.points[:, [1, 2, 0]] / 1000 + [500, 20, 3], scan.organs]
            np.savetxt(folder / labels / NAME / f"day{scan.day:g}.txt", rows, "%.6f")
        scans, out = folder / labels / NAME, folder / f"{labels} results"
        assert growfields("measure", scans, "-o", out, "--unit", "m", "--keep-ids") == 0
        (out / "report.html").rename(folder / f"{labels}.html")
    return folder


class Editor:
    "The editor of an open report."

    def __init__(self, page, report):
        self.page = page
        page.goto(report.as_uri())
        self.section = page.locator("#correct")
        self.part("organs").locator("button").first.wait_for()

    def part(self, name):
        return self.section.locator(f'[data-is="{name}"]')

    def press(self, *names):
        for name in names:
            self.section.get_by_role("button", name=name, exact=True).click()

    def choose(self, **labels):
        for name, label in labels.items():
            self.part(name).select_option(label=label)

    def organs(self):
        return self.part("organs").locator("button").all_inner_texts()

    def picture(self):
        return self.part("canvas").evaluate("canvas => canvas.toDataURL()")

    def pixels_of(self, organ):
        "(N, 2) places on the screen that have the organ's colour."
        self.part("canvas").scroll_into_view_if_needed()
        colour = json.loads(self.part("data").text_content())["colours"][str(organ)]
        script = """(canvas, colour) => {
          const { width, height } = canvas;
          const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
          const { x, y } = canvas.getBoundingClientRect(), found = [];
          for (let k = 0; k < data.length / 4; k++)
            if (data[4 * k + 3] > 128 && colour.every((c, i) => Math.abs(data[4 * k + i] - c) < 40))
              found.push([x + k % width, y + Math.floor(k / width)]);
          return found;
        }"""
        wanted = [int(part) for part in re.findall(r"\d+", colour)[:3]]
        return np.array(self.part("canvas").evaluate(script, wanted), float)

    def drag(self, pixels):
        self.page.mouse.move(*pixels[0])
        self.page.mouse.down()
        for pixel in pixels[1:]:
            self.page.mouse.move(*pixel)
        self.page.mouse.up()

    def save(self, folder):
        "Returns the words of the command that the page shows, and the file."
        downloads = self.page.context.browser.downloads  # Firefox does not announce them
        self.press("Save corrections")
        words = shlex.split(self.part("command").inner_text())[1:]
        for _ in range(600):
            for file in downloads.iterdir():
                if not file.suffix.endswith(("part", "crdownload")) and file.stat().st_size:
                    assert file.suffix == "" or file.name == words[-1]  # Chromium's has no name
                    return words, shutil.move(file, folder / words[-1])
            self.page.wait_for_timeout(100)
        pytest.fail("No file was downloaded.")

    def warns_on_leaving(self):
        leave = "new Event('beforeunload', { cancelable: true })"
        return not self.page.evaluate(f"dispatchEvent({leave})")


@pytest.fixture
def page(each_browser):
    context = each_browser.new_context(viewport={"width": 1366, "height": 900})
    page, errors = context.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert errors == []


def sizes(results):
    table = pd.read_csv(results / "traits.csv").query("source == 'measured' and kind == 'leaf'")
    return table.set_index(["organ", "day"])[["area_mm2", "length_mm", "width_mm"]]


def test_three_mistakes_are_corrected_and_the_true_traits_come_back(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    editor = Editor(page, folder / "wrong.html")
    assert editor.part("doubt").inner_text().startswith("Doubt 1 of")

    editor.choose(scan="Day 4")
    editor.part("canvas").press("Escape")
    stake = editor.pixels_of(8)
    page.mouse.click(*stake[10])
    assert editor.part("chosen").inner_text() == "Leaf 8"
    editor.part("onwards").check()
    editor.press("Not plant")

    editor.choose(scan="Day 7")
    editor.press("Leaf 1")
    editor.choose(target="Leaf 2")
    editor.part("onwards").check()
    editor.press("Swap with")

    editor.choose(scan="Day 5")
    for _ in range(9):  # from above, the two leaves point away from each other
        editor.part("canvas").press("ArrowDown")
    editor.press("Leaf 2", "Lasso")
    both = editor.pixels_of(2)
    pieces = fclusterdata(both, 2, "maxclust")
    small, large = sorted([both[pieces == 1], both[pieces == 2]], key=len)
    gaps = cdist(small, large)
    near_small, near_large = np.unravel_index(gaps.argmin(), gaps.shape)
    between = (small[near_small] + large[near_large]) / 2
    away = small.mean(axis=0) - large.mean(axis=0)
    square = np.array([(0, -1), (2, -1), (2, 1), (0, 1)])
    editor.drag(between + square @ [away, [away[1] / 2, -away[0] / 2]])
    assert editor.part("chosen").inner_text() == "The lassoed part of Leaf 2"
    editor.choose(target="Leaf 3")
    editor.part("onwards").check()
    editor.press("Move into")
    assert "Leaf 3" in editor.organs() and "Leaf 8" not in editor.organs()

    assert editor.warns_on_leaving()
    command, file = editor.save(folder)
    assert not editor.warns_on_leaving() and file.stat().st_size < 2500
    assert growfields(*command) == 0
    true, found = sizes(folder / "true results"), sizes(folder / "wrong results")
    assert found.index.equals(true.index)
    print(f"Largest error after correcting: {(found / true - 1).abs().max().max():.2%}")
    np.testing.assert_allclose(found, true, rtol=0.02)

    # The new report lists the corrections, and its next file holds them too.
    editor = Editor(page, folder / "wrong results" / "report.html")
    listed = editor.part("earlier").locator("li").all_inner_texts()
    assert len(listed) == 3 and "carried that to day(s) 6" in listed[2]
    editor.choose(scan="Day 8")
    editor.press("Leave out this scan")
    command, _ = editor.save(folder)
    assert command.count("--corrections") == 1 and growfields(*command) == 0
    assert sizes(folder / "wrong results").index.equals(true.drop(8, level="day").index)

    # They are not for other files.
    assert growfields(*command[:1], folder / "true" / NAME, *command[2:]) == 1


def test_the_other_controls(page, folder, monkeypatch, screenshots):
    monkeypatch.chdir(folder)
    editor = Editor(page, folder / "wrong.html")
    editor.press("Next doubt")
    assert editor.part("doubt").inner_text().startswith("Doubt 2 of")
    editor.choose(scan="Day 8")
    editor.part("canvas").press("Escape")
    first = editor.picture()
    editor.part("canvas").press("ArrowLeft")
    turned = editor.picture()
    editor.press("Zoom in")
    assert len({first, turned, editor.picture()}) == 3
    editor.press("Reset view", "Leaf 8")
    editor.choose(target="Stem 0")
    editor.press("Merge into")
    assert "Leaf 8" not in editor.organs()
    editor.press("Undo")
    assert editor.picture() == first and not editor.warns_on_leaving()

    editor.press("Leaf 8")
    editor.choose(kind="stem", parent="the ground")
    editor.press("Set kind", "Leaf 3", "Label is right", "Leaf 4")
    editor.choose(target="a new organ")
    editor.press("Merge into")
    assert editor.organs()[-2:] == ["Stem 8", "Leaf 9"]
    command, _ = editor.save(folder)
    assert growfields(*command) == 0
    last = pd.read_csv(folder / "wrong results/traits.csv").query("day == 8").set_index("organ")
    assert last.kind[8] == "stem" and last.source[9] == "measured"

    page.set_viewport_size({"width": 390, "height": 800})
    assert editor.section.evaluate("section => section.scrollWidth <= section.clientWidth + 1")
    editor.section.screenshot(path=screenshots / "editor_phone.png")
