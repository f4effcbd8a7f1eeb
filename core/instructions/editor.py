"""Add and remove signs by splicing lines, so that no other byte of the file changes.

Removing a sign restores the file exactly, with no record kept elsewhere. For that, the blank line
above each of our marks is added and removed with it. The first release put none around a bullet's
mark, so a bullet that directly follows its mark has no such line.
"""

import re
from collections.abc import Callable

from ..domain.sign import Layout, Sign
from .outline import END_MARK, END_MARKS, HEADING_MARK, SIGN_MARK, Heading, Outline, outline
from .signs import (
    LEARNINGS_TITLE,
    SIGNS_TITLE,
    SUBSECTIONS,
    PlacedSign,
    heading_text,
    is_signs_heading,
    is_titled,
    marked_lines,
    marked_signs,
    placed_signs,
    title_of,
)
from .style import Style, lacks_a_title, style_of, without_lint_exception

FILE_TITLE = "Agent instructions"  # Linters want a file to start with a top-level heading.
# The line to insert at, and the level and title of each heading that must be created first.
_Place = tuple[int, list[tuple[int, str]]]

# Lines that are apart from a sign even directly under it.
_STARTS_BLOCK = re.compile(r"#{1,6} |<!--")


def has_sign(text: str, sign_id: str) -> bool:
    """Whether the sign is there. A mark whose text a person has deleted does not count."""
    return sign_id in marked_signs(text)


def add(text: str, *signs: Sign) -> str:
    """The text with these signs added. A sign that is already there is left as it is."""
    by_place: dict[tuple[Layout, str, str], list[Sign]] = {}
    present = set(marked_signs(text))
    for sign in signs:
        if not SIGN_MARK.match(marked_lines(sign, Style())[0]):
            raise ValueError(f"A sign's id must be letters and digits, not {sign.id!r}.")
        if sign.id not in present:
            present.add(sign.id)
            by_place.setdefault((sign.layout, sign.heading, sign.learning), []).append(sign)
    for together in by_place.values():
        text = _add_together(text, together)
    return text


def remove(text: str, *sign_ids: str) -> str:
    """The text without these signs, and without any heading of ours that they leave empty."""
    if not any(f"<!-- sign:{sign_id} " in text for sign_id in sign_ids):
        return text
    document = outline(text)
    to_remove = [placed for placed in placed_signs(document) if placed.id in sign_ids]
    if not to_remove:
        return text
    text = _without(
        document, {line for placed in to_remove for line in _owned_lines(document, placed)}
    )
    freed = {title_of(placed.sign) for placed in to_remove if placed.sign} - {""}
    return _without_unused_end_marks(_without_empty_headings(_with_plain_titles(text, freed)))


def _add_together(text: str, signs: list[Sign]) -> str:
    """Add signs that go to the same place. A single edit saves parsing the file again."""
    layout = signs[0].layout
    # A mark whose text a person has deleted may still be there.
    document = outline(remove(text, *(sign.id for sign in signs)))
    place = {
        Layout.SECTION: _place_section,
        Layout.BULLET: _place_bullet,
        Layout.LEARNING: _place_learning,
    }[layout]
    line, headings = place(document, signs[0])
    if lacks_a_title(document):
        headings.insert(0, (1, FILE_TITLE))
    style = style_of(document)
    new = []
    for level, title in headings:
        new += ["", HEADING_MARK, "", *style.heading(level, title)]
    taken = _titles(document) | {title for _, title in headings}
    for sign in reversed(signs) if layout == Layout.LEARNING else signs:  # Newest first.
        new += ["", *marked_lines(sign, style, taken=taken)]
        taken.add(title_of(sign))
    return _insert(document, line, new)


def _place_section(document: Outline, _sign: Sign) -> _Place:
    if heading := _find_heading(document, is_signs_heading):
        return _after_text(document, document.section(heading).stop), []
    return _new_section_line(document), [(2, SIGNS_TITLE)]


def _place_bullet(document: Outline, sign: Sign) -> _Place:
    wanted = sign.heading.strip()
    if title := heading_text(wanted.strip("# ")):
        level = len(wanted) - len(wanted.lstrip("#"))
        titles = (title, wanted.strip("# "))
        heading = _find_heading(
            document,
            lambda heading: (
                any(is_titled(heading, one) for one in titles) and not _is_a_sign(document, heading)
            ),
        )
    else:
        title, level = SIGNS_TITLE, 2
        heading = _find_heading(document, is_signs_heading)
    if heading:
        return _after_text(document, document.section(heading, subsections=False).stop), []
    line = _new_section_line(document)
    above = document.above(line)
    # Skip no level. Under a top-level heading, the sections after it would become subsections.
    return line, [(max(2, min(6, level, above.level + 1 if above else 2)), title)]


def _place_learning(document: Outline, sign: Sign) -> _Place:
    title = SUBSECTIONS.get(sign.learning, SUBSECTIONS["insight"])
    parent = _find_heading(
        document, lambda heading: heading.level <= 2 and is_titled(heading, LEARNINGS_TITLE)
    )
    if parent is None:
        return _new_section_line(document), [(2, LEARNINGS_TITLE), (3, title)]
    section = document.section(parent)
    heading = _find_heading(
        document, lambda heading: heading.top in section and is_titled(heading, title)
    )
    if heading is None:
        return _after_text(document, section.stop), [(3, title)]
    entries = document.section(heading, subsections=False)
    starts = [item.start for item in document.items]
    starts += [placed.lines.start for placed in placed_signs(document)]
    newest = min((line for line in starts if line in entries), default=None)
    if newest is None:
        return _after_text(document, entries.stop), []
    return document.previous_text(newest) + 1, []


