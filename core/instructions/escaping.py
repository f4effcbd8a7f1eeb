"""Escape untrusted text, so that in an instruction file it cannot act as Markdown or an import."""

import re

from ..text.invisible import visible

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})[\w+ -]*$")
_INLINE = re.compile(
    r"(?P<escaped>\\.)"
    r"|(?P<code>(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`))"
    r"|(?P<active>`+|(?<![^\W_])@(?=\S))"
)
_ARGUMENT = re.compile(r"(?<=\s)@(?=\S)[\w./~@:+=-]*")
_LIST_MARKS = r"(?:(?:[-+*]|\d{1,9}[.)]) +)*"
_BLOCK_START = re.compile(rf"^({_LIST_MARKS})(?=[#><]|~~~|\[[^\]]*\]:)")
_HORIZONTAL_RULE = re.compile(r"[-=_*+|: ]+")


def escape_line(text: str) -> str:
    """`text` escaped and joined into one line, for use in the middle of a line."""
    return _escape_inline(" ".join(" ".join(_plain_lines(text)).split()))


def escape_lines(text: str) -> list[str]:
    """The lines of `text`, escaped so that none is blank or starts a block.

    Fenced code becomes inline code.
    """
    plain = _plain_lines(text)
    lines = []
    fenced = False
    for line in plain:
        if len(plain) > 1 and _FENCE.match(line):
            fenced = not fenced
        elif line.strip():
            lines.append(
                _escape_block_start(_escape_inline(_as_code(line) if fenced else line.strip()))
            )
    return lines or [""]


def unescape(line: str) -> str:
    """Undo the escaping. Quotes added around an `@argument` stay, since they change nothing."""
    line = re.sub(rf"^({_LIST_MARKS})\\(?=[-=_*+|:#><~\[])", r"\1", line)
    line = _INLINE.sub(lambda part: _unescaped(part[0]), line)
    return line.replace("<\\!--", "<!--")


def _unescaped(part: str) -> str:
    return part[1] if part in ("\\@", "\\`") else part


def _plain_lines(text: str) -> list[str]:
    valid = visible(_SURROGATES.sub("\ufffd", text))
    return [_CONTROLS.sub("", line).expandtabs(4).rstrip() for line in valid.splitlines()]


def _as_code(line: str) -> str:
    longest = max(map(len, re.findall("`+", line)), default=0)
    ticks = "`" * (longest + 1)
    return f"{ticks} {line} {ticks}" if longest else f"{ticks}{line}{ticks}"


def _escape_inline(line: str) -> str:
    return _INLINE.sub(_escape_match, line).replace("<!--", "<\\!--")


def _escape_match(part: re.Match[str]) -> str:
    if part["code"]:
        # Claude Code imports `@path` even from code in a list item. A backslash would change
        # the command; quotes do not.
        return _ARGUMENT.sub(_quoted, part[0])
    if part["active"]:
        # A stray backtick would pair with one in the next field, and turn its code into prose.
        return "".join("\\" + character for character in part[0])
    return part[0]


def _quoted(argument: re.Match[str]) -> str:
    within_single_quotes = argument.string.count("'", 0, argument.start()) % 2
    quote = "'" if within_single_quotes else '"'
    return quote + argument[0] + quote


def _escape_block_start(line: str) -> str:
    if _HORIZONTAL_RULE.fullmatch(line):
        return "\\" + line
    return _BLOCK_START.sub(r"\1\\", line)
