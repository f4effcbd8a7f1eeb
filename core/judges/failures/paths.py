"""A path that is missed again and again, and the one that the agents went on to open."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from posixpath import basename, dirname, join, splitext

from ...domain.session import Action
from ...extractors.calls.forms import skim
from ...text.command import VIEWERS
from ...text.screened import Screened
from .failure import Failure
from .rule import Case, Lesson, Match, Rule, sessions_of
from .wording import is_lasting, listed

_MISSING = Screened(
    r"(?i)(?:file|path|directory) (?:does not exist|not found)|no such file|it does not exist"
)
_PATH = re.compile(r"[\w.@][\w.@/()\[\]+-]*")
# It belongs to one machine, one run or one numbered task, or is not the project's own.
_PASSING = re.compile(
    r"[.-]local\b|(?:^|/)(?:\.env|\d\d|node_modules/|te?mp/|\.?venv/|\.git/)|\.(?:log|pid)$|\.\./"
    r"|worktrees?/"
)
_TEST = re.compile(r"(?i)test|spec")
# Every folder may have one, so finding one elsewhere shows nothing.
_STOCK_NAME = re.compile(r"(?i)_*(?:index|main|mod|init|readme|page|route|package|skill|types)_*\.")
_SIMILAR = 0.6  # of two names, as difflib measures it


def _missed(failure: Failure) -> str:
    call = failure.call
    if not _MISSING.search(failure.error):
        return ""
    if call.action in (Action.READ, Action.EDIT):
        path = call.text
    elif call.action is Action.SEARCH:
        path = found[1] if (found := re.search(r"\bpath=(\S+)", call.text)) else ""
    else:
        viewers = (c for c in failure.commands if c.program in VIEWERS and not c.folder)
        named = (w for c in viewers for w in c.words[1:] if _is_blamed(w, failure.error))
        path = next(named, "")
    path = path.removeprefix("./").rstrip("/")
    return path if _is_the_projects(path) else ""


def _is_blamed(path: str, error: str) -> bool:
    blame = rf"(?i)[ '‘]{re.escape(path)}['’]?(?::.*no such file| because)"
    return path in error and bool(re.search(blame, error))


def _is_the_projects(path: str) -> bool:
    return bool(_PATH.fullmatch(path)) and is_lasting(path) and not _PASSING.search(path)


def _opened(failure: Failure) -> Iterator[str]:
    for call in failure.call.later:
        if not call.failed:
            paths = (call.text,) if call.tool else () if call.folder else skim(call.text).files
            yield from filter(_is_the_projects, (path.removeprefix("./") for path in paths))


def _stem(path: str) -> str:
    return basename(path).lstrip(".").partition(".")[0].lower()


def _is_namesake(wrong: str, path: str) -> bool:
    """The same name in a folder nearby, or with another ending."""
    if dirname(wrong) == dirname(path):
        is_same_kind = bool(_TEST.search(basename(wrong))) == bool(_TEST.search(basename(path)))
        return _stem(wrong) == _stem(path) and is_same_kind
    fewer, more = sorted((set(dirname(each).split("/")) for each in (wrong, path)), key=len)
    is_near = fewer <= more or not _STOCK_NAME.match(basename(wrong))
    return basename(wrong) == basename(path) and is_near


def _is_neighbour(wrong: str, path: str) -> bool:
    is_same_kind = bool(_TEST.search(basename(wrong))) <= bool(_TEST.search(path))
    is_beside = dirname(wrong) == dirname(path) != ""
    return is_beside and is_same_kind and splitext(wrong)[1] == splitext(path)[1]


def _meant(wrong: str, failure: Failure) -> str:
    opened = [path for path in _opened(failure) if path != wrong]
    namesakes = [path for path in opened if _is_namesake(wrong, path)]
    return (namesakes or [path for path in opened if _is_neighbour(wrong, path)] or [""])[0]


def match_folder(failure: Failure) -> Match | None:
    if not (wrong := _missed(failure)):
        return None
    is_file = "." in basename(wrong)
    folder = dirname(wrong) if is_file else wrong
    right = _meant(wrong, failure) if is_file else ""
    moved_to = (dirname(right) or ".") if basename(right) == basename(wrong) else ""
    return (
        Match(failure, f"path:folder:{folder}", folder, moved_to, detail=wrong) if folder else None
    )


def word_folder(case: Case) -> Lesson | None:
    wrong, right = case.typical.wrong, case.typical.right
    names = case.fixed.commonest(lambda match: basename(match.detail))
    if len({match.detail for match in case.matches}) < 2 or not _by_main_agent(case):
        return None
    if _may_exist(case, lambda path: path.startswith(f"{wrong}/")):
        return None
    names = [name for name in names if not _is_gone(join(right, name).removeprefix("./"), case)]
    if not names:
        return None
    place = "at the repository root" if right == "." else f"in `{right}/`"
    if right == dirname(wrong):
        place = f"directly {place}"
    return Lesson(
        f"No {basename(wrong)}/ folder",
        f"Agents guess paths under `{wrong}/`, and the calls fail.",
        f"There is no `{wrong}/` folder; files such as {listed(names)} are {place}.",
        files="*" if right == "." else f"{right}/*",
    )


def match_file(failure: Failure) -> Match | None:
    wrong = _missed(failure)
    if "." not in basename(wrong):
        return None
    right = _meant(wrong, failure)
    return Match(failure, f"path:file:{right or wrong}", wrong, right, cause=wrong)


def word_file(case: Case) -> Lesson | None:
    right = case.typical.right
    guesses = {
        wrong: guess
        for guess in case.by(lambda match: match.wrong)
        if not _may_exist(guess, (wrong := guess.typical.wrong).__eq__)
        and (_is_namesake(wrong, right) or _is_neighbour(wrong, right))
    }
    case = Case([match for match in case.matches if match.wrong in guesses], case.history)
    if not right or not _by_main_agent(case) or _is_gone(right, case):
        return None
    wrong = next(iter(guesses))
    names = [_TEST.sub("", _stem(path)) for path in (wrong, right)]
    is_alike = SequenceMatcher(None, names[0], names[1]).ratio() >= _SIMILAR
    # A neighbour with another name may be just the next file that the task needed.
    is_agreed = case.sessions > 2 and case.fixed.sessions >= max(2, case.sessions / 2)
    if not (is_agreed or (is_alike and guesses[wrong].sessions > 1)):
        return None
    shown = [basename(guess) if dirname(guess) == dirname(right) else guess for guess in guesses][
        :2
    ]
    there = " in that folder" if "/" in right and "/" not in "".join(shown) else ""
    return Lesson(
        f"Where {basename(right)} is"
        if basename(wrong) == basename(right)
        else f"{basename(right)}, not {basename(wrong)}",
        f"Agents guess the path `{wrong}`, and the call fails.",
        f"Use `{right}`; there is no {listed(shown, 'or')}{there}.",
        # Another name, or scattered guesses, need a word on what the file is for: the editor's job.
        proven=_is_namesake(wrong, right) and 3 * guesses[wrong].sessions > 2 * case.sessions,
        matches=case.matches,
        files=right,
    )


def _by_main_agent(case: Case) -> bool:
    """Subagents that explore may never be shown the instructions."""
    return not all(match.failure.call.by_subagent for match in case.matches)


def _may_exist(case: Case, is_it: Callable[[str], bool]) -> bool:
    """A path that some session had is new or on another branch, unless it has long been gone."""
    seen = [success.at for success in case.history.worked.opening(is_it)]
    return bool(seen) and sessions_of(m for m in case.matches if m.failure.call.at > seen[-1]) < 3


def _is_gone(path: str, case: Case) -> bool:
    """Whether it was missed after it was last seen, or its folder's files have moved."""
    history, folder = case.history, dirname(path)
    seen = [success.at for success in history.worked.by_path.get(path, ())]
    last = max(seen, default=case.matches[0].failure.call.at)
    misses = (call for call in history.failures if call.at > last and path in call.text)
    if any(_missed(Failure(call)) == path for call in misses):
        return True
    last_opened = {other: found[-1].at for other, found in history.worked.by_path.items()}
    inside = [other for other in last_opened if other.rpartition("/")[0] == folder]
    if not folder or not inside:
        return False
    names = {name for name in map(basename, inside) if not _STOCK_NAME.match(name)}
    last_inside = max(last_opened[other] for other in inside)
    moved = {basename(other) for other, at in last_opened.items() if at > last_inside} & names
    return basename(path) in moved or 2 * len(moved) > len(names)


MISSING_FOLDER = Rule(match_folder, word_folder, min_sessions=3, category="path")
MISSING_FILE = Rule(match_file, word_file, category="path")
