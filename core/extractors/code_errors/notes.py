"""What one session shows: an error, the edits after it, and the same check then free of it."""

import re
from collections.abc import Iterator, Sequence

from ...domain.finding import Note
from ...domain.session import Action, Call, Outcome, Session
from ...text.shell import parse
from ..checkout import CheckoutPaths
from ..evidence import ACTIONS
from .diagnostics import Diagnostic, diagnostics

WINDOW = 40  # the calls after an error in which its cure is looked for
MOST_ERRORS = 8  # of one run; more is a refactoring under way
MOST_TERMS = 16
LONGEST_LINE = 120

_CHANGES = (Action.CREATE, Action.EDIT, Action.DELETE)
_COMMENT = re.compile(r"(?:^|\s)(?://|#) (?!noqa|type:|[\w-]+-(?:ignore|disable)).*")
_TERM = re.compile(r"[A-Za-z_]\w*(?:[.:-]\w+)+(?:,\w+)*|[A-Za-z_]\w{2,}|\b0o?[0-7]{3}\b")
_STRING = re.compile(r"""(["'`])[^"'`\n]* [^"'`\n]*\1""")


class CuredError(Note, frozen=True, kw_only=True):
    signature: str
    check: str
    quote: str
    file: str
    action: str
    added: tuple[str, ...] = ()  # the names that the edits brought in
    removed: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()  # the first lines that they wrote

    @property
    def is_lint(self) -> bool:
        return self.signature == self.check


def observe(session: Session, root: str) -> Iterator[CuredError]:
    checkout = CheckoutPaths(session, root)
    calls = session.calls
    last_change = max((i for i, call in enumerate(calls) if call.action in _CHANGES), default=0)
    seen: set[str] = set()
    for index, call in enumerate(calls[:last_change]):
        if not _may_have_failed(call):
            continue
        later = [one for one in calls[index + 1 : index + WINDOW] if one.thread == call.thread]
        if not any(one.action in _CHANGES for one in later):
            continue
        errors = {error.signature: error for error in diagnostics(call.output)}
        if not 0 < len(errors) <= MOST_ERRORS:
            continue
        for slot, error in enumerate(errors.values()):
            edits = [] if error.signature in seen else _curing_edits(call, error, later)
            if not edits or not (file := checkout.relative(edits[0].path, edits[0].cwd)):
                continue
            seen.add(error.signature)
            written, erased = _changed_lines(edits)
            yield CuredError(
                ref=call.ref,
                slot=slot,
                session=session.id,
                at=call.at,
                signature=error.signature,
                check=error.check,
                quote=error.message.replace(f"{root}/", ""),
                file=file,
                action=ACTIONS[edits[0].action],
                added=_terms_only_in(written, erased),
                removed=_terms_only_in(erased, written),
                lines=tuple(line[:LONGEST_LINE] for line in written[:3]),
            )


def _may_have_failed(call: Call) -> bool:
    hidden = call.outcome is Outcome.OK and "|" in call.command
    return call.outcome is Outcome.FAILED or hidden


def _curing_edits(failed: Call, error: Diagnostic, later: Sequence[Call]) -> list[Call]:
    """The last round of edits before the check ran without the error; else none."""
    edits: list[Call] = []
    for call in later:
        if _is_rerun(failed, call):
            if all(again.signature != error.signature for again in diagnostics(call.output)):
                # A build agent's retried task is itself the edit.
                return edits or ([call] if call.action in _CHANGES else [])
            edits = []
        elif call.action in _CHANGES and call.outcome is Outcome.OK:
            named = f"/{call.path}".endswith(f"/{error.file.lstrip('./')}")
            if named or not error.file:
                edits.append(call)
    return []


def _is_rerun(failed: Call, call: Call) -> bool:
    if call.tool != failed.tool or call.outcome not in (Outcome.OK, Outcome.FAILED):
        return False
    if not failed.command:
        return call.path == failed.path
    return not _checks(failed.command).isdisjoint(_checks(call.command))


def _checks(command: str) -> set[tuple[str, ...]]:
    return {
        segment.words[:3]
        for segment in parse(command)
        if segment.operator != "|" and segment.program not in ("cd", "echo")
    }


def _changed_lines(edits: Sequence[Call]) -> tuple[list[str], list[str]]:
    written: list[str] = []
    erased: list[str] = []
    for edit in edits:
        before, after = _lines(edit.before), _lines(edit.after)
        written += (line for line in after if line not in before)
        erased += (line for line in before if line not in after)
    return written, erased


def _lines(code: str) -> dict[str, None]:
    stripped = (_uncommented(line).strip() for line in code.splitlines())
    return dict.fromkeys(filter(None, stripped))


def _uncommented(line: str) -> str:
    return _COMMENT.sub("", line) if "// " in line or "# " in line else line


def _terms_only_in(lines: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    terms, known = (_TERM.findall(_STRING.sub("", "\n".join(side))) for side in (lines, others))
    skipped = set(known)
    return tuple(dict.fromkeys(term for term in terms if term not in skipped))[:MOST_TERMS]
