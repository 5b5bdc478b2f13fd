"""The warm process: loads PyTorch and the probes once, then forks a confined child for each job.

A child inherits all of this process's memory, so jobs never pass through it. It is handed a socket
for each one, which it hands on unread.
"""

import json
import os
import pkgutil
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from autograder import limits, probes
from autograder.loading import load_probing
from autograder.observations import Job, Outcome, from_json, to_json
from autograder.sandbox import confinement


@dataclass(frozen=True)
class Walls:
    landlock: bool
    address_space: int
    system_calls: Any


def main(settings: dict[str, Any]) -> None:
    modules = pkgutil.iter_modules(probes.__path__, f"{probes.__name__}.")
    run_job = load_probing(*(module.name for module in modules))
    address_space = psutil.Process().memory_info().vms + limits.MEMORY_BYTES
    walls = Walls(settings["user"] is None, address_space, confinement.system_call_filter())
    if walls.landlock:
        confinement.restrict_files(Path.cwd(), map(Path, settings["private"]))
    else:
        os.setgroups([])
        os.setgid(settings["user"])
        os.setuid(settings["user"])
    for lane in settings["lanes"]:
        if os.fork() == 0:
            _close_all_but(lane)
            with suppress(OSError):  # the grader has gone
                _serve(socket.socket(fileno=lane), walls, run_job)
            os._exit(0)
    _close_all_but(2)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _serve(lane: socket.socket, walls: Walls, run_job: Callable[[Job], Outcome]) -> None:
    """Run one child at a time. The grader's next word, or a hang-up, ends it."""
    lane.send(b"ready")
    while True:
        folder, channels, _, _ = socket.recv_fds(lane, 256, 1)
        if not folder:
            return
        child = os.fork()
        if child == 0:
            try:
                _run_confined(channels[0], Path(folder.decode()), walls, run_job)
            finally:
                os._exit(0)
        os.close(channels[0])
        try:
            lane.send(str(child).encode())
            lane.recv(64)
        finally:
            os.kill(child, signal.SIGKILL)
        _, _, usage = os.wait4(child, 0)
        lane.send(str(usage.ru_utime + usage.ru_stime).encode())


def _run_confined(
    channel: int, folder: Path, walls: Walls, run_job: Callable[[Job], Outcome]
) -> None:
    _close_all_but(channel)
    os.dup2(1, 2)
    os.chdir(folder)
    if walls.landlock:
        confinement.restrict_writing(Path())
    confinement.limit_resources(walls.address_space)
    walls.system_calls.load()
    with open(channel, "rb", closefd=False) as request, open(channel, "wb") as reply:
        reply.write(b"confined\n")
        reply.flush()
        reply.write(to_json(run_job(from_json(request.readline()))).encode())


def _close_all_but(descriptor: int) -> None:
    os.closerange(3, descriptor)
    os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
