"""Write a sign as Markdown in one of the three layouts, and read it back."""

import re
from dataclasses import dataclass

import msgspec

from ..domain.sign import Layout, Sign
from .escaping import escape_line, escape_lines, unescape
from .outline import SIGN_MARK, Heading, Outline, outline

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
_FIELD = re.compile(r"\*\*(Problem|Solution|Origin)(?:\*\*:|:\*\*) ?(.*)")
_BULLET = re.compile(r" {0,3}[-*+](?: +|$)(.*)")
_BOUNDARY = re.compile(r"#{1,6} |<!--")
_LEARNING = re.compile(
    r"\*\*(?P<title>.*?)\*\*"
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
    if sign.layout == Layout.BULLET:
        return _hanging_indent("- ", escape_lines(sign.solution))
    if sign.layout == Layout.LEARNING:
        return _render_learning(sign)
    lines = [f"### {escape_line(sign.title)}".rstrip()]
    if sign.problem.strip():
        lines.append(_hanging_indent("**Problem**: ", escape_lines(sign.problem)))
    lines.append(_hanging_indent("**Solution**: ", escape_lines(sign.solution)))
    if origin := escape_line(sign.origin):
        lines.append(f"**Origin**: {origin}")
    return "\n".join(lines)


def marked_lines(sign: Sign) -> list[str]:
    """The lines that are written for a sign, starting with its mark."""
    lines = render(sign).split("\n")
    last_field = max(number for number, line in enumerate(lines) if not line.startswith(_INDENT))
    more = len(lines) - 1 - last_field
    ends_plainly = len(lines) == 1 or lines[-1].startswith("**Origin**")
    count = "" if ends_plainly else f" +{more}"
    return [f"<!-- sign:{sign.id}{count} -->", *lines]


def read_signs(text: str) -> list[Sign]:
    """Every sign in the file, in order. Signs that a person wrote have no id."""
    document = outline(text)
    marked = placed_signs(document)
    taken = {line for placed in marked for line in placed.lines}
    found = [(placed.lines.start, placed.sign) for placed in marked if placed.sign]
    found += [(line, sign) for line, sign in _handwritten_signs(document) if line not in taken]
    return [sign for _, sign in sorted(found, key=lambda pair: pair[0])]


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
    return " ".join(title.replace("’", "'").casefold().split())


def _hanging_indent(lead: str, lines: list[str]) -> str:
    """The lines after `lead`, with all but the first indented."""
    return (lead + f"\n{_INDENT}".join(lines)).rstrip()


def _render_learning(sign: Sign) -> str:
    when = [_without_characters("()", sign.date)] if sign.date else []
    if sign.iteration:
        when.append(f"(iter #{_without_characters('()', sign.iteration)})")
    stamp = f" ({' '.join(when)})" if when else ""
    lines = escape_lines(sign.solution)
    if tags := [clean for tag in sign.tags if (clean := _without_characters("[],", tag))]:
        lines[-1] += f" [{', '.join(tags)}]"
    elif _TAGS.search(lines[-1]):
        lines[-1] += " []"  # Otherwise the lesson's own `[…]` would be read back as tags.
    return _hanging_indent(f"- **{escape_line(sign.title)}**{stamp}: ", lines)


def _without_characters(characters: str, text: str) -> str:
    return escape_line(text.translate(dict.fromkeys(map(ord, characters), " ")))


def _read_marked(document: Outline, line: int, mark: re.Match[str]) -> PlacedSign:
    """Read the sign under a mark. Takes only lines that are surely its own, never a person's."""
    first = document.next_text(line + 1)
    opening = document.lines[first] if first < len(document.lines) else ""
    more = int(mark["more"] or 0)
    last_field = "Solution" if mark["more"] else "Origin"
    if _BULLET.match(opening):
        body = range(first, _after_continuation(document, first + 1, more))
        sign = _read_bullet(document, body, mark["id"])
    elif _TITLE.match(opening) and (stop := _after_fields(document, first + 1, last_field)):
        body = range(first, _after_continuation(document, stop, more))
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


def _after_continuation(document: Outline, stop: int, count: int) -> int:
    """The line after a field's indented continuation lines, of which there are at most `count`."""
    for line in document.lines[stop : stop + count]:
        if not line.startswith(_INDENT):
            break
        stop += 1
    return stop


def _read_section(document: Outline, lines: range, sign_id: str) -> Sign:
    title = document.lines[lines.start].strip().lstrip("#").strip()
    fields: dict[str, list[str]] = {"Problem": [], "Solution": [], "Origin": []}
    current = "Solution"
    for line in document.lines[lines.start + 1 : lines.stop]:
        # People often write the fields as a list.
        if field := _FIELD.match(line.removeprefix("- ")):
            current, line = field[1], field[2]
        fields[current].append(line)
    return Sign(
        id=sign_id,
        title=unescape(title),
        problem=_joined(fields["Problem"]),
        solution=_joined(fields["Solution"]),
        origin=_joined(fields["Origin"]),
    )


def _read_bullet(document: Outline, lines: range, sign_id: str) -> Sign:
    first, *continuation = document.lines[lines.start : lines.stop]
    text = _joined([_BULLET.sub(r"\1", first, count=1), *continuation])
    sign = Sign(id=sign_id, title="", problem="", solution=text, origin="", layout=Layout.BULLET)
    heading = document.above(lines.start)
    if (kind := _learning_kind(document, lines.start)) and (entry := _LEARNING.match(text)):
        return _as_learning(sign, kind, entry)
    if heading is None or is_signs_heading(heading):
        return sign
    return msgspec.structs.replace(sign, heading=f"{'#' * heading.level} {heading.title}")


def _as_learning(sign: Sign, kind: str, entry: re.Match[str]) -> Sign:
    tags = _TAGS.search(entry["lesson"])
    lesson = entry["lesson"][: tags.start()] if tags else entry["lesson"].removesuffix(" []")
    return msgspec.structs.replace(
        sign,
        layout=Layout.LEARNING,
        learning=kind,
        title=entry["title"],
        solution=unescape(lesson.strip()) if lesson.startswith("\\") else lesson.strip(),
        date=entry["date"] or "",
        iteration=entry["nested"] or entry["bare"] or "",
        tags=tuple(tag.strip() for tag in tags[1].split(",")) if tags else (),
    )


def _learning_kind(document: Outline, line: int) -> str:
    if not is_titled(document.above(line, level=2), LEARNINGS_TITLE):
        return ""
    heading = document.above(line)
    return next((kind for kind, title in SUBSECTIONS.items() if is_titled(heading, title)), "")


def _joined(lines: list[str]) -> str:
    words = (line.strip() for line in lines if not line.startswith("<!--"))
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
