"""The parts of the site's build that need neither Quarto nor a browser."""

import json
from pathlib import Path

import nbformat
import pytest
import running
from nbformat import from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from pages import PLOTLY, reference_entry, to_page
from reference import HOMES, INDEX, SOURCE, arguments, members, split_reference
from sidebars import expand

REAL = "#| eval: false\n#| scans: maize_control_plant1\ndraw()"


def test_no_notebook_stores_or_tests_a_picture_of_real_plants():
    for path in (Path(__file__).parents[1] / "nbs").rglob("*.ipynb"):
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            marks = running.directives(from_dict(cell | {"source": "".join(cell["source"])}))
            if "scans" in marks and ".ipynb_checkpoints" not in path.parts:
                assert marks.get("eval") == "false" and not cell["outputs"], path


@pytest.mark.parametrize("cached", [[], ["maize_control_plant1"]])
def test_real_plants_are_drawn_only_where_they_are(cached, monkeypatch):
    monkeypatch.setattr(running, "cached_plants", lambda: cached)
    notebook = new_notebook(cells=[new_code_cell(REAL)])
    assert running.admit_real_scans(notebook) == bool(cached)
    assert notebook.cells[0].cell_type == ("code" if cached else "markdown")
    assert "eval" not in notebook.cells[0].source


def test_a_misspelt_plant_stops_the_build():
    with pytest.raises(ValueError, match="maize_control_plant9"):
        running.admit_real_scans(new_notebook(cells=[new_code_cell(REAL.replace("1", "9"))]))


def test_an_entry_shows_what_is_public():
    source = """#| export
class Pot:
    "Holds a plant."
    litres: float  # of soil
    def _secret(self): ...
    @property
    def full(
        self,  # itself
    ):
        return True
"""
    outline, folded = reference_entry(source).split("<details>")
    assert all(part in outline for part in ["Holds a plant", "of soil", "@property", "# itself"])
    assert "_secret" not in outline and "return True" not in outline and "return True" in folded
    assert reference_entry("#| export\nimport numpy") == ""


def test_a_figure_cannot_close_its_script():
    figure = new_output("display_data", {PLOTLY: {"data": [], "layout": {"title": "</script>"}}})
    cells = [new_markdown_cell("# Pots"), new_code_cell("figure", outputs=[figure])]
    shown = to_page(new_notebook(cells=cells), "pots.ipynb").cells[-1].outputs[0]
    assert shown.data["text/markdown"].count("</script>") == 1


def test_two_scores_in_a_cell_are_stacked():
    table = new_output(
        "display_data", {"text/markdown": "CD / EPE\n| ours | 0.8 / 0.7 | 2 / –   |"}
    )
    cells = [new_markdown_cell("# Pots"), new_code_cell("table", outputs=[table])]
    shown = to_page(new_notebook(cells=cells), "pots.ipynb").cells[-1].outputs[0]
    assert shown.data["text/markdown"].count("<br>") == 2


def test_patterns_take_the_pages_that_are_left():
    sidebar = [{"contents": ["a/z", {"contents": ["gone/*"]}, "a/*"]}]
    assert expand(sidebar, ["a/b", "a/z", "c/a/d"]) == [{"contents": ["a/z", "a/b"]}]


def test_every_public_name_has_an_example_and_every_argument_a_meaning():
    pages, _ = split_reference(nbformat.read(SOURCE / INDEX, 4))
    assert set(pages) == {INDEX, *(f"reference/{name}.ipynb" for name in HOMES)}
    for name, home in HOMES.items():
        cells = pages[f"reference/{name}.ipynb"].cells
        assert any(name in cell.source for cell in cells if cell.cell_type == "code")
        thing = getattr(home, name)
        calls = {name: thing} | {f"{name}.{key}": member for key, member in members(thing)}
        for title, call in calls.items():
            for argument in arguments(title, call) if callable(call) else []:
                assert argument.meaning, f"explain {title}.{argument.name} in arguments.yml"
