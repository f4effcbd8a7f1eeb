"""Write a sign as Markdown in one of the three layouts, and read it back."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import msgspec

from ..domain.sign import Layout, Sign
from ..text.invisible import visible
from .escaping import escape_line, escape_lines, unescape
from .outline import SIGN_MARK, Heading, Outline, outline
from .style import Style, with_lint_exception, without_lint_exception

SIGNS_TITLE = "Signs (Accumulated Learnings)"
LEARNINGS_TITLE = "Improvement Loop Learnings"
SUBSECTIONS = {
    "success": "What Works",
    "failure": "What Doesn't Work",
    "insight": "Current Capability Gaps",
}

_INDENT = "  "
_SIGNS_TITLE = re.compile(r"\W*signs\b(?! (of|that)\b)", re.IGNORECASE)
_TITLE = re.compile(r"#{3,6}(?: +|$)(.*)")
_FIELD = re.compile(r"(?:\*\*|__)(Problem|Solution|Origin)(?:\*\*:|__:|:\*\*) ?(.*)")
_BULLET = re.compile(r" {0,3}[-*+](?: +|$)(.*)")
_BOUNDARY = re.compile(r"#{1,6} |<!--")
_LEARNING = re.compile(
    r"(?P<bold>\*\*|__)(?P<title>.*?)(?<!\\)(?P=bold)"
    r"(?: \((?P<date>[^()]*?) ?(?:\(iter #(?P<nested>[^()]*)\)|iter #(?P<bare>[^()]*))?\))?"
    r":(?: |$)(?P<lesson>.*)",
    re.DOTALL,
)
_TAGS = re.compile(r"(?:^| )\[([^\[\]\n]+)\]$")


@dataclass(frozen=True)
class PlacedSign:
    """A sign's mark in a file. `sign` is None if a person deleted the text below the mark."""

    id: str
    lines: range
    sign: Sign | None


def render(sign: Sign) -> str:
    """The text that is written for a sign, without its mark."""
    return "\n".join(_lines(sign, Style()))


def marked_lines(sign: Sign, style: Style, *, taken: Collection[str] = ()) -> list[str]:
    """The lines that are written for a sign, starting with its mark.

    `taken` are the titles of the file's headings. Linters refuse a second one with the same words.
    """
    lines = _lines(sign, style, suffix=f" ({sign.id})" if title_of(sign) in taken else "")
    is_one_line = sign.layout != Layout.SECTION and len(lines) == 1
    ends_plainly = is_one_line or (sign.layout == Layout.SECTION and escape_line(sign.origin))
    count = "" if ends_plainly else f" +{len(escape_lines(sign.solution)) - 1}"
    return [f"<!-- sign:{sign.id}{count} -->", "", *map(with_lint_exception, lines)]


def title_of(sign: Sign) -> str:
    """The words of its heading, if it has one."""
    return heading_text(sign.title) or "Sign" if sign.layout == Layout.SECTION else ""


def heading_text(title: str) -> str:
    """Escaped, and without the closing punctuation that linters refuse."""
    text = escape_line(re.sub(r"[\s.,;:!。，；：！]+$", "", visible(title)))
    return re.sub(r"(?<!\\)#$", r"\\#", text)


def read_signs(text: str) -> list[Sign]:
    """Every sign in the file, in order. Signs that a person wrote have no id."""
    document = outline(text)
    marked = placed_signs(document)
    taken = {line for placed in marked for line in placed.lines}
    found = [(placed.lines.start, placed.sign) for placed in marked if placed.sign]
    found += [(line, sign) for line, sign in _handwritten_signs(document) if line not in taken]
    return [sign for _, sign in sorted(found, key=lambda pair: pair[0])]


@lru_cache(maxsize=4)  # A file is asked about each of its signs in turn.
def marked_signs(text: str) -> dict[str, Sign]:
    """The signs that carry our mark, by id."""
    if "<!-- sign:" not in text:
        return {}
    return {placed.id: placed.sign for placed in placed_signs(outline(text)) if placed.sign}


