import os
import signal
from pathlib import Path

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
