"""Another build agent's log of bus events, as a session whose calls are its tasks' attempts."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from pydantic import ValidationError

from ..domain.session import Action, Agent, Call, Outcome, Session
from .build_events import BuildEvent, EventType, flattened
from .records import Records
from .steps import Clock, slashed, string
from .text import tidy

_VERBS = {
    Action.CREATE: "create add write",
    Action.EDIT: "update edit modify",
    Action.DELETE: "delete remove",
    Action.READ: "read",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_REF = re.compile(r"task:\w+:(.+)")


def task_of(ref: str) -> str:
    """The task that a call belongs to. In an agent's session, each call is a task."""
    return found[1] if (found := _REF.fullmatch(ref)) else ref


def starting_folder(path: Path, lines: Iterable[bytes]) -> str:
    folders = (string(flattened(record).get("cwd")) for record in Records(lines, dict[str, Any]))
    return slashed(next(filter(None, folders), ""))


def read(path: Path, lines: Iterable[bytes], clock: Clock) -> Session:
    records, log, invalid = Records(lines, dict[str, Any]), _Log(), 0
    for fields in map(flattened, records):
        log.cwd = log.cwd or slashed(string(fields.get("cwd")))
        if fields.get("type") not in list(EventType):
            continue  # a bus carries other events too
        try:
            event = BuildEvent.model_validate(fields)
        except ValidationError:
            invalid += 1
        else:
            log.add(event, clock.tick(event.timestamp))
    return Session(
        id=log.id or path.stem,
        agent=Agent.OTHER,
        cwd=log.cwd,
        started=clock.started,
        ended=clock.ended,
        steps=tuple(replace(call, cwd=call.cwd or log.cwd) for call in log.calls.values()),
        lineage=log.id,
        malformed=records.malformed + invalid,
    )


class _Log:
    def __init__(self) -> None:
        self.id = self.cwd = ""
        self.calls: dict[str, Call] = {}  # by ref
        self._latest: dict[str, Call] = {}  # by task
        self._seen: set[str] = set()

    def add(self, event: BuildEvent, at: datetime) -> None:
        digest = hashlib.sha256(event.line().encode()).hexdigest()[:16]
        if digest in self._seen:
            return
        self._seen.add(digest)
        self.id = self.id or event.execution_id
        if event.type is not EventType.EXECUTION_COMPLETED:
            self._attempt(event, digest, at)
        elif event.success is not False:
            # A bus need not announce successes, so a retry that never failed again has passed.
            for call in list(self._latest.values()):
                if call.outcome is Outcome.UNKNOWN:
                    self._keep(replace(call, outcome=Outcome.OK))

    def _attempt(self, event: BuildEvent, digest: str, at: datetime) -> None:
        task = str(event.task_id)
        if event.execution_id != self.id:
            task = f"{event.execution_id}/{task}"
        earlier = self._latest.get(task)
        call = _call(event, f"task:{digest}:{task}", at, earlier)
        if earlier and earlier.outcome is Outcome.UNKNOWN:
            del self.calls[earlier.ref]  # this event tells how that retry ended
        if event.type is EventType.TASK_RETRIED and not earlier:
            # A retry implies a failure, and its error is that one's unless it failed itself.
            error = "" if call.outcome is Outcome.FAILED else _error(event)
            failure = replace(call, outcome=Outcome.FAILED, output=error, exit_code=None)
            self._keep(replace(failure, ref=f"task:{digest}_first:{task}"))
        if call.outcome is not Outcome.FAILED:
            for place, file in enumerate(event.files):
                ref = f"task:{digest}_{place}:{task}"
                self.calls[ref] = _edit(call, ref, file)
        self._keep(call)

    def _keep(self, call: Call) -> None:
        self.calls[call.ref] = self._latest[task_of(call.ref)] = call


def _call(event: BuildEvent, ref: str, at: datetime, earlier: Call | None) -> Call:
    """What the event leaves out is as in the task's earlier attempt."""
    outcome = _outcome(event)
    blank = Call(ref=ref, at=at, cwd="", tool="task", action=Action.OTHER, outcome=outcome)
    last = earlier or blank
    return replace(
        blank,
        cwd=slashed(event.cwd) or last.cwd,
        action=_action(event, last.action),
        exit_code=event.exit_code,
        command=event.command or last.command,
        path=slashed(event.file_path) or last.path,
        before=last.before if last.outcome is Outcome.UNKNOWN else last.after,
        after=event.content or last.after,
        output=_error(event) if outcome is Outcome.FAILED else "",
    )


def _edit(call: Call, ref: str, file: str) -> Call:
    return Call(
        ref=ref,
        at=call.at,
        cwd=call.cwd,
        tool=call.tool,
        action=Action.EDIT,
        outcome=Outcome.OK,
        path=slashed(file),
    )


def _outcome(event: BuildEvent) -> Outcome:
    if event.type is EventType.TASK_FAILED or event.success is False:
        return Outcome.FAILED
    if event.success or event.type is EventType.TASK_COMPLETED:
        return Outcome.OK
    return Outcome.UNKNOWN


def _action(event: BuildEvent, earlier: Action) -> Action:
    if named := _ACTIONS.get(event.action.lower()):
        return named
    if earlier is not Action.OTHER:
        return earlier
    if event.command:
        return Action.SHELL
    return Action.EDIT if event.file_path and not event.action else Action.OTHER


def _error(event: BuildEvent) -> str:
    return tidy(event.stack if event.error in event.stack else f"{event.error}\n{event.stack}")
