"""One session's calls as episodes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...domain.episode import FailedCall, LaterCall, Success
from ...domain.session import Action, Call, Outcome, Session
from ...text.paths import portable
from ...text.redact import redact
from ..checkout import CheckoutPaths
from ..commands.usage import forms_of, skim
from .errors import LONGEST_ERROR, error_of

LONGEST_COMMAND, LONGEST_LATER, LONGEST_SAID = 600, 400, 200  # characters
HORIZON = 20  # calls after a failure in which its fix is looked for
NEXT_CALLS, LIKE_CALLS = 3, 3  # how many of those are kept: the very next, and the same program's
_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)
_WORKTREE = re.compile(r".*worktrees?/[^/]+")


def observe(session: Session, root: str) -> Iterator[FailedCall | Success]:
    threads: dict[str, list[Call]] = defaultdict(list)
    for call in session.calls:
        if call.outcome is not Outcome.UNKNOWN:
            threads[call.thread].append(call)
    gatherer = _Gatherer(session, root)
    for calls in threads.values():
        yield from gatherer.episodes(calls)


class _Gatherer:
    def __init__(self, session: Session, root: str) -> None:
        self._session, self._root = session, root
        self._paths = CheckoutPaths(session, root)
        self._worked: set[str] = set()
        self._errors: dict[str, str | None] = {}

    def episodes(self, calls: Sequence[Call]) -> Iterator[FailedCall | Success]:
        """Of one thread: the main agent, or a subagent."""
        self._errors = {call.ref: error_of(call) for call in calls}
        for index, call in enumerate(calls):
            if (error := self._errors[call.ref]) is not None:
                yield self._failure(call, error, calls[index + 1 : index + 1 + HORIZON])
            elif call.outcome is Outcome.OK and (success := self._success(call)):
                yield success

    def _failure(self, call: Call, error: str, after: Sequence[Call]) -> FailedCall:
        return FailedCall(
            ref=call.ref,
            session=self._session.id,
            at=call.at,
            tool="" if call.action is Action.SHELL else call.tool,
            action=call.action,
            text=self._shown(call, _text_of(call), LONGEST_COMMAND),
            folder=self._paths.relative(call.cwd, call.cwd),
            error=self._shown(call, error, LONGEST_ERROR),
            outcome=call.outcome,
            unsandboxed=call.unsandboxed,
            by_subagent=bool(call.thread),
            said=self._shown(call, next((c.said for c in after[:2] if c.said), ""), LONGEST_SAID),
            later=tuple(self._later(call, after)),
        )

    def _later(self, failed: Call, after: Sequence[Call]) -> Iterator[LaterCall]:
        programs = _programs(failed)
        edits = near = alike = 0
        for call in after:
            if call.action in _EDITS and failed.action not in _EDITS:
                edits += call.outcome is Outcome.OK
                continue
            if failed.action is Action.SHELL and call.action is not Action.SHELL:
                continue
            if near < NEXT_CALLS and (edits == 0 or near == 0):
                near += 1
            elif alike < LIKE_CALLS and not programs.isdisjoint(_programs(call)):
                alike += 1
            else:
                continue
            error = self._errors[call.ref]
            yield LaterCall(
                tool="" if call.action is Action.SHELL else call.tool,
                text=self._shown(call, _text_of(call), LONGEST_LATER),
                folder=self._paths.relative(call.cwd, call.cwd),
                failed=error is not None or call.outcome is not Outcome.OK,
                error=self._shown(call, error or "", LONGEST_SAID),
                unsandboxed=call.unsandboxed,
                edits=edits,
            )
            if error is None and call.outcome is Outcome.OK and alike:
                return

    def _success(self, call: Call) -> Success | None:
        forms = forms_of(call, self._top(call)) if call.action is Action.SHELL else ()
        path = self._paths.relative(call.path, call.cwd) if call.action is not Action.SEARCH else ""
        new_forms = tuple(form for form in dict.fromkeys(forms) if form not in self._worked)
        new_paths = (path,) if path and path not in self._worked else ()
        if not (new_forms or new_paths):
            return None
        self._worked.update(new_forms, new_paths)
        return Success(
            ref=call.ref, session=self._session.id, at=call.at, forms=new_forms, paths=new_paths
        )

    def _shown(self, call: Call, text: str, longest: int) -> str:
        # Redacted before it is cut, so that the cut cannot hide a secret's shape.
        return portable(redact(text[: 4 * longest]), self._top(call))[:longest] if text else ""

    def _top(self, call: Call) -> str:
        """The top of the worktree that a call ran in."""
        cwd, start = call.cwd, self._session.cwd
        if "worktree" not in cwd or "worktree" in self._root:
            return self._root
        # A worktree's name may hold slashes, so only the session knows where it ends.
        if "worktree" in start and cwd.startswith(start):
            return start
        return found[0] if (found := _WORKTREE.match(cwd)) else self._root


def _text_of(call: Call) -> str:
    if call.command or not call.arguments:
        return call.command or call.path
    short = {name: value for name, value in call.arguments.items() if len(str(value)) <= 120}
    return " ".join(f"{name}={value}" for name, value in short.items())


def _programs(call: Call) -> set[str]:
    if call.action is not Action.SHELL:
        return {call.tool}
    return {form.partition(" ")[0] for form in skim(call.command).forms}
