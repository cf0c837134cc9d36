"""Every example in every reference and results notebook is a test."""

import multiprocessing
import sys
from pathlib import Path

import pytest
from nbdev import test as nbdev_test

NOTEBOOKS = Path(__file__).parents[1] / "nbs"
PATHS = [
    path
    for folder in ("api", "results")
    for path in sorted((NOTEBOOKS / folder).rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts
]
# A process for each notebook, forked from one that has done the slow imports.
PROCESSES = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
multiprocessing.set_forkserver_preload(
    ["torch._dynamo", "numba", "pandas", "scipy.stats", "matplotlib.pyplot", "pytest", "nbdev.test"]
    + ["statsmodels.stats.power"]
    + ["dask_jobqueue"]  # loads only in a main thread, and cells run in another
)


def run(path):
    passed, _ = nbdev_test.test_nb(path, skip_flags=["notest"])
    sys.exit(not passed)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.relative_to(NOTEBOOKS).as_posix())
def test_notebook(path):
    process = PROCESSES.Process(target=run, args=[path])
    process.start()
    process.join()
    assert process.exitcode == 0
