"""Codex's rollout files."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..domain.session import Agent, Call, Message, Outcome, Session
from . import codex_tools as tools
from . import steps
from .codex_records import Item, Payload, Record
from .records import Records, loads
from .steps import NO_RESULT, WORKED, Clock, Result, slashed, string
from .text import between, text_of, typed

# A fork's copied history is written in one burst.
BURST = timedelta(seconds=1)


class Use(Struct):
    ref: str
    at: datetime
    cwd: str
    tool: str
    given: dict[str, Any]
    result: Result = NO_RESULT
    earlier: list[str] = []  # what it printed before the last poll


def read(path: Path, lines: Iterable[bytes], clock: Clock) -> Session:
    records = Records(lines, Record)
    reader = _Reader(clock)
    for record in records:
        reader.add(record)
    meta = reader.meta or Payload()
    own_id = meta.id or path.name.partition(".")[0]
    thread = own_id if isinstance(meta.source, dict) and "subagent" in meta.source else ""
    found = list(reader.finish(thread))
    return Session(
        id=_parent(meta) or own_id,
        agent=Agent.CODEX,
        cwd=reader.start,
        started=clock.started,
        ended=clock.ended,
        steps=tuple(steps.without_lone_prompt(found) if meta.source in ("exec", "mcp") else found),
        lineage="" if thread else reader.origin or own_id,
        branch=(meta.git and meta.git.branch) or "",
        instructions=tuple(filter(None, reader.instructions)),
        malformed=records.malformed,
    )


def starting_folder(path: Path, lines: Iterable[bytes]) -> str:
    folders = (record.payload.cwd for record in Records(lines, Record))
    return slashed(next(filter(None, folders), ""))


def parent_session(lines: Iterable[bytes]) -> str:
    return _parent(next(iter(Records(lines, Record)), Record()).payload)


def _parent(meta: Payload) -> str:
    value = meta.source
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        value = value.get(key) if isinstance(value, dict) else None
    return string(value)


class _Reader:
    def __init__(self, clock: Clock) -> None:
        self.meta: Payload | None = None
        self.start = self.origin = ""
        self.instructions: dict[str, None] = {}
        self._clock = clock
        self._cwd = ""
        self._fork = ""  # the fork's id, for as long as its inherited history lasts
        self._steps: list[Use | Message] = []
        self._uses: dict[str, list[Use]] = {}
        self._running: dict[str, Use] = {}
        self._scripted: dict[str, Use] = {}  # by command
        self._said: dict[str, list[str]] = {}
        self._last_said = ("", "")

    def add(self, record: Record) -> None:
        payload, before = record.payload, self._clock.now
        at = self._clock.tick(_time(record.timestamp))
        if record.type == "session_meta":
            self._add_meta(payload)
        elif self._fork and _ends_inheritance(self._fork, payload.turn_id, at - before):
            self._fork = ""
        if record.type in ("session_meta", "turn_context"):
            self._cwd = slashed(payload.cwd) or self._cwd
            self.start = self.start or self._cwd
            self.instructions[payload.user_instructions or ""] = None
        elif payload.role == "user":
            self._add_instructions(loads(payload.content))
        elif not self._fork:
            self._add_step(record, at)

    def finish(self, thread: str) -> Iterator[Call | Message]:
        for step in self._steps:
            if isinstance(step, Use):
                yield from _calls(step, thread)
            elif not thread:
                yield step

    def _add_meta(self, meta: Payload) -> None:
        self.meta = self.meta or meta
        # A fork of a fork copies each ancestor's record in turn, the oldest last.
        self.origin = meta.forked_from_id or self.origin
        if meta.forked_from_id and not self._fork:
            self._fork = meta.id or "fork"

    def _add_instructions(self, content: Any) -> None:
        for block in content if isinstance(content, list) else ():
            text = text_of(block)
            if text.startswith("# AGENTS.md instructions"):
                text = between(text, "<INSTRUCTIONS>", "</INSTRUCTIONS>")
                self.instructions[text.strip()] = None
            elif text.startswith("<user_instructions>"):
                text = between(text, "<user_instructions>", "</user_instructions>")
                self.instructions[text.strip()] = None

    def _add_step(self, record: Record, at: datetime) -> None:
        payload = record.payload
        if payload.type in ("function_call", "custom_tool_call", "local_shell_call"):
            self._add_call(payload, at)
        elif payload.type in ("function_call_output", "custom_tool_call_output"):
            self._add_output(payload)
        elif payload.type == "user_message":
            self._add_words(record, at, text_of(payload.message))
        elif payload.type == "item_completed" and payload.item:
            if payload.item.type == "UserMessage":
                self._add_words(record, at, text_of(payload.item.content))
            elif payload.item.type == "CommandExecution":
                self._add_status(payload.item)

    def _add_status(self, item: Item) -> None:
        """A script may print no status, but each command that it ran leaves one here."""
        use = self._scripted.pop(tools.command_of({"command": item.command}), None)
        if use and item.exit_code is not None:
            use.result, use.earlier = steps.exited(item.exit_code, item.aggregated_output or ""), []

    def _add_words(self, record: Record, at: datetime, text: str) -> None:
        # The editor extension puts the open files before the request.
        if text.lstrip().startswith(("# Context from my IDE", "# Files mentioned by the user")):
            text = text.partition("## My request for Codex:")[2]
        words = typed(text)
        # Some versions record a message in both forms.
        last_form, last_words = self._last_said
        if words == last_words and record.payload.type != last_form:
            return
        self._last_said = (record.payload.type, words)
        stamp = record.timestamp or at.isoformat()
        at_once = self._said.setdefault(stamp, [])
        if words and words not in at_once:
            at_once.append(words)
            self._steps.append(steps.message(_numbered(stamp, len(at_once)), at, words))

    def _add_call(self, payload: Payload, at: datetime) -> None:
        if not payload.call_id or payload.call_id in self._uses:
            return
        uses = [
            Use(_numbered(payload.call_id, number), at, self._cwd, tool, given)
            for number, (tool, given) in enumerate(_invocations(payload), 1)
        ]
        self._uses[payload.call_id] = uses
        if payload.name == "exec":
            self._scripted.update((tools.command_of(use.given), use) for use in uses)
        self._steps += (use for use in uses if use.tool != "write_stdin")

    def _add_output(self, payload: Payload) -> None:
        uses = self._uses.get(payload.call_id or "", [])
        # A script of several calls has one output, and nothing says which part is whose.
        if len(uses) != 1 or uses[0].result is not NO_RESULT:
            return
        use = uses[0]
        result, process = tools.result_of(payload.output)
        use.result = result
        if use.tool == "write_stdin":
            # With no status and no process, the poll itself failed or was cancelled.
            if process or result.exit_code is not None:
                self._continue(use)
        elif process:
            self._running[process] = use

    def _continue(self, poll: Use) -> None:
        process = str(poll.given.get("session_id"))
        first, result = self._running.get(process), poll.result
        if first is None or first.result.exit_code is not None:
            return
        first.earlier.append(first.result.output)
        first.result = result
        if "\x03" in string(poll.given.get("chars")):  # Ctrl-C: the status says nothing
            first.result = Result(Outcome.UNKNOWN, result.output)
            del self._running[process]


def _invocations(payload: Payload) -> list[tuple[str, dict[str, Any]]]:
    if isinstance(payload.input, str):
        scripted = tools.script_calls(payload.input) if payload.name == "exec" else []
        return scripted or [(payload.name, {"input": payload.input})]
    given = payload.arguments or payload.action
    if isinstance(given, str):
        given = loads(given)
    return [(payload.name or "local_shell", given if isinstance(given, dict) else {})]


def _calls(use: Use, thread: str) -> list[Call]:
    cwd = steps.folder_in(use.cwd, use.given.get("workdir") or use.given.get("working_directory"))
    given = use.given
    result = replace(use.result, output="".join([*use.earlier, use.result.output]))
    if command := tools.command_of(given):
        given = {**given, "command": command}
    is_patch = use.tool == "apply_patch" or command.startswith("apply_patch")
    changes = tools.file_changes(string(given.get("input")) or command) if is_patch else []
    if result.outcome is Outcome.OK and (changes or use.tool in steps.QUIET_TOOLS):
        result = WORKED
    call = steps.call(use.ref, use.at, cwd, thread, use.tool, given, result)
    edits = [replace(call, command="", arguments={}, **change._asdict()) for change in changes]
    return edits or [call]


def _ends_inheritance(fork: str, turn: str | None, pause: timedelta) -> bool:
    # Version 7 UUIDs sort by time, so the fork's own turns are those made after it.
    if turn and turn[14:15] == fork[14:15] == "7":
        return turn > fork
    return pause >= BURST


def _numbered(ref: str, number: int) -> str:
    return ref if number == 1 else f"{ref}#{number}"


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp)
    except ValueError:
        return None
