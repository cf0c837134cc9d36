"""Build the documentation site into _docs/."""

import os
import shutil
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import nbformat
import yaml
from nbdev.quarto_render import render_quarto
from pages import to_page
from plotly.offline import get_plotlyjs
from reference import INDEX, split_reference
from running import with_outputs
from sidebars import expand, first_page

from growfields.course import copy_lessons

ROOT = Path(__file__).resolve().parents[2]
SOURCE, STAGE, SITE, RUNS = (ROOT / name for name in ("nbs", "_proc", "_docs", ".site_cache"))


def stage_notebook(name: str, reuse: bool) -> list[dict]:
    "Write its page or, for the reference, its pages. Returns the latter's sidebar sections."
    notebook = with_outputs(name, SOURCE, RUNS, reuse)
    pages, sections = split_reference(notebook) if name == INDEX else ({name: notebook}, [])
    for path, page in pages.items():
        nbformat.write(to_page(page, path), STAGE / path)
    return sections


def build(patterns: list[str], jobs: int, reuse: bool) -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree(SOURCE, STAGE, ignore=shutil.ignore_patterns(".*", "*.ipynb"))
    found = {path for pattern in patterns for path in SOURCE.glob(pattern)}
    names = sorted(path.relative_to(SOURCE).as_posix() for path in found)
    names = [name for name in names if name.endswith(".ipynb") and "_checkpoints" not in name]
    with ThreadPoolExecutor(jobs) as pool:
        sections = list(chain(*pool.map(lambda name: stage_notebook(name, reuse), names)))

    config = yaml.safe_load((ROOT / "_quarto.yml").read_text("utf-8"))
    website = config["website"]
    website["sidebar"] = expand(website["sidebar"], names)
    for sidebar in website["sidebar"]:
        sidebar["contents"] += sections if INDEX in sidebar["contents"] else []
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        source = {"text": "Source", "href": f"https://github.com/{repository}"}
        website["navbar"]["right"].insert(0, source)
    website["navbar"]["left"] = [
        {"text": sidebar["title"], "href": first_page(sidebar)} for sidebar in website["sidebar"]
    ]
    (STAGE / "_quarto.yml").write_text(yaml.safe_dump(config), "utf-8")
    render_quarto(STAGE, STAGE / "_site", n_workers=jobs)

    (STAGE / "_site/theme/plotly.min.js").write_text(get_plotlyjs(), "utf-8")
    for name in ("camera.js", "viewer.js", "viewer.css"):
        shutil.copy(ROOT / "growfields/templates" / name, STAGE / "_site/theme")
    copy_lessons(STAGE / "_site/course/notebooks")
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(STAGE / "_site", SITE)
    print("Built. To read them: python -m http.server -b 127.0.0.1 -d _docs")


parser = ArgumentParser("python .ci/site", description=__doc__)
parser.add_argument("patterns", nargs="*", default=["**/*.ipynb"], help="notebooks under nbs/")
parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 4), help="pages at a time")
parser.add_argument("--reuse", action="store_true", help="do not rerun unchanged notebooks")
arguments = parser.parse_args()
if not shutil.which("quarto"):
    parser.error("quarto is not on PATH. Install it from conda-forge or from quarto.org.")
os.environ |= {"OMP_NUM_THREADS": "1", "PLOTLY_RENDERER": "plotly_mimetype"}
build(arguments.patterns, arguments.jobs, arguments.reuse)
