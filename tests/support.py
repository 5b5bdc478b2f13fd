"""What several test files need: answers, filled-in notebooks, kernels and the command line."""

import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import nbformat
from nbclient import NotebookClient

from autograder import reference
from autograder.catalog import exercises, lessons
from logitbook.models.learner import Learner
from logitbook.models.text import FABLE
from logitbook.startup import QUICK_START
from logitbook.stubs import with_solution_marks

ROOT = Path(__file__).parent.parent
RIGHT = {
    name: answers
    for path in sorted((ROOT / "tests/answers").glob("right_*.toml"))
    for name, answers in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
OWN_ANSWERS = {name: answers[0] for name, answers in RIGHT.items()}
ACTIVATED = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])}


def book_answers():
    return {name: reference.definition(exercise) for name, exercise in exercises().items()}


def mistaken(name, mistake_name):
    exercise = exercises()[name]
    mistake = next(m for m in exercise.mistakes if m.name == mistake_name)
    return reference.with_mistake(exercise, mistake)


def filled(lesson, answers, folder=ROOT / "chapters"):
    """The student's notebook, with those of the answers that belong to it typed in."""
    notebook = nbformat.read(folder / f"{lesson}.ipynb", as_version=4)
    names = {exercise.name for exercise in lessons()[lesson]}
    for cell in notebook.cells:
        if cell.id in names & answers.keys():
            cell.source = answers[cell.id]
    return notebook


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def of_cells(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])


def run_in_kernel(notebook, folder):
    client = NotebookClient(notebook, timeout=180, allow_errors=True, shutdown_kernel="immediate")
    return client.execute(cwd=folder, stderr=subprocess.DEVNULL)


def shown(cell):
    """All the text under a cell."""
    return "".join(o.get("text") or "\n".join(o.get("traceback", ())) for o in cell.outputs)


def errors(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return [
        o.get("evalue") or o.text for o in outputs if "evalue" in o or o.get("name") == "stderr"
    ]


def python(*arguments, cwd=ROOT, env=None):
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def logitbook(*arguments, cwd=ROOT, env=None):
    return python("-m", "logitbook", *arguments, cwd=cwd, env=env)


def nbgrader(course, *arguments):
    script = f"{QUICK_START}; from nbgrader.apps.nbgraderapp import main; main()"
    result = python("-c", script, *arguments, cwd=course, env=ACTIVATED)
    assert result.returncode == 0, result.stderr
    return result


def solution_lines():
    """The lines of the references that a student has to write, less those too short to tell."""
    lines = set()
    for exercise in exercises().values():
        marked = with_solution_marks(reference.definition(exercise))
        for body in re.findall("BEGIN SOLUTION(.*?)### END", marked, re.DOTALL):
            lines.update(line.partition("  #")[0].strip() for line in body.splitlines())
    return {line for line in lines if len(line) >= 30}


def copy_checkout(folder):
    """A copy that a test may break. `python -m logitbook` uses it when run from there."""
    for name in ("autograder", "logitbook", "book", "solutions", "chapters"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("_config.yml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def install_wheel(folder):
    """Build the wheel and unpack it in folder/site. Returns the variables that select it."""
    assert python("-m", "hatchling", "build", "-t", "wheel", "-d", folder).returncode == 0
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    return {"PYTHONPATH": str(folder / "site")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def edited(path, old, new):
    original = path.read_text(encoding="utf-8")
    assert old in original
    path.write_text(original.replace(old, new, 1), encoding="utf-8")
    try:
        yield
    finally:
        path.write_text(original, encoding="utf-8")


def training_interrupted_at(last):
    """Within this, Ctrl-C arrives as that step begins."""
    step = Learner.step

    def interrupted(self, number, batch):
        if number == last:
            raise KeyboardInterrupt
        return step(self, number, batch)

    return mock.patch.object(Learner, "step", interrupted)


@contextmanager
def jupyter_server(arguments, folder, home):
    """Start a Python module that runs a Jupyter server on loopback, and give its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "open_browser": False, "allow_root": True},
        "IdentityProvider": {"token": "test"},
        "LabApp": {
            "open_browser": False,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "expose_app_in_browser": True,
            "extension_manager": "readonly",
        },
    }
    home.mkdir(exist_ok=True)
    for name in ("jupyter_server_config.json", "jupyter_lab_config.json"):
        (home / name).write_text(json.dumps(config))
    private = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, env=os.environ | ACTIVATED | private) as server:
        try:
            deadline = time.monotonic() + 90
            while time.monotonic() < deadline and server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def mixed_strings(count):
    """Seeded text of every awkward kind."""
    chance = random.Random(0)
    pieces = [
        *FABLE.split(),
        *" " * 80,
        *"\n\t\r\x00\x1c\x85\xa0\u2003\u2028\ufeff\u200d\u0301\u0663\xb2\xdf\u0130",
        *["'s", "'LL", "n't", "  ", "\n\n", "1234", "3.14", "...", "<b>", "</script>", "&amp;"],
        *["caf\xe9", "\u732b\u304c", "\u043a\u043e\u0442", "\u0642\u0637\u0629", "\U0001f408"],
    ]
    return ["".join(chance.choices(pieces, k=chance.randint(0, 25))) for _ in range(count)]


def randomised(module):
    """Weights large enough for any mistake to show, with gains that are not 1."""
    for name, weight in module.named_parameters():
        is_gain = weight.dim() == 1 and name.endswith("weight")
        weight.data.normal_(is_gain, 0.25)
    return module.eval()
