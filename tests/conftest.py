import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell job ignores Ctrl-C
if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has a core, so threads would only compete
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")})


@pytest.fixture(scope="session")
def real_scans():
    "The unpacked TrackPlant3D folder."
    folder = Path(os.environ.get("GROWFIELDS_DATA", "")) / "trackplant3d"
    if not (folder / "gt").is_dir():
        pytest.skip("needs the TrackPlant3D scans in $GROWFIELDS_DATA/trackplant3d")
    return folder


@pytest.fixture(scope="session")
def other_scans():
    "The unpacked scans from other scanners."
    folder = Path(os.environ.get("GROWFIELDS_DATA", "")) / "other_scans"
    if not folder.is_dir():
        pytest.skip("needs the scans from other scanners in $GROWFIELDS_DATA/other_scans")
    return folder


@contextmanager
def launched(name):
    "The system's own Chromium or Firefox. Firefox has WebGL only on a display, as xvfb-run gives."
    api = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    with api.sync_playwright() as playwright, TemporaryDirectory() as downloads:
        if name == "firefox":
            program = shutil.which("firefox-esr")
            assert program, "needs Debian's firefox-esr on PATH"
            options = {
                "channel": "moz-firefox",
                "firefox_user_prefs": {"webgl.force-enabled": True},
            }
        else:
            program = shutil.which("chromium") or shutil.which("chromium-browser")
            if not program:
                pytest.skip("needs chromium on PATH")
            options = {"args": ["--enable-unsafe-swiftshader"]}
        options |= {"executable_path": program, "downloads_path": downloads}
        with playwright[name].launch(**options) as running:
            running.downloads = Path(downloads)  # Firefox sends no event for a download
            yield running


@pytest.fixture(scope="module")  # no longer: Playwright's event loop would block Dask and Jupyter
def browser():
    with launched("chromium") as running:
        yield running


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def each_browser(request):
    "For tests/site. A module takes this or `browser`, never both."
    with launched(request.param) as running:
        yield running
