"""The command line. Each command imports what it needs, so that none waits for another's."""

import argparse
import io
import shlex
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from autograder.errors import UserError
from logitbook.startup import start_quickly

SITE = Path("_build/html")


def start(args: argparse.Namespace) -> int:
    from logitbook.start import copy_notebooks, open_jupyterlab

    copied, kept = copy_notebooks(args.dir)
    print(f"Copied {len(copied)} notebooks to {args.dir}.")
    if kept:
        print(f"Left alone the {len(kept)} that were already there.")
    return 0 if args.no_open else open_jupyterlab(args.dir)


def check(args: argparse.Namespace) -> int:
    from logitbook.checking import check

    return 0 if check(args.paths, args.json) else 1


def build(args: argparse.Namespace) -> int:
    from logitbook.site.tools import require_site_tools

    require_site_tools()
    from logitbook.site.build import build_site

    build_site(args.out, solutions=not args.no_solutions)
    serve = [sys.argv[0] if Path(sys.argv[0]).stem == "logitbook" else "logitbook", "serve"]
    print(f"The site is in {args.out.resolve()}")
    print("To read it, run:", shlex.join(serve if args.out == SITE else [*serve, str(args.out)]))
    return 0


def serve(args: argparse.Namespace) -> int:
    from logitbook.serving import site_server

    with site_server(args.dir, args.port) as server:
        print(f"Serving at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops it)", flush=True)
        server.serve_forever()
    return 0


def course(args: argparse.Namespace) -> int:
    from logitbook.course import choose_lessons, course_lock, make_course

    chosen = choose_lessons(args.lessons)
    with course_lock(args.dir):
        kept = make_course(args.dir, chosen)
    for lesson in kept:
        print(f"{lesson}: its source notebook has your edits, so it was kept.")
    print(f"{args.dir} is an nbgrader course with {', '.join(chosen)}.")
    print("Hand out the notebooks in release/. Everything else in it is for staff only.")
    return 0


def grade(args: argparse.Namespace) -> int:
    from logitbook.grade import Request, grade

    if args.sample:
        from logitbook.sample import sample_download

        if args.paths:
            raise UserError("--sample brings its own class, so give it no PATH.")
        args.paths = [sample_download(args.course)]
    request = Request(
        args.paths, args.course, args.roster, args.workers, args.unconfined, args.json
    )
    return 0 if grade(request) else 1


def export(args: argparse.Namespace) -> int:
    from autograder.catalog import find_lesson
    from autograder.grading.standing import class_records
    from autograder.sheets.export import export_sheet
    from logitbook.course import course_lock, open_store

    lesson = args.lesson and find_lesson(args.lesson)
    with closing(open_store(args.course)) as store, course_lock(args.course):
        records = class_records(store)
    out = args.out or args.sheet.with_stem(f"{args.sheet.stem}-filled")
    deadline = args.due, args.timezone, args.late_penalty, args.extensions
    print(*export_sheet(records, args.sheet, out, lesson, args.column, *deadline), sep="\n")
    return 0


def gradescope(args: argparse.Namespace) -> int:
    from autograder.catalog import find_lesson
    from logitbook.gradescope import write_autograder

    print("Wrote", write_autograder(find_lesson(args.lesson), args.course, args.out))
    return 0


def chapters(args: argparse.Namespace) -> int:
    from logitbook.chapters import refresh_chapters

    print("Rewrote:", ", ".join(refresh_chapters()) or "nothing; chapters/ is up to date")
    return 0


def time(args: argparse.Namespace) -> int:
    from logitbook.timing.command import time_model

    time_model(args.device, args.out)
    return 0


