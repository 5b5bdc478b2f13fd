"""A mechanical change to a reference fails its check, and stops the build, or changes nothing."""

import signal
import tomllib

import pytest
from mutants import mutants
from support import ROOT

from autograder import reference
from autograder.catalog import exercises
from autograder.errors import UserError
from autograder.failures import failures
from logitbook.pieces import load_pieces
from logitbook.site.verifying import verify_lesson

pytestmark = pytest.mark.filler

HARMLESS = tomllib.loads((ROOT / "tests/answers/harmless.toml").read_text(encoding="utf-8"))
ENDLESS_SECONDS = 0.5


class Endless(BaseException):
    pass


def against_the_lesson(exercise, source):
    """One of agrees, disagrees and endless."""

    def stop(*_):
        raise Endless

    pieces = load_pieces({exercise.name: reference.answer_in([source], exercise).source})
    signal.signal(signal.SIGVTALRM, stop)
    # Only a `while` can go on for ever, and other lessons may need longer than this.
    signal.setitimer(signal.ITIMER_VIRTUAL, ENDLESS_SECONDS if "while " in source else 0)
    try:
        verify_lesson(exercise.lesson, pieces.code)
    except UserError:
        return "disagrees"
    except Endless:
        return "endless"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "disagrees" if pieces.broken else "agrees"


def passes_the_check(judge, exercise, source):
    """One failed probe settles it, so the rest are run only if the likeliest lets it through."""
    answer, expected = reference.answer_in([source], exercise), judge.expected(exercise)
    probe = next(trial.probe for trial in expected.trials if trial.stage == "values")
    outcome = judge.run(judge.job(exercise, answer.source, probe))
    return not any(failures(expected, outcome)) and judge.verdict(exercise, answer).passed


@pytest.mark.parametrize("name", exercises())
def test_only_harmless_changes_pass_the_check_or_the_build(name, judge):
    exercise, harmless = exercises()[name], set(HARMLESS.get(name, ()))
    definition = reference.definition(exercise)
    assert against_the_lesson(exercise, definition) == "agrees"
    assert passes_the_check(judge, exercise, definition)
    changes = list(mutants(definition))
    assert len(changes) >= 3
    passing, agreeing = set(), set()
    for label, source in changes:
        outcome = against_the_lesson(exercise, source)
        if outcome == "agrees":
            agreeing.add(label)
        # test_bad_answers.py shows that a check stops endless code, which takes it 5 s.
        if outcome != "endless" and passes_the_check(judge, exercise, source):
            passing.add(label)
    for mistake in exercise.mistakes:
        if against_the_lesson(exercise, reference.with_mistake(exercise, mistake)) == "agrees":
            agreeing.add(mistake.name)
    assert (passing, agreeing - harmless) == (harmless, set())
