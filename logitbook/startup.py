"""Spares a process that is ours alone some seconds of loading and unloading the big libraries."""

import atexit
import gc
import sys

QUICK_START = "import logitbook.startup; logitbook.startup.start_quickly()"


def start_quickly() -> None:
    """Call it before they are imported."""
    gc.set_threshold(50_000)  # loading them makes many objects and little garbage
    atexit.register(gc.freeze)  # or Python searches them all once more as it ends
    # jsonschema would build this package's parsers, for a kind of address that no notebook has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
