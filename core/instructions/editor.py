"""Adds and removes signs by splicing lines, so that no other byte of the file changes.

All that a removal needs is in the file itself. A sign in the default layout and a heading of ours
each own the one blank line above their mark; a bullet owns none.
"""

import re
from collections.abc import Callable

from ..domain.sign import Layout, Sign
from .inert import inert_line
from .outline import END_MARK, HEADING_MARK, SIGN_MARK, Heading, Outline, outline
from .signs import (
    LEARNINGS_TITLE,
    SIGNS_TITLE,
    SUBSECTIONS,
    Placed,
    is_signs_heading,
    is_titled,
    marked_lines,
    marked_signs,
    placed_signs,
)

# Lines that begin a block of their own even directly under a paragraph or a bullet.
_STANDS_ALONE = re.compile(r"#{1,6} |<!--|[-*+] +\S")


def has_sign(text: str, sign_id: str) -> bool:
    """Whether the sign is there. A mark whose text a person has deleted is no sign."""
    return sign_id in marked_signs(text)


def add(text: str, *signs: Sign) -> str:
    """Signs that go to the same place go in together, since every edit costs a parse."""
    by_place: dict[tuple[Layout, str, str], list[Sign]] = {}
    present = set(marked_signs(text))
    for sign in signs:
        if not SIGN_MARK.match(marked_lines(sign)[0]):
            raise ValueError(f"A sign's id must be letters and digits, not {sign.id!r}.")
        if sign.id not in present:
            present.add(sign.id)
            by_place.setdefault((sign.layout, sign.heading, sign.learning), []).append(sign)
    for together in by_place.values():
        text = _add_together(text, together)
    return text


def remove(text: str, *sign_ids: str) -> str:
    if not any(f"<!-- sign:{sign_id} " in text for sign_id in sign_ids):
        return text
    page = outline(text)
    doomed = [placed for placed in placed_signs(page) if placed.id in sign_ids]
    if not doomed:
        return text
    text = _without(page, {line for placed in doomed for line in _owned_lines(page, placed)})
    return _without_idle_end_marks(_without_empty_headings(text))


def _add_together(text: str, signs: list[Sign]) -> str:
    layout = signs[0].layout
    # A mark whose text a person has deleted may still be there.
    page = outline(remove(text, *(sign.id for sign in signs)))
    place = {
        Layout.SECTION: _place_section,
        Layout.BULLET: _place_bullet,
        Layout.LEARNING: _place_learning,
    }[layout]
    line, new = place(page, signs[0])
    in_order = reversed(signs) if layout == Layout.LEARNING else signs  # a log has the newest first
    for sign in in_order:
        if layout == Layout.SECTION:
            new.append("")
        new += marked_lines(sign)
    return _insert(page, line, new)


def _place_section(page: Outline, _sign: Sign) -> tuple[int, list[str]]:
    if heading := _find(page, is_signs_heading):
        return _after_text(page, page.section(heading).stop), []
    return _for_a_section(page), _our_heading(f"## {SIGNS_TITLE}")


def _place_bullet(page: Outline, sign: Sign) -> tuple[int, list[str]]:
    wanted = inert_line(sign.heading)
    if title := wanted.strip("# "):
        # Never a top-level heading, which could take a person's sections under it.
        level = min(6, max(2, len(wanted) - len(wanted.lstrip("#"))))
        heading = _find(page, lambda one: is_titled(one, title) and not _is_a_sign(page, one))
    else:
        title, level = SIGNS_TITLE, 2
        heading = _find(page, is_signs_heading)
    if heading:
        return _after_text(page, page.section(heading, subsections=False).stop), []
    return _for_a_section(page), _our_heading(f"{'#' * level} {title}")


def _place_learning(page: Outline, sign: Sign) -> tuple[int, list[str]]:
    title = SUBSECTIONS.get(sign.learning, SUBSECTIONS["insight"])
    subheading = _our_heading(f"### {title}")
    parent = _find(page, lambda one: one.level <= 2 and is_titled(one, LEARNINGS_TITLE))
    if parent is None:
        return _for_a_section(page), [*_our_heading(f"## {LEARNINGS_TITLE}"), *subheading]
    section = page.section(parent)
    heading = _find(page, lambda one: one.top in section and is_titled(one, title))
    if heading is None:
        return _after_text(page, section.stop), subheading
    entries = page.section(heading, subsections=False)
    starts = [item.start for item in page.items]
    starts += [placed.lines.start for placed in placed_signs(page)]
    newest = min((line for line in starts if line in entries), default=None)
    return (_after_text(page, entries.stop) if newest is None else newest), []


