"""The lessons as they are handed out. tests/site runs them."""

import ast
import re
import tomllib
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from running import solved_exercises
from scipy.spatial import KDTree

from growfields import chamfer_distance
from growfields.cli.main import main
from growfields.course import check, lessons


def course(folder):
    with pytest.raises(SystemExit) as end:
        main(["course", str(folder)])
    return end.value.code


def test_a_second_copy_keeps_answers_and_fills_gaps(tmp_path, capsys):
    folder = tmp_path / "my course" / "é"
    assert course(folder) == 0
    answered, deleted, linked, *rest = sorted(folder.iterdir())
    assert len(rest) >= 3
    answered.write_text("my answers")
    deleted.unlink()
    linked.unlink()
    linked.symlink_to(tmp_path / "on a drive that is not plugged in")
    capsys.readouterr()

    assert course(folder) == 0
    assert answered.read_text() == "my answers" and linked.is_symlink()
    assert deleted.read_bytes() == lessons()[1].read_bytes()
    copied, kept = capsys.readouterr().out.split("Kept")
    assert deleted.name in copied and answered.name in kept


def test_a_file_in_place_of_the_folder_is_refused(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert course(tmp_path / "notes") == 1
    assert "Cannot write to" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)
def test_a_lesson_is_whole_and_stands_alone(path):
    notebook = nbformat.read(path, 4)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "## You will learn to" in text and text.count("REAL_SCANS = False") == 1
    exercises = solved_exercises(notebook)
    assert len(exercises) == text.count("### Exercise") >= 3
    assert all("check(" in exercise for exercise in exercises)
    assert set(re.findall(r"\]\((\S+\.\w+)\)", text)) <= {lesson.name for lesson in lessons()}
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)
def test_each_check_passes_its_solution_and_no_wrong_answer(path, capsys):
    listing = Path(__file__).parent / "data" / "wrong_answers" / f"{path.stem}.toml"
    wrong_answers = tomllib.loads(listing.read_text("utf-8"))
    known = {"np": np, "pd": pd, "KDTree": KDTree, "check": check}
    known["chamfer_distance"] = chamfer_distance

    def define(source):
        "Run only the functions in `source`, and so nothing slow."
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
        exec(ast.unparse(functions), known)

    def passes(source):
        exec(source, known)
        return capsys.readouterr().out.count("Correct.") == source.count("check(")

    notebook = nbformat.read(path, 4)
    solutions = iter(solved_exercises(notebook))
    for source in [cell.source for cell in notebook.cells if cell.cell_type == "code"]:
        head, blank, checks = source.partition("    return ...\n")
        define(source)
        if blank:
            answers = wrong_answers.pop(re.search(r"def (\w+)", head)[1])
            assert len(answers) >= 3
            for answer in ["...", "None", *answers]:
                assert not passes(f"{head}    return {answer}\n{checks}"), answer
            define(next(solutions))
            assert passes(checks)
    assert not wrong_answers, "these are for no exercise"
