"""How long a report takes to open in Chromium: python tests/site/time_report.py REPORT.html"""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

STAGES = {"the plant": "#view[data-drawn]", "every figure": "#chamfer_mm2 .main-svg"}
ROUNDS = 3

report = Path(sys.argv[1]).resolve()
seconds, busy = {stage: [] for stage in STAGES}, {stage: [] for stage in STAGES}
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
    )
    for _ in range(ROUNDS):
        page = browser.new_page(viewport={"width": 1366, "height": 768})  # with an empty cache
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(report.as_uri(), wait_until="commit")
        for stage, selector in STAGES.items():
            found = f"document.querySelector('{selector}') && performance.now()"
            seconds[stage].append(page.wait_for_function(found, timeout=0).json_value() / 1000)
            metrics = session.send("Performance.getMetrics")["metrics"]
            busy[stage] += [
                metric["value"] for metric in metrics if metric["name"] == "TaskDuration"
            ]
        page.close()

print(f"{report.stat().st_size / 1e6:.1f} MB")
for stage in STAGES:
    work = median(busy[stage])
    print(f"{stage}: {median(seconds[stage]):.1f} s, with {work:.1f} s of the page's own work")
