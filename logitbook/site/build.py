"""The steps of a build, in order. The old site stays until the new one has passed them all."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder import reference
from autograder.catalog import exercises, lessons
from autograder.data import child_environment
from autograder.errors import UserError
from autograder.files import digest, write_whole
from logitbook.chapters import chapter_path, refresh_chapters
from logitbook.models.published import why_unavailable
from logitbook.reference import book_code
from logitbook.site.audit import site_problems
from logitbook.site.gpt import copy_gpt
from logitbook.site.grading import Grading, code_digest
from logitbook.site.pages import stage_digest, stage_pages
from logitbook.site.tools import copy_katex
from logitbook.site.verifying import verify_lesson
from logitbook.source import read_lesson
from logitbook.startup import QUICK_START

CACHE = Path("_build/cache")
MARKER = ".logitbook-site"
CORES = min(os.cpu_count() or 1, 4)


def build_site(out: Path, solutions: bool) -> None:
    if out.exists() and any(out.iterdir()) and not (out / MARKER).exists():
        raise UserError(f"{out} holds files that are not this book's site. Choose another --out.")
    try:
        print("Holding the references to the lessons' numbers", flush=True)
        _verify_references()
        for lesson in refresh_chapters():
            print(f"Regenerated chapters/{lesson}.ipynb", flush=True)
        left_out = {lesson: _demos_left_out(lesson) for lesson in lessons()}
        graded = _grade_lessons(left_out)
        print("Writing the pages", flush=True)
        _publish(_render(graded, solutions), out)
        print(*(f"{line}\n" for lines in left_out.values() for line in lines), sep="", end="")
    except UserError as error:
        raise UserError(f"{error}\nNothing was published.") from None


def _verify_references() -> None:
    claims = {
        lesson: [block.parts for block in read_lesson(lesson) if block.kind == "verify"]
        for lesson in lessons()
    }
    passed = CACHE / "verified" / digest(str([claims, code_digest()]))
    if passed.exists():
        return
    try:
        code = book_code()
    except Exception as error:
        raise UserError(f"The references do not load: {error}") from None
    for lesson in lessons():
        verify_lesson(lesson, code)
    for exercise in exercises().values():
        for mistake in exercise.mistakes:
            reference.with_mistake(exercise, mistake)
    write_whole(passed, b"")


def _demos_left_out(lesson: str) -> list[str]:
    """Fetches the lesson's models here, where a progress bar can be seen."""
    return [
        f"Left out the demo at book/{lesson}.md, line {block.line}: {cause}"
        for block in read_lesson(lesson)
        if block.kind == "demo" and block.argument and (cause := why_unavailable(block.argument))
    ]


def _grade_lessons(left_out: dict[str, list[str]]) -> dict[str, Path]:
    gradings = [Grading(lesson, CACHE, not left_out[lesson]) for lesson in lessons()]
    # The kernels share the cores, since spare threads would spin against each other.
    kernels = sum(not grading.folder.is_dir() for grading in gradings)
    threads = max(1, CORES // max(1, kernels))
    failed: list[str] = []

    def finish(grading: Grading) -> None:
        """The first lesson that fails ends the build, so none after it is begun."""
        try:
            if not any(lesson < grading.lesson for lesson in failed):
                grading.finish(threads)
        except UserError:
            failed.append(grading.lesson)
            raise

    with ThreadPoolExecutor(CORES) as pool:
        for grading, _ in zip(gradings, pool.map(finish, gradings), strict=True):
            print(f"{grading.lesson}: solved scores 100%, blank scores 0", flush=True)
    return {grading.lesson: grading.folder for grading in gradings}


def _render(graded: dict[str, Path], solutions: bool) -> Path:
    """Sphinx redoes only the pages that have changed since the last build that passed."""
    stage = (CACHE / "stage" / stage_digest(solutions)).resolve()
    if not (stage / MARKER).exists():
        shutil.rmtree(stage.parent, ignore_errors=True)
    else:
        for source in stage.glob("[!._]*"):
            if source.stat().st_mtime_ns > (stage / MARKER).stat().st_mtime_ns:
                source.touch()  # Sphinx warns only once of a page that stays as it is
    stage_pages(stage, graded, solutions)
    copy_katex(stage / "_static", CACHE.resolve())
    _run_jupyter_book(stage)
    site = stage / "_build" / "html"
    for name in ("gpt", "frames", "notebooks"):
        shutil.rmtree(site / name, ignore_errors=True)
    copy_gpt(site / "gpt")  # not under _static, whose scripts Jupyter Book puts into every page
    for lesson, folder in graded.items():
        shutil.copytree(folder / "frames", site / "frames", dirs_exist_ok=True)
        write_whole(site / "notebooks" / f"{lesson}.ipynb", chapter_path(lesson).read_bytes())
    if problems := site_problems(site):
        raise UserError("\n".join(problems))
    for path in (stage / MARKER, site / MARKER, site / ".nojekyll"):
        path.touch()  # without the last, GitHub Pages hides the folders that start with _
    return site


def _run_jupyter_book(stage: Path) -> None:
    script = f"{QUICK_START}; from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-P", "-c", script]
    command += ["build", str(stage), "--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    log = CACHE / "jupyter-book.log"  # after a crash, Node would hold a pipe open for ever
    with log.open("wb") as errors:
        status = subprocess.call(
            command, env=child_environment(), stdout=subprocess.DEVNULL, stderr=errors
        )
    if status:
        text = log.read_text(encoding="utf-8", errors="replace")
        output = re.sub(r"\x1b\[[\d;]*m", "", text).replace(f"{stage}{os.sep}", "")
        warnings = [line for line in output.splitlines() if re.search("WARNING|ERROR", line)]
        raise UserError("Jupyter Book failed:\n" + ("\n".join(warnings) or output[-2000:]))


def _publish(site: Path, out: Path) -> None:
    """Replace the old site's files. A .git or CNAME that a host needs is left in place."""
    out.mkdir(parents=True, exist_ok=True)
    for old in out.iterdir():
        if old.name not in {".git", "CNAME", MARKER}:
            shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()
    shutil.copytree(site, out, dirs_exist_ok=True)