def _find_heading(document: Outline, matches: Callable[[Heading], bool]) -> Heading | None:
    return next(
        (
            heading
            for heading in document.headings
            if matches(heading) and document.is_editable(heading.top)
        ),
        None,
    )


def _titles(document: Outline) -> set[str]:
    return {without_lint_exception(heading.title) for heading in document.headings}


def _is_a_sign(document: Outline, heading: Heading) -> bool:
    return bool(SIGN_MARK.match(document.lines[heading.top]))


def _new_section_line(document: Outline) -> int:
    """Where a new section goes: at the end, or before a block that is never closed."""
    if document.end == len(document.lines):
        return _after_text(document, document.end)
    stop = min(
        [document.end, *(block.start for block in document.managed if document.end in block)]
    )
    # Insert before the block's whole section, so that the block stays with its introduction.
    heading = document.above(stop, level=2)
    if heading and heading.level == 2 and not heading.ours and document.is_editable(heading.top):
        stop = heading.top
    return _after_text(document, stop)


def _after_text(document: Outline, stop: int) -> int:
    """Where to append to the lines before `stop`: above any trailing blank lines or end mark."""
    last = document.previous_text(stop)
    if last >= 0 and document.lines[last] in END_MARKS:
        return document.previous_text(last) + 1
    return stop if stop == len(document.lines) else last + 1


def _insert(document: Outline, line: int, new: list[str]) -> str:
    before, after = list(document.raw[:line]), document.raw[line:]
    ending = _line_end(document, line)
    if not before:
        new = new[1:]
    if before and before[-1] == document.lines[line - 1]:
        before[-1] += ending
        new = [*new, "", END_MARK]
    elif _would_join_next_text(document, line):
        new = [*new, "", END_MARK]
    return "".join([document.bom, *before, *(text + ending for text in new), *after])


def _line_end(document: Outline, line: int) -> str:
    """The line end of the line above. A different one could pair a lone CR with an LF."""
    for near in (line - 1, line - 2, line):
        if 0 <= near < len(document.raw) and (
            ending := document.raw[near][len(document.lines[near]) :]
        ):
            return ending
    return "\n"


def _would_join_next_text(document: Outline, line: int) -> bool:
    """Whether Markdown would read the text after `line` as part of a sign inserted there."""
    following = document.next_text(line)
    if following == len(document.lines):
        return False
    text = document.lines[following]
    return text[0] in " \t" or (following == line and not _STARTS_BLOCK.match(text))


def _owned_lines(document: Outline, placed: PlacedSign) -> range:
    """The lines to delete with a sign."""
    mark = placed.lines.start
    if placed.sign is None:
        return placed.lines
    # If a person has continued the list, the blank line above is now their bullet's.
    is_continued = any(item.start == placed.lines.stop for item in document.items)
    if placed.sign.layout == Layout.SECTION or (document.is_blank(mark + 1) and not is_continued):
        return _with_blank_above(document, placed.lines)
    return placed.lines


def _with_blank_above(document: Outline, lines: range) -> range:
    if lines.start and document.is_blank(lines.start - 1):
        return range(lines.start - 1, lines.stop)
    return lines


def _without(document: Outline, lines: set[int] | range) -> str:
    return document.bom + "".join(
        text for line, text in enumerate(document.raw) if line not in lines
    )


def _with_plain_titles(text: str, freed: set[str]) -> str:
    """Take the id off a title that had it only to differ from one that has now gone."""
    if not any(f"{title} (" in text for title in freed):
        return text
    document = outline(text)
    raw = list(document.raw)
    freed = freed - _titles(document)
    for placed in placed_signs(document):
        if placed.sign and (title := title_of(placed.sign)) in freed:
            freed.remove(title)
            line = document.next_text(placed.lines.start + 1)
            raw[line] = raw[line].replace(f"{title} ({placed.id})", title)
    return document.bom + "".join(raw)


def _without_empty_headings(text: str) -> str:
    document = outline(text)
    for heading in reversed(document.headings):
        if heading.ours and not _holds_signs(document, heading):
            lines = _with_blank_above(document, range(heading.top, heading.body))
            return _without_empty_headings(_without(document, lines))
    return text


def _holds_signs(document: Outline, heading: Heading) -> bool:
    """Whether a section has signs. Bullets and subsections count: a person may have added them."""
    starts = [item.start for item in document.items]
    starts += [other.top for other in document.headings]
    starts += [placed.lines.start for placed in placed_signs(document) if placed.sign]
    section = document.section(heading)
    return any(line in section for line in starts)


def _without_unused_end_marks(text: str) -> str:
    """Remove the end marks that no longer follow a sign."""
    document = outline(text)
    sign_ends = {placed.lines[-1] for placed in placed_signs(document)}
    marks = {
        line for line, content in enumerate(document.lines) if content in END_MARKS
    } - document.fenced
    unused = {line for line in marks if document.previous_text(line) not in sign_ends}
    spaced = (range(line, line + 1) for line in unused if document.lines[line] == END_MARK)
    text = _without(document, unused.union(*(_with_blank_above(document, one) for one in spaced)))
    if len(document.lines) - 1 in unused:
        return text.removesuffix("\n").removesuffix("\r")
    return text
