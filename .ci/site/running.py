"""Which notebooks run when the site is built, and how."""

import hashlib
import re
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from growfields.datasets.public import cached_plants, plant_names

ALWAYS = ("index.ipynb", "course/", "guides/", "reference/")  # the rest show their stored outputs
SHARP_PICTURES = "%config InlineBackend.figure_format = 'retina'"
NO_SCANS = (
    "::: {{.callout-note appearance='simple'}}\nA picture of real plants stands here when the "
    "site is built with these TrackPlant3D scans at hand: {}.\n:::"
)


def directives(cell: NotebookNode) -> dict[str, str]:
    "A code cell's `#| name: value` lines."
    source = cell.source if cell.cell_type == "code" else ""
    return dict(re.findall(r"^#\| *([\w-]+):? *(.*?) *$", source, re.MULTILINE))


def admit_real_scans(notebook: NotebookNode) -> bool:
    "Let each `#| scans:` cell run if its plants are here, or put a note in its place."
    admitted = False
    for index, cell in enumerate(notebook.cells):
        if plants := directives(cell).get("scans", "").replace(",", " ").split():
            if unknown := set(plants) - set(plant_names()):
                raise ValueError(f"#| scans: names no TrackPlant3D plant: {sorted(unknown)}")
            if set(plants) <= set(cached_plants()):
                cell.source, admitted = re.sub(r"#\| *eval: *false\n", "", cell.source), True
            else:
                notebook.cells[index] = new_markdown_cell(NO_SCANS.format(", ".join(plants)))
    return admitted


def solved_exercises(notebook: NotebookNode) -> list[str]:
    "For each exercise: its folded solution, followed by its check."
    solved = []
    for cell, following in zip(notebook.cells, notebook.cells[1:]):
        _, blank, checks = cell.source.partition("    return ...\n")
        if blank and cell.cell_type == "code":
            solution = re.findall(r"```python\n(.*?)```", following.source, re.DOTALL)[0]
            solved.append(solution + checks)
    return solved


def run(notebook: NotebookNode, folder: Path) -> None:
    "Run `notebook` as a reader gets it. Then require every solution to pass its check."
    own, solved = notebook.cells, [new_code_cell(code) for code in solved_exercises(notebook)]
    skipped = [directives(c).get("eval") == "false" or "notest" in directives(c) for c in own]
    live = [cell for cell, skip in zip(own, skipped) if not skip]
    notebook.cells = [new_code_cell(SHARP_PICTURES), *live, *solved]
    client = NotebookClient(notebook, timeout=900, record_timing=False, store_widget_state=False)
    client.execute(cwd=str(folder))
    notebook.cells = own
    for cell in solved:
        said = "".join(output.get("text", "") for output in cell.outputs)
        if said.count("Correct.") != cell.source.count("check("):
            raise ValueError(f"This solution fails its check:\n{cell.source}\n{said}")


def with_outputs(name: str, source: Path, runs: Path, reuse: bool) -> NotebookNode:
    "The notebook `name` under `source`, run if it must be. Past `runs` serve to `reuse`."
    notebook = nbformat.read(source / name, 4)
    if not admit_real_scans(notebook) and not name.startswith(ALWAYS):
        return notebook
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    sources = repr([name, *(cell.source for cell in code), *solved_exercises(notebook)])
    record = runs / f"{hashlib.sha256(sources.encode()).hexdigest()}.ipynb"
    if reuse and record.exists():
        for cell, earlier in zip(code, nbformat.read(record, 4).cells):
            cell.outputs = earlier.outputs
    elif code:
        start = time.monotonic()
        try:
            run(notebook, (source / name).parent)
        except Exception as error:
            error.add_note(f"in {source / name}")
            raise
        print(f"Ran {name} in {time.monotonic() - start:.0f} s", flush=True)
        runs.mkdir(exist_ok=True)
        nbformat.write(nbformat.v4.new_notebook(cells=code), record)
    return notebook