def _find(page: Outline, fits: Callable[[Heading], bool]) -> Heading | None:
    return next((one for one in page.headings if fits(one) and page.is_free(one.top)), None)


def _is_a_sign(page: Outline, heading: Heading) -> bool:
    return bool(SIGN_MARK.match(page.lines[heading.top]))


def _our_heading(line: str) -> list[str]:
    return ["", HEADING_MARK, line]


def _for_a_section(page: Outline) -> int:
    """The end of the file or, if that lies in an unclosed block, the last good place before it."""
    if page.end == len(page.lines):
        return _after_text(page, page.end)
    stop = min([page.end, *(block.start for block in page.managed if page.end in block)])
    # Going before the block's own section keeps it with the words that introduce it.
    heading = page.above(stop, level=2)
    if heading and heading.level == 2 and not heading.ours and page.is_free(heading.top):
        stop = heading.top
    return _after_text(page, stop)


def _after_text(page: Outline, stop: int) -> int:
    """Where to append to the lines before `stop`: above their closing blank lines and end mark."""
    last = page.previous_text(stop)
    if last >= 0 and page.lines[last] == END_MARK:
        return page.previous_text(last) + 1
    return stop if stop == len(page.lines) else last + 1


def _insert(page: Outline, line: int, new: list[str]) -> str:
    before, after = list(page.raw[:line]), page.raw[line:]
    ending = _line_end(page, line)
    if not before and not new[0]:
        new = new[1:]
    if before and before[-1] == page.lines[line - 1]:
        before[-1] += ending
        new = [*new, END_MARK]
    elif _would_cling(page, line):
        new = [*new, END_MARK]
    return "".join([page.bom, *before, *(text + ending for text in new), *after])


def _line_end(page: Outline, line: int) -> str:
    """That of the line above: with any other, a lone CR could join an LF into one line end."""
    for near in (line - 1, line - 2, line):
        if 0 <= near < len(page.raw) and (ending := page.raw[near][len(page.lines[near]) :]):
            return ending
    return "\n"


def _would_cling(page: Outline, line: int) -> bool:
    """Whether Markdown would read what follows `line` as a part of a sign put there."""
    following = page.next_text(line)
    if following == len(page.lines):
        return False
    text = page.lines[following]
    return text[0] in " \t" or (following == line and not _STANDS_ALONE.match(text))


def _owned_lines(page: Outline, placed: Placed) -> range:
    mark = placed.lines.start
    if placed.sign is None:
        return placed.lines
    spaced_by_a_formatter = page.is_blank(mark + 1)
    if placed.sign.layout == Layout.SECTION or spaced_by_a_formatter:
        return _with_blank_above(page, placed.lines)
    return placed.lines


def _with_blank_above(page: Outline, lines: range) -> range:
    if lines.start and page.is_blank(lines.start - 1):
        return range(lines.start - 1, lines.stop)
    return lines


def _without(page: Outline, lines: set[int] | range) -> str:
    return page.bom + "".join(text for line, text in enumerate(page.raw) if line not in lines)


def _without_empty_headings(text: str) -> str:
    page = outline(text)
    for heading in reversed(page.headings):
        if heading.ours and not _holds_signs(page, heading):
            lines = _with_blank_above(page, range(heading.top, heading.body))
            return _without_empty_headings(_without(page, lines))
    return text


def _holds_signs(page: Outline, heading: Heading) -> bool:
    """Bullets and subsections count too, since those are signs that a person wrote."""
    starts = [item.start for item in page.items]
    starts += [other.top for other in page.headings]
    starts += [placed.lines.start for placed in placed_signs(page) if placed.sign]
    section = page.section(heading)
    return any(line in section for line in starts)


def _without_idle_end_marks(text: str) -> str:
    page = outline(text)
    sign_ends = {placed.lines[-1] for placed in placed_signs(page)}
    marks = {line for line, words in enumerate(page.lines) if words == END_MARK} - page.fenced
    idle = {line for line in marks if page.previous_text(line) not in sign_ends}
    text = _without(page, idle)
    if len(page.lines) - 1 in idle:
        return text.removesuffix("\n").removesuffix("\r")
    return text
