"""Ways in which a shell reads a line otherwise than it was meant. Each is one lesson."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..shell import Segment


class Quirk(NamedTuple):
    error: str  # a pattern for the shell's complaint
    # Whether a word, as typed, is what that complaint is about.
    trips: Callable[[str, str], bool]
    title: str
    rule: str  # may name `{head}`, `{culprit}` and `{example}`
    done_right: str  # a pattern for a command that does the same thing safely
    personal: bool = False


def _bare(raw: str) -> str:
    return re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", "", raw)


def _has_live_backtick(raw: str, _line: str) -> bool:
    return (
        '"' in raw[:20]
        and "<<" not in raw
        and re.search(r'^[^\']*?".*?(?<!\\)`', raw, re.S) is not None
    )


def _is_unquoted_glob(raw: str, line: str) -> bool:
    ending = re.split(r"[/})]", line)[-1].rpartition(" ")[2]
    return re.search(r"[*?\[(]", _bare(raw)) is not None and ending in raw


_SHELL = r"^\S*(?:sh|\(eval\)):"
QUIRKS = {
    "backticks": Quirk(
        rf"{_SHELL}.*(not found|no such file|unmatched|parse error|syntax error|unexpected eof"
        r"|permission denied|is a directory)",
        _has_live_backtick,
        "Backticks inside double quotes",
        "Put text that holds backticks in single quotes or a file when passing it to {head}:"
        " inside double quotes the shell runs it as a command.",
        r"'[^'\"\n]*`|<<-? ?'",
    ),
    "glob": Quirk(
        rf"{_SHELL}.*(no matches found|bad pattern|unknown file attribute)",
        _is_unquoted_glob,
        "Unquoted patterns in zsh",
        "Quote arguments that hold `*`, `?` or `[`{example}: zsh aborts the command when a glob"
        " matches nothing.",
        r"""[ =]['"][^'"\s]*[*?\[][^'"\s]*['"]""",
        personal=True,
    ),
    "bang": Quirk(
        r"\\!",
        lambda raw, _line: "!" in raw and "\\!" not in raw,
        "`!` in inline code",
        "Avoid `!` and `!=` in inline {head} code, since the shell tool turns them into `\\!`:"
        " negate in another way, or put the code in a file.",
        r"\| ?not\b",
    ),
    "reserved": Quirk(
        rf"{_SHELL}.*read-only variable: (\w+)",
        lambda _raw, _line: True,
        "A variable that zsh reserves",
        "Do not name a shell variable {culprit}: it is read-only in zsh. Use another name, such as"
        " `rc`.",
        r"\b\w+=\$\?",
        personal=True,
    ),
    "equals": Quirk(
        rf"{_SHELL}\d+: =+\S* not found",
        lambda raw, _line: raw.startswith("=="),
        "Unquoted `==` in zsh",
        "Quote words that start with `=`, as in `echo '==='`: zsh looks them up as commands.",
        r"""echo ['"]==""",
        personal=True,
    ),
    "backslashes": Quirk(
        r"(?i:\b[a-z]:\w+.*no such file or directory|cannot access '[a-z]:\w)",
        lambda raw, _line: re.match(r"[A-Za-z]:\\", raw) is not None,
        "Windows paths in bash",
        "Write Windows paths with forward slashes, or in quotes: the shell is bash, which drops"
        " bare backslashes.",
        r""" ["']?[A-Za-z]:/| /[a-z]/|["'][A-Za-z]:\\""",
        personal=True,
    ),
    "chain": Quirk(
        r"not a valid statement separator",
        lambda _raw, _line: True,
        "`&&` in Windows PowerShell",
        "Separate commands with `;`, not `&&`: the shell is Windows PowerShell 5.",
        r"; ",
        personal=True,
    ),
}
_ANY = ("sh:", "(eval):", "\\!", "statement separator", "such file")


class Tripped(NamedTuple):
    name: str
    segment: Segment
    culprit: str
    line: str


def find_quirk(segments: Sequence[Segment], output: str) -> Tripped | None:
    if not any(hint in output for hint in _ANY):
        return None
    lines = [line.strip()[:400] for line in output.splitlines() if any(h in line for h in _ANY)]
    for name, quirk in QUIRKS.items():
        for line in lines[:10]:
            if not (said := re.search(quirk.error, line, re.IGNORECASE)):
                continue
            for segment in segments:
                for raw in segment.raw:
                    if quirk.trips(raw, line):
                        return Tripped(name, segment, said[1] if name == "reserved" else raw, line)
    return None
