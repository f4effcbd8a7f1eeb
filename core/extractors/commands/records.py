"""A diagnosed failure as it is stored: small, and free of what belongs to one task."""

import re

from msgspec.structs import replace

from ...text.command import LOOKING, arguments_of, head_of, is_flag, name_of, operands_of
from . import general
from .attempts import Attempt
from .failures import Diagnosis
from .intent import DELETING, sends_data
from .notes import ANY_FILE, Failure, Fault, Fix, Remedy

_LONGEST_REASON = 140
_USAGE = re.compile(r"[Uu]sage: +(([\w.-]+)(?: [a-z]+\b)?)")
# The hook's name, or an echo of the command.
_BEFORE_A_REASON = re.compile(r"^Blocked: .*?\. |^(?:.*\]: |.*?hook[\w ]*: )(?i:blocked: )?")


def record(diagnosis: Diagnosis, failed: Attempt, fix: Fix | None, root: str) -> Failure:
    words, culprit = failed.words, diagnosis.culprit
    if diagnosis.fault is Fault.SUBCOMMAND and "/" in culprit:
        # Whichever file it was, the mistake is to give one there.
        words, culprit = tuple(ANY_FILE if word == culprit else word for word in words), ANY_FILE
        diagnosis = replace(diagnosis, culprit=culprit)
    paths = [word for word in operands_of(words) if re.fullmatch(r"[\w.~-]*/[\w./@-]*", word)]
    return Failure(
        fault=diagnosis.fault,
        program=name_of(words[0]),
        # `git branch -d` does quite another thing than `git branch`.
        head=general.form(words, root, DELETING if head_of(words)[-1] in LOOKING else ()),
        culprit=general.word(culprit, root) if culprit else "",
        form=general.form(words, root, _wrong_words(diagnosis, failed, fix)),
        target=general.word(paths[0], root) if paths else "",
        detail=_detail(diagnosis, failed, root),
        error=general.error(diagnosis.line, root),
        fix=fix,
    )


def _wrong_words(diagnosis: Diagnosis, failed: Attempt, fix: Fix | None) -> list[str]:
    if diagnosis.fault in (Fault.DENIED, Fault.BLOCKED):
        return [word for word in failed.words[1:4] if is_flag(word) and word != "-m"][:1]
    if diagnosis.fault is Fault.ARITY:
        return []
    dropped = fix.old.split() if fix and fix.remedy is Remedy.ARGUMENTS else []
    return [*dropped, diagnosis.culprit] if diagnosis.culprit else dropped


def _detail(diagnosis: Diagnosis, failed: Attempt, root: str) -> str:
    match diagnosis.fault:
        case Fault.QUIRK:
            return diagnosis.quirk
        case Fault.ROUTE:
            return "send" if sends_data(failed.words) else "fetch"
        case Fault.NAME:  # the option that the name was given to
            arguments = arguments_of(failed.words)
            at = next((i for i, word in enumerate(arguments) if diagnosis.culprit in word), 0)
            return arguments[at - 1] if at and is_flag(arguments[at - 1]) else ""
        case Fault.OPTION:  # the program that answered, if an alias or a hook put it there
            usage = _USAGE.search(failed.call.output)
            return usage[1] if usage and not any(usage[2] in w for w in failed.words) else ""
        case Fault.BLOCKED:  # the hook's reason
            reason = _BEFORE_A_REASON.sub("", diagnosis.line).partition(" — ")[0]
            if len(reason) > _LONGEST_REASON:
                reason = re.split(r"(?<=[.!]) (?=[A-Z])", reason)[0]
            return general.clipped(general.text(reason, root), _LONGEST_REASON)
    return ""
