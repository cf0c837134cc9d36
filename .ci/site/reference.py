"""The users' reference: a page for each public class and function.

nbs/reference/index.ipynb holds the prose and the examples. Each `### name` section of it becomes
a page, to which the signature, the arguments and the members are added from the code. An argument
is explained by the comment beside it or, if it has none, by nbs/reference/arguments.yml.
"""

import ast
import dataclasses
import inspect
import io
import re
import textwrap
import tokenize
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

import growfields
from growfields import datasets

INDEX = "reference/index.ipynb"
SOURCE = Path(__file__).resolve().parents[2] / "nbs"
MEANINGS = yaml.safe_load((SOURCE / "reference/arguments.yml").read_text("utf-8"))
HOMES = dict.fromkeys(growfields.__all__, growfields) | dict.fromkeys(datasets.__all__, datasets)


class Argument(NamedTuple):
    name: str
    kind: str
    default: str  # empty if it must be given
    meaning: str


def _parsed(thing: Any) -> tuple[Any, dict[int, str]]:
    "The definition of a class or function, and its comments by line."
    source = textwrap.dedent(inspect.getsource(thing))
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    comments = {t.start[0]: t.string.lstrip("# ") for t in tokens if t.type == tokenize.COMMENT}
    return ast.parse(source).body[0], comments


def _declared(thing: Any) -> dict[str, tuple[str, str]]:
    "The type and the comment of each argument of a function, or field of a class, as written."
    definition, comments = _parsed(thing)
    if isinstance(definition, ast.ClassDef):
        parts = [part for part in definition.body if isinstance(part, ast.AnnAssign)]
    else:
        parts = [part for part in ast.walk(definition.args) if isinstance(part, ast.arg)]
    declared = {}
    for part in parts:
        name = part.arg if isinstance(part, ast.arg) else part.target.id
        kind = ast.unparse(part.annotation) if part.annotation else ""
        is_alone = [other.end_lineno for other in parts].count(part.end_lineno) == 1
        declared[name] = kind, comments.get(part.end_lineno, "") if is_alone else ""
    return declared


def _fields(owner: type) -> dict[str, tuple[str, str]]:
    "What `_declared` gives for a class and for those that it is built on."
    ours = [base for base in owner.__mro__[::-1] if base.__module__.startswith("growfields")]
    return {name: field for base in ours for name, field in _declared(base).items()}


def arguments(title: str, thing: Any) -> list[Argument]:
    "The arguments of a function, a method or a class, which is called `title`."
    declared = {}
    function = thing
    if inspect.isclass(thing):
        function, declared = thing.__init__, _fields(thing)
    if not inspect.isfunction(getattr(function, "__func__", function)):
        return []
    if not (dataclasses.is_dataclass(thing) and thing.__dataclass_params__.init):
        declared |= _declared(function)
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "self":
            kind, comment = declared[name]
            meaning = MEANINGS.get(f"{title}.{name}") or comment or MEANINGS.get(name, "")
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}
            default = "" if parameter.default is parameter.empty else repr(parameter.default)
            shown = stars.get(parameter.kind, "") + name
            found.append(Argument(shown, kind.replace("'", ""), default, meaning))
    return found


def members(owner: Any) -> Iterator[tuple[str, Any]]:
    "The public methods and properties of a class, in the order of its source."
    for name, member in vars(owner).items() if inspect.isclass(owner) else ():
        is_code = isinstance(member, property | cached_property | classmethod)
        if not name.startswith("_") and (is_code or inspect.isfunction(member)):
            yield name, getattr(owner, name)


def _linked(text: str, own: str = "") -> str:
    "`text` with a link on each public name that stands in code marks."

    def link(match: re.Match) -> str:
        return f"[{match[0]}]({match[1]}.ipynb)" if match[1] in HOMES.keys() - {own} else match[0]

    return re.sub(r"(?<!\[)`(\w+)`", link, text)


