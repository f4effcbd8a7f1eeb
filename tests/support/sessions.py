"""Short ways to write sessions for an extractor, and to see what it makes of them."""

from datetime import UTC, datetime, timedelta
from itertools import count

from signkeeper.core.domain.session import Action, Call, Message, Outcome, Session
from signkeeper.core.extractors.calls import CALLS
from signkeeper.core.extractors.messages import MESSAGES
from signkeeper.core.judges.history import History
from signkeeper.core.learn.conclude import unique_notes
from signkeeper.core.learn.notes import decode_notes, take_notes

ROOT = "/home/dev/app"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
_ticks = count(1)


def _stamp():
    tick = next(_ticks)
    return {"ref": f"ref-{tick}", "at": START + timedelta(seconds=tick)}


def call(action, tool, *, failed=False, **fields):
    outcome = Outcome.FAILED if failed else Outcome.OK
    return Call(**{**_stamp(), "cwd": ROOT, "outcome": outcome, **fields}, action=action, tool=tool)


def ran(command, output="", *, code=0, **fields):
    fields.update(command=command, output=output, exit_code=code)
    return call(Action.SHELL, "Bash", failed=code != 0, **fields)


def edited(path, before="old", after="new"):
    return call(Action.EDIT, "Edit", path=f"{ROOT}/{path}", before=before, after=after)


def said(text, **fields):
    return Message(**_stamp(), text=text, **fields)


def session(*steps, agent="claude"):
    return Session(
        id=f"session-{next(_ticks)}",
        agent=agent,
        cwd=ROOT,
        started=steps[0].at,
        ended=steps[-1].at,
        steps=steps,
    )


def notes(extractor, *sessions):
    decoded = decode_notes(extractor, [take_notes(extractor, each, ROOT) for each in sessions])
    assert not decoded.unreadable
    return unique_notes(decoded.notes, {})


def findings(extractor, *sessions):
    return list(extractor.conclude(notes(extractor, *sessions)))


def history(*sessions):
    """What a judge is given."""
    return History.of([*notes(CALLS, *sessions), *notes(MESSAGES, *sessions)])
