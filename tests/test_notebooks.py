"""Every example in every notebook is a test."""

import subprocess
from pathlib import Path

import pytest

NOTEBOOKS = Path(__file__).parents[1] / "nbs"
PATHS = [
    path for path in sorted(NOTEBOOKS.rglob("*.ipynb")) if ".ipynb_checkpoints" not in path.parts
]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.relative_to(NOTEBOOKS).as_posix())
def test_notebook(path):
    subprocess.run(["nbdev-test", str(path)], check=True)
