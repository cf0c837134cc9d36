"""From a notebook with outputs to one that Quarto turns into a page that needs no network."""

import ast
import json
import re
from pathlib import PurePosixPath

import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook, new_output, new_raw_cell
from running import directives

PLOTLY, WIDGET = "application/vnd.plotly.v1+json", "application/vnd.jupyter.widget-view+json"
Definition = ast.FunctionDef | ast.ClassDef


def _is_public(node: ast.AST) -> bool:
    return isinstance(node, Definition) and not re.match(r"_(?!_init__|_call__)", node.name)


def _outline(node: Definition, lines: list[str]) -> list[str]:
    "A definition's signature, docstring, fields and public methods, without their bodies."
    start, first = min(part.lineno for part in [node, *node.decorator_list]) - 1, node.body[0]
    opening = min(part.lineno for part in [first, *getattr(first, "decorator_list", [])]) - 1
    kept = lines[start : first.end_lineno if ast.get_docstring(node) else max(opening, node.lineno)]
    for member in node.body if isinstance(node, ast.ClassDef) else []:
        if isinstance(member, ast.AnnAssign):
            kept += lines[member.lineno - 1 : member.end_lineno]
        elif _is_public(member):
            kept += ["", *_outline(member, lines)]
    return kept


def reference_entry(source: str) -> str:
    "An exported cell as Markdown: what it offers, above its folded source."
    source = re.sub(r"^#\|.*\n", "", source, flags=re.MULTILINE)
    nodes = ast.parse(source).body
    if re.match(r"import |from ", source) and not any(
        isinstance(node, Definition) for node in nodes
    ):
        return ""
    outlines = [
        "\n".join(_outline(node, source.splitlines())) for node in filter(_is_public, nodes)
    ]
    blocks = [f"````python\n{outline}\n````" for outline in outlines]
    folded = f"<details><summary>Source</summary>\n\n````python\n{source}\n````\n\n</details>"
    return "\n\n".join(["::: {.entry}", *blocks, folded, ":::"])


def _as_html(data: dict, root: str) -> str | None:
    "The outputs for which Quarto would fetch scripts, or which it cannot show."
    if PLOTLY in data:
        figure = json.dumps(data[PLOTLY], separators=(",", ":")).replace("<", "\\u003c")
        height = data[PLOTLY]["layout"].get("height", 450)
        script = f'<script type="application/json">{figure}</script>'
        return f'<div class="plot" style="height:{height}px">{script}</div>'
    if data.get("text/plain", "").startswith("Explorer"):
        picture = f'<img class="img-fluid" src="{root}images/explorer.png" alt="The explorer">'
        return f"{picture}<p class='figure-caption'>A picture only: it moves in JupyterLab.</p>"
    if "image/gif" in data:
        return (
            f'<img class="img-fluid" src="data:image/gif;base64,{data["image/gif"]}" alt="A film">'
        )
    return data.get("text/html")


def _stacked(markdown: str) -> str:
    "In a table, a cell of two scores such as 0.8 / 0.7 gets one under the other, to save width."
    return re.sub(r"(?<=\| )(\S+) / (\S+)(?= +\|)", r"\1<br>[/ \2]{.second}", markdown)


def _outputs(cell: NotebookNode, root: str) -> list[NotebookNode]:
    kept = []
    for output in cell.outputs:
        if "text/markdown" in output.get("data", {}):
            output.data["text/markdown"] = _stacked(output.data["text/markdown"])
        if html := _as_html(output.get("data", {}), root):
            kept.append(new_output("display_data", {"text/markdown": f"```{{=html}}\n{html}\n```"}))
        elif WIDGET not in output.get("data", {}) and output.get("name") != "stderr":
            kept.append(output)
    return kept


def _front_matter(notebook: NotebookNode, name: str) -> dict:
    "Take the title and the subtitle off the first cell."
    first = notebook.cells[0]
    heading = re.match(r"# (.+)\n*(?:> (.+))?", first.source)
    if not heading:
        raise ValueError(f"{name} does not begin with '# Title'.")
    first.source = first.source[heading.end() :]
    if re.match(r"course/\d", name):
        link = f'<a class="download" download href="notebooks/{PurePosixPath(name).name}">'
        first.source = f"{link}Download this lesson as a notebook</a>\n{first.source}"
    # A title such as "1. Plants" is not a list.
    title = re.sub(r"^(\d+)\.", r"\1\\.", heading[1])
    landing = {"toc": False, "body-classes": "landing"} if name == "index.ipynb" else {}
    # Readers of results came for the figures and the tables, so those get the room.
    wide = {"code-fold": True, "body-classes": "results", "toc": False, "page-layout": "full"}
    results = wide if name.startswith("results/") else {}
    return {"title": title, "subtitle": heading[2] or "", **landing, **results}


def to_page(notebook: NotebookNode, name: str) -> NotebookNode:
    cells = [new_raw_cell(f"---\n{yaml.safe_dump(_front_matter(notebook, name))}---")]
    for cell in notebook.cells:
        marks = directives(cell).keys()
        if marks & {"hide", "default_exp"}:
            continue
        if marks & {"export", "exports", "exporti"}:
            cell = new_markdown_cell(reference_entry(cell.source))
        elif cell.cell_type == "code":
            cell.source = re.sub(r"#\| *(notest|scans|eval).*\n", "", cell.source)
            cell.outputs = _outputs(cell, "../" * name.count("/"))
        cells.append(cell)
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})
