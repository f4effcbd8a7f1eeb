"""Whether two commands have one goal, and the small change that lies between them."""

import posixpath
import re
from collections import Counter

from ..shell import Segment
from . import general
from .anatomy import (
    PLACING,
    VIEWERS,
    Words,
    arguments_of,
    head_of,
    is_flag,
    is_work,
    name_of,
    only_looks,
    operands_of,
)
from .failures import Attempt, Diagnosis, is_route
from .notes import UNEXPLAINED, Fault, Fix, Remedy

_MOST_CHANGES = 4
_LONGEST_LAUNCHER = 6
# They change what is shown, never whether it works.
_COSMETIC = re.compile(
    r"-v+|-q|-s|--verbose|--quiet|--silent|--tb|--(no-)?colou?r|--reporter|--no-?capture|-count"
    r"|--no-pager|--no-header|--stacktrace|--info|--debug|--|--jq|--oneline"
)
# They make a run pass by running less of it.
_NARROWING = frozenset(
    {"-k", "-t", "-m", "-run", "-g", "--grep", "--filter", "--tests", "--lib", "--lf", "-short"}
    | {"--testNamePattern", "--test", "--dry-run", "--collect-only", "--list", "--no-run"}
)
_DIAGNOSTIC_VARIABLE = re.compile(r"DEBUG|VERBOSE|TRACE|COLOR|_LOG|LOG_")
_FILLERS = frozenset({"run", "exec", "x", "-m", "--"})
_GOES_TO = frozenset({"-C", "--prefix", "--cwd", "--dir", "--directory"})


