"""What two failures have in common when they are surely the same mistake."""

import re

from ...domain.episode import FailedCall
from ...domain.session import Action
from ...text.command import CHORES, VIEWERS, head_of
from ...text.shell import parse

_TELLING_LINES = 2
# Line numbers, durations, hashes, UUIDs and temporary names.
_VARYING = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f-]{7,}\b|/(?:tmp|var/folders)/\S+|\d+(?:\.\d+)?")
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)(?: \[\w+\])?: ")
_SHELL = re.compile(r"^(?:\S*sh|\(eval\)):(?:\w+:)?(?:\d+:| line \d+:)? ", re.MULTILINE)


def signature(failure: FailedCall) -> str:
    """What failed (a command's head, a tool or a path), and its error less ids and numbers."""
    lines = [line.strip() for line in _SHELL.sub("", failure.error).splitlines() if line.strip()]
    # All stack traces begin alike.
    error = " ".join(([*filter(_EXCEPTION.match, lines)] or lines)[:_TELLING_LINES])
    if failure.action in (Action.SEARCH, Action.OTHER):
        subject = failure.tool
    elif failure.action is not Action.SHELL:
        # What follows the first sentence is advice, which names the session's folder.
        subject, error = failure.text, error.partition(". ")[0]
    elif error:
        subject = _heads(failure.text, error)
    else:
        subject = failure.text  # with no error to go by, only the very same command will do
    return f"{subject}: {_VARYING.sub('#', error)}"


def _heads(command: str, error: str) -> str:
    """Of the programs that the error names; failing that, of those that do the line's work."""
    segments = [segment for segment in parse(command) if not segment.nested]
    words = set(re.findall(r"[\w.-]+", error))
    named = [segment for segment in segments if segment.program in words]
    work = [segment for segment in segments if segment.program not in VIEWERS | CHORES]
    heads = (" ".join(head_of(segment.words)) for segment in named or work or segments)
    return "; ".join(dict.fromkeys(heads)) or command
