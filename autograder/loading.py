"""The slow start that the worker and the sandbox's warm process share."""

import gc
from collections.abc import Callable
from importlib import import_module

from autograder.observations import Job, Outcome


def load_probing(*modules: str) -> Callable[[Job], Outcome]:
    """Load PyTorch and these modules, and return what runs a job."""
    gc.disable()  # loading makes no garbage, and looking for it takes a quarter of the time
    from autograder.probing import run_job, warm_up

    for module in modules:
        import_module(module)
    warm_up()
    gc.freeze()  # or a forked child's first collection copies every page that it looks at
    gc.enable()
    return run_job
