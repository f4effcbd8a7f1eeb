"""Words of a command or an error, less what belongs to one task or one machine."""

import re
from collections.abc import Collection, Iterable

from ...text.command import Words, head_of, is_flag, is_text

_LONGEST_WORD = 70
_LONGEST_ERROR = 160
_LONGEST_QUOTE = 120
_SHELL = re.compile(r"^(?:\S*sh|\(eval\)):(?:\w+:)?(?:\d+:| line \d+:)? ")
_NOISE = re.compile(r"\s*(?:[\[(]|\bin )[\d.]+ ?m?s\b[\])]?|\d{4}-\d\d-\d\dT\S+\s*|,? see:?…$")
_HOME = re.compile(
    r"(?:[A-Za-z]:|/[a-z](?=/Users))?[/\\](?:Users|home)[/\\][^/\\\s'\"]+|(?<![\w.])/root(?=/)"
)
_TEMPORARY = re.compile(r"(?<![\w.~}>])(?:/private)?(?:/tmp|/var/folders/[^/\s]+/[^/\s]+/T)(?=/)")
_OWN_FOLDERS = re.compile(r"~/(?!\.)(?:[^/\s'\"]+/)*")  # `~/.ssh` is anyone's; `~/work` is not
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}(?:-[0-9a-f]{4,})*\b|\b\d{7,}\b")
_ROUTE_ID = re.compile(r"(?<=/)(([a-z]+?)s?)/(?:\d+|\$\{?\w+\}?)(?=[/?]|$)")
_SECRET_NAME = re.compile(r"key|token|secret|passw|credential|auth", re.IGNORECASE)
_CODE = re.compile(r"[\w$]\(|;")
_PATH = re.compile(r"[\w@.~$-]*(?:/[\w@.<>\[\]-]+)+")
_QUOTED_NAME = re.compile(r"(?<!\w)(['\"`])[^'\"`/]*\1")
_COINED = re.compile(r"(?<= )[a-z\d]+(?:-[a-z\d]+)+\b")  # a branch, a container
_PREAMBLE = re.compile(
    r"^.*(?:error|fatal|\bline \d+|sh(?::\d+)?|\(eval\):\d+|:\d+:in \S+): ", re.IGNORECASE
)


def text(words: str, root: str) -> str:
    if root and root in words:
        words = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", words.replace(f"{root}/", ""))
    return _HASH.sub("<id>", _TEMPORARY.sub("$TMPDIR", _HOME.sub("~", words)))


def error(line: str, root: str) -> str:
    return clipped(" ".join(text(line, root).split()), _LONGEST_ERROR)


def clipped(line: str, most: int) -> str:
    if len(line) <= most:
        return line
    whole_words = line[: most - 1].rsplit(" ", 1)[0]
    return (whole_words if 2 * len(whole_words) > most else line[: most - 1]) + "…"


def gist(line: str) -> str:
    """An error without the names of whoever passed it on."""
    return _PREAMBLE.sub("", line) or line


def unsigned(line: str) -> str:
    """An error without the shell's name and line number."""
    return _SHELL.sub("", line) or line


def quotable(line: str) -> str:
    """An error's telling part, fit to stand between backticks."""
    line = _OWN_FOLDERS.sub("…/", line)
    line = (
        _NOISE.sub("", unsigned(gist(line))).replace("`", "'").lstrip("> │✖×").rstrip(" :.")
        or "an error"
    )
    return clipped(re.sub(r"\$TMPDIR/\S*/", "$TMPDIR/…/", line), _LONGEST_QUOTE)


def signature(line: str, *, places: bool) -> str:
    """What two sightings of one error have in common, with or without the paths in it."""
    line = gist(line)
    if not places:
        line = _COINED.sub("_", _PATH.sub("_", _QUOTED_NAME.sub("_", line)))
    elif "/" in line:
        # The place identifies the error; the name that was missing from it varies.
        line = _PATH.sub(
            lambda path: "/".join(path[0].split("/")[-2:]), _QUOTED_NAME.sub("_", line)
        )
    return re.sub(r"\d+", "0", line).lower()[:80]


def word(value: str, root: str, *, after: str = "") -> str:
    """One argument, fit for a rule. `after` is the word before it."""
    name, equals, assigned = value.partition("=")
    if equals and re.fullmatch(r"[\w.-]+", name):
        return f"{name}={word(assigned, root, after=name) if assigned or is_flag(name) else ''}"
    if not value:
        return "''"
    if value.startswith("$(") and (after.isupper() or ")/" in value) and len(value) < 50:
        return text(value, root)
    if is_text(value) or _CODE.search(value):
        return '"..."'
    is_setting = after.startswith("-") or after.isupper() or after == "use"
    if is_setting and _SECRET_NAME.search(after) and not is_flag(value) and value[0] != "$":
        return "..."
    if value.isdigit() and len(value) < 7:
        return value if is_setting else "<n>"
    value = text(_ROUTE_ID.sub(r"\1/<\2>", re.sub(r"://[^/]*@", "://...@", value)), root)
    return value if len(value) <= _LONGEST_WORD else "..."


def phrase(words: Iterable[str], root: str) -> str:
    shown: list[str] = []
    for value in words:
        shown.append(word(value, root, after=shown[-1] if shown else ""))
    return " ".join(shown)


def form(words: Words, root: str, keep: Collection[str] = ()) -> str:
    """The head of a command, and those of its other words that matter to a lesson."""
    head = head_of(words)
    kept: list[str] = []
    passed_on = False
    for value in words:
        if head and value == head[0]:
            kept.append(head.pop(0))
        elif is_flag(value) and kept[-1:] == [value]:
            continue
        elif value in keep or (is_flag(value) and any(p in keep for p in value.split("=", 1))):
            kept += ["--", value] if passed_on and "--" not in (*kept, value) else [value]
        passed_on = passed_on or value == "--"
    return phrase(kept, root)
