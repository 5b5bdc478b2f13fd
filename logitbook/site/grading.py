"""Runs a lesson's solved and blank notebooks in a real kernel, and scores them as nbgrader does."""

import importlib.metadata
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.utils import determine_grade, is_grade

from autograder.data import PACKAGE, child_environment, data_root
from autograder.errors import UserError
from autograder.files import digest, folder_digest, write_whole
from logitbook.chapters import chapter_path
from logitbook.models.folder import COURSE_MODEL
from logitbook.session import FRAMES_VARIABLE
from logitbook.solved import solved_notebook
from logitbook.startup import QUICK_START

CELL_SECONDS = 180


class Grading:
    """Its `folder`, of the executed solved.ipynb and frames/, exists only if the lesson passes."""

    def __init__(self, lesson: str, cache_folder: Path, has_models: bool) -> None:
        self.lesson = lesson
        self.blank = nbformat.read(chapter_path(lesson), as_version=4)
        self.solved = solved_notebook(lesson)
        code = [(cell.source, cell.metadata) for cell in (*_code(self.blank), *_code(self.solved))]
        self.folder = cache_folder / lesson / digest(json.dumps([code, has_models, code_digest()]))

    def finish(self, threads: int) -> None:
        if self.folder.is_dir():  # only the prose can have changed
            earlier = nbformat.read(self.folder / "solved.ipynb", as_version=4)
            for cell, executed in zip(_code(self.solved), _code(earlier), strict=True):
                cell.outputs, cell.execution_count = executed.outputs, executed.execution_count
            write_whole(self.folder / "solved.ipynb", nbformat.writes(self.solved))
            return
        draft = self.folder.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "frames").mkdir(parents=True)
        _grade(self.lesson, self.blank, self.solved, draft / "frames", threads)
        write_whole(draft / "solved.ipynb", nbformat.writes(self.solved))
        # Not before now, so that undoing an edit that fails runs nothing again.
        for outdated in set(draft.parent.iterdir()) - {draft}:
            shutil.rmtree(outdated, ignore_errors=True)
        draft.rename(self.folder)


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _grade(
    lesson: str, blank: NotebookNode, solved: NotebookNode, frames: Path, threads: int
) -> None:
    # One kernel serves both, since starting it and PyTorch takes longer than most lessons do.
    graded = [cell for cell in blank.cells if "nbgrader" in cell.metadata]
    before_solved = [new_code_cell(QUICK_START), *graded, new_code_cell("%reset -f")]

    def stop_at_a_fault(cell: NotebookNode, cell_index: int, **_: object) -> None:
        inspect = _inspect_blank if cell_index < len(before_solved) else _inspect_solved
        inspect(lesson, cell)

    _execute(lesson, [*before_solved, *solved.cells], stop_at_a_fault, frames, threads)


def _execute(
    lesson: str,
    cells: list[NotebookNode],
    after_cell: Callable[..., None],
    frames: Path,
    threads: int,
) -> None:
    """Fill in the cells' outputs, in a folder where no checkpoint of the author's can interfere."""
    notebook = new_notebook()
    notebook.cells = cells
    client = NotebookClient(
        notebook,
        timeout=CELL_SECONDS,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",
        on_cell_executed=after_cell,
    )
    environment = child_environment() | {"OMP_NUM_THREADS": str(threads)}
    environment[FRAMES_VARIABLE] = str(frames.resolve())
    environment.pop("NBGRADER_EXECUTION", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        try:
            client.execute(cwd=empty, env=environment, stderr=subprocess.DEVNULL)
        except (CellTimeoutError, DeadKernelError) as error:
            raise UserError(f"A cell of {lesson} never finished: {error}") from None


def _inspect_blank(lesson: str, cell: NotebookNode) -> None:
    if is_grade(cell) and (score := determine_grade(cell)[0]):
        name = cell.metadata.nbgrader.grade_id
        raise UserError(f"The blank {lesson} earns {score:g} in {name}; it must earn nothing.")


def _inspect_solved(lesson: str, cell: NotebookNode) -> None:
    errors = [f"{each.ename}: {each.evalue}" for each in cell.outputs if "ename" in each]
    warnings = [each.text for each in cell.outputs if each.get("name") == "stderr"]
    if errors or warnings:
        raise UserError(
            f"A cell of {lesson} fails.\n\n{cell.source}\n\n{''.join(warnings + errors)}"
        )
    if is_grade(cell):
        (score, most), name = determine_grade(cell), cell.metadata.nbgrader.grade_id
        if score != most:
            raise UserError(f"The solved {lesson} earns {score:g} of {most:g} in {name}.")


@cache
def code_digest() -> str:
    """Covers all the code and data that any lesson runs, so that no page is ever stale."""
    return "".join(
        [
            folder_digest(PACKAGE, "*.py", "probes/*.py", "exercises/*.toml"),
            folder_digest(PACKAGE.parent / "logitbook", "**/*.py"),
            folder_digest(data_root(), "solutions/*.py", "book/figures/*.py"),
            folder_digest(data_root() / "book", "timing/*.json", "*.json", "*.txt"),
            folder_digest(COURSE_MODEL, "*"),
            *map(importlib.metadata.version, ("torch", "matplotlib", "nbgrader", "sphinx")),
        ]
    )
