"""The calls that a running notebook makes: begin a lesson, check an answer, show a figure."""

import asyncio
import atexit
import gc
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import HTML, display

from autograder import reference
from autograder.catalog import Exercise, available_in, find_exercise, find_lesson, lessons
from autograder.errors import UserError
from autograder.judge import Judge
from autograder.runner import Runner
from autograder.seeds import find_secret
from autograder.slicing import Answer
from autograder.verdict import Verdict
from logitbook.checkpoints import Checkpoints
from logitbook.pieces import Pieces, load_pieces
from logitbook.quiz import parse_quiz
from logitbook.reference import book_code
from logitbook.source import lesson_quizzes, read_lesson

FRAMES_VARIABLE = "LOGITBOOK_FRAMES"
"""Set while the site is built, to the folder that takes the figures' frames."""


class CheckFailed(UserError):
    """nbgrader gives a test cell its points unless it raises."""


class Session:
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell
        self.grading = os.environ.get("NBGRADER_EXECUTION")
        self.frames_folder = os.environ.get(FRAMES_VARIABLE)
        self.is_student = not self.grading and not self.frames_folder
        self.checkpoints = Checkpoints(Path.cwd())
        secret = find_secret(Path.cwd()) if self.grading == "autograde" else None
        self.judge = Judge(lambda job: _runner()(job), secret)
        self.judge_lock = threading.Lock()
        self.last_checked: tuple[Answer, Verdict] | None = None
        self.redraws: dict[str, tuple[Sequence[str], Callable[[], None]]] = {}
        gc.freeze()  # or a redraw now and then waits while all of PyTorch is searched for garbage
        self.pieces = self.load_pieces()

    def load_pieces(self) -> Pieces:
        return load_pieces(self.checkpoints.load() if self.is_student else {})

    def rehearse(self, lesson: str) -> None:
        """Run the references and mistakes while the student reads, so that checks are quick."""
        with suppress(UserError):  # a check will meet the same trouble, and report it
            for exercise in lessons()[lesson]:
                for mistake in exercise.mistakes:
                    with self.judge_lock:
                        self.judge.failures_of(exercise, mistake)

    def check(self, exercise: Exercise) -> tuple[Answer, Verdict]:
        assert self.shell.history_manager
        cells = [*self.shell.history_manager.input_hist_raw, f"check_values({exercise.name!r})"]
        answer = reference.answer_in(cells, exercise)
        # The value test follows the shape test, and need not wait out an endless loop again.
        last, self.last_checked = self.last_checked, None
        if last and last[0] == answer and last[1].exercise == exercise:
            return last
        with self.judge_lock:
            self.last_checked = answer, self.judge.verdict(exercise, answer)
        return self.last_checked

    def save(self, exercise: Exercise, answer: Answer) -> None:
        try:
            backups = self.checkpoints.save(exercise, answer.source)
        except OSError as error:
            print(
                f"The checkpoint could not be saved in {self.checkpoints.home}: {error.strerror}."
            )
            return
        print(f"Checkpoint saved: {exercise.name} is in your {exercise.module}.py.")
        for backup in backups:
            print(f"That file had been edited by hand; your version is kept as {backup.name}.")
        self.pieces = self.load_pieces()
        for uses, redraw in self.redraws.values():
            if exercise.name in uses:
                asyncio.get_running_loop().call_soon(redraw)  # once the check has answered

    def run_demo(self, line: str, cell: str) -> None:
        """%%demo [MODEL]: run this cell, unless we are grading or that model cannot be had."""
        if self.grading:
            return
        if model := line.strip():
            from logitbook.models.published import why_unavailable  # slow to load

            if cause := why_unavailable(model):
                print(f"Skipped: {cause} Connect and restart the kernel to run this demo.")
                return
        self.shell.run_cell(cell)


@cache
def _runner() -> Runner:
    """Started by the first job, since a blank notebook never needs one."""
    runner = Runner()
    atexit.register(runner.close)
    return runner


@cache
def _session() -> Session:
    shell = get_ipython()
    if shell is None:
        raise UserError("This works inside a notebook. In a terminal, run `logitbook check FILE`.")
    return Session(shell)


def current_code() -> SimpleNamespace:
    """The student's pieces in a notebook, and the book's anywhere else."""
    return _session().pieces.code if get_ipython() else book_code()


def begin(lesson: str) -> None:
    """Bring in the pieces from earlier lessons: yours where you have passed them."""
    lesson = find_lesson(lesson)
    session = _session()
    session.shell.register_magic_function(session.run_demo, "cell", "demo")
    pieces = session.pieces = session.load_pieces()
    earlier = [exercise.name for exercise in available_in(lesson) if exercise.lesson != lesson]
    modules = {find_exercise(name).module for name in earlier}
    given = [name for module in modules for name in reference.givens(module)]
    session.shell.push({name: getattr(pieces.code, name) for name in (*earlier, *given)})
    for name, cause in pieces.broken.items():
        print(f"checkpoints/{name}.py does not load ({cause}). Pass its check again to mend it.")
    if own := [name for name in earlier if name in pieces.own]:
        print(f"Using your {', '.join(own)}.")
    if lent := [name for name in earlier if name not in pieces.own]:
        print(f"Using the book's {', '.join(lent)} until you pass your own.")
    if session.is_student:
        threading.Thread(target=session.rehearse, args=[lesson], daemon=True).start()


def check_shape(name: str) -> None:
    """Test the shapes, types and parameters of the answer that you ran last."""
    _, verdict = _session().check(find_exercise(name))
    if not verdict.shape_passed:
        raise CheckFailed(f"{verdict.shape_headline}\n{verdict.wrapped_message}")
    print(verdict.shape_headline)


def check_values(name: str) -> None:
    """Test the numbers too, and save a checkpoint if they are right."""
    session, exercise = _session(), find_exercise(name)
    answer, verdict = session.check(exercise)
    if not verdict.passed:
        raise CheckFailed(f"{verdict.headline}\n{verdict.wrapped_message}")
    print(verdict.headline)
    if session.is_student:
        session.save(exercise, answer)


def ask(lesson: str, number: int) -> None:
    """Show an answer box for that practice problem, or with 0, for the question from memory."""
    if _session().is_student:
        from logitbook.quiz_widget import show_quiz

        quizzes = lesson_quizzes(read_lesson(find_lesson(lesson)))
        if number not in quizzes:
            raise UserError(f"This edition of {lesson} has no answer box for problem {number}.")
        show_quiz(parse_quiz(quizzes[number].parts[2]))


def figure(name: str) -> None:
    """Show a figure with its controls."""
    session = _session()
    if session.grading:
        return
    from logitbook.figures.definition import find_figure  # matplotlib is slow to load

    chosen = find_figure(name)
    if session.frames_folder:
        from logitbook.figures.frames import write_frames

        display(HTML(write_frames(chosen, session.pieces.code, Path(session.frames_folder))))
    else:
        from logitbook.figures.widget import show_widget

        session.redraws[name] = chosen.uses, show_widget(chosen, lambda: session.pieces)
