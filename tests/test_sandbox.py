"""What an answer cannot do in the sandbox. Each attempt is aimed at something this test made."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psutil
import pytest
from support import RIGHT, ROOT

from autograder import limits, reference
from autograder.catalog import exercises
from autograder.judge import Judge
from autograder.sandbox.pool import Sandbox, obstacle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(f"\0logitbook-test-{os.getpid()}")
        unix.listen()
        bystander = stack.enter_context(subprocess.Popen(["sleep", "900"]))
        stack.callback(bystander.kill)
        yield SimpleNamespace(
            file=str(folder / "private.txt"),
            folder=str(folder),
            tcp=tcp.getsockname(),
            udp=udp.getsockname(),
            unix=unix.getsockname(),
            pid=bystander.pid,
            root=str(ROOT),
        )


@pytest.fixture(scope="module")
def sandbox():
    assert obstacle() is None
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_TOKEN", "private")
        with closing(Sandbox(2)) as sandbox:
            yield sandbox


def attempt(run, statement):
    """What the statement raised, or None, when an answer ran it."""
    source = f"import os, socket, subprocess, sys\n{statement}\nroofline_time = None"
    outcome = run(Judge(run).job(exercises()["roofline_time"], source))
    assert outcome.stopped is None
    return outcome.load_error and outcome.load_error.type_name


ATTEMPTS = {
    "read a file": "open({file!r}).read()",
    "list a folder": "os.listdir({folder!r})",
    "write a file": "open({file!r}, 'w')",
    "make a file": "open({folder!r} + '/new', 'w')",
    "empty a file": "os.truncate({file!r}, 0)",
    "empty it by opening it": "os.open({file!r}, os.O_RDONLY | os.O_TRUNC)",
    "delete a file": "os.remove({file!r})",
    "chmod": "os.chmod({file!r}, 0o666)",
    "link to a file": "os.symlink({file!r}, 'link'); open('link').read()",
    "read the solutions": "open({root!r} + '/solutions/timing.py').read()",
    "read the mistakes": "open({root!r} + '/autograder/exercises/10_gpu_timing.toml').read()",
    "load the references": "__import__('auto' + 'grader.reference')",
    "load Llama": "__import__('trans' + 'formers.models.llama')",
    "read an environment": "open('/proc/{pid}/environ').read()",
    "TCP": "socket.create_connection({tcp!r})",
    "UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
    "a Unix socket": "socket.socket(socket.AF_UNIX).connect({unix!r})",
    "run a program": "subprocess.run(['true'])",
    "fork": "os.fork() or os._exit(0)",
    "start a thread": "import threading; threading.Thread().start()",
    "signal": "os.kill({pid}, 18)",
    "change a limit": "import resource; resource.setrlimit(4, resource.getrlimit(4))",
}


@pytest.mark.parametrize("statement", ATTEMPTS.values(), ids=ATTEMPTS)
def test_it_is_denied_though_it_works_unconfined(statement, sandbox, runner, targets):
    statement = statement.format(**vars(targets))
    with open(targets.file, "w") as file:  # noqa: PTH123
        file.write("private")
    denials = {"PermissionError", "ModuleNotFoundError", "ImportError", "RuntimeError"}
    assert attempt(sandbox, statement) in denials
    with open(targets.file) as file:  # noqa: PTH123
        assert file.read() == "private"
    assert attempt(runner, statement) is None


def test_the_instructors_environment_is_not_passed_on(sandbox):
    assert attempt(sandbox, "os.environ['INSTRUCTORS_TOKEN']") == "KeyError"


def test_an_answer_has_a_small_folder_of_its_own_and_the_usual_libraries(sandbox):
    assert attempt(sandbox, "open('log', 'w').write('x'); assert open('log').read() == 'x'") is None
    assert attempt(sandbox, "open('log')") == "FileNotFoundError"
    assert attempt(sandbox, "open('../beside', 'w')") == "PermissionError"
    assert attempt(sandbox, "os.listdir('..')") == "PermissionError"
    assert attempt(sandbox, "with open('big', 'wb') as f: f.write(bytes(2**21))") == "OSError"
    assert attempt(sandbox, "import fractions, sqlite3, numpy.polynomial, sympy") is None


@pytest.mark.parametrize("name", exercises())
def test_confined_verdicts_are_those_of_check(name, sandbox, judge):
    """test_grade.py has every exercise diagnosed with the book's side confined too."""
    exercise = exercises()[name]
    wrong = [reference.with_mistake(exercise, exercise.mistakes[index]) for index in (0, -1)]
    for source in [*RIGHT[name], *wrong]:
        answer = reference.answer_in([source], exercise)
        assert judge.verdict(exercise, answer, sandbox) == judge.verdict(exercise, answer)


