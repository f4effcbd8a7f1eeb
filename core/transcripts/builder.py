"""Assemble a session from prompts, calls and results, in the order in which they were recorded."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from zlib import crc32

from msgspec import Struct

from ..domain.session import Action, AgentId, Call, Channel, Message, Outcome, Reply, Session
from . import steps
from .content import as_string, objects
from .patches import patch_calls
from .steps import (
    NO_RESULT,
    OK_WITHOUT_OUTPUT,
    AgentWords,
    Stopwatch,
    ToolResult,
    ToolTable,
    TranscriptClock,
)
from .turns import TurnTree

_RANDOM = re.compile(r"(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{12}")


class OpenCall(Struct, gc=False):
    """A call whose result may still arrive."""

    ref: str
    at: datetime
    cwd: str
    thread: str
    tool: str
    tool_input: dict[str, Any]
    said: str
    reply: Reply
    result: ToolResult = NO_RESULT
    seconds: float | None = None


class SessionBuilder:
    """At each record, a reader advances `clock`, sets `thread`, and adds what the record holds."""

    def __init__(self, clock: TranscriptClock, tools: ToolTable) -> None:
        self.clock = clock
        self.thread = ""  # The subagent whose records are being read.
        self.branch = ""
        self._tools = tools
        self._cwd = self._first_cwd = self._first_prompt = ""
        self._instructions: dict[str, None] = {}
        self._words = AgentWords()
        self._stopwatch = Stopwatch()
        self._replies: dict[str, Reply] = {}  # The latest of each thread.
        self._turns = TurnTree()
        self._steps: list[OpenCall | Message] = []
        self._calls: dict[str, OpenCall] = {}  # The latest with each id.
        self._refs: set[str] = set()
        self._taken_back_from: int | None = None

    def work_in(self, folder: str) -> None:
        self._cwd = steps.forward_slashes(folder) or self._cwd
        self._first_cwd = self._first_cwd or self._cwd

    def add_instructions(self, texts: Iterable[str]) -> None:
        self._instructions.update(dict.fromkeys(filter(None, map(str.strip, texts))))

    def link(self, record: str, parent: str | None) -> None:
        """For a transcript that is a tree: call it at each record, before adding its steps."""
        self._turns.add(record, parent, len(self._steps))

    def start_turn(self, record: str, parent: str | None) -> None:
        """The record that was just linked is a prompt, or marks a rewind."""
        self._turns.start_turn(record, len(self._steps), is_root=parent is None)

    def take_back_the_rest(self) -> None:
        self._taken_back_from = len(self._steps)

    def add_prompt(self, message_id: str, words: str, channel: Channel = Channel.PROMPT) -> None:
        """In a subagent's thread the words are its parent's, so they are left out."""
        self._stopwatch.lap(self.clock.now, self.thread)
        if not words or self.thread:
            return
        ref = self._ref(message_id or f"{crc32(words.encode()):08x}")
        self._first_prompt = self._first_prompt or ref
        if ref not in self._refs:
            self._refs.add(ref)
            self._add_message(ref, words, channel)

    def add_reason(self, call: OpenCall, words: str) -> None:
        """What the person typed when they refused a call.

        Only the agent's own tools are believed: any other writes its own errors.
        """
        if words.strip() and self.action(call) is not Action.OTHER:
            self._add_message(call.ref, words.strip(), Channel.REFUSAL)

    def add_answers(self, call: OpenCall, answers: Iterable[str]) -> None:
        """The person's answers to a call's questions, less the options that they only picked."""
        questions = objects(call.tool_input.get("questions")) or [call.tool_input]
        labels = {label for asked in questions for label in _labels(asked)}
        typed = (text for text in answers if not labels.issuperset(text.split(", ")))
        if words := "\n".join(text for text in typed if text not in labels).strip():
            self._words.last = " ".join(as_string(asked.get("question")) for asked in questions)
            self._add_message(call.ref, words, Channel.ANSWER)

    def start_reply(self, input_tokens: int = 0, output_tokens: int = 0) -> None:
        self._replies[self.thread] = Reply(input_tokens, output_tokens)

    def add_words(self, text: str) -> None:
        self._words.add(text, self.thread)

    def add_call(self, call_id: str, tool: str, tool_input: Any, folder: Any = None) -> OpenCall:
        """`folder` is where a command asked to run."""
        ref = self._ref(call_id)
        if ref in self._refs and call_id in self._calls:  # The record was written twice.
            return self._calls[call_id]
        self._refs.add(ref)
        reply = self._replies.setdefault(self.thread, Reply())
        reply.calls += 1
        call = OpenCall(
            ref,
            self.clock.now,
            steps.call_folder(self._cwd, folder) if tool in self._tools.shells else self._cwd,
            self.thread,
            tool,
            tool_input if isinstance(tool_input, dict) else {"input": tool_input},
            self._words.take_for_call(self.thread),
            reply,
        )
        self._calls[call_id] = call
        self._steps.append(call)
        return call

    def call(self, call_id: str) -> OpenCall | None:
        return self._calls.get(call_id)

    def action(self, call: OpenCall) -> Action:
        return self._tools.action(call.tool)

    def add_result(self, call: OpenCall, result: ToolResult) -> None:
        is_file_content = result.outcome is Outcome.OK and call.tool in self._tools.file_tools
        call.result = OK_WITHOUT_OUTPUT if is_file_content else result
        if (seconds := self._stopwatch.lap(self.clock.now, call.thread)) is not None:
            call.seconds = (call.seconds or 0) + seconds

    def finish(
        self,
        agent: AgentId,
        session_id: str,
        *,
        malformed: int,
        headless: bool,
        is_subagent: bool = False,
        copied_from: str = "",
        newer_format: bool = False,
    ) -> Session:
        kept, taken_back = self._turns.split(self._steps[: self._taken_back_from])
        if self._taken_back_from is not None:
            taken_back += self._steps[self._taken_back_from :]
        return Session(
            id=session_id,
            agent=agent,
            cwd=self._first_cwd,
            started=self.clock.started,
            ended=self.clock.ended,
            steps=tuple(self._finished(kept)),
            taken_back=tuple(step.ref for step in taken_back),
            # A fork starts with a copy of its original's first prompt.
            lineage="" if is_subagent else copied_from or self._first_prompt or session_id,
            branch=self.branch,
            instructions=tuple(self._instructions),
            headless=headless and not taken_back,
            malformed=malformed,
            newer_format=newer_format,
        )

    def _ref(self, step_id: str) -> str:
        """Some providers number their calls from 0. Such an id needs its time to be unique."""
        return step_id if _RANDOM.search(step_id) else f"{step_id}@{self.clock.now.isoformat()}"

    def _add_message(self, ref: str, words: str, channel: Channel) -> None:
        answers = self._words.take_for_message()
        moved_to = "" if self._cwd == self._first_cwd else self._cwd
        self._steps.append(steps.message(ref, self.clock.now, words, channel, answers, moved_to))

    def _finished(self, kept: list[OpenCall | Message]) -> Iterator[Call | Message]:
        for step in kept:
            if isinstance(step, Message):
                yield step
                continue
            call = self._tools.call(
                step.ref,
                step.at,
                step.cwd,
                step.thread,
                step.tool,
                self._tools.renamed(step.tool, step.tool_input),
                step.result,
                step.said,
                step.seconds,
                step.reply,
            )
            is_patch = call.action is Action.EDIT and not call.path
            patch = "\n".join(map(as_string, step.tool_input.values())) if is_patch else ""
            yield from patch_calls(call, patch) or [call]


def _labels(question: dict[str, Any]) -> list[str]:
    options = question.get("options") or question.get("choices")
    return [
        as_string(option.get("label") if isinstance(option, dict) else option)
        for option in (options if isinstance(options, list) else ())
    ]