def placed_signs(document: Outline) -> list[PlacedSign]:
    """Every sign mark outside code fences, with the lines that belong to it."""
    marks = ((line, SIGN_MARK.match(text)) for line, text in enumerate(document.lines))
    return [
        _read_marked(document, line, mark)
        for line, mark in marks
        if mark and line not in document.fenced
    ]


def is_signs_heading(heading: Heading | None) -> bool:
    return heading is not None and heading.level == 2 and bool(_SIGNS_TITLE.match(heading.title))


def is_titled(heading: Heading | None, title: str) -> bool:
    return heading is not None and _normalised_title(heading.title) == _normalised_title(title)


def _normalised_title(title: str) -> str:
    return " ".join(unicodedata.normalize("NFC", title).replace("’", "'").casefold().split())


def _lines(sign: Sign, style: Style, suffix: str = "") -> list[str]:
    if sign.layout == Layout.BULLET:
        return _bullet(style, "", escape_lines(sign.solution))
    if sign.layout == Layout.LEARNING:
        return _learning(sign, style)
    lines = [*style.heading(3, title_of(sign) + suffix), ""]
    fields = {
        "Problem": escape_lines(sign.problem),
        "Solution": escape_lines(sign.solution),
        "Origin": [escape_line(sign.origin)],
    }
    for name, (first, *others) in fields.items():
        if first or name == "Solution":
            lines += [f"{style.bold(name)}: {first}".rstrip(), *others]
    return lines


def _bullet(style: Style, lead: str, lines: list[str]) -> list[str]:
    first, *others = lines
    return [f"{style.bullet} {lead}{first}".rstrip(), *(_INDENT + line for line in others)]


def _learning(sign: Sign, style: Style) -> list[str]:
    when = [_without_characters("()", sign.date)] if sign.date else []
    if sign.iteration:
        when.append(f"(iter #{_without_characters('()', sign.iteration)})")
    stamp = f" ({' '.join(when)})" if when else ""
    lines = escape_lines(sign.solution)
    if tags := [clean for tag in sign.tags if (clean := _without_characters("[],", tag))]:
        lines[-1] += f" [{', '.join(tags)}]"
    elif _TAGS.search(lines[-1]):
        lines[-1] += " []"  # Otherwise the lesson's own `[…]` would be read back as tags.
    return _bullet(style, f"{style.bold(escape_line(sign.title))}{stamp}: ", lines)


def _without_characters(characters: str, text: str) -> str:
    return escape_line(text.translate(dict.fromkeys(map(ord, characters), " ")))


def _read_marked(document: Outline, line: int, mark: re.Match[str]) -> PlacedSign:
    """Read the sign under a mark. Takes only lines that are surely its own, never a person's."""
    first = document.next_text(line + 1)
    opening = document.lines[first] if first < len(document.lines) else ""
    more = int(mark["more"] or 0)
    last_field = "Solution" if mark["more"] else "Origin"
    if _BULLET.match(opening):
        body = range(first, _after_continuation(document, first + 1, more, _INDENT))
        sign = _read_bullet(document, body, mark["id"])
    elif _TITLE.match(opening) and (stop := _after_fields(document, first + 1, last_field)):
        body = range(first, _after_continuation(document, stop, more, ""))
        sign = _read_section(document, body, mark["id"])
    else:
        return PlacedSign(mark["id"], range(line, line + 1), None)
    return PlacedSign(mark["id"], range(line, body.stop), sign)


def _after_fields(document: Outline, start: int, last: str) -> int:
    """The line after the last of a sign's fields, or 0 if it has none."""
    stop = 0
    seen = set()
    for line in range(start, len(document.lines)):
        field = _FIELD.match(document.lines[line])
        if _BOUNDARY.match(document.lines[line]) and line not in document.fenced:
            break
        if not field or line in document.fenced:
            continue
        if field[1] in seen:
            break
        seen.add(field[1])
        stop = line + 1
        if field[1] == last:
            break
    return stop


