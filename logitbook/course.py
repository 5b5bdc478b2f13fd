"""`logitbook course`: makes or updates an ordinary nbgrader course."""

import contextlib
import re
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from autograder.catalog import find_lesson, lessons
from autograder.errors import UserError
from autograder.files import write_whole
from autograder.grading.schema import create_gradebook
from autograder.grading.store import Store
from autograder.seeds import SECRET_FILE
from logitbook.releasing import (
    assignment_path,
    generate_assignment,
    source_notebook,
    was_edited,
    write_sealed,
)

CONFIG_FILE = "nbgrader_config.py"
NEW_CONFIG = """\
c = get_config()

c.CourseDirectory.course_id = "tokens-to-logits"
# Waiting for each kernel to end politely adds over a second a notebook.
c.Execute.shutdown_kernel = "immediate"
"""


def choose_lessons(text: str | None) -> list[str]:
    """The lessons meant by `1-10`, `2,4-6` or `03_rope`; all of them for None."""
    if text is None:
        return list(lessons())
    chosen: set[str] = set()
    for part in text.split(","):
        ends = [find_lesson(end) for end in re.split("[-\u2013]", part, maxsplit=1)]
        if ends[0] > ends[-1]:
            raise UserError(f"The range of lessons {part.strip()!r} runs backwards.")
        chosen.update(lesson for lesson in lessons() if ends[0] <= lesson <= ends[-1])
    return sorted(chosen)


def open_course(root: Path) -> tuple[CourseDirectory, Config]:
    """The course as nbgrader sees it when run from its root."""
    with contextlib.chdir(root):
        config = PyFileConfigLoader(CONFIG_FILE, ".").load_config()
        course = CourseDirectory(config=config)
        course.root = str(Path(course.root).resolve())
    return course, config


def open_store(root: Path) -> Store:
    if not (root / CONFIG_FILE).is_file():
        raise UserError(f"{root} is not a course: it has no {CONFIG_FILE}.")
    return Store(open_course(root)[0])


def submitted_folder(root: Path) -> list[Path]:
    """Where nbgrader's exchange collects work, if it has collected any."""
    if not (root / CONFIG_FILE).is_file():
        raise UserError(f"Name the download or folder to grade: {root} is not a course yet.")
    course, _ = open_course(root)
    folder = Path(course.root, course.submitted_directory)
    return [folder] if folder.is_dir() and any(folder.iterdir()) else []


@contextlib.contextmanager
def course_lock(root: Path) -> Iterator[None]:
    """One command at a time. The system frees the lock when its holder ends, however it ends."""
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / ".logitbook-lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another logitbook command to finish with this course.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def add_missing_lessons(root: Path, needed: list[str]) -> list[str]:
    """Make the course, or those of these assignments that it lacks, and return their names."""
    make_course(root, [])
    with contextlib.closing(open_store(root)) as store:
        known, course = store.lessons(), store.course
    missing = [
        lesson
        for lesson in needed
        if lesson not in known
        or not assignment_path(course, course.release_directory, lesson).is_file()
    ]
    make_course(root, missing)
    return missing


def make_course(root: Path, chosen: list[str]) -> list[str]:
    """Returns the lessons whose source notebooks were kept because the instructor edited them."""
    root.mkdir(parents=True, exist_ok=True)
    if not (root / CONFIG_FILE).exists():
        write_whole(root / CONFIG_FILE, NEW_CONFIG)
    secret = root / SECRET_FILE
    if not secret.exists() or not secret.stat().st_size:
        secret.touch(mode=0o600)
        secret.write_text(secrets.token_hex(32) + "\n", encoding="utf-8")

    course, config = open_course(root)
    create_gradebook(course.db_url)
    kept = []
    for lesson in chosen:
        path = assignment_path(course, course.source_directory, lesson)
        if was_edited(path):
            kept.append(lesson)
        else:
            write_sealed(path, source_notebook(lesson))
        generate_assignment(course, lesson, config)
    return kept
