"""Imports run one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = "scans / geometry learning / io datasets / prepare / model / traits viz / core / "
LAYERS += "results editor report job check course batch / evaluation / benchmarks / cli"
DEPTH = {name: depth for depth, layer in enumerate(LAYERS.split("/")) for name in layer.split()}


def imported(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield resolve_name("." * node.level + (node.module or ""), package).split(".")
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


def test_no_layer_imports_a_later_one():
    for path in (ROOT / "growfields").rglob("[!_]*.py"):
        own = DEPTH[path.relative_to(ROOT).parts[1].removesuffix(".py")]
        for package, *inside in imported(path):
            assert package not in ("nbdev", "fastcore"), path
            if package == "growfields" and inside:
                assert DEPTH[inside[0]] <= own, f"{path} imports {inside[0]}"