def _after_continuation(document: Outline, stop: int, count: int, indent: str) -> int:
    """The line after a field's continuation lines, of which there are at most `count`."""
    for line in document.lines[stop : stop + count]:
        if not (line.strip() and line.startswith(indent)) or _BOUNDARY.match(line):
            break
        stop += 1
    return stop


def _read_section(document: Outline, lines: range, sign_id: str) -> Sign:
    heading = without_lint_exception(document.lines[lines.start])
    title = re.sub(r"^#+ *| +#+$", "", heading.strip()).removesuffix(f" ({sign_id})")
    fields: dict[str, list[str]] = {"Problem": [], "Solution": [], "Origin": []}
    current = "Solution"
    for line in document.lines[lines.start + 1 : lines.stop]:
        # People often write the fields as a list.
        if field := _FIELD.match(line.removeprefix("- ")):
            current, line = field[1], field[2]
        fields[current].append(line)
    return Sign(
        id=sign_id,
        title=unescape(re.sub(r"\\#$", "#", title)),
        problem=_joined(fields["Problem"]),
        solution=_joined(fields["Solution"]),
        origin=_joined(fields["Origin"]),
    )


def _read_bullet(document: Outline, lines: range, sign_id: str) -> Sign:
    first, *continuation = document.lines[lines.start : lines.stop]
    written = [_BULLET.sub(r"\1", first, count=1), *continuation]
    text = _joined(written)
    sign = Sign(id=sign_id, title="", problem="", solution=text, origin="", layout=Layout.BULLET)
    heading = document.above(lines.start)
    kind = _learning_kind(document, lines.start)
    if kind and (entry := _LEARNING.match("\n".join(map(without_lint_exception, written)))):
        return _as_learning(sign, kind, entry)
    if heading is None or is_signs_heading(heading):
        return sign
    return msgspec.structs.replace(sign, heading=f"{'#' * heading.level} {heading.title}")


def _as_learning(sign: Sign, kind: str, entry: re.Match[str]) -> Sign:
    text = entry["lesson"].strip()
    tags = _TAGS.search(text)
    lesson = text[: tags.start()] if tags else text.removesuffix(" []")
    return msgspec.structs.replace(
        sign,
        layout=Layout.LEARNING,
        learning=kind,
        title=unescape(entry["title"]),
        solution=_joined(lesson.split("\n")),
        date=unescape(entry["date"] or ""),
        iteration=unescape(entry["nested"] or entry["bare"] or ""),
        tags=tuple(unescape(tag.strip()) for tag in tags[1].split(",")) if tags else (),
    )


def _learning_kind(document: Outline, line: int) -> str:
    if not is_titled(document.above(line, level=2), LEARNINGS_TITLE):
        return ""
    heading = document.above(line)
    return next((kind for kind, title in SUBSECTIONS.items() if is_titled(heading, title)), "")


def _joined(lines: list[str]) -> str:
    words = (without_lint_exception(line).strip() for line in lines if not line.startswith("<!--"))
    return "\n".join(unescape(line) for line in words if line)


def _handwritten_signs(document: Outline) -> list[tuple[int, Sign]]:
    """Whatever looks like a sign under the Signs or Learnings heading, with its first line."""
    found = []
    for heading in document.headings:
        within_signs = is_signs_heading(document.above(heading.top, level=2))
        if heading.level == 3 and within_signs and not heading.ours:
            lines = range(heading.body - 1, document.section(heading).stop)
            found.append((lines.start, _read_section(document, lines, "")))
    for item in document.items:
        if is_signs_heading(document.above(item.start)) or _learning_kind(document, item.start):
            found.append((item.start, _read_bullet(document, item, "")))
    return [(line, sign) for line, sign in found if sign.solution or sign.problem]
