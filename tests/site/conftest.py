"""The slow stage: it needs quarto, chromium and firefox-esr on PATH, and a display."""

import re
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def screenshots():
    "A folder to look through afterwards."
    return Path(__file__).parents[2] / ".site_cache" / "screenshots"


@pytest.fixture(scope="module")
def context(browser, screenshots, request):
    "A laptop's window with no network but loopback. `faults` lists what went wrong in it."
    context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    context.set_default_timeout(120_000)
    faults = context.faults = []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    context.on("console", lambda note: note.type == "error" and faults.append(note.text))
    context.on("weberror", lambda error: faults.append(str(error.error)))
    yield context
    for page in context.pages:  # after a failure, this shows why
        page.screenshot(path=screenshots / f"end_of_{request.module.__name__}.png")
    context.close()