def compare(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    """The change, if `retry` is another go at `failed`. `Remedy.STEP` means that none was seen."""
    if failed.words[0] != retry.words[0] or _is_wrapped(failed.words, retry.words):
        return _launcher(diagnosis, failed.words, retry.words, root)
    if head_of(failed.words) != head_of(retry.words):
        return _launcher(diagnosis, failed.words, retry.words, root) or _subcommand(
            diagnosis, failed.words, retry.words, root
        )
    head = general.form(retry.words, root)
    if retry.call.unsandboxed and not failed.call.unsandboxed:
        return Fix(Remedy.SANDBOX, form=head)
    removed, added = _difference(failed.words, retry.words)
    if diagnosis.fault in (Fault.OPTION, Fault.ARITY, Fault.NAME, Fault.IGNORED):
        return _corrected(diagnosis, failed.words, retry.words, root)
    if (folder := _moved(failed, retry, root)) and _same_but_for_folder(removed, added):
        return Fix(Remedy.FOLDER, new=folder, form=head)
    if _is_another_goal(removed, added, diagnosis.fault):
        return _reworded(diagnosis, removed, added, head)
    if variables := _new_variables(failed, retry, root):
        return Fix(Remedy.VARIABLE, new=variables, form=head)
    if removed or added:
        return Fix(
            Remedy.ARGUMENTS,
            old=general.phrase(removed, root),
            new=general.phrase(added, root),
            form=general.form(retry.words, root, added),
        )
    if failed.words == retry.words and failed.segment.raw != retry.segment.raw:
        quoted = next(raw for raw in (*retry.segment.raw, "") if raw not in failed.segment.raw)
        return Fix(Remedy.QUOTING, new=general.text(quoted, root)[:80], form=head)
    return Fix(Remedy.STEP, form=head)


def replacement(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    """Another command altogether, if it is aimed at the same thing and does as much."""
    if only_looks(retry.words) and not only_looks(failed.words):
        return None
    if diagnosis.fault is Fault.ROUTE:
        return _rerouted(diagnosis.culprit, failed.words, retry.words, root)
    if head_of(failed.words) == head_of(retry.words):
        return None
    if not (is_work(retry.segment) or failed.segment.program in VIEWERS):
        return None
    if diagnosis.fault in UNEXPLAINED and failed.segment.program != retry.segment.program:
        return None
    aims = [word for word in operands_of(failed.words) if re.search(r"\w[./]\w|\d\d", word)]
    aimed = [word for word in retry.words if any(_holds(word, aim) for aim in aims)]
    if not aimed:
        return None
    return Fix(Remedy.REPLACEMENT, form=_outline(retry.words, root))


def _holds(word: str, aim: str) -> bool:
    return word == aim or (aim.isdigit() and aim in word.split("/"))


def _outline(words: Words, root: str) -> str:
    """The whole command, up to where it only shapes its output."""
    cut = next((i for i, word in enumerate(words) if word in ("--jq", "-q", "--template")), None)
    return general.phrase(words[:cut][:9], root)


def _rerouted(route: str, failed: Words, retry: Words, root: str) -> Fix | None:
    other = next((word for word in retry[1:] if is_route(word)), "")
    if head_of(failed) != head_of(retry) or writes_data(failed) != writes_data(retry):
        return None
    before, after = general.word(route, root), general.word(other, root)
    ids = re.findall(r"/(\d+)", route)
    same_thing = ids[-1] in " ".join(retry) if ids else name_of(route) == name_of(other)
    if not other or before == after or not same_thing:
        return None
    shown = _outline(retry, root)
    return Fix(
        Remedy.REPLACEMENT,
        new=after,
        form=shown.replace(after, f"'{after}'") if "?" in after else shown,
    )


def writes_data(words: Words) -> bool:
    return not {"-f", "-F", "-d", "--data", "--input", "POST", "PUT", "PATCH"}.isdisjoint(words)


def _is_wrapped(one: Words, other: Words) -> bool:
    return len(one) != len(other) and (one[0] in other[1:4]) != (other[0] in one[1:4])


def _launcher(diagnosis: Diagnosis, failed: Words, retry: Words, root: str) -> Fix | None:
    """The same command, started in another way: `uv run pytest` for `pytest`."""
    if only_looks(retry) and not only_looks(failed) and diagnosis.fault is not Fault.PROGRAM:
        return None
    if found := _anchor(failed, retry):
        i, j = found
        if failed[0] == retry[0] and not (_FILLERS & {*failed[:i], *retry[:j]}):
            return None
        removed, added = _difference(failed[i:], retry[j:])
        if (
            head_of(failed[i:])[1:] != head_of(retry[j:])[1:]
            and diagnosis.fault is not Fault.PROGRAM
        ):
            return None
        if diagnosis.fault in UNEXPLAINED and _is_another_goal(removed, added, diagnosis.fault):
            return None
        if failed[i] != retry[j]:  # the same file, by another path
            return _launched(failed[: i + 1], retry[: j + 1], retry[j + 1 :], root)
        return _launched(failed[:i], retry[:j], retry[j:], root)
    if _are_akin(name_of(failed[0]), name_of(retry[0])) or (
        diagnosis.fault is Fault.PROGRAM and len(failed) > 1 and failed[1:] == retry[1:]
    ):
        return _launched(failed[:1], retry[:1], retry[1:], root)
    return None


def _launched(old: Words, new: Words, rest: Words, root: str) -> Fix | None:
    before, after = general.phrase(old, root), general.phrase(new, root)
    task = [] if not rest else head_of(rest) if re.fullmatch(r"[a-z:][\w:-]*", rest[0]) else []
    if rest and rest[0] == "-m":
        task = list(rest[:2])
    if before == after:
        return None
    return Fix(Remedy.LAUNCHER, old=before, new=after, form=" ".join([after, *task]).strip())


def _anchor(failed: Words, retry: Words) -> tuple[int, int] | None:
    """Where the two commands become the same one."""
    names = [name_of(word) for word in retry[: _LONGEST_LAUNCHER + 1]]
    start = 1 if failed[0] == retry[0] else 0
    for i in range(start, min(len(failed), _LONGEST_LAUNCHER)):
        word, name = failed[i], name_of(failed[i])
        if word in _FILLERS or is_flag(word) or name not in names[start:]:
            continue
        j = names.index(name, start)
        is_task = re.fullmatch(r"[a-z][\w:-]*", word) is not None
        if i == 0 or j == 0 or (is_task and word in head_of(failed) and word in head_of(retry)):
            return (i, j) if (failed[: i + 1] != retry[: j + 1]) else None
    return None


def _are_akin(one: str, other: str) -> bool:
    """`python` and `python3`, `sed` and `gsed`, `mvn` and `mvnw`."""
    short, long = sorted((one, other), key=len)
    extra = long.replace(short, "", 1)
    return short != long and re.fullmatch(r"[\d.]+|g|w|\.(exe|cmd|bat)|thon3?", extra) is not None


def _subcommand(diagnosis: Diagnosis, failed: Words, retry: Words, root: str) -> Fix | None:
    """A subcommand or script that does not exist, and the one that was meant."""
    culprit = diagnosis.culprit
    if diagnosis.fault is Fault.OPTION and culprit not in map(name_of, retry):
        # The option stood before the subcommand, and hid it.
        if set(head_of(failed)) < set(head_of(retry)) <= set(failed):
            return _corrected(diagnosis, failed, retry, root)
        return None
    before, after = head_of(failed), head_of(retry)
    if diagnosis.fault is Fault.SUBCOMMAND and culprit not in after:
        stem = re.split(r"[:_-]", culprit)[0][:4]
        same_operands = operands_of(failed) and operands_of(failed) == operands_of(retry)
        if same_operands or any(stem in word for word in after[1:] if word not in before):
            return Fix(Remedy.REPLACEMENT, form=general.form(retry, root))
    elif (
        after[:-1] == before and after[-1] in ("run",) and operands_of(failed) == operands_of(retry)
    ):
        return Fix(Remedy.ARGUMENTS, new=after[-1], form=general.form(retry, root))
    return None


def _corrected(diagnosis: Diagnosis, failed: Words, retry: Words, root: str) -> Fix | None:
    """The same command without the word that was refused, and whatever took its place."""
    removed, added = _difference(failed, retry, cosmetic=True)
    culprit = diagnosis.culprit
    if diagnosis.fault is Fault.OPTION:
        if culprit in arguments_of(retry):
            # It is valid in another place, such as after `--`.
            moved = "--" in added
            return (
                Fix(Remedy.ARGUMENTS, new="--", form=general.form(retry, root, ["--", culprit]))
                if moved
                else None
            )
        flags = [word for word in added if is_flag(word)][:3]
        shown = general.form(retry, root, flags)
        return Fix(Remedy.ARGUMENTS, old=culprit, new=" ".join(flags), form=shown)
    if diagnosis.fault is Fault.NAME:
        was = {part for word in removed for part in re.split(r"[,=]|\.\.\.?", word)}
        now = [part for word in added for part in re.split(r"[,=]|\.\.\.?", word)]
        if culprit not in was or culprit in now:
            return None
        others = [part for part in now if part not in was and not is_flag(part)]
        new = general.word(others[0], root) if len(others) == 1 else ""
        return Fix(Remedy.ARGUMENTS, old=culprit, new=new, form=general.form(retry, root))
    if diagnosis.fault is Fault.ARITY and "--" in added:
        return Fix(Remedy.ARGUMENTS, new="--", form=general.form(retry, root, ["--"]))
    if not removed or (diagnosis.fault is Fault.IGNORED and any(map(is_flag, added))):
        return None
    return Fix(Remedy.ARGUMENTS, form=general.form(retry, root))


def _difference(
    failed: Words, retry: Words, *, cosmetic: bool = False
) -> tuple[list[str], list[str]]:
    before, after = (Counter(_telling(words, cosmetic=cosmetic)) for words in (failed, retry))
    return list(before - after), list(after - before)


def _telling(words: Words, *, cosmetic: bool) -> list[str]:
    if not cosmetic:
        words = [words[0], *(w for w in words[1:] if not _COSMETIC.fullmatch(w.partition("=")[0]))]
    return [word.removeprefix("./").rstrip("/") or word for word in arguments_of(words)]


def _is_another_goal(removed: list[str], added: list[str], fault: Fault) -> bool:
    if len(removed) + len(added) > _MOST_CHANGES or not _NARROWING.isdisjoint(added):
        return True
    if added and not is_flag(added[0]) and added != [""]:
        return True  # another file, or only some of the tests
    if removed and not is_flag(removed[0]):
        return True
    return fault is Fault.CODE and bool(removed)


def _reworded(diagnosis: Diagnosis, removed: list[str], added: list[str], head: str) -> Fix | None:
    """A message that a hook or a server checks."""
    is_rule = re.search(r"\b(must|may not|should|does not (match|follow))\b", diagnosis.line, re.I)
    prose = removed and added and all(" " in word for word in (*removed, *added))
    if not (is_rule and prose and "commit" in head):
        return None
    prefix = re.match(r"(?:\$\(cat <<\S+\s+)?(\w+(\([\w-]+\))?: )", added[0])
    return Fix(
        Remedy.MESSAGE, new=prefix[1] if prefix and prefix[1] not in removed[0] else "", form=head
    )


def _folder(attempt: Attempt) -> str:
    words = attempt.words
    if len(words) > 2 and words[1] in _GOES_TO:
        return posixpath.normpath(posixpath.join(attempt.folder, words[2]))
    return attempt.folder


def _moved(failed: Attempt, retry: Attempt, root: str) -> str:
    """The folder that the retry went to, relative to the root."""
    folder = _folder(retry)
    # The recorded folder can lag behind the shell's, so a `cd` that was added counts by itself.
    went = any(s.program == "cd" for s in retry.before) > any(
        s.program == "cd" for s in failed.before
    )
    if folder == _folder(failed) and not went:
        return ""
    if folder == root:
        return "."
    return folder.removeprefix(f"{root}/") if folder.startswith(f"{root}/") else ""


def _same_but_for_folder(removed: list[str], added: list[str]) -> bool:
    if added and added[0] in PLACING:
        added = added[2:]
    return sorted(map(name_of, removed)) == sorted(map(name_of, added))


def _variables(attempt: Attempt) -> list[str]:
    exported = [word for s in attempt.before if s.program == "export" for word in s.words[1:]]
    return [*exported, *attempt.segment.env]


def _new_variables(failed: Attempt, retry: Attempt, root: str) -> str:
    had = _variables(failed)
    added = [
        general.word(variable, root)
        for variable in _variables(retry)
        if variable not in had and not _DIAGNOSTIC_VARIABLE.search(variable.partition("=")[0])
    ]
    return " ".join(added[:3])


def filters_of(after: tuple[Segment, ...]) -> list[str]:
    """The programs that a command's output is piped through."""
    programs = []
    for segment in after:
        if segment.joint != "|":
            break
        programs.append(segment.program)
    return programs
