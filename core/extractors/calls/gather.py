"""One session's calls as episodes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...domain.episode import FailedCall, LaterCall, Success
from ...domain.session import Action, Call, Outcome, Reply, Session
from ...text.command import RUNS, VIEWERS, is_flag
from ...text.paths import portable
from ...text.redact import redact
from ...text.screened import Screened
from ...text.shell import resolve
from ..checkout import CheckoutPaths
from .errors import LONGEST_ERROR, error_of
from .forms import TABBED_EDIT, forms_of, skim

LONGEST_COMMAND, LONGEST_LATER, LONGEST_SAID = 600, 400, 200  # characters
HORIZON = 20  # calls after a failure in which its fix is looked for
NEXT_CALLS, LIKE_CALLS = 3, 4  # how many of those are kept: the very next, and those like it
WRONG_TABS = "The text to replace was not found: it was given with the wrong number of tabs."
_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)
_WORKTREE = re.compile(r".*worktrees?/[^/]+")
_MISSING = Screened(r"(?i)no such file|does not exist|(?:file|path) not found")
_HEREDOC = re.compile(r"""(<<-? ?['"]?(\w+)['"]?[^\n]*\n)(.*?)(\n\s*\2\b|\Z)""", re.DOTALL)
_QUOTED = re.compile(r"""(")((?:[^"\\]|\\.)*)"|(')([^']*)'|\\.""", re.DOTALL)
_BACKTICKS = re.compile(r"\\?`[^`\n]{1,60}`")
_LONGEST_TEXT = 80  # characters of a message or a script, in a command that is too long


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
            error = self._errors[call.ref]
            if error is None and call.outcome is Outcome.OK:
                if success := self._success(call):
                    yield success
                continue
            after = calls[index + 1 : index + 1 + HORIZON]
            if error is not None:
                yield self._failure(call, error, after)
            elif _had_wrong_tabs(call, after):
                yield self._failure(call, WRONG_TABS, ())

    def _failure(self, call: Call, error: str, after: Sequence[Call]) -> FailedCall:
        reply = call.reply or Reply()
        sharing = max(reply.calls, 1)
        return FailedCall(
            ref=call.ref,
            session=self._session.id,
            at=call.at,
            tool="" if call.action is Action.SHELL else call.tool,
            action=call.action,
            text=self._text(call, LONGEST_COMMAND),
            folder=self._paths.relative(call.cwd, call.cwd),
            error=self._shown(call, error, LONGEST_ERROR),
            outcome=call.outcome,
            unsandboxed=call.unsandboxed,
            by_subagent=bool(call.thread),
            said=self._shown(call, next((c.said for c in after[:2] if c.said), ""), LONGEST_SAID),
            later=tuple(self._later(call, error, after)),
            seconds=call.seconds,
            input_tokens=max(reply.input_tokens, 0) // sharing,
            output_tokens=max(reply.output_tokens, 0) // sharing,
        )

    def _later(self, failed: Call, failure: str, after: Sequence[Call]) -> Iterator[LaterCall]:
        names, heads = _names(failed), _heads(failed)
        runs = failed.action is Action.SHELL
        seeks_a_file = _MISSING.search(failure) and (not runs or skim(failed.command).only_looks)
        edits = near = alike = 0
        for call in after:
            if call.action in _EDITS and failed.action not in _EDITS:
                edits += call.outcome is Outcome.OK
                continue
            if seeks_a_file:
                is_near, is_alike = True, bool(self._files(call))
            elif runs and call.action is not Action.SHELL:
                continue
            else:
                is_near = not (runs and near and skim(call.command).only_looks)
                is_alike = not names.isdisjoint(_names(call))
            if is_near and near < NEXT_CALLS and (edits == 0 or near == 0):
                near += 1
            elif is_alike and alike < LIKE_CALLS:
                alike += 1
            else:
                continue
            error = self._errors[call.ref]
            yield LaterCall(
                tool="" if call.action is Action.SHELL else call.tool,
                text=self._text(call, LONGEST_LATER),
                folder=self._paths.relative(call.cwd, call.cwd),
                failed=error is not None or call.outcome is not Outcome.OK,
                error=self._shown(call, error or "", LONGEST_SAID),
                unsandboxed=call.unsandboxed,
                edits=edits,
            )
            worked = error is None and call.outcome is Outcome.OK
            if worked and alike and not seeks_a_file and heads <= _heads(call):
                return

    def _success(self, call: Call) -> Success | None:
        if call.action in (Action.SHELL, Action.OTHER):
            forms = forms_of(call, self._top(call))
        else:
            forms = (TABBED_EDIT,) if "\n\t" in call.before else ()
        new_forms = tuple(form for form in dict.fromkeys(forms) if form not in self._worked)
        new_paths = tuple(path for path in self._files(call) if path not in self._worked)
        if not (new_forms or new_paths):
            return None
        self._worked.update(new_forms, new_paths)
        return Success(
            ref=call.ref, session=self._session.id, at=call.at, forms=new_forms, paths=new_paths
        )

    def _files(self, call: Call) -> list[str]:
        """The project's files that a call opens."""
        if call.action is not Action.SHELL:
            given, folder = [] if call.action is Action.SEARCH else [call.path], call.cwd
        elif "||" in call.command or "2>/dev/null" in call.command:
            return []  # it was ready for a file not to be there
        else:
            skimmed = skim(call.command)
            given = list(skimmed.files)
            folder = resolve(skimmed.entered, call.cwd) if skimmed.entered else call.cwd
        return [path for name in given if (path := self._paths.relative(name, folder))]

    def _text(self, call: Call, longest: int) -> str:
        if call.command:
            return _shortened(self._shown(call, call.command, 4 * longest), longest)
        if call.arguments:
            short = ((name, v) for name, v in call.arguments.items() if len(str(v)) <= 120)
            return self._shown(call, " ".join(f"{name}={v}" for name, v in short), longest)
        return self._shown(call, self._paths.relative(call.path, call.cwd) or call.path, longest)

    def _shown(self, call: Call, text: str, longest: int) -> str:
        # Redacted before it is cut, so that the cut cannot hide a secret's shape.
        return portable(redact(text[: longest + 1000]), self._top(call))[:longest] if text else ""

    def _top(self, call: Call) -> str:
        """The top of the worktree that a call ran in."""
        cwd, start = call.cwd, self._session.cwd
        if "worktree" not in cwd or "worktree" in self._root:
            return self._root
        # A worktree's name may hold slashes, so only the session knows where it ends.
        if "worktree" in start and cwd.startswith(start):
            return start
        return found[0] if (found := _WORKTREE.match(cwd)) else self._root


def _shortened(command: str, longest: int) -> str:
    """Its messages and scripts are cut first, so that the commands after them are kept."""
    if len(command) > longest:
        command = _HEREDOC.sub(lambda found: found[1] + _start_of(found[3]) + found[4], command)
    if len(command) > longest:
        command = _QUOTED.sub(_shortened_text, command)
    return command[:longest]


def _shortened_text(quoted: re.Match[str]) -> str:
    quote, text = quoted[1] or quoted[3], quoted[2] or quoted[4]
    return f"{quote}{_start_of(text)}{quote}" if text and "<<" not in text else quoted[0]


def _start_of(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    # Backticks are kept whole, since the shell may have run what they hold.
    backticks = _BACKTICKS.search(text)
    start = text[:_LONGEST_TEXT].partition("`")[0].partition("$(")[0].rstrip("\\")
    return f"{start}…{backticks[0]}…" if backticks else f"{start}…"


def _heads(call: Call) -> set[str]:
    if call.action is not Action.SHELL:
        return {call.tool}
    return {form.partition(" -")[0] for form in skim(call.command).forms}


def _names(call: Call) -> set[str]:
    """Its programs and subcommands, of which a retry shares one even under another launcher."""
    heads = _heads(call)
    work = {head for head in heads if head not in VIEWERS} or heads
    words = {word.rpartition("/")[2].rstrip("0123456789.") for h in work for word in h.split()}
    return {word for word in words if word not in RUNS and not is_flag(word)}


def _had_wrong_tabs(failed: Call, after: Sequence[Call]) -> bool:
    """Whether the next edit of the file matched the same lines with other tabs before them."""
    if failed.action is not Action.EDIT or failed.outcome is not Outcome.FAILED:
        return False
    edits = (call for call in after if call.action is Action.EDIT and call.outcome is Outcome.OK)
    retry = next((edit for edit in edits if edit.path == failed.path), None)
    if retry is None:
        return False
    tried, matched = _indents(failed.before), _indents(retry.before)
    return any(
        tried[text].isdisjoint(matched[text]) and "\t" in "".join(matched[text])
        for text in tried.keys() & matched.keys()
    )


def _indents(code: str) -> dict[str, set[str]]:
    indents: dict[str, set[str]] = defaultdict(set)
    for line in code.splitlines():
        if any(map(str.isalpha, line)):  # a lone bracket stands at every depth
            text = line.lstrip()
            indents[text].add(line.removesuffix(text))
    return indents
