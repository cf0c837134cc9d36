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
GrowField("draft").fit(synthetic_plant("tomato", days=[0, 2, 4, 6, 8], leaves=5)).explore()
"""
VIEW, CURVE = (f"document.querySelectorAll('.js-plotly-plot')[{k}]" for k in (0, 1))
TOP = f"Math.max(...{VIEW}._fullData[0].z)"
CURSOR = f"{CURVE}.layout.shapes[0].x0"
CAMERA = f"{VIEW}._fullLayout.scene._scene.getCamera().eye"
FROZEN = f"{VIEW}._fullLayout.scene._scene.camera.view.lastT() > performance.now()"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    "The address of a notebook on a server of our own, with settings of its own."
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
        yield f"{url}doc/tree/plant.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_every_control(lab, context, screenshots):
    page = context.new_page()
    page.set_viewport_size({"width": 1366, "height": 1000})
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    page.wait_for_function(f"!!({VIEW}?._fullLayout?.scene?._scene?.glplot && {CURVE}?.layout)")
    grown = page.evaluate(TOP)

    def scrub(share):
        rail = page.locator(".noUi-base").bounding_box()
        page.locator(".noUi-handle").hover()
        page.mouse.down()
        page.mouse.move(rail["x"] + share * rail["width"], rail["y"], steps=3)
        page.wait_for_function(f"Math.abs({CURSOR} - {8 * share}) < 0.3")  # before letting go
        page.mouse.up()

    # A redraw does not freeze the camera, as Plotly's first drawing does for half a second.
    page.wait_for_function(f"!({FROZEN})")
    page.evaluate(f"void {VIEW}.on('plotly_react', () => (window.froze ||= {FROZEN}))")

    # Turn the plant: it stays turned as time and layers change.
    box, before = page.locator(".js-plotly-plot").first.bounding_box(), page.evaluate(CAMERA)
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.58 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.up()
    page.wait_for_function(f"Math.abs({CAMERA}.x - {before['x']}) > 0.1")
    scrub(0.2)
    turned = page.evaluate(CAMERA)
    assert turned != pytest.approx(before, abs=0.1)
    page.wait_for_function(f"{TOP} < {0.8 * grown}")

    page.locator(".widget-play .fa-play").click()
    page.wait_for_function(f"{CURSOR} > 2.5")
    page.locator(".widget-play .fa-pause").click()
    scrub(0.75)
    assert page.evaluate("window.froze") is False

    first_leaf = page.evaluate(f"{CURVE}._fullData[2].y[0]")
    page.get_by_label("Leaf").select_option("Leaf 3")
    page.wait_for_function(f"{CURVE}._fullData[2].y[0] < {first_leaf}")
    for trace, layer in {2: "Velocity", 3: "Trails", 1: "Scans"}.items():
        assert page.evaluate(f"{VIEW}._fullData[{trace}].visible") is False
        page.get_by_label(layer, exact=True).check()
        page.wait_for_function(f"{VIEW}._fullData[{trace}].x?.length > 100")
    page.screenshot(path=screenshots / "explorer_plant.png")
    page.get_by_label("Growth rate").check()
    page.wait_for_function(f"{VIEW}._fullData[0].marker.showscale")
    page.get_by_label("Trait").select_option("Length")
    page.wait_for_function(f"{CURVE}.layout.yaxis.title.text.includes('length')")
    assert page.evaluate(CAMERA) == pytest.approx(turned, abs=0.05)

    page.get_by_role("button", name="Canonical").click()
    page.wait_for_function(f"Math.abs({TOP} - 1) < 0.2")
    page.screenshot(path=screenshots / "explorer_canonical.png")
    page.set_viewport_size({"width": 760, "height": 1300})
    page.wait_for_function(f"{VIEW}._fullLayout.width == {CURVE}._fullLayout.width")
    page.screenshot(path=screenshots / "explorer_narrow.png")
    assert not page.locator("[title*='log entr']:visible").count()  # where callbacks' errors go
    assert context.faults == [] and not page.locator("[data-mime-type*=stderr]").count()
