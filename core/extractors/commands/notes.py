"""What is kept of a session's shell calls."""

from enum import StrEnum

from msgspec import Struct

from ..contract import Note


class Fault(StrEnum):
    """What the error says is wrong."""

    OPTION = "option"
    SUBCOMMAND = "subcommand"  # or a script, task or target
    PROGRAM = "program"
    ARITY = "arity"  # too many arguments
    NAME = "name"  # a field, label, package or the like that does not exist
    ROUTE = "route"
    IGNORED = "ignored"
    DENIED = "denied"
    QUIRK = "quirk"  # the shell read the line in another way than was meant
    DRIFT = "drift"  # a path from the root, given after a `cd`
    # The rest do not point at a word of the command: only a fix can explain them.
    USAGE = "usage"
    SETUP = "setup"  # something is missing, blocked or not running
    CODE = "code"  # tests, types or lint
    OTHER = "other"


UNEXPLAINED = frozenset({Fault.USAGE, Fault.SETUP, Fault.CODE, Fault.OTHER})


class Remedy(StrEnum):
    """What was different when it worked."""

    SANDBOX = "sandbox"
    LAUNCHER = "launcher"  # a wrapper, runner, interpreter or path in front of the same command
    VARIABLE = "variable"
    FOLDER = "folder"
    STEP = "step"
    ARGUMENTS = "arguments"
    QUOTING = "quoting"
    MESSAGE = "message"
    REPLACEMENT = "replacement"  # another command, aimed at the same thing


class Fix(Struct, frozen=True, omit_defaults=True, gc=False):
    remedy: Remedy
    old: str = ""  # what was taken out
    new: str = ""  # what was put in
    form: str = ""  # the command that worked, less all that belongs to its task


class Failure(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    fault: Fault
    program: str
    head: str  # the program with its subcommands
    culprit: str = ""  # the word that the error points at
    form: str = ""  # the head with that word, as it was typed
    target: str = ""  # the path that it was aimed at
    error: str
    signature: str = ""  # of the error, less what changes from run to run
    fix: Fix | None = None


class CommandNote(Note, frozen=True, kw_only=True):
    failure: Failure | None = None
    worked: tuple[str, ...] = ()  # forms of command that worked here, and not yet in this session
