"""The explorer, driven in a real JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest

CELL = """
from growfields import GrowField
from growfields.datasets import synthetic_plant
scans = synthetic_plant("tomato", days=[0, 2, 4, 6, 8], leaves=5, points=2000)
GrowField("draft", steps=20).fit(scans).explore()
"""
PLOT = "document.querySelector('#view .js-plotly-plot')"
MESH = f"{PLOT}.data[0]"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    "A notebook's file, and its address on a server of our own with settings of its own."
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(CELL.strip())], metadata=kernel
    )
    nbformat.write(notebook, home / "plant.ipynb")
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "RUNTIME", "DATA")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=home,
        env=os.environ | folders | {"JUPYTER_TOKEN": token},
    )
    try:
        while not list(home.glob("RUNTIME/jpserver-*.html")):  # written once it listens
            assert server.poll() is None
            time.sleep(0.2)
        url = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_text())["url"]
        yield home / "plant.ipynb", f"{url}doc/tree/plant.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def explorer(page):
    "The explorer's own page within the notebook's, once it is drawn."
    frame = page.wait_for_selector("iframe[title='The explorer']").content_frame()
    frame.wait_for_selector("#curves .main-svg")
    return frame


def test_every_control_and_a_notebook_that_is_opened_again(lab, context, screenshots):
    notebook, address = lab
    page = context.new_page()
    page.set_viewport_size({"width": 1366, "height": 1000})
    page.goto(address)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    frame = explorer(page)
    assert page.locator("iframe[title='The explorer']").bounding_box()["height"] > 500
    assert not page.locator(".jp-OutputArea img").count()

    for trace, layer in {2: "Velocity", 3: "Trails", 1: "Scans"}.items():
        assert frame.evaluate(f"{PLOT}._fullData[{trace}].visible") is False
        frame.get_by_label(layer, exact=True).check()
        frame.wait_for_function(f"{PLOT}._fullData[{trace}].x?.length > 100")
    assert "Arrows: motion in" in frame.inner_text(".key")
    page.screenshot(path=screenshots / "explorer_plant.png")

    frame.get_by_role("button", name="Leaf 4").click()
    frame.locator("label", has_text="Canonical").click()
    along = f"Array.from({MESH}.i, vertex => {MESH}.z[vertex])"
    frame.wait_for_function(f"Math.abs(Math.max(...{along}) - 1) < 0.2")
    assert frame.evaluate(f"{MESH}.i.every(vertex => {MESH}.customdata[vertex] == 4)")
    page.screenshot(path=screenshots / "explorer_canonical.png")
    frame.get_by_label("Time", exact=True).press("Home")
    frame.wait_for_selector("text=Leaf 4: not there on this day")

    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+s")
    while "iframe" not in notebook.read_text("utf-8"):
        page.wait_for_timeout(500)
    page.get_by_text("Saving completed").wait_for()
    assert "vnd.jupyter.widget" not in notebook.read_text("utf-8")

    # The saved page needs no kernel, and starts however slow the computer is.
    context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 3})
    page.reload()
    frame = explorer(page)
    grown = frame.evaluate(f"Math.max(...{MESH}.z)")
    frame.get_by_label("Time", exact=True).press("Home")
    frame.wait_for_function(f"Math.max(...{MESH}.z) < {0.8 * grown}")
    page.close()

    # A copy that someone else has changed is not trusted, and shows the picture.
    copy = notebook.read_text("utf-8").replace("steps=20", "steps=21")
    notebook.with_name("copy.ipynb").write_text(copy, "utf-8")
    page = context.new_page()
    page.goto(address.replace("plant.ipynb", "copy.ipynb"))
    page.wait_for_function("document.querySelector('.jp-OutputArea img')?.naturalWidth > 1000")
    assert not page.locator(".jp-OutputArea iframe").count()
    assert len(page.inner_text(".jp-OutputArea-output >> nth=-1")) < 200
    assert "Error" not in page.inner_text(".jp-Notebook") and context.faults == []