def _call(title: str, thing: Any) -> str:
    "How to call `thing`, and what each argument means, as Markdown."
    listed = arguments(title, thing)
    words = [f"{one.name}={one.default}" if one.default else one.name for one in listed]
    if listed:
        kinds = [p.kind for n, p in inspect.signature(thing).parameters.items() if n != "self"]
        if inspect.Parameter.KEYWORD_ONLY in kinds:
            words.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    lines = ["::: {.signature}", f"```python\n{title}({', '.join(words)})\n```", ":::", ""]
    if listed:
        lines += ["::: {.arguments}", "| Argument | Meaning |", "| --- | --- |"]
        for name, kind, _, meaning in listed:
            kind = re.sub(r"\w+", lambda m: f"`{m[0]}`" if m[0] in HOMES else m[0], kind)
            kind = re.sub(r"[][|]", r"\\\g<0>", kind)
            meaning = (meaning[:1].upper() + meaning[1:]).replace("|", r"\|")
            lines.append(f"| `{name}` [{kind}]{{.kind}} | {meaning} |")
        lines.append(":::")
    return "\n".join(lines) + "\n"


def _member_cells(name: str, owner: Any) -> list[NotebookNode]:
    "A table of a class's attributes, and a section for each of its methods."
    methods = {key: member for key, member in members(owner) if callable(member)}
    values = {key: member for key, member in members(owner) if key not in methods}
    parts = []
    if values:
        rows = [f"| `{key}` | {' '.join(value.__doc__.split())} |" for key, value in values.items()]
        parts.append("\n".join(["## Attributes\n", "| Name | Is |", "| --- | --- |", *rows]))
    for key, method in methods.items():
        title = f"{name}.{key}"
        parts.append(f"## {title} {{#{key}}}\n\n{inspect.getdoc(method)}\n\n{_call(title, method)}")
    return [new_markdown_cell(_linked(part, name)) for part in parts]


def _chapter(thing: Any) -> str:
    "A link to the notebook that defines `thing`."
    path = thing.__module__.removeprefix("growfields.").replace(".", "/")
    path += ".ipynb" if (SOURCE / f"api/{path}.ipynb").exists() else "/index.ipynb"
    return f"The chapter [{thing.__module__}](../api/{path}) shows how it works."


def _page(name: str, prose: str, examples: list[NotebookNode]) -> NotebookNode:
    thing = getattr(HOMES[name], name)
    summary, _, details = inspect.getdoc(thing).partition("\n") if callable(thing) else ("",) * 3
    opening = [f"`from {HOMES[name].__name__} import {name}`", prose, details]
    opening += [_call(name, thing)] if callable(thing) else []
    example = (
        "## Example\n\nIt starts from the [`series` and `model`](index.ipynb) of all examples."
    )
    cells = [
        new_markdown_cell(f"# {name}\n\n> {summary}" if summary else f"# {name}"),
        new_markdown_cell(_linked("\n\n".join(opening), name)),
        new_markdown_cell(example),
        *examples,
        *_member_cells(name, thing),
        new_markdown_cell(_chapter(thing) if callable(thing) else ""),
    ]
    return new_notebook(cells=cells)


def split_reference(notebook: NotebookNode) -> tuple[dict[str, NotebookNode], list[dict]]:
    "The pages by path, the index among them, and the sections of their sidebar."
    index, sections, entries = [], [], {}
    for cell in notebook.cells:
        heading = cell.cell_type == "markdown" and re.match(r"(###?) (.+)", cell.source)
        if heading and heading[1] == "##":
            sections.append({"section": heading[2], "contents": []})
            index.append(new_markdown_cell(f"{cell.source}\n\n| Name | Use |\n| --- | --- |"))
        elif heading:
            name, prose = heading[2], cell.source[heading.end() :].strip()
            entries[name] = prose, []
            sections[-1]["contents"].append(f"reference/{name}.ipynb")
            index[-1].source += "\n" + _linked(
                f"| `{name}` | {prose.partition('. ')[0].rstrip('.')} |"
            )
        elif entries:
            entries[name][1].append(cell)
        else:
            index.append(cell)
    pages = {f"reference/{name}.ipynb": _page(name, *entry) for name, entry in entries.items()}
    return pages | {INDEX: new_notebook(cells=index)}, sections
