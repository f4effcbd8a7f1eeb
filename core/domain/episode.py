"""Episodes: what was seen in a session, before anyone has judged it.

They are stored without a verdict, so that a better judge can read them again when their
transcripts are gone. Paths are relative to the checkout, and secrets are removed.
"""

from msgspec import Struct

from .finding import Note
from .session import Action, Channel, Outcome


class LaterCall(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A call that the agent made soon after a failure."""

    tool: str = ""  # empty for the shell
    text: str  # its command, or else its path or arguments
    folder: str = ""  # where it ran; empty at the top of the checkout
    failed: bool = False
    error: str = ""
    unsandboxed: bool = False
    edits: int = 0  # how many files the agent edited between the failure and this call


class FailedCall(Note, frozen=True, kw_only=True, tag="failed"):
    tool: str = ""  # empty for the shell
    action: Action = Action.SHELL
    text: str  # its command, or else its path or arguments
    folder: str = ""
    error: str  # the lines of its output that say what went wrong
    outcome: Outcome = Outcome.FAILED  # `OK` if a pipe hid the failure
    unsandboxed: bool = False
    by_subagent: bool = False
    said: str = ""  # what the agent wrote next
    later: tuple[LaterCall, ...] = ()
    # What it cost, where the transcript says. The tokens are its share of the model's reply.
    seconds: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0


class Success(Note, frozen=True, kw_only=True, tag="success"):
    """What first worked in a session at this call. It shows whether a sign held."""

    forms: tuple[str, ...] = ()  # of commands: the program, its subcommands and its flags' names
    paths: tuple[str, ...] = ()  # files that were there


class TypedMessage(Note, frozen=True, kw_only=True, tag="typed"):
    text: str  # the person's own words, without what they pasted or quoted
    channel: Channel = Channel.PROMPT
    opens_session: bool = False
    last_call: str = ""  # the start of the agent's last command, or its last tool and file name
    answers: str = ""  # the end of what the agent last wrote
    memorised: bool = False  # the agent then wrote to its memory or to an instruction file


class TakenBack(Note, frozen=True, kw_only=True, tag="taken back"):
    """A rewind removed this call or message. An older copy of the transcript may still hold it."""


Episode = FailedCall | TypedMessage