def train(args: argparse.Namespace) -> int:
    from logitbook.models.train import Request, train

    train(Request(args.text, args.out, args.steps, args.vocab_size, args.device))
    return 0


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="logitbook", description="Tokens to Logits: build a transformer, piece by piece."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], int], about: str) -> Callable[..., object]:
        subparser = commands.add_parser(run.__name__, help=about, description=about)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    add = command(start, "copy the notebooks to a folder and open JupyterLab")
    add("dir", nargs="?", type=Path, default=Path("logitbook-work"), help="default: %(default)s")
    add("--no-open", action="store_true", help="only copy")

    add = command(check, "check your notebooks; exits with 0 only if every exercise passes")
    add("paths", nargs="+", type=Path, metavar="PATH", help="a notebook, or a folder of them")
    add("--json", action="store_true", help="print a row for each exercise")

    add = command(build, "grade the book, then publish it as a static site")
    add("--out", type=Path, default=SITE, metavar="DIR", help="default: %(default)s")
    add("--no-solutions", action="store_true", help="leave out the reference code")

    add = command(serve, "serve the built site to this machine")
    add("dir", nargs="?", type=Path, default=SITE, help="default: %(default)s")
    add("--port", type=int, default=8000, help="default: %(default)s")

    add = command(course, "make or update an nbgrader course")
    add("dir", type=Path)
    add("--lessons", metavar="1-10", help="numbers, names and ranges, with commas; default: all")

    add = command(grade, "grade a class: marks, feedback pages and a report")
    add("paths", nargs="*", type=Path, metavar="PATH", help="zips or folders; default: submitted/")
    add("--course", type=Path, required=True, metavar="DIR", help="made if it is missing")
    add("--roster", type=Path, metavar="FILE", help="a class list, to find who is missing")
    add("--json", action="store_true", help="print a row for each notebook and exercise")
    add("--workers", type=int, metavar="N", help="default: one for each core")
    add("--unconfined", action="store_true", help="run students' code with all your own rights")
    add("--sample", action="store_true", help="try it on a generated class, in a new course")

    add = command(export, "fill in a downloaded Canvas or Moodle grade sheet")
    add("sheet", type=Path, help="the CSV file; it is left as it is")
    add("--course", type=Path, required=True, metavar="DIR")
    add("--out", type=Path, metavar="FILE", help="default: the sheet's name with -filled")
    add("--lesson", help="where the sheet and the course leave it in doubt")
    add("--column", metavar="TITLE", help="the Canvas column to fill")
    add("--due", metavar="TIME", help='such as "2030-03-01 23:59"')
    add("--timezone", metavar="ZONE", help="such as Europe/London")
    add("--late-penalty", type=float, default=0, metavar="PERCENT", help="for each day begun")
    add("--extensions", type=Path, metavar="FILE", help="a CSV file of students' own due dates")

    add = command(gradescope, "write a Gradescope autograder for one lesson")
    add("lesson", help="its number or name")
    add("--course", type=Path, metavar="DIR", help="take the points and hidden cases from here")
    add("--out", type=Path, metavar="FILE", help="default: LESSON-autograder.zip")

    add = command(train, "train a tokenizer and a model on your own text")
    add("--text", type=Path, required=True, metavar="FOLDER", help="of UTF-8 .txt and .md files")
    add("--out", type=Path, default="trained_model", metavar="DIR", help="default: %(default)s")
    add("--steps", type=int, metavar="N", help="default: enough to read the text 12 times")
    add("--vocab-size", type=int, metavar="V", help="default: up to 8192, by the text's length")
    add("--device", choices=["cuda", "mps", "cpu"], help="default: the first of these present")

    add = command(time, "time the book's model on this machine, for lesson 10 to plot")
    add("--device", choices=["cuda", "mps", "cpu"], help="default: the first of these present")
    add("--out", type=Path, metavar="FILE", help="default: where lesson 10 looks for it")

    command(chapters, "for authors: regenerate chapters/ from the lessons' sources")
    return parser


def main(argv: list[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack some letters
    start_quickly()
    try:
        return int(args.run(args))
    except (UserError, OSError) as error:
        print(f"logitbook: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
