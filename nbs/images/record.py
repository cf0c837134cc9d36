"""Makes the pictures in this folder: python nbs/images/record.py. It needs chromium on PATH."""

import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from growfields import GrowField, write_gif
from growfields.datasets import synthetic_plant
from growfields.viz.pictures import with_one_palette

HERE = Path(__file__).parent
FRAME_MS, HOLD_MS = 110, 1800
PLAIN = """
.choice, .save, .tools, .layers, .key, .play { display: none !important; }
.viewer .screen { background: none !important; }
main { --stage: 380px; }
"""


def photograph(page: Page) -> Image.Image:
    return Image.open(BytesIO(page.locator("main").screenshot())).convert("RGB")


def go_to(page: Page, frame: int) -> None:
    page.get_by_label("Time", exact=True).fill(str(frame))
    page.wait_for_selector(f"#view[data-drawn='{frame}']")


scans = synthetic_plant("maize", days=8, leaves=7)  # as on the landing page
model = GrowField().fit(scans, progress=False)
write_gif(model, HERE / "growth.gif", frames=36)

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
    )
    page = browser.new_page(viewport={"width": 900, "height": 800})
    page.set_default_timeout(120_000)
    page.set_content(model.explore(frames=36).page)
    page.wait_for_selector("#cursor", state="attached")
    last = int(page.get_by_label("Time", exact=True).get_attribute("max"))

    leaf = page.get_by_role("button", name="Leaf 4")
    leaf.click()
    page.wait_for_selector(".picked >> text=Leaf 4")
    photograph(page).save(HERE / "explorer.png")
    leaf.click()

    page.add_style_tag(content=PLAIN)
    film = []
    for frame in range(last + 1):
        go_to(page, frame)
        film.append(photograph(page))

*growing, grown = with_one_palette(film)
durations = [HOLD_MS] + [FRAME_MS] * len(growing)
grown.save(HERE / "viewer.gif", save_all=True, append_images=growing, duration=durations, loop=0)
