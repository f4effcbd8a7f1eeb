"""What is kept of a session's shell calls."""

from enum import StrEnum

from msgspec import Struct

from ...domain.finding import Note


class Fault(StrEnum):
    """What the error says is wrong."""

    OPTION = "option"
    SUBCOMMAND = "subcommand"  # or a script, task or target
    PROGRAM = "program"
    ARITY = "arity"  # too many arguments
    NAME = "name"  # a field, label, package or the like that does not exist
    ROUTE = "route"
    IGNORED = "ignored"
    DENIED = "denied"  # by a permission rule
    BLOCKED = "blocked"  # by a hook, which says why
    PROTECTED = "protected"  # a branch that takes no pushes
    MESSAGE = "message"  # a commit message that a hook refused
    QUIRK = "quirk"  # the shell read the line in another way than was meant
    DRIFT = "drift"  # a path from the root, given after a `cd`
    # The rest do not point at a word of the command: only a fix can explain them.
    USAGE = "usage"
    SETUP = "setup"  # something is missing, blocked or not running
    CODE = "code"  # tests, types or lint
    OTHER = "other"


UNEXPLAINED = frozenset({Fault.USAGE, Fault.SETUP, Fault.CODE, Fault.OTHER})
ANY_FILE = "<file>"  # as a culprit


class Remedy(StrEnum):
    """What was different when it worked."""

    SANDBOX = "sandbox"
    LAUNCHER = "launcher"  # a wrapper, runner, interpreter or path in front of the same command
    VARIABLE = "variable"
    FOLDER = "folder"
    STEP = "step"
    ARGUMENTS = "arguments"
    VALUE = "value"  # one name or path, put for another
    QUOTING = "quoting"
    MESSAGE = "message"
    ADVICE = "advice"  # an option that the error itself recommends
    OMISSION = "omission"  # the work went on without it
    REPLACEMENT = "replacement"  # another command, aimed at the same thing


class Fix(Struct, frozen=True, omit_defaults=True, gc=False):
    remedy: Remedy
    old: str = ""  # what was taken out
    new: str = ""  # what was put in
    form: str = ""  # the command that worked, less all that belongs to its task
    folder: str = ""  # where it ran, if another command was also run from another place


class Failure(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    fault: Fault
    program: str
    head: str  # the program with its subcommands
    culprit: str = ""  # the word that the error points at
    form: str = ""  # the head with that word, as it was typed
    target: str = ""  # the path that it was aimed at
    detail: str = ""  # what else the rule needs; each fault has its own, in `records`
    error: str
    fix: Fix | None = None


class CommandNote(Note, frozen=True, kw_only=True):
    failure: Failure | None = None
    delegated: bool = False  # a subagent made the call
    worked: str = ""  # a line for each form of command that first worked in this session here
