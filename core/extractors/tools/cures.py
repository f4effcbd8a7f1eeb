"""What an agent changed, after a tool failed, to get the same thing done."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from ...domain.session import Call, Outcome
from ...text.shell import parse

MOST_CHANGES = 3  # a retry that changes more arguments is another request
TELLING_LENGTH = 8  # a value this long, seen again in a command, is no coincidence

_UNKNOWN = re.compile(r"(?i)\bunknown\b|not found|no such|not available|does not exist")
_HEADING = re.compile(r"(?i)#.*|\W*(?:error\W*)?")
_NAME = re.compile(r"[^\W\d][\w:./-]{0,79}(?: \w+){0,2}")
_ONE_OFF = re.compile(r"\d{3}|[a-f]\d+[a-f]+\d|-\d+$|^\w\d+$|:/")
_URL = re.compile(r"https?://(?:[^/@]*@)?([\w.-]+)(?::\d+)?/?((?:[\w.-]+/[\w.-]+)?)")
_FORMS = {
    "a UUID": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "a full URL": r"https?://\S+",
    "an absolute path": r"(?:[A-Z]:)?[/\\]\S.*",
    "an ISO date": r"\d{4}-\d\d-\d\d.*",
}
_TYPES = {bool: "a boolean", int: "a number", float: "a number", list: "a list", dict: "an object"}


class How(StrEnum):
    """Most telling first: where one retry made several changes, the first is believed."""

    QUALIFY = "qualify"  # the name `old` needed its prefix, as in `new`
    VALUE = "value"  # `argument` became `new`
    RENAME = "rename"  # the argument `old` is called `new`
    FORM = "form"  # `argument` takes another form of value, which `new` describes
    ADD = "add"
    DROP = "drop"
    FIRST = "first"  # the tool `new` had to be called before
    SHELL = "shell"  # the command `new` did the job; `old` is the name or site that failed
    ABSENT = "absent"  # there is nothing called `old`, and nothing was seen to replace it
    INDENT = "indent"  # the same edit worked with other indentation


class Cure(Struct, frozen=True, omit_defaults=True, gc=False):
    how: How
    argument: str = ""
    old: str = ""
    new: str = ""


def lasting_name(value: object) -> str:
    """The value if a rule could name it, or a URL's host; empty for ids, numbers and prose."""
    if not isinstance(value, str):
        return json.dumps(value) if isinstance(value, bool) else ""
    if url := _URL.match(value):
        return url[1]
    return value if _NAME.fullmatch(value) and not _ONE_OFF.search(value) else ""


def stated_error(call: Call) -> str:
    """The first line that says more than "Error", without any list of alternatives."""
    lines = (line.strip() for line in call.output.splitlines()[:5])
    line = next((line for line in lines if not _HEADING.fullmatch(line)), "")
    return line.partition(". Available")[0]


def cures(failed: Call, later: Sequence[Call]) -> tuple[Cure, ...]:
    worked = [call for call in later if call.outcome is Outcome.OK]
    retries = [call for call in worked if call.tool == failed.tool]
    retry = min(retries, key=lambda call: len(_changed(failed, call)), default=None)
    if argument := _unknown_argument(failed):
        return (_for_unknown_name(failed, argument, retry, worked),)
    if retry is None:
        return tuple(_by_other_means(failed, worked))[:1]
    changed = _changed(failed, retry)
    prepared = tuple(_prepared_by(failed, worked[: worked.index(retry)]))[-1:]
    # A tool that the error names outright explains the retry, whatever else changed.
    if not changed or any(cure.new.rpartition("__")[2] in failed.output for cure in prepared):
        return prepared
    blamed = [name for name in changed if re.search(rf"(?i)\b{re.escape(name)}\b", failed.output)]
    if not blamed and (len(changed) > MOST_CHANGES or _is_another_request(failed, changed)):
        return ()
    return tuple(cure for name in blamed or changed for cure in _change(name, failed, retry))


def _changed(failed: Call, retry: Call) -> list[str]:
    names = {**failed.arguments, **retry.arguments}
    return [name for name in names if failed.arguments.get(name) != retry.arguments.get(name)]


def _is_another_request(failed: Call, changed: list[str]) -> bool:
    return len(failed.arguments) > 1 and failed.arguments.keys() <= set(changed)


