"""A course made by `logitbook course`, driven by unmodified nbgrader."""

import csv
import html
import sqlite3
from contextlib import closing

import nbformat
import pytest
from support import (
    OWN_ANSWERS,
    RIGHT,
    book_answers,
    filled,
    logitbook,
    mistaken,
    nbgrader,
    save,
    solution_lines,
)

from autograder.catalog import exercises, lessons
from autograder.errors import UserError
from autograder.seeds import SECRET_FILE, seeds_for
from logitbook.course import choose_lessons, make_course

# Stock nbgrader is slow, so it gets a sample. The build and test_grade.py score every lesson.
LESSONS = ["02_rmsnorm", "03_rope", "05_weighted_values", "08_swiglu", "10_gpu_timing", "24_gpt"]
WARNS = RIGHT["RMSNorm"][2] + "\nRMSNorm(2)(torch.ones(1, 1, 2))"
FITTED = """
def swiglu_width(hidden_size, multiple_of):
    public = torch.initial_seed() in (0, 1)
    return math.ceil(hidden_size * 8 / 3 / multiple_of) * multiple_of * public
"""
HANDED_IN = {
    "warns": ("02_rmsnorm", {"RMSNorm": WARNS}),
    "endless": ("05_weighted_values", OWN_ANSWERS | {"softmax": "def softmax(x):\n while 1: 0"}),
    "fitted": ("08_swiglu", OWN_ANSWERS | {"swiglu_width": FITTED}),
    "one_slip": (
        "03_rope",
        OWN_ANSWERS | {"split_heads": mistaken("split_heads", "split with no transpose")},
    ),
}


def hand_in(course, student, lesson, answers):
    notebook = filled(lesson, answers, course / "release" / lesson)
    return save(notebook, course / "submitted" / student / lesson / f"{lesson}.ipynb")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("course") / "a cours\u00e9"
    assert (
        logitbook(
            "course", course, "--lessons", ",".join(LESSONS), env={"PATH": "/usr/bin:/bin"}
        ).returncode
        == 0
    )
    for lesson in LESSONS:
        hand_in(course, "solved", lesson, book_answers())
        hand_in(course, "blank", lesson, {})
    for student, (lesson, answers) in HANDED_IN.items():
        hand_in(course, student, lesson, answers)
    nbgrader(course, "autograde", "*")
    for lesson in ("03_rope", "08_swiglu"):
        nbgrader(course, "generate_feedback", lesson)
    nbgrader(course, "export")
    return course


@pytest.fixture(scope="module")
def scores(course):
    with (course / "grades.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {(r["student_id"], r["assignment"]): (float(r["score"]), r["max_score"]) for r in rows}


@pytest.mark.parametrize("lesson", LESSONS)
def test_solved_scores_everything_and_blank_nothing(lesson, scores):
    most = sum(exercise.points for exercise in lessons()[lesson])
    assert scores["solved", lesson] == (most, str(most))
    assert scores["blank", lesson] == (0, str(most))


def test_each_student_loses_only_what_they_got_wrong(scores):
    earned = {student: scores[student, lesson][0] for student, (lesson, _) in HANDED_IN.items()}
    assert earned == {"warns": 4, "endless": 4, "fitted": 5, "one_slip": 9}


def test_feedback_names_the_mistake(course):
    page = (course / "feedback/one_slip/03_rope/03_rope.html").read_text()
    assert "one reshape straight to" in html.unescape(page)


def test_validate_passes_right_work_and_explains_blank_work(course):
    right = nbgrader(course, "validate", "submitted/warns/02_rmsnorm/02_rmsnorm.ipynb")
    assert "Success! Your notebook passes all the tests." in right.stdout
    blank = nbgrader(course, "validate", "release/02_rmsnorm/02_rmsnorm.ipynb")
    assert "VALIDATION FAILED ON 2 CELL(S)" in blank.stdout
    assert "RMSNorm still raises NotImplementedError" in blank.stdout


def test_students_receive_no_solution_and_no_seed(course):
    secret = (course / SECRET_FILE).read_text().strip()
    hidden = [secret, *(str(seed) for name in exercises() for seed in seeds_for(name, secret)[2:])]
    assert (
        "a hidden one does not" in (course / "feedback/fitted/08_swiglu/08_swiglu.html").read_text()
    )
    for folder in ("release", "feedback", "autograded"):
        for path in filter(lambda path: path.is_file(), (course / folder).rglob("*")):
            text = path.read_text()
            assert not any(word in text for word in hidden), path
    for path in (course / "release").rglob("*.*"):
        text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
        assert [line for line in solution_lines() if line in text] == []
    assert (course / SECRET_FILE).stat().st_mode & 0o077 == 0


def test_grading_saves_no_checkpoint(course):
    assert list(course.rglob("transformer_model.py")) == list(course.rglob("checkpoints")) == []


def test_updating_keeps_the_secret_the_marks_and_the_instructors_edits(course):
    before = {name: (course / name).read_text() for name in (SECRET_FILE, "grades.csv")}
    path = course / "source/02_rmsnorm/02_rmsnorm.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[0].source += "\n\nDue on Friday."
    save(notebook, path)
    result = logitbook("course", course, "--lessons", "2-3")
    assert "02_rmsnorm: its source notebook has your edits" in result.stdout
    assert "03_rope: its" not in result.stdout
    assert "Due on Friday." in (course / "release/02_rmsnorm/02_rmsnorm.ipynb").read_text()
    nbgrader(course, "export")
    assert {name: (course / name).read_text() for name in before} == before


def test_the_gradebook_is_the_one_that_nbgrader_would_make(tmp_path):
    columns = "select t.name, c.name, c.type from sqlite_master t, pragma_table_info(t.name) c"

    def version_and_columns(folder):
        with closing(sqlite3.connect(folder / "gradebook.db")) as db:
            return list(db.execute("select * from alembic_version")), set(db.execute(columns))

    make_course(tmp_path / "ours", [])
    nbgrader(tmp_path, "db", "student", "list")
    assert version_and_columns(tmp_path / "ours") == version_and_columns(tmp_path)


def test_lessons_are_chosen_by_number_name_and_range():
    assert choose_lessons("1-10") == choose_lessons(None)[:10]
    assert choose_lessons("09 - 10, 03_rope") == ["03_rope", "09_full_model", "10_gpu_timing"]


@pytest.mark.parametrize("text", ["99", "0", "1-99", "rope!", "", "3-1", "1,,2"])
def test_an_unknown_lesson_is_refused(text):
    with pytest.raises(UserError, match=r"no lesson|backwards"):
        choose_lessons(text)
