"""Claude Code's session files, subagent files and `stream-json` captures."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import Struct

from ..domain.session import Agent, Call, Channel, Message, Outcome, Session
from . import claude_wording as wording
from . import steps
from .claude_records import Attachment, Block, Record, without_echo
from .records import Records, loads
from .steps import NO_RESULT, QUIET_TOOLS, WORKED, Clock, slashed
from .text import text_of


class Use(Struct, gc=False):
    """A call that waits for its result, which may come anywhere in the file."""

    block: Block
    at: datetime
    cwd: str
    thread: str
    place: int


def read(path: Path, lines: Iterable[bytes], clock: Clock) -> Session:
    records = Records(map(without_echo, lines), Record)
    reader = _Reader(clock)
    reader.add_all(records)
    return Session(
        id=reader.id or path.stem,
        agent=Agent.CLAUDE,
        cwd=reader.start,
        started=clock.started,
        ended=clock.ended,
        steps=tuple(reader.finish()),
        lineage=reader.lineage,
        branch=reader.branch,
        instructions=tuple(reader.instructions),
        malformed=records.malformed,
    )


def starting_folder(path: Path, lines: Iterable[bytes]) -> str:
    return next((slashed(record.cwd) for record in Records(lines, Record) if record.cwd), "")


class _Reader:
    def __init__(self, clock: Clock) -> None:
        self.id = self.start = self.lineage = self.branch = ""
        self.instructions: dict[str, None] = {}
        self._clock = clock
        self._cwd = self._raw_cwd = ""
        self._headless = False
        self._steps: list[Call | Message | None] = []
        self._refs: set[str] = set()
        self._waiting: dict[str, Use] = {}
        self._early: dict[str, Block] = {}
        self._threads: dict[str | None, str] = {}
        self._enqueued: list[tuple[int, Message]] = []

    def add_all(self, records: Iterable[Record]) -> None:
        last = Record()
        for record in records:
            if (body := record.message) is not None:
                last = record
                # Half of the model's records are prose or thought, and need no more work.
                if record.type == "assistant" and self.lineage and not record.is_sidechain:
                    blocks = body.content
                    if type(blocks) is list and len(blocks) == 1 and not blocks[0].id:
                        continue
                self._add_turn(record)
            elif record.data is None:
                self._add_other(record)
            elif isinstance(relayed := record.data.message, Record):
                self._add_blocks(relayed, self._locate(record), record.data.agent_id or "agent")
        self._locate(last)

    def _add_turn(self, record: Record) -> None:
        at = self._locate(record)
        thread = self._thread(record) if record.is_sidechain or record.stream_parent else ""
        if not self.lineage and not thread:
            self.lineage = record.uuid
        if self._add_blocks(record, at, thread) and record.type == "user" and not thread:
            self._add_prompt(record, at)

    def _add_other(self, record: Record) -> None:
        at = self._locate(record)
        if record.operation == "enqueue":
            words, _ = wording.prompt_words(text_of(record.content))
            if words and not words.startswith(("<", "{", "/")) and not record.is_sidechain:
                queued = steps.message(_derived_ref(at, words), at, words, Channel.QUEUED)
                self._enqueued.append((len(self._steps), queued))
                self._steps.append(None)
        elif record.attachment is not None:
            self._add_attachment(record, record.attachment, at)

    def finish(self) -> list[Call | Message]:
        for use in list(self._waiting.values()):
            self._settle(use, self._early.get(use.block.id))
        if self._enqueued:
            self._add_undelivered()
        found = [step for step in self._steps if step is not None]
        return steps.without_lone_prompt(found) if self._headless else found

    def _locate(self, record: Record) -> datetime:
        if record.cwd != self._raw_cwd and record.cwd:
            self._raw_cwd, self._cwd = record.cwd, slashed(record.cwd)
            self.start = self.start or self._cwd
        # A fork may open with records that bear its original's id, so the last one counts.
        self.id = record.session_id or record.stream_id or self.id
        self.branch = self.branch or record.git_branch or ""
        return self._clock.tick(record.timestamp)

    def _thread(self, record: Record) -> str:
        if named := record.agent_id or record.stream_parent:
            return named
        # Version 1.0 interleaves its subagents, and tells them apart only by their ancestry.
        thread = self._threads.get(record.parent_uuid) or record.uuid or "agent"
        self._threads[record.uuid] = thread
        return thread

    def _add_blocks(self, record: Record, at: datetime, thread: str) -> bool:
        """Take the calls and results. True if there is text besides."""
        content = record.message.content if record.message else ""
        if isinstance(content, str):
            return True
        has_text = False
        for block in content:
            if block.type == "tool_result":
                if use := self._waiting.pop(block.tool_use_id, None):
                    self._settle(use, block)
                elif block.tool_use_id not in self._refs:
                    self._early[block.tool_use_id] = block
            elif block.type == "tool_use":
                if block.id and block.id not in self._refs:
                    self._refs.add(block.id)
                    self._waiting[block.id] = Use(block, at, self._cwd, thread, len(self._steps))
                    self._steps.append(None)
            elif block.text:
                has_text = True
        return has_text

    def _settle(self, use: Use, answer: Block | None) -> None:
        ref, tool, given = use.block.id, use.block.name, use.block.input or {}
        if answer is None:
            result = NO_RESULT
        elif tool in QUIET_TOOLS and not answer.is_error:
            result = WORKED
        else:
            result = wording.result_of(tool, text_of(loads(answer.content)), answer.is_error)
        # A stream's first calls precede its first timestamp.
        at = use.at if use.at is not self._clock.modified else self._clock.now
        self._steps[use.place] = steps.call(ref, at, use.cwd, use.thread, tool, given, result)
        if answer is None or not (answer.is_error or tool == "AskUserQuestion"):
            return
        if result.outcome is Outcome.REFUSED:
            self._say(ref, wording.refusal_words(result.output, given), Channel.REFUSAL)
        elif result.outcome is Outcome.OK:
            self._say(ref, wording.answer_words(result.output, given), Channel.ANSWER)

    def _add_prompt(self, record: Record, at: datetime) -> None:
        injected = record.is_meta or record.is_compact_summary or record.is_synthetic
        if injected or record.plan_content or not record.message or _is_machine(record.origin):
            return
        if not self._headless and record.origin is None:
            self._headless = record.entrypoint.startswith("sdk")
        content = record.message.content
        texts = [content] if isinstance(content, str) else [block.text for block in content]
        spoken = [pair for pair in map(wording.prompt_words, texts) if pair[0]]
        if spoken:
            words = "\n".join(text for text, _ in spoken)
            self._say_once(record.uuid or _derived_ref(at, words), words, spoken[0][1])

    def _add_attachment(self, record: Record, attachment: Attachment, at: datetime) -> None:
        if attachment.type == "queued_command":
            injected = attachment.is_meta or record.is_sidechain or _is_machine(attachment.origin)
            if attachment.command_mode == "prompt" and not injected:
                words, _ = wording.prompt_words(text_of(attachment.prompt))
                self._say_once(record.uuid or _derived_ref(at, words), words, Channel.QUEUED)
        elif attachment.type in ("instructions", "nested_memory"):
            files = attachment.files if isinstance(attachment.files, list) else [attachment.content]
            for file in files:
                text = file.get("content") if isinstance(file, dict) else file
                if text and isinstance(text, str):
                    self.instructions[text] = None

    def _add_undelivered(self) -> None:
        """Most queued words arrive again as a message, alone or joined to others."""
        last_said = {
            line.strip(): place
            for place, step in enumerate(self._steps)
            if isinstance(step, Message)
            for line in step.text.splitlines()
        }
        for place, queued in self._enqueued:
            lines = queued.text.splitlines()
            delivered = all(last_said.get(line.strip(), -1) > place for line in lines)
            if not delivered and queued.ref not in self._refs:
                self._refs.add(queued.ref)
                self._steps[place] = queued

    def _say_once(self, ref: str, words: str, channel: Channel) -> None:
        if ref not in self._refs:
            self._refs.add(ref)
            self._say(ref, words, channel)

    def _say(self, ref: str, words: str, channel: Channel) -> None:
        if words:
            self._steps.append(steps.message(ref, self._clock.now, words, channel))


def _is_machine(origin: Any) -> bool:
    return isinstance(origin, dict) and origin.get("kind", "human") != "human"


def _derived_ref(at: datetime, words: str) -> str:
    return f"{at.isoformat()}-{crc32(words.encode()):08x}"