def _unknown_argument(failed: Call) -> str:
    stated = stated_error(failed).partition(". ")[0]
    if not _UNKNOWN.search(stated):
        return ""
    named = {word.rstrip(".:") for word in re.findall(r"[\w:./-]+", stated)} - {""}
    values = failed.arguments.items()
    return next((name for name, value in values if value == lasting_name(value) in named), "")


def _for_unknown_name(failed: Call, argument: str, retry: Call | None, worked: list[Call]) -> Cure:
    old = failed.arguments[argument]
    new = lasting_name(retry.arguments.get(argument)) if retry else ""
    if new != old and re.search(rf"[:/.]{re.escape(old)}$", new):
        return Cure(How.QUALIFY, argument, old, new)
    same_request = retry and len(failed.arguments) > 1 and _changed(failed, retry) == [argument]
    if new and new != old and (same_request or _share_a_word(old, new)):
        return Cure(How.VALUE, argument, old, new)
    for call in worked:
        for words in _commands(call):
            if old in words[1:3] and (before := words[words.index(old, 1) - 1]).isalpha():
                return Cure(How.SHELL, argument, old, f"{before} {old}")
            if old in words[1:]:
                return Cure(How.SHELL, argument, old, f"{words[0]} {old}")
    return Cure(How.ABSENT, argument, old)


def _share_a_word(first: str, second: str) -> bool:
    one, other = (set(re.findall(r"\w{3,}", n.rpartition(":")[2].lower())) for n in (first, second))
    return not one.isdisjoint(other)


def _commands(call: Call) -> list[tuple[str, ...]]:
    return [segment.words for segment in parse(call.command)] if call.command else []


def _by_other_means(failed: Call, worked: Sequence[Call]) -> Iterator[Cure]:
    """Shell commands that were given the same address or text as the tool."""
    for value in failed.arguments.values():
        if not isinstance(value, str):
            continue
        url = _URL.match(value)
        telling = (url[2] or url[1]) if url else value
        if len(value) < TELLING_LENGTH:
            continue
        # A site's own client needs no more of the address than the number of the page.
        numbers = re.findall(r"/(\d{2,})\b", value) if url else []
        for words in (words for call in worked for words in _commands(call)):
            is_told = len(telling) >= TELLING_LENGTH and any(telling in word for word in words[1:])
            is_numbered = not set(numbers).isdisjoint(words[2:]) and words[1].isalpha()
            if (is_told or is_numbered) and lasting_name(words[0]):
                yield Cure(How.SHELL, old=url[1] if url else "", new=words[0])


def _prepared_by(failed: Call, between: Sequence[Call]) -> Iterator[Cure]:
    """Tools of the same server that the error asks for, as "no active X" asks for `activate`."""
    server, _, own_name = failed.tool.rpartition("__")
    error = stated_error(failed).lower()
    for call in between:
        other_server, _, name = call.tool.rpartition("__")
        roots = [word[:5] for word in re.findall("[a-z]{4,}", name.lower()) if word not in own_name]
        if server and other_server == server and any(root in error for root in roots):
            yield Cure(How.FIRST, new=call.tool)


def _change(name: str, failed: Call, retry: Call) -> Iterator[Cure]:
    before, after = failed.arguments, retry.arguments
    dropped = [other for other in before if other not in after]
    added = [other for other in after if other not in before]
    renames = [(old, new) for old in dropped for new in added if before[old] == after[new]]
    if rename := next((pair for pair in renames if name in pair), None):
        yield Cure(How.RENAME, "", *rename)
    elif name in dropped:
        yield Cure(How.DROP, name)
    else:
        old, new = lasting_name(before.get(name)), lasting_name(after[name])
        if new and new != old and not _URL.match(str(after[name])):
            yield Cure(How.VALUE, name, old, new)
        if name in added:
            yield Cure(How.ADD, name)
        elif (form := _form(after[name], retry.cwd)) and form != _form(before[name], failed.cwd):
            yield Cure(How.FORM, name, new=form)


def _form(value: object, cwd: str) -> str:
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, str) and cwd and first.startswith(f"{cwd}/"):
        return "an absolute path inside the project"
    if not isinstance(value, str):
        return _TYPES.get(type(value), "")
    return next((form for form, shape in _FORMS.items() if re.fullmatch(shape, value)), "")
