"""Holds the references to the worked numbers and properties in a lesson's {verify} blocks.

The checks cannot do this, because they compare an answer with the reference.
"""

import traceback
from types import SimpleNamespace
from typing import Any

import torch

import logitbook
from autograder import reference
from autograder.errors import UserError
from logitbook.models.folder import COURSE_MODEL, read_model
from logitbook.source import lesson_path, read_lesson


def verify_lesson(lesson: str, code: SimpleNamespace) -> None:
    path = lesson_path(lesson)
    blocks = [block for block in read_lesson(lesson) if block.kind == "verify"]
    if not blocks:
        raise UserError(f"book/{path.name} has no {{verify}} block to hold its references to.")
    namespace = {**vars(code), "close": close, "raises": raises, "logitbook": logitbook}
    namespace["course_model"] = lambda: read_model(COURSE_MODEL, code)
    exec("\n".join(reference.given_sources(lesson)), namespace)
    for block in blocks:
        torch.default_generator.manual_seed(0)
        try:
            # The blank lines make Python's line numbers those of the lesson.
            exec(compile("\n" * block.line + block.parts[0], path, "exec", optimize=0), namespace)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if frame.filename == str(path)][-1:]
            where = f"line {last[0].lineno}: {last[0].line}" if last else f"line {block.line}"
            raise UserError(
                f"The reference disagrees with book/{path.name}, {where}\n"
                f"{type(error).__name__}: {error}".removesuffix(": ")
            ) from None


def close(actual: Any, expected: Any, tolerance: float = 1e-4) -> None:
    """The same shape, and every value within the tolerance."""
    ours, theirs = (torch.as_tensor(x, dtype=torch.float64).detach() for x in (actual, expected))
    if ours.shape != theirs.shape or not torch.allclose(ours, theirs, rtol=0, atol=tolerance):
        raise AssertionError(f"expected {_brief(theirs)}, got {_brief(ours)}")


def raises(kind: type[Exception], function: Any, *args: Any, **kwargs: Any) -> None:
    try:
        function(*args, **kwargs)
    except kind:
        return
    raise AssertionError(f"expected {kind.__name__}")


def _brief(values: torch.Tensor) -> str:
    first = ", ".join(f"{value:.5g}" for value in values.flatten()[:6])
    return f"shape {list(values.shape)} starting {first}"
