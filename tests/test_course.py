"""The lessons as they are handed out. tests/site runs them."""

import re

import nbformat
import pytest
from running import solved_exercises

from growfields.cli.main import main
from growfields.course import lessons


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
