"""Calls as recipes, so that one story can be played in several sessions."""

from functools import partial

from signkeeper.core.domain.session import Action, Outcome
from signkeeper.core.judges.failures import judge_failures
from signkeeper.core.judges.gate import objection
from tests.support.sessions import ROOT, call, edited, history, ran, session

EDIT = partial(edited, "src/cart.py")


def fails(command, output, **fields):
    return partial(ran, command, output, code=1, **fields)


def exits_0(command, output="", **fields):
    return partial(ran, command, output, **fields)


def refused(command, output):
    fields = {"command": command, "output": output, "outcome": Outcome.REFUSED}
    return partial(call, Action.SHELL, "Bash", **fields)


def reads(path, **fields):
    return partial(call, Action.READ, "Read", path=f"{ROOT}/{path}", **fields)


def misses(path, output="File does not exist.", **fields):
    return reads(path, failed=True, output=output, **fields)


def uses(tool, error="", **arguments):
    return partial(call, Action.OTHER, tool, failed=bool(error), output=error, arguments=arguments)


def lessons(*stories):
    """What the plain judge makes of one session for each story. All of it must pass the gate."""
    seen = history(*(session(*(step() for step in story)) for story in stories))
    found = list(judge_failures(seen))
    for finding in found:
        assert not (reason := objection(finding, seen)), f"{finding.rule}: {reason}"
    return found


def assert_teaches(story, *parts):
    """Told three times it is one whole, proven rule that holds the parts; told once, it is none."""
    (found,) = lessons(story, story, story)
    assert all(part in found.rule for part in parts), found.rule
    assert found.proven
    assert found.rule.endswith(".")
    assert "…" not in found.title + found.rule
    assert len({sighting.session for sighting in found.evidence}) == 3
    assert lessons(story) == []
    return found
