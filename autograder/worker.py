"""A process that reads jobs from standard input and writes their outcomes, a line each."""

import builtins
import math
import os
import queue
import statistics
import threading
from contextlib import suppress
from pathlib import Path

from autograder.loading import load_probing
from autograder.observations import from_json, to_json


def main() -> None:
    # Answers may print, call input() or close the standard streams, so we talk on copies.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    run_job = load_probing()
    import torch

    os.dup2(nowhere, 2)
    folder = Path.cwd()
    jobs: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read_until_parent_ends() -> None:
        for line in requests:
            jobs.put(line)
        # A kernel that is killed cannot clear up after us. Only an empty folder can go.
        with suppress(OSError):
            folder.rmdir()
        os._exit(0)  # even in the middle of an endless answer

    threading.Thread(target=read_until_parent_ends, daemon=True).start()
    libraries = [builtins, math, statistics, torch, torch.Tensor, torch.nn, torch.nn.functional]
    pristine = [(library, dict(vars(library))) for library in libraries]
    print("ready", file=replies, flush=True)
    while True:
        outcome = run_job(from_json(jobs.get()))
        for library, attributes in pristine:
            _undo_patches(library, attributes)
        print(to_json(outcome), file=replies, flush=True)


def _undo_patches(library: object, attributes: dict[str, object]) -> None:
    """An answer that replaces `torch.sqrt` must not spoil the next one."""
    present = vars(library)
    for name, value in attributes.items():
        if present.get(name) is not value:
            setattr(library, name, value)
    if isinstance(library, type):
        for name in present.keys() - attributes.keys():
            delattr(library, name)


if __name__ == "__main__":
    main()
