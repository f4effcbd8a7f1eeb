"""What every reader gives, whichever agent wrote the transcript."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

# The `id` of an agent in `core/agents/`, such as "claude".
AgentId = str
OTHER_AGENT: AgentId = "other"  # A build agent that is known only through its event log.


class Action(StrEnum):
    SHELL = "shell"
    READ = "read"
    SEARCH = "search"
    CREATE = "create"
    EDIT = "edit"
    DELETE = "delete"
    OTHER = "other"


class Outcome(StrEnum):
    """What the agent's harness reported. A pipe can make a failed command `OK`."""

    OK = "ok"
    FAILED = "failed"
    REFUSED = "refused"  # by the person, a permission rule or a hook
    UNKNOWN = "unknown"  # cancelled, interrupted, still running, or no result was recorded


class Channel(StrEnum):
    """Where a person typed."""

    PROMPT = "prompt"
    QUEUED = "queued"  # while the agent worked
    REFUSAL = "refusal"  # when refusing a call
    ANSWER = "answer"  # their own words, in answer to the agent's question
    ARGUMENTS = "arguments"  # after a slash command


class Reply(Struct, gc=False):
    """The tokens of one reply of the model, which all the calls in that reply share.

    It is not frozen: a transcript may give the numbers only after the calls' results.
    """

    input_tokens: int = 0  # cached ones too
    output_tokens: int = 0
    calls: int = 0


class Call(Struct, frozen=True, kw_only=True, gc=False):
    """One use of a tool, with its result."""

    ref: str
    at: datetime
    cwd: str  # where it ran, with forward slashes
    tool: str  # the agent's own name for it
    action: Action
    outcome: Outcome
    exit_code: int | None = None
    command: str = ""
    path: str = ""  # the file or folder that it names, as given but with forward slashes
    before: str = ""  # an edit's old text
    after: str = ""  # an edit's new text, or a new file's content
    arguments: dict[str, Any] = {}  # for `SEARCH` and `OTHER`: the input as given
    # Less what the harness added. Empty for a read or an edit that worked; a long one loses
    # its middle.
    output: str = ""
    said: str = ""  # the start of what the agent wrote just before the call
    unsandboxed: bool = False  # it asked to run outside the sandbox
    thread: str = ""  # the subagent that made it; empty for the main agent
    # From the previous result or prompt to this call's result. None if that was not recorded.
    seconds: float | None = None
    reply: Reply | None = None  # the one that made the call


class Message(Struct, frozen=True, kw_only=True, gc=False):
    """Words that came from a person's keyboard. They may still hold something pasted."""

    ref: str
    at: datetime
    text: str
    channel: Channel = Channel.PROMPT
    answers: str = ""  # the end of what the agent last wrote before it
    cwd: str = ""  # where the session was by then, if it had left its starting folder


class Session(Struct, frozen=True, kw_only=True):
    """One transcript file. A subagent's file carries its parent's `id`."""

    id: str
    agent: AgentId
    cwd: str  # where it started, with forward slashes; empty if never recorded
    cwd_hash: str = ""  # with no `cwd`: the SHA-256 of that folder's path, if that was recorded
    started: datetime
    ended: datetime
    steps: tuple[Call | Message, ...]  # in the file's order
    taken_back: tuple[str, ...] = ()  # the refs of steps that a rewind removed from `steps`
    # Shared by a session and its forks and resumed copies, or else the id of the session that it
    # continues. Empty for a subagent's file.
    lineage: str = ""
    branch: str = ""
    remote: str = ""  # its repository's address, as recorded. It may hold credentials.
    instructions: tuple[str, ...] = ()  # the instruction files' text, where the agent recorded it
    headless: bool = False  # a script started it, or may have
    malformed: int = 0  # lines that were skipped
    newer_format: bool = False  # it declares a later version than its reader was written for

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]
