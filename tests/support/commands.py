"""Shell calls as recipes, so that one story can be played in several sessions."""

from functools import partial

from signkeeper.core.domain.session import Action, Outcome
from signkeeper.core.extractors.commands import EXTRACTOR
from tests.support.sessions import call, edited, findings, ran, session

EDIT = partial(edited, "src/cart.py")


def fails(command, output, **fields):
    return partial(ran, command, output, code=1, **fields)


def exits_0(command, output="", **fields):
    return partial(ran, command, output, **fields)


def refused(command, output):
    fields = {"command": command, "output": output, "outcome": Outcome.REFUSED}
    return partial(call, Action.SHELL, "Bash", **fields)


def lessons(*stories):
    """What the extractor makes of one session for each story."""
    return findings(EXTRACTOR, *(session(*(step() for step in story)) for story in stories))
