"""Build the site, which runs every lesson and guide, and read it in a browser.

To test the _docs/ that is already there, set GROWFIELDS_SITE_BUILT=1.
"""

import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from reference import HOMES

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_docs"
PAGES = [
    path.relative_to(ROOT / "nbs").with_suffix(".html").as_posix()
    for path in sorted((ROOT / "nbs").rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts
]
PAGES += [f"reference/{name}.html" for name in HOMES]
PICTURED = ("index", "course/", "guides/", "results/", "reference/GrowField", "api/core")
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 800}
PLOT = "document.querySelector('.plot .js-plotly-plot')"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    if not os.environ.get("GROWFIELDS_SITE_BUILT"):
        subprocess.run([sys.executable, ROOT / ".ci" / "site"], check=True)
    # Served from a sub-folder, as GitHub Pages does.
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=ROOT)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        server.shutdown()


@pytest.fixture(scope="module")
def tab(context):
    return context.new_page()


@pytest.fixture
def page(context, tab):
    context.faults.clear()
    tab.set_viewport_size(LAPTOP)
    return tab


def is_broken(link, address):
    parts = urlsplit(link)
    if parts.hostname != "127.0.0.1":
        return False
    target = ROOT / unquote(parts.path)[1:]
    target = target / "index.html" if target.is_dir() else target
    if not (link.startswith(address) and target.is_file()):
        return True
    return parts.fragment and f'id="{unquote(parts.fragment)}"' not in target.read_text("utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_page(name, address, page, screenshots):
    own = [SITE / name, *(SITE / name.replace(".html", "_files")).rglob("*.*")]
    assert sum(file.stat().st_size for file in own) < 5e6
    page.goto(address + name)
    for plot in page.locator(".plot").all():
        plot.evaluate("plot => plot.scrollIntoView()")
        plot.and_(page.locator(".drawn")).wait_for()

    for device, size in {"laptop": LAPTOP, "phone": PHONE}.items():
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if name.startswith(PICTURED):
            page.screenshot(path=screenshots / f"{name[:-5].replace('/', '_')}_{device}.png")

    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    assert [link for link in set(links) if is_broken(link, address)] == []
    assert name == "index.html" or page.locator("#quarto-sidebar a.active").count() == 1
    assert page.context.faults == [] and not page.locator(".no-webgl").count()


def test_the_landing_page_grows_under_its_slider(address, page):
    page.goto(address)
    page.wait_for_selector(".plot.drawn")
    code = page.locator(".hero pre")
    assert len([line for line in code.inner_text().splitlines() if line.strip()]) == 5
    assert page.locator(".plot").bounding_box()["y"] < code.bounding_box()["y"]

    height = f"Math.max(...{PLOT}.data[0].z)"
    grown = page.evaluate(height)
    page.get_by_label("Time", exact=True).press("Home")
    page.wait_for_function(f"{height} < {0.7 * grown}")
    assert page.context.faults == []


@pytest.mark.parametrize(
    ("query", "target"),
    [
        ("pseudoreplication", "course/06_shade_experiment"),
        ("csv dates", "guides/your_scans"),
        ("GrowField.fit", "reference/GrowField"),
        ("labels correct lasso", "guides/correcting_labels"),
    ],
)
def test_search_finds_a_page_by_several_words(query, target, address, page):
    page.goto(address + "guides/gpu.html")
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill(query)
    page.wait_for_selector(f".aa-Panel a[href*='{target}']")


def test_the_site_is_dark_for_those_who_ask(address, page):
    page.emulate_media(color_scheme="dark")
    page.goto(address + "reference/GrowField.html")
    page.wait_for_function("getComputedStyle(document.body).backgroundColor == 'rgb(27, 30, 28)'")
    page.emulate_media(color_scheme="light")


def test_table_1_fits_a_laptop(address, page):
    page.set_viewport_size({"width": 1280, "height": 768})
    page.goto(address + "results/table_1.html")
    assert page.locator("main table").first.evaluate("t => t.scrollWidth <= t.clientWidth")
