"""Faults whose cure is plain from the fault. What is left to see is that the work then went on."""

import re

from ...text.command import head_of
from .attempts import Attempt
from .differences import likeness
from .failures import Diagnosis
from .intent import only_looks, weakens_a_check
from .launchers import relaunched
from .notes import Fault, Fix, Remedy

SELF_EVIDENT = frozenset(
    {
        Fault.QUIRK,
        Fault.DRIFT,
        Fault.DENIED,
        Fault.BLOCKED,
        Fault.IGNORED,
        Fault.PROTECTED,
        Fault.MESSAGE,
    }
)
_MESSAGE_PREFIX = re.compile(r"(?:-m |<<\S+\s+)(\w+(?:\([\w-]+\))?: )")


def sequel(diagnosis: Diagnosis, failed: Attempt, later: Attempt, root: str) -> Fix | None:
    head, again = head_of(failed.words), head_of(later.words)
    if weakens_a_check(later.segment.program, set(later.words) - set(failed.words)):
        return None
    goes_on = again[0] in {segment.program for segment in failed.after}
    match diagnosis.fault:
        case Fault.QUIRK:
            least = 0.4 if again[0] == head[0] else 0.7
            return Fix(Remedy.QUOTING) if likeness(failed.words, later.words) >= least else None
        case Fault.DRIFT if again[0] == head[0] or goes_on:
            return Fix(Remedy.FOLDER, new=".")
        case Fault.IGNORED if again == head or again[-1] == "commit":
            return Fix(Remedy.OMISSION)
        case Fault.PROTECTED if again == head and diagnosis.culprit not in later.words:
            return Fix(Remedy.OMISSION)
        case Fault.MESSAGE if again == head:
            return Fix(Remedy.MESSAGE, new=_new_prefix(failed, later))
        case Fault.BLOCKED if fix := relaunched(Fault.BLOCKED, failed.words, later.words, root):
            # Only what the hook itself asks for: a refusal is never to be got round.
            return fix if fix.new and fix.new.split()[0] in diagnosis.line else None
        case Fault.BLOCKED if goes_on or not only_looks(later.words):
            return Fix(Remedy.OMISSION)
        case Fault.DENIED if again != head and (goes_on or not only_looks(later.words)):
            return Fix(Remedy.OMISSION)
    return None


def _new_prefix(failed: Attempt, later: Attempt) -> str:
    prefix = _MESSAGE_PREFIX.search(" ".join(later.words))
    return prefix[1] if prefix and prefix[1] not in " ".join(failed.words) else ""
