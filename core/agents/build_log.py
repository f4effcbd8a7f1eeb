"""The event log of any other build agent, read as a session with a call for each task attempt.

Such an agent has no known folders and loads no instruction files, so it is not in the registry.
"""

from __future__ import annotations

import hashlib
import re
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..domain.session import OTHER_AGENT, Action, Call, Outcome, Session
from ..transcripts.content import as_string, clean_output
from ..transcripts.event_types import EVENT_TYPES, EventType, flattened
from ..transcripts.records import RecordStream
from ..transcripts.steps import forward_slashes
from .base import TranscriptFile, TranscriptReader

if TYPE_CHECKING:
    from ..transcripts.build_events import BuildEvent

_VERBS = {
    Action.CREATE: "create add write",
    Action.EDIT: "update edit modify",
    Action.DELETE: "delete remove",
    Action.READ: "read",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
_REF = re.compile(r"task:\w+:(.+)")


def task_of(ref: str) -> str:
    """The task that a call belongs to. In a coding agent's session, each call is its own task."""
    return found[1] if (found := _REF.fullmatch(ref)) else ref


class BuildLogReader(TranscriptReader):
    id = OTHER_AGENT

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in EVENT_TYPES or record.get("event") in EVENT_TYPES

    def starting_folder(self, transcript: TranscriptFile) -> str:
        records = map(flattened, RecordStream(transcript.lines, dict[str, Any]))
        folders = (as_string(fields.get("cwd")) for fields in records)
        return forward_slashes(next(filter(None, folders), ""))

    def read(self, transcript: TranscriptFile) -> Session:
        # Imported here because they are slow to load, and most people have no build logs.
        from pydantic import ValidationError

        from ..transcripts.build_events import BuildEvent

        records, log, invalid = RecordStream(transcript.lines, dict[str, Any]), _BuildLogParser(), 0
        for fields in map(flattened, records):
            log.cwd = log.cwd or forward_slashes(as_string(fields.get("cwd")))
            if fields.get("type") not in EVENT_TYPES:
                continue  # A log may hold other kinds of event too.
            try:
                event = BuildEvent.model_validate(fields)
            except ValidationError:
                invalid += 1
            else:
                log.add(event, transcript.clock.advance(event.timestamp))
        return Session(
            id=log.id or transcript.path.stem,
            agent=self.id,
            cwd=log.cwd,
            started=transcript.clock.started,
            ended=transcript.clock.ended,
            steps=tuple(replace(call, cwd=call.cwd or log.cwd) for call in log.calls.values()),
            lineage=log.id,
            malformed=records.malformed + invalid,
        )


class _BuildLogParser:
    def __init__(self) -> None:
        self.id = self.cwd = ""
        self.calls: dict[str, Call] = {}  # By ref.
        self._latest: dict[str, Call] = {}  # By task.
        self._seen: set[str] = set()

    def add(self, event: BuildEvent, at: datetime) -> None:
        digest = hashlib.sha256(event.line().encode()).hexdigest()[:16]
        if digest in self._seen:
            return
        self._seen.add(digest)
        self.id = self.id or event.execution_id
        if event.type is not EventType.EXECUTION_COMPLETED:
            self._add_attempt(event, digest, at)
        elif event.success is not False:
            # Successes may go unreported, so a retry that did not fail again has passed.
            for call in list(self._latest.values()):
                if call.outcome is Outcome.UNKNOWN:
                    self._add_call(replace(call, outcome=Outcome.OK))

    def _add_attempt(self, event: BuildEvent, digest: str, at: datetime) -> None:
        task = str(event.task_id)
        if event.execution_id != self.id:
            task = f"{event.execution_id}/{task}"
        earlier = self._latest.get(task)
        call = _call(event, f"task:{digest}:{task}", at, earlier)
        if earlier and earlier.outcome is Outcome.UNKNOWN:
            del self.calls[earlier.ref]  # This event says how that retry ended.
        if event.type is EventType.TASK_RETRIED and not earlier:
            # A retry implies an earlier failure. The event's error belongs to that failure,
            # unless the retry failed too.
            error = "" if call.outcome is Outcome.FAILED else _error(event)
            failure = replace(call, outcome=Outcome.FAILED, output=error, exit_code=None)
            self._add_call(replace(failure, ref=f"task:{digest}_first:{task}"))
        if call.outcome is not Outcome.FAILED:
            for number, file in enumerate(event.files):
                ref = f"task:{digest}_{number}:{task}"
                self.calls[ref] = _edit(call, ref, file)
        self._add_call(call)

    def _add_call(self, call: Call) -> None:
        self.calls[call.ref] = self._latest[task_of(call.ref)] = call


def _call(event: BuildEvent, ref: str, at: datetime, earlier: Call | None) -> Call:
    """Fields that the event leaves out are copied from the task's earlier attempt."""
    outcome = _outcome(event)
    blank = Call(ref=ref, at=at, cwd="", tool="task", action=Action.OTHER, outcome=outcome)
    last = earlier or blank
    return replace(
        blank,
        cwd=forward_slashes(event.cwd) or last.cwd,
        action=_action(event, last.action),
        exit_code=event.exit_code,
        command=event.command or last.command,
        path=forward_slashes(event.file_path) or last.path,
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
        path=forward_slashes(file),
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
    return clean_output(
        event.stack if event.error in event.stack else f"{event.error}\n{event.stack}"
    )
