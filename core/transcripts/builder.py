"""Assemble a session from prompts, calls and results, in the order in which they were recorded."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from ..domain.session import Action, AgentId, Call, Channel, Message, Outcome, Reply, Session
from . import steps
from .content import as_string, objects
from .patches import patch_calls
from .steps import (
    LONGEST_SAID,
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
    earlier: list[str] | None = None  # What a slow command printed before its latest result.

    def continue_with(self, result: ToolResult) -> None:
        """A poll, with which the model checks on a slow command, has brought more of it."""
        self.earlier = self.earlier or []
        self.earlier.append(self.result.output)
        self.result = result


class SessionBuilder:
    """At each record, a reader advances `clock`, sets `thread`, and adds what the record holds."""

    def __init__(self, clock: TranscriptClock, tools: ToolTable, *, unique_ids: bool) -> None:
        self.clock = clock
        self.tools = tools
        self.thread = ""  # The subagent whose records are being read.
        self.branch = self.remote = ""
        self.words = AgentWords()
        self.turns = TurnTree()
        self.steps: list[OpenCall | Message | None] = []  # None keeps a place for a later step.
        self._unique_ids = unique_ids
        self._cwd = self._first_cwd = self._first_prompt = ""
        self._instructions: dict[str, None] = {}
        self._stopwatch = Stopwatch()
        self._replies: dict[str, Reply] = {}  # The latest of each thread.
        self._named_replies: dict[str, Reply] = {}
        self._calls: dict[str, OpenCall] = {}  # The latest with each id.
        self._refs: set[str] = set()
        self._taken_back: list[str] = []

    def work_in(self, folder: str) -> None:
        self._cwd = steps.forward_slashes(folder) or self._cwd
        self._first_cwd = self._first_cwd or self._cwd

    def add_instructions(self, texts: Iterable[str]) -> None:
        self._instructions.update(dict.fromkeys(filter(None, map(str.strip, texts))))

    def link(self, record: str, parent: str | None) -> None:
        """For a transcript that is a tree: call it at each record, before adding its steps."""
        self.turns.add(record, parent, len(self.steps))

    def start_turn(self, record: str, parent: object) -> None:
        """The record that was just linked is a prompt, or marks a rewind."""
        self.turns.start_turn(record, len(self.steps), is_root=parent is None)

    def take_back(self, position: int) -> None:
        """For a transcript that is no tree: the person has undone the steps from here on."""
        self._taken_back += (step.ref for step in self.steps[position:] if step)
        del self.steps[position:]
        self.words = AgentWords()

    def add_prompt(self, message_id: str, words: str, channel: Channel = Channel.PROMPT) -> None:
        """In a subagent's thread the words are its parent's, so they are left out."""
        if channel is not Channel.QUEUED:  # The agent did not wait for those.
            self.lap()
        if not words or self.thread:
            return
        ref = self._ref(message_id or f"{crc32(words.encode()):08x}")
        self._first_prompt = self._first_prompt or ref
        if ref not in self._refs:
            self._refs.add(ref)
            self.add_message(ref, words, channel)

    def add_message(self, ref: str, words: str, channel: Channel) -> None:
        if words:
            self.steps.append(self.message(ref, words, channel))
            self.words.forget()

    def message(self, ref: str, words: str, channel: Channel) -> Message:
        """A message at this moment, which is not yet one of the steps."""
        return Message(
            ref=ref,
            at=self.clock.now,
            text=words,
            channel=channel,
            answers=self.words.last[-LONGEST_SAID:].strip(),
            cwd="" if self._cwd == self._first_cwd else self._cwd,
        )

    def add_reason(self, call: OpenCall, words: str) -> None:
        """What the person typed when they refused a call.

        Only the agent's own tools are believed: any other writes its own errors.
        """
        if self.action(call) is not Action.OTHER:
            self.add_message(call.ref, words.strip(), Channel.REFUSAL)

    def add_answers(self, call: OpenCall, answers: Iterable[str]) -> None:
        """The person's answers to a call's questions, less the options that they only picked."""
        questions = objects(call.tool_input.get("questions")) or [call.tool_input]
        labels = {label for asked in questions for label in _labels(asked)}
        typed = (text for text in answers if not labels.issuperset(text.split(", ")))
        if words := "\n".join(text for text in typed if text not in labels).strip():
            self.words.last = " ".join(as_string(asked.get("question")) for asked in questions)
            self.add_message(call.ref, words, Channel.ANSWER)

    def start_reply(self, input_tokens: int = 0, output_tokens: int = 0) -> None:
        self._replies[self.thread] = Reply(input_tokens, output_tokens)

    def continue_reply(self, reply_id: str) -> Reply:
        """For a reply that is spread over several records."""
        reply = self._replies[self.thread] = self._named_replies.setdefault(reply_id, Reply())
        return reply

    @property
    def reply(self) -> Reply:
        return self._replies.get(self.thread) or self.continue_reply(f"first in {self.thread}")

    def add_words(self, text: str) -> None:
        self.words.add(text, self.thread)

    def add_call(self, call_id: str, tool: str, tool_input: Any, folder: Any = None) -> OpenCall:
        """`folder` is where a command asked to run."""
        ref = self._ref(call_id)
        if ref in self._refs and call_id in self._calls:  # The record was written twice.
            return self._calls[call_id]
        self._refs.add(ref)
        call = self._calls[call_id] = self.open_call(ref, tool, tool_input, folder)
        call.said = self.words.take_for_call(self.thread)
        call.reply.calls += 1
        self.steps.append(call)
        return call

    def open_call(self, ref: str, tool: str, tool_input: Any, folder: Any = None) -> OpenCall:
        """A call at this moment, which is not one of the steps."""
        is_elsewhere = folder and tool in self.tools.shells
        cwd = steps.call_folder(self._cwd, folder) if is_elsewhere else self._cwd
        given = tool_input if isinstance(tool_input, dict) else {"input": tool_input}
        return OpenCall(ref, self.clock.now, cwd, self.thread, tool, given, "", self.reply)

    def call(self, call_id: str) -> OpenCall | None:
        return self._calls.get(call_id)

    def action(self, call: OpenCall) -> Action:
        return self.tools.action(call.tool)

    def add_result(self, call: OpenCall, result: ToolResult) -> None:
        self.set_result(call, result)
        self.lap(call)

    def set_result(self, call: OpenCall, result: ToolResult) -> None:
        is_file_content = call.tool in self.tools.file_tools and result.outcome is Outcome.OK
        call.result = OK_WITHOUT_OUTPUT if is_file_content else result

    def lap(self, *calls: OpenCall) -> None:
        """The model has been given something. These calls share the time since the last."""
        if self.clock.is_recorded:
            seconds = self._stopwatch.lap(self.clock.now, calls[0].thread if calls else self.thread)
            if seconds is not None:
                for call in calls:
                    call.seconds = (call.seconds or 0) + seconds / len(calls)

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
        kept, abandoned = self.turns.split(self.steps)
        taken_back = (*(step.ref for step in abandoned if step), *self._taken_back)
        return Session(
            id=session_id,
            agent=agent,
            cwd=self._first_cwd,
            started=self.clock.started,
            ended=self.clock.ended,
            steps=tuple(self._finished(filter(None, kept))),
            taken_back=taken_back,
            # A fork starts with a copy of its original's first prompt.
            lineage="" if is_subagent else copied_from or self._first_prompt or session_id,
            branch=self.branch,
            remote=self.remote,
            instructions=tuple(self._instructions),
            headless=headless and not taken_back,
            malformed=malformed,
            newer_format=newer_format,
        )

    def _ref(self, step_id: str) -> str:
        """Some providers number their calls from 0. Such an id needs its time to be unique."""
        if self._unique_ids or _RANDOM.search(step_id):
            return step_id
        return f"{step_id}@{self.clock.now.isoformat()}"

    def _finished(self, kept: Iterable[OpenCall | Message]) -> Iterator[Call | Message]:
        for step in kept:
            if isinstance(step, Message):
                yield step
                continue
            result = step.result
            if step.earlier:
                result = replace(result, output="".join([*step.earlier, result.output]))
            call = self.tools.call(
                step.ref,
                step.at,
                step.cwd,
                step.thread,
                step.tool,
                self.tools.renamed(step.tool, step.tool_input),
                result,
                step.said,
                step.seconds,
                step.reply,
            )
            if not call.path and not call.command and call.action is Action.EDIT:
                patch = "\n".join(map(as_string, step.tool_input.values()))
                yield from patch_calls(call, patch) or [call]
            else:
                yield call


def _labels(question: dict[str, Any]) -> list[str]:
    options = question.get("options") or question.get("choices")
    return [
        as_string(option.get("label") if isinstance(option, dict) else option)
        for option in (options if isinstance(options, list) else ())
    ]
