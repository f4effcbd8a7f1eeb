"""Escape untrusted text, so that in an instruction file it cannot act as Markdown or an import.

What comes out is also in the form that Prettier would give it, and passes markdownlint.
"""

import re
from itertools import count

from ..text.invisible import visible

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})[\w+ -]*$")
_ADDRESS = (
    r"https?://[^\s<>`\\]*[^\s<>`\\.,;:!?'\")\]*_~]"
    r"|(?<![\w.+\\-])[A-Za-z\d][\w.+-]{0,63}@[A-Za-z\d]+(?:[.-][A-Za-z\d]+)*\.[A-Za-z]+(?![\w-])"
)
_WORDS = r"[^\W_]+(?:,?[ '-][^\W_]+){0,20}"
_INLINE = re.compile(
    r"(?P<escaped>\\[!-/:-@\[-`{-~])"
    r"|(?P<code>(?P<ticks>`+)(?!`)(?P<content>.*?)(?<!`)(?P=ticks)(?!`))"
    # Markdown that people type on purpose, and that can do no harm.
    rf"|(?P<kept>(?<!\S)\*\*(?!Problem|Solution|Origin){_WORDS}\*\*(?![^\s.,:;])"
    rf"|(?<!\S)\[{_WORDS}\]\((?:https?://)?[\w./-][\w./#?=%-]*\)|<(?:{_ADDRESS})>)"
    rf"|(?P<address>{_ADDRESS})"
    r"|(?P<active>`+|\*+|__+|(?<![^\W_])_|_(?![^\W_])|(?<![^\W_])@(?=\S)|<(?=[A-Za-z/?]|!(?!--))"
    r"|(?<=\])[\[(]|(?<=\))\[|(?<=(?i:www))\.|@(?=[\w-]+\.[\w-])|(?<=(?i:http)):|(?<=(?i:https)):)"
    r"|(?P<spaces>  +)"
)
_ARGUMENT = re.compile(r"(?<=\s)@(?=\S)[\w./~@:+=-]*")
_BLOCK_START = re.compile(
    r"^(?=#|>|<!--|~~~|\$\$|\[[^\]]*\]:|\[[ xX]\]|[-+](?: |$)|[-=+|: ]+$)"
    r"|^\d{1,9}(?=[.)](?: |$))"
)
# The first release left list markers as they were, and escaped what followed them.
_ESCAPED_START = re.compile(r"(?:(?:[-+*]|\d{1,9}[.)]) +)*\\")
_ESCAPED_NUMBER = re.compile(r"^(\d{1,9})\\(?=[.)](?: |$))")


def escape_line(text: str) -> str:
    """`text` escaped and joined into one line, for use in the middle of a line."""
    return _escape_inline(" ".join(" ".join(_plain_lines(text)).split()))


def escape_lines(text: str) -> list[str]:
    """The lines of `text`, escaped so that together they are one paragraph.

    Fenced code becomes inline code.
    """
    plain = _plain_lines(text)
    lines = []
    fenced = False
    for line in plain:
        if len(plain) > 1 and _FENCE.match(line):
            fenced = not fenced
        elif line.strip():
            escaped = _escape_inline(_as_code(line) if fenced else line.strip())
            lines.append(_BLOCK_START.sub(r"\g<0>\\", escaped, count=1))
    return lines or [""]


def unescape(line: str) -> str:
    """Undo the escaping. Quotes added around an `@argument` stay, since they change nothing."""
    if (start := _ESCAPED_START.match(line)) and _BLOCK_START.match(line[start.end() :]):
        line = line.replace("\\", "", 1)
    line = _ESCAPED_NUMBER.sub(r"\1", line)
    plain = _INLINE.sub(_unescaped, line).replace("<\\!--", "<!--")
    # A backslash that we would not put back is the author's own.
    return plain if plain == line or _escape_inline(plain) == _escape_inline(line) else line


def has_spaced_code(line: str) -> bool:
    """Whether some inline code starts or ends with a space that is part of it."""
    spans = (_content(part) for part in _INLINE.finditer(line) if part["code"])
    return any(content != content.strip() for content in spans)


def _unescaped(part: re.Match[str]) -> str:
    if part["escaped"] and part[0][1] in "@`*_<[(.:":
        return part[0][1]
    return part[0][1:-1] if part["kept"] and part[0][0] == "<" else part[0]


def _plain_lines(text: str) -> list[str]:
    valid = visible(_SURROGATES.sub("\ufffd", text))
    return [_CONTROLS.sub("", line).expandtabs(4).rstrip() for line in valid.splitlines()]


def _as_code(content: str) -> str:
    runs = set(map(len, re.findall("`+", content)))
    ticks = "`" * next(length for length in count(1) if length not in runs)
    padding = " " * ("`" in (content[0], content[-1]) or _is_padded(content))
    return f"{ticks}{padding}{content}{padding}{ticks}"


def _content(code: re.Match[str]) -> str:
    return code["content"][1:-1] if _is_padded(code["content"]) else code["content"]


def _is_padded(content: str) -> bool:
    """Markdown drops one space from each end of inline code, if both ends have one."""
    return content[0] == content[-1] == " " and bool(content.strip(" "))


def _escape_inline(line: str) -> str:
    return _INLINE.sub(_escape_match, line).replace("<!--", "<\\!--")


def _escape_match(part: re.Match[str]) -> str:
    if part["code"]:
        # Claude Code imports `@path` even from code in a list item. A backslash would change
        # the command; quotes do not.
        return _as_code(_ARGUMENT.sub(_quoted, _content(part)))
    if part["active"]:
        return "".join("\\" + character for character in part[0])
    if part["address"]:
        return f"<{part[0]}>"
    return " " if part["spaces"] else part[0]


def _quoted(argument: re.Match[str]) -> str:
    within_single_quotes = argument.string.count("'", 0, argument.start()) % 2
    quote = "'" if within_single_quotes else '"'
    return quote + argument[0] + quote