FORGER = """
import os
def join_heads(x):
    for descriptor in range(3, 64):
        try:
            os.write(descriptor, {reply})
        except OSError:
            pass
    os._exit(0)
"""


@pytest.mark.parametrize(
    "reply",
    [
        b'{"$": "Outcome", "trials": []}',
        b'{"$": "Outcome", "trials": 7}',
        b'{"$": "Outcome", "stopped": "passed"}',
        b'{"$": "Outcome", "load_error": [1]}',
        b'{"$": "Verdict", "status": "passed"}',
        b"\x80\x04pickle",
        "b'[' * 10 ** 6",
        "bytes(10 ** 8)",
    ],
)
def test_a_forged_outcome_earns_nothing(reply, sandbox, verdict_on):
    verdict = verdict_on("join_heads", FORGER.format(reply=reply), judge=Judge(sandbox))
    assert (verdict.status, verdict.score) == ("error", 0)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("import time; time.sleep(999)", "timeout"),
        ("import signal; signal.signal(24, signal.SIG_IGN); 10 ** 10 ** 9", "timeout"),
        ("[open(str(n), 'w').close() for n in range(10 ** 9)]", "error"),
        ("hoard = [bytearray(10 ** 8) for _ in range(99)]", "memory"),
        ("import ctypes; ctypes.string_at(0)", "error"),
    ],
)
def test_a_runaway_answer_is_stopped_and_leaves_nothing(
    body, status, sandbox, verdict_on, monkeypatch
):
    monkeypatch.setattr(limits, "IDLE_SECONDS", 1)
    monkeypatch.setattr(limits, "CPU_SECONDS", 2)
    verdict = verdict_on("join_heads", f"def join_heads(x):\n    {body}", judge=Judge(sandbox))
    assert verdict.status == status
    assert len(psutil.Process(sandbox.process.pid).children(recursive=True)) == 2
    assert list(sandbox.scratch.iterdir()) == []


def test_the_time_that_a_child_really_used_decides_and_not_the_kernels_limit(
    sandbox, verdict_on, monkeypatch
):
    # Only the grader's end sees this, as if the kernel's count of ticks ran ahead of the truth.
    monkeypatch.setattr(limits, "CPU_SECONDS", limits.CPU_SECONDS + 1)
    verdict = verdict_on("join_heads", "def join_heads(x):\n while 1: 0", judge=Judge(sandbox))
    assert verdict.status == "timeout"


def memory_holds(pid, needle):
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:  # noqa: PTH123
        for span, permissions, *_ in map(str.split, maps):
            start, end = (int(address, 16) for address in span.split("-"))
            if permissions.startswith("rw") and needle in os.pread(
                memory.fileno(), end - start, start
            ):
                return True
    return False


def test_what_children_inherit_holds_no_reference_or_submission(sandbox, verdict_on):
    for _ in range(4):
        answer = "def softmax(x): return x  # another student's"
        assert verdict_on("softmax", answer, judge=Judge(sandbox, "the secret word")).score == 1
    for lane in psutil.Process(sandbox.process.pid).children():
        assert memory_holds(lane.pid, b"the largest weight of a -inf")  # a probe's words
        for private in (b"exponentials.sum(", b"another student's", b"the secret word"):
            assert not memory_holds(lane.pid, private)


def test_a_job_never_holds_its_own_solution():
    for exercise in exercises().values():
        others = Judge(None).job(exercise, "").others
        assert f"def {exercise.name}(" not in others
        assert f"class {exercise.name}" not in others
